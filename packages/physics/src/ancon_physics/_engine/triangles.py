"""Static colliders as triangles in world space, for baking navigation meshes."""

from collections.abc import Iterator
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from pyglm import glm

from ancon import AnyArray, LayerMask, quat, vec3
from ancon_physics._engine.simulation import Simulation
from ancon_physics.solver import Box, Capsule, Cylinder, Hull, Shape, Sphere, TriMesh
from ancon_scene import Mesh

_SEGMENTS = 16
# Each shape's last pose and its points there, so that a level's mesh is the same array from one bake to the next.
_placed: WeakKeyDictionary[Shape, tuple[vec3, quat, AnyArray]] = WeakKeyDictionary()
_radii: WeakKeyDictionary[Shape, float] = WeakKeyDictionary()
# By slot, a body's parts and how far they reach, so that a re-bake passes quickly over all that are far away.
_reaches: WeakKeyDictionary[Simulation, dict[int, tuple[object, float]]] = WeakKeyDictionary()


def static_triangles(
    simulation: Simulation, low: vec3, high: vec3, layers: LayerMask
) -> Iterator[tuple[AnyArray, AnyArray]]:
    """The points and triangles of each solid part of a static body that may reach into the box."""
    simulation.pull()
    places, reaches = simulation.poses.true[: simulation.poses.count, :3], _reaches.setdefault(simulation, {})
    gaps = np.linalg.norm(places - places.clip(tuple(low), tuple(high)), axis=1).tolist()
    for slot, spec in simulation.specs.items():
        if spec.kind != "static":
            continue
        known = reaches.get(slot)
        if known is None or known[0] is not spec.parts:
            reach = max((glm.length(part.position) + _radius(part.shape) for part in spec.parts), default=0)
            known = reaches[slot] = spec.parts, reach * 1.001
        if gaps[slot] > known[1] or simulation.bodies[slot].entity.layer not in layers:
            continue
        position, rotation = simulation.poses.pose(slot)
        for part in spec.parts:
            shape, origin = part.shape, position + rotation * part.position
            if not part.sensor and glm.distance(glm.clamp(origin, low, high), origin) <= _radius(shape):
                yield _in_world(shape, origin, rotation * part.rotation)


def _radius(shape: Shape) -> float:
    if shape not in _radii:
        _radii[shape] = float(np.linalg.norm(_surface(shape)[0], axis=1).max())
    return _radii[shape]


def _in_world(shape: Shape, origin: vec3, rotation: quat) -> tuple[AnyArray, AnyArray]:
    points, triangles = _surface(shape)
    known = _placed.get(shape)
    if known is None or known[:2] != (origin, rotation):
        known = _placed[shape] = origin, rotation, points @ np.array(glm.mat3_cast(rotation), float).T + origin
    return known[2], triangles


def _surface(shape: Shape) -> tuple[AnyArray, AnyArray]:
    return (shape.points, shape.triangles) if isinstance(shape, Hull | TriMesh) else _primitive(shape)


@lru_cache(maxsize=256)
def _primitive(shape: Box | Sphere | Capsule | Cylinder) -> tuple[AnyArray, AnyArray]:
    match shape:
        case Box():
            mesh, half = Mesh.cube(), shape.half_size
        case Sphere():
            mesh, half = Mesh.sphere(segments=_SEGMENTS), (shape.radius,) * 3
        case Cylinder():
            mesh, half = Mesh.cylinder(segments=_SEGMENTS), (shape.radius, shape.half_height, shape.radius)
        case Capsule():
            mesh = Mesh.capsule(height=1 + shape.half_height / shape.radius, diameter=1, segments=_SEGMENTS)
            half = (shape.radius,) * 3
    return mesh.positions * (2 * np.array(half)), mesh.indices
