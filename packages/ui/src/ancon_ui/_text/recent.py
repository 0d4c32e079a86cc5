"""Shaped text that may be wanted again."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from ancon import Time

_T = TypeVar("_T")
_FEW = 64  # Entries, which stay however idle they are.
_PATIENCE = 300  # Frames.
_BRIEF_PATIENCE = 1
_MOST_DROPPED = 2  # Idle entries for each new one: enough to shrink, and never a stall.


class Recent(Generic[_T]):
    """New text pushes out what lies idle, so a label that changes in every frame takes no more memory as it goes."""

    def __init__(self, time: Time, most_characters: int, *, brief: bool = False) -> None:
        self._time, self._room = time, most_characters
        self._patience = _BRIEF_PATIENCE if brief else _PATIENCE
        self._entries: OrderedDict[Hashable, list[Any]] = OrderedDict()  # Each value, its cost and its last frame.

    def get(self, key: Hashable) -> _T | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        if entry[2] != (now := self._time.frame):
            entry[2] = now
            self._entries.move_to_end(key)
        return entry[0]  # type: ignore[no-any-return]

    def add(self, key: Hashable, value: _T, characters: int) -> _T:
        entries, now, cost = self._entries, self._time.frame, characters + 8
        self._room -= cost
        dropped = 0
        while entries:
            _, freed, used = next(iter(entries.values()))
            if self._room >= 0 and (dropped >= _MOST_DROPPED or len(entries) < _FEW or now - used < self._patience):
                break
            entries.popitem(last=False)
            self._room, dropped = self._room + freed, dropped + 1
        entries[key] = [value, cost, now]
        return value
