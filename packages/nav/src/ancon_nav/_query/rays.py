"""Straight lines along the mesh."""

from ancon import AnyArray, kernel
from ancon_nav._layout import AREA, END_PORTAL, EPSILON, FIRST_PORTAL, MeshArrays
from ancon_nav._query.surface import clamp, height_in

CLEAR = -1  # In place of the axis of the wall that was hit.


def walk(
    mesh: MeshArrays, polygon: int, x: float, z: float, to_x: float, to_z: float, barred: int
) -> tuple[int, float, float, int]:
    """Go straight, in cells. Returns the polygon and the point that were reached, and the axis of the wall there.

    Areas whose bit is set in `barred` are not entered from another.
    """
    polygons, portals = mesh.polygons, mesh.portals
    row, dx, dz = polygons[polygon].tolist(), to_x - x, to_z - z
    while True:  # Each iteration crosses a line that lies between the two points, so the loop ends.
        x0, z0, x1, z1 = row[:4]
        end_x, end_z = clamp(to_x, x0, x1), clamp(to_z, z0, z1)
        leaves_x, leaves_z = abs(to_x - end_x) > EPSILON and dx != 0, abs(to_z - end_z) > EPSILON and dz != 0
        if not (leaves_x or leaves_z):
            return polygon, end_x, end_z, CLEAR
        for axis, sign, line, low, high, beyond, _ in portals[row[FIRST_PORTAL] : row[END_PORTAL]].tolist():
            if axis == 0 and leaves_x and (to_x - line) * sign > 0 and dx * sign > 0:
                along = z + dz * ((line - x) / dx)
            elif axis == 1 and leaves_z and (to_z - line) * sign > 0 and dz * sign > 0:
                along = x + dx * ((line - z) / dz)
            else:
                continue
            if low - EPSILON <= along <= high + EPSILON:
                following = polygons[beyond].tolist()
                if following[AREA] == row[AREA] or not barred >> following[AREA] & 1:
                    polygon, row = beyond, following
                    break
        else:
            if leaves_x and not (leaves_z and (end_z - z) / dz < (end_x - x) / dx):
                return polygon, end_x, clamp(z + dz * ((end_x - x) / dx), z0, z1), 0
            return polygon, clamp(x + dx * ((end_z - z) / dz), x0, x1), end_z, 1


@kernel.twin
def nav_raycast(
    polygons: AnyArray,
    portals: AnyArray,
    heights: AnyArray,
    tiles: AnyArray,
    grid: AnyArray,
    polygon: int,
    x: float,
    z: float,
    to_x: float,
    to_z: float,
    barred: int,
) -> tuple[int, float, float, float]:
    """Go straight from a point of `polygon`, in metres. Returns the axis of the wall, or CLEAR, and the end."""
    mesh, cell = MeshArrays(polygons, portals, heights, tiles, grid), grid.item(0)
    polygon, x, z, axis = walk(mesh, polygon, x / cell, z / cell, to_x / cell, to_z / cell, barred)
    return axis, x * cell, height_in(heights, polygons[polygon].tolist(), x, z), z * cell
