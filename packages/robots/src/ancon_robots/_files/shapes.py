"""A file's shapes as meshes and colliders in their link's space."""

import math
import posixpath
from collections.abc import Callable

import numpy as np
from pyglm import glm
from pyglm.glm import dvec3

from ancon import AnyArray, App, AssetFile
from ancon_models import Model
from ancon_physics import Collider
from ancon_robots._files.description import Appearance, Shape
from ancon_robots._files.paths import find_file
from ancon_robots._pose import Y_TO_Z, Z_UP, Pose
from ancon_scene import Material, Mesh, StandardMaterial, Texture

MAX_VERTICES = 10_000_000  # Each use of a mesh is a copy, so a small file could otherwise fill the memory.
_MIN_SIZE = 1e-4  # Metres: the smallest size that physics accepts.
_MAX_SIZE = 1e5  # Metres.
_HULL_TOLERANCE = 1e-3  # Metres, or half a percent of a small mesh.
_MAX_EXACT_CORNERS, _DIRECTIONS = 48, 2048
_MIN_THICKNESS_RATIO = 1e-4  # A mesh's thickness over its length. Below this, it has no hull.
_DEFAULT_COLOR = (0.7, 0.7, 0.7, 1.0)


class Shapes:
    def __init__(self, file: AssetFile, app: App, omitted: list[str]) -> None:
        self._file, self._app, self._omitted = file, app, omitted
        self._materials: dict[Appearance, Material] = {}
        self._found: dict[str, list[tuple[Mesh, Material | None, AnyArray]]] = {}
        self._vertices = 0

    def visuals(self, shape: Shape) -> list[tuple[Mesh, Material]]:
        """A mesh keeps its own materials, unless the robot gives it a texture, or a colour for an OBJ's only one."""
        pieces, paint = self.meshes(shape), shape.paint
        if not all(shape.size) or (paint.color and paint.color[3] <= 0):
            return []
        one_colour = len({material for _, material in pieces}) == 1 and shape.path.lower().endswith(".obj")
        chosen = []
        for mesh, own in pieces:
            textured = isinstance(own, StandardMaterial) and own.color_map is not None
            painted = own is None or paint.texture or (paint.color and one_colour and not textured)
            chosen.append((mesh, self._material(shape) if painted or own is None else own))
        return chosen

    def colliders(self, shape: Shape, *, static: bool) -> list[Collider]:
        _check_extent(shape, np.array((shape.size, shape.pose.position)))
        friction, restitution = min(shape.friction, 100), shape.restitution
        x, y, z = glm.max(shape.size, dvec3(_MIN_SIZE))
        if shape.kind == "mesh" or (shape.kind == "sphere" and not x == y == z):
            self._omitted += ["concave collisions on links that move"] * (shape.concave and not static)
            meshes = [mesh if shape.concave and static else _hull_points(mesh) for mesh, _ in self.meshes(shape)]
            if min(np.ptp(mesh.positions, axis=0).max() for mesh in meshes) < _MIN_SIZE:
                self._omitted.append(f"collision meshes under {_MIN_SIZE:g} m across")
                meshes = [mesh for mesh in meshes if np.ptp(mesh.positions, axis=0).max() >= _MIN_SIZE]
            makers = [Collider.trimesh if shape.concave and static else _solid(mesh) for mesh in meshes]
            return [
                make(mesh, friction=friction, restitution=restitution)
                for make, mesh in zip(makers, meshes, strict=True)
            ]
        offset, rotation = (shape.pose @ Y_TO_Z).single()
        kind = "cube" if shape.kind == "box" else shape.kind
        return [Collider(kind, (x, z, y), offset=offset, rotation=rotation, friction=friction, restitution=restitution)]

    def meshes(self, shape: Shape) -> list[tuple[Mesh, Material | None]]:
        placing = _matrix(shape.pose)
        pieces: list[tuple[Mesh, Material | None, AnyArray]]
        if shape.kind == "capsule":
            width = max(shape.size.x, _MIN_SIZE)
            pieces = [(Mesh.capsule(height=max(shape.size.z, width), diameter=width), None, _matrix(Y_TO_Z))]
        else:
            placing = placing @ np.diag((*shape.size, 1))
            primitives = {"box": Mesh.cube, "sphere": Mesh.sphere, "cylinder": Mesh.cylinder}
            pieces = (
                self._pieces(shape) if shape.kind == "mesh" else [(primitives[shape.kind](), None, _matrix(Y_TO_Z))]
            )
        self._vertices += sum(len(mesh.positions) for mesh, _, _ in pieces)
        if self._vertices > MAX_VERTICES:
            shape.element.fail(f"takes the robot past {MAX_VERTICES:,} vertices. Simplify its meshes.")
        return [(_transformed(shape, mesh, placing @ matrix), material) for mesh, material, matrix in pieces]

    def _pieces(self, shape: Shape) -> list[tuple[Mesh, Material | None, AnyArray]]:
        if shape.path not in self._found:
            file = find_file(shape.element, shape.path, self._file)
            model = Model.from_file(file, self._app)  # Not through the cache, as only the placed copies are kept.
            matrices: dict[str | None, AnyArray] = {None: _matrix(Y_TO_Z if _is_y_up(file, model) else Pose())}
            pieces = self._found[shape.path] = []
            for name, node in model.nodes.items():
                local = _matrix(Pose(dvec3(*node.position), glm.dquat(*node.rotation))) @ np.diag((*node.scale, 1))
                matrices[name] = matrices[node.parent] @ local
                solid = [part for part in node.parts if node.visible and part[0].topology == "triangles"]
                pieces += [(mesh, material, matrices[name]) for mesh, material in solid if len(mesh.indices)]
            if not pieces:
                shape.element.fail(f"names {shape.path!r}, which has no triangles. Export it again.")
        return self._found[shape.path]

    def _material(self, shape: Shape) -> Material:
        paint = shape.paint
        if paint not in self._materials:
            texture = None
            if paint.texture:
                texture = self._app.assets.load(find_file(shape.element, paint.texture, self._file), Texture)
            color = np.clip(paint.color or ((1, 1, 1, 1) if texture else _DEFAULT_COLOR), 0, 1).tolist()
            self._materials[paint] = StandardMaterial(color=color, color_map=texture, roughness=0.5)
        return self._materials[paint]


def _is_y_up(file: AssetFile, model: Model) -> bool:
    """Whether the imported model must be turned back. A robot takes OBJ, STL and DAE as they are written."""
    if posixpath.splitext(file.path)[1].lower() != ".dae":
        return not file.path.lower().endswith((".obj", ".stl"))
    data = file.read()
    if not data.startswith(b"glTF"):
        return b"Z_UP" in data
    tops = [node for node in model.nodes.values() if node.parent is None]  # A build has converted it.
    return len(tops) == 1 and abs(glm.dot(glm.dquat(*tops[0].rotation), Z_UP.rotation)) > 1 - 1e-5


def _hull_points(mesh: Mesh) -> Mesh:
    """A few of a mesh's points, whose hull is within the tolerance of its own. A step visits every corner of a hull."""
    points = np.unique(np.ascontiguousarray(mesh.positions).view("V12")).view(np.float32).reshape(-1, 3)
    if len(points) > _MAX_EXACT_CORNERS:
        tolerance = min(_HULL_TOLERANCE, np.ptp(points, axis=0).max() / 200)
        turns, heights = np.arange(_DIRECTIONS) * math.pi * (3 - math.sqrt(5)), np.linspace(-1, 1, _DIRECTIONS)
        directions = np.stack((np.cos(turns), np.sin(turns), heights), axis=1)
        directions[:, :2] *= np.sqrt(1 - heights**2)[:, None]
        directions = np.vstack((np.eye(3), -np.eye(3), directions)).astype(np.float32)
        points = points[np.concatenate([(some @ points.T).argmax(axis=1) for some in np.array_split(directions, 64)])]
        chosen, reaches = list(range(6)), np.einsum("ij,ij->i", directions, points)
        short = reaches - (directions @ points[chosen].T).max(axis=1)
        while short.max() > tolerance and len(chosen) < len(points):
            chosen.append(int(short.argmax()))
            short = np.minimum(short, reaches - directions @ points[chosen[-1]])
        points = points[chosen]
    return Mesh(points, topology="points", name=mesh.name)


def _solid(mesh: Mesh) -> Callable[..., Collider]:
    spreads = np.linalg.eigvalsh(np.cov(mesh.positions.T))
    return Collider.convex if spreads[0] > spreads[2] * _MIN_THICKNESS_RATIO**2 else Collider.bounding_box


def _matrix(pose: Pose) -> AnyArray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.array(glm.mat3_cast(pose.rotation)), tuple(pose.position)
    return matrix


def _check_extent(shape: Shape, lengths: AnyArray) -> None:
    if not np.abs(lengths).max() <= _MAX_SIZE:
        shape.element.fail(f"reaches past {_MAX_SIZE:g} m. Lengths are in metres: check its size and its scale.")


def _transformed(shape: Shape, mesh: Mesh, matrix: AnyArray) -> Mesh:
    linear = matrix[:3, :3]
    sign = math.copysign(1, np.linalg.det(linear))  # A mirror turns faces inside out.
    normals = mesh.normals @ np.cross(linear.T[[1, 2, 0]], linear.T[[2, 0, 1]]) * sign
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    indices = mesh.indices[:, :: int(sign)]
    positions = mesh.positions @ linear.T + matrix[:3, 3]
    _check_extent(shape, positions)
    return Mesh(positions, indices, normals=normals, uvs=mesh.uvs, colors=mesh.colors, name=mesh.name)
