"""A robot as its file has it: Z up, in radians. Both readers make this."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pyglm import glm
from pyglm.glm import dvec3

from ancon import AnyArray
from ancon_robots._files.xml import Element
from ancon_robots._pose import Pose, X, Y, Z, turn

MAX_LINKS = 256  # A step's cost grows with the cube of the joints.
MAX_SHAPES = 4096
_MAX_LENGTH = 1e6  # Metres.


class Appearance(NamedTuple):
    color: tuple[float, ...] | None = None  # sRGB with alpha.
    texture: str = ""


@dataclass
class Shape:
    element: Element
    kind: Literal["box", "sphere", "cylinder", "capsule", "mesh"]
    size: dvec3  # In full, with a cylinder or capsule along Z. For a mesh, its scale.
    pose: Pose
    path: str = ""
    paint: Appearance = Appearance()  # noqa: RUF009
    friction: float = 0.5
    restitution: float = 0.0
    concave: bool = False
    mass: float | None = None
    density: float = 1000.0


class Inertial(NamedTuple):
    mass: float
    center: dvec3
    tensor: AnyArray  # (3, 3), about the centre, along the link's axes.


class Mimic(NamedTuple):
    leader: str
    multiplier: float
    offset: float


@dataclass
class Joint:
    """A joint that moves its link about or along `axis` through `anchor`, both in the link's space."""

    element: Element
    name: str
    slides: bool
    axis: dvec3
    anchor: dvec3 = field(default_factory=dvec3)
    rest: float = 0.0  # The position at which the link is at its origin.
    limits: tuple[float, float] | None = None
    effort: float = math.inf
    speed: float = math.inf
    damping: float = 0.0
    armature: float = 0.0
    mimic: Mimic | None = None

    def motion(self, position: float) -> Pose:
        if self.slides:
            return Pose(self.axis * (position - self.rest))
        rotation = turn(position - self.rest, self.axis)
        return Pose(self.anchor - rotation * self.anchor, rotation)


@dataclass
class Link:
    element: Element
    name: str
    parent: str | None = None
    origin: Pose = Pose()  # noqa: RUF009  In the parent's space.
    joints: list[Joint] = field(default_factory=list)  # Applied in turn. None welds it to its parent.
    inertial: Inertial | None = None
    weights: list[Shape] = field(default_factory=list)  # The shapes that give its mass, if it has no `inertial`.
    visuals: list[Shape] = field(default_factory=list)
    collisions: list[Shape] = field(default_factory=list)


class Description(NamedTuple):
    links: list[Link]  # Parents first.
    joints: list[Joint]  # In the file's order.
    fixed: bool  # Whether the file says that its base is fixed.
    omitted: list[str]


def vector(element: Element, name: str, default: tuple[float, ...] | None = (0, 0, 0)) -> dvec3:
    values = element.numbers(name, 3, default=default)
    if max(map(abs, values)) > _MAX_LENGTH:
        element.fail(f"has {name} beyond {_MAX_LENGTH:g}. Lengths are in metres.")
    return dvec3(*values)


def direction(element: Element, values: dvec3) -> dvec3:
    if glm.length(values) < 1e-9:
        element.fail("has an axis of zero. Give it a direction, such as 0 0 1.")
    return glm.normalize(values)


def ball_joints(element: Element, name: str, anchor: dvec3, damping: float, armature: float) -> list[Joint]:
    """A ball joint as three hinges. A little armature keeps the solver stable in gimbal lock."""
    return [
        Joint(element, f"{name}_{letter}", False, axis, anchor, damping=damping, armature=max(armature, 1e-4))
        for letter, axis in zip("xyz", (X, Y, Z), strict=True)
    ]
