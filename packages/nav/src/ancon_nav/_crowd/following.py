"""Steering along paths, and moving over the mesh."""

import math

from ancon import AnyArray, kernel
from ancon_nav._crowd import layout as at
from ancon_nav._layout import EPSILON, MeshArrays
from ancon_nav._query.rays import CLEAR, walk
from ancon_nav._query.surface import distance, height_in

_VISIBILITY_INTERVAL = 0.1  # Seconds between line-of-sight checks while no corner is near.
_EVERY_AREA = -1
_MAX_SLIDES = 3  # Straight on, along one wall, and along the next.


def _sees(mesh: MeshArrays, polygon: int, x: float, z: float, corner: list[float], barred: int) -> bool:
    cell, headroom = mesh.grid.item(0), mesh.grid.item(4)
    polygon, x, z, axis = walk(mesh, polygon, x / cell, z / cell, corner[0] / cell, corner[2] / cell, barred)
    return (
        axis == CLEAR and abs(height_in(mesh.heights, mesh.polygons[polygon].tolist(), x, z) - corner[1]) < headroom / 2
    )


def _is_past(x: float, z: float, before: list[float], corner: list[float]) -> bool:
    return (x - corner[0]) * (corner[0] - before[0]) + (z - corner[2]) * (corner[2] - before[2]) >= -EPSILON


@kernel.twin
def nav_steer(
    polygons: AnyArray,
    portals: AnyArray,
    heights: AnyArray,
    tiles: AnyArray,
    grid: AnyArray,
    motion: AnyArray,
    state: AnyArray,
    corners: AnyArray,
    dt: float,
) -> None:
    """Choose each agent's corner. It writes WANT_X, WANT_Z, REMAINING, VISIBILITY_TIMER, CURSOR and EVENT."""
    mesh = MeshArrays(polygons, portals, heights, tiles, grid)
    motion[:, at.WANT_X : at.WANT_Z + 1], state[:, at.EVENT] = 0, at.NOTHING
    for row, (status, polygon, cursor, count, barred, _, _) in enumerate(state.tolist()):
        if status != at.MOVING or count == 0:
            continue
        x, _, z, *_, visibility_timer, stop, radius, _, speed, acceleration = motion[row].tolist()
        path, index, reach = corners[row, :count].tolist(), cursor, max(radius, 2 * speed * dt)
        near = distance(path[index][0] - x, path[index][2] - z) <= reach
        visibility_timer, event = visibility_timer - dt, at.NOTHING
        if near and index + 1 < count and not path[index][3] and _is_past(x, z, path[index - 1], path[index]):
            index += 1  # Advance even if the next corner is hidden: it may be visible along only one line.
        elif near or visibility_timer <= 0:
            # A short cut may not cross other areas, since the path may have been going around them.
            while index + 1 < count and not path[index][3]:
                if not _sees(mesh, polygon, x, z, path[index + 1], barred if near and index == cursor else _EVERY_AREA):
                    break
                index += 1
        if visibility_timer <= 0:
            visibility_timer = _VISIBILITY_INTERVAL
            if index == cursor and not _sees(mesh, polygon, x, z, path[index], barred):  # It was pushed aside.
                event = at.NEEDS_PATH
        to_x, _, to_z, link, left = path[index]
        dx, dz = to_x - x, to_z - z
        gap = distance(dx, dz)
        if event == at.NOTHING:
            if gap + left <= stop:
                event = at.AT_END
            elif index + 1 == count and left > 0:
                event = at.NEEDS_PATH
            elif link and gap <= reach:
                event = at.AT_LINK
        if gap > 0 and event != at.AT_END:
            # It brakes with half of its acceleration, which leaves the rest for steering.
            braking = math.sqrt(acceleration * max(gap + left - stop / 2, 0.0))
            scale = min(speed, braking, (gap + left) / dt) / gap
            motion[row, at.WANT_X], motion[row, at.WANT_Z] = dx * scale, dz * scale
        motion[row, at.REMAINING], motion[row, at.VISIBILITY_TIMER] = gap + left, visibility_timer
        state[row, at.CURSOR], state[row, at.EVENT] = index, event


@kernel.twin
def nav_slide(
    polygons: AnyArray,
    portals: AnyArray,
    heights: AnyArray,
    tiles: AnyArray,
    grid: AnyArray,
    motion: AnyArray,
    state: AnyArray,
    rows: AnyArray,
    targets: AnyArray,
) -> None:
    """Move `rows` towards their (k, 2) `targets`, sliding along walls. It writes X, Y, Z and POLYGON."""
    mesh, cell = MeshArrays(polygons, portals, heights, tiles, grid), grid.item(0)
    for row, (target_x, target_z) in zip(rows.tolist(), targets.tolist(), strict=True):
        polygon, barred = state.item(row, at.POLYGON), state.item(row, at.BARRED)
        x, z, to_x, to_z = (
            motion.item(row, at.X) / cell,
            motion.item(row, at.Z) / cell,
            target_x / cell,
            target_z / cell,
        )
        for _ in range(_MAX_SLIDES):
            polygon, x, z, axis = walk(mesh, polygon, x, z, to_x, to_z, barred)
            if axis == CLEAR:
                break
            to_x, to_z = (x, to_z) if axis == 0 else (to_x, z)
        motion[row, :3] = x * cell, height_in(heights, polygons[polygon].tolist(), x, z), z * cell
        state[row, at.POLYGON] = polygon
