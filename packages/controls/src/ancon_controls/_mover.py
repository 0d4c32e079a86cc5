"""Running, falling and jumping, over a `CharacterController`."""

import math
from collections.abc import Mapping
from typing import Any, TypedDict

from pyglm import glm

from ancon import UP, ZERO, Behaviour, check, disallow_multiple, engine_hook, move_towards, vec3
from ancon_physics import CharacterController, CharacterMove, CollisionFlags, RigidBody

_LEVEL = vec3(1, 0, 1)
_TERMINAL_SPEED = 55.0  # Metres a second: a person's, in air.
_LONG_AGO = 1e6  # Seconds.


class MoverOptions(TypedDict, total=False):
    sprint_speed: float
    jump_height: float
    gravity: float
    acceleration: float
    air_acceleration: float
    coyote_time: float
    jump_buffer: float


@disallow_multiple
class Mover(Behaviour):
    """Walks its entity in each fixed step, as `direction` and `jump` tell it. It reads no input.

    It adds a `CharacterController` unless there is one: give your own for another size, slope limit or step height.
    It sends its entity `on_jump()`, and `on_land(speed)` with the metres a second of the fall.
    """

    __slots__ = (
        *("_acceleration", "_air_acceleration", "_air_time", "_coyote_time", "_direction", "_gravity"),
        *("_ground_velocity", "_jump_buffer", "_jump_height", "_jump_wanted", "_speed", "_sprint_speed"),
        *("_sprinting", "_velocity", "_since_ground"),
    )
    plugin = "physics"

    speed = check.Field(check.number, least=0, most=1e4)
    """Metres a second."""
    sprint_speed = check.Field(check.optional(check.number), least=0, most=1e4)
    """Its speed while `sprinting`. None is 1.6 times `speed`."""
    jump_height = check.Field(check.number, least=0, most=1e4)
    """Metres. At 0 it cannot jump."""
    gravity = check.Field(check.number, least=0, most=1e4)
    """Metres a second squared, downwards. Games want more of it for a character than for crates."""
    acceleration = check.Field(check.number, least=0, most=1e6)
    """Metres a second squared at which it starts, turns and stops on the ground."""
    air_acceleration = check.Field(check.number, least=0, most=1e6)
    """Its acceleration in the air, while it has a `direction`."""
    coyote_time = check.Field(check.number, least=0, most=10)
    """Seconds past an edge in which it can still jump."""
    jump_buffer = check.Field(check.number, least=0, most=10)
    """Seconds before landing in which a `jump` still counts."""

    direction = check.Field(check.vec3)
    """Where it is to go, in the world. A length of 1 or more is full speed, and Y is left out."""
    sprinting = check.Field(check.flag)
    """Whether it goes at `sprint_speed`."""
    velocity = check.Field(check.vec3)
    """Metres a second, apart from its platform's. Assign it for a knock-back or a launch pad."""
    ground_velocity = check.Field(check.vec3)
    """The velocity of the platform that it stands on, or last stood on. It keeps this through a jump."""
    air_time = check.Field(check.number, least=0)
    """Seconds since it was last on the ground."""

    def __init__(
        self,
        speed: float = 5.0,
        *,
        sprint_speed: float | None = None,
        jump_height: float = 1.2,
        gravity: float = 20.0,
        acceleration: float = 45.0,
        air_acceleration: float = 15.0,
        coyote_time: float = 0.1,
        jump_buffer: float = 0.12,
    ) -> None:
        self.speed, self.sprint_speed, self.jump_height, self.gravity = speed, sprint_speed, jump_height, gravity
        self.acceleration, self.air_acceleration = acceleration, air_acceleration
        self.coyote_time, self.jump_buffer = coyote_time, jump_buffer
        self.direction = self.velocity = self.ground_velocity = ZERO
        self.sprinting, self.air_time = False, 0.0
        self._since_ground = _LONG_AGO  # As `air_time`, but a jump uses up all of `coyote_time`.
        self._jump_wanted: float | None = None  # Seconds for which a buffered jump still waits for a landing.

    @property
    def grounded(self) -> bool:
        """Whether its last step ended on the ground."""
        return not self._since_ground

    def jump(self) -> None:
        """Jump in the next fixed step, or on landing if that is within `jump_buffer`."""
        self._jump_wanted = self.jump_buffer

    def steer(self) -> None:
        """Called before each step. Override it to set `direction` and `sprinting`, and to call `jump`."""

    def save_state(self) -> dict[str, Any]:
        return super().save_state() | {"since_ground": self._since_ground, "jump_wanted": self._jump_wanted}

    def load_state(self, state: Mapping[str, Any]) -> None:
        rest = dict(state)
        since = check.number(rest.pop("since_ground", self._since_ground), "since_ground", least=0)
        wanted = check.optional(check.number)(rest.pop("jump_wanted", self._jump_wanted), "jump_wanted")
        super().load_state(rest)
        self._since_ground, self._jump_wanted = since, wanted

    @engine_hook
    def on_attach(self) -> None:
        if not self.entity.has(CharacterController):
            self.entity.add(CharacterController())

    def fixed_update(self, dt: float) -> None:
        legs = self.entity[CharacterController]
        if not legs.enabled or self.entity[RigidBody].kind != "kinematic":  # As while it is a ragdoll.
            return
        self.steer()
        jumped = self._take_off(dt)
        rise = self.velocity.y
        flying = rise > 0 or not self.grounded
        run, after = self._run(dt, flying=flying), max(rise - self.gravity * dt, -_TERMINAL_SPEED)
        # On the ground, the controller follows its platform by itself.
        carried = self.ground_velocity * _LEVEL if flying else ZERO
        moved = legs.move((run + carried + UP * ((rise + after) / 2)) * dt)
        landed = moved.grounded and self.air_time > 0
        self._settle(moved, run + UP * after, dt)
        if jumped:
            self.app.dispatcher.send(self.entity, "on_jump")
        if landed:
            self.app.dispatcher.send(self.entity, "on_land", max(-after, 0.0))

    def _take_off(self, dt: float) -> bool:
        if self._jump_wanted is None:
            return False
        if self._since_ground > self.coyote_time or not self.jump_height:
            self._jump_wanted = self._jump_wanted - dt if self._jump_wanted >= dt else None
            return False
        rise = math.sqrt(2 * self.gravity * self.jump_height) + max(self.ground_velocity.y, 0)
        self.velocity, self._jump_wanted, self._since_ground = self.velocity * _LEVEL + UP * rise, None, _LONG_AGO
        return True

    def _run(self, dt: float, *, flying: bool) -> vec3:
        way, speed = self.direction * _LEVEL, self.speed
        if self.sprinting:
            speed = speed * 1.6 if self.sprint_speed is None else self.sprint_speed
        rate = self.acceleration if not flying else self.air_acceleration if way != ZERO else 0.0
        return move_towards(self.velocity * _LEVEL, way * (speed / max(glm.length(way), 1)), rate * dt)

    def _settle(self, moved: CharacterMove, velocity: vec3, dt: float) -> None:
        if CollisionFlags.ABOVE in moved.flags:
            velocity.y = min(velocity.y, 0)
        if CollisionFlags.SIDES in moved.flags:
            for hit in moved.hits:
                # It loses its speed into a wall, but not into a crate, which it would then barely push.
                if abs(hit.normal.y) < 0.5 and hit.entity[RigidBody].kind != "dynamic":
                    outward = glm.normalize(hit.normal * _LEVEL)
                    velocity -= outward * min(glm.dot(velocity, outward), 0)
        if moved.grounded:
            velocity.y = self.air_time = self._since_ground = 0.0
            self.ground_velocity = moved.ground_velocity
            self._turn_with(moved, dt)
        else:
            self.air_time, self._since_ground = self.air_time + dt, self._since_ground + dt
        self.velocity = velocity

    def _turn_with(self, moved: CharacterMove, dt: float) -> None:
        floor = moved.hits[-1].entity[RigidBody]
        if floor.kind == "kinematic" and (degrees := floor.angular_velocity.y * dt):
            self.transform.rotate(UP, degrees, "world")
