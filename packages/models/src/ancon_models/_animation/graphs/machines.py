"""The pass over every state machine of an app."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, App, Entity, Rows, Service, column
from ancon_models._animation.graphs.blend_space import MAX_CLIPS, BlendSpace
from ancon_models._animation.graphs.graph import MAX_PARAMETERS, AnimationGraph
from ancon_models._animation.layer import AnimationLayer
from ancon_models._animation.state import ClipState
from ancon_models._animation.system import AnimationSystem
from ancon_models._animation.tables import DORMANT, CellTable

if TYPE_CHECKING:
    from ancon_models._animation.graphs.machine import StateMachine

_SHORTEST = 1e-6  # Seconds. A clip that is one pose has played through after any frame.


class Machines(CellTable["StateMachine"], Service):
    """Python runs per graph, transition and blend space; for a machine, only when its state or leading clip changes."""

    linked: AnyArray = column(np.bool_)
    """Whether the columns from `animator` on match its layer."""
    state: Rows = column(np.intp, fill=None)
    laps: AnyArray = column(np.float64, fill=None)
    values: AnyArray = column(np.float64, MAX_PARAMETERS, fill=None)
    animator: Rows = column(np.intp)
    clips: Rows = column(np.intp, MAX_CLIPS, fill=None)
    """The rows in the `StateTable` of its state's clips."""
    clock: Rows = column(np.intp, fill=-1)
    """The row of the longest of those, which counts the laps; or -1."""
    lead: Rows = column(np.intp, fill=None)
    """Which of `clips` is the layer's current one."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self._app, self._system = app, app[AnimationSystem]
        self._unlinked: dict[int, StateMachine] = {}
        self._groups: list[tuple[AnimationGraph, Rows]] | None = None
        self._system.machines = self

    def store(self, machine: "StateMachine") -> None:
        """Fill the row of one that has just started to run, or was loaded."""
        cells, row = self.cells, machine._row
        cells.state[row], cells.laps[row] = machine._state, machine._laps
        self.values[row, : len(machine._values)] = machine._values
        self._groups = None
        self.unlink(machine)

    def remove(self, machine: "StateMachine") -> None:
        self.remove_row(machine._row)
        del self._unlinked[machine._row]
        self._groups = None

    def unlink(self, machine: "StateMachine") -> None:
        row = machine._row
        self.cells.linked[row], self.cells.clock[row], self._unlinked[row] = False, -1, machine

    def link(self, machine: "StateMachine", layer: AnimationLayer, clips: list[ClipState]) -> None:
        cells, row, longest = self.cells, machine._row, -1.0
        self._unlinked.pop(row, None)
        cells.linked[row], cells.animator[row], cells.clock[row], cells.lead[row] = True, layer._animator._row, -1, -1
        for place, clip in enumerate(clips):
            cells.clips[row, place] = clip.row
            if clip.length > longest:
                cells.clock[row], longest = clip.row, clip.length

    def shares(self, machine: "StateMachine") -> list[float]:
        """The weights of the clips in its current blend space."""
        graph = machine._graph
        space = graph._states[machine._state].motion
        assert isinstance(space, BlendSpace)
        point = [[self.cells.values[machine._row, graph._places[name]]] for name in space._parameters]
        shares: list[float] = space._shares(np.array(point))[:, 0].tolist()
        return shares

    def decide(self, messages: list[tuple[Entity, str, str]]) -> None:
        """Before the clips advance: take the transitions that are due, and compute the blend spaces' weights."""
        call, animators = self._app.dispatcher.call, self._system.animators
        for machine in list(self._unlinked.values()):
            if machine._machines is self:  # `on_error` may have destroyed it.
                call(machine, machine._link, self)
        for graph, group in self._grouped():
            owners = self.animator.take(group)
            rows = group[self.linked.take(group) & animators.enabled.take(owners) & animators.running.take(owners)]
            due = self._due(graph, rows).tolist()
            for row in due:
                if self.cells.linked[row] and (owner := self.owners[row]):
                    call(owner, self._transit, owner, messages)
            if due:
                rows = rows[self.linked.take(rows)]
            states = self.state.take(rows)
            for number in np.bincount(states).nonzero()[0].tolist():
                if isinstance(space := graph._states[number].motion, BlendSpace):
                    self._weigh(graph, space, rows[states == number])

    def count_laps(self, steps: AnyArray) -> None:
        """After the clips have advanced, each by its `steps` in seconds."""
        if len(steps):
            clocks = self.clock[: self.count]
            lengths = np.maximum(self._system.states.length.take(clocks), _SHORTEST)
            self.laps[: self.count] += np.abs(steps.take(clocks)) / lengths * (clocks >= 0)

    def _grouped(self) -> list[tuple[AnimationGraph, Rows]]:
        if self._groups is None:
            rows: dict[AnimationGraph, list[int]] = {}
            for row, machine in enumerate(self.owners):
                if machine is not None:
                    rows.setdefault(machine._graph, []).append(row)
            self._groups = [(graph, np.array(group, np.intp)) for graph, group in rows.items()]
        return self._groups

    def _due(self, graph: AnimationGraph, rows: Rows) -> Rows:
        """Those that have a transition to take. This is `AnimationGraph._first`, on arrays."""
        states, values = self.state.take(rows), self.values.take(rows, 0).T
        laps = np.where(self.clock.take(rows) < 0, np.inf, self.laps.take(rows))
        present = set(np.bincount(states).nonzero()[0].tolist())
        due, free = np.zeros(len(rows), np.bool_), np.ones(len(rows), np.bool_)
        for rule in graph._rules:
            if not rule.sources.isdisjoint(present):
                met = rule.is_met(values, laps)
                due |= rule.leaves.take(states) & (met & free if rule.anywhere else met)
                if rule.stays in present:
                    free &= ~((states == rule.stays) & met)
        found: Rows = rows[due]
        return found

    def _transit(self, machine: "StateMachine", messages: list[tuple[Entity, str, str]]) -> None:
        graph, values = machine._graph, machine._copy_values()
        laps = np.inf if self.cells.clock[machine._row] < 0 else machine.loops_played
        route = graph._route(machine._state, values, laps)
        if route and machine._linked is not None:
            machine._enter(self, machine._linked, route[-1].target, route[-1].fade, 0.0)
            self.values[machine._row, : len(values)] = values
            messages += [(machine.entity, "on_animation_state", graph._states[rule.target].name) for rule in route]

    def _weigh(self, graph: AnimationGraph, space: BlendSpace, rows: Rows) -> None:
        """What `AnimationLayer._set_targets` does, for (clips, machines) at once."""
        table, axes = self._system.states, [graph._places[name] for name in space._parameters]
        shares = np.maximum(space._shares(self.values.take(rows, 0).T[axes]), DORMANT)
        clips = self.clips.take(rows, 0).T[: len(shares)].copy()
        lengths, speeds = table.length.take(clips), table.speed.take(clips)
        timed = shares * (lengths > 0)  # A single pose has no duration of its own.
        pace, lap = np.add.reduce(timed * np.abs(speeds)), np.add.reduce(timed * lengths)
        table.target[clips] = shares
        table.rate[clips] = np.copysign(lengths * (pace / np.maximum(lap, DORMANT**2)), speeds)
        leads = shares.argmax(axis=0)
        for place in (leads != self.lead.take(rows)).nonzero()[0].tolist():
            if (clip := table.owners[clips[leads[place], place]]) is not None:
                clip._layer._current = clip
        self.lead[rows] = leads
