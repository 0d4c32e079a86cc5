"""Tile maps' integration with physics. It is imported only in an app that has that plugin."""

from collections.abc import Iterable

import numpy as np

from ancon import AnyArray
from ancon_physics import Collider, RigidBody
from ancon_scene import Mesh
from ancon_tiles._outlines import is_rectangle

__all__ = ["RigidBody", "extruded"]
_THINNEST = 1e-3  # Metres. An accidental drag in Tiled leaves slivers, which a solver would refuse.


def extruded(polygons: Iterable[AnyArray], depth: float, friction: float = 0.5) -> list[Collider]:
    """Polygons of (n, 2) in metres, as prisms that are `depth` metres deep about Z = 0."""
    colliders = []
    for polygon in polygons:
        if is_rectangle(polygon):
            (left, bottom), _, (right, top), _ = polygon.tolist()
            middle = (left + right) / 2, (bottom + top) / 2, 0.0
            width, height = max(abs(right - left), _THINNEST), max(abs(top - bottom), _THINNEST)
            colliders.append(Collider.cube(width, height, depth, offset=middle, friction=friction))
        elif np.ptp(polygon, 0).max() >= _THINNEST:
            shape = (
                Collider.convex if np.ptp(polygon, 0).min() >= _THINNEST and _is_convex(polygon) else Collider.trimesh
            )
            colliders.append(shape(_walls(polygon, depth), friction=friction))
    return colliders


def _is_convex(polygon: AnyArray) -> bool:
    """Whether a polygon is convex and has some area: no point lies outside any edge, and some lie inside."""
    edges, points = (np.roll(polygon, -1, 0) - polygon)[:, None], polygon - polygon[:, None]
    sides = edges[..., 0] * points[..., 1] - edges[..., 1] * points[..., 0]
    slack = 1e-6 * np.ptp(polygon, 0).max() ** 2
    return bool((sides.min() < -slack) != (sides.max() > slack))


def _walls(polygon: AnyArray, depth: float) -> Mesh:
    """A prism's sides, facing out. It needs no caps, which bodies that keep to the plane never touch."""
    after = np.roll(polygon, -1, 0)
    if (polygon[:, 0] * after[:, 1] - polygon[:, 1] * after[:, 0]).sum() < 0:
        polygon = polygon[::-1]
    positions = np.empty((len(polygon), 2, 3))
    positions[..., :2], positions[..., 2] = polygon[:, None], (depth / 2, -depth / 2)
    indices = (2 * np.arange(len(polygon))[:, None] + (0, 1, 3, 0, 3, 2)) % (2 * len(polygon))
    return Mesh(positions.reshape(-1, 3), indices.ravel(), name="Tile")
