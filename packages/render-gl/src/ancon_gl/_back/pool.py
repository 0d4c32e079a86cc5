"""Targets and caches that are kept for as long as they are asked for."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_T = TypeVar("_T")
_PATIENCE = 16  # Ticks. Enough for a camera that is drawn now and then, or several captures between frames.


class Pool:
    def __init__(self) -> None:
        self._now = 0
        self._entries: dict[Hashable, list[Any]] = {}  # The thing, and when it was last asked for.

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        entry = self._entries.get(key)
        if entry is None:
            entry = self._entries[key] = [make(), 0]
        entry[1] = self._now
        thing: _T = entry[0]
        return thing

    def tick(self) -> None:
        self._now += 1
        for key in [key for key, (_, asked) in self._entries.items() if self._now - asked > _PATIENCE]:
            del self._entries[key]

    def clear(self) -> None:
        self._entries.clear()
