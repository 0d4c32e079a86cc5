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
    """Metres."""


@dataclass(frozen=True)
class Box:
    """A box about its origin."""

    half_size: tuple[float, float, float]
    """Metres from its middle to its faces."""


@dataclass(frozen=True)
class Capsule:
    """Everything within `radius` of the segment from `-half_height` to `half_height` along Y."""

    radius: float
    """Metres."""
    half_height: float
    """Metres, without the cap."""


@dataclass(frozen=True)
class Cylinder:
    """A cylinder from `-half_height` to `half_height` along Y."""

    radius: float
    """Metres."""
    half_height: float
    """Metres."""


@dataclass(frozen=True, eq=False)
class Hull:
    """A convex solid: (n, 3) corners, and (m, 3) uint32 faces that are anticlockwise from outside."""

    points: Floats
    """(n, 3), in metres."""
    triangles: AnyArray
    """(m, 3) indices of points."""


@dataclass(frozen=True, eq=False)
class TriMesh:
    """A surface that is solid from both sides, and never on a dynamic body. Height fields arrive as these.

    Equal points are merged, so neighbours share their indices, and no triangle is without area.
    """

    points: Floats
    """(n, 3), in metres."""
    triangles: AnyArray
    """(m, 3) indices of points."""


Shape: TypeAlias = Sphere | Box | Capsule | Cylinder | Hull | TriMesh
"""Any shape that a solver is given."""


class Part(NamedTuple):
    """A collider, placed in its body's frame. Two frictions meet as their geometric mean; the higher bounce wins."""

    shape: Shape
    """At the body's scale."""
    position: vec3
    """Metres, in the body's frame."""
    rotation: quat
    """In the body's frame."""
    friction: float
    """From 0."""
    restitution: float
    """From 0 to 1."""
    sensor: bool
    """A solver leaves such parts out: the engine finds what they overlap."""


class Mass(NamedTuple):
    """A body's mass, its centre in the body's frame, and its moments of inertia about the axes of `axes`."""

    mass: float
    """Kilograms."""
    center: vec3
    """Metres, in the body's frame."""
    inertia: vec3
    """Kilogram square metres."""
    axes: quat
    """The principal axes, in the body's frame."""


class BodySpec(NamedTuple):
    """All of a body but its pose and velocity."""

    kind: BodyKind
    """"static", "kinematic" or "dynamic"."""
    parts: tuple[Part, ...]
    """Its colliders, in order. A convex decomposition is several hulls."""
    mass: Mass | None
    """None unless it is dynamic."""
    layer: int
    """One bit. Two bodies collide if each one's `layer` is in the other's `mask`."""
    mask: int
    """The layers that it meets, as 32 bits."""
    gravity_scale: float
    """A multiplier on gravity."""
    linear_damping: float
    """Velocity falls by a factor of e in `1 / damping` seconds."""
    angular_damping: float
    """Angular velocity falls by a factor of e in `1 / damping` seconds."""
    free_translation: vec3
    """1 for each of the world's axes along which it may move, and 0 for each that is locked."""
    free_rotation: vec3
    """1 for each of the world's axes about which it may rotate, and 0 for each that is locked."""
    ccd: bool
    """Continuous collision detection: whether it is swept along its path."""
    can_sleep: bool
    """Whether it may stop being simulated at rest."""
    watched: bool
    """Whether a script listens to it, so that `Solver.touching` must report it."""


class JointSpec(NamedTuple):
    """A joint between a frame on `body` and one on `other`, or in the world if that is None.

    The two frames coincide at position zero, and X is the axis. Positions and speeds are those of
    `body` relative to `other`. At least one of the two is dynamic.
    """

    kind: JointKind
    """Which of the six joint types it is."""
    body: int
    """The number of the joint's own body."""
    anchor: vec3
    """Metres, in that body's space."""
    frame: quat
    """The rotation from X to the axis, in that body's space."""
    other: int | None
    """The number of the other body, or None."""
    other_anchor: vec3
    """Metres, in the other's space or the world."""
    other_frame: quat
    """The rotation from X to the axis, in the other's space or the world."""
    contacts_enabled: bool
    """Whether the two bodies still collide."""
    limits: tuple[float, float] | None
    """Radians about or metres along X, for revolute, prismatic and spherical joints."""
    swing: float | None
    """The most radians between a spherical joint's two X axes."""
    motor_speed: float | None
    """Radians or metres a second, or None for no motor."""
    motor_force: float
    """The motor's most newton-metres or newtons."""
    length: float
    """The longest that a rope gets, or a spring's length at rest."""
    stiffness: float
    """A spring's newtons a metre."""
    damping: float
    """A spring's newtons for each metre a second."""


class Motion(NamedTuple):
    """The bodies that a step moved: (n,) numbers, (n, 3) positions and (n, 4) rotations as w, x, y, z."""

    bodies: Rows
    """(n,) numbers."""
    positions: AnyArray
    """(n, 3), in metres."""
    rotations: AnyArray
    """(n, 4), in the order w, x, y, z."""


class Contact(NamedTuple):
    """Where two bodies touch, the unit normal towards the first, and the last step's impulse along it."""

    point: vec3
    """In world space."""
    normal: vec3
    """A unit vector towards the first body."""
    impulse: float
    """Newton-seconds."""
