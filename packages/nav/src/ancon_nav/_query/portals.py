"""Finds the edges that polygons share. Given the previous mesh, it does so only around the tiles that differ."""

from typing import TypeAlias

import numpy as np

from ancon import AnyArray
from ancon_nav._arrays import expand
from ancon_nav._layout import AREA, END_PORTAL, FIRST_HEIGHT, FIRST_PORTAL, STRIDE, TILE, X0, X1, Z0, MeshArrays

BEYOND = 5  # The column of a portal that has the polygon which it leads to.
_MAX_FULL_REBUILD = 400  # Polygons. Up to this many, comparing two meshes costs as much as it saves.
_HASH_MULTIPLIER = 0x5851F42D4C957F2D
HashedMesh: TypeAlias = tuple[MeshArrays, AnyArray]  # With its `fingerprints`.


def find_portals(mesh: HashedMesh, before: HashedMesh | None) -> tuple[AnyArray, AnyArray]:
    """Each portal's polygon, in order, and the portals. They are the same with or without `before`."""
    (polygons, _, heights, tiles, grid), hashes = mesh
    old, old_hashes = before or mesh
    tolerance = grid[4] / 2
    if (
        before is None
        or len(polygons) <= _MAX_FULL_REBUILD
        or old.tiles.shape != tiles.shape
        or (old.grid != grid).any()
    ):
        owners, portals = _join(polygons, heights, tolerance)
    else:
        starts, counts = tiles[..., 0].ravel(), (tiles[..., 1] - tiles[..., 0]).ravel()
        tile = np.repeat(np.arange(len(counts)), counts)
        was = np.arange(len(polygons)) + (old.tiles[..., 0].ravel() - starts).take(tile)
        changed = counts != (old.tiles[..., 1] - old.tiles[..., 0]).ravel()
        if len(old.polygons):
            changed[tile[hashes != old_hashes.take(was, mode="clip")]] = True
        # A change reaches its neighbours' portals, and whether those have corners depends on their neighbours.
        near = _dilated(changed.reshape(tiles.shape[:2]))
        around, rebuilt = np.flatnonzero(_dilated(near).take(tile)), near.take(tile)
        owners, portals = _join(polygons.take(around, 0), heights, tolerance)
        owners, portals[:, BEYOND] = around.take(owners), around.take(portals[:, BEYOND])
        fresh, kept, same = rebuilt.take(owners), np.flatnonzero(~rebuilt), np.flatnonzero(~changed.take(tile))
        first, end = (old.polygons[:, column].take(was.take(kept)) for column in (FIRST_PORTAL, END_PORTAL))
        of_kept, rows = expand(first, end - first)
        renumbered, lasting = np.zeros(len(old.polygons), np.int64), old.portals.take(rows, 0)
        renumbered[was.take(same)] = same
        lasting[:, BEYOND] = renumbered.take(lasting[:, BEYOND])
        owners, portals = np.append(kept.take(of_kept), owners[fresh]), np.vstack((lasting, portals[fresh]))
    order = np.argsort(owners, kind="stable")
    return owners.take(order), portals.take(order, 0)


def fingerprints(polygons: AnyArray, heights: AnyArray) -> AnyArray:
    """A hash of each polygon's rectangle, its area, and the heights at its corners. It is the same in every process."""
    x0, z0, x1, z1, area, first, stride = np.ascontiguousarray(polygons.T[: STRIDE + 1])
    last_row, bits = first + (z1 - z0) * stride, heights.view(np.int32)
    corners = (bits.take(row + column) for row in (first, last_row) for column in (0, x1 - x0))
    hashes = np.zeros(len(polygons), np.int64)
    for values in (x0, z0, x1, z1, area, *corners):
        hashes = (hashes ^ (hashes >> 29) ^ values) * _HASH_MULTIPLIER
    return hashes


def _dilated(flags: AnyArray) -> AnyArray:
    wider = flags.copy()
    for grid in (wider, wider.T):
        before = grid.copy()
        grid[1:] |= before[:-1]
        grid[:-1] |= before[1:]
    return wider


def _starting_within(starts: AnyArray, low: AnyArray, high: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Pairs of a range from `low` up to `high`, and one of `starts` that is in it."""
    order = np.argsort(starts, kind="stable")
    ordered = starts.take(order)
    first = np.searchsorted(ordered, low)
    ranges, found = expand(first, np.searchsorted(ordered, high) - first)
    return ranges, order.take(found)


def _join(polygons: AnyArray, heights: AnyArray, tolerance: float) -> tuple[AnyArray, AnyArray]:
    """Polygons join where their sides overlap at one height: a bake leaves a gap along every wall and ledge."""
    columns, found = np.ascontiguousarray(polygons.T[: STRIDE + 1]), []
    for axis in (0, 1):
        low, high = columns[Z0 - axis], columns[Z0 - axis + 2]
        leaving, entering = columns[X1 + axis] << 32, columns[X0 + axis] << 32
        a, b = _starting_within(entering + low, leaving + low, leaving + high)
        other_b, other_a = _starting_within(leaving + low, entering + low + 1, entering + high)
        a, b = np.concatenate((a, other_a)), np.concatenate((b, other_b))
        line, ends = columns[X1 + axis].take(a), (np.maximum(low[a], low[b]), np.minimum(high[a], high[b]))
        vertices = [(line, end) if axis == 0 else (end, line) for end in ends]
        found.append(np.stack((a, b, np.full_like(a, axis), line, *ends, *vertices[0], *vertices[1])))
    table = np.hstack(found)
    pairs, x, z = table[:2], table[6], table[7]
    at = columns[FIRST_HEIGHT][pairs] + (z - columns[Z0][pairs]) * columns[STRIDE][pairs] + x - columns[X0][pairs]
    table = table[:, np.abs(heights.take(at[0]) - heights.take(at[1])) < tolerance]
    pairs, (axes, lines, lows, highs), x, z = table[:2], table[2:6], table[6::2, None], table[7::2, None]

    # A portal's end is in the open if, in the polygons on both sides, another portal to the same area meets it.
    vertex = (pairs * (TILE + 1) + z - columns[Z0][pairs]) * (TILE + 1) + x - columns[X0][pairs]  # (end, side, n).
    alike = np.equal(*columns[AREA][pairs])
    met = np.sort(vertex[:, :, alike], axis=None)
    in_open = (np.searchsorted(met, vertex, "right") - np.searchsorted(met, vertex) == 2).all(axis=1) & alike
    corners, ones = ~in_open[0] + 2 * ~in_open[1], np.ones_like(axes)
    forward, back = (
        (axes, ones, lines, lows, highs, pairs[1], corners),
        (axes, -ones, lines, lows, highs, pairs[0], corners),
    )
    return pairs.ravel(), np.hstack((forward, back)).T
