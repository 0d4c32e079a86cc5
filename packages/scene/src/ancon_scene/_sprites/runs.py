"""The order in which sprites are drawn, and where one draw must end and the next begin."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows

MAX_SHEETS = 8  # In one draw. Software GL pays for each at every pixel.


class Run(NamedTuple):
    """Consecutive sprites that one draw covers."""

    start: int
    end: int
    sheets: tuple[int, ...]


def sort(sorting_layers: AnyArray, depths: Floats, heights: Floats | None) -> Rows | None:
    """The stable order by rising layer, falling depth and falling height; or None if they are already in that order."""
    keys = [key for key in (heights, depths) if key is not None and key.min() != key.max()]
    if not keys:
        return None  # They come by sorting layer.
    order = np.arange(len(depths))
    for key in keys:  # Sorting numbers that hold the index is several times as fast as a stable `argsort`.
        bits = (0 - key.take(order)).view(np.int32)
        bits ^= (bits >> 31) & 0x7FFFFFFF  # Now these integers are in the order of the floats.
        packed = bits.astype(np.int64) << 32 | np.arange(len(order))
        packed.sort()
        order = order.take(packed & 0xFFFFFFFF)
    if sorting_layers[0] != sorting_layers[-1]:
        ranks = np.cumsum(sorting_layers[1:] != sorting_layers[:-1], dtype=np.uint16)  # NumPy radix-sorts 16 bits.
        order = order.take(np.insert(ranks, 0, 0).take(order).argsort(kind="stable"))
    return order


def stretches(values: AnyArray) -> Iterator[tuple[int, int]]:
    """The start and end of each run of equal values."""
    return pairwise([0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist(), len(values)])


def by_sheets(sheets: AnyArray, start: int, end: int) -> list[Run]:
    """Cut `sheets[start:end]` into the fewest runs that each read at most `MAX_SHEETS`."""
    own = sheets[start:end]
    changes = np.flatnonzero(own[1:] != own[:-1]) + 1
    if not len(changes):
        return [Run(start, end, (own.item(0),))]
    ordered = np.sort(own)
    distinct = [ordered.item(first) for first, _ in stretches(ordered)]
    if len(distinct) <= MAX_SHEETS:
        return [Run(start, end, tuple(distinct))]
    runs, seen = [], {own.item(0)}
    for place, sheet in zip((changes + start).tolist(), own.take(changes).tolist(), strict=True):
        if sheet not in seen and len(seen) == MAX_SHEETS:
            runs.append(Run(start, place, tuple(sorted(seen))))
            start, seen = place, set()
        seen.add(sheet)
    return [*runs, Run(start, end, tuple(sorted(seen)))]
