"""A camera control that trails an entity on a spring arm."""

import math

from pyglm import glm

from ancon import (
    Behaviour,
    Entity,
    LayerMask,
    LayersLike,
    MouseButton,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    euler,
    vec3,
)
from ancon_controls._look import MAX_PITCH, bind_look, check_range, clamp, manage_cursor, read_look, yaw_of
from ancon_physics import Physics, RigidBody

_EXTENDING = 0.25  # The time constant, in seconds, with which the arm extends again. It shortens at once.


@disallow_multiple
class FollowCamera(Behaviour):
    """Keeps its entity behind `target`, and comes nearer when a collider is in the way.

    The right stick turns it, as does the mouse while the cursor is locked or the right button is down.
    """

    __slots__ = (
        *("_arm_length", "_clearance", "_distance", "_focus", "_lag", "_layers", "_lock_cursor", "_offset"),
        *("_pitch", "_pitch_range", "_recenter", "_sensitivity", "_shoulder", "_target", "_yaw"),
    )

    target: check.Field[Entity | None] = check.Field(check.optional(check.instance), kind=Entity)
    """What it follows. With None, or once that is destroyed, it stays where it is."""
    distance = check.Field(check.number, least=0, most=1e6)
    """The arm's full length, in metres."""
    offset = check.Field(check.vec3)
    """From the target's origin to the arm's pivot, in the world's axes. Keep it clear of walls and ceilings."""
    shoulder = check.Field(check.number, least=-1e6, most=1e6)
    """Metres to the right of the pivot that it looks past."""
    yaw: check.Field[float | None] = check.Field(check.optional(check.number))
    """Degrees that the view is turned to the left. None starts at the target's own yaw."""
    pitch = check.Field(check.number)
    """Degrees that it looks up."""
    pitch_range = check.Field(check_range, least=-MAX_PITCH, most=MAX_PITCH)
    """The least and greatest `pitch`."""
    lag = check.Field(check.number, least=0)
    """Seconds by which it trails the target."""
    recenter = check.Field(check.number, least=0)
    """Per second: how quickly it swings in behind the target. About 3 suits a vehicle."""
    clearance = check.Field(check.number, least=0.001, most=1000)
    """Metres that it keeps from colliders. Make it more than the camera's near distance."""
    layers = check.Field(LayerMask.of)
    """The layers that it keeps out of."""
    sensitivity = check.Field(check.number, least=-100, most=100)
    """Degrees a pixel. At 0 the player cannot turn it."""
    lock_cursor = check.Field(check.flag)
    """Whether it locks the cursor as it starts and at a click, and frees it at Escape."""
    focus: check.Field[vec3 | None] = check.Field(check.optional(check.vec3))
    """The point that trails the pivot. Set it to None to cut straight to a target that has jumped."""
    arm_length = check.Field(check.number, least=0)
    """Metres from the pivot, as of the last frame. Hide the target's model when it is short."""

    def __init__(
        self,
        target: Entity | None = None,
        distance: float = 5.0,
        *,
        offset: Vec3Like = (0.0, 0.6, 0.0),
        shoulder: float = 0.0,
        yaw: float | None = None,
        pitch: float = -15.0,
        pitch_range: tuple[float, float] = (-75.0, 60.0),
        lag: float = 0.08,
        recenter: float = 0.0,
        clearance: float = 0.2,
        layers: LayersLike = LayerMask.ALL,
        sensitivity: float = 0.15,
        lock_cursor: bool = False,
    ) -> None:
        self.target, self.distance, self.offset, self.shoulder = target, distance, offset, shoulder
        self.yaw, self.pitch, self.pitch_range, self.lag, self.recenter = yaw, pitch, pitch_range, lag, recenter
        self.clearance, self.layers, self.sensitivity, self.lock_cursor = clearance, layers, sensitivity, lock_cursor
        self.focus, self.arm_length = None, distance

    @engine_hook
    def on_attach(self) -> None:
        bind_look(self.app.input)
        if self.lock_cursor:
            self.app.input.cursor_locked = True

    def late_update(self, dt: float) -> None:
        target = self.target
        if target is None or not target.alive:
            return
        rotation = euler(pitch=self._turn(target, dt), yaw=self.yaw or 0.0)
        pivot, cut = target.transform.world_position + self.offset, self.focus is None
        behind = vec3() if self.focus is None else (self.focus - pivot) * _left_after(dt, self.lag)
        # Limit the lag, so that it never loses a fast target.
        behind *= min(self.distance / (glm.length(behind) or 1), 1)
        self.focus = pivot + behind
        # The arm starts at the true pivot: the trailing point may have cut a corner, and be inside a wall.
        arm = behind + rotation * vec3(self.shoulder, 0, self.distance)
        full = glm.length(arm)
        free = self._free_length(target, pivot, arm, full) if full else 0.0
        self.arm_length = free if cut else min(free, free + (self.arm_length - free) * _left_after(dt, _EXTENDING))
        self.transform.world_position = pivot + arm * (self.arm_length / (full or 1))
        self.transform.world_rotation = rotation

    def _turn(self, target: Entity, dt: float) -> float:
        """Returns the new pitch."""
        controls, left, up = self.app.input, 0.0, 0.0
        if dt:  # Not while the game is paused, when the cursor is a menu's.
            if self.lock_cursor:
                manage_cursor(controls)
            left, up = read_look(self.app, dragging=controls.down(MouseButton.RIGHT)) * self.sensitivity
        yaw = yaw_of(target.transform) if self.yaw is None else self.yaw
        if self.recenter and not left:
            yaw += math.remainder(yaw_of(target.transform) - yaw, 360) * (1 - math.exp(-self.recenter * dt))
        self.yaw, self.pitch = math.remainder(yaw + left, 360), clamp(self.pitch + up, self.pitch_range)
        return self.pitch

    def _free_length(self, target: Entity, pivot: vec3, arm: vec3, full: float) -> float:
        physics = self.app.get(Physics)
        if physics is None:
            return full
        body = target.get_in_parent(RigidBody)
        ignore = self.entity, target if body is None else body.entity
        hit = physics.sphere_cast(pivot, arm, full, diameter=2 * self.clearance, layers=self.layers, ignore=ignore)
        if hit is None or hit.distance:
            return full if hit is None else min(hit.distance, full)
        # The pivot itself is nearer than that to something, such as a low ceiling.
        hit = physics.raycast(pivot, arm, full + self.clearance, layers=self.layers, ignore=ignore)
        return full if hit is None else max(hit.distance - self.clearance, 0.0)


def _left_after(dt: float, seconds: float) -> float:
    return math.exp(-dt / seconds) if seconds else 0.0
