"""The component that follows an animation graph."""

from collections.abc import Mapping
from typing import Any

from ancon import ArgumentError, Component, ComponentError, NotFoundError, check, engine_hook, suggest
from ancon_models._animation.animator import Animator
from ancon_models._animation.graphs.graph import FADE, AnimationGraph
from ancon_models._animation.graphs.machines import Machines
from ancon_models._animation.layer import AnimationLayer
from ancon_models._animation.state import ClipState
from ancon_models._animation.tables import DORMANT

_LARGEST = 1e30  # A float up to this is certainly valid, and skips the full check.


class StateMachine(Component):
    """Plays what `graph` says on one layer of its entity's `Animator`. Scripts only set its parameters.

    It owns that layer: disable it to play clips there by hand.
    """

    __slots__ = ("_graph", "_laps", "_layer", "_linked", "_machines", "_row", "_state", "_values")
    plugin = "models"

    def __init__(self, graph: AnimationGraph, *, layer: int = 0) -> None:
        self._graph = check.instance(graph, "The graph of a StateMachine", AnimationGraph)
        self._layer = check.integer(layer, "The index of a StateMachine's layer", least=0)
        self._machines: Machines | None = None  # Set while it runs. The next two values are then kept in its row.
        self._values = [*map(float, graph.parameters.values()), *[0.0] * len(graph.triggers)]
        self._laps, self._state = 0.0, 0
        # Its layer, for as long as the layer plays the clips that this machine gave it.
        self._linked: AnimationLayer | None = None

    @property
    def graph(self) -> AnimationGraph:
        """What it follows."""
        return self._graph

    @property
    def layer(self) -> int:
        """Which of `Animator.layers` it plays on."""
        return self._layer

    @property
    def state(self) -> str:
        """The name of the state that it is in, or is fading to."""
        return self._graph._states[self._state].name

    @property
    def loops_played(self) -> float:
        """How many times the state's clip has played since the state began, as `exit_time` counts."""
        return self._laps if self._machines is None else float(self._machines.cells.laps[self._row])

    def get(self, name: str) -> float | bool:
        """A parameter's value, or whether a trigger is set."""
        place = self._place(name)
        value = self._values[place] if self._machines is None else self._machines.cells.values[self._row, place]
        return float(value) if type(self._graph._parameters.get(name)) is float else bool(value)

    def set(self, name: str, value: float | bool) -> None:
        """Give a parameter a value, which counts from this frame's pose on. False clears a trigger."""
        graph, machines = self._graph, self._machines
        kind = type(graph._parameters.get(name)) if type(name) is str else None
        if machines is not None and type(value) is kind and -_LARGEST < value < _LARGEST:
            # The fast path: this runs for every character in every frame.
            machines.cells.values[self._row, graph._places[name]] = value
            return
        place = self._place(name)
        convert = check.number if type(graph._parameters.get(name)) is float else check.flag
        number = float(convert(value, f"The parameter {name!r}"))
        if machines is None:
            self._values[place] = number
        else:
            machines.cells.values[self._row, place] = number

    def trigger(self, name: str) -> None:
        """Set a trigger, until a transition that names it is taken."""
        if self._place(name) < len(self._graph._parameters):
            raise ArgumentError(f"{name!r} is a parameter, not a trigger. Use set({name!r}, value).")
        self.set(name, True)

    def go_to(self, state: str, fade: float = FADE) -> None:
        """Fade to a state over `fade` seconds, whatever the transitions say."""
        number, fade = self._graph._number(state), check.number(fade, "A fade's seconds", least=0)
        if self._machines is None:
            self._state, self._laps = number, 0.0
        else:
            self._enter(self._machines, self._find_layer(), number, fade, 0.0)
            self.app.dispatcher.send(self.entity, "on_animation_state", state)

    def _place(self, name: str) -> int:
        places = self._graph._places
        if check.text(name, "A parameter's name") not in places:
            has = ", ".join(map(repr, places)) or "none"
            raise NotFoundError(f"The graph has no parameter or trigger {name!r}; it has {has}.{suggest(name, places)}")
        return places[name]

    # Lifecycle

    def save_state(self) -> dict[str, Any]:
        """Its saved values. The animator saves its clips' times and fades. Given only this state, it fades to the same
        graph state.
        """
        values = {name: self.get(name) for name in self._graph._places}
        return {
            "graph": self._graph,
            "layer": self._layer,
            "state": self.state,
            "loops_played": self.loops_played,
            "values": values,
        }

    def load_state(self, state: Mapping[str, Any]) -> None:
        for name in state:
            check.choice(name, "What is saved of a StateMachine", ("graph", "layer", "state", "loops_played", "values"))
        graph = state.get("graph", self._graph)
        loaded = StateMachine(graph, layer=state.get("layer", self._layer))  # So that a bad value changes nothing.
        if graph is self._graph:
            loaded._values, loaded._state, loaded._laps = self._copy_values(), self._state, self.loops_played
        if "state" in state:
            loaded.go_to(state["state"])
        loaded._laps = check.number(
            state.get("loops_played", loaded._laps), "The loops_played of a saved state", least=0
        )
        for name, value in state.get("values", {}).items():
            loaded.set(name, value)
        self._unlink()
        self._graph, self._layer, self._values = graph, loaded._layer, loaded._values
        self._state, self._laps = loaded._state, loaded._laps
        if self._machines is not None:
            self._machines.store(self)

    @engine_hook
    def on_enable(self) -> None:
        animator = self.entity.get(Animator)
        if animator is None or animator._binding is not None:  # Otherwise it waits for a model, as its animator does.
            self._check()
        self._machines = self.app[Machines]
        self._row = self._machines.add_row(self)
        self._machines.store(self)

    @engine_hook
    def on_disable(self) -> None:
        if self._machines is not None:
            self._unlink()
            self._values, self._laps = self._copy_values(), self.loops_played
            self._machines.remove(self)
            self._machines = None

    def _copy_values(self) -> list[float]:
        if self._machines is None:
            return list(self._values)
        values: list[float] = self._machines.values[self._row, : len(self._graph._places)].tolist()
        return values

    def _check(self) -> None:
        animator = self._find_layer()._animator
        for state in self._graph.states:
            for clip in state.clips:
                animator._clip(clip)
        for other in self.entity.get_all(StateMachine):
            if other is not self and other._machines is not None and other._layer == self._layer:
                raise ComponentError(
                    f"{self.entity.name!r} already has a StateMachine on layer {self._layer}. Remove that, "
                    "or make a layer with Animator.add_layer() and give its index as layer=."
                )

    def _find_layer(self) -> AnimationLayer:
        animator = self.entity.get(Animator)
        if animator is None:
            raise ComponentError(f"StateMachine needs an Animator, which {self.entity.name!r} lacks. Add that first.")
        if self._layer >= len(animator.layers):
            raise ArgumentError(
                f"The animator of {self.entity.name!r} has no layer {self._layer}. Call add_layer() on it first."
            )
        return animator._layers[self._layer]

    # Its layer

    def _unlink(self) -> None:
        """Detach from its layer, which was given other clips, or after its own state was loaded. The next frame links
        it again.
        """
        if self._linked is not None and self._machines is not None:
            self._linked._on_change = None
            self._linked = None
            self._machines.unlink(self)

    def _link(self, machines: Machines) -> None:
        """Adopt the clips on its layer if they are its state's, as after a load; otherwise play its state's clips."""
        animator = self.entity.get(Animator)
        if animator is not None and animator._binding is not None:
            layer, state = self._find_layer(), self._graph._states[self._state]
            playing = [clip for clip in layer._states if clip.target]
            wanted = [(name, state.loop, state.speed) for name in state.clips]
            if [(clip.name, clip.loop, clip.factor) for clip in playing] == wanted:
                self._adopt(machines, layer, playing)
            else:
                self._enter(machines, layer, self._state, FADE if layer._states else 0.0, self.loops_played)

    def _enter(self, machines: Machines, layer: AnimationLayer, number: int, fade: float, laps: float) -> None:
        """Enter a state. A loop that still plays from another state continues from where it is, so that a stride is not
        broken.
        """
        state = self._graph._states[number]
        for name in state.clips:  # A reloaded model may lack one.
            layer._animator._clip(name)
        carried = state.loop and not laps and (number != self._state or self._linked is None)
        showing = next(filter(None, map(layer._looping, state.clips)), None) if carried else None
        clips = [layer._start(name, state.loop, factor=state.speed) for name in state.clips]
        for clip in clips:
            if showing is not None and showing.length and showing.speed * clip.speed >= 0:
                clip.sync_with(showing)
            elif laps:
                clip.seek(clip.start + laps * clip.length * (-1 if clip.start else 1), loop=state.loop, fresh=False)
        self._state, machines.cells.state[self._row], machines.cells.laps[self._row] = number, number, laps
        shares = machines.shares(self) if len(clips) > 1 else [1.0] * len(clips)
        layer._fade_to({clip: share or DORMANT for clip, share in zip(clips, shares, strict=True)}, fade)
        self._adopt(machines, layer, clips)

    def _adopt(self, machines: Machines, layer: AnimationLayer, clips: list[ClipState]) -> None:
        self._linked, layer._on_change, layer._blended = layer, self._unlink, {}
        machines.link(self, layer, clips)
