"""Where an agent can stand in each column of cells, and which of those floors join."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_nav._bake.raster import NO_FLOOR, Fragments, Window
from ancon_nav._bake.settings import BakeSettings


class Floors(NamedTuple):
    """The walkable surfaces of a window.

    Each of n floors has the index of its neighbour on each side, or n for none. The neighbour arrays have an extra item
    at index n.
    """

    x: AnyArray
    z: AnyArray
    height: AnyArray
    """Millimetres."""
    east: AnyArray
    """Towards +X."""
    west: AnyArray
    south: AnyArray
    """Towards +Z."""
    north: AnyArray


def find_floors(fragments: Fragments, window: Window, settings: BakeSettings) -> Floors:
    step, headroom = round(settings.step_height * 1000) + 1, round(settings.height * 1000)
    # A cell and a height make one key, so one sort and one running maximum serve every column.
    base = (fragments.cell << 32) + 2**31
    order = np.argsort(base + fragments.low)
    lows, tops = (base + fragments.low).take(order), np.maximum.accumulate((base + fragments.high).take(order))
    # Fragments with too little room between them are one span, so there is headroom over every span.
    starts = np.flatnonzero(np.append(True, lows[1:] - tops[:-1] >= headroom))
    lasts = np.append(starts[1:], len(order)) - 1
    cell = lows.take(starts) >> 32
    base = (cell << 32) + 2**31
    highest = np.maximum.reduceat(((fragments.floor << 16) + fragments.rise).take(order), starts)
    height, rise = highest >> 16, highest & 0xFFFF
    # Where a ramp ends within a cell, the floor there reaches down along it.
    reaches = fragments.high.take(order) >= np.repeat(height, lasts - starts + 1) - 1
    feet = np.where(reaches & (fragments.floor.take(order) > NO_FLOOR), fragments.low.take(order), -NO_FLOOR)
    rise = np.maximum(rise, height - np.minimum.reduceat(feet, starts))
    ceiling = np.append(lows.take(starts[1:]), 2**62) - base
    crossed = np.cumsum(fragments.crossing.take(order)).take(lasts)
    inside = crossed.take(np.searchsorted(cell, cell, "right") - 1) > crossed
    kept = np.flatnonzero((height > NO_FLOOR) & (tops.take(lasts) - base - height <= step + 2 * rise) & ~inside)
    cell, height, rise, ceiling = (values.take(kept) for values in (cell, height, rise, ceiling))

    count, keys, each = len(cell), (cell << 32) + height, np.arange(len(cell))
    sides = []
    for offset in (1, window.width + 1):
        wanted = keys + (offset << 32)
        above = np.searchsorted(keys, wanted).clip(0, count - 1)
        below = np.maximum(above - 1, 0)
        other = np.where(np.abs(keys.take(above) - wanted) < np.abs(keys.take(below) - wanted), above, below)
        room = np.minimum(ceiling, ceiling.take(other)) - np.maximum(height, height.take(other))
        joined = (np.abs(keys.take(other) - wanted) <= step + rise + rise.take(other)) & (room >= headroom)
        forward, back = np.full((2, count + 1), count)
        back[other[joined]] = each[joined]
        forward[back] = np.arange(count + 1)
        sides += [forward, back]
    z, x = np.divmod(cell, window.width + 1)
    return Floors(x + window.x, z + window.z, height, *sides)


def erode(floors: Floors, settings: BakeSettings) -> AnyArray:
    """Whether every point of each floor is at least the radius from a wall or a drop.

    That test alone would close diagonal gaps that an agent fits through, so there only a floor's centre is tested.
    """
    count, margin, radius = len(floors.x), settings.margin, settings.radius / settings.cell_size
    free = np.append(np.zeros(count, np.int64), -1)  # How many steps can be taken both east and west.
    east = west = north = south = np.arange(count + 1)
    for _ in range(margin):
        east, west = floors.east.take(east), floors.west.take(west)
        free += (east < count) & (west < count)
    whole: AnyArray = free >= margin
    middle = whole.copy()
    for between in range(margin):
        north, south = floors.north.take(north), floors.south.take(south)
        least = np.minimum(free.take(north), free.take(south))
        whole &= least >= _steps_needed(radius, between, 0)
        middle &= least >= _steps_needed(radius, between, 0.5)
    doubtful = np.flatnonzero(middle & ~whole)
    sides = floors.east, floors.west, floors.north, floors.south
    needed = np.sum([middle.take(side.take(doubtful)) for side in sides], axis=0) > 1
    for along_x, along_z in product(sides[:2], sides[2:]):  # Three floors around one of its corners lead past it.
        beside, beyond = along_x.take(doubtful), along_z.take(doubtful)
        needed &= ~(middle.take(beside) & middle.take(beyond) & whole.take(along_z.take(beside)))
    whole[doubtful[needed]] = True
    return whole[:count]


def _steps_needed(radius: float, rows_between: int, inset: float) -> int:
    """How far each way another row must be free, for a point that is `inset` from a cell's corner on both axes."""
    across = math.sqrt(max(radius**2 - (rows_between + inset) ** 2, 0)) - inset
    return max(math.ceil(across - 1e-6), 1)


def corner_heights(floors: Floors) -> AnyArray:
    """Metres at each floor's north-west corner: the mean of the four cells there, which is exact on a ramp."""
    west, north = or_self(floors.west), or_self(floors.north)
    pairs = floors.height + floors.height.take(west)
    return np.asarray((pairs + pairs.take(north)) / 4000, np.float32)


def or_self(neighbours: AnyArray) -> AnyArray:
    count = len(neighbours) - 1
    return np.where(neighbours[:count] < count, neighbours[:count], np.arange(count))
