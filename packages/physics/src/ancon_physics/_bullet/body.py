"""One of our bodies in Bullet, which lacks kinematic bodies, axis locks and gravity scales."""

import math

from pyglm import glm

from ancon import ONE, ZERO, quat, vec3
from ancon_physics._bullet.client import TONNES, BulletClient, placed_at, signed, xyzw
from ancon_physics._engine.dynamics import kick, velocity_between
from ancon_physics.solver import BodySpec, Box, Cylinder, Hull, Shape, TriMesh

_IMMOVABLE = 1e9  # Tonnes: a kinematic body's mass while it moves.
_STIFF = 1e6  # What a mass or a moment is multiplied by where it is locked.
_BEVEL = 0.01  # Metres taken off sharp edges, which would otherwise snag on the seams of meshes.
_AXES = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)


class Body:
    """A body in Bullet. `center` and `turn` are the pose of its first piece, as of the last step."""

    def __init__(self, client: BulletClient, spec: BodySpec, position: vec3, rotation: quat) -> None:
        self.client, self.spec = client, spec
        self.dynamic = spec.kind == "dynamic"
        self.asleep = False
        self.locked = self.dynamic and (spec.free_translation != ONE or spec.free_rotation != ONE)
        self.state: object = None  # Its pose as pybullet last gave it.
        solid = [part for part in spec.parts if not part.sensor]
        self.solid = bool(solid)
        if spec.mass is None:
            self.mass = 0.0
            self.pieces = client.fixed_pieces(solid, _IMMOVABLE * (spec.kind == "kinematic"), (position, rotation))
        else:
            self.mass = spec.mass.mass * TONNES * (_STIFF if spec.free_translation == ZERO else 1)
            self.pieces = [client.moving_piece(solid, self.mass, spec.mass, (position, rotation))]
        self.id = self.pieces[0].id
        for piece in self.pieces:
            client.setCollisionFilterGroupMask(piece.id, -1, signed(spec.layer), signed(spec.mask * self.solid))
        self.place(position, rotation)
        if spec.kind == "kinematic":
            self.halt()
        if self.dynamic:
            if len(solid) == 1 and isinstance(solid[0].shape, Box | Cylinder):
                client.changeDynamics(self.id, -1, collisionMargin=min(_BEVEL, _inner_radius(solid[0].shape) / 10))
            swept = _inner_radius(solid[0].shape) * 0.9 if spec.ccd and solid else 0
            client.changeDynamics(
                self.id,
                -1,
                linearDamping=1 - math.exp(-spec.linear_damping),
                angularDamping=1 - math.exp(-spec.angular_damping),
                ccdSweptSphereRadius=swept,
                activationState=client.ACTIVATION_STATE_ENABLE_SLEEPING,
            )
            self.wake()

    def pose(self) -> tuple[vec3, quat]:
        """The pose of the engine body's origin."""
        rotation = self.turn * glm.conjugate(self.pieces[0].rotation)
        return self.center - rotation * self.pieces[0].position, rotation

    def place(self, position: vec3, rotation: quat) -> None:
        """Teleport the body, which also stops it."""
        for piece in reversed(self.pieces):
            self.center, self.turn = placed_at(piece, position, rotation)
            self.client.resetBasePositionAndOrientation(piece.id, tuple(self.center), xyzw(self.turn))
        if self.dynamic:
            self.client.changeDynamics(self.id, -1, mass=self.mass, localInertiaDiagonal=self._inertia())

    def _inertia(self) -> list[float]:
        """The inertia about the piece's axes. Axes that stay along a locked world axis get a huge value."""
        assert self.spec.mass is not None
        free, moments = self.spec.free_rotation, []
        for axis in _AXES:
            along = glm.conjugate(self.spec.mass.axes) * (self.pieces[0].rotation * axis)
            held = sum(free) <= 1 and abs(glm.dot(self.turn * axis, free)) < 1e-3
            moments.append(glm.dot(along * along, self.spec.mass.inertia) * TONNES * (_STIFF if held else 1))
        return moments

    def velocity(self) -> tuple[vec3, vec3]:
        linear, angular = self.client.getBaseVelocity(self.id)
        return vec3(*linear), vec3(*angular)

    def set_velocity(self, linear: vec3, angular: vec3) -> None:
        self.client.resetBaseVelocity(self.id, tuple(linear), tuple(angular))

    def velocity_at(self, point: vec3, velocity: tuple[vec3, vec3] | None = None) -> vec3:
        linear, angular = velocity or self.velocity()
        return linear + glm.cross(angular, point - self.center)

    def response(self, impulse: vec3, point: vec3) -> tuple[vec3, vec3]:
        """What an impulse would add to its velocities."""
        if not self.dynamic or self.asleep:
            return vec3(), vec3()
        return kick(self.spec, self.pose()[1], impulse, glm.cross(point - self.center, impulse))

    def add_velocity(self, linear: vec3, angular: vec3) -> None:
        if self.dynamic and not self.asleep:
            before = self.velocity()
            self.set_velocity(before[0] + linear, before[1] + angular)

    def wake(self) -> None:
        if self.dynamic:
            client, self.asleep = self.client, False
            state = client.ACTIVATION_STATE_WAKE_UP if self.spec.can_sleep else client.ACTIVATION_STATE_DISABLE_SLEEPING
            client.changeDynamics(self.id, -1, activationState=state)

    def sleep(self) -> None:
        self.set_velocity(ZERO, ZERO)
        if self.spec.can_sleep:
            self.client.changeDynamics(self.id, -1, activationState=self.client.ACTIVATION_STATE_SLEEP)
            self.asleep = True

    def drive(self, position: vec3, rotation: quat, dt: float) -> None:
        """Move a kinematic body to a target. It is given a mass, since only then does its velocity carry riders."""
        now = self.pose()
        for piece in self.pieces:
            linear, angular = velocity_between(placed_at(piece, *now), placed_at(piece, position, rotation), dt)
            self.client.changeDynamics(
                piece.id,
                -1,
                mass=_IMMOVABLE,
                localInertiaDiagonal=(_IMMOVABLE * _STIFF,) * 3,
                activationState=self.client.ACTIVATION_STATE_DISABLE_SLEEPING,
            )
            self.client.resetBaseVelocity(piece.id, tuple(linear), tuple(angular))
        self.mass = _IMMOVABLE

    def halt(self) -> None:
        self.mass = 0.0
        for piece in self.pieces:
            self.client.changeDynamics(piece.id, -1, mass=0)

    def offset_gravity(self, gravity: vec3) -> None:
        """Apply the gravity scale as a force, since Bullet gives every body the same gravity."""
        share = self.spec.free_translation * self.spec.gravity_scale - 1 if self.dynamic else -ONE
        force = [part * pull * self.mass for part, pull in zip(tuple(share), tuple(gravity), strict=True)]
        for piece in self.pieces:
            center = self.client.getBasePositionAndOrientation(piece.id)[0]
            self.client.applyExternalForce(piece.id, -1, force, center, self.client.WORLD_FRAME)

    def keep_locks(self, center: vec3, turn: quat) -> None:
        """Undo the last step's motion along locked axes, given the pose before it."""
        free, turning = self.spec.free_translation, self.spec.free_rotation
        linear, angular = self.velocity()
        spun = velocity_between((center, turn), (center, self.turn), 1)[1] * turning
        angle = glm.length(spun)
        self.center = center + (self.center - center) * free
        self.turn = glm.normalize(glm.angleAxis(angle, spun / angle) * turn) if angle > 0 else turn
        self.client.resetBasePositionAndOrientation(self.id, tuple(self.center), xyzw(self.turn))
        self.set_velocity(linear * free, angular * turning)
        self.state = self.client.getBasePositionAndOrientation(self.id)

    def neighbours(self, margin: float) -> set[int]:
        """The pieces whose boxes are within `margin` of its own."""
        found: set[int] = set()
        for piece in self.pieces if self.solid else ():
            least, most = self.client.getAABB(piece.id)
            box = [side - margin for side in least], [side + margin for side in most]
            found.update(other for other, _ in self.client.getOverlappingObjects(*box) or ())
        return found


def push_apart(first: Body, at: vec3, second: Body, other_at: vec3, impulse: vec3) -> None:
    first.add_velocity(*first.response(impulse, at))
    second.add_velocity(*second.response(-impulse, other_at))


def give(first: Body, at: vec3, second: Body, other_at: vec3, direction: vec3) -> float:
    """How much a unit of `push_apart` along `direction` changes the speed between the two points."""
    ends = (first, at), (second, other_at)
    return sum(glm.dot(body.velocity_at(point, body.response(direction, point)), direction) for body, point in ends)


def _inner_radius(shape: Shape) -> float:
    if isinstance(shape, Hull | TriMesh):
        return float((shape.points.max(axis=0) - shape.points.min(axis=0)).min()) / 4
    if isinstance(shape, Box):
        return min(shape.half_size)
    return min(shape.radius, shape.half_height) if isinstance(shape, Cylinder) else shape.radius
