"""From colliders to the parts that a solver takes: meshes are gathered, and scale is applied."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from pyglm import glm

from ancon import AnyArray, ArgumentError, Entity, Floats, mat4, quat, vec3
from ancon_physics._components.collider import Checked, Collider
from ancon_physics._errors import FARTHEST
from ancon_physics._rapier.decomposition import Decomposition, decompose
from ancon_physics._rapier.geometry import hull_of
from ancon_physics.solver import Box, Capsule, Cylinder, Hull, Part, Shape, Sphere, TriMesh
from ancon_scene import Mesh, MeshRenderer, SkinnedMeshRenderer

SMALLEST, LARGEST = 1e-4, 1e6  # Metres. Beyond these, moments of inertia leave float32.
_THINNEST_BOX = 0.01  # Metres: what the box around a flat mesh gets.
_EVEN = 1e-3  # Scale factors that differ by less than this count as uniform, so a round shape stays round.
_OF_TRIANGLES = ("trimesh", "convex_decomposition")
_FACETS = 16  # The facets around a round shape that is scaled unevenly.


class ColliderGeometry(NamedTuple):
    """A collider with its geometry, if it has any, in the entity's unscaled space."""

    collider: Checked
    geometry: Hull | TriMesh | Decomposition | None


class _Piece(NamedTuple):
    """A mesh as it is now, and the matrix that takes it to the entity's space."""

    mesh: Mesh
    version: int
    matrix: mat4


# Copies of a model have equal pieces, so they share one geometry for as long as any of them lives.
_gathered: WeakValueDictionary[object, Hull | TriMesh | Decomposition] = WeakValueDictionary()
_placed: WeakValueDictionary[object, Hull | TriMesh] = WeakValueDictionary()


def gather(collider: Collider, entity: Entity, boundary: type) -> ColliderGeometry:
    """Gather a collider's geometry. Renderers under a descendant that has a `boundary` component are left out."""
    checked, shape, mesh = collider._checked, collider.shape, collider.mesh
    if checked.heights is not None:
        return ColliderGeometry(checked, _terrain(checked.heights, checked.size))
    if shape not in (*_OF_TRIANGLES, "convex", "bounding_box"):
        return ColliderGeometry(checked, None)
    pieces = tuple(_rendered(entity, boundary, shape)) if mesh is None else (_Piece(mesh, mesh.version, mat4()),)
    if not pieces:
        raise ArgumentError(
            f"Collider.{shape}() found no MeshRenderer on or below its entity. Add the renderers before the body, "
            f"or give it a mesh: Collider.{shape}(mesh)."
        )
    geometry = _gathered.get((shape, pieces))
    if geometry is None:
        geometry = _gathered[shape, pieces] = _merged(pieces, shape)
    return ColliderGeometry(checked, geometry)


def lasting(collider: Collider, source: ColliderGeometry, entity: Entity, boundary: type) -> Collider:
    """The collider, or if the renderers that it took are gone, one with their geometry as its mesh."""
    geometry = source.geometry
    if geometry is None or collider.mesh is not None or collider.shape == "heightfield":
        return collider
    if next(_rendered(entity, boundary, collider.shape), None) is not None:
        return collider
    triangles = geometry.triangles if len(geometry.triangles) else np.array((0, 1, 1))  # A box has two corners.
    return replace(collider, mesh=Mesh(geometry.points, triangles.reshape(-1, 3), name=f"{entity.name} collider"))


def _rendered(entity: Entity, boundary: type, shape: str) -> Iterator[_Piece]:
    below = [(entity, mat4())]
    for holder, matrix in below:
        for renderer in holder.get_all(MeshRenderer):
            mesh = renderer.mesh
            if shape in _OF_TRIANGLES and mesh.topology != "triangles":
                continue
            if isinstance(renderer, SkinnedMeshRenderer):
                posed = Mesh(renderer.world_vertices(), mesh.indices, topology=mesh.topology, name=mesh.name)
                yield _Piece(posed, 0, glm.inverse(mat4(entity.transform.world_matrix)))
            else:
                yield _Piece(mesh, mesh.version, matrix)
        for child in holder.children:
            if child.active and not child.has(boundary):
                local = child.transform
                turned = glm.mat4_cast(quat(local.rotation))
                below.append((child, matrix * glm.translate(local.position) * turned * glm.scale(local.scale)))


def _merged(pieces: tuple[_Piece, ...], shape: str) -> Hull | TriMesh | Decomposition:
    clouds, triangles, count = [], [], 0
    for mesh, _, matrix in pieces:
        if shape in _OF_TRIANGLES and mesh.topology != "triangles":
            raise ArgumentError(
                f"The mesh {mesh.name!r} is made of {mesh.topology}. A {shape} collider needs triangles."
            )
        rows = np.array(matrix, np.float64)
        clouds.append(np.asarray(mesh.positions) @ rows[:3, :3].T + rows[:3, 3])
        triangles.append(np.asarray(mesh.indices) + count)
        count += len(mesh.positions)
    if not count:
        name = pieces[0].mesh.name
        raise ArgumentError(f"The mesh {name!r} is empty, so it cannot be a collider. Give it vertices first.")
    cloud = np.concatenate(clouds)
    if not np.abs(cloud).max() <= FARTHEST:
        raise ArgumentError(f"A collider's mesh reaches past {FARTHEST:g} m. Check the scales of its renderers.")
    points = cloud.astype(np.float32)
    if shape == "convex":
        return hull_of(points)
    if shape == "bounding_box":
        return TriMesh(np.array((points.min(axis=0), points.max(axis=0))), np.zeros((0, 3), np.uint32))
    welded = _welded(points, np.concatenate(triangles))
    return welded if shape == "trimesh" else decompose(welded)


def _welded(points: Floats, triangles: AnyArray) -> TriMesh:
    """Weld vertices. Meshes split them wherever normals or UVs differ, which would hide shared edges from a solver."""
    keys = np.ascontiguousarray(points + np.float32(0)).view("V12").ravel()  # Adding zero turns -0 into 0.
    _, kept, renumbered = np.unique(keys, return_index=True, return_inverse=True)
    points, triangles = points[kept], renumbered[triangles]
    a, b, c = points.astype(np.float64)[triangles.T]
    triangles = triangles[np.cross(b - a, c - a).any(axis=1)]
    if not len(triangles):
        raise ArgumentError("A trimesh collider has no triangle with any area. Check its mesh's indices.")
    return TriMesh(points, triangles.astype(np.uint32))


def _terrain(heights: Floats, size: vec3) -> TriMesh:
    """A height field as triangles, because neither Rapier's bindings nor Bullet's smooth the seams of their height
    fields.
    """
    rows, columns = heights.shape
    x, z = np.meshgrid(np.linspace(-0.5, 0.5, columns) * size.x, np.linspace(-0.5, 0.5, rows) * size.z)
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    triangles = corners + np.array((0, columns, 1, 1, columns, columns + 1))
    points = np.stack((x, heights * size.y, z), axis=-1).reshape(-1, 3)
    return TriMesh(points.astype(np.float32), triangles.reshape(-1, 3).astype(np.uint32))


def scaled(source: ColliderGeometry, scale: vec3) -> list[Part]:
    collider, geometry = source
    if isinstance(geometry, Decomposition):
        return [_scale(collider, hull, scale) for hull in geometry.hulls]
    if isinstance(geometry, TriMesh):  # Too large to keep around.
        return [_scale(collider, geometry, scale)]
    return [_scale_remembered(collider, geometry, vec3(scale))]


def collider_index(sources: tuple[ColliderGeometry, ...], part: int) -> int:
    """Which of a body's colliders one of its parts comes from."""
    for index, (_, geometry) in enumerate(sources):
        part -= len(geometry.hulls) if isinstance(geometry, Decomposition) else 1
        if part < 0:
            return index
    raise IndexError(part)


def _scale(collider: Checked, geometry: Hull | TriMesh | None, scale: vec3) -> Part:
    size, offset, rotation = collider.size, collider.offset, collider.rotation
    surface = collider.friction, collider.restitution, collider.sensor
    if geometry is not None and collider.shape != "bounding_box":
        scale = vec3(*(float(f"{side:.6g}") for side in scale))  # A rotation alone changes its last bits.
        key = geometry, tuple(offset), tuple(rotation), tuple(scale)
        baked = _placed[key] = _placed.get(key) or _baked(geometry, offset, rotation, scale)
        return Part(baked, vec3(), quat(), *surface)
    if geometry is not None:
        least, most = (vec3(*corner) for corner in geometry.points.tolist())
        size, offset = glm.max(most - least, vec3(_THINNEST_BOX)), offset + rotation * ((least + most) / 2)
    stretched = vec3(*(glm.length(scale * (rotation * axis)) for axis in (vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1))))
    shape = _primitive(collider.shape, size, stretched)
    position = scale * offset
    if not glm.length(position) <= FARTHEST:
        raise ArgumentError(f"A collider's offset is {tuple(position)} once it is scaled. Bring it nearer.")
    x, y, z = np.sign(tuple(scale)).tolist()  # Every primitive is its own mirror image.
    mirrored = quat(rotation.w, rotation.x * y * z, rotation.y * x * z, rotation.z * x * y)
    return Part(shape, position, mirrored, *surface)


_scale_remembered = lru_cache(maxsize=256)(_scale)


def _primitive(name: str, size: vec3, stretch: vec3) -> Shape:
    full = size * stretch
    _check_extent(min(tuple(full)), max(tuple(full)))
    x, y, z = full / 2
    if name in ("cube", "bounding_box"):
        return Box((x, y, z))
    if abs(x - z) > _EVEN * x or (name == "sphere" and abs(x - y) > _EVEN * x):
        return hull_of(_round_points(name, size) * np.array(stretch))
    if name == "cylinder":
        return Cylinder(x, y)
    return Sphere(x) if name == "sphere" or y <= x else Capsule(x, y - x)


def _round_points(name: str, size: vec3) -> AnyArray:
    if name == "capsule":
        return np.asarray(Mesh.capsule(height=size.y, diameter=size.x, segments=_FACETS).positions)
    mesh = Mesh.sphere(segments=_FACETS) if name == "sphere" else Mesh.cylinder(segments=2 * _FACETS)
    return np.asarray(mesh.positions * np.array(size))


def _baked(geometry: Hull | TriMesh, offset: vec3, rotation: quat, scale: vec3) -> Hull | TriMesh:
    points = (geometry.points @ np.array(glm.mat3_cast(rotation), np.float64).T + np.array(offset)) * np.array(scale)
    _check_extent(np.ptp(points, axis=0).max(), np.abs(points).max())
    if isinstance(geometry, Hull):
        return hull_of(points)
    triangles = geometry.triangles[:, ::-1] if scale.x * scale.y * scale.z < 0 else geometry.triangles
    return TriMesh(points.astype(np.float32), np.ascontiguousarray(triangles))


def _check_extent(least: float, most: float) -> None:
    if not (least >= SMALLEST * 0.999 and most <= LARGEST):
        raise ArgumentError(
            f"A collider is {most if most > LARGEST else least:g} m across once it is scaled, and must be from "
            f"{SMALLEST:g} to {LARGEST:g}. Change its size or the scale; to be rid of it, deactivate the entity."
        )
