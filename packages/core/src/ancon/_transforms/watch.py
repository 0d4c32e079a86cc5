"""Learning which of a few chosen entities were moved, without paying for all the others.

Every write sets its row's dirty flag to 1. Once the watches have been told of it the flag becomes
2, which is still dirty to the hierarchy, so that the next write to that row stands out again.
"""

import numpy as np
from pyglm.glm import quat, vec3

from ancon._math.types import AnyArray, Rows
from ancon._transforms.columns import NOTED, ROOT, WRITTEN, Columns

_FEW = range(12)  # Up to this many writes, finding them one by one beats an array pass.


class TransformWatch:
    """What `TransformTable.watch()` gives: a set of rows, and which of them have moved.

    Asking costs time only for what was written since, so it can be done before every query.
    """

    __slots__ = ("_children", "_columns", "_linked", "_parents", "_shape_version", "_watched", "_written")

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._watched: set[int] = set()
        # The part of the hierarchy that matters: the watched rows and their ancestors.
        self._parents: dict[int, int] = {}
        self._children: dict[int, set[int]] = {}
        self._linked: AnyArray = np.zeros(0, np.uint8)  # 1 for each key of `_parents`.
        self._written: set[int] = set()
        self._shape_version = columns.shape_version
        columns.watches.append(self)

    def add(self, row: int) -> None:
        """Watch a row from now on. Remove it before its entity is freed."""
        self._catch_up()
        self._watched.add(row)
        self._link(row)

    def remove(self, row: int) -> None:
        """Stop watching a row."""
        self._watched.remove(row)
        self._prune(row)

    def take(self) -> set[int]:
        """The watched rows that were written or given a parent since the last call, or lie below one that was."""
        self._catch_up()
        written, self._written = self._written, set()
        if written and self._children:
            for row in written & self._children.keys():
                written.update(self._below(row))
            written &= self._watched
        return written

    def idle(self) -> bool:
        """True only if `take` would give nothing. It is quicker to ask."""
        return not self._written and WRITTEN not in self._columns.dirty

    def below(self, row: int) -> list[int]:
        """The watched rows at any depth below a row, in no order."""
        self._catch_up()
        return self._below(row) if row in self._children else []

    def lone_pose(self, row: int) -> tuple[vec3, quat, vec3] | None:
        """A row's local position, rotation and scale, unless another row may have moved. It takes nothing."""
        columns, written = self._columns, self._written
        dirty = columns.dirty
        flag, dirty[row] = dirty[row], NOTED
        any_other, dirty[row] = WRITTEN in dirty, flag
        if any_other:
            report_writes(columns)
        if written and written != {row}:
            return None
        return columns.position[row], columns.rotation[row], columns.scale[row]

    def move(self, row: int, position: vec3) -> None:
        """Set a row's local position. This watch forgets that write and earlier ones, but gives the rows below."""
        columns = self._columns
        if self._shape_version != columns.shape_version:  # A change of parent is a write that must not be forgotten.
            self._catch_up()
        columns.position[row] = position
        if len(columns.watches) > 1 or columns.world_poses:
            _note(columns, row)
        else:
            columns.dirty[row], columns.any_noted = NOTED, True
        self._written.discard(row)
        if row in self._children:
            self._written.update(self._children[row])

    def skip(self, rows: Rows) -> bool:
        """Forget the writes to `rows`, which must be all that were written since `take`, with no work for each.

        If a watched row lies below one of them, it does nothing and returns False.
        """
        columns = self._columns
        if self._shape_version != columns.shape_version:
            self._catch_up()
        if self._children and not self._children.keys().isdisjoint(rows.tolist()):
            return False
        np.frombuffer(columns.dirty, np.uint8)[rows], columns.any_noted = NOTED, True
        columns.world_poses.clear()
        self._written.clear()
        for watch in columns.watches:
            if watch is not self and watch._parents:
                watch._written.update(rows.compress(watch._flags().take(rows)).tolist())
        return True

    def _below(self, row: int) -> list[int]:
        found = list(self._children[row])
        for child in found:
            found += self._children.get(child, ())
        return [child for child in found if child in self._watched]

    def _catch_up(self) -> None:
        report_writes(self._columns)
        if self._shape_version != self._columns.shape_version:
            self._relink()

    def _relink(self) -> None:
        """Follow changes of parent, each of which counts as a write."""
        self._shape_version, parent = self._columns.shape_version, self._columns.parent
        left = [(row, self._parents.pop(row)) for row in self._written if self._parents[row] != parent[row]]
        for row, old in left:
            if old != ROOT:
                self._children[old].remove(row)
        for row, _ in left:
            self._link(row)
        for _, old in left:
            self._prune(old)

    def _link(self, row: int) -> None:
        columns = self._columns
        while row != ROOT and row not in self._parents:
            parent = self._parents[row] = columns.parent[row]
            self._flags()[row] = 1
            if parent != ROOT:
                self._children.setdefault(parent, set()).add(row)
            row = parent

    def _prune(self, row: int) -> None:
        """Unlink a row, and then its ancestors, for as long as they lead to nothing that is watched."""
        while row in self._parents and not self._children.get(row):
            self._children.pop(row, None)
            if row in self._watched:
                return
            parent = self._parents.pop(row)
            self._linked[row] = 0
            self._written.discard(row)
            if parent != ROOT:
                self._children[parent].remove(row)
            row = parent

    def _flags(self) -> AnyArray:
        if len(self._linked) != self._columns.capacity:
            self._linked = np.pad(self._linked, (0, self._columns.capacity - len(self._linked)))
        return self._linked


def report_writes(columns: Columns) -> None:
    """Tell every watch, and the cache of world poses, of new writes. Call it before dirty flags are cleared."""
    dirty, row = columns.dirty, -1
    for _ in _FEW:
        if (row := dirty.find(WRITTEN, row + 1)) < 0:
            return
        _note(columns, row)
    _report_many(columns)


def _note(columns: Columns, row: int) -> None:
    columns.dirty[row], columns.any_noted = NOTED, True
    for watch in columns.watches:
        if row in watch._parents:
            watch._written.add(row)
    if columns.world_poses:
        outdated = [row]
        for each in outdated:
            if columns.world_poses.pop(each, None):  # A cached row's parent is cached.
                outdated += columns.children.get(each, ())


def _report_many(columns: Columns) -> None:
    flags = columns.dirty_flags.view(np.uint8)
    fresh = flags & 1
    flags += fresh
    columns.world_poses.clear()
    for watch in columns.watches:
        if watch._parents:
            watch._written.update((fresh & watch._flags()).view(np.bool_).nonzero()[0].tolist())
