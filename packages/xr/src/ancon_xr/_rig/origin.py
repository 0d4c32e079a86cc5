"""The origin, and how tracking reaches the entities below it."""

import math
from collections.abc import Mapping
from typing import get_args

from pyglm import glm

from ancon import App, Component, Entity, Service, check, disallow_multiple, engine_hook, mat4, quat, vec3
from ancon_scene import PointerDriver
from ancon_xr._tracking import CONTROLS, SIDES, Joints, Side, Space, Tracking, TrackingSource, XrPose

_PINCH_CLOSED, _PINCH_OPEN = 0.015, 0.06  # Metres between the tips of the thumb and the index finger.
_PINCH_BEGINS, _PINCH_ENDS = 0.8, 0.55  # The thresholds differ, so that a trembling hand does not click twice.
_THUMB_TIP, _INDEX_TIP = 5, 10
# Input counts a control as down from the first value. The second adds hysteresis for a trembling finger.
_HELD, _RELEASED = 0.5, 0.45


@disallow_multiple
class XrOrigin(Component):
    """The player's room. Move, turn and scale its entity to move the player; put the head and hands below it."""

    __slots__ = ("_tracking",)
    plugin = "xr"

    tracking = check.Field(check.choice, options=get_args(Space))
    """Whether it lies on the floor, or where the head was when the session began. The latest origin to run decides."""

    def __init__(self, tracking: Space = "floor") -> None:
        self.tracking = tracking

    @engine_hook
    def on_enable(self) -> None:
        self.app[TrackingRig].origins[id(self)] = self

    @engine_hook
    def on_disable(self) -> None:
        del self.app[TrackingRig].origins[id(self)]


class Tracked(PointerDriver):
    """The base of heads, controllers and hands."""

    __slots__ = ("_local_pose", "_seen")
    plugin = "xr"

    def __init__(self) -> None:
        self._local_pose, self._seen = XrPose(), False

    @property
    def tracked(self) -> bool:
        """Whether its pose is current. If not, its entity stays where it last was."""
        self._guard()
        return self._seen

    @property
    def local_pose(self) -> XrPose:
        """Its latest pose in the origin's space."""
        self._guard()
        return self._local_pose

    @engine_hook
    def on_enable(self) -> None:
        rig = self.app[TrackingRig]
        rig.parts[id(self)] = self
        self._follow(rig.tracking, running=rig.running)

    @engine_hook
    def on_disable(self) -> None:
        del self.app[TrackingRig].parts[id(self)]
        self._follow(Tracking(), running=False)

    def _follow(self, tracking: Tracking, *, running: bool) -> None:
        raise NotImplementedError

    def _guard(self) -> None:
        self.app.refuse_if_deterministic(f"the live state of an {type(self).__name__}")

    def _origin(self) -> Entity | None:
        """The nearest `XrOrigin` above it. If there is none, its parent is used."""
        parent = self.entity.parent
        origin = parent and parent.get_in_parent(XrOrigin, include_inactive=True)
        return origin.entity if origin else parent

    def _origin_matrix(self) -> mat4:
        origin = self._origin()
        return origin.transform.world_matrix if origin else mat4()

    def _in_world(self, pose: XrPose) -> tuple[vec3, quat]:
        origin = self._origin()
        if origin is None:
            return pose
        return origin.transform.transform_point(pose.position), origin.transform.world_rotation * pose.rotation

    def _place(self, pose: XrPose | None) -> None:
        self._seen = pose is not None
        if pose is None:
            return
        self._local_pose, transform = pose, self.transform
        if self._origin() is self.entity.parent:
            transform.position, transform.rotation = pose
        else:
            transform.world_position, transform.world_rotation = self._in_world(pose)


class TrackingRig(Service):
    """An app's running origins and tracked components, and this frame's tracking."""

    def __init__(self, app: App) -> None:
        self.origins: dict[int, XrOrigin] = {}
        self.parts: dict[int, Tracked] = {}
        self.tracking, self.running = Tracking(), False
        self.source: TrackingSource | None = None
        self.pinches = dict.fromkeys(SIDES, 0.0)
        self._input = app.input
        self._sent: dict[str, float] = {}

    @property
    def space(self) -> Space:
        return next(reversed(self.origins.values())).tracking if self.origins else "floor"

    def apply(self, tracking: Tracking, *, running: bool = True) -> None:
        self.tracking, self.running = tracking, running
        for side in SIDES:
            self._send_inputs(side, tracking.controllers[side].values if side in tracking.controllers else {})
            self._send_pinch(side, tracking.hands.get(side))
        for part in list(self.parts.values()):
            part._follow(tracking, running=running)

    def _send_inputs(self, side: Side, values: Mapping[str, float]) -> None:
        centred = math.hypot(values.get("stick_x", 0), values.get("stick_y", 0)) <= self._input.dead_zone
        for name in CONTROLS:
            control, value = f"xr/{side}/{name}", values.get(name, 0.0)
            if name in ("stick_x", "stick_y"):
                value = 0.0 if centred else value
            elif _RELEASED <= value < _HELD <= self._sent.get(control, 0.0):
                value = _HELD
            self._send(control, value)

    def _send_pinch(self, side: Side, joints: Joints | None) -> None:
        control = f"xr/{side}/pinch"
        thumb, index = (joints[_THUMB_TIP], joints[_INDEX_TIP]) if joints else (None, None)
        gap = glm.distance(thumb[0].position, index[0].position) if thumb and index else _PINCH_OPEN
        strength = (_PINCH_OPEN - gap) / (_PINCH_OPEN - _PINCH_CLOSED)
        self.pinches[side] = min(max(strength, 0.0), 1.0)
        self._send(control, float(strength > (_PINCH_ENDS if self._sent.get(control) else _PINCH_BEGINS)))

    def _send(self, control: str, value: float) -> None:
        """Send only changes, so that a test may press these controls itself."""
        value = min(max(value, -1.0), 1.0) if value == value else 0.0
        if value != self._sent.get(control, 0.0):
            self._sent[control] = value
            self._input.set_control(control, value)
