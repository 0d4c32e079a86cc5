"""Targets and caches that are kept for as long as they are asked for."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_T = TypeVar("_T")
# Idle ticks before an entry is freed. Enough for a camera that is drawn now and then, or several captures between
# frames.
IDLE_TICKS = 16
_IDLE_SIZES = 3


class Pool:
    def __init__(self) -> None:
        self.now = 0
        self._oldest = 0  # Nothing that is kept was last asked for before this.
        self._entries: dict[Hashable, list[Any]] = {}  # The thing, and when it was last asked for.
        # The same for sized targets, in the order in which they were asked for.
        self._sizes: dict[tuple[int, int], tuple[dict[Hashable, Any], int]] = {}

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        entry = self._entries.get(key)
        if entry is None:
            entry = self._entries[key] = [make(), 0]
        entry[1] = self.now
        thing: _T = entry[0]
        return thing

    def sized(self, key: Hashable, size: tuple[int, int], make: Callable[[], _T]) -> _T:
        """For a target. Few idle sizes are kept: a window or a viewport that grows has a new one in every frame."""
        things, _ = self._sizes.pop(size, ({}, 0))
        if not things:
            for idle in [each for each, (_, asked) in self._sizes.items() if self.now - asked > 1][:-_IDLE_SIZES]:
                del self._sizes[idle]
        self._sizes[size] = (things, self.now)
        if key not in things:
            things[key] = make()
        thing: _T = things[key]
        return thing

    def clear(self) -> None:
        self._entries.clear()
        self._sizes.clear()

    def tick(self) -> None:
        self.now += 1
        if self.now > self._oldest + IDLE_TICKS:
            self._oldest = min(self._drop_idle(self._entries), self._drop_idle(self._sizes))

    def _drop_idle(self, entries: dict[Any, Any]) -> int:
        """Returns the earliest time at which any of the rest was asked for."""
        for key in [key for key, (_, asked) in entries.items() if self.now - asked > IDLE_TICKS]:
            del entries[key]
        return min((asked for _, asked in entries.values()), default=self.now)
