"""The handle of anything that a behaviour runs across frames, and the kind that is a generator."""

from collections.abc import Generator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Self

from ancon._assets.loading import Loading
from ancon._errors import ArgumentError, CancelledError, blame
from ancon._loop.time import Time
from ancon._math import check

if TYPE_CHECKING:
    from ancon._world.component import Behaviour

SLACK = 1e-6  # Seconds. Sixty frames of 1/60 must end a wait of one second, whatever the rounding.
NEXT_FRAME = -1.0  # As a time at which a wait ends: one that has always passed.


class Coroutine:
    """A running generator, timer or tween: what `Behaviour.start_coroutine` and its like return."""

    __slots__ = ("_born", "_due", "_group", "_guarded", "_origin", "_owner", "_waiting_since")

    def __init__(self, owner: "Behaviour") -> None:
        self._owner: Behaviour | None = owner
        self._guarded = owner._ancon_deterministic
        self._due = NEXT_FRAME  # The `time.elapsed` at which its wait ends.
        self._born = self._waiting_since = 0  # Tickets, for a rollback.
        self._group: object = None  # Set for tweens that may share a table with those of an equal group.
        self._origin: Any = None  # For saving. It passes from a coroutine to those that it starts.

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __iter__(self) -> Generator[None, None, None]:
        """In another coroutine, `yield from` this to wait until it is done."""
        while self._owner is not None:
            yield

    @property
    def done(self) -> bool:
        """Whether it has returned, raised or been stopped."""
        return self._owner is None

    def stop(self) -> None:
        """End it where it waits. Its `finally` blocks run."""
        owner = self._owner
        if owner is None or not owner.world:  # One that is being loaded may have no world yet.
            self._owner = None
            return
        with owner.world._lifecycle:
            self._owner = None
            getattr(owner, "_ancon_coroutines", {}).pop(self, None)
            self._release(owner)

    @property
    def _name(self) -> str:
        """What an error's note calls it."""
        raise NotImplementedError

    def _begin(self, time: Time) -> bool:
        """Do what it does when it is started, and say whether it goes on."""
        return self._advance(time)

    def _advance(self, time: Time) -> bool:
        """Do what it waited for and set `_due`, and say whether it goes on."""
        raise NotImplementedError

    def _release(self, owner: "Behaviour") -> None:
        """Let go of what it holds, now that it is done."""

    def _state(self) -> dict[str, Any] | None:
        """What `Scheduler.from_state` makes it again from; None for a generator, and for one that is done."""
        return None


class GeneratorCoroutine(Coroutine):
    __slots__ = ("_awaited", "_generator")

    def __init__(self, owner: "Behaviour", generator: object) -> None:
        if not isinstance(generator, Generator):
            raise ArgumentError(
                f"start_coroutine() takes a generator, not {generator!r}. "
                "Call a method that yields, as in self.start_coroutine(self.blink())."
            )
        super().__init__(owner)
        self._generator: Generator[object, object, object] = generator
        self._awaited: Any = None  # A `Loading` or a future.

    @property
    def _name(self) -> str:
        return getattr(self._generator, "__name__", "coroutine")

    def _advance(self, time: Time) -> bool:
        awaited = self._awaited
        try:
            if awaited is None:
                wait = next(self._generator)
            elif awaited.done if isinstance(awaited, Loading) else awaited.done():
                wait = self._resume_with(awaited)
            else:
                return True
        except StopIteration:
            return False
        if wait is None:
            self._due = NEXT_FRAME
        elif type(wait) is not float and (
            isinstance(wait, Loading | Future) or hasattr(wait, "_asyncio_future_blocking")
        ):
            self._due, self._awaited = NEXT_FRAME, wait  # That attribute is how asyncio knows its own futures.
        else:
            self._due = time._elapsed + _seconds(wait)
        if self._owner is None:  # It was stopped while it ran.
            self._generator.close()
            return False
        return True

    def _resume_with(self, awaited: Any) -> object:
        self._awaited = None
        try:
            if not isinstance(awaited, Loading) and awaited.cancelled():  # asyncio's own error would end the game.
                raise CancelledError(f"{awaited!r:.100}, which this coroutine waited for, was cancelled.")
            result = awaited.result()
        except Exception as error:
            return self._generator.throw(error)
        return self._generator.send(result)

    def _release(self, owner: "Behaviour") -> None:
        if not getattr(self._generator, "gi_running", False):  # Else it is closed at its next yield.
            try:
                self._generator.close()
            except Exception as error:
                blame(error, owner, self._name)
                raise


def _seconds(wait: object) -> float:
    if type(wait) is not float and isinstance(wait, Generator | Coroutine):
        raise ArgumentError(
            "A coroutine yields None, seconds, a Loading or a future, not another coroutine. "
            "Write `yield from`, as in `yield from self.other()`."
        )
    return check.number(wait, "What a coroutine yields, if not None,", least=0)
