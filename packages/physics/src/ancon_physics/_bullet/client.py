"""A connection to pybullet, and bodies made through it."""

import functools
import importlib
import math
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from pyglm import glm

from ancon import PluginError, quat, vec3
from ancon_physics.solver import Box, Capsule, Cylinder, Hull, Mass, Part, Shape, Sphere, TriMesh

# Tonnes per kilogram. Bullet is given masses in tonnes, since its joints give way at an impulse of 500 units.
TONNES = 1e-3
_MAX_TRIANGLES = 40_000  # In one mesh: pybullet's buffer overflows at 131,072 vertices.
_Z_ONTO_Y = glm.angleAxis(-math.pi / 2, vec3(1, 0, 0))  # Its capsules and cylinders lie along Z.
_NO_SHAPE = -1
_NOTHING = Part(Sphere(0), vec3(), quat(), 0, 0, False)
Pose: TypeAlias = tuple[vec3, quat]


class Piece(NamedTuple):
    """One of Bullet's bodies, and where it is in the frame of ours."""

    id: int
    position: vec3
    rotation: quat
    restitution: float


def _import_quietly() -> Any:
    """Importing pybullet writes a banner to stderr, from C."""
    if "pybullet" in sys.modules:
        return importlib.import_module("pybullet")
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        return importlib.import_module("pybullet")
    finally:
        os.dup2(kept, 2)
        os.close(kept)


class BulletClient:
    """pybullet's functions and constants, bound to one world."""

    def __init__(self) -> None:
        try:
            self._module = _import_quietly()
        except ImportError as error:
            raise PluginError(
                "The solver 'bullet' needs pybullet. Install ancon-physics[bullet], or use the default, 'rapier'."
            ) from error
        self.id: int = self._module.connect(self._module.DIRECT)
        self._shapes: WeakKeyDictionary[Shape, list[int]] = WeakKeyDictionary()  # Bullet can never free one.
        self._centred: WeakKeyDictionary[Hull, int] = WeakKeyDictionary()
        self._primitives: dict[Shape, list[int]] = {}

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        bound = functools.partial(value, physicsClientId=self.id) if callable(value) else value
        setattr(self, name, bound)
        return bound

    def fixed_pieces(self, parts: list[Part], mass: float, pose: Pose) -> list[Piece]:
        """A body for each part, so that each has its own surface."""
        pieces: list[Piece] = []
        for part in parts:
            rigid = mass > 0 or not isinstance(part.shape, TriMesh)  # Only multibodies have their seams smoothed.
            if not (rigid or pieces):
                pieces.append(self._piece(_NO_SHAPE, _NOTHING, mass, pose))  # An empty piece for joints to attach to.
            upright = part._replace(rotation=_upright(part))
            pieces += [self._piece(shape, upright, mass, pose, rigid=rigid) for shape in self._shapes_of(part.shape)]
        return pieces or [self._piece(_NO_SHAPE, _NOTHING, mass, pose)]

    def moving_piece(self, parts: list[Part], mass: float, spread: Mass, pose: Pose) -> Piece:
        """One body, whose frame is at the centre of mass and along principal axes, as Bullet needs."""
        center, axes = spread.center, spread.axes
        centred, inverse = (
            (parts[0] if parts else _NOTHING)._replace(position=center, rotation=axes),
            glm.conjugate(axes),
        )
        if len(parts) > 1 or (parts and not _can_be_centred(parts[0], spread)):
            placed = [
                part._replace(position=inverse * (part.position - center), rotation=inverse * part.rotation)
                for part in parts
            ]
            return self._surfaced(self._compound(placed, mass, placed_at(centred, *pose)), centred)
        if not parts:
            return self._piece(_NO_SHAPE, centred, mass, pose)
        if not isinstance(hull := centred.shape, Hull):
            return self.fixed_pieces(parts, mass, pose)[0]
        if hull not in self._centred:
            points = (hull.points - np.array(center)) @ np.array(glm.mat3_cast(axes))
            self._centred[hull] = self.createCollisionShape(self.GEOM_MESH, vertices=points.tolist())
        return self._piece(self._centred[hull], centred, mass, pose)

    def _piece(self, shape: int, part: Part, mass: float, pose: Pose, *, rigid: bool = True) -> Piece:
        # The default multibodies are slower, damped, and have no continuous collision detection. It is created at its
        # real position, since bodies created at one spot would all be paired with each other.
        position, rotation = placed_at(part, *pose)
        body = self.createMultiBody(mass, shape, -1, tuple(position), xyzw(rotation), useMaximalCoordinates=rigid)
        return self._surfaced(body, part)

    def _surfaced(self, body: int, part: Part) -> Piece:
        friction = math.sqrt(part.friction)  # Bullet multiplies the two.
        self.changeDynamics(body, -1, lateralFriction=friction, restitution=0, linearDamping=0, angularDamping=0)
        return Piece(body, part.position, part.rotation, part.restitution)

    def _shapes_of(self, shape: Shape) -> list[int]:
        known = self._shapes if isinstance(shape, Hull | TriMesh) else self._primitives
        if shape not in known:
            known[shape] = self._build(shape)
        return known[shape]

    def _build(self, shape: Shape) -> list[int]:
        create = self.createCollisionShape
        match shape:
            case Sphere():
                return [create(self.GEOM_SPHERE, radius=shape.radius)]
            case Box():
                return [create(self.GEOM_BOX, halfExtents=shape.half_size)]
            case Capsule():
                return [create(self.GEOM_CAPSULE, radius=shape.radius, height=2 * shape.half_height)]
            case Cylinder():
                return [create(self.GEOM_CYLINDER, radius=shape.radius, height=2 * shape.half_height)]
            case Hull():
                return [create(self.GEOM_MESH, vertices=shape.points.tolist())]
        built, flags = [], self.GEOM_FORCE_CONCAVE_TRIMESH | self.GEOM_CONCAVE_INTERNAL_EDGE
        for start in range(0, len(shape.triangles), _MAX_TRIANGLES):
            used, indices = np.unique(shape.triangles[start : start + _MAX_TRIANGLES], return_inverse=True)
            vertices = shape.points[used].tolist()
            built.append(create(self.GEOM_MESH, vertices=vertices, indices=indices.ravel().tolist(), flags=flags))
        return built

    def _compound(self, parts: list[Part], mass: float, pose: Pose) -> int:
        """Make a compound shape through a URDF file: pybullet's call for compounds takes no hulls,
        and only 16 shapes.
        """
        with tempfile.TemporaryDirectory() as folder:
            collisions = []
            for index, part in enumerate(parts):
                turn = self._module.getEulerFromQuaternion(xyzw(_upright(part)))
                origin = f'<origin xyz="{_words(part.position)}" rpy="{_words(turn)}"/>'
                geometry = _geometry(part.shape, Path(folder, f"{index}.obj"))
                collisions.append(f"<collision>{origin}<geometry>{geometry}</geometry></collision>")
            inertial = f'<inertial><mass value="{mass!r}"/><inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/>'
            file = Path(folder, "body.urdf")
            file.write_text(f'<robot name="r"><link name="l">{inertial}</inertial>{"".join(collisions)}</link></robot>')
            flags = self.URDF_USE_IMPLICIT_CYLINDER | self.URDF_IGNORE_VISUAL_SHAPES
            body: int = self.loadURDF(str(file), tuple(pose[0]), xyzw(pose[1]), useMaximalCoordinates=True, flags=flags)
        return body


def _can_be_centred(part: Part, mass: Mass) -> bool:
    """A hull's points can be moved. Any other shape must itself lie at the centre of mass, along principal axes."""
    if isinstance(part.shape, Hull):
        return True
    if (part.position, part.rotation) == (mass.center, mass.axes):
        return True
    turn = np.array(glm.mat3_cast(glm.conjugate(part.rotation) * mass.axes))
    tensor = turn @ np.diag(tuple(mass.inertia)) @ turn.T
    aligned = np.abs(tensor - np.diag(np.diag(tensor))).max() <= 1e-3 * tensor.max()
    return bool(aligned) and glm.distance(part.position, mass.center) <= 1e-5 * (1 + glm.length(mass.center))


def _geometry(shape: Shape, file: Path) -> str:
    match shape:
        case Sphere():
            return f'<sphere radius="{shape.radius!r}"/>'
        case Box():
            return f'<box size="{_words(2 * half for half in shape.half_size)}"/>'
        case Capsule() | Cylinder():
            return f'<{type(shape).__name__.lower()} radius="{shape.radius!r}" length="{2 * shape.half_height!r}"/>'
    lines = [f"v {_words(point)}" for point in shape.points.tolist()]
    file.write_text("\n".join(lines + [f"f {_words(face)}" for face in (shape.triangles + 1).tolist()]) + "\n")
    return f'<mesh filename="{file.name}"/>'


def _words(numbers: Any) -> str:
    return " ".join(map(repr, numbers))


def _upright(part: Part) -> quat:
    return part.rotation * _Z_ONTO_Y if isinstance(part.shape, Capsule | Cylinder) else part.rotation


def placed_at(piece: Piece | Part, position: vec3, rotation: quat) -> Pose:
    """Where it is in the world when its body has this pose."""
    return position + rotation * piece.position, rotation * piece.rotation


def xyzw(rotation: quat) -> tuple[float, float, float, float]:
    return rotation.x, rotation.y, rotation.z, rotation.w


def signed(bits: int) -> int:
    """pybullet takes masks as C ints."""
    return bits - (bits >> 31 << 32)
