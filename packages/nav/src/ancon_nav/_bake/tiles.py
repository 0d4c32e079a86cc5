"""Bakes a rectangle of tiles. A tile comes out the same whichever others are baked with it."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_nav._bake.floors import Floors, corner_heights, erode, find_floors, or_self
from ancon_nav._bake.geometry import Triangles
from ancon_nav._bake.raster import Window, rasterise
from ancon_nav._bake.rectangles import merge
from ancon_nav._bake.settings import MAX_COORDINATE, BakeSettings
from ancon_nav._layout import TILE

MAX_CELLS = 2**24  # As seen from above. The heights then take 70 MB a storey.
_BLOCK = 4 * TILE  # Cells along the side of a block that is baked at once, so that its arrays fit in the CPU's cache.


class Ground(NamedTuple):
    """The result of a bake, which is also what a file holds."""

    rectangles: AnyArray
    """int64 (p, 4): x0, z0, x1 and z1, in cells."""
    heights: AnyArray
    """float32: the heights at the corners of each rectangle's cells, row by row, one rectangle after another."""


def corner_counts(rectangles: AnyArray) -> AnyArray:
    x0, z0, x1, z1 = rectangles.T
    return np.asarray((x1 - x0 + 1) * (z1 - z0 + 1))


def joined(parts: Sequence[Ground]) -> Ground:
    nothing = Ground(np.zeros((0, 4), np.int64), np.zeros(0, np.float32))
    return Ground(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def extent(window: Window, settings: BakeSettings) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The corners of the box, in metres, around all geometry that can affect the cells of `window`."""
    border, cell = settings.margin + 2, settings.cell_size
    x, z = (window.x - border) * cell, (window.z - border) * cell
    return (x, -MAX_COORDINATE, z), (
        x + (window.width + 2 * border) * cell,
        MAX_COORDINATE,
        z + (window.depth + 2 * border) * cell,
    )


def bake(triangles: Triangles, window: Window, settings: BakeSettings) -> Ground:
    end_x, end_z = window.x + window.width, window.z + window.depth
    parts = []
    for z, x in product(range(window.z // TILE * TILE, end_z, _BLOCK), range(window.x // TILE * TILE, end_x, _BLOCK)):
        left, top = max(x, window.x), max(z, window.z)
        block = Window(left, top, min(x + _BLOCK, end_x) - left, min(z + _BLOCK, end_z) - top)
        border = settings.margin + 1
        padded = Window(left - border, top - border, block.width + 2 * border, block.depth + 2 * border)
        fragments = rasterise(triangles.within(*extent(block, settings)), padded, settings)
        if len(fragments.cell):
            parts.append(_polygons(find_floors(fragments, padded, settings), block, settings))
    return joined(parts)


def _tile_order(x: AnyArray, z: AnyArray) -> AnyArray:
    """The order that sorts a block's cells by tile.

    With each tile's polygons together, re-baking and sorting are quick.
    """
    if not len(x):
        return x
    numbers = (z // TILE - z.min() // TILE) * (_BLOCK // TILE) + x // TILE - x.min() // TILE
    return np.argsort(numbers.astype(np.uint8), kind="stable")


def _polygons(floors: Floors, block: Window, settings: BakeSettings) -> Ground:
    x, z = floors.x - block.x, floors.z - block.z
    kept = np.flatnonzero(erode(floors, settings) & (x >= 0) & (x < block.width) & (z >= 0) & (z < block.depth))
    kept = kept.take(_tile_order(floors.x.take(kept), floors.z.take(kept)))
    x, z, each = floors.x.take(kept), floors.z.take(kept), np.arange(len(kept))
    renumbered = np.full(len(floors.east), -1)
    renumbered[kept] = each
    west, north = renumbered.take(floors.west.take(kept)), renumbered.take(floors.north.take(kept))
    west, north = (
        np.where((west < 0) | (x % TILE == 0), each, west),
        np.where((north < 0) | (z % TILE == 0), each, north),
    )
    rectangles, _, owners = merge(x, z, west, north)

    counts, (x0, z0, x1, _) = corner_counts(rectangles), rectangles.T.take(owners, 1)
    stride = x1 - x0 + 1
    places = (np.cumsum(counts) - counts).take(owners) + (z - z0) * stride + x - x0
    heights, corners, east = np.zeros(counts.sum(), np.float32), corner_heights(floors), or_self(floors.east)
    for row, cells in ((places + stride, floors.south.take(kept)), (places, kept)):
        heights[row + 1] = corners.take(east.take(cells))
        heights[row] = corners.take(cells)
    return Ground(rectangles, heights)
