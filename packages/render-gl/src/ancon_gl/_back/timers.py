"""Times passes on the GPU, while a profiler listens."""

import ctypes
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ancon import App
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Resource

_UNTIMED = nullcontext()
_PREFIX = "gpu_ms."


class Timers:
    """Results arrive a frame or more late, since waiting for them would stall the GPU."""

    def __init__(self, gl: Gl, app: App) -> None:
        self._gl, self._app = gl, app
        self._frame: list[tuple[str, Resource, Resource]] = []
        self._pending: deque[list[tuple[str, Resource, Resource]]] = deque()

    def timed(self, name: str) -> AbstractContextManager[None]:
        return _UNTIMED if self._app.tracer is None else self._timed(name)

    def collect(self) -> None:
        """End a frame, and put the times of the latest that is done in `app.stats`."""
        gl, stats = self._gl, self._app.stats
        if self._frame:
            self._pending.append(self._frame)
            self._frame = []
        while self._pending and gl.ask(gl.GetQueryObjectiv, self._pending[0][-1][2].name, GL.QUERY_RESULT_AVAILABLE):
            stats.update({key: 0.0 for key in stats if key.startswith(_PREFIX)})
            for name, start, end in self._pending.popleft():
                stats[_PREFIX + name] = stats.get(_PREFIX + name, 0.0) + (self._read(end) - self._read(start)) / 1e6

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        with self._app.scope(f"render.{name}"):
            start = self._stamp()
            yield
            self._frame.append((name, start, self._stamp()))

    def _stamp(self) -> Resource:
        query = Resource(self._gl, self._gl.ask(self._gl.GenQueries, 1), "DeleteQueries")
        self._gl.QueryCounter(query.name, GL.TIMESTAMP)
        return query

    def _read(self, query: Resource) -> int:
        nanoseconds = ctypes.c_uint64()
        self._gl.GetQueryObjectui64v(query.name, GL.QUERY_RESULT, ctypes.byref(nanoseconds))
        return nanoseconds.value
