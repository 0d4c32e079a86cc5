"""A cache of recently shaped text."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from ancon import Time

_T = TypeVar("_T")
_FEW = 64  # This many entries are kept however long they go unused.
_IDLE_FRAMES = 300  # Frames after which an unused entry may be evicted.
_BRIEF_PATIENCE = 1
_MAX_EVICTED = 2  # The most entries evicted for each new one: enough to shrink the cache, and never a stall.


class RecentCache(Generic[_T]):
    """New text evicts unused entries, so a label that changes every frame does not make the cache grow."""

    def __init__(self, time: Time, most_characters: int, *, brief: bool = False) -> None:
        self._time, self._room = time, most_characters
        self._patience = _BRIEF_PATIENCE if brief else _IDLE_FRAMES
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
            if self._room >= 0 and (dropped >= _MAX_EVICTED or len(entries) < _FEW or now - used < self._patience):
                break
            entries.popitem(last=False)
            self._room, dropped = self._room + freed, dropped + 1
        entries[key] = [value, cost, now]
        return value
