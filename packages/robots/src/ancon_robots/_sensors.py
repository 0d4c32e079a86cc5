"""A lidar and an inertial measurement unit."""

from functools import lru_cache

import numpy as np
from pyglm import glm

from ancon import (
    ZERO,
    ArgumentError,
    ArrayLike,
    Component,
    Entity,
    Floats,
    LayerMask,
    LayersLike,
    check,
    engine_hook,
    freeze,
    quat,
    vec3,
)
from ancon_physics import Physics, RayHits, RigidBody
from ancon_robots._robot import Robot

MAX_RAYS = 2**18  # 128 rows of 2,048, as the largest real ones have.


def _pitches(value: object, what: str) -> tuple[float, ...]:
    pitches = check.array(value, what, (None,), np.float64)
    if not (1 <= len(pitches) <= 128 and np.abs(pitches).max() <= 90):
        raise ArgumentError(f"{what} must be from 1 to 128 angles, each from -90 to 90 degrees, not {pitches}.")
    return tuple(pitches.tolist())


class Lidar(Component):
    """Measures the distances to colliders when it is asked, in fans about its entity's Y, centred on its forward.

    It sees through the robot that it is on, or else through the body that it is on.
    """

    __slots__ = ("_fov", "_layers", "_max_distance", "_pitches", "_rays")
    plugin = "physics"

    rays = check.Field(check.integer, least=1, most=MAX_RAYS // 128)
    """The number of rays in each fan, from right to left. Each is in the middle of its share of `fov`."""
    fov = check.Field(check.number, above=0, most=360)
    """Degrees across a fan."""
    pitches = check.Field(_pitches)
    """Degrees above level, for each fan."""
    max_distance = check.Field(check.number, above=0)
    """Metres."""
    layers = check.Field(check.optional(LayerMask.of))
    """If set, the only layers that it sees."""

    def __init__(
        self,
        rays: int = 360,
        *,
        fov: float = 360.0,
        pitches: ArrayLike = (0.0,),
        max_distance: float = 30.0,
        layers: LayersLike | None = None,
    ) -> None:
        self.rays, self.fov, self.pitches, self.max_distance, self.layers = rays, fov, pitches, max_distance, layers

    def scan(self) -> RayHits:
        """What each ray meets now, one fan after another. A miss has an infinite distance, and NaN for its point."""
        position, rotation = _true_pose(self.entity)
        directions = _fans(self.rays, self.fov, self.pitches) @ np.array(glm.mat3_cast(rotation)).T
        carrier = (
            self.entity.get_in_parent(Robot, include_inactive=True) or self.entity.get_in_parent(RigidBody) or self
        )
        hits = self.app[Physics].raycast_many(
            position, directions, self.max_distance, layers=self.layers, ignore=carrier.entity
        )
        return hits._replace(points=freeze(np.where(hits.hit[:, None], hits.points, np.float32(np.nan))))


@lru_cache(maxsize=16)
def _fans(rays: int, fov: float, pitches: tuple[float, ...]) -> Floats:
    yaw, pitch = np.meshgrid(np.radians(((np.arange(rays) + 0.5) / rays - 0.5) * fov), np.radians(pitches))
    directions = -np.sin(yaw) * np.cos(pitch), np.sin(pitch), -np.cos(yaw) * np.cos(pitch)
    return np.stack(directions, axis=-1).reshape(-1, 3).astype(np.float32)


class Imu(Component):
    """An accelerometer and a gyroscope on the body of its entity or an ancestor, read after each fixed step.

    Readings are in its entity's own axes, and have no noise.
    """

    __slots__ = ("_acceleration", "_angular_velocity", "_before")
    plugin = "robots"

    acceleration = check.Field(check.vec3)
    """Metres a second squared over the last step, as it is felt: 9.81 upwards at rest, and zero in free fall."""
    angular_velocity = check.Field(check.vec3)
    """Degrees a second."""

    def __init__(self) -> None:
        self.acceleration = self.angular_velocity = ZERO
        self._before: vec3 | None = None

    @engine_hook
    def on_enable(self) -> None:
        self.app[Imus].running[id(self)] = self

    @engine_hook
    def on_disable(self) -> None:
        del self.app[Imus].running[id(self)]

    def _motion(self) -> tuple[vec3, vec3, quat]:
        body, (position, rotation) = self.entity.get_in_parent(RigidBody), _true_pose(self.entity)
        return (ZERO, ZERO, rotation) if body is None else (body.velocity_at(position), body.angular_velocity, rotation)


class Imus:
    """The enabled IMUs.

    Velocities are recorded just before the step, so one that the game assigns is not read as a jolt.
    """

    plugin = "robots"

    def __init__(self, physics: Physics) -> None:
        self.running: dict[int, Imu] = {}
        self._physics = physics

    def note(self, _dt: float) -> None:
        for imu in self.running.values():
            imu._before = imu._motion()[0]

    def read(self, dt: float) -> None:
        for imu in self.running.values():
            velocity, spin, rotation = imu._motion()
            change, back = ZERO if imu._before is None else velocity - imu._before, glm.conjugate(rotation)
            imu.acceleration, imu.angular_velocity = back * (change / dt - self._physics.gravity), back * spin
            imu._before = None


def _true_pose(entity: Entity) -> tuple[vec3, quat]:
    """An entity's pose according to its rigid body, since its transform may be interpolated."""
    position, rotation = +entity.transform.world_position, quat(entity.transform.world_rotation)
    if (body := entity.get_in_parent(RigidBody)) is None:
        return position, rotation
    ahead = quat(body.rotation) * glm.conjugate(quat(body.transform.world_rotation))
    return body.position + ahead * (position - body.transform.world_position), ahead * rotation
