"""Where a profiler listens."""

from contextlib import nullcontext


class Tracer:
    """Set `app.tracer` to one of these to trace every phase, system, behaviour class and `app.scope`."""

    def begin(self, name: str) -> None:
        """A scope opens, inside those that are already open."""

    def end(self) -> None:
        """The innermost scope closes. Called when its code raises, too."""


class Scope:
    __slots__ = ("_name", "_tracer")

    def __init__(self, tracer: Tracer, name: str) -> None:
        self._tracer = tracer
        self._name = name

    def __enter__(self) -> None:
        self._tracer.begin(self._name)

    def __exit__(self, *_: object) -> None:
        self._tracer.end()


NO_SCOPE = nullcontext()
