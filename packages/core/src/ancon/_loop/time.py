"""The game's clock."""

import math
import time
from collections.abc import Callable

from ancon._math import check

_ROUNDING = 1e-6  # Seconds. Time this near a whole fixed step counts as one, so 1/60 a frame is one step a frame.


class Time:
    """`app.time`. Times are in seconds."""

    __slots__ = (
        "_accumulator",
        "_delta",
        "_elapsed",
        "_fixed_delta",
        "_frame",
        "_guard",
        "_scale",
        "_start",
        "_tick",
        "_unscaled_delta",
    )

    scale = check.Field(check.number, least=0)
    """How fast game time runs: 1 at first, and 0 to pause."""
    fixed_delta = check.Field(check.number, least=1e-5)
    """The length of a fixed step: 1/60 at first."""
    _scale: float
    _fixed_delta: float

    def __init__(self, guard: Callable[[str], None]) -> None:
        self.scale = 1.0
        self.fixed_delta = 1 / 60
        self._delta = self._unscaled_delta = self._elapsed = 0.0
        self._accumulator = 0.0  # Game time that fixed steps have not yet consumed.
        self._frame = self._tick = 0
        self._start = time.perf_counter()
        self._guard = guard

    @property
    def delta(self) -> float:
        """Game time from the last frame to this one."""
        return self._delta

    @property
    def unscaled_delta(self) -> float:
        """`delta` before `scale`, for menus and cameras that move in a pause."""
        return self._unscaled_delta

    @property
    def elapsed(self) -> float:
        """The sum of every `delta`, this frame's included."""
        return self._elapsed

    @property
    def frame(self) -> int:
        """How many frames have begun: 1 in the first."""
        return self._frame

    @property
    def tick(self) -> int:
        """How many fixed steps have begun: 1 in the first. A rollback sets it back, unlike `frame`."""
        return self._tick

    @property
    def fixed_alpha(self) -> float:
        """How far game time has run past the last fixed step, as a fraction of a step: 0 to 1. A rollback sets it."""
        return min(max(self._accumulator / self.fixed_delta, 0.0), 1.0)

    @fixed_alpha.setter
    def fixed_alpha(self, value: float) -> None:
        # Otherwise rounding would change it.
        if check.number(value, "fixed_alpha", least=0, most=1) != self.fixed_alpha:
            self._accumulator = value * self._fixed_delta

    @property
    def wall(self) -> float:
        """Real time since the app was made. A `@deterministic` behaviour may not read it."""
        self._guard("the wall clock")
        return time.perf_counter() - self._start

    def _begin_frame(self, dt: float) -> None:
        self._frame += 1
        self._unscaled_delta = dt
        self._delta = dt * self._scale
        self._elapsed += self._delta
        self._accumulator += self._delta

    def _take_fixed_step(self) -> bool:
        if self._accumulator < self._fixed_delta - _ROUNDING:
            return False
        self._accumulator -= self._fixed_delta
        self._tick += 1
        if abs(self._accumulator) < _ROUNDING:
            self._accumulator = 0.0
        return True

    def _add_fixed_step(self) -> None:
        self._elapsed += self._fixed_delta
        self._tick += 1

    def _drop_fixed_steps(self) -> None:
        self._accumulator = math.fmod(self._accumulator, self.fixed_delta)
