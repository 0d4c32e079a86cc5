"""A wheel of a `Vehicle`."""

import math

from pyglm import glm

from ancon import Component, Entity, check, disallow_multiple, engine_hook, quat, vec3
from ancon_physics._components.body import RigidBody
from ancon_physics._engine.shaping import LARGEST, SMALLEST
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import PhysicsError, Setting, point, recheck

_SETTINGS = ("diameter", "travel", "steer_angle", "driven", "friction", "rest_position", "rest_rotation")
_LEFT, _DOWN = vec3(-1, 0, 0), vec3(0, -1, 0)


@disallow_multiple
class Wheel(Component):
    """Goes on an entity below a `Vehicle`, placed and turned as the wheel is while the vehicle stands at rest.

    The vehicle then moves that entity: up and down, steered and rolling. Its sizes ignore every scale.
    """

    __slots__ = (*(f"_{name}" for name in _SETTINGS), "angle", "compression", "load", "slip", "spin")
    plugin = "physics"

    diameter = Setting(check.number, least=SMALLEST, most=LARGEST)
    """Metres."""
    travel = Setting(check.number, least=0, most=LARGEST)
    """Metres that it can rise, and as many that it can drop."""
    steer_angle = Setting(check.number, least=-60, most=60, then="_regather")
    """Degrees that it turns at full lock. A rear wheel that steers takes a negative number."""
    driven = Setting(check.flag)
    """Whether the engine turns it."""
    friction = Setting(check.number, least=0, most=100)
    """As a collider's. The default holds 1 g on the default ground."""
    rest_position = Setting(check.optional(point), then="_regather")
    """Its entity's position at rest, which it takes from the transform when it is attached."""
    rest_rotation = Setting(check.optional(check.quat))
    """Its entity's rotation at rest, also taken when it is attached."""

    compression: float
    """Metres by which it has risen, as of the last fixed step."""
    load: float
    """The newtons with which it presses on the ground: 0 in the air."""
    slip: float
    """Metres a second at which it skids."""
    spin: float
    """Degrees a second at which it rolls forward."""
    angle: float
    """Degrees that it has rolled, from 0 to 360."""

    def __init__(
        self,
        diameter: float = 0.7,
        *,
        travel: float = 0.2,
        steer_angle: float = 0.0,
        driven: bool = True,
        friction: float = 2.0,
    ) -> None:
        self._diameter, self._travel, self._steer_angle, self._driven, self._friction = (
            diameter,
            travel,
            steer_angle,
            driven,
            friction,
        )
        self._rest_position: vec3 | None = None
        self._rest_rotation: quat | None = None
        self.compression = self.load = self.slip = self.spin = self.angle = 0.0

    @engine_hook
    def on_attach(self) -> None:
        recheck(self, _SETTINGS)
        if self.entity.has(RigidBody):
            raise PhysicsError(
                f"{self.entity.name!r} has a Wheel and a RigidBody, and a wheel is only a ray. "
                "Put the Wheel on a child of the vehicle that has no body."
            )
        if self._rest_position is None:
            self._rest_position = self.transform.position
        if self._rest_rotation is None:
            self._rest_rotation = self.transform.rotation

    @engine_hook
    def on_enable(self) -> None:
        self._regather()

    @engine_hook
    def on_disable(self) -> None:
        self._regather()

    @engine_hook
    def on_parent_changed(self) -> None:
        self._regather()

    def _regather(self) -> None:
        if self.entity:
            self.app[Simulation].wheels_version += 1


class Mount:
    """Where a wheel is on its vehicle, which may be several entities above it."""

    __slots__ = ("_axle", "_rest", "_rise", "_stub", "position", "wheel")

    def __init__(self, wheel: Wheel, chassis: Entity) -> None:
        matrix, turn, above = glm.mat4(), quat(), wheel.entity.parent
        while above is not None and above is not chassis:
            local = above.transform
            matrix = (
                glm.translate(local.position) * glm.mat4_cast(quat(local.rotation)) * glm.scale(local.scale) * matrix
            )
            turn, above = local.rotation * turn, above.parent
        self.wheel, self._rest = (
            wheel,
            +(wheel.transform.position if wheel.rest_position is None else wheel.rest_position),
        )
        self.position = vec3(matrix * glm.vec4(self._rest, 1))  # In the vehicle's space, before its scale.
        # The rest are in the space of the wheel's parent.
        self._rise = glm.inverse(glm.mat3(matrix)) * -_DOWN if glm.determinant(matrix) else vec3()
        self._stub, self._axle = glm.conjugate(turn) * _DOWN, glm.conjugate(turn) * _LEFT

    def show(self, steering: float, scale: float, dt: float) -> None:
        """Advance the wheel's roll, and pose its entity. `steering` is in radians to the right."""
        wheel = self.wheel
        wheel.angle = (wheel.angle + wheel.spin * dt) % 360
        turn = glm.angleAxis(steering, self._stub) * glm.angleAxis(math.radians(wheel.angle), self._axle)
        wheel.transform.position = self._rest + self._rise * (wheel.compression / scale)
        wheel.transform.rotation = turn if wheel._rest_rotation is None else turn * wheel._rest_rotation
