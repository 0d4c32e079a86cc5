"""What decides when `run()` begins a frame, and how long that frame is."""

import time

from ancon._loop.time import Time


class FrameSource:
    """Paces `app.run()`. Assign `app.frame_source` to replace it, at any time.

    This base class follows the wall clock and never waits, which suits a window with vsync.
    """

    _last: float | None = None

    def wait(self) -> float:
        """Block until the next frame is due, and return the seconds since the last one."""
        now = time.perf_counter()
        last, self._last = self._last, now
        return 0.0 if last is None else now - last

    def time_left(self) -> float:
        """The seconds for which `wait` would sleep now. `run_async` gives them to other tasks."""
        return 0.0


class Unpaced(FrameSource):
    """For headless apps: one fixed step a frame, as fast as they can be computed."""

    def __init__(self, clock: Time) -> None:
        self._clock = clock

    def wait(self) -> float:
        return self._clock.fixed_delta


class RealTime(FrameSource):
    """For apps with no window, such as servers: sleeps, to run one frame per fixed step of real time."""

    def __init__(self, clock: Time) -> None:
        self._clock = clock
        self._due = 0.0
        self._asked = False

    def wait(self) -> float:
        now = time.perf_counter()
        time.sleep(max(self._due - now, 0.0))
        self._due = max(self._due, now - self._clock.fixed_delta * self._asked) + self._clock.fixed_delta
        self._asked = False
        return super().wait()

    def time_left(self) -> float:
        left = max(self._due - time.perf_counter(), 0.0)
        self._asked = left > 0  # asyncio wakes a little late, which must not slow the pace.
        return left
