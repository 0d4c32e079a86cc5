"""Ctrl-C and SIGTERM, which wait for the end of the frame so that nothing is left half changed.

Signals belong to the process and its main thread, so this state is the module's. It refers to no app.
"""

import os
import signal
from threading import get_ident, main_thread
from typing import Any

# These end a process at once unless they are handled. SIGHUP is a closed terminal, and SIGBREAK is Ctrl-Break.
_ENDINGS = frozenset(getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name))
_SHELL_STATUS = 128  # Plus a signal's number, the exit status of a process that it ended.
_NUMBERS = tuple(signal.valid_signals())


class Signals:
    """Inside `with`, a first signal waits until the outermost block ends. A second is raised at once.

    Ctrl-C is a `KeyboardInterrupt` and the others are `SystemExit`. On other threads it does nothing.
    """

    def __init__(self) -> None:
        self._main = main_thread().ident
        self._replaced: dict[int, Any] = {}  # The handlers that were there, by signal.
        self._users = self._depth = 0
        self._pending = 0  # The signal that waits.

    def hold(self) -> None:
        if get_ident() == self._main:
            self._depth += 1

    __enter__ = hold

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.release(error)

    def release(self, error: BaseException | None = None) -> None:
        """Leave a block. The outermost raises any pending signal, unless `error` is already ending the program."""
        if get_ident() == self._main and self._depth:
            self._depth -= 1
            if self._pending and not self._depth:
                number, self._pending = self._pending, 0
                if not isinstance(error, KeyboardInterrupt | SystemExit):
                    raise _as_error(number)

    @property
    def pending(self) -> bool:
        """Whether a signal waits for this thread."""
        return bool(self._pending) and get_ident() == self._main

    def install(self) -> bool:
        """Handle each signal that the game has left at its default. If it returns True, call `uninstall` later."""
        if get_ident() != self._main:
            return False
        try:
            for number in _NUMBERS:
                handler = signal.getsignal(number)
                if handler is signal.default_int_handler or (handler is signal.SIG_DFL and number in _ENDINGS):
                    signal.signal(number, self._handle)
                    self._replaced[number] = handler
        except ValueError:  # A subinterpreter, which gets no signals.
            return False
        self._users += 1
        return True

    def uninstall(self) -> None:
        self._users = max(self._users - 1, 0)
        if not self._users and get_ident() == self._main:
            while self._replaced:
                number, handler = self._replaced.popitem()
                if signal.getsignal(number) == self._handle:  # Otherwise the game has set its own since.
                    signal.signal(number, handler)

    def after_fork(self) -> None:
        """A pool's worker must die of SIGTERM, even if it was forked inside a frame."""
        self._main, self._users, self._depth, self._pending = get_ident(), 0, 0, 0
        self.uninstall()

    def _handle(self, number: int, _frame: object) -> None:
        if self._pending or not self._depth:
            raise _as_error(number)
        self._pending = number


def _as_error(number: int) -> BaseException:
    return SystemExit(_SHELL_STATUS + number) if number in _ENDINGS else KeyboardInterrupt()


SIGNALS = Signals()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=SIGNALS.after_fork)
