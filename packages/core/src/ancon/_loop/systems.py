"""The phases of a frame, and the named systems that run in each."""

import inspect
from collections.abc import Callable, Iterable
from enum import Enum
from typing import NamedTuple

from ancon._errors import ArgumentError, NotFoundError, suggest
from ancon._math import check
from ancon._ordering import in_order


class Phase(Enum):
    """The parts of a frame, in the order in which they run."""

    INPUT = "input"
    FIXED_UPDATE = "fixed_update"
    """Runs once per fixed step: in one frame, any number of times or not at all."""
    UPDATE = "update"
    LATE_UPDATE = "late_update"
    RENDER = "render"
    """Skipped, like `GUI`, by `app.step(render=False)`."""
    GUI = "gui"

    __hash__ = object.__hash__  # Enum's own is written in Python, and phases are looked up every frame.


class System(NamedTuple):
    name: str
    run: Callable[[float], object]
    phase: Phase
    before: tuple[str, ...]
    after: tuple[str, ...]


class Schedule:
    """Systems run in the order in which they were added, except as `before` and `after` demand."""

    def __init__(self) -> None:
        self._systems: dict[str, System] = {}
        self.by_phase: dict[Phase, tuple[System, ...]] = dict.fromkeys(Phase, ())
        self.names: dict[Phase, tuple[str, ...]] = dict.fromkeys(Phase, ())

    def __contains__(self, system: System) -> bool:
        return self._systems.get(system.name) is system

    def add(
        self,
        run: Callable[[float], object],
        phase: Phase,
        name: str,
        before: str | Iterable[str],
        after: str | Iterable[str],
    ) -> None:
        if not callable(run):
            raise ArgumentError(f"A system must be a function that takes dt, not {run!r}.")
        if inspect.isgeneratorfunction(run) or inspect.iscoroutinefunction(run):
            raise ArgumentError(f"The system {name!r} yields or is async, so it would never run. Use a plain function.")
        if check.text(name, "A system's name") in self._systems:
            raise ArgumentError(f"There is already a system named {name!r}. Give this one another name.")
        system = System(name, run, check.instance(phase, "The phase", Phase), _names(before), _names(after))
        self._adopt({**self._systems, name: system}, phase)

    def remove(self, name: str) -> None:
        if name not in self._systems:
            raise NotFoundError(f"There is no system named {name!r}.{suggest(name, self._systems)}")
        self._adopt({key: system for key, system in self._systems.items() if key != name}, self._systems[name].phase)

    def _adopt(self, systems: dict[str, System], phase: Phase) -> None:
        """Sort the systems of `phase` again. If that raises, the schedule is unchanged."""
        phases = list(Phase)
        waits_for: dict[str, list[str]] = {name: [] for name, system in systems.items() if system.phase is phase}
        for name, system in systems.items():
            for first, second in (
                *((name, later) for later in system.before),
                *((soon, name) for soon in system.after),
            ):
                if first in waits_for and second in waits_for:
                    waits_for[second].append(first)
                elif first in systems and second in systems:
                    early, late = systems[first].phase, systems[second].phase
                    if phases.index(early) > phases.index(late):
                        raise ArgumentError(
                            f"The system {first!r} cannot run before {second!r}, because it is in {early} "
                            f"and that one is in {late}. Change its phase, or drop the constraint."
                        )
        order = in_order(waits_for, "systems", ArgumentError)
        self._systems, self.by_phase[phase] = systems, tuple(systems[name] for name in order)
        self.names[phase] = tuple(order)


def _names(stages: str | Iterable[str]) -> tuple[str, ...]:
    several = isinstance(stages, Iterable) and not isinstance(stages, str)
    return tuple(check.text(stage, "A stage's name") for stage in (stages if several else [stages]))
