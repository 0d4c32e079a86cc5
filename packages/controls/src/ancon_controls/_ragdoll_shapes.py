"""The bodies and joints that suit a model's skeleton, fitted to its meshes at rest."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pyglm import glm

from ancon import AnyArray, ArgumentError, NotFoundError, mat4, quat, suggest, vec3
from ancon_physics import Collider

if TYPE_CHECKING:
    from ancon_models import Model

_SIDES = ("left", "right")
_LIMBS = (("upper_arm", "lower_arm", "hand"), ("upper_leg", "lower_leg", "foot"))
_FREEDOM = {"chest": (30, 25), "head": (40, 50), "upper_arm": (110, 60), "upper_leg": (70, 20), "foot": (30, 10)}
_OTHER_FREEDOM = (45, 20)  # As above: the degrees that a bone swings, and twists each way.
_FOLD = 140  # Degrees, for a knee or an elbow.
_STRAIGHT = 0.1  # The sine of a bend so slight that it does not reliably give the joint's axis.
_MIN_VERTEX_SHARE = 0.01  # A fraction of the vertices. A bone that moves fewer gets no body unless it is asked for.
_THINNEST = 0.03  # As a fraction of the model's size.
_LIGHTEST = 0.3  # As a fraction of the heaviest part. Solvers stretch joints between masses that differ by much more.


class Part(NamedTuple):
    """One body. It has its bone's position and rotation, and its lengths are in the model's units."""

    bone: str
    parent: str | None
    position: vec3
    rotation: quat
    """These two are of the rest pose, in the model's space."""
    collider: Collider
    share: float
    """Its fraction of the whole mass."""
    axis: vec3
    swing: float | None
    """None for a hinge."""
    limits: tuple[float, float]


class _Rest:
    """A model at rest, in its own space."""

    def __init__(self, model: "Model") -> None:
        self.nodes = model.nodes
        self.matrices: dict[str | None, mat4] = {None: mat4()}
        self.rotations: dict[str | None, quat] = {None: quat()}
        for name, node in self.nodes.items():
            turn = quat(*node.rotation)
            local = glm.translate(vec3(*node.position)) * glm.mat4_cast(turn) * glm.scale(vec3(*node.scale))
            self.matrices[name] = self.matrices[node.parent] * local
            self.rotations[name] = self.rotations[node.parent] * turn

    def at(self, name: str) -> vec3:
        return vec3(self.matrices[name][3])

    def line(self, name: str | None) -> Iterator[str]:
        """The node, and those above it."""
        while name is not None:
            yield name
            name = self.nodes[name].parent

    def vertices(self) -> dict[str, AnyArray]:
        """The vertices, grouped by the node that moves them most. Beside a skinned body, rigid meshes are props and are
        left out.
        """
        rigid: dict[str, list[AnyArray]] = defaultdict(list)
        skinned: dict[str, list[AnyArray]] = defaultdict(list)
        for name, node in self.nodes.items():
            for mesh, _ in node.parts:
                if node.skin is None or mesh.joints is None or mesh.weights is None:
                    rigid[name].append(_moved(np.array(self.matrices[name]), mesh.positions))
                    continue
                joints = mesh.joints[np.arange(len(mesh.joints)), mesh.weights.argmax(axis=1)]
                for joint in np.unique(joints).tolist():
                    matrix = np.array(self.matrices[node.bones[joint]]) @ node.skin.inverse_binds[joint]
                    skinned[node.bones[joint]].append(_moved(matrix, mesh.positions[joints == joint]))
        if _extent(skinned) < _extent(rigid) / 2:  # Only something small is skinned, such as the hands.
            for name, pieces in rigid.items():
                skinned[name] += pieces
        return {name: np.concatenate(pieces) for name, pieces in skinned.items()}


def fit_parts(model: "Model", bones: Sequence[str] | None, human: Mapping[str, str]) -> list[Part]:
    """Parents come first. `human` is what `humanoid_bones` found."""
    rest = _Rest(model)
    if "hips" in human and "chest" in human:
        x, y, z = rest.at(human["chest"]) - rest.at(human["hips"])
        human = human if y >= math.hypot(x, z) else {}  # An animal's forelegs are often named as arms.
    vertices, roles = rest.vertices(), {name: role for role, name in reversed(list(human.items()))}
    parents = _parents(rest, _chosen(model, rest, bones, human, vertices), human)
    owned: dict[str | None, list[AnyArray]] = defaultdict(list)
    for name, points in vertices.items():
        owned[next((above for above in rest.line(name) if above in parents), None)].append(points)
    everything = np.concatenate([np.array([rest.at(name) for name in parents]), *vertices.values()])
    thinnest = _THINNEST * (float(np.ptp(everything, axis=0).max()) or 1)
    parts = []
    for bone, parent in parents.items():
        undo, end = glm.conjugate(rest.rotations[bone]), _end(rest, bone, parents, roles, human)
        way = glm.normalize(undo * end) if glm.length2(end) else undo * vec3(0, 1, 0)
        points = np.concatenate(owned[bone]) - np.array(rest.at(bone)) if owned[bone] else np.array([vec3(), end])
        collider, volume = _collider(points @ np.array(glm.mat3_cast(undo)).T, way, thinnest)
        swing, twist = _FREEDOM.get(roles.get(bone, "").removeprefix("left_").removeprefix("right_"), _OTHER_FREEDOM)
        part = Part(bone, parent, rest.at(bone), rest.rotations[bone], collider, volume, way, swing, (-twist, twist))
        if "_lower_" in roles.get(bone, "") and parent is not None and (hinge := _hinge(rest, roles[bone], end, human)):
            part = part._replace(axis=undo * hinge[0], swing=None, limits=(-hinge[1], max(_FOLD - hinge[1], 0)))
        parts.append(part)
    volumes = np.array([part.share for part in parts])
    volumes = np.maximum(volumes, _LIGHTEST * volumes.max())
    return [part._replace(share=share) for part, share in zip(parts, (volumes / volumes.sum()).tolist(), strict=True)]


def _chosen(
    model: "Model", rest: _Rest, bones: Sequence[str] | None, human: Mapping[str, str], vertices: Mapping[str, AnyArray]
) -> set[str]:
    for name in bones or ():
        if name not in model.nodes:
            raise NotFoundError(
                f"{model.name!r} has no bone {name!r}, which Ragdoll needs.{suggest(name, model.nodes)} "
                "The names are in model.nodes."
            )
    limbs = [f"{side}_{part}" for side in _SIDES for limb in _LIMBS for part in limb[:2]]
    if bones is not None:
        chosen = set(bones)
    elif human.keys() >= {"hips", *limbs}:
        chosen = {human[role] for role in ("hips", "chest", "head", *limbs) if role in human}
        feet = [human[role] for side in _SIDES if (role := f"{side}_foot") in human]
        chosen |= {foot for foot in feet if chosen.isdisjoint(rest.line(foot))}  # They would be left behind.
    else:
        total = sum(map(len, vertices.values()))
        chosen = {name for name, points in vertices.items() if len(points) >= _MIN_VERTEX_SHARE * total}
    if not chosen:
        raise ArgumentError(f"{model.name!r} has no bones to make a ragdoll of. Name some: Ragdoll(['Hips', 'Head']).")
    return chosen


def _parents(rest: _Rest, chosen: set[str], human: Mapping[str, str]) -> dict[str, str | None]:
    """The part that each is joined to. The first has none, and any other with none above it is joined to the first."""
    shins = {human.get(f"{side}_foot"): human.get(f"{side}_lower_leg") for side in _SIDES}
    parents: dict[str, str | None] = {}
    for name in sorted((name for name in rest.nodes if name in chosen), key=shins.__contains__):
        above = [shins.get(name), *rest.line(rest.nodes[name].parent), *parents]
        parents[name] = next((one for one in above if one in parents), None)
    return parents


def _end(
    rest: _Rest, bone: str, parents: Mapping[str, str | None], roles: Mapping[str, str], human: Mapping[str, str]
) -> vec3:
    """From a bone to where it ends, in the model's space. For a humanoid's trunk and feet, it is zero."""
    following = {f"{side}_{limb[n]}": f"{side}_{limb[n + 1]}" for side in _SIDES for limb in _LIMBS for n in (0, 1)}
    if bone in roles:
        below = [human[role] for role in [following.get(roles[bone], "")] if role in human]
    else:
        below = [name for name, parent in parents.items() if parent == bone]
        below = below or [name for name, node in rest.nodes.items() if node.parent == bone]
    return sum((rest.at(name) - rest.at(bone) for name in below), vec3()) / max(len(below), 1)


def _hinge(rest: _Rest, role: str, lower: vec3, human: Mapping[str, str]) -> tuple[vec3, float] | None:
    """The axis that a knee or an elbow folds about, and the degrees that it is folded at rest."""
    top = role.replace("_lower_", "_upper_")
    sides = [human.get(f"{side}_{top.split('_', 1)[1]}") for side in _SIDES]
    if sides[0] is None or sides[1] is None:
        return None
    upper = rest.at(human[role]) - rest.at(human[top])
    axis, lengths = glm.cross(upper, lower), glm.length(upper) * glm.length(lower)
    if glm.length(axis) > _STRAIGHT * lengths:
        return glm.normalize(axis), math.degrees(math.atan2(glm.length(axis), glm.dot(upper, lower)))
    ahead = glm.cross(rest.at(sides[0]) - rest.at(sides[1]), vec3(0, 1, 0))
    axis = glm.cross(ahead if role.endswith("leg") else -ahead, upper)
    return (glm.normalize(axis), 0.0) if glm.length2(axis) else None


def _collider(points: AnyArray, way: vec3, thinnest: float) -> tuple[Collider, float]:
    """A capsule along `way` if the points are elongated that way, or else a box; and its volume."""
    turn = quat(vec3(0, 1, 0), way)  # type: ignore[call-overload]
    low, high = np.percentile(points @ np.array(glm.mat3_cast(turn)), (1, 99), axis=0)
    x, y, z = np.maximum(high - low, thinnest).tolist()
    offset = turn * vec3(*((low + high) / 2).tolist())
    if y > max(x, z):
        return Collider.capsule(y, (x + z) / 2, offset=offset, rotation=turn, friction=0.8), x * y * z * math.pi / 4
    return Collider.cube(x, y, z, offset=offset, rotation=turn, friction=0.8), x * y * z


def _moved(matrix: AnyArray, points: AnyArray) -> AnyArray:
    moved: AnyArray = points @ matrix[:3, :3].T + matrix[:3, 3]
    return moved


def _extent(pieces: Mapping[str, list[AnyArray]]) -> float:
    """How tall they stand together."""
    heights = [points[:, 1] for group in pieces.values() for points in group if len(points)]
    return float(np.ptp(np.concatenate(heights))) if heights else 0.0
