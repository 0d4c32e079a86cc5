"""A thread that decodes files, and takes turns with the thread that runs the frames.

A thread that ran freely would hold the GIL. A frame releases the GIL at each of its hundreds of calls into a driver or
NumPy, and would wait 5 ms each time to get it back. So this thread checks the clock at each Python function call, and
pauses when its turn is over. Native code that releases the GIL, such as a PNG decoder, keeps running.
"""

import math
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from threading import Condition, Thread
from time import perf_counter
from types import FrameType
from typing import Any

# After this many seconds with no frame the worker runs freely: the game is either not stepping, or is waiting for a
# lock that the worker holds.
_PATIENCE = 0.25
_SHORTEST_TURN = 0.0005  # Seconds. With a shorter turn, the worker might never wake in time to do anything.
# The worker never pauses inside these.
_LOCKING = ("importlib", "_frozen_importlib", "logging", "threading", "concurrent", "zipfile")


class Worker:
    def __init__(self) -> None:
        self._jobs: deque[tuple[Future[Any], Callable[[], object]]] = deque()
        self._changed = Condition()
        self._until = 0.0  # The end of its turn, by `perf_counter`.
        self._last_frame = perf_counter()
        self._finished = 0
        self._stops = 0  # How often it has found its turn over.
        self.alive = False

    def submit(self, function: Callable[[], object]) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.append((future, function))
        return future

    def note_frame(self) -> None:
        """Record that frames are running, so that the worker waits for its turns."""
        self._last_frame, self._until = perf_counter(), 0.0

    def take_turn(self, until: float) -> bool:
        """Let the worker run until that time, or until it finishes a job. Returns whether it finished one."""
        with self._changed:
            if self._jobs and not self.alive:
                self.alive = True
                Thread(target=self._run, name="ancon-loader", daemon=True).start()
            if not self.alive:
                return False
            before, self._until = (self._finished, self._stops), max(until, perf_counter() + _SHORTEST_TURN)
            self._changed.notify_all()
            try:  # The worker signals when it pauses, since a timeout can be 15 ms late on Windows.
                timeout = None if until == math.inf else self._until - perf_counter()
                self._changed.wait_for(lambda: (self._finished, self._stops) != before, timeout)
                return self._finished != before[0]
            finally:
                self._until = 0.0

    def _run(self) -> None:
        while True:
            with self._changed:
                if not self._jobs:
                    self.alive = False
                    self._finished += 1
                    self._changed.notify_all()
                    return
            self._do(*self._jobs.popleft())
            with self._changed:
                self._finished += 1
                self._changed.notify_all()

    def _do(self, future: Future[Any], function: Callable[[], object]) -> None:
        def watch(frame: FrameType, _event: str, _: object) -> None:
            if perf_counter() > self._until:
                self._wait_for_turn(frame)

        if future.set_running_or_notify_cancel():
            before = sys.gettrace()
            sys.settrace(watch)  # `watch` returns None, so only calls are traced, and not lines.
            try:
                result = function()
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(result)
            finally:
                sys.settrace(before)

    def _wait_for_turn(self, frame: FrameType) -> None:
        if not str(frame.f_globals.get("__name__")).startswith(_LOCKING):
            with self._changed:
                if perf_counter() > self._until:  # Otherwise a turn has just begun.
                    self._stops += 1
                    self._changed.notify_all()
                while not self._changed.wait_for(lambda: perf_counter() < self._until, _PATIENCE / 4):
                    if perf_counter() - self._last_frame > _PATIENCE:
                        self._until = math.inf
