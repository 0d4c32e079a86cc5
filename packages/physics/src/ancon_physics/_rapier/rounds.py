"""Exact distances for spheres and capsules.

Rapier's casts and overlaps are iterative: on a floor 100 m across they err by up to a centimetre,
and a cast may miss what it starts in. Its nearest points are exact, so they check the rest.
"""

import math
from typing import NamedTuple

import rapier3d as rapier
from pyglm import glm

from ancon import UP, quat, vec3
from ancon_physics._rapier.geometry import vector, xyz
from ancon_physics.solver import Capsule, Sphere

_MAX_SAMPLES = 16  # Along a capsule.


class Clearance(NamedTuple):
    gap: float
    """Negative where they overlap."""
    point: vec3
    normal: vec3


class Round:
    """Everything within `radius` of the segment from `center - spine` to `center + spine`."""

    __slots__ = ("_only", "_pipeline", "_spine", "radius")

    def __init__(
        self, pipeline: rapier.QueryPipeline, shape: Sphere | Capsule, rotation: quat, against: rapier.ColliderHandle
    ) -> None:
        self._pipeline, self.radius = pipeline, shape.radius
        self._spine = rotation * vec3(0, shape.half_height, 0) if isinstance(shape, Capsule) else vec3()
        self._only = rapier.QueryFilter(None, None, None, None, lambda other, _: other == against)

    def near(self, center: vec3, point: vec3) -> Clearance | None:
        """The clearance from the surface around `point`, if that is within a diameter."""
        found = None
        for _ in range(2):
            along = glm.dot(point - center, self._spine) / (glm.length2(self._spine) or 1)
            found = self._from(center + self._spine * min(max(along, -1), 1), center)
            if found is None or glm.distance2(found.point, point) < 1e-8:
                break
            point = found.point
        return found

    def least(self, center: vec3) -> Clearance | None:
        """The least clearance from the whole collider, which may be hollow or concave."""
        count = min(math.ceil(glm.length(self._spine) / self.radius), _MAX_SAMPLES // 2)
        cores = [center + self._spine * (step / (count or 1)) for step in range(-count, count + 1)]
        found = [one for core in cores if (one := self._from(core, center))]
        nearest = min(found, key=lambda one: one.gap, default=None)
        return nearest if nearest is None or nearest.gap < 0 else self.near(center, nearest.point)

    def _from(self, core: vec3, center: vec3) -> Clearance | None:
        hit = self._pipeline.project_point(xyz(core), True, self._only, 3 * self.radius)
        if hit is None:
            return None
        inside = hit[1].is_inside and glm.distance2(vector(hit[1].point), core) < 1e-10
        if inside:
            hit = self._pipeline.project_point(xyz(core), False, self._only) or hit
        point = vector(hit[1].point)
        away = point - core if inside else core - point
        distance = glm.length(away)
        if distance < 1e-6:  # The point is on the surface, so it gives no direction.
            away = center - point if glm.distance2(center, point) > 1e-10 else UP
        return Clearance((-distance if inside else distance) - self.radius, point, glm.normalize(away))
