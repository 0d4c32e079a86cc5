"""Where a frame's time goes: scopes, traces, host statistics, and a panel on F3."""

from ancon_profiler._host import HostStats
from ancon_profiler._profiler import Profiler
from ancon_profiler._recorder import profiled
from ancon_profiler._report import ScopeTime

__all__ = ["HostStats", "Profiler", "ScopeTime", "profiled"]
