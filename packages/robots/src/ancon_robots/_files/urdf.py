"""URDF, with pybullet's capsules, spherical joints and contact settings."""

import math
from collections import defaultdict

import numpy as np
from pyglm import glm
from pyglm.glm import dvec3

from ancon import suggest
from ancon_robots._files.description import (
    Appearance,
    Description,
    Inertial,
    Joint,
    Link,
    Mimic,
    Shape,
    ball_joints,
    direction,
    vector,
)
from ancon_robots._files.xml import Element
from ancon_robots._pose import Pose, X, Y, Z, turn, turn_between

_JOINTS = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar", "spherical")
_SHAPES = ("box", "sphere", "cylinder", "capsule", "mesh", "plane")
_PLANE = dvec3(200, 200, 1)  # Metres: the slab that stands for an endless plane.


def read_urdf(robot: Element) -> Description:
    robot.skip("name", "version")
    omitted = list[str]()
    paints = {one.text("name", ""): _paint(one) for one in robot.all("material")}
    for link in robot.all("link"):  # A material may be defined where it is first used.
        for material in (visual.first("material") for visual in link.all("visual")):
            if material.children:
                paints.setdefault(material.text("name", ""), _paint(material))
    links: dict[str, Link] = {}
    for element in robot.all("link"):
        link_ = _link(element, paints)
        if links.setdefault(link_.name, link_) is not link_:
            element.fail(f"repeats the name {link_.name!r}. Give each link its own.")
    if not links:
        robot.fail("has no <link>. Add one.")
    joints, floating = list[Joint](), list[Link]()
    for element in robot.all("joint"):
        parent, child = (_named(element.first(end), links) for end in ("parent", "child"))
        if child.parent is not None:
            element.fail(f"gives {child.name!r} a second parent. A robot must be a tree: remove one of its joints.")
        kind = element.choice("type", _JOINTS)
        child.parent, child.origin, child.joints = parent.name, _origin(element), _joints(element, kind, omitted)
        joints += child.joints
        floating += [child] * (kind == "floating")
    ordered = _parents_first(robot, links)
    root = ordered[0]
    if floating == ordered[1:2] != [] and not root.collisions and sum(one.parent == root.name for one in ordered) == 1:
        floating[0].parent = None
        return Description(ordered[1:], joints, False, omitted)
    omitted += [f"the floating joint of {link.name!r}, which is fixed" for link in floating]
    weightless = all(link.inertial is not None and link.inertial.mass == 0 for link in ordered)  # As scenery is.
    return Description(ordered, joints, root.name == "world" or weightless, omitted)


def _named(element: Element, links: dict[str, Link]) -> Link:
    name = element.text("link")
    if name not in links:
        element.fail(f"names the link {name!r:.80}, and there is none.{suggest(name, links) or ' Add it.'}")
    return links[name]


def _parents_first(robot: Element, links: dict[str, Link]) -> list[Link]:
    children = defaultdict[str | None, list[Link]](list)
    for link in links.values():
        children[link.parent].append(link)
    ordered = children[None][:]
    if len(ordered) > 1:
        ordered[1].element.fail(f"{ordered[1].name!r} has no parent, nor has {ordered[0].name!r}. Join them.")
    for link in ordered:
        ordered += children[link.name]
    if len(ordered) < len(links):
        stray = min(links.keys() - {link.name for link in ordered})
        robot.fail(f"has a loop of joints above {stray!r}. A robot must be a tree: remove one of them.")
    return ordered


def _origin(element: Element) -> Pose:
    origin = element.first("origin")
    roll, pitch, yaw = vector(origin, "rpy")
    return Pose(vector(origin, "xyz"), turn(yaw, Z) * turn(pitch, Y) * turn(roll, X))


def _joints(element: Element, kind: str, omitted: list[str]) -> list[Joint]:
    name = element.text("name")
    if kind in ("fixed", "floating"):
        element.skip("axis", "limit", "dynamics")
        return []
    damping = element.first("dynamics").number("damping", 0, least=0)
    if kind == "spherical":
        omitted.append("the ball in spherical joints, each of which is three hinges")
        return ball_joints(element, name, dvec3(), damping, 0)
    axis = direction(element, vector(element.first("axis"), "xyz", (1, 0, 0)))
    if kind == "planar":
        plane = turn_between(Z, axis)
        parts = ("x", True, plane * X), ("y", True, plane * Y), ("angle", False, axis)
        return [Joint(element, f"{name}_{part}", slides, way, damping=damping) for part, slides, way in parts]
    joint, limit = Joint(element, name, kind == "prismatic", axis, damping=damping), element.first("limit")
    # Exporters write 0 for an effort or a velocity that was not filled in, and a lower above the upper for no limits.
    joint.effort, joint.speed = (abs(limit.number(what, 0)) or math.inf for what in ("effort", "velocity"))
    lower, upper = limit.number("lower", 0), limit.number("upper", 0)
    if kind != "continuous" and lower <= upper and ("lower" in limit or "upper" in limit):
        joint.limits = lower, upper
    for mimic in element.all("mimic"):
        joint.mimic = Mimic(mimic.text("joint"), mimic.number("multiplier", 1), mimic.number("offset", 0))
    return [joint]


def _link(element: Element, paints: dict[str, Appearance]) -> Link:
    link, contact = Link(element, element.text("name")), element.first("contact")
    for inertial in element.all("inertial")[:1]:
        pose, inertia = _origin(inertial), inertial.first("inertia")
        tensor = np.array([[inertia.number("i" + "".join(sorted(a + b)), 0) for b in "xyz"] for a in "xyz"])
        axes = np.array(glm.mat3_cast(pose.rotation))
        link.inertial = Inertial(inertial.first("mass").number("value", least=0), pose.position, axes @ tensor @ axes.T)
    for visual in element.all("visual"):
        shape, material = _shape(visual), visual.first("material")
        shape.paint = _paint(material) if material.children else paints.get(material.text("name", ""), Appearance())
        link.visuals.append(shape)
    for collision in element.all("collision"):
        shape = _shape(collision)
        shape.friction = contact.first("lateral_friction").number("value", shape.friction, least=0)
        shape.restitution = min(contact.first("restitution").number("value", 0, least=0), 1)
        shape.concave = "yes" in (collision.text("concave", ""), element.text("concave", ""))
        link.collisions.append(shape)
    return link


def _paint(material: Element) -> Appearance:
    material.skip("name")
    color = material.first("color").numbers("rgba", 3, 4, default=())
    return Appearance((*color, 1.0)[:4] if color else None, material.first("texture").text("filename", ""))


def _shape(element: Element) -> Shape:
    element.skip("name")
    geometry, pose = element.first("geometry"), _origin(element)
    if not geometry.all(*_SHAPES):
        geometry.fail(f"has no shape. Give it one of {', '.join(_SHAPES)}.")
    shape = geometry.first(*_SHAPES)
    if shape.tag == "mesh":
        scale = shape.numbers("scale", 1, 3, 4, default=(1,))[:3]  # One of pybullet's own has a fourth.
        return Shape(shape, "mesh", dvec3(*scale), pose, shape.text("filename"))
    if shape.tag == "box":
        return Shape(shape, "box", vector(shape, "size", None), pose)
    if shape.tag == "plane":
        facing = Pose(rotation=turn_between(Z, direction(shape, vector(shape, "normal", (0, 0, 1)))))
        return Shape(shape, "box", _PLANE, pose @ facing @ Pose(Z * -_PLANE.z / 2))
    width = 2 * shape.number("radius", least=0)
    if shape.tag == "sphere":
        return Shape(shape, "sphere", dvec3(width), pose)
    length = shape.number("length", least=0)
    if shape.tag == "capsule":
        return Shape(shape, "capsule", dvec3(width, width, length + width), pose)
    return Shape(shape, "cylinder", dvec3(width, width, length), pose)
