"""The component that plays a model's clips."""

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from ancon import (
    ZERO,
    ArgumentError,
    ComponentError,
    Entity,
    NotFoundError,
    StateError,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    suggest,
    vec3,
)
from ancon_models._animation.batch import PoseBinding
from ancon_models._animation.clip import Clip
from ancon_models._animation.controls import NO_MODEL, FirstLayerControls
from ancon_models._animation.events import ClipEvents
from ancon_models._animation.host import ModelHost
from ancon_models._animation.layer import AnimationLayer
from ancon_models._animation.rig import Rig, fits, targets_of
from ancon_models._animation.root_motion import RootPath, move_by_root
from ancon_models._animation.saving import resume_playback, save_playback
from ancon_models._animation.shapes import BlendShapeWeights
from ancon_models._animation.system import AnimationSystem
from ancon_models._animation.tables import DORMANT
from ancon_models._model import Model

_CLIPS_LISTED = 12


@disallow_multiple
class Animator(FirstLayerControls):
    """Plays the clips of the `ModelInstance` on its entity, which adds one if there is anything to animate.

    Pass your own to `spawn` to start with a clip: `Animator("Idle")`. Poses are written after every
    `update`, so `late_update` may change them. Between frames, a cut shows at once.
    """

    __slots__ = (
        "_apply_root_motion",
        "_binding",
        "_clip_speeds",
        "_clips",
        "_events",
        "_first",
        "_live",
        "_model",
        "_nodes",
        "_paused",
        "_playback",
        "_root_delta",
        "_root_motion",
        "_root_turn",
        "_row",
        "_shapes",
        "_speed",
        "_system",
        "_waiting",
    )
    _clips: Mapping[str, Clip]
    _model: Model
    _nodes: Mapping[str, Entity]
    _speed: float
    _paused: bool
    plugin = "models"

    speed = check.Field(check.number, then="_store_settings")
    """Multiplies the time of every clip. Below 0, they play backwards. Fades keep to the game's time."""
    paused = check.Field(check.flag, then="_store_settings")
    """Whether clips and fades are paused. The pose is held."""
    apply_root_motion = check.Field(check.flag)
    """Whether root motion moves the entity. If not, give `root_delta` to a character controller."""

    def __init__(
        self,
        clip: str | None = None,
        *,
        speed: float = 1.0,
        root_motion: str | None = None,
        apply_root_motion: bool = True,
    ) -> None:
        self._binding: PoseBinding | None = None
        self._live = False
        self._playback: Mapping[str, Any] | None = None  # Loaded playback state that waits for the model.
        self._layers = []
        self._waiting = False  # Whether its model was removed, and it waits for another.
        self._first = check.optional(check.text)(clip, "The name of an animator's first clip")
        self._root_motion = check.optional(check.text)(root_motion, "Animator.root_motion")
        self._clear_root_motion()
        self.speed, self.paused, self.apply_root_motion = speed, False, apply_root_motion

    # Clips

    @property
    def clips(self) -> Mapping[str, Clip]:
        """What it can play, by name: the model's own, and those added."""
        self._bound()
        return MappingProxyType(self._clips)

    def add_clip(self, clip: Clip, name: str | None = None) -> None:
        """Let it play a clip made in code, or one from another file whose nodes have the same names."""
        rig, nodes = self._bound().rig, self._model.nodes
        check.instance(clip, "The clip", Clip)
        name = clip.name if name is None else check.text(name, "The clip's name")
        if self._clips.get(name, clip) is not clip:
            raise ArgumentError(
                f"{self.entity.name!r} already has a clip {name!r}. Use add_clip(clip, 'Another name')."
            )
        targets = targets_of([clip], nodes)
        if strays := sorted({track.node for track in clip.tracks if not fits(track, nodes)}):
            lack = f"{self._model.name!r} has no match for {', '.join(map(repr, strays[:_CLIPS_LISTED]))}"
            if not targets:
                raise ArgumentError(f"The clip {clip.name!r} would move nothing: {lack}. Use the same skeleton.")
            self._system.warn_once(self._model, f"{lack}, so added clips play without those tracks.")
        self._clips = {**self._clips, name: clip}
        if not targets <= rig.targets:
            self._use_rig(self._system.rig(self._model, targets | rig.targets))

    def add_event(self, clip: str, seconds: float, name: str) -> None:
        """Call `on_animation_event(name)` on the entity's behaviours each time that `clip` passes `seconds`."""
        length = self._clip(clip).length_seconds
        seconds = check.number(seconds, f"The time of an event in {clip!r}", least=0, most=length + 1e-6)
        check.text(name, "An event's name")
        self._events.setdefault(clip, ClipEvents()).add(min(seconds, length), name)
        for layer in self._layers:
            for state in layer._states:
                state.watch()

    def clip_speed(self, clip: str) -> float:
        """What `set_clip_speed` gave a clip, or 1."""
        self._clip(clip)
        return self._clip_speeds.get(clip, 1.0)

    def set_clip_speed(self, clip: str, speed: float) -> None:
        """Multiply the time of one clip, wherever this animator plays it. Below 0, it plays backwards."""
        self._clip(clip)
        self._clip_speeds[clip] = check.number(speed, f"The speed of {clip!r}")
        for layer in self._layers:
            layer._read_clip_speeds()
        self._edited()

    # Further layers

    @property
    def layers(self) -> tuple[AnimationLayer, ...]:
        """The first layer, then each that was added over it."""
        self._bound()
        return tuple(self._layers)

    def add_layer(
        self,
        mask: str | Iterable[str] | None = None,
        *,
        weight: float = 1.0,
        speed: float = 1.0,
        additive: bool = False,
        reference: str | None = None,
    ) -> AnimationLayer:
        """A layer on top, which moves only the nodes in `mask` and those below them.

        An `additive` layer adds how each of its clips differs from its own start, or from that of the clip `reference`.
        """
        layer = AnimationLayer(self, len(self.layers))
        layer.mask, layer.weight, layer.speed = mask, weight, speed
        layer._additive, layer._reference = check.flag(additive, "additive"), reference
        if reference is not None and self._clip(reference) and not additive:
            raise ArgumentError(f"Only an additive layer has a reference, here {reference!r}. Add additive=True.")
        self._layers.append(layer)
        return layer

    # Nodes and blend shapes

    def find_node(self, name: str) -> Entity:
        """The entity of a bone or any other node. Raises `NotFoundError` when there is none."""
        self._bound()
        if check.text(name, "A node's name") not in self._nodes:
            raise NotFoundError(f"{self._model.name!r} has no node {name!r}.{suggest(name, self._nodes)}")
        return self._nodes[name]

    @property
    def blend_shapes(self) -> tuple[str, ...]:
        """The names of the model's blend shapes. Those that the file does not name are "0", "1" and so on."""
        self._bound()
        return tuple(self._shapes.places)

    def blend_shape_weight(self, name: str) -> float:
        """The weight that a blend shape has now."""
        self._bound()
        self._system.pose_pending()
        return self._shapes.weight(check.text(name, "A blend shape's name"))

    def set_blend_shape_weight(self, name: str, weight: float | None) -> None:
        """Hold every blend shape of that name at `weight`, whatever the clips say.
        None returns control to the clips.
        """
        self._bound()
        self._shapes.hold(check.text(name, "A blend shape's name"), check.optional(check.number)(weight, "The weight"))

    # Root motion

    @property
    def root_motion(self) -> str | None:
        """The node, usually the hips, whose travel over the ground goes to the entity instead; or None."""
        return self._root_motion

    @root_motion.setter
    def root_motion(self, node: str | None) -> None:
        if node is not None:
            self.find_node(node)
        self._root_motion = node
        self._clear_root_motion()
        if self._binding is not None:
            self._rebind()

    @property
    def root_delta(self) -> vec3:
        """The root motion of the latest frame, in metres along the world's axes."""
        return freeze(self._root_delta)

    @property
    def root_turn(self) -> float:
        """The degrees that root motion turned to the left in the latest frame."""
        return self._root_turn

    def _path(self, clip: Clip) -> RootPath:
        return self._system.path(self._model, clip, self._root_motion or "")

    def _clear_root_motion(self) -> None:
        self._root_delta, self._root_turn = ZERO, 0.0

    def _move_by_root_motion(self) -> None:
        step, turn, layer = 0j, 0.0, self._layers[0]
        for state in layer._states:
            if (path := state.root_path) and (weight := state.weight * layer._weight) > DORMANT:
                own_step, own_turn = path.between(state.cells.before[state.row], state.cells.time[state.row])
                step, turn = step + own_step * weight, turn + own_turn * weight
        if step or turn:
            self._root_turn = math.degrees(turn)
            self._root_delta = move_by_root(self.entity, step, self._root_turn, apply=self.apply_root_motion)

    # Lifecycle

    def save_state(self) -> dict[str, Any]:
        if self._binding is None:
            waiting = {"waiting": True} if self._waiting else {}
            return super().save_state() | {"clip": self._first, "playback": self._playback} | waiting
        return super().save_state() | {"playback": save_playback(self)}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        playback, waiting = settings.pop("playback", None), settings.pop("waiting", False)
        self._first = settings.pop("clip", None if playback else self._first)  # With both, it is a prefab's override.
        if self._binding is None:
            self._waiting = check.flag(waiting, "Whether a saved animator was waiting for a model")
            self._root_motion, self._playback = settings.pop("root_motion", self._root_motion), playback
        super().load_state(settings)
        if self._binding is not None and playback is not None:
            resume_playback(self, playback)
        if self._binding is not None and state.get("clip") is not None:
            self.play(state["clip"])

    @engine_hook
    def on_attach(self) -> None:
        instance = self.entity.get(ModelHost)
        if instance is None and not self._waiting:
            raise ComponentError(f"Animator requires ModelInstance, which {self.entity.name!r} lacks. Add that first.")
        # Otherwise the instance is built later, and calls `_bind` itself.
        if instance and instance._built and instance._model:
            self._bind(instance._model, instance._nodes)

    @engine_hook
    def on_detach(self) -> None:
        self._unbind()

    @engine_hook
    def on_enable(self) -> None:
        self._live = True
        self._store_settings()

    @engine_hook
    def on_disable(self) -> None:
        self._live = False
        self._store_settings()

    def _bind(self, model: Model, nodes: Mapping[str, Entity]) -> None:
        if self._binding is None:
            self._model, self._nodes, self._clips, self._waiting = model, nodes, model.clips, False
            self._events: dict[str, ClipEvents] = {}
            self._clip_speeds: dict[str, float] = {}
            self._shapes = BlendShapeWeights(self._model, self._nodes)
            self._layers = self._layers or [AnimationLayer(self, 0)]
            self._system = self.app[AnimationSystem]
            rig = self._system.rig(self._model)
            self._row = self._system.animators.add_row(self)
            self._use_rig(rig)
            try:
                self.root_motion = self._root_motion
                playback, self._playback = self._playback, None
                if playback is not None:
                    resume_playback(self, playback)
                if self._first is not None:
                    self.play(self._first)
            except BaseException:
                self._unbind()
                raise

    def _unbind(self) -> None:
        if self._binding is not None:
            self._system.pose_pending()
            for layer in self._layers:
                layer._clear()
            self._system.remove(self)
            self._binding, self._layers = None, []
            del self._model, self._nodes, self._clips, self._shapes

    def _use_rig(self, rig: Rig) -> None:
        self._binding = PoseBinding(rig, self._nodes, self._shapes, self.world.table)
        self._system.animators.cells.rig[self._row] = id(rig)
        self._system.animators.version += 1
        self._rebind()

    def _rebind(self) -> None:
        self._store_settings()
        if self._root_motion is None:
            self._system.with_root_motion.pop(self._row, None)
        else:
            self._system.with_root_motion[self._row] = self
        for layer in self._layers:
            layer._rebind()
            if layer._states:
                self._changed(jumped=False)

    def _store_settings(self) -> None:
        if self._binding is not None:
            cells, row = self._system.animators.cells, self._row
            cells.enabled[row], cells.speed[row], cells.running[row] = self._live, self._speed, not self._paused

    def _edited(self) -> None:
        self._system.animators.cells.edits[self._row] += 1

    def _changed(self, *, jumped: bool) -> None:
        cells = self._system.animators.cells
        cells.driving[self._row] = True
        cells.edits[self._row] += 1
        if jumped:
            self._system.show(self, cut=True)

    # Look-ups

    def _bound(self) -> PoseBinding:
        if self._binding is None:
            raise StateError(NO_MODEL)
        return self._binding

    def _clip(self, name: str) -> Clip:
        self._bound()
        if check.text(name, "A clip's name") not in self._clips:
            names = [*map(repr, list(self._clips)[:_CLIPS_LISTED]), *["..."] * (len(self._clips) > _CLIPS_LISTED)]
            has = ", ".join(names) or "none"
            raise NotFoundError(f"{self._model.name!r} has no clip {name!r}; it has {has}.{suggest(name, self._clips)}")
        return self._clips[name]

    def _below(self, tops: Iterable[str]) -> frozenset[str]:
        found = {top for top in tops if self.find_node(top)}
        for name, node in self._model.nodes.items():
            if node.parent in found:
                found.add(name)
        return frozenset(found)
