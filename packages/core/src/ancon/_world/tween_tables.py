"""Running many tweens of transforms in one pass.

Coroutines run in a fixed order, which scripts can observe. But the order of consecutive tweens of different poses, with
no script between them, is not observable. So those share a table, which takes their place in the queue.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from ancon._columns import ColumnStore, column
from ancon._loop.time import Time
from ancon._math.types import AnyArray, Rows
from ancon._transforms.transform import Transform
from ancon._world.coroutines import NEXT_FRAME, TIME_TOLERANCE
from ancon._world.easings import ARRAY_EASINGS
from ancon._world.tweens import Tween

if TYPE_CHECKING:
    from ancon._world.world import World

MIN_ROWS = 24  # A table's pass costs about as much as this many single tweens.
_WIDTHS = {"position": 3, "rotation": 4, "scale": 3}
_MIN_ANGLE = 1e-6  # Radians. Between rotations this near, a slerp is a straight line.


class TweenTable(ColumnStore[Tween]):
    """Tweens of one attribute, easing and clock. It stands in the scheduler's queue as a coroutine does."""

    targets: Rows = column(np.intp, fill=None)  # Rows of `world.table`.
    occupants: AnyArray = column(np.int64, fill=None)
    passed: AnyArray = column(np.float64, fill=None)
    seconds: AnyArray = column(np.float64, fill=None)
    starts: AnyArray = column(np.float64, 4, fill=None, order="F")
    ends: AnyArray = column(np.float64, 4, fill=None, order="F")

    _owner, _due, _guarded, _origin, _born = True, NEXT_FRAME, False, None, 0

    def __init__(self, world: "World", group: tuple[str, str, bool]) -> None:
        super().__init__()
        self._world, self._group = world, group

    def extend(self, tweens: list[Tween]) -> None:
        new = slice(self.count, self.count + len(tweens))
        self.reserve(new.stop)
        for tween in tweens:
            tween._table, tween._row = self, self.add_row(tween)
        width = _WIDTHS[self._group[0]]
        self.targets[new] = [tween._target._row for tween in tweens]  # type: ignore[attr-defined]
        self.occupants[new] = self._world.table.occupants(self.targets[new])
        self.passed[new] = [tween._passed for tween in tweens]
        self.seconds[new] = [tween._seconds for tween in tweens]
        self.starts[new, :width] = [(*tween._start,) for tween in tweens]
        self.ends[new, :width] = [(*tween._end,) for tween in tweens]

    def remove(self, tween: Tween) -> None:
        tween._passed, tween._table = self.passed.item(tween._row), None
        if (moved := self.swap_remove(tween._row)) is not None:
            moved._row = tween._row

    def take(self, rows: Iterable[int]) -> list[Tween]:
        taken: list[Any] = [self.owners[row] for row in rows]
        for tween in reversed(taken):
            self.remove(tween)
        return taken

    def _advance(self, time: Time) -> bool:
        attribute, ease, unscaled = self._group
        table, count = self._world.table, self.count
        dt = time._unscaled_delta if unscaled else time._delta
        # Tweens that end now, or whose entity was freed, take this step individually.
        leaving = self.passed[:count] + dt >= self.seconds[:count] - TIME_TOLERANCE
        leaving |= table.occupants(self.targets[:count]) != self.occupants[:count]
        if count < MIN_ROWS // 2:
            leaving[:] = True
        if leaving.any():
            self._world._coroutines.run_next(self.take(np.flatnonzero(leaving).tolist()))
        count, width = self.count, _WIDTHS[attribute]
        if count:
            self.passed[:count] += dt
            parts = ARRAY_EASINGS[ease](self.passed[:count] / self.seconds[:count])
            starts, ends = self.starts[:count, :width].T, self.ends[:count, :width].T  # Each (width, n).
            values = _slerp(starts, ends, parts) if attribute == "rotation" else starts + (ends - starts) * parts
            table.set_local(self.targets[:count], **{f"{attribute}s": np.ascontiguousarray(values.T, np.float32)})
        return count > 0


class TweenTables:
    """Chooses which tweens share a table."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self._poses: set[tuple[object, str]] = set()  # What the tweens that have a group move.

    def consider(self, tween: Tween) -> None:
        """Give a tween a group if it can be batched. A second tween of one pose gets none,
        since their order matters.
        """
        target, attribute, ease = tween._target, tween._attribute, tween._ease
        if (
            type(target) is Transform
            and attribute in _WIDTHS
            and isinstance(ease, str)
            and target._entity._world is self._world
            and (target, attribute) not in self._poses
        ):
            self._poses.add((target, attribute))
            tween._group = attribute, ease, tween._unscaled

    def forget(self, tween: Tween) -> None:
        self._poses.remove((tween._target, tween._attribute))
        if tween._table is not None:
            tween._table.remove(tween)

    def gather(self, queue: list[Any]) -> list[Any]:
        """Return `queue` with a table replacing each long enough run of tweens of one group."""
        gathered: list[Any] = []
        for grouped, stretch in groupby(queue, lambda item: item._group is not None):
            if not grouped:
                gathered += stretch
                continue
            groups: dict[Any, list[Any]] = {}
            for item in stretch:
                groups.setdefault(item._group, []).append(item)
            for group, items in groups.items():
                gathered += self._merge(group, items) if len(items) > 1 else items
        return gathered

    def _merge(self, group: tuple[str, str, bool], items: list[Any]) -> list[Any]:
        tables = sorted((item for item in items if type(item) is TweenTable), key=lambda table: table.count)
        if not tables and len(items) < MIN_ROWS:
            return items
        largest = tables.pop() if tables else TweenTable(self._world, group)
        tweens = [item for item in items if type(item) is Tween and not item.done]
        tweens += [tween for table in tables for tween in table.take(range(table.count))]
        if joining := [tween for tween in tweens if type(tween._target) is Transform]:  # Otherwise it was freed.
            largest.extend(joining)
        return [largest, *(tween for tween in tweens if tween._table is None)]


def _slerp(starts: AnyArray, ends: AnyArray, parts: AnyArray) -> AnyArray:
    """Quaternions (4, n), the short way round."""
    cosines = (starts * ends).sum(axis=0)
    angles = np.maximum(np.arccos(np.minimum(np.abs(cosines), 1)), _MIN_ANGLE)
    blend = starts * np.sin((1 - parts) * angles) + ends * (np.sin(parts * angles) * np.where(cosines < 0, -1, 1))
    result: AnyArray = blend / np.sqrt((blend * blend).sum(axis=0))
    return result
