"""Rays, casts and overlaps in a `Space`."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import AnyArray, Floats, quat, vec3
from ancon_physics._rapier.geometry import isometry, native, vector, xyz
from ancon_physics._rapier.rounds import Round
from ancon_physics._rapier.space import PART_BITS, Space
from ancon_physics.solver import Capsule, Shape, Sphere

ALL_LAYERS = 0xFFFFFFFF
_ANY_REACH = 1e-6  # With none at all, Rapier misses even what a ray starts in.
_GLANCING = 0.2  # The sine of an approach so shallow that a gap says little about the distance.
_MISS = (np.inf, 0.0, 0.0, 0.0, -1)


class Found(NamedTuple):
    body: int
    part: int
    point: vec3
    normal: vec3
    distance: float
    depth: float = 0.0
    """How far a round shape at `distance` must move along `normal` to be just touching. Negative if it is clear."""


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
        ray = rapier.Ray(xyz(origin), xyz(direction))
        hit = self._pipeline.cast_ray_and_get_normal(ray, reach + _ANY_REACH, True, self._filter)
        return None if hit is None else self._along(origin, direction, *hit)

    def ray_all(self, origin: vec3, direction: vec3, reach: float) -> list[Found]:
        hits: list[Any] = []
        ray = rapier.Ray(xyz(origin), xyz(direction))
        self._pipeline.intersect_ray(ray, reach + _ANY_REACH, True, _collect(hits), self._filter)
        found = (self._along(origin, direction, *hit) for hit in hits)
        return sorted(found, key=lambda one: (one.distance, one.body, one.part))

    def rays(self, origins: Floats, directions: Floats, reach: float) -> AnyArray:
        """(n, 5): a distance, a normal and a body; for a miss, infinity, zeros and -1."""
        cast, colliders, chosen = self._pipeline.cast_ray_and_get_normal, self._space.world.colliders, self._filter
        rays = map(rapier.Ray, origins.tolist(), directions.tolist())
        rows = [
            _MISS
            if (hit := cast(ray, reach + _ANY_REACH, True, chosen)) is None
            else (hit[1].toi, *hit[1].normal.to_tuple(), colliders[hit[0]].user_data >> PART_BITS)
            for ray in rays
        ]
        return np.array(rows, np.float64).reshape(-1, 5)

    def cast(self, shape: Shape, origin: vec3, rotation: quat, direction: vec3, reach: float) -> Found | None:
        """It may miss what it starts in: ask `inside` first."""
        pose, options = isometry(origin, rotation), rapier.ShapeCastOptions(reach)
        result = self._pipeline.cast_shape(pose, xyz(direction), native(shape), options, self._filter)
        if result is None:
            return None
        handle, hit = result
        point, normal, distance, depth = vector(hit.witness1), vector(hit.normal1), hit.time_of_impact, 0.0
        if isinstance(shape, Sphere | Capsule):
            ball = Round(self._pipeline, shape, rotation, handle)
            exact = ball.near(origin + direction * distance, point)
            if exact is not None and exact.gap < -shape.radius / 4 and distance > 0:  # It went well past.
                distance = max(distance - shape.radius, 0)
                exact = ball.near(origin + direction * distance, point)
            if exact is not None:
                gap, point, normal = exact
                closing = -glm.dot(direction, normal)
                further = max(gap / closing, -distance) if closing > _GLANCING else 0
                distance, depth = distance + further, further * closing - gap
        return Found(
            *self._space.owner(handle), point, normal if glm.length2(normal) > 0.5 else -direction, distance, depth
        )

    def inside(self, shape: Shape, position: vec3, rotation: quat) -> list[Found]:
        """Each collider that a shape overlaps. Only for round shapes are the way out and its depth known."""
        hits: list[Any] = []
        self._pipeline.intersect_shape(isometry(position, rotation), native(shape), _collect(hits), self._filter)
        found = []
        for (handle,) in hits:
            if not isinstance(shape, Sphere | Capsule):
                found.append(Found(*self._space.owner(handle), position, vec3(), 0.0))
            elif (exact := Round(self._pipeline, shape, rotation, handle).least(position)) and exact.gap < 0:
                found.append(Found(*self._space.owner(handle), exact.point, exact.normal, 0.0, -exact.gap))
        return sorted(found, key=lambda one: (one.body, one.part))

    def nearest(self, point: vec3, body: int, parts: Collection[int]) -> tuple[int, vec3]:
        """Which of some parts of a body is nearest to `point`, and where."""
        wanted = {body << PART_BITS | part for part in parts}
        chosen = rapier.QueryFilter(predicate=lambda _, collider: collider.user_data in wanted)
        hit = self._pipeline.project_point(xyz(point), True, chosen)
        return (min(parts), point) if hit is None else (self._space.owner(hit[0])[1], vector(hit[1].point))

    def _along(self, origin: vec3, direction: vec3, handle: rapier.ColliderHandle, hit: Any) -> Found:
        normal = vector(hit.normal) if hit.toi > 0 else -direction
        return Found(*self._space.owner(handle), origin + direction * hit.toi, normal, hit.toi)


def _collect(hits: list[Any]) -> Callable[..., bool]:
    def keep(*hit: object) -> bool:
        hits.append(hit)
        return True

    return keep
