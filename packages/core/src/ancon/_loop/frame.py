"""One frame, phase by phase."""

from collections.abc import Callable
from threading import get_ident
from typing import TYPE_CHECKING

from ancon._errors import StateError
from ancon._input.state import Changes
from ancon._loop.inbox import CallQueue
from ancon._loop.signals import SIGNALS
from ancon._loop.systems import Phase, Schedule
from ancon._world.calls import combine

if TYPE_CHECKING:
    from ancon._app import App

_INPUT, _FIXED_UPDATE, _UPDATE, _LATE_UPDATE, _RENDER, _GUI = Phase  # An enum's attributes are slow to look up.


class Loop:
    """Runs an app's systems, starting with those that core brings."""

    def __init__(self, app: "App") -> None:
        self.schedule = Schedule()
        self.phase: Phase | None = None
        self.inbox = CallQueue()
        self._app, self._lifecycle = app, app.world._lifecycle
        self._handle = app.dispatcher._handle
        for name, phase, run in (
            ("input.snapshot", Phase.INPUT, lambda _: app.input._take_snapshot()),
            ("input.publish", Phase.INPUT, lambda _: app.input._publish(paused=app.time.scale == 0)),
            ("behaviours.start", Phase.INPUT, self._start_behaviours),
            ("behaviours.fixed_update", Phase.FIXED_UPDATE, self._behaviours("fixed_update", takes_dt=True)),
            ("behaviours.update", Phase.UPDATE, self._behaviours("update", takes_dt=True)),
            ("behaviours.coroutines", Phase.UPDATE, lambda _: app.world._coroutines.run(self._handle)),
            ("behaviours.late_update", Phase.LATE_UPDATE, self._behaviours("late_update", takes_dt=True)),
            ("behaviours.render", Phase.RENDER, self._behaviours("render", takes_dt=False)),
            ("behaviours.post_render", Phase.RENDER, self._behaviours("post_render", takes_dt=False)),
            ("behaviours.on_gui", Phase.GUI, self._behaviours("on_gui", takes_dt=False)),
        ):
            previous = self.schedule.by_phase[phase]
            self.schedule.add(run, phase, name, (), [system.name for system in previous[-1:]])

    def run_frame(self, dt: float, *, render: bool, most_fixed_steps: float) -> None:
        app, lifecycle, dispatcher = self._app, self._lifecycle, self._app.dispatcher
        if lifecycle.claim.thread == get_ident() and (lifecycle.depth or self.phase is not None):
            raise StateError("A frame cannot be run from inside another, or from a callback. Wait in a coroutine.")
        with SIGNALS, lifecycle.claim:
            app.time._begin_frame(dt)
            try:
                dispatcher._in_frame, lifecycle.depth = True, 1
                with app.scope("frame"), dispatcher:
                    self._run_phases(render, most_fixed_steps)
            finally:  # Assigned directly, so that an interrupt between two lines cannot leave the app unusable.
                self.phase, dispatcher._in_frame, dispatcher._passed_on = None, False, []
                lifecycle.depth = lifecycle.changing = lifecycle.freeing = 0
            app.stats["entities"] = app.world._registry.count

    def run_extra_fixed_steps(self, count: int) -> None:
        app, lifecycle, dispatcher = self._app, self._lifecycle, self._app.dispatcher
        with SIGNALS, lifecycle:
            if self.phase is _FIXED_UPDATE or lifecycle.freeing or lifecycle.changing:
                raise StateError(
                    "step_fixed() cannot be called inside a fixed step, or while entities are being built or freed. "
                    "Call it from update()."
                )
            input = app.input._state
            outer = self.phase, dispatcher._in_frame, input.shown
            # Input presses go to the regular fixed steps, not to these extra ones.
            dispatcher._in_frame, input.shown = True, Changes()
            try:
                with dispatcher:
                    for _ in range(count):
                        app.time._add_fixed_step()
                        self._run_phase(_FIXED_UPDATE, app.time._fixed_delta)
            finally:
                self.phase, dispatcher._in_frame, input.shown = outer

    def _run_phases(self, render: bool, most_fixed_steps: float) -> None:
        dt = self._app.time._delta
        self._run_phase(_INPUT, dt)
        self._run_fixed_steps(most_fixed_steps)
        self._run_phase(_UPDATE, dt)
        self._run_phase(_LATE_UPDATE, dt)
        if render:
            self._run_phase(_RENDER, dt)
            self._run_phase(_GUI, dt)

    def _run_fixed_steps(self, most: float) -> None:
        time, input = self._app.time, self._app.input
        steps = 0
        while steps < most and time._take_fixed_step():
            steps += 1
            input._begin_fixed_step()
            try:
                self._run_phase(_FIXED_UPDATE, time._fixed_delta)
            finally:
                input._end_fixed_step()
        if steps >= most:
            time._drop_fixed_steps()
        self._app.stats["fixed_steps"] = steps

    def _run_phase(self, phase: Phase, dt: float) -> None:
        """Entities that are destroyed in it are freed at its end, whatever is raised."""
        self.phase = phase
        tracer, lifecycle = self._app.tracer, self._lifecycle
        if tracer is not None:
            tracer.begin(phase._value_)
        try:
            self._run_systems(phase, dt)
            while lifecycle.destroyed:
                self._report(lifecycle.free_destroyed())
        except BaseException as error:
            combine(lifecycle.free_destroyed(), error)
            raise
        finally:
            if tracer is not None:
                tracer.end()

    def _run_systems(self, phase: Phase, dt: float) -> None:
        app, schedule = self._app, self.schedule
        systems, held = schedule.by_phase[phase], app.dispatcher._held[-1]
        if phase is _INPUT and self.inbox.waiting:
            self.inbox.run(self._handle)
        for system in systems:
            if systems is not schedule.by_phase[phase] and system not in schedule:
                continue  # An earlier system removed it.
            try:
                if app.tracer is None:
                    system.run(dt)
                else:
                    with app.scope(system.name):
                        system.run(dt)
            except Exception as error:
                if not system.name.startswith("behaviours."):  # Errors from behaviours already name the behaviour.
                    error.add_note(f"Raised in the system {system.name!r}.")
                self._handle(error)
            if held:  # A message's receiver raised, and no handler took the error.
                raise held[0]

    def _report(self, errors: list[BaseException]) -> None:
        left = [error for error in errors if not isinstance(error, Exception)]
        if left := left + self._app.dispatcher._unhandled([error for error in errors if isinstance(error, Exception)]):
            raise combine(left)

    def _start_behaviours(self, _: float) -> None:
        if self._lifecycle.unstarted:
            self._lifecycle.start_behaviours(self._handle)

    def _behaviours(self, callback: str, *, takes_dt: bool) -> Callable[[float], None]:
        app, lifecycle = self._app, self._lifecycle
        calls = lifecycle.call_lists[callback]

        def run(dt: float) -> None:
            if lifecycle.unstarted:
                lifecycle.start_behaviours(self._handle)
            if not calls.idle:
                calls.run(app.tracer, dt if takes_dt else None, self._handle)

        return run
