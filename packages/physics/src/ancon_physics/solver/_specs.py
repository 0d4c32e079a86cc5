"""What passes between the engine and a solver. It is checked, scaled, never changed, and in radians."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ancon import AnyArray, Floats, Rows, quat, vec3

BodyKind: TypeAlias = Literal["static", "kinematic", "dynamic"]
JointKind: TypeAlias = Literal["fixed", "revolute", "spherical", "prismatic", "rope", "spring"]


@dataclass(frozen=True)
class Sphere:
    """A ball about its origin."""

    radius: float


@dataclass(frozen=True)
class Box:
    """A box about its origin."""

    half_size: tuple[float, float, float]


@dataclass(frozen=True)
class Capsule:
    """Everything within `radius` of the segment from `-half_height` to `half_height` along Y."""

    radius: float
    half_height: float


@dataclass(frozen=True)
class Cylinder:
    """A cylinder from `-half_height` to `half_height` along Y."""

    radius: float
    half_height: float


@dataclass(frozen=True, eq=False)
class Hull:
    """A convex solid: (n, 3) corners, and (m, 3) uint32 faces that are anticlockwise from outside."""

    points: Floats
    triangles: AnyArray


@dataclass(frozen=True, eq=False)
class TriMesh:
    """A surface that is solid from both sides, and never on a dynamic body. Height fields arrive as these.

    Equal points are merged, so neighbours share their indices, and no triangle is without area.
    """

    points: Floats
    triangles: AnyArray


Shape: TypeAlias = Sphere | Box | Capsule | Cylinder | Hull | TriMesh


class Part(NamedTuple):
    """A collider, placed in its body's frame. Two frictions meet as their geometric mean; the higher bounce wins."""

    shape: Shape
    position: vec3
    rotation: quat
    friction: float
    restitution: float
    sensor: bool
    """A solver leaves such parts out: the engine finds what they overlap."""


class Mass(NamedTuple):
    """A body's mass, its centre in the body's frame, and its moments of inertia about the axes of `axes`."""

    mass: float
    center: vec3
    inertia: vec3
    axes: quat


class BodySpec(NamedTuple):
    """All of a body but its pose and velocity."""

    kind: BodyKind
    parts: tuple[Part, ...]
    mass: Mass | None
    """None unless it is dynamic."""
    layer: int
    """One bit. Two bodies collide if each one's `layer` is in the other's `mask`."""
    mask: int
    gravity_scale: float
    linear_damping: float
    """Velocity falls by a factor of e in `1 / damping` seconds."""
    angular_damping: float
    free_translation: vec3
    """1 for each of the world's axes along which it may move, and 0 for each that is locked."""
    free_rotation: vec3
    ccd: bool
    can_sleep: bool
    watched: bool
    """Whether a script listens to it, so that `Solver.touching` must report it."""


class JointSpec(NamedTuple):
    """A joint between a frame on `body` and one on `other`, or in the world if that is None.

    The two frames coincide at position zero, and X is the axis. Positions and speeds are those of
    `body` relative to `other`. At least one of the two is dynamic.
    """

    kind: JointKind
    body: int
    anchor: vec3
    frame: quat
    other: int | None
    other_anchor: vec3
    other_frame: quat
    contacts_enabled: bool
    limits: tuple[float, float] | None
    """About or along X, for revolute, prismatic and spherical joints."""
    swing: float | None
    """The greatest angle between a spherical joint's two X axes."""
    motor_speed: float | None
    motor_force: float
    length: float
    """The longest that a rope gets, or a spring's length at rest."""
    stiffness: float
    damping: float


class Motion(NamedTuple):
    """The bodies that a step moved: (n,) numbers, (n, 3) positions and (n, 4) rotations as w, x, y, z."""

    bodies: Rows
    positions: AnyArray
    rotations: AnyArray


class Contact(NamedTuple):
    """Where two bodies touch, the unit normal towards the first, and the last step's impulse along it."""

    point: vec3
    normal: vec3
    impulse: float
