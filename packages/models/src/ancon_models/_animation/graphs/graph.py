"""An animation graph as data: its states, its transitions and its parameters."""

import keyword
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from ancon import ArgumentError, Asset, NotFoundError, Saveable, StateError, check, suggest
from ancon_models._animation.graphs.blend_space import BlendSpace
from ancon_models._animation.graphs.conditions import Condition
from ancon_models._lists import listed

ANY = "*"
MAX_PARAMETERS = 64  # A state machine's row has a cell for each.
FADE = 0.2
_SLACK = 1e-6  # Laps. Sixty frames of 1/60 are a whole one, though their sum falls just short.


@dataclass(frozen=True, slots=True)
class AnimationState(Saveable):
    """What plays while a state machine is in one state."""

    name: str
    """Unique in its graph."""
    motion: str | BlendSpace | None = None
    """A clip's name or a blend space. By default, the clip that is named as the state is. "" plays nothing."""
    _: KW_ONLY
    loop: bool = True
    """If not, the clip holds its last pose. A blend space always loops."""
    speed: float = 1.0
    """Multiplies the time of its clips. Below 0, they play backwards."""

    def __post_init__(self) -> None:
        of = f"of the state {check.text(self.name, 'The name of a state')!r}"
        if not isinstance(self.motion, str | BlendSpace | None):
            raise ArgumentError(f"The motion {of} must be a clip's name or a BlendSpace, not {self.motion!r:.200}.")
        object.__setattr__(self, "loop", check.flag(self.loop, f"The flag loop {of}"))
        object.__setattr__(self, "speed", check.number(self.speed, f"The speed {of}"))
        if isinstance(self.motion, BlendSpace) and not self.loop:
            raise ArgumentError(f"The blend space {of} always loops. Leave it by a transition with exit_time=1.")

    @property
    def clips(self) -> tuple[str, ...]:
        """The names of those that it plays."""
        if isinstance(self.motion, BlendSpace):
            return tuple(self.motion.clips)
        return (self.name,) if self.motion is None else (self.motion,) if self.motion else ()


@dataclass(frozen=True, slots=True)
class Transition(Saveable):
    """A transition from one state to another, which is taken as soon as both `when` and `exit_time` allow."""

    source: str | Sequence[str]
    """The name of a state, several names, or "*" for any state."""
    target: str
    """The name of the state that it leads to."""
    when: str | None = None
    """A condition on the parameters, such as "speed > 0.1 and not crouching"."""
    _: KW_ONLY
    exit_time: float | None = None
    """How many times the source must have played its clip: 1 is to the end."""
    fade: float = FADE
    """The seconds of the cross-fade."""

    def __post_init__(self) -> None:
        of = f"of the transition to {check.text(self.target, 'The target of a transition')!r}"
        if not isinstance(self.source, str):
            object.__setattr__(self, "source", listed(self.source, f"sources {of}", str))
        if not isinstance(self.when, str | None):
            raise ArgumentError(f"The condition {of} must be text, such as 'speed > 0.1', not {self.when!r:.200}.")
        exit_time = check.optional(check.number)(self.exit_time, f"The exit time {of}", above=0)
        object.__setattr__(self, "exit_time", exit_time)
        object.__setattr__(self, "fade", check.number(self.fade, f"The fade {of}", least=0))


class Rule:
    """A transition, with its names resolved to indices."""

    def __init__(self, transition: Transition, graph: "AnimationGraph") -> None:
        self.target, self.fade = graph._number(transition.target), transition.fade
        self.condition = None if transition.when is None else Condition(transition.when, list(graph._places))
        self.laps = None if transition.exit_time is None else transition.exit_time - _SLACK
        self.triggers = sorted(self.condition.used - {*range(len(graph._parameters))}) if self.condition else []
        self.anywhere = transition.source == ANY
        names = [transition.source] if isinstance(transition.source, str) else transition.source
        self.sources = frozenset(range(len(graph._states)) if self.anywhere else map(graph._number, names))
        self.stays = self.target if self.anywhere and not self.triggers else -1
        """The state that a machine stays in, rather than restarting it in every frame."""
        self.leaves = np.array([state in self.sources and state != self.stays for state in range(len(graph._states))])

    def is_met(self, values: Any, laps: Any) -> Any:
        """For one machine, or for many as arrays."""
        met = True if self.condition is None else self.condition.holds(values)
        return met if self.laps is None else met & (laps >= self.laps)


class AnimationGraph(Asset):
    """States, and the transitions between them. It never changes, so make one and give it to many `StateMachine`s.

    Args:
        states: A machine starts in the first. A plain name is a state that loops the clip of that name.
        transitions: Those from any state are tried first, and otherwise they are tried in order.
        parameters: The initial value of each: a number, or True or False.
        triggers: The names of flags that stay set until a transition uses them.
    """

    __slots__ = ("_numbers", "_parameters", "_places", "_rules", "_states", "_transitions", "_triggers")

    def __init__(
        self,
        states: Iterable[AnimationState | str],
        transitions: Iterable[Transition] = (),
        *,
        parameters: Mapping[str, float | bool] | None = None,
        triggers: Iterable[str] = (),
    ) -> None:
        given = [AnimationState(one) if isinstance(one, str) else one for one in listed(states, "states", object)]
        self._states = listed(given, "states", AnimationState)
        self._numbers = _numbered([state.name for state in self._states], "states")
        if not self._states or ANY in self._numbers:
            raise ArgumentError(f"A graph needs at least one state, and none may be named {ANY!r}, which means any.")
        self._triggers = listed(triggers, "triggers", str)
        self._parameters = _first_values({} if parameters is None else parameters)
        self._places = _numbered([*self._parameters, *self._triggers], "parameters or triggers")
        self._check_parameters()
        self._transitions = listed(transitions, "transitions", Transition)
        self._rules = sorted((Rule(one, self) for one in self._transitions), key=lambda rule: not rule.anywhere)
        self._refuse_instant_cycles()

    def __repr__(self) -> str:
        return f"<AnimationGraph: {len(self._states)} states, {len(self._transitions)} transitions>"

    @property
    def states(self) -> tuple[AnimationState, ...]:
        """A machine starts in the first."""
        return self._states

    @property
    def transitions(self) -> tuple[Transition, ...]:
        """The `transitions` that it was given."""
        return self._transitions

    @property
    def parameters(self) -> Mapping[str, float | bool]:
        """The initial value of each parameter."""
        return MappingProxyType(self._parameters)

    @property
    def triggers(self) -> tuple[str, ...]:
        """Their names."""
        return self._triggers

    def save_state(self) -> dict[str, Any]:
        lists = {"states": list(self._states), "transitions": list(self._transitions)}
        return lists | {"parameters": dict(self._parameters), "triggers": list(self._triggers)}

    def _number(self, state: str) -> int:
        if check.text(state, "A state's name") not in self._numbers:
            has = ", ".join(map(repr, self._numbers))
            raise NotFoundError(f"The graph has no state {state!r}; it has {has}.{suggest(state, self._numbers)}")
        return self._numbers[state]

    def _route(self, state: int, values: list[float], laps: float) -> list[Rule]:
        """The transitions that one machine takes now, in order. They consume triggers in `values`."""
        taken: list[Rule] = []
        path = [state]
        while rule := self._first(path[-1], lambda rule: rule.is_met(values, 0.0 if taken else laps)):
            used = [place for place in rule.triggers if values[place]]
            for place in used:
                values[place] = 0.0
            if used or not taken:  # Something has changed, so returning to a state is not an endless cycle.
                path = []
            if rule.target in path:
                now = ", ".join(f"{name} = {values[self._places[name]]:g}" for name in self._parameters)
                raise StateError(
                    f"The transitions {self._cycle(path, rule.target)} would go round for ever, with "
                    f"{now or 'no trigger set'}. Make their conditions exclude each other, or give one an exit_time."
                )
            taken.append(rule)
            path.append(rule.target)
        return taken

    def _first(self, state: int, is_met: Callable[[Rule], bool]) -> Rule | None:
        held = False
        for rule in self._rules:
            if state in rule.sources and not (held and rule.anywhere) and is_met(rule):
                if state != rule.stays:
                    return rule
                held = True
        return None

    def _refuse_instant_cycles(self) -> None:
        cleared: set[int] = set()
        for start in range(len(self._states)):
            path = [start]
            while path[-1] not in cleared and (rule := self._first(path[-1], _is_instant)):
                if rule.target in path:
                    raise ArgumentError(
                        f"The transitions {self._cycle(path, rule.target)} are all taken at once, so they would go "
                        "round for ever. Give one a condition with when=, or an exit_time."
                    )
                path.append(rule.target)
            cleared.update(path)

    def _cycle(self, path: list[int], again: int) -> str:
        return " -> ".join(repr(self._states[state].name) for state in (*path[path.index(again) :], again))

    def _check_parameters(self) -> None:
        if len(self._places) > MAX_PARAMETERS:
            raise ArgumentError(
                f"A graph has at most {MAX_PARAMETERS} parameters and triggers, not {len(self._places):,}. "
                "Move some states to a graph on another layer."
            )
        for name in self._places:
            if not name.isidentifier() or keyword.iskeyword(name):
                raise ArgumentError(f"A condition could not name {name!r}. Name it as you would a variable.")
        for state in self._states:
            for name in state.motion.parameters if isinstance(state.motion, BlendSpace) else ():
                if name not in self._parameters:
                    raise ArgumentError(
                        f"The blend space of {state.name!r} needs {name!r}, which the graph lacks."
                        f"{suggest(name, self._parameters)} Add it to the graph's parameters."
                    )


def _is_instant(rule: Rule) -> bool:
    return rule.condition is None and rule.laps is None


def _numbered(names: list[str], plural: str) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for number, name in enumerate(names):
        if numbers.setdefault(name, number) != number:
            raise ArgumentError(f"The graph has two {plural} named {name!r}. Rename one.")
    return numbers


def _first_values(parameters: Mapping[str, float | bool]) -> dict[str, float | bool]:
    check.instance(parameters, "A graph's parameters, with their first values,", Mapping)  # type: ignore[type-abstract]
    return {
        check.text(name, "A parameter's name"): (
            bool(value) if isinstance(value, bool | np.bool_) else check.number(value, f"The parameter {name!r}")
        )
        for name, value in parameters.items()
    }
