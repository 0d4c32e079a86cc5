"""`run()` and `run_async()`: frame after frame, until the game ends."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from ancon._loop.garbage import PacedCollector
from ancon._loop.signals import SIGNALS
from ancon._loop.sources import RealTime, Unpaced
from ancon._math import check

if TYPE_CHECKING:
    from ancon._app import App

LONGEST_FRAME = 0.25  # Seconds. A longer stall slows the game down instead of jumping it ahead.
_CATCH_UP = 0.1  # Seconds of real time that one frame will make up for in fixed steps.


def run(app: "App", frames: int | None, real_time: bool) -> None:
    with ExitStack() as ending:
        for _ in _begin(app, frames, real_time, ending):
            pass


async def run_async(app: "App", frames: int | None, real_time: bool) -> None:
    import asyncio  # Whoever awaits has imported it. Other games skip its 30 ms.

    with ExitStack() as ending:
        for _ in _begin(app, frames, real_time, ending):
            await asyncio.sleep(app.frame_source.time_left())


def _begin(app: "App", frames: int | None, real_time: bool, ending: ExitStack) -> Iterator[None]:
    """Start a run. The iterator that it returns yields before each frame."""
    app._require_open()
    app._require_idle("run() cannot be called from inside a frame or a callback. Call it from the main script.")
    limits = (check.optional(check.integer)(frames, "frames", least=0), app.options.get("frames"))
    last_frame = app.time.frame + min((limit for limit in limits if limit is not None), default=math.inf)
    if check.flag(real_time, "real_time") and isinstance(app.frame_source, Unpaced):
        ending.callback(setattr, app, "frame_source", app.frame_source)
        app.frame_source = RealTime(app.time)
    ending.enter_context(SIGNALS)
    if SIGNALS.install():
        ending.callback(SIGNALS.uninstall)
    ending.callback(lambda: None if app._in_with else app.close())
    return ending.enter_context(closing(_frames(app, last_frame)))  # type: ignore[type-var]


def _frames(app: "App", last_frame: float) -> Iterator[None]:
    with app.world._lifecycle.claim, PacedCollector() as collector:
        app._running, app._was_quit = True, False
        try:
            while not (app._quitting or SIGNALS.pending) and app.time.frame < last_frame:
                yield
                if not app._quitting:
                    _run_paced_frame(app)
                    collector.after_frame(loading=app.assets.busy)
        finally:
            app._running, app._quitting, app._was_quit = False, False, app._quitting


def _run_paced_frame(app: "App") -> None:
    time = app.time
    waited = check.number(app.frame_source.wait(), "A frame source's dt", least=0)
    most = math.ceil(max(_CATCH_UP / time.fixed_delta, 1) * max(time.scale, 1))
    app._loop.run_frame(min(waited, max(LONGEST_FRAME, time.fixed_delta)), render=True, most_fixed_steps=most)
