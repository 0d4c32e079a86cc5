"""The service."""

import os
from collections import deque
from itertools import islice
from pathlib import Path

from ancon import App, ArgumentError, StateError, check
from ancon_profiler._host import HostMonitor, HostStats
from ancon_profiler._recorder import FRAME, Marks, ScopeRecorder
from ancon_profiler._report import ScopeTime, Tally
from ancon_profiler._trace import Trace

HISTORY = 300  # Frames.


class Profiler:
    """`app[Profiler]`: times every phase, system, behaviour class, `app.scope` and `@profiled` function."""

    plugin = "profiler"
    panel_open = check.Field(check.flag)
    """Whether the panel shows. The action "Profiler", on F3, switches this."""

    def __init__(self, app: App) -> None:
        self.panel_open = False
        self._app = app
        self._recorder = ScopeRecorder(app, self._finished)
        self._frames: deque[Marks] = deque(maxlen=HISTORY)
        self._trace: Trace | None = None
        self._enabled_before_trace = False
        self._host = HostMonitor(app)

    @property
    def enabled(self) -> bool:
        """Whether it records. While it does not, scopes cost nothing."""
        return self._app.tracer is self._recorder

    @enabled.setter
    def enabled(self, value: bool) -> None:
        if check.flag(value, "Profiler.enabled") != self.enabled:
            self._app.tracer = self._recorder if value else None

    @property
    def frame_ms(self) -> list[float]:
        """How long each of the last 300 recorded frames took, oldest first."""
        self._app.refuse_if_deterministic("the profiler")
        return [(marks[-1][1] - marks[0][1]) / 1e6 for marks in self._frames]

    def report(self, frames: int = HISTORY) -> ScopeTime | None:
        """The tree of scopes, as means over the last `frames` recorded frames; None if there are none."""
        self._app.refuse_if_deterministic("the profiler")
        tally = Tally()
        for marks in islice(reversed(self._frames), check.integer(frames, "frames", least=1, most=HISTORY)):
            tally.add(marks)
        return next(iter(tally.scopes()), None)

    @property
    def host(self) -> HostStats:
        """CPU, memory and the graphics driver, read again at most twice a second."""
        self._app.refuse_if_deterministic("the host's statistics")
        return self._host.read()

    @property
    def tracing(self) -> bool:
        """Whether a trace is being written."""
        return self._trace is not None

    def start_trace(self, path: str | os.PathLike[str]) -> None:
        """Record, and write every scope and `app.stats` to a Chrome trace, until `stop_trace` or the app's end."""
        if self._trace is not None:
            raise StateError("A trace is being written already. Call stop_trace() first.")
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f"A trace's path must be a string or a Path, not {path!r}.")
        self._trace = Trace(Path(path), self._app.title)
        self._enabled_before_trace, self.enabled = self.enabled, True

    def stop_trace(self) -> tuple[ScopeTime, ...]:
        """Finish the file. Returns its outermost scopes: "frame", and any that were opened between frames."""
        trace, self._trace = self._trace, None
        if trace is None:
            raise StateError("No trace is being written. Call start_trace(path) first.")
        self.enabled = self._enabled_before_trace or self.panel_open
        trace.finish()
        return trace.tally.scopes()

    def _finished(self, marks: Marks) -> None:
        if marks[0][0] == FRAME:
            self._frames.append(marks)
        if self._trace is not None:
            self._trace.add(marks, self._app.stats)
