"""Runs loads in steps, for a few milliseconds of each frame."""

import gc
import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ancon._assets.loading import Loading
from ancon._assets.worker import Worker
from ancon._errors import CancelledError, StateError
from ancon._loop.systems import Phase
from ancon._math import check

if TYPE_CHECKING:
    from ancon._app import App

_T = TypeVar("_T")
LoadingSteps: TypeAlias = Generator[float | Callable[[], Any] | Loading[Any] | None, Any, _T]
"""For plugins: the generator that `Assets.start_loading` runs."""
# The progress that decoding approaches, and the seconds that it takes to get two thirds of the way.
_DECODING = 0.3, 0.25
_FROZEN_BY_PYTHON = 10_000  # An upper bound. If more objects are frozen, the game has called `gc.freeze`.


@dataclass(eq=False, slots=True)
class _Job:
    loading: Loading[Any]
    steps: LoadingSteps[Any]
    awaited: Future[Any] | Loading[Any] | None = None
    told_to_stop: bool = False
    ended: bool = False


class Loader:
    def __init__(self, app: "App") -> None:
        self.jobs: deque[_Job] = deque()
        self._app, self._worker = app, Worker()
        self._promotes = False
        app.add_system(
            self._run_frame, Phase.INPUT, name="assets.load", after="input.publish", before="behaviours.start"
        )

    def start(self, steps: LoadingSteps[_T], name: str) -> Loading[_T]:
        if not self.jobs:
            self._promotes = gc.get_freeze_count() < _FROZEN_BY_PYTHON
        self.jobs.append(_Job(Loading(self, name), steps))
        return self.jobs[-1].loading

    def advance_if_idle(self) -> bool:
        if not self._app._running:
            self._app.refuse_if_other_thread()
            self._run_frame(0)
        return not self._app._running

    def finish(self, loading: Loading[Any]) -> None:
        self._app.refuse_if_other_thread()
        while not loading._done:
            if not self._advance(math.inf, loading):
                raise StateError(
                    f"{loading!r} cannot be finished from a callback that a load is running. Yield it in a coroutine."
                )

    def close(self) -> None:
        while self.jobs:
            job = self.jobs.popleft()
            job.loading._abandon("was ended by the closing of the app")
            if isinstance(job.awaited, Future):
                job.awaited.cancel()
            job.steps.close()

    def _run_frame(self, _dt: float) -> None:
        if self.jobs or self._worker.alive:  # A file whose load was cancelled is still decoded to its end.
            self._worker.note_frame()
            with self._without_collections():
                self._advance(perf_counter() + self._app.assets.budget, None)

    def _advance(self, until: float, wanted: Loading[Any] | None) -> bool:
        """Step the loads, oldest first so that each ends as soon as it can. Returns False if all are blocked."""
        while True:
            for job in list(self.jobs):
                while self._is_ready(job):
                    self._step(job)
                    if perf_counter() >= until or (wanted is not None and wanted._done):
                        return True
            if any(map(self._is_ready, self.jobs)):
                continue
            decoding = next((job for job in self.jobs if isinstance(job.awaited, Future)), None)
            if decoding is None:
                return wanted is None and self._worker.take_turn(until)
            start = perf_counter()
            finished = self._worker.take_turn(until)
            nears, seconds = _DECODING
            gap = max(nears - decoding.loading._progress, 0)
            decoding.loading._progress += gap * -math.expm1((start - perf_counter()) / seconds)
            if not finished:
                return True

    def _is_ready(self, job: _Job) -> bool:
        awaited = job.awaited
        if job.ended or getattr(job.steps, "gi_running", False):
            return False
        if awaited is None or (job.loading._done and not job.told_to_stop):
            return True
        return awaited._done if isinstance(awaited, Loading) else awaited.done()

    def _step(self, job: _Job) -> None:
        loading, awaited, job.awaited = job.loading, job.awaited, None
        try:
            # It was cancelled or is no longer needed, but may still have cleanup steps.
            if loading._done and not job.told_to_stop:
                job.told_to_stop = True
                if isinstance(awaited, Future):
                    awaited.cancel()
                request = job.steps.throw(CancelledError(f"{loading!r} was cancelled."))
            elif isinstance(awaited, Future):
                error = awaited.exception()
                request = job.steps.send(awaited.result()) if error is None else job.steps.throw(error)
            else:
                request = next(job.steps)
            if not (request is None or isinstance(request, Loading) or callable(request)):
                check.number(request, "What a load yields, unless it is None, a function or a Loading,")
        except StopIteration as end:
            self._end(job, end.value, None)
        except BaseException as error:
            self._end(job, None, error)
            if not isinstance(error, Exception):
                raise
        else:
            if isinstance(request, Loading):
                job.awaited = request
            elif callable(request):
                job.awaited = self._worker.submit(request)
            elif request is not None and not loading._done:
                loading._progress = min(max(request, loading._progress), 0.999)

    def _end(self, job: _Job, value: object, error: BaseException | None) -> None:
        job.ended = True
        self.jobs.remove(job)
        job.loading._end(value, error)

    @contextmanager
    def _without_collections(self) -> Iterator[None]:
        """Loaded objects are long-lived, so move them straight to the oldest generation without running
        a collection.
        """
        enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if self._promotes:
                gc.freeze()
                gc.unfreeze()
            if enabled:
                gc.enable()
