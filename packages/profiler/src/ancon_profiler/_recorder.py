"""Records scopes as cheaply as possible. They are summed only when a report is asked for."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from threading import get_ident
from time import perf_counter_ns
from typing import ParamSpec, TypeAlias, TypeVar

from ancon import App, Tracer

# An outermost scope and all inside it: a name opens a scope, None closes one, and each has a time in nanoseconds.
Marks: TypeAlias = list[tuple[str | None, int]]
FRAME = "frame"  # The scope that the loop opens around each frame.
_P = ParamSpec("_P")
_R = TypeVar("_R")
_LISTENING: ContextVar["ScopeRecorder | None"] = ContextVar("ancon_recorder", default=None)


class ScopeRecorder(Tracer):
    """Records only the thread that runs the frames, since another thread's scopes would not nest in them."""

    def __init__(self, app: App, finished: Callable[[Marks], None]) -> None:
        self._app, self._finished = app, finished
        self._thread = get_ident()
        self._outer: ScopeRecorder | None = None
        self._marks: Marks = []
        self._depth = 0

    def begin(self, name: str) -> None:
        if name == FRAME and self._app.phase is None:
            self._thread = get_ident()
            while self._depth:  # A scope left open around `app.step`, or across a `yield`, would swallow every frame.
                self.end()
        elif get_ident() != self._thread:
            return
        if not self._depth:
            self._outer = _LISTENING.get()
            _LISTENING.set(self)
        self._depth += 1
        self._marks.append((name, perf_counter_ns()))

    def end(self) -> None:
        if not self._depth or get_ident() != self._thread:
            return
        self._marks.append((None, perf_counter_ns()))
        self._depth -= 1
        if not self._depth:
            _LISTENING.set(self._outer)
            marks, self._marks = self._marks, []
            self._finished(marks)


def profiled(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Make each call a scope of the function's name, whenever it runs inside a frame or a scope that is recorded."""
    name = getattr(function, "__qualname__", repr(function))

    @wraps(function)
    def scoped(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        recorder = _LISTENING.get()
        if recorder is None:
            return function(*args, **kwargs)
        recorder.begin(name)
        try:
            return function(*args, **kwargs)
        finally:
            recorder.end()

    return scoped
