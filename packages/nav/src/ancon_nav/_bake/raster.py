"""Conservative rasterisation: the range of heights that each triangle fills in each column of cells."""

import math
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_nav._arrays import expand
from ancon_nav._bake.geometry import Triangles, normals_of
from ancon_nav._bake.settings import BakeSettings
from ancon_nav._errors import NavigationError

MAX_FRAGMENTS = 2**23  # In one window, at about 200 bytes each.
NO_FLOOR = -(2**31)
_EPSILON = 1e-3  # Cells. A triangle that reaches no further into a cell leaves it empty.
_SAMPLE_X, _SAMPLE_Z = 0.5137, 0.5291  # Near a cell's middle, but not on the diagonal that two triangles share.
_NEXT = [1, 2, 0]


class Window(NamedTuple):
    """A rectangle of cells."""

    x: int
    z: int
    width: int
    depth: int


class Fragments(NamedTuple):
    """One for each triangle in each cell. Heights are whole millimetres, so they are the same in every window."""

    cell: AnyArray
    """z * (width + 1) + x within the window. The spare column keeps rows apart."""
    low: AnyArray
    high: AnyArray
    floor: AnyArray
    """The height in the cell's middle, or NO_FLOOR if the triangle is too steep."""
    rise: AnyArray
    """How much a floor climbs from the cell's middle to its edge."""
    crossing: AnyArray
    """On the way down the cell's middle, 1 where a solid is entered and -1 where one is left."""


def rasterise(triangles: Triangles, window: Window, settings: BakeSettings) -> Fragments:
    cell = settings.cell_size
    normals = normals_of(triangles.corners)
    nx, ny, nz = normals / np.maximum(np.sqrt((normals * normals).sum(axis=0)), 1e-30)
    upright = np.abs(ny) < 1e-3
    # A wall that lies on the line between two cells belongs to the one behind it.
    x = triangles.corners[0] / cell - upright * nx * 2 * _EPSILON
    z = triangles.corners[2] / cell - upright * nz * 2 * _EPSILON
    y = triangles.corners[1] * 1000
    facing = np.where(triangles.solid, ny, np.abs(ny))  # An open surface has no underside.
    walkable = facing >= math.cos(math.radians(settings.slope_limit)) - 1e-6
    per_cell = np.where(upright, 0, -1000 * cell / np.where(upright, 1, ny))
    slope_x, slope_z = nx * per_cell, nz * per_cell
    spread = np.where(upright, np.inf, (np.abs(slope_x) + np.abs(slope_z)) / 2)

    # Each triangle is cut into rows, and into columns. In a cell it lies within the heights of both, and of its plane.
    in_row, row = expand(*_cells(z.min(axis=0), z.max(axis=0), window.z, window.depth))
    row_x, row_y, row_z = (values.take(in_row, 1) for values in (x, y, z))
    (left, right), (row_low, row_high) = _slab(row_z, row, row + 1, 2 * _EPSILON, row_x, row_y)
    ((enter, leave),) = _slab(row_z, row + _SAMPLE_Z, row + _SAMPLE_Z, 0, row_x)
    first_column, columns = _cells(x.min(axis=0), x.max(axis=0), window.x, window.width)
    in_column, column = expand(first_column, columns)
    ((column_low, column_high),) = _slab(x.take(in_column, 1), column, column + 1, 2 * _EPSILON, y.take(in_column, 1))

    first, counts = _cells(left, right, window.x, window.width)
    counts *= columns.take(in_row) > 0
    if counts.sum() > MAX_FRAGMENTS:
        raise NavigationError(
            f"Near x={window.x * cell:g}, z={window.z * cell:g}, triangles overlap too often to bake: they fill "
            f"{counts.sum():,} cells, and the limit is {MAX_FRAGMENTS:,}. Bake from simpler shapes, such as colliders."
        )
    of_row, cell_x = expand(first, counts)
    triangle, cell_z = in_row.take(of_row), row.take(of_row)
    of_column = (np.cumsum(columns) - columns - first_column).take(triangle) + cell_x
    row_plane = row_y[0] + slope_z.take(in_row) * (row + 0.5 - row_z[0]) + slope_x.take(in_row) * (0.5 - row_x[0])
    plane, reach = row_plane.take(of_row) + slope_x.take(triangle) * cell_x, spread.take(triangle)
    low = np.maximum(np.maximum(row_low.take(of_row), column_low.take(of_column, mode="clip")), plane - reach)
    high = np.minimum(np.minimum(row_high.take(of_row), column_high.take(of_column, mode="clip")), plane + reach)
    low, high = np.minimum(low, high), np.maximum(low, high)
    floor = np.where(walkable.take(triangle), plane.clip(y.min(0).take(triangle), y.max(0).take(triangle)), NO_FLOOR)
    rise = np.minimum(np.maximum(np.abs(slope_x), np.abs(slope_z)) / 2, 0xFFFF)
    covered = (enter.take(of_row) <= cell_x + _SAMPLE_X) & (cell_x + _SAMPLE_X < leave.take(of_row))
    return Fragments(
        (cell_z - window.z) * (window.width + 1) + cell_x - window.x,
        _round_to_int(low),
        _round_to_int(high),
        _round_to_int(floor),
        _round_to_int(rise).take(triangle),
        covered * _round_to_int(np.sign(ny) * (triangles.solid & ~upright)).take(triangle),
    )


def _round_to_int(values: AnyArray) -> AnyArray:
    return np.asarray(np.rint(values), np.int64)


def _cells(low: AnyArray, high: AnyArray, start: int, size: int) -> tuple[AnyArray, AnyArray]:
    """The first of the window's cells that each range touches, and how many."""
    first = np.floor(low + _EPSILON)
    end = np.maximum(np.floor(high - _EPSILON), first) + 1
    first, end = _round_to_int(first.clip(start, start + size)), _round_to_int(end.clip(start, start + size))
    return first, end - first


def _slab(
    along: AnyArray, low: AnyArray, high: AnyArray, slack: float, *values: AnyArray
) -> list[tuple[AnyArray, AnyArray]]:
    """The range of each of `values` over the part of each triangle where `along` is from `low` to `high`."""
    ends = along.take(_NEXT, 0)
    outside = np.where((np.maximum(along, ends) < low - slack) | (np.minimum(along, ends) > high + slack), np.inf, 0)
    level = along == ends
    length = ends - along + level
    enter = ((along.clip(low, high) - along) / length).clip(0, 1)
    leave = ((ends.clip(low, high) - along) / length + level).clip(0, 1)
    ranges = []
    for value in values:
        change = value.take(_NEXT, 0) - value
        first, second = value + enter * change, value + leave * change
        ranges.append(((np.minimum(first, second) + outside).min(0), (np.maximum(first, second) - outside).max(0)))
    return ranges
