"""Times passes on the GPU, while a profiler is recording."""

from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ancon import App
from ancon_render._contract import Device, Timestamp

_UNTIMED = nullcontext()
_PREFIX = "gpu_ms."


class Timers:
    """Results arrive a frame or more late, since waiting for them would stall the GPU."""

    def __init__(self, device: Device, app: App) -> None:
        self._device, self._app = device, app
        self._frame: list[tuple[str, Timestamp, Timestamp]] = []
        self._pending: deque[list[tuple[str, Timestamp, Timestamp]]] = deque()

    def timed(self, name: str) -> AbstractContextManager[None]:
        return _UNTIMED if self._app.tracer is None else self._timed(name)

    def collect(self) -> None:
        """End a frame, and put the times of the latest that is done in `app.stats`."""
        stats = self._app.stats
        if self._frame:
            self._pending.append(self._frame)
            self._frame = []
        while self._pending and self._pending[0][-1][2].nanoseconds() is not None:
            stats.update({key: 0.0 for key in stats if key.startswith(_PREFIX)})
            for name, start, end in self._pending.popleft():
                began, ended = start.nanoseconds(), end.nanoseconds()
                if began is not None and ended is not None:
                    stats[_PREFIX + name] = stats.get(_PREFIX + name, 0.0) + max(ended - began, 0) / 1e6

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        with self._app.scope(f"render.{name}"):
            start = self._device.timestamp()
            yield
            if start and (end := self._device.timestamp()):
                self._frame.append((name, start, end))
