"""Cuts obstacles and areas into baked tiles. It needs no triangles, so it works on a mesh from a file."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_nav._arrays import expand
from ancon_nav._bake.rectangles import merge
from ancon_nav._bake.settings import BakeSettings
from ancon_nav._bake.tiles import Ground, corner_counts
from ancon_nav._layout import FIRST_HEIGHT, TILE

OBSTACLE = -1
_EPSILON = 1e-4  # Metres.


class Volume(NamedTuple):
    """A box, as its centre and three half-extent vectors. Where two overlap, the later one wins."""

    middle: tuple[float, ...]
    sides: tuple[tuple[float, ...], ...]
    area: int

    def half_size(self, axis: int) -> float:
        return sum(abs(side[axis]) for side in self.sides)


class Carver:
    """Carves tiles, and caches each one until its volumes change."""

    def __init__(self, ground: Ground, settings: BakeSettings) -> None:
        self._heights, self._settings = ground.heights, settings
        rectangles, counts = ground.rectangles, corner_counts(ground.rectangles)
        x0, z0, x1, _ = rectangles.T
        self._shapes = np.column_stack((rectangles, 0 * x0, np.cumsum(counts) - counts, x1 - x0 + 1))
        self._tiles = (z0 // TILE << 32) + x0 // TILE
        self._spans = [(int(at.min()) // TILE, int(at.max()) // TILE) if len(at) else (0, -1) for at in (x0, z0)]
        self._carved: dict[tuple[int, tuple[Volume, ...]], AnyArray] = {}

    def inherit(self, old: "Carver", kept: AnyArray) -> None:
        """Take over the carved tiles that a re-bake has left alone. `kept` is as in `Baked`."""
        carved, starts = old._carved, old._shapes[:, FIRST_HEIGHT].take(kept)
        if carved:
            shifts = self._shapes[: len(kept), FIRST_HEIGHT] - starts
            fresh = {*np.delete(old._tiles, kept).tolist(), *self._tiles[len(kept) :].tolist()}
            self._carved = {key: shapes.copy() for key, shapes in carved.items() if key[0] not in fresh}
            for shapes in self._carved.values():
                shapes[:, FIRST_HEIGHT] += shifts.take(starts.searchsorted(shapes[:, FIRST_HEIGHT], "right") - 1)

    def carve(self, volumes: Sequence[Volume]) -> AnyArray:
        """The polygons, with their columns up to STRIDE."""
        touched: dict[int, list[Volume]] = {}
        for volume in volumes:
            for x, z in product(self._range(volume, 0), self._range(volume, 2)):
                touched.setdefault((z << 32) + x, []).append(volume)
        known, keys = self._carved, [(tile, tuple(inside)) for tile, inside in touched.items()]
        self._carved = {key: known[key] if key in known else self._carve(*key) for key in keys}
        return np.concatenate((self._shapes.compress(~np.isin(self._tiles, list(touched)), 0), *self._carved.values()))

    def _range(self, volume: Volume, axis: int) -> range:
        reach, side = volume.half_size(axis) + self._settings.radius, self._settings.cell_size * TILE
        first, last = (math.floor((volume.middle[axis] + way * reach) / side) for way in (-1, 1))
        least, most = self._spans[axis // 2]
        return range(max(first, least), min(last, most) + 1)

    def _carve(self, tile: int, volumes: Sequence[Volume]) -> AnyArray:
        x0, z0, x1, z1, _, first_height, stride = self._shapes[self._tiles == tile].T
        owners, places = expand(0 * x0, (x1 - x0) * (z1 - z0))
        width, stride = (x1 - x0).take(owners), stride.take(owners)
        j, i = np.divmod(places, width)
        x, z, corner = x0.take(owners) + i, z0.take(owners) + j, first_height.take(owners) + j * stride + i
        y, areas = (self._heights.take(corner) + self._heights.take(corner + stride + 1)) / 2, np.zeros_like(x)
        for volume in volumes:
            areas[self._covered(volume, x, y.astype(np.float64), z)] = volume.area
        each = np.arange(len(x))
        west, north = each - (i > 0), each - (j > 0) * width
        west, north = (np.where(areas.take(side) == areas, side, each) for side in (west, north))
        rectangles, first, _ = merge(x, z, west, north)
        shapes: AnyArray = np.column_stack((rectangles, areas.take(first), corner.take(first), stride.take(first)))
        return shapes.compress(areas.take(first) != OBSTACLE, 0)

    def _covered(self, volume: Volume, x: AnyArray, y: AnyArray, z: AnyArray) -> AnyArray:
        """A separating-axis test from above.

        An area takes the cells whose centres it covers, and an obstacle every cell within the agent's radius.
        """
        radius, height, step, _, cell = self._settings
        (mid_x, mid_y, mid_z), half, solid = volume.middle, volume.half_size(1), volume.area == OBSTACLE
        below, above = (height, -step) if solid else (max(step, cell), cell)
        covered: AnyArray = (y > mid_y - half - below) & (y < mid_y + half + above)
        dx, dz = (x + 0.5) * cell - mid_x, (z + 0.5) * cell - mid_z
        for nx, nz in ((1, 0), (0, 1), *((-side[2], side[0]) for side in volume.sides)):
            if (length := math.sqrt(nx * nx + nz * nz)) > _EPSILON:
                reach = sum(abs(nx * side[0] + nz * side[2]) for side in volume.sides)
                margin = (radius - _EPSILON) * length + cell / 2 * (abs(nx) + abs(nz)) if solid else 0
                covered &= np.abs(dx * nx + dz * nz) < reach + margin
        return covered
