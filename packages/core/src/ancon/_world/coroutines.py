"""Generators that behaviours run across frames."""

import heapq
import itertools
from collections.abc import Generator
from typing import Self

from ancon._errors import ArgumentError, ErrorHandler, StateError
from ancon._loop.time import Time
from ancon._math import check
from ancon._world.calls import blame, each, guarded
from ancon._world.component import LEAVING, Behaviour

_SLACK = 1e-6  # Sixty frames of 1/60 must end a wait of one second, whatever the rounding.


class Coroutine:
    """A running generator: what `Behaviour.start_coroutine` returns."""

    __slots__ = ("_born", "_owner", "_routine")

    def __init__(self, owner: Behaviour, routine: Generator[float | None, None, object], born: int) -> None:
        self._born = born  # A ticket.
        self._owner: Behaviour | None = owner
        self._routine = routine

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __iter__(self) -> Generator[None, None, None]:
        """In another coroutine, `yield from` this to wait until it is done."""
        while not self.done:
            yield

    @property
    def done(self) -> bool:
        """Whether it has returned, raised or been stopped."""
        return self._owner is None

    def stop(self) -> None:
        """End it where it waits. Its `finally` blocks run."""
        owner, self._owner = self._owner, None
        if owner is not None:
            del owner._ancon_coroutines[self]
            if not getattr(self._routine, "gi_running", False):  # Else it is closed at its next yield.
                with owner.world._lifecycle:
                    _close(owner, self._routine)


class Coroutines:
    """Resumes each coroutine when its wait is over. A waiting one costs nothing."""

    def __init__(self, time: Time) -> None:
        self._time = time
        self._waiting: list[tuple[float, int, int, Coroutine]] = []  # A heap of (due, ticket, frame of the yield).
        self._tickets = itertools.count()
        self._sweep_at = 64

    def start(self, owner: Behaviour, routine: object) -> Coroutine:
        if not isinstance(routine, Generator):
            raise ArgumentError(
                f"start_coroutine() takes a generator, not {routine!r}. "
                "Call a method that yields, as in self.start_coroutine(self.blink())."
            )
        if owner._ancon_stage & LEAVING or not (
            owner.attached and owner.entity.alive and owner.entity.active_in_hierarchy
        ):
            raise StateError(
                f"{type(owner).__name__} cannot start a coroutine, because it was removed or {owner.entity.name!r} "
                "is inactive or destroyed. Start it from a behaviour that stays active."
            )
        coroutine = Coroutine(owner, routine, self.ticket())
        if not hasattr(owner, "_ancon_coroutines"):
            owner._ancon_coroutines = {}
        owner._ancon_coroutines[coroutine] = None
        with owner.world._lifecycle:
            self._resume(coroutine)
        return coroutine

    def ticket(self) -> int:
        """A number above that of every start and yield so far."""
        return next(self._tickets)

    def rewind(self, ticket: int, seconds: float) -> None:
        """Stop those begun since `ticket`. A generator cannot go back, so any that went on since keeps its wait."""
        self._waiting = sorted((due - seconds * (at > ticket), at, *rest) for due, at, *rest in self._waiting)  # type: ignore[misc]
        each(Coroutine.stop, [entry[3] for entry in self._waiting if entry[3]._born > ticket])

    def run(self, on_error: ErrorHandler) -> None:
        """Resume those that are due, in the order in which they yielded."""
        due = []
        while self._waiting and self._waiting[0][0] <= self._time.elapsed + _SLACK:
            due.append(heapq.heappop(self._waiting))
        due.sort(key=lambda entry: entry[1], reverse=True)
        try:
            while due:
                entry = due.pop()
                if entry[2] == self._time.frame:  # Every wait lasts until the next frame at least.
                    heapq.heappush(self._waiting, entry)
                    continue
                try:
                    self._resume(entry[3])
                except Exception as error:
                    on_error(error)
        finally:
            for entry in due:
                heapq.heappush(self._waiting, entry)

    def _resume(self, coroutine: Coroutine) -> None:
        owner, routine = coroutine._owner, coroutine._routine
        if owner is None:
            return
        try:
            wait = guarded(owner, next, routine) if owner._ancon_deterministic else next(routine)
            seconds = 0.0 if wait is None else _seconds(wait)
        except StopIteration:
            coroutine.stop()
        except BaseException as error:
            blame(error, owner, _name(routine))
            coroutine.stop()
            raise
        else:
            if coroutine.done:
                _close(owner, routine)
            else:
                self._wait(coroutine, seconds)

    def _wait(self, coroutine: Coroutine, seconds: float) -> None:
        if len(self._waiting) >= self._sweep_at:  # Stopped ones with long waits would pile up.
            self._waiting = sorted(entry for entry in self._waiting if not entry[3].done)
            self._sweep_at = 2 * len(self._waiting) + 64
        heapq.heappush(self._waiting, (self._time.elapsed + seconds, self.ticket(), self._time.frame, coroutine))


def _seconds(wait: object) -> float:
    if isinstance(wait, Generator | Coroutine):
        raise ArgumentError(
            "A coroutine yields None or seconds, not another coroutine. "
            "Write `yield from`, as in `yield from self.other()`."
        )
    return check.number(wait, "What a coroutine yields, if not None,", least=0)


def _name(routine: object) -> str:
    return getattr(routine, "__name__", "coroutine")


def _close(owner: Behaviour, routine: Generator[float | None, None, object]) -> None:
    try:
        routine.close()
    except Exception as error:
        blame(error, owner, _name(routine))
        raise
