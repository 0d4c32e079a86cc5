"""The impulses of one vehicle's springs and tyres over a step, by sequential impulses."""

import math
from collections.abc import Sequence

from pyglm import glm
from pyglm.glm import cross, dot

from ancon import quat, vec3
from ancon_physics.solver import BodySpec

_PASSES = 3
# The fraction of the last step's grip that warm-starts the next. All of it would keep tyres straining against each
# other.
_WARM = 0.98
_LOCKED = 1e-6  # As a fraction of the body's inverse mass.
_RECOVERY_SPEED = 1.0  # Metres a second at which a wheel that is past its bump stop is eased back.
_ROLLING_RESISTANCE = 0.015  # As a fraction of the load: that of a car's tyre on a road.


class Chassis:
    """A dynamic body's velocities at the end of the step, as far as they are known."""

    __slots__ = ("angular", "inverse_inertia", "inverse_mass", "linear")

    def __init__(self, spec: BodySpec, rotation: quat, linear: vec3, angular: vec3) -> None:
        assert spec.mass is not None
        axes = _diagonal(spec.free_rotation) * glm.mat3_cast(rotation * spec.mass.axes)
        self.inverse_inertia = axes * _diagonal(1 / spec.mass.inertia) * glm.transpose(axes)
        self.inverse_mass = spec.free_translation / spec.mass.mass
        self.linear, self.angular = +linear, +angular


def _diagonal(values: vec3) -> glm.mat3:
    return glm.mat3(values.x, 0, 0, 0, values.y, 0, 0, 0, values.z)


class Row:
    """One direction at one contact, and the impulse along it so far."""

    __slots__ = ("_chassis", "_ground", "_lever", "_shift", "_turn", "direction", "impulse", "mass", "weight")

    def __init__(self, chassis: Chassis, arm: vec3, direction: vec3, ground_velocity: vec3) -> None:
        lever = cross(arm, direction)
        self._chassis, self.direction, self._lever, self._ground = (
            chassis,
            direction,
            lever,
            dot(ground_velocity, direction),
        )
        self._shift, self._turn = chassis.inverse_mass * direction, chassis.inverse_inertia * lever
        self.weight = dot(direction, self._shift) + dot(lever, self._turn)
        # The body cannot move along a locked axis, so the tyre has no work to do.
        self.mass = 1 / self.weight if self.weight > _LOCKED * max(chassis.inverse_mass) else 0.0
        self.impulse = 0.0

    def speed(self) -> float:
        return dot(self._chassis.linear, self.direction) + dot(self._chassis.angular, self._lever) - self._ground

    def set(self, impulse: float) -> None:
        change, self.impulse = impulse - self.impulse, impulse
        self._chassis.linear += self._shift * change
        self._chassis.angular += self._turn * change


class Tyre:
    """A wheel on the ground. Impulses are in newton-seconds."""

    __slots__ = ("across", "along", "brake", "drive", "friction", "normal", "push", "resistance", "room")

    def __init__(self, normal: Row, along: Row, across: Row, friction: float) -> None:
        self.normal, self.along, self.across, self.friction = normal, along, across, friction
        self.push = 0.0  # The spring's impulse, were the wheel to stay as it is.
        self.resistance = 0.0  # How much that impulse falls for each metre a second at which the spring extends.
        self.room = 0.0  # The speed that would bring it to its bump stop as the step ends.
        self.drive = 0.0
        self.brake = 0.0  # The most that all the brakes give together. Each wheel's share is proportional to its load.


def solve(tyres: Sequence[Tyre], last: Sequence[tuple[float, float, float]]) -> None:
    """`last` has each one's impulses in the step before. Starting from those, a parked car never creeps."""
    for tyre, (normal, along, across) in zip(tyres, last, strict=True):
        tyre.normal.set(normal)
        tyre.along.set(along * _WARM)
        tyre.across.set(across * _WARM)
    for _ in range(_PASSES):
        load = 0.0
        for tyre in tyres:
            row = tyre.normal
            free = row.speed() - row.impulse * row.weight
            spring = (tyre.push - tyre.resistance * free) / (1 + tyre.resistance * row.weight)  # Implicit, so stable.
            stop = (min(-tyre.room, _RECOVERY_SPEED) - free) * row.mass
            row.set(max(spring, stop, 0.0))
            load += row.impulse
        for tyre in tyres:
            _grip(tyre, load)


def _grip(tyre: Tyre, whole_load: float) -> None:
    along, across, load = tyre.along, tyre.across, tyre.normal.impulse
    drag = load * (_ROLLING_RESISTANCE + tyre.brake / whole_load) if load else 0.0
    forward = min(max(along.impulse - along.speed() * along.mass, tyre.drive - drag), tyre.drive + drag)
    sideways = across.impulse - across.speed() * across.mass
    wanted, most = math.hypot(forward, sideways), tyre.friction * load
    share = most / wanted if wanted > most else 1.0
    along.set(forward * share)
    across.set(sideways * share)
