"""The frame source of a window."""

import time

from ancon import FrameSource
from ancon_scene import Display

_MINIMIZED_FPS = 30.0  # Nothing is presented then, so vsync would not hold the loop back.


class WindowPacing(FrameSource):
    """Follows the wall clock, and sleeps to keep under `Display.max_fps`."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._due = 0.0

    def wait(self) -> float:
        cap = self._display.max_fps
        if self._display.minimized:
            cap = min(cap or _MINIMIZED_FPS, _MINIMIZED_FPS)
        if cap:
            now = time.perf_counter()
            time.sleep(min(max(self._due - now, 0.0), 1 / cap))
            self._due = max(self._due, now) + 1 / cap
        return super().wait()
