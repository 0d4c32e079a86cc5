"""Calling a function after a wait, once or again and again."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ancon._errors import ArgumentError
from ancon._loop.time import Time
from ancon._math import check
from ancon._world.coroutines import TIME_TOLERANCE, Coroutine

if TYPE_CHECKING:
    from ancon._world.component import Behaviour


class Timer(Coroutine):
    __slots__ = ("_callback", "_first_wait", "_repeat", "_seconds")

    def __init__(
        self,
        owner: "Behaviour",
        seconds: float,
        callback: Callable[[], object],
        repeat: bool,
        left: float | None = None,
    ) -> None:
        super().__init__(owner)
        self._repeat = check.flag(repeat, "repeat")
        self._seconds = check.number(seconds, "A timer's seconds", least=0)
        self._first_wait = self._seconds if left is None else check.number(left, "A timer's time left", least=0)
        if not callable(callback):
            raise ArgumentError(f"A timer takes a function, not {callback!r}. Leave out the brackets, or use a lambda.")
        self._callback = callback

    @property
    def _name(self) -> str:
        return f"timer of {getattr(self._callback, '__name__', 'a function')}"

    def _begin(self, time: Time) -> bool:
        self._due = time._elapsed + self._first_wait
        return True

    def _advance(self, time: Time) -> bool:
        # The next call is set first, so that a save made in the callback does not repeat this one.
        now = time._elapsed
        due = self._due + self._seconds if self._repeat else math.inf
        self._due = due if due > now else now
        self._callback()
        # The callback rolled the world back: the timer must not wait for the rewound time as well.
        if time._elapsed != now:
            self._due = min(self._due, time._elapsed + TIME_TOLERANCE + self._seconds)
        return self._repeat

    def _state(self) -> dict[str, Any] | None:
        if self._owner is None or self._due == math.inf:
            return None
        left = self._first_wait if self._due < 0 else max(self._due - self._owner.app.time._elapsed, 0.0)
        return {"callback": self._callback, "seconds": self._seconds, "repeat": self._repeat, "left": left}
