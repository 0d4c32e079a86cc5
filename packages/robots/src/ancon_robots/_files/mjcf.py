"""The part of MJCF that describes one robot: bodies, joints, geoms, defaults, and what limits its actuators."""

import math
import posixpath
from dataclasses import replace

import numpy as np
from pyglm import glm
from pyglm.glm import dquat, dvec3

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
from ancon_robots._files.paths import find_file
from ancon_robots._files.xml import MAX_DEPTH, MAX_ELEMENTS, Element, read_xml
from ancon_robots._pose import Pose, X, Y, Z, turn, turn_between

MAX_INCLUDES = 32
_GEOMS = ("sphere", "capsule", "cylinder", "box", "ellipsoid", "mesh", "plane", "hfield", "sdf")
_ACTUATORS = ("motor", "position", "velocity", "general")
_SWITCH = ("auto", "true", "false")
_FIRST_HIDDEN_GROUP = 3  # MuJoCo's viewer leaves out geoms of this group and above.


def read_mjcf(root: Element) -> Description:
    _include(root)
    return _Reader(root).read()


def _include(root: Element) -> None:
    """Put each included file's content in its place. As in MuJoCo, none may come twice."""
    seen, waiting = {root.file}, [(root, 1)]
    for element, depth in waiting:
        at = 0
        while at < len(element.children):
            child = element.children[at]
            if child.tag != "include":
                waiting.append((child, depth + 1))
                at += 1
                continue
            file = find_file(child, child.text("file"), root.file, child.file)
            if file in seen or len(seen) > MAX_INCLUDES:
                child.fail(f"brings in {file.path!r}. Include each file once, and at most {MAX_INCLUDES} in all.")
            seen.add(file)
            element.children[at : at + 1] = read_xml(file).children
        if len(waiting) > MAX_ELEMENTS or depth > MAX_DEPTH:
            element.fail(f"is past the limits of {MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep. Split the robot.")


class _Reader:
    def __init__(self, root: Element) -> None:
        self._root = root
        root.skip("model", "size", "statistic", "visual", "custom")  # Memory sizes, and its viewer's settings.
        compiler = root.first("compiler")
        for other in root.all("compiler")[1:]:
            other.inherit(compiler)
            compiler.skip(*compiler._attributes)
            compiler = other
        compiler.skip("autolimits", "texturedir", "balanceinertia", "discardvisual", "fusestatic")
        self._angle = math.pi / 180 if compiler.choice("angle", ("degree", "radian"), "degree") == "degree" else 1.0
        self._global = compiler.choice("coordinate", ("local", "global"), "local") == "global"
        self._from_geoms = compiler.choice("inertiafromgeom", _SWITCH, "auto")
        self._folder = compiler.text("meshdir", compiler.text("assetdir", ""))
        self._strip = compiler.choice("strippath", _SWITCH, "false") == "true"
        self._order = compiler.text("eulerseq", "xyz")
        if len(self._order) != 3 or set(self._order.lower()) - set("xyz"):
            compiler.fail(f"has the eulerseq {self._order!r:.20}. Give three of x, y and z.")
        self._classes: dict[str, dict[str, Element]] = {"main": {}}
        for default in root.all("default"):
            self._read_defaults(default, "main")
        assets = [one for section in root.all("asset") for one in section.all("mesh", "material")]
        self._assets = {(one.tag, _asset_name(one)): self._with_defaults(one, "main") for one in assets}
        self._links: dict[str, Link] = {}
        self._joints: list[Joint] = []
        self._omitted: list[str] = []

    def read(self) -> Description:
        worlds = self._root.all("worldbody")
        free = [one for world in worlds for one in world.children if one.tag == "body" and self._is_free(one)]
        if free and next(one for world in worlds for one in world.children if one.tag == "body") is free[0]:
            free[0]._used = True
            self._body(free[0], None, "main", Pose())
        else:
            base = self._links["world"] = Link(self._root, "world")
            for world in worlds:
                self._geoms(world, base, "main", Pose())
                world.children = [one for one in world.children if one not in free]
                for body in world.all("body"):
                    self._body(body, base, "main", Pose())
            self._omitted += ["its loose bodies"] * bool(free)
            if len(self._links) == 1 and not (base.visuals or base.collisions):
                self._root.fail("has no <body> in a <worldbody>. Add one, or load the file that includes this one.")
        self._actuators()
        self._equalities()
        return Description(list(self._links.values()), self._joints, "world" in self._links, self._omitted)

    # Defaults

    def _read_defaults(self, default: Element, above: str) -> None:
        name = default.text("class", "main")
        own = self._classes[name] = dict(self._classes[above])
        for element in default.children:
            if element.tag != "default":
                key = "actuator" if element.tag in _ACTUATORS else element.tag
                if key in own:
                    element.inherit(own[key])
                own[key] = element
        default.skip(*{one.tag for one in default.children} - {"default"})  # They count where they are used.
        for inner in default.all("default"):
            self._read_defaults(inner, name)

    def _with_defaults(self, element: Element, inherited: str) -> Element:
        name = element.text("class", inherited)
        if name not in self._classes:
            element.fail(f"has the class {name!r:.80}, and there is none.{suggest(name, self._classes) or ' Add it.'}")
        if defaults := self._classes[name].get("actuator" if element.tag in _ACTUATORS else element.tag):
            element.inherit(defaults)
        return element

    # Bodies

    def _is_free(self, body: Element) -> bool:
        joints = (
            self._with_defaults(one, body.text("childclass", "main")) for one in body.children if one.tag == "joint"
        )
        return any(one.tag == "freejoint" for one in body.children) or any(
            one.text("type", "") == "free" for one in joints
        )

    def _body(self, element: Element, parent: Link | None, inherited: str, above: Pose) -> None:
        """`above` undoes the parent's pose, in a file whose coordinates are global."""
        link = Link(element, element.text("name", f"body{len(self._links)}"), parent.name if parent else None)
        if self._links.setdefault(link.name, link) is not link:
            element.fail(f"repeats the name {link.name!r}. Give each body its own.")
        inherited, pose = element.text("childclass", inherited), self._pose(element)
        link.origin, frame = above @ pose, pose.inverse() if self._global else Pose()
        for joint in element.all("joint", "freejoint"):
            if joint.tag == "joint" and self._with_defaults(joint, inherited).text("type", "") != "free":
                link.joints += self._joint(joint, frame)
            elif parent is None:
                joint.skip("name", "pos", "axis", "limited", "range")
            else:
                joint.fail("is free, which only a body in <worldbody> can be. Move that body there.")
        self._geoms(element, link, inherited, frame)
        for inertial in element.all("inertial"):
            found = self._inertial(inertial, frame)
            link.inertial = None if self._from_geoms == "true" else found
        for child in element.all("body"):
            self._body(child, link, inherited, frame)

    def _pose(self, element: Element) -> Pose:
        rotation = dquat()
        if "axisangle" in element:
            *axis, angle = element.numbers("axisangle", 4)
            rotation = turn(angle * self._angle, direction(element, dvec3(*axis)))
        elif "euler" in element:
            for letter, angle in zip(self._order, vector(element, "euler"), strict=True):
                step = turn(angle * self._angle, (X, Y, Z)["xyz".index(letter.lower())])
                rotation = rotation * step if letter.islower() else step * rotation
        elif "xyaxes" in element:
            axes = element.numbers("xyaxes", 6)
            x = direction(element, dvec3(*axes[:3]))
            z = direction(element, glm.cross(x, dvec3(*axes[3:])))
            rotation = glm.quatLookAt(-z, glm.cross(z, x))
        elif "zaxis" in element:
            rotation = turn_between(Z, direction(element, vector(element, "zaxis")))
        elif "quat" in element:
            if glm.length(given := dquat(*element.numbers("quat", 4))) < 1e-9:
                element.fail("has a quat of zero. For no turn, give 1 0 0 0.")
            rotation = glm.normalize(given)
        element.skip("quat", "euler")  # An orientation from a default class yields to the element's own.
        return Pose(vector(element, "pos"), rotation)

    def _inertial(self, element: Element, frame: Pose) -> Inertial:
        if "fullinertia" in element:
            xx, yy, zz, xy, xz, yz = element.numbers("fullinertia", 6)
            tensor = np.array(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))
        else:
            tensor = np.diag(element.numbers("diaginertia", 3, default=(0, 0, 0)))
        pose = frame @ self._pose(element)
        axes = np.array(glm.mat3_cast(pose.rotation))
        return Inertial(element.number("mass", least=0), pose.position, axes @ tensor @ axes.T)

    def _joint(self, element: Element, frame: Pose) -> list[Joint]:
        name, kind = (
            element.text("name", f"joint{len(self._joints)}"),
            element.choice("type", ("hinge", "slide", "ball"), "hinge"),
        )
        anchor = frame.point(vector(element, "pos"))
        damping, armature = element.number("damping", 0, least=0), element.number("armature", 0, least=0)
        if kind == "ball":
            self._omitted.append("the ball in ball joints, each of which is three hinges")
            joints = ball_joints(element, name, anchor, damping, armature)
        else:
            axis, unit = direction(element, vector(element, "axis", (0, 0, 1))), 1 if kind == "slide" else self._angle
            joint = Joint(
                element, name, kind == "slide", frame.rotation * axis, anchor, element.number("ref", 0) * unit
            )
            joint.damping, joint.armature, joints = damping, armature, [joint]
            if limits := _range(element, "range", "limited"):
                joint.limits = limits[0] * unit, limits[1] * unit
            if forces := _range(element, "actuatorfrcrange", "actuatorfrclimited"):
                joint.effort = max(map(abs, forces))
        self._joints += joints
        return joints

    # Geoms

    def _geoms(self, body: Element, link: Link, inherited: str, frame: Pose) -> None:
        for geom in body.all("geom"):
            kind = self._with_defaults(geom, inherited).choice("type", _GEOMS, "sphere")
            if kind in ("plane", "hfield", "sdf"):
                self._omitted.append(f"its {kind} geoms")
                geom.skip(*geom._attributes)
                continue
            geom.skip("name", "user")
            shape = self._shape(geom, kind)
            shape.pose = frame @ shape.pose
            shape.friction = max(geom.numbers("friction", 1, 2, 3, default=(1,))[0], 0)
            shape.density = geom.number("density", shape.density, least=0)
            shape.mass = geom.number("mass", least=0) if "mass" in geom else None
            material = self._assets.get(("material", named := geom.text("material", "")), geom)
            self._omitted += [f"the material {named!r:.80}, which it lacks"] * bool(named and material is geom)
            color = material.numbers("rgba", 4, default=(0.5, 0.5, 0.5, 1) if material is geom else (1, 1, 1, 1))
            shape.paint = Appearance(tuple(geom.numbers("rgba", 4, default=color)))
            link.weights += [shape] * (self._from_geoms != "false")
            link.visuals += [shape] * (geom.number("group", 0) < _FIRST_HIDDEN_GROUP)
            kinds, affinities = geom.number("contype", 1), geom.number("conaffinity", 1)
            link.collisions += [shape] * bool(kinds or affinities)
            self._omitted += ["which bits contype and conaffinity have"] * (max(kinds, affinities) > 1)

    def _shape(self, geom: Element, kind: str) -> Shape:
        pose = self._pose(geom)
        if kind == "mesh":
            mesh = self._assets.get(("mesh", geom.text("mesh")))
            if mesh is None:
                geom.fail(f"names the mesh {geom.text('mesh')!r:.80}, and <asset> has none. Add it there.")
            geom.skip("size")
            path = mesh.text("file").replace("\\", "/")
            path = posixpath.join(self._folder, posixpath.basename(path) if self._strip else path)
            return Shape(mesh, "mesh", vector(mesh, "scale", (1, 1, 1)), pose, path)
        halves = list(geom.numbers("size", 1, 2, 3))
        needed = {"sphere": 1, "capsule": 2, "cylinder": 2}.get(kind, 3)
        if "fromto" in geom and kind != "sphere":
            ends = geom.numbers("fromto", 6)
            start, end = dvec3(*ends[:3]), dvec3(*ends[3:])
            pose = Pose((start + end) / 2, turn_between(Z, direction(geom, start - end)))
            halves = [halves[0]] * (needed - 1) + [glm.distance(start, end) / 2]
        if len(halves) < needed or min(halves[:needed]) < 0:
            geom.fail(f"is a {kind}, whose size is {needed} numbers that are not negative. Give those.")
        shape, radius = Shape(geom, "sphere", 2 * dvec3(*halves[:needed] if needed != 2 else [0]), pose), halves[0]
        if needed == 2:
            size = 2 * dvec3(radius, radius, halves[1] + radius * (kind == "capsule"))
            return replace(shape, kind="capsule" if kind == "capsule" else "cylinder", size=size)
        return replace(shape, kind="box") if kind == "box" else shape

    # What refers to joints

    def _actuators(self) -> None:
        joints = {joint.name: joint for joint in self._joints}
        for actuator in (one for section in self._root.all("actuator") for one in section.all(*_ACTUATORS)):
            self._with_defaults(actuator, "main").skip("name")
            forces, controls = _range(actuator, "forcerange", "forcelimited"), None
            if actuator.tag == "motor":
                controls = _range(actuator, "ctrlrange", "ctrllimited")
            if "joint" in actuator and (joint := joints.get(actuator.text("joint"))):
                gear = abs(actuator.numbers("gear", 1, 2, 3, 4, 5, 6, default=(1,))[0])
                joint.effort = min([joint.effort, *(gear * max(map(abs, one)) for one in (forces, controls) if one)])

    def _equalities(self) -> None:
        joints = {joint.name: joint for joint in self._joints}
        for equality in (one for section in self._root.all("equality") for one in section.all("joint")):
            offset, multiplier, *higher = *equality.numbers("polycoef", 2, 3, 4, 5, default=(0, 1)), 0
            follower, leader = joints.get(equality.text("joint1")), joints.get(equality.text("joint2", ""))
            if follower and leader and not any(higher):
                follower.mimic = Mimic(leader.name, multiplier, follower.rest + offset - multiplier * leader.rest)
                equality.skip("name")
            else:
                self._omitted.append("an equality that is not linear in one other joint")


def _asset_name(element: Element) -> str:
    return element.text("name", posixpath.splitext(posixpath.basename(element.text("file", "")))[0])


def _range(element: Element, name: str, switch: str) -> tuple[float, float] | None:
    lower, upper = element.numbers(name, 2, default=(0, 0))
    if element.choice(switch, _SWITCH, "auto") == "false" or lower == upper == 0:
        return None
    if lower > upper:
        element.fail(f"has a {name} from {lower:g} down to {upper:g}. Put the lower number first.")
    return lower, upper
