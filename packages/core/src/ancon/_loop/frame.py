"""One frame, phase by phase."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ancon._errors import StateError
from ancon._loop.systems import Phase, Schedule

if TYPE_CHECKING:
    from ancon._app import App


class Loop:
    """Runs an app's systems, starting with those that core brings."""

    def __init__(self, app: "App") -> None:
        self.schedule = Schedule()
        self.phase: Phase | None = None
        self._app = app
        self._handle = app.dispatcher._handle
        for name, phase, run in (
            ("input.snapshot", Phase.INPUT, lambda _: app.input._take_snapshot()),
            ("input.publish", Phase.INPUT, lambda _: app.input._publish(paused=app.time.scale == 0)),
            ("behaviours.start", Phase.INPUT, lambda _: app.world._lifecycle.start_behaviours(self._handle)),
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
        app, time = self._app, self._app.time
        if self.phase is not None or app.world._lifecycle.busy:
            raise StateError("A frame cannot be run from inside another, or from a callback. Wait in a coroutine.")
        time._begin_frame(dt)
        app.dispatcher._in_frame = True
        try:
            with app.scope("frame"), app.dispatcher:
                self._run_phase(Phase.INPUT, time.delta)
                self._run_fixed_steps(most_fixed_steps)
                self._run_phase(Phase.UPDATE, time.delta)
                self._run_phase(Phase.LATE_UPDATE, time.delta)
                if render:
                    self._run_phase(Phase.RENDER, time.delta)
                    self._run_phase(Phase.GUI, time.delta)
        finally:
            self.phase, app.dispatcher._in_frame = None, False
            app.dispatcher._passed_on.clear()
        app.stats["entities"] = app.world.entity_count

    def _run_fixed_steps(self, most: float) -> None:
        time, input = self._app.time, self._app.input
        steps = 0
        while steps < most and time._take_fixed_step():
            steps += 1
            input._begin_fixed_step()
            try:
                self._run_phase(Phase.FIXED_UPDATE, time.fixed_delta)
            finally:
                input._end_fixed_step()
        if steps >= most:
            time._forgive_fixed_steps()
        self._app.stats["fixed_steps"] = steps

    def _run_phase(self, phase: Phase, dt: float) -> None:
        app, schedule = self._app, self.schedule
        self.phase = phase
        systems, held = schedule.by_phase[phase], app.dispatcher._held[-1]
        with app.scope(phase._value_), app.world._lifecycle:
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
                    if not system.name.startswith("behaviours."):  # Those name the behaviour.
                        error.add_note(f"Raised in the system {system.name!r}.")
                    self._handle(error)
                if held:  # A message's receiver raised, and no handler took the error.
                    raise held[0]
            if app.on_error is not None:  # The block's end frees the destroyed, but would go past the handler.
                try:
                    app.world._lifecycle.free_doomed()
                except Exception as error:
                    self._handle(error)

    def _behaviours(self, callback: str, *, takes_dt: bool) -> Callable[[float], None]:
        app, lifecycle = self._app, self._app.world._lifecycle
        calls = lifecycle.call_lists[callback]

        def run(dt: float) -> None:
            lifecycle.start_behaviours(self._handle)
            if not calls.idle:
                calls.run(app.tracer, dt if takes_dt else None, self._handle)

        return run
