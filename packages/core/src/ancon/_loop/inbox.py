"""A queue of calls from other threads to the thread that runs the frames."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from ancon._errors import ArgumentError, ErrorHandler, StateError


class CallQueue:
    def __init__(self) -> None:
        self.waiting: deque[tuple[Future[Any], Callable[..., object], tuple[object, ...]]] = deque()
        self._closed = False

    def post(self, function: Callable[..., object], args: tuple[object, ...]) -> Future[Any]:
        if not callable(function):
            raise ArgumentError(f"call_soon() takes a function, not {function!r}. Leave out the brackets.")
        future: Future[Any] = Future()
        self.waiting.append((future, function, args))
        if self._closed:  # Read last, so that a call that races with `close` is never left waiting.
            self.close()
            raise StateError(
                "This app is closed, so it will run nothing more. Stop the thread once app.closed is true."
            )
        return future

    def run(self, on_error: ErrorHandler) -> None:
        """Run the queued calls. Those posted meanwhile wait for the next frame,
        so that no thread can prolong this one.
        """
        for _ in range(len(self.waiting)):
            future, function, args = self.waiting.popleft()
            if not future.set_running_or_notify_cancel():
                continue
            try:
                result = function(*args)
            except BaseException as error:
                error.add_note(f"Raised in {getattr(function, '__qualname__', 'a function')}, given to call_soon().")
                future.set_exception(error)
                if not isinstance(error, Exception):
                    raise
                on_error(error)
            else:
                future.set_result(result)

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):  # Another thread may have emptied the queue.
            while True:
                future = self.waiting.popleft()[0]
                future.cancel()
                future.set_running_or_notify_cancel()  # This wakes `concurrent.futures.wait`.
