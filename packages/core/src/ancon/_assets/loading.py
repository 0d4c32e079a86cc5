"""The handle of a load that runs across frames."""

import logging
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ancon._errors import CancelledError

if TYPE_CHECKING:
    from ancon._assets.loader import Loader

_T = TypeVar("_T")
_POLL = 0.002  # Seconds between polls while awaiting.
_log = logging.getLogger("ancon")


class Loading(Generic[_T]):
    """What `load_async` gives. In a coroutine, `asset = yield loading` waits for it; under asyncio, `await` does."""

    __slots__ = ("_cancellable", "_done", "_error", "_loader", "_name", "_progress", "_told", "_value")

    def __init__(self, loader: "Loader", name: str) -> None:
        self._loader, self._name, self._progress = loader, name, 0.0
        self._done = self._told = False
        self._cancellable: Callable[[], bool] = lambda: True
        self._value: Any = None
        self._error: BaseException | None = None

    def __repr__(self) -> str:
        state = "cancelled" if self.cancelled else "failed" if self._error else f"{self._progress:.0%}"
        return f"<Loading {self._name!r}: {state}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __del__(self) -> None:
        if self._error is not None and not (self._told or self.cancelled):
            _log.error("Loading %r failed, and nothing asked for its result.", self._name, exc_info=self._error)

    def __iter__(self) -> Generator[Self, Any, _T]:
        """`yield from loading` does the same as `yield loading`, and type checkers know its result."""
        yield self
        return self.result()

    def __await__(self) -> Generator[Any, None, _T]:
        """If the app is running no frames, awaiting does the work itself, a little at a time."""
        import asyncio  # Whoever awaits has imported it. Other games skip its 30 ms.

        try:
            while not self._done:
                yield from asyncio.sleep(0 if self._loader.advance_if_idle() else _POLL).__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise
        return self.result()

    @property
    def done(self) -> bool:
        """Whether it has ended: with a result, with an error, or by `cancel`."""
        return self._done

    @property
    def cancelled(self) -> bool:
        """Whether `cancel`, or the closing of the app, ended it."""
        return isinstance(self._error, CancelledError)

    @property
    def progress(self) -> float:
        """From 0 to 1, and never falling. While one file is being decoded, it is an estimate."""
        return self._progress

    def result(self) -> _T:
        """Return what was loaded, or raise the load's error. If it is not `done`, this blocks until it is."""
        if not self._done:
            self._loader.finish(self)
        if self._error is not None:
            self._told = True
            raise self._error
        return self._value  # type: ignore[no-any-return]

    def cancel(self) -> bool:
        """Cancel the load, and return True; or False if it is too late. `result` then raises `CancelledError`."""
        if self._done or not self._cancellable():
            return self.cancelled
        self._abandon("was cancelled")
        return True

    def _abandon(self, why: str) -> None:
        self._end(None, CancelledError(f"Loading {self._name!r} {why}, so it has no result."))

    def _end(self, value: object, error: BaseException | None) -> None:
        if not self._done:
            self._done, self._value, self._error = True, value, error
            self._progress = self._progress if error else 1.0
