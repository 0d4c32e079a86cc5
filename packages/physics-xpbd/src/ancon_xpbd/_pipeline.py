"""The named stages of a step, in order."""

from collections.abc import Callable
from typing import TypeAlias

from ancon import ArgumentError, check
from ancon_xpbd import _stages
from ancon_xpbd._state import State

System: TypeAlias = Callable[[State, float], object]


class Pipeline:
    """`XpbdSolver.pipeline`. A system is called with the `State`, and the seconds of its step or substep."""

    __slots__ = ("_altered", "_step", "_substep")

    def __init__(self) -> None:
        self._step: dict[str, System] = {
            "broad_phase": _stages.broad_phase,
            "islands": _stages.islands,
            "substeps": self._run_substeps,
        }
        self._substep: dict[str, System] = {stage.__name__: stage for stage in _stages.SUBSTEP}
        self._altered = False

    @property
    def step_stages(self) -> tuple[str, ...]:
        """What runs once in a step."""
        return tuple(self._step)

    @property
    def substep_stages(self) -> tuple[str, ...]:
        """What the stage "substeps" runs in each substep, while any body is awake."""
        return tuple(self._substep)

    def add(self, name: str, system: System, *, before: str | None = None, after: str | None = None) -> None:
        """Put a new stage right next to another. It runs as often as that one does."""
        _check_system(system)
        if check.instance(name, "The name of a stage", str) in self._step | self._substep:
            raise ArgumentError(f"There is already a stage named {name!r}. Pick another name, or use replace().")
        if (before is None) == (after is None):
            raise ArgumentError(f"The stage {name!r} needs one place. Give either before= or after=.")
        neighbour = before or after or ""
        stages = self._holder(neighbour)
        order = list(stages.items())
        order.insert(list(stages).index(neighbour) + (before is None), (name, system))
        stages.clear()
        stages.update(order)
        self._altered = True

    def replace(self, name: str, system: System) -> System:
        """Run `system` in a stage's place. Returns what was there, to call or to put back."""
        _check_system(system)
        stages = self._holder(name)
        old, stages[name], self._altered = stages[name], system, True
        return old

    def remove(self, name: str) -> System:
        """Take a stage out, and return it."""
        return self._holder(name).pop(name)

    def _holder(self, name: str) -> dict[str, System]:
        check.choice(name, "The name of a stage", (*self._step, *self._substep))
        return self._step if name in self._step else self._substep

    def _run(self, state: State, dt: float) -> None:
        _run_each(tuple(self._step.items()), state, dt)
        _stages.end_step(state, dt)

    def _run_substeps(self, state: State, dt: float) -> None:
        if not state.bodies["awake"].any():
            return
        count, stages = state._settings.substeps, tuple(self._substep.items())
        _stages.begin_substeps(state)
        for _ in range(count):
            _stages.begin_substep(state)
            _run_each(stages, state, dt / count)


def _run_each(stages: tuple[tuple[str, System], ...], state: State, seconds: float) -> None:
    for name, system in stages:
        try:
            system(state, seconds)
        except Exception as error:
            error.add_note(f"In the XPBD stage {name!r}.")
            raise


def _check_system(system: object) -> None:
    if not callable(system):
        raise ArgumentError(f"A stage must be a function of the state and the seconds, not {system!r}.")
