"""Shapes in Rapier's terms, and the hulls and masses that it computes for every solver."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import AnyArray, ArgumentError, quat, vec3
from ancon_physics.solver import Box, Capsule, Cylinder, Hull, Mass, Part, Shape, Sphere, TriMesh

_FLATTEST = 1e-5  # The least ratio of a hull's thickness to its length. Below it, float32 cannot tell the faces apart.
_HEADER = 2  # The float32s that `to_bytes` puts before its numbers.
_FLOAT = np.dtype("<f4")
_UNTURNED = quat()
_capsule = lru_cache(maxsize=256)(rapier.SharedShape.capsule_y)
_built: WeakKeyDictionary[Shape, rapier.SharedShape] = WeakKeyDictionary()


xyz = cast("Callable[[vec3], tuple[float, float, float]]", tuple)
"""Rapier takes tuples several times more quickly than its own vectors and rotations."""


def isometry(position: vec3, rotation: quat) -> rapier.Isometry3:
    if rotation == _UNTURNED:
        return rapier.Isometry3.from_translation(*position)
    w, x, y, z = rotation
    return rapier.Isometry3(xyz(position), (x, y, z, w))


def vector(value: Any) -> vec3:
    return vec3(value.to_tuple())


def floats(values: Iterable[Any], kind: Any, width: int) -> AnyArray:
    """Rapier has no bulk read, and joining its serialised values is the quickest way round."""
    data, stride = b"".join(map(kind.to_bytes, values)), 4 * (_HEADER + width)
    return np.ndarray((len(data) // stride, width), _FLOAT, data, 4 * _HEADER if data else 0, (stride, 4))


def call_each(method: Callable[..., object], *arguments: Iterable[Any]) -> None:
    """Rapier has no bulk write either, but `map` runs no bytecode between its calls."""
    deque(map(method, *arguments), maxlen=0)


def native(shape: Shape) -> rapier.SharedShape:
    if isinstance(shape, Capsule):  # Characters ask many times a frame, and a dataclass is slow to hash.
        return _capsule(shape.half_height, shape.radius)
    built = _built.get(shape)
    if built is None:
        built = _built[shape] = _build(shape)
    return built


def _build(shape: Sphere | Box | Cylinder | Hull | TriMesh) -> rapier.SharedShape:
    match shape:
        case Sphere():
            return rapier.SharedShape.ball(shape.radius)
        case Box():
            return rapier.SharedShape.cuboid(*shape.half_size)
        case Cylinder():
            return rapier.SharedShape.cylinder(shape.half_height, shape.radius)
        case Hull():
            return rapier.SharedShape.convex_hull(shape.points)
    # Without the flag, bodies bump at the seams between triangles.
    return rapier.SharedShape.trimesh(shape.points, shape.triangles, rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED)


def hull_of(points: AnyArray) -> Hull:
    centred = np.asarray(points, np.float64) - np.mean(points, axis=0)
    spreads = np.linalg.eigvalsh(centred.T @ centred)
    polyhedron = None
    if spreads[0] > spreads[2] * _FLATTEST**2:
        try:
            polyhedron = rapier.SharedShape.convex_hull(np.array(points, np.float32)).as_convex_polyhedron()
        except rapier.RapierError:
            polyhedron = None
    if polyhedron is None:
        raise ArgumentError(
            "The points of a convex collider lie in one plane, so it has no volume. "
            "Use Collider.bounding_box(), or Collider.trimesh() on a static body."
        )
    return Hull(*polyhedron.to_trimesh())


@lru_cache(maxsize=256)
def unit_mass(parts: tuple[Part, ...]) -> Mass:
    """At a density of 1, so that `mass` is the volume."""
    # Rapier's sum fails on the tiny moments of small bodies, so each part's mass is computed separately.
    weighed = [
        native(part.shape).mass_properties(1.0).transform_by(isometry(part.position, part.rotation)) for part in parts
    ]
    if not (
        0 < sum(one.mass for one in weighed) < np.inf
        and all(0 < min(one.principal_inertia) < np.inf for one in weighed)
    ):
        raise ArgumentError("A collider is too thin or too small to be weighed. Enlarge it, or use a cube or a sphere.")
    if len(parts) == 1 and parts[0].rotation == _UNTURNED and not isinstance(parts[0].shape, Hull):
        return Mass(weighed[0].mass, vector(weighed[0].local_com), vector(weighed[0].principal_inertia), quat())
    masses = np.array([one.mass for one in weighed])
    centers = np.array([one.local_com.to_tuple() for one in weighed])
    center = masses @ centers / masses.sum()
    tensor = np.zeros((3, 3))
    for one, arm in zip(weighed, centers - center, strict=True):
        axes = one.principal_inertia_local_frame.to_matrix().reshape(3, 3)
        tensor += axes @ np.diag(one.principal_inertia.to_tuple()) @ axes.T
        tensor += one.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return Mass(float(masses.sum()), vec3(*center.tolist()), *principal(tensor))


def principal(tensor: AnyArray) -> tuple[vec3, quat]:
    moments = np.diag(tensor)
    if np.abs(tensor - np.diag(moments)).max() <= 1e-5 * moments.min():  # Keep the body's own axes if they serve.
        return vec3(*moments.tolist()), quat()
    moments, axes = np.linalg.eigh(tensor)
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    return vec3(*moments.tolist()), glm.normalize(glm.quat_cast(glm.mat3(*axes.T.ravel().tolist())))
