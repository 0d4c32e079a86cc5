"""Hears scopes as cheaply as it can. All the sums wait until somebody asks."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from time import perf_counter_ns
from typing import ParamSpec, TypeAlias, TypeVar

from ancon import Tracer

# An outermost scope and all inside it: names open scopes, None closes one, and each has its nanosecond.
Marks: TypeAlias = list[tuple[str | None, int]]
_P = ParamSpec("_P")
_R = TypeVar("_R")
_LISTENING: ContextVar["Recorder | None"] = ContextVar("ancon_recorder", default=None)


class Recorder(Tracer):
    def __init__(self, finished: Callable[[Marks], None]) -> None:
        self._finished = finished
        self._marks: Marks = []
        self._depth = 0

    def begin(self, name: str) -> None:
        if not self._depth:
            self._token = _LISTENING.set(self)
        self._depth += 1
        self._marks.append((name, perf_counter_ns()))

    def end(self) -> None:
        self._marks.append((None, perf_counter_ns()))
        self._depth -= 1
        if not self._depth:
            _LISTENING.reset(self._token)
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
