"""Movers that a player drives."""

import math
from collections.abc import Mapping
from typing import Any, Unpack

from ancon import ComponentError, Entity, GamepadButton, Key, MouseButton, check, engine_hook, euler, vec3
from ancon_controls._follow import FollowCamera
from ancon_controls._look import MAX_PITCH, bind_look, clamp, manage_cursor, pitch_of, read_look, yaw_of
from ancon_controls._mover import Mover, MoverOptions
from ancon_scene import Camera


class PlayerMover(Mover):
    __slots__ = ("_camera", "_reads_input")

    camera: check.Field[Entity | None] = check.Field(check.optional(check.instance), kind=Entity)
    """The entity that the player sees from. With None, it finds one."""
    reads_input = check.Field(check.flag, then="_let_go")
    """Clear it for a cut scene or a dialogue: it stops, and then goes where `direction` says."""

    def __init__(self, speed: float, camera: Entity | None, **options: Unpack[MoverOptions]) -> None:
        super().__init__(speed, **options)
        self.camera, self.reads_input = camera, True

    def load_state(self, state: Mapping[str, Any]) -> None:
        # The enabling flag is loaded first, since setting it clears the direction.
        super().load_state({"reads_input": self.reads_input, **state})

    @engine_hook
    def on_attach(self) -> None:
        super().on_attach()
        if "Sprint" not in self.app.input.actions:
            self.app.input.bind_action("Sprint", Key.LEFT_SHIFT, GamepadButton.LEFT_THUMB)

    def steer(self) -> None:
        if self.reads_input:
            controls = self.app.input
            push = vec3(controls.axis("Horizontal"), 0, -controls.axis("Vertical"))
            self.direction, self.sprinting = euler(yaw=self._heading()) * push, controls.action_down("Sprint")
            if controls.action_pressed("Jump"):
                self.jump()

    def _heading(self) -> float:
        return yaw_of(self.transform)

    def _let_go(self) -> None:
        if not self.reads_input:
            self.direction, self.sprinting = (0, 0, 0), False


class FirstPersonMover(PlayerMover):
    """A `Mover` for the player: the mouse or the right stick turns its entity, and tilts the camera below that."""

    __slots__ = ("_lock_cursor", "_sensitivity")

    sensitivity = check.Field(check.number, least=-100, most=100)
    """Degrees a pixel."""
    lock_cursor = check.Field(check.flag)
    """Whether it locks the cursor as it starts and at a click, and frees it at Escape. Otherwise drag the right button.
    """

    def __init__(
        self,
        speed: float = 5.0,
        *,
        camera: Entity | None = None,
        sensitivity: float = 0.15,
        lock_cursor: bool = True,
        **options: Unpack[MoverOptions],
    ) -> None:
        super().__init__(speed, camera, **options)
        self.sensitivity, self.lock_cursor = sensitivity, lock_cursor

    @engine_hook
    def on_attach(self) -> None:
        if self.camera is self.entity or self.entity.has(Camera):
            raise ComponentError(
                f"{self.entity.name!r} has a FirstPersonMover, so it stays upright, and its camera could not look up. "
                "Put the Camera on a child, at the height of the eyes."
            )
        super().on_attach()
        bind_look(self.app.input)
        if self.lock_cursor:
            self.app.input.cursor_locked = True

    def update(self, dt: float) -> None:
        if not (dt and self.reads_input):
            return
        controls = self.app.input
        if self.lock_cursor:
            manage_cursor(controls)
        left, up = read_look(self.app, dragging=controls.down(MouseButton.RIGHT)) * self.sensitivity
        if left:
            self.transform.world_rotation = euler(yaw=yaw_of(self.transform) + left)
        if up and (eyes := self._eyes()) is not None:
            pitch = clamp(pitch_of(eyes.transform) + up, (-MAX_PITCH, MAX_PITCH))
            eyes.transform.world_rotation = euler(pitch=pitch, yaw=yaw_of(self.transform))

    def _eyes(self) -> Entity | None:
        if self.camera is not None and self.camera.alive:
            return self.camera
        below = self.entity.get_in_children(Camera)
        return None if below is None or below.entity is self.entity else below.entity


class ThirdPersonMover(PlayerMover):
    """A `Mover` for the player: it moves relative to the camera, and turns to face where it is going."""

    __slots__ = ("_turn_speed",)

    turn_speed = check.Field(check.number, least=0)
    """Degrees a second. At 0 the game turns it, as for aiming."""

    def __init__(
        self,
        speed: float = 5.0,
        *,
        camera: Entity | None = None,
        turn_speed: float = 720.0,
        **options: Unpack[MoverOptions],
    ) -> None:
        super().__init__(speed, camera, **options)
        self.turn_speed = turn_speed

    def update(self, dt: float) -> None:
        x, _, z = self.direction
        if (x or z) and (most := self.turn_speed * dt):
            yaw = yaw_of(self.transform)
            turn = math.remainder(math.degrees(math.atan2(-x, -z)) - yaw, 360)
            self.transform.world_rotation = euler(yaw=yaw + clamp(turn, (-most, most)))

    def _heading(self) -> float:
        """The heading of its camera, or else of one that follows it, or else of the first camera. With none, the
        world's.
        """
        if self.camera is not None and self.camera.alive:
            return yaw_of(self.camera.transform)
        for follower in self.world.components(FollowCamera):
            if (target := follower.target) and target.alive and target.get_in_parent(Mover) is self:
                return yaw_of(follower.transform)
        running = (one for one in self.world.components(Camera) if one.enabled and one.entity.active_in_hierarchy)
        return next((yaw_of(one.transform) for one in running if one.entity.get_in_parent(Mover) is not self), 0.0)
