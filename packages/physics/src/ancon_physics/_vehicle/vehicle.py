"""The ray-cast vehicle component."""

import math

from pyglm import glm
from pyglm.glm import cross, dot

from ancon import ZERO, Component, check, disallow_multiple, engine_hook, require, vec3
from ancon_physics._components.body import RigidBody
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import LARGEST, Setting, recheck
from ancon_physics._rapier.probe import Found, SpaceQuery
from ancon_physics._vehicle.tyres import Chassis, Row, Tyre, solve
from ancon_physics._vehicle.wheel import Mount, Wheel

_SETTINGS = (
    "acceleration",
    "braking",
    "top_speed",
    "suspension_frequency",
    "suspension_damping",
    "throttle",
    "steering",
    "brake",
    "handbrake",
)
_STEEPEST = 0.3  # Ground whose normal has less than this along the suspension is a wall.
_FADE = 0.1  # The fraction of its top speed over which the engine's force fades out.
# The most acceleration, in metres a second squared, that a wheel may give to what it stands on, so that debris is not
# flung.
_HARDEST = 500.0
_AIRBORNE = (0.0, 0.0, 0.0)


@disallow_multiple
@require(RigidBody)
class Vehicle(Component):
    """Carries its dynamic body on the `Wheel`s below its entity, and drives it along that entity's forward.

    Its settings are accelerations and rates, so they suit any mass.
    """

    __slots__ = (*(f"_{name}" for name in _SETTINGS), "_mounts", "_pivot", "_version")
    plugin = "physics"

    acceleration = Setting(check.number, least=0, most=1e4)
    """Metres a second squared at full throttle, if the tyres hold."""
    braking = Setting(check.number, least=0, most=1e4)
    """Metres a second squared at full brake, if the tyres hold."""
    top_speed = Setting(check.number, above=0, most=1e4)
    """Metres a second, at which the engine stops pulling."""
    suspension_frequency = Setting(check.number, above=0, most=100)
    """Hertz at which it bounces on its springs: 1 is a soft car, and 3 a racing one."""
    suspension_damping = Setting(check.number, least=0, most=100)
    """The damping ratio of its suspension: at 1 it does not overshoot."""
    throttle = Setting(check.number, least=-1, most=1)
    """From -1, which is full reverse, to 1."""
    steering = Setting(check.number, least=-1, most=1)
    """From -1, which is full lock to the left, to 1."""
    brake = Setting(check.number, least=0, most=1)
    """From 0 to 1."""
    handbrake = Setting(check.flag)
    """Whether the wheels that do not steer are locked."""

    def __init__(
        self,
        *,
        acceleration: float = 5.0,
        braking: float = 8.0,
        top_speed: float = 40.0,
        suspension_frequency: float = 1.5,
        suspension_damping: float = 0.5,
    ) -> None:
        self._acceleration, self._braking, self._top_speed = acceleration, braking, top_speed
        self._suspension_frequency, self._suspension_damping = suspension_frequency, suspension_damping
        self._throttle, self._steering, self._brake, self._handbrake = 0.0, 0.0, 0.0, False
        self._mounts: list[Mount] = []
        self._pivot = vec3()  # The middle of the wheels that do not steer.
        self._version = -1

    @property
    def speed(self) -> float:
        """Metres a second along its forward: negative in reverse."""
        body = self._body()
        return dot(body.velocity, body.rotation * vec3(0, 0, -1))

    @property
    def wheels(self) -> list[Wheel]:
        """Those that are switched on, from front to back and from left to right."""
        return [mount.wheel for mount in self._gathered(self.app[Simulation])]

    @engine_hook
    def on_attach(self) -> None:
        recheck(self, _SETTINGS)

    @engine_hook
    def on_enable(self) -> None:
        self.app[Simulation].vehicles[self] = None
        self._version = -1

    @engine_hook
    def on_disable(self) -> None:
        self.app[Simulation].vehicles.pop(self, None)

    def _body(self) -> RigidBody:
        return self.entity[RigidBody]

    def _gathered(self, simulation: Simulation) -> list[Mount]:
        if self._version != simulation.wheels_version:
            self._version, entity = simulation.wheels_version, self.entity
            below = [wheel for wheel in entity.get_all_in_children(Wheel) if wheel.enabled and wheel.entity.alive]
            mounts = [Mount(wheel, entity) for wheel in below if wheel.entity.get_in_parent(Vehicle) is self]
            self._mounts = sorted(mounts, key=lambda mount: tuple(mount.position.zxy))  # The same after a rollback.
            fixed = [mount.position for mount in self._mounts if not mount.wheel.steer_angle]
            self._pivot = sum(fixed, vec3()) / max(len(fixed), 1)
        return self._mounts

    def _drive(self, simulation: Simulation, body: RigidBody, dt: float) -> None:
        slot, mounts, scale = body._slot, self._gathered(simulation), body._scale
        spec = simulation.specs[slot]
        if spec.mass is None or not mounts:
            return
        (position, rotation), mass = simulation.poses.pose(slot), spec.mass.mass
        center, up, gravity = position + rotation * spec.mass.center, rotation * vec3(0, 1, 0), simulation.gravity
        chassis = Chassis(spec, rotation, *simulation.solver.velocity(slot))
        gain = self._pull(dot(chassis.linear, rotation * vec3(0, 0, -1))) * mass * dt
        force, torque = simulation.forces.each().get(slot, (ZERO, ZERO))
        chassis.linear += (gravity * (spec.gravity_scale * mass) + force) * chassis.inverse_mass * dt
        chassis.angular += chassis.inverse_inertia * torque * dt

        # Each spring is preloaded with its share of the weight, so the vehicle rests as it was modelled.
        share, rate = mass / len(mounts), math.tau * self._suspension_frequency
        driven = sum(one.wheel._driven for one in mounts)
        weight, stiffness = share * glm.length(gravity) * abs(spec.gravity_scale), share * rate * rate
        resistance = dt * (2 * self._suspension_damping * rate * share + stiffness * dt)
        probe = SpaceQuery.of_layers(
            simulation.space(), spec.mask, simulation.poses.below(self.entity), sensors=False, as_layer=spec.layer
        )
        angles = [self._angle(mount, scale) for mount in mounts]
        touching: dict[int, tuple[Tyre, Found]] = {}
        for index, (mount, angle) in enumerate(zip(mounts, angles, strict=True)):
            wheel = mount.wheel
            if (found := _ground_under(wheel, position + rotation * (scale * mount.position), up, probe)) is None:
                continue
            heading = rotation * vec3(math.sin(angle), 0, -math.cos(angle))
            tyre = _tyre(simulation, chassis, wheel, found, found.point - center, heading, share)
            tyre.push, tyre.resistance = dt * (weight + stiffness * wheel.compression), resistance
            tyre.room = (wheel._travel - wheel.compression) * dot(found.normal, up) / dt
            tyre.drive = gain / driven if wheel._driven else 0.0
            tyre.brake = LARGEST * mass if self._locks(wheel) else self._brake * self._braking * mass * dt
            touching[index] = tyre, found

        last = simulation.tyres.get(slot, {})
        solve([tyre for tyre, _ in touching.values()], [last.get(index, _AIRBORNE) for index in touching])
        simulation.tyres[slot] = {
            index: (tyre.normal.impulse, tyre.along.impulse, tyre.across.impulse)
            for index, (tyre, _) in touching.items()
        }
        for index, (tyre, found) in touching.items():
            wheel, rolling = mounts[index].wheel, tyre.along.speed()
            locked = self._locks(wheel)
            wheel.load, wheel.slip = tyre.normal.impulse / dt, math.hypot(tyre.across.speed(), rolling * locked)
            wheel.spin = 0.0 if locked else math.degrees(2 * rolling / wheel._diameter)
            push = _press(simulation, tyre, found, share, dt)
            force, torque = force + push, torque + cross(found.point - center, push)
        if touching:
            simulation.forces.each()[slot] = force, torque
        for mount, angle in zip(mounts, angles, strict=True):
            mount.show(angle, scale.y or 1.0, dt)

    def _pull(self, speed: float) -> float:
        """The engine's acceleration, in metres a second squared."""
        left = 1 - speed * math.copysign(1, self._throttle) / self._top_speed
        return self._throttle * self._acceleration * min(max(left / _FADE, 0), 1)

    def _locks(self, wheel: Wheel) -> bool:
        return self._handbrake and not wheel._steer_angle

    def _angle(self, mount: Mount, scale: vec3) -> float:
        """Radians to the right. The inner wheel turns further (Ackermann), or the two would scrub."""
        if not (slope := math.tan(math.radians(mount.wheel._steer_angle * self._steering))):
            return 0.0
        x, _, z = (mount.position - self._pivot) * scale
        return math.atan2(slope, 1 + x * slope / z if z else 1)


def _ground_under(wheel: Wheel, hub: vec3, up: vec3, probe: SpaceQuery) -> Found | None:
    """Also sets the wheel's compression."""
    travel, radius = wheel._travel, wheel._diameter / 2
    found = probe.ray(hub + up * travel, -up, 2 * travel + radius)
    if found is None or not found.distance or abs(facing := dot(found.normal, up)) < _STEEPEST:
        wheel.compression, wheel.load, wheel.slip = -travel, 0.0, 0.0
        return None
    wheel.compression = travel + radius - found.distance
    if facing < 0:  # The back of a triangle.
        found.normal = -found.normal
    return found


def _tyre(
    simulation: Simulation, chassis: Chassis, wheel: Wheel, found: Found, arm: vec3, heading: vec3, share: float
) -> Tyre:
    spec, moving = simulation.specs[found.body], ZERO
    if spec.kind != "static":
        # The ground is solved as if nothing could move it, so a light body counts only in part.
        moving = simulation.bodies[found.body].velocity_at(found.point) * _firmness(simulation, found, share)
    across = glm.normalize(cross(heading, found.normal))
    return Tyre(
        Row(chassis, arm, found.normal, moving),
        Row(chassis, arm, cross(found.normal, across), moving),
        Row(chassis, arm, across, moving),
        math.sqrt(wheel._friction * spec.parts[found.part].friction),
    )


def _firmness(simulation: Simulation, found: Found, share: float) -> float:
    mass = simulation.specs[found.body].mass
    return 1.0 if mass is None else min(mass.mass / share, 1.0)


def _press(simulation: Simulation, tyre: Tyre, found: Found, share: float, dt: float) -> vec3:
    """Apply a tyre's reaction to a dynamic body under it, and return the force on the vehicle."""
    load = tyre.normal.impulse / dt
    grip = (tyre.along.direction * tyre.along.impulse + tyre.across.direction * tyre.across.impulse) / dt
    if (mass := simulation.specs[found.body].mass) is not None:
        push = found.normal * min(load, _HARDEST * mass.mass) + grip * _firmness(simulation, found, share)
        position, rotation = simulation.poses.pose(found.body)
        arm = found.point - position - rotation * mass.center
        simulation.forces.add(found.body, -push, -cross(arm, push))
    return found.normal * load + grip
