"""A terrain's heights and holes, with its edits, in grid space: X and Z count cells, and Y is in metres.

Each cell is two triangles, cut from its (1, 0) corner to its (0, 1) corner. Drawing and colliders cut it alike.
"""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from pyglm.glm import dvec3

from ancon import AnyArray, ArgumentError, Floats, check
from ancon_terrain._heightmap import Heightmap

TILE = 32  # Cells along a tile, which is the unit of edits and colliders, and the finest chunk that is drawn.
_EDGE_TOLERANCE = 1e-3  # Cells. Rounding must not put the terrain's own edge outside it.
Key: TypeAlias = tuple[int, int]  # A tile's row and column.
Patch: TypeAlias = tuple[int, int, Heightmap, bytes]  # An edited tile: its key, its heights, and its holes as bits.


class Area(NamedTuple):
    """A rectangle of rows and columns. `bottom` and `right` are excluded."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


class Grid:
    """Edits are kept as immutable patches, so a snapshot shares them, and a save holds only edited tiles."""

    def __init__(self, base: Heightmap) -> None:
        self.base, self.original = base, base.heights
        self.heights: Floats = np.asarray(base.heights)  # Copied at the first edit.
        self.rows, self.columns = self.heights.shape[0] - 1, self.heights.shape[1] - 1  # Of cells.
        self.holes: AnyArray = np.zeros((self.rows, self.columns), np.bool_)
        self.patches: dict[Key, Patch] = {}
        self.version = 0
        self.stamps: AnyArray = np.zeros((-(-self.rows // TILE), -(-self.columns // TILE)), np.int64)
        self._ranges: Floats = np.full((2, *self.stamps.shape), np.nan, np.float32)
        self._span: tuple[float, float] | None = None

    def __deepcopy__(self, memo: object) -> "Grid":
        copy = Grid(self.base)
        copy.restore(self.patches.values())
        return copy

    # Reading

    def cells_of(self, key: Key) -> Area:
        top, left = key[0] * TILE, key[1] * TILE
        return Area(top, min(top + TILE, self.rows), left, min(left + TILE, self.columns))

    def range_of(self, key: Key) -> tuple[float, float]:
        """The lowest and highest of a tile's heights."""
        if math.isnan(self._ranges.item(0, *key)):
            heights = self.heights[corners_of(self.cells_of(key))]
            self._ranges[:, key[0], key[1]] = heights.min(), heights.max()
        return self._ranges.item(0, *key), self._ranges.item(1, *key)

    @property
    def span(self) -> tuple[float, float]:
        """A lower and an upper bound on the heights."""
        if self._span is None:
            self._span = float(self.heights.min()), float(self.heights.max())
        return self._span

    def plane(self, x: float, z: float) -> tuple[float, float, float]:
        """The height at a point, and its rise per cell along X and Z. All are NaN in a hole and off the edge."""
        if not (
            -_EDGE_TOLERANCE <= x <= self.columns + _EDGE_TOLERANCE
            and -_EDGE_TOLERANCE <= z <= self.rows + _EDGE_TOLERANCE
        ):
            return math.nan, math.nan, math.nan
        column, row, height = min(int(x), self.columns - 1), min(int(z), self.rows - 1), self.heights.item
        if self.holes.item(row, column):
            return math.nan, math.nan, math.nan
        x, z, right, down = x - column, z - row, height(row, column + 1), height(row + 1, column)
        if x + z <= 1:
            corner = height(row, column)
            along_x, along_z = right - corner, down - corner
        else:
            corner = height(row + 1, column + 1)
            along_x, along_z = corner - down, corner - right
        return right + along_x * (x - 1) + along_z * z, along_x, along_z

    def planes(self, x: AnyArray, z: AnyArray, *, gaps: bool = True) -> tuple[AnyArray, AnyArray, AnyArray]:
        """`plane` for flat arrays. Without `gaps`, holes are filled, and the edge's triangles are extended."""
        column = np.fmin(np.fmax(x, 0), self.columns - 1).astype(np.intp)  # `fmin` and `fmax` ignore NaN.
        row = np.fmin(np.fmax(z, 0), self.rows - 1).astype(np.intp)
        across, along, stride = x - column, z - row, self.columns + 1
        first, upper, heights = row * stride + column, across + along > 1, self.heights.ravel()
        right, down = heights.take(first + 1).astype(float), heights.take(first + stride).astype(float)
        corner = heights.take(first + upper * (stride + 1))
        along_x, along_z = (
            np.where(upper, corner - down, right - corner),
            np.where(upper, corner - right, down - corner),
        )
        if gaps:
            solid = (np.abs(across - 0.5) <= 0.5 + _EDGE_TOLERANCE) & (np.abs(along - 0.5) <= 0.5 + _EDGE_TOLERANCE)
            solid &= ~self.holes.ravel().take(first - row)
            along_x, along_z = np.where(solid, along_x, np.nan), np.where(solid, along_z, np.nan)
        return right + along_x * (across - 1) + along_z * along, along_x, along_z

    def clip(self, start: dvec3, direction: dvec3, reach: float, margin: dvec3) -> tuple[float, float] | None:
        """The part of `start + t * direction`, up to `reach`, that is within `margin` of the terrain's box."""
        low, high = self.span
        return clip(start, direction, reach, dvec3(0, low, 0) - margin, dvec3(self.columns, high, self.rows) + margin)

    def cast(self, start: dvec3, direction: dvec3, reach: float) -> float | None:
        """The least `t` at which `start + t * direction` meets the ground, from above or below."""
        inside = self.clip(start, direction, reach, dvec3(0, 0.01, 0))
        if inside is None:
            return None
        # Between the lines on which triangles meet, the ray's height over the ground is linear.
        pieces = [np.array(inside)]
        for at, speed in (
            (start.x, direction.x),
            (start.z, direction.z),
            (start.x + start.z, direction.x + direction.z),
        ):
            first, last = sorted((at + speed * inside[0], at + speed * inside[1]))
            if speed and math.ceil(first) < last:
                pieces.append((np.arange(math.ceil(first), last) - at) / speed)
        times = np.sort(np.concatenate(pieces))
        above = (
            start.y
            + direction.y * times
            - self.planes(start.x + direction.x * times, start.z + direction.z * times, gaps=False)[0]
        )
        for index in (above[:-1] * above[1:] <= 0).nonzero()[0].tolist():
            drop, length = above[index] - above[index + 1], times[index + 1] - times[index]
            middle = start + direction * (times[index] + length / 2)
            if not math.isnan(self.plane(middle.x, middle.z)[0]):
                return float(times[index] + (length * above[index] / drop if drop else 0))
        return None

    def triangles(self, cells: Area) -> tuple[Floats, AnyArray]:
        """(n, 3) points and (m, 3) indices of the ground in `cells`."""
        heights = self.heights[corners_of(cells)]
        z, x = np.indices(heights.shape, np.float32)
        points = np.stack((x + cells.left, heights, z + cells.top), axis=2).reshape(-1, 3)
        return points, cell_triangles(*heights.shape)[~self.holes[cells.slices]].reshape(-1, 3)

    # Editing

    def write(self, heights: Floats | None, holes: AnyArray | None, top: int, left: int) -> None:
        """Write either heights or holes, starting at a row and column."""
        target, values = (self.holes, holes) if heights is None else (self._own_heights(), heights)
        assert values is not None
        place = Area(top, top + values.shape[0], left, left + values.shape[1]).slices
        rows, columns = (target[place] != values).nonzero()
        target[place] = values
        touched = np.zeros(self.stamps.shape, np.bool_)
        back = (0,) if heights is None else (0, 1)  # A height is a corner of the cells before it too.
        for up, across in product(back, back):
            cells = (rows + (top - up)).clip(0, self.rows - 1), (columns + (left - across)).clip(0, self.columns - 1)
            touched[cells[0] // TILE, cells[1] // TILE] = True
        for row, column in np.argwhere(touched).tolist():
            area = self.cells_of((row, column))
            gaps = self.holes[area.slices]
            bits = np.packbits(gaps).tobytes() if gaps.any() else b""
            self.patches[row, column] = row, column, Heightmap(self.heights[corners_of(area)]), bits
            self._touch((row, column))

    def restore(self, patches: Iterable[Patch]) -> None:
        """Replace all edits with these.

        Only the tiles that differ are written. If one does not fit, nothing changes.
        """
        wanted = {(patch[0], patch[1]): patch for patch in patches}
        new = [key for key, patch in wanted.items() if self.patches.get(key) != patch]
        for key in new:
            self._check_patch(*wanted[key])
        for key in [*(self.patches.keys() - wanted.keys()), *new]:
            area, patch = self.cells_of(key), wanted.get(key)
            corners, holes = corners_of(area), self.holes[area.slices]
            self._own_heights()[corners] = patch[2].heights if patch else self.original[corners]
            bits = np.frombuffer(patch[3] if patch else b"", np.uint8)
            holes[:] = np.unpackbits(bits, count=holes.size).reshape(holes.shape) if len(bits) else False
            self._touch(key)
        self.patches = wanted

    def _check_patch(self, row: int, column: int, heights: Heightmap, holes: bytes) -> None:
        check.instance(holes, "The holes of a terrain's edit", bytes)
        fits = 0 <= check.integer(row, "A row") < self.stamps.shape[0]
        fits &= 0 <= check.integer(column, "A column") < self.stamps.shape[1]
        shape = check.instance(heights, "A terrain's edit", Heightmap).heights.shape
        if not (fits and shape == self.heights[corners_of(self.cells_of((row, column)))].shape):
            raise ArgumentError(
                f"An edit does not fit {self.base!r}, which has changed its size since. Give it the size that it had."
            )

    def _own_heights(self) -> Floats:
        if not self.heights.flags.writeable:
            self.heights = self.heights.copy()
        return self.heights

    def _touch(self, key: Key) -> None:
        self.version += 1
        self.stamps[key], self._ranges[0, key[0], key[1]] = self.version, np.nan
        if self._span is not None:
            low, high = self.range_of(key)
            self._span = min(self._span[0], low), max(self._span[1], high)


def corners_of(cells: Area) -> tuple[slice, slice]:
    return slice(cells.top, cells.bottom + 1), slice(cells.left, cells.right + 1)


def cell_triangles(rows: int, columns: int) -> AnyArray:
    """(rows - 1, columns - 1, 6): the indices of each cell's two triangles, among so many rows of points."""
    corners = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1, None]
    return corners + np.array((0, columns, 1, 1, columns, columns + 1), np.uint32)


def clip(start: dvec3, direction: dvec3, reach: float, low: dvec3, high: dvec3) -> tuple[float, float] | None:
    """The first and last `t`, from 0 to `reach`, at which `start + t * direction` is in a box."""
    first, last = 0.0, reach
    for axis in range(3):
        if speed := direction[axis]:
            one, other = (low[axis] - start[axis]) / speed, (high[axis] - start[axis]) / speed
            first, last = max(first, min(one, other)), min(last, max(one, other))
        elif not low[axis] <= start[axis] <= high[axis]:
            return None
    return (first, last) if first <= last else None
