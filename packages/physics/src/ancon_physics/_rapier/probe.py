"""Rays, casts and overlaps in a `Space`."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import AnyArray, Floats, quat, vec3
from ancon_physics._rapier.geometry import isometry, native, vector
from ancon_physics._rapier.space import PART_BITS, Space
from ancon_physics.solver import Shape

ALL_LAYERS = 0xFFFFFFFF
_MISS = (np.inf, 0.0, 0.0, 0.0, -1)


class Found(NamedTuple):
    body: int
    part: int
    point: vec3
    normal: vec3
    distance: float
    depth: float = 0.0
    """How far a shape that started inside must move along `normal` to come out."""


class Probe:
    """Asks about the bodies on `layers`. With `as_layer`, only about those that would collide with that layer."""

    __slots__ = ("_filter", "_pipeline", "_space")

    def __init__(
        self, space: Space, layers: int, ignore: Collection[int], *, sensors: bool, as_layer: int | None = None
    ) -> None:
        if not space.unseen.issubset(ignore):  # It visits every collider, so a lone character goes without.
            space.world.update_query_pipeline()
            space.unseen.clear()
        self._space, self._pipeline = space, space.world.query_pipeline
        by_hand = as_layer is None and layers != ALL_LAYERS and bool(space.ghosts)
        groups = None
        if as_layer is not None or (layers != ALL_LAYERS and not by_hand):
            groups = rapier.InteractionGroups(rapier.Group(as_layer or ALL_LAYERS), rapier.Group(layers))

        def passes(_handle: object, collider: rapier.Collider) -> bool:
            body = collider.user_data >> PART_BITS
            return body not in ignore and bool(space.specs[body].layer & layers)

        self._filter = rapier.QueryFilter(
            None if sensors else rapier.QueryFilterFlags.EXCLUDE_SENSORS,
            groups,
            None,
            space.handles[next(iter(ignore))] if ignore else None,
            passes if by_hand or len(ignore) > 1 else None,
        )

    def ray(self, origin: vec3, direction: vec3, reach: float) -> Found | None:
        ray = rapier.Ray(origin.to_tuple(), direction.to_tuple())
        hit = self._pipeline.cast_ray_and_get_normal(ray, reach, True, self._filter)
        return None if hit is None else self._along(origin, direction, *hit)

    def ray_all(self, origin: vec3, direction: vec3, reach: float) -> list[Found]:
        hits: list[Any] = []
        ray = rapier.Ray(origin.to_tuple(), direction.to_tuple())
        self._pipeline.intersect_ray(ray, reach, True, _collect(hits), self._filter)
        found = (self._along(origin, direction, *hit) for hit in hits)
        return sorted(found, key=lambda one: (one.distance, one.body, one.part))

    def rays(self, origins: Floats, directions: Floats, reach: float) -> AnyArray:
        """(n, 5): a distance, a normal and a body; for a miss, infinity, zeros and -1."""
        cast, colliders, chosen = self._pipeline.cast_ray_and_get_normal, self._space.world.colliders, self._filter
        rays = map(rapier.Ray, origins.tolist(), directions.tolist())
        rows = [
            _MISS
            if (hit := cast(ray, reach, True, chosen)) is None
            else (hit[1].toi, *hit[1].normal.to_tuple(), colliders[hit[0]].user_data >> PART_BITS)
            for ray in rays
        ]
        return np.array(rows, np.float64).reshape(-1, 5)

    def cast(self, shape: Shape, origin: vec3, rotation: quat, direction: vec3, reach: float) -> Found | None:
        pose, options = isometry(origin, rotation), rapier.ShapeCastOptions(reach)
        result = self._pipeline.cast_shape(pose, direction.to_tuple(), native(shape), options, self._filter)
        if result is None:
            return None
        handle, hit = result
        point, normal, distance = vector(hit.witness1), vector(hit.normal1), hit.time_of_impact
        if not glm.length2(normal) > 0.5:
            normal = -direction
        depth = max(glm.dot(point - vector(pose.transform_point(hit.witness2)), normal), 0) if distance == 0 else 0
        return Found(*self._space.owner(handle), point, normal, distance, depth)

    def overlap(self, shape: Shape, position: vec3, rotation: quat) -> list[int]:
        hits: list[Any] = []
        self._pipeline.intersect_shape(isometry(position, rotation), native(shape), _collect(hits), self._filter)
        return sorted({self._space.owner(handle)[0] for (handle,) in hits})

    def nearest(self, point: vec3, body: int, parts: Collection[int]) -> tuple[int, vec3]:
        """Which of some parts of a body is nearest to `point`, and where."""
        wanted = {body << PART_BITS | part for part in parts}
        chosen = rapier.QueryFilter(predicate=lambda _, collider: collider.user_data in wanted)
        hit = self._pipeline.project_point(point.to_tuple(), True, chosen)
        return (min(parts), point) if hit is None else (self._space.owner(hit[0])[1], vector(hit[1].point))

    def _along(self, origin: vec3, direction: vec3, handle: rapier.ColliderHandle, hit: Any) -> Found:
        normal = vector(hit.normal) if hit.toi > 0 else -direction
        return Found(*self._space.owner(handle), origin + direction * hit.toi, normal, hit.toi)


def _collect(hits: list[Any]) -> Callable[..., bool]:
    def keep(*hit: object) -> bool:
        hits.append(hit)
        return True

    return keep
