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

TIME_TOLERANCE = 1e-6  # A tolerance in seconds, so that sixty frames of 1/60 end a wait of one second despite rounding.
NEXT_FRAME = -1.0  # A due time that has always passed.


class Coroutine:
    """A running generator, timer or tween: what `Behaviour.start_coroutine` and its like return."""

    __slots__ = ("_born", "_due", "_group", "_guarded", "_origin", "_owner", "_waiting_since")

    def __init__(self, owner: "Behaviour") -> None:
        self._owner: Behaviour | None = owner
        self._guarded = owner._ancon_deterministic
        self._due = NEXT_FRAME  # The `time.elapsed` at which its wait ends.
        self._born = self._waiting_since = 0  # Scheduler tickets, which a rollback compares.
        self._group: object = None  # Set for tweens that may share a table with those of an equal group.
        self._origin: Any = None  # For saving. Coroutines that this one starts inherit it.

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
            if owner._ancon_coroutines:
                owner._ancon_coroutines.pop(self, None)
            self._release(owner)

    @property
    def _name(self) -> str:
        """Its name in error notes."""
        raise NotImplementedError

    def _begin(self, time: Time) -> bool:
        """Run the first step, and return whether it is still running."""
        return self._advance(time)

    def _advance(self, time: Time) -> bool:
        """Run the next step and set `_due`. Returns whether it is still running."""
        raise NotImplementedError

    def _release(self, owner: "Behaviour") -> None:
        """Drop its references, now that it is done."""

    def _state(self) -> dict[str, Any] | None:
        """The state from which `Scheduler.from_state` recreates it; None for a generator, or once it is done."""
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
        if not getattr(self._generator, "gi_running", False):  # Otherwise it is closed at its next yield.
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
