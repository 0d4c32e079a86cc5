"""Only one thread at a time may change an app. Any thread may, but not while another is running the frames."""

from threading import Lock, current_thread, get_ident
from typing import NoReturn

from ancon._errors import StateError
from ancon._loop.signals import SIGNALS

_POLL = 0.005  # Seconds.
_LONGEST_WAIT = 5.0  # Seconds. Past this, the other thread is probably waiting for this one.


class ThreadLock:
    """A lock that `with` holds for a frame or a run. Meanwhile other threads get an error instead of blocking.

    Ctrl-C is deferred while it is held, so that it cannot interrupt a change between frames either.
    """

    __slots__ = ("_lock", "runs", "thread")

    def __init__(self) -> None:
        self.thread = 0  # The identity of the one that holds it, or 0.
        self.runs = 0  # How many calls of `run` and frames that thread is in.
        self._lock = Lock()

    def __enter__(self) -> None:
        if self.thread != get_ident():
            self.take()
        self.runs += 1

    def __exit__(self, *_: object) -> None:
        self.runs -= 1
        self.release()

    def take(self) -> None:
        """Acquire the lock, which this thread must not hold. Blocks while another thread finishes a single change."""
        SIGNALS.hold()
        if not self._lock.acquire(False):
            try:
                self._wait()
            except BaseException as error:
                SIGNALS.release(error)
                raise
        self.thread = get_ident()

    def _wait(self) -> None:
        for _ in range(round(_LONGEST_WAIT / _POLL)):
            if self.runs:
                break
            if self._lock.acquire(timeout=_POLL):
                return
        refuse_thread()

    def release(self) -> None:
        if not self.runs and self.thread:
            self.thread = 0
            self._lock.release()
            SIGNALS.release()


def refuse_thread() -> NoReturn:
    raise StateError(
        f"The thread {current_thread().name!r} cannot use this app while another thread is running it. "
        "Hand the work over with app.call_soon(function), which runs it at the start of the next frame."
    )
