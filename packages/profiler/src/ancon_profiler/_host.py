"""What the machine is doing."""

import time
from typing import NamedTuple

from ancon import App

_PERIOD = 0.5  # Seconds. The system counts CPU time too coarsely for less.
_MB = 2**20


class HostStats(NamedTuple):
    """The machine's load. CPU percentages run from 0 to 100,
    and are None until two readings lie half a second apart.
    """

    cpu_percent: float | None
    """The percentage of all cores that all processes use."""
    process_cpu_percent: float | None
    """The percentage of all cores that this process uses."""
    ram_used_mb: float
    """Megabytes in use on the machine."""
    ram_total_mb: float
    """Megabytes installed."""
    process_ram_mb: float
    """Megabytes that this process has resident."""
    gpu_vendor: str | None
    """Like the next two, None with no renderer."""
    gpu_renderer: str | None
    """The name of the device."""
    gpu_version: str | None
    """The version of the graphics API and the driver."""


class HostMonitor:
    def __init__(self, app: App) -> None:
        self._app = app
        self._stats: HostStats | None = None
        # In seconds: wall time, this process's CPU time, all cores' idle time, and their total time.
        self._clocks = (0.0, 0.0, 0.0, 0.0)

    def read(self) -> HostStats:
        if self._stats is None or time.monotonic() - self._clocks[0] >= _PERIOD:
            import psutil  # Games that never ask skip this import.

            cpu, memory = psutil.cpu_times(), psutil.virtual_memory()
            counted_twice = getattr(cpu, "guest", 0) + getattr(cpu, "guest_nice", 0)
            clocks = (
                time.monotonic(),
                time.process_time(),
                cpu.idle + getattr(cpu, "iowait", 0),
                sum(cpu) - counted_twice,
            )
            wall, own, idle, total = (now - before for now, before in zip(clocks, self._clocks, strict=True))
            busy = mine = None
            if self._stats is not None:
                busy, mine = _percent(total - idle, total), _percent(own, wall * (psutil.cpu_count() or 1))
            sizes = (memory.total - memory.available, memory.total, psutil.Process().memory_info().rss)
            used, installed, resident = (size / _MB for size in sizes)
            self._stats, self._clocks = HostStats(busy, mine, used, installed, resident, *self._gpu()), clocks
        return self._stats

    def _gpu(self) -> tuple[str, str, str] | tuple[None, None, None]:
        try:
            from ancon_scene import Display, DisplayError
        except ImportError:
            return None, None, None
        try:
            return display.gpu[:3] if (display := self._app.get(Display)) else (None, None, None)
        except DisplayError:
            return None, None, None


def _percent(part: float, whole: float) -> float:
    return min(max(100 * part / whole, 0.0), 100.0) if whole > 0 else 0.0
