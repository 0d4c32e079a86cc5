"""A robot's file, read once and shared by every robot that is made from it."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from pyglm.glm import dvec3

from ancon import App, Asset, AssetError, AssetFile, suggest
from ancon_physics import Collider
from ancon_physics.articulation import LinkJoint
from ancon_robots._files.description import MAX_LINKS, MAX_SHAPES, Description, Inertial, Joint, Link, Mimic
from ancon_robots._files.inertia import ball, inertial_of, with_mass
from ancon_robots._files.mjcf import read_mjcf
from ancon_robots._files.shapes import Shapes
from ancon_robots._files.urdf import read_urdf
from ancon_robots._files.xml import read_xml
from ancon_robots._pose import Z_UP, Pose, X, turn_between
from ancon_scene import Material, Mesh

_log = logging.getLogger("ancon.robots")
_TOKEN_INERTIAL = ball(1e-6, dvec3(), 0.01)  # For a link with no mass, since a body must have some.
_FALLBACK_INERTIAL = ball(1.0, dvec3(), 0.1)
_MIN_MOMENT_RATIO = 1e-6  # The least moment of inertia over the greatest. Files give a rod none about its length.
_MAX_MASS = 1e9  # Kilograms.
_MAX_LISTED_OMISSIONS = 40  # Omissions in one warning.


class Segment(NamedTuple):
    """One rigid body. A link with several joints becomes a chain of segments, and the last takes the link's name."""

    name: str
    parent: int  # -1 for the base.
    origin: Pose  # In the parent's space. The base's is in the space of the robot's entity.
    joint: Joint | None
    number: int  # The index of its joint in `joint_names`, or -1.
    inertial: Inertial
    colliders: tuple[Collider, ...] = ()
    parts: tuple[tuple[Mesh, Material], ...] = ()

    def link_joint(self, first: int) -> LinkJoint:
        """`first` is the articulation's index for the base."""
        joint, parent = self.joint, self.parent + first
        if joint is None:
            return LinkJoint(parent, "fixed", self.origin.single(), Pose().single())
        frame = Pose(joint.anchor, turn_between(X, joint.axis))
        frames = (self.origin @ joint.motion(0) @ frame).single(), frame.single()
        return LinkJoint(
            parent, "prismatic" if joint.slides else "revolute", *frames, joint.limits, joint.damping, joint.armature
        )


class RobotFile(Asset):
    __slots__ = ("fixed", "joints", "link_names", "numbers", "segments")

    fixed: bool
    joints: list[Joint]  # In the file's order. A mimic's leader is no mimic itself.
    link_names: tuple[str, ...]
    numbers: dict[str, int]  # Each segment's index, by name.
    segments: list[Segment]  # Parents first.

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *args: Any, **options: Any) -> Self:
        root = read_xml(file)
        if root.tag not in ("robot", "mujoco"):
            root.fail("begins neither URDF, as <robot> does, nor MJCF, as <mujoco> does. Convert it to one of those.")
        description = read_urdf(root) if root.tag == "robot" else read_mjcf(root)
        _check_size(description)
        self, fixed = cls(), options.get("fixed")
        self.fixed, self.joints = description.fixed if fixed is None else fixed, _with_leaders(description.joints)
        self.segments = _segments(
            description, Shapes(file, app, description.omitted), self.fixed, options.get("visuals", True)
        )
        self.numbers = {segment.name: number for number, segment in enumerate(self.segments)}
        self.link_names = tuple(link.name for link in description.links)
        if len(self.numbers) < len(self.segments):
            raise AssetError(f"{file.path!r} cannot be read: a link is named as another's joint. Leave out the slash.")
        if omitted := list(dict.fromkeys([*description.omitted, *root.unread()])):
            more = f"; and {len(omitted) - _MAX_LISTED_OMISSIONS} more" * (len(omitted) > _MAX_LISTED_OMISSIONS)
            _log.warning(
                "In %r, these are left out: %s%s.", file.path, "; ".join(omitted[:_MAX_LISTED_OMISSIONS]), more
            )
        return self

    def inner_assets(self) -> Mapping[str, Asset]:
        found: dict[str, Asset] = {}
        for segment in self.segments:
            for index, (mesh, material) in enumerate(segment.parts):
                found |= {f"{segment.name}/{index}/mesh": mesh, f"{segment.name}/{index}/material": material}
            found |= {f"{segment.name}/{at}/collider": one.mesh for at, one in enumerate(segment.colliders) if one.mesh}
        return found


def _check_size(description: Description) -> None:
    links = shapes = 0
    for link in description.links:
        links, shapes = (
            links + max(len(link.joints), 1),
            shapes + len(link.visuals) + len(link.collisions) + len(link.weights),
        )
        if links > MAX_LINKS or shapes > MAX_SHAPES:
            link.element.fail(f"is past the limits of {MAX_LINKS} links and {MAX_SHAPES:,} shapes. Split the robot.")


def _with_leaders(joints: list[Joint]) -> list[Joint]:
    by_name: dict[str, Joint] = {}
    for joint in joints:
        if by_name.setdefault(joint.name, joint) is not joint:
            joint.element.fail(f"repeats the name {joint.name!r}. Give each joint its own.")
    for joint in joints:
        for _ in joints:
            if (mimic := joint.mimic) is None:
                break
            if mimic.leader not in by_name:
                hint = suggest(mimic.leader, by_name) or " Name one that is."
                joint.element.fail(f"mimics {mimic.leader!r:.80}, which is no joint that moves.{hint}")
            if (above := by_name[mimic.leader].mimic) is None:
                break
            scale = mimic.multiplier
            joint.mimic = Mimic(above.leader, scale * above.multiplier, scale * above.offset + mimic.offset)
        else:
            joint.element.fail(f"{joint.name!r} mimics a joint that mimics it. Leave one of them free.")
    return joints


def _segments(description: Description, shapes: Shapes, fixed: bool, visuals: bool) -> list[Segment]:
    numbers = {joint.name: number for number, joint in enumerate(description.joints)}
    inertials = _inertials(description, shapes, fixed)
    segments, places = list[Segment](), dict[str | None, int]({None: -1})
    for link in description.links:
        parent, origin = places[link.parent], link.origin if link.parent else Z_UP @ link.origin
        for joint in link.joints[:-1]:
            name = f"{link.name}/{joint.name}"
            segments.append(Segment(name, parent, origin, joint, numbers[joint.name], _TOKEN_INERTIAL))
            parent, origin = len(segments) - 1, Pose()
        last, inertial, static = link.joints[-1] if link.joints else None, inertials[link.name], fixed and parent < 0
        colliders = tuple(one for shape in link.collisions for one in shapes.colliders(shape, static=static))
        parts = tuple(one for shape in link.visuals * visuals for one in shapes.visuals(shape))
        number, places[link.name] = numbers[last.name] if last else -1, len(segments)
        segments.append(Segment(link.name, parent, origin, last, number, inertial, colliders, parts))
    return segments


def _inertials(description: Description, shapes: Shapes, fixed: bool) -> dict[str, Inertial]:
    """Each link's mass and inertia.

    A link may have no mass, as long as whatever each joint moves has some, and so does a free base together with the
    links welded to it.
    """
    inertials, has_mass_below, has_welded_mass = dict[str, Inertial](), set[str | None](), set[str | None]()
    for link in reversed(description.links):
        inertial = _own_inertial(link, shapes, description.omitted)
        needs_mass = (
            link.name not in has_mass_below
            if link.joints
            else not (link.parent or fixed or link.name in has_welded_mass)
        )
        if inertial is None and needs_mass:
            inertial = (
                inertial_of([replace(one, mass=None, density=1000) for one in link.collisions], shapes)
                or _FALLBACK_INERTIAL
            )
            description.omitted.append(f"that {link.name!r} has no mass, so it weighs {inertial.mass:.3g} kg")
        if inertial is not None and inertial.mass > _MAX_MASS:
            link.element.fail(
                f"weighs {inertial.mass:g} kg, and the limit is {_MAX_MASS:g}. Give kilograms and metres."
            )
        if inertial is not None or link.name in has_mass_below:
            has_mass_below.add(link.parent)
        if not link.joints and (inertial is not None or link.name in has_welded_mass):
            has_welded_mass.add(link.parent)
        inertials[link.name] = inertial if inertial and inertial.mass > _TOKEN_INERTIAL.mass else _TOKEN_INERTIAL
    return inertials


def _own_inertial(link: Link, shapes: Shapes, omitted: list[str]) -> Inertial | None:
    inertial = link.inertial or inertial_of(link.weights, shapes)
    if inertial is None or inertial.mass == 0:
        return None
    moments, axes = np.linalg.eigh(inertial.tensor)
    if moments[2] > 0 and moments[0] >= -_MIN_MOMENT_RATIO * moments[2]:
        return inertial._replace(tensor=axes * moments.clip(max(_MIN_MOMENT_RATIO * moments[2], 1e-14), 1e17) @ axes.T)
    omitted += [f"the inertia of {link.name!r}, which no solid has"] * bool(inertial.tensor.any())
    solid = inertial_of(link.collisions, shapes)
    if solid is None:
        return ball(inertial.mass, inertial.center, 0.001)  # A point mass.
    return with_mass(solid, inertial.mass)._replace(center=inertial.center)
