"""Rays, casts and overlaps in a `Space`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import AnyArray, Floats, quat, vec3
from ancon_physics._rapier.geometry import isometry, native, vector, xyz
from ancon_physics._rapier.rounds import Round
from ancon_physics._rapier.space import Space
from ancon_physics._rapier.trees import Owner
from ancon_physics.solver import BodySpec, Capsule, Shape, Sphere

ALL_LAYERS = 0xFFFFFFFF
_ANY_REACH = 1e-6  # With a reach of zero, Rapier misses even what a ray starts in.
_GLANCING = 0.2  # The sine of an approach so shallow that a gap says little about the distance.
_MISS = (np.inf, 0.0, 0.0, 0.0, -1)
_DOWN = (0.0, -1.0, 0.0)
_ROUND = (Sphere, Capsule)
_SOLID = rapier.QueryFilterFlags.EXCLUDE_SENSORS
_Owners: TypeAlias = dict[rapier.ColliderHandle, Owner]
_Search: TypeAlias = tuple[rapier.QueryPipeline, _Owners, rapier.QueryFilter]


@dataclass(slots=True)
class Found:
    body: int
    part: int
    point: vec3
    normal: vec3
    distance: float
    depth: float = 0.0
    """How far a round shape at `distance` must move along `normal` to be just touching. Negative if it is clear."""


class SpaceQuery:
    """Queries a subset of a space's colliders, as they are when the probe is made."""

    __slots__ = ("_searches",)

    def __init__(self, searches: list[_Search]) -> None:
        self._searches = searches

    @classmethod
    def of_layers(
        cls,
        space: Space,
        layers: int,
        ignore: Collection[int],
        *,
        sensors: bool,
        as_layer: int | None = None,
        queries: int = 1,
    ) -> "SpaceQuery":
        """The bodies on `layers`. With `as_layer`, only those that would collide with that layer."""
        trees = space.trees
        if trees.stale:
            trees.catch_up(ignore, queries)
        by_hand = as_layer is None and layers != ALL_LAYERS and bool(space.ghosts)
        groups = None
        if as_layer is not None or (layers != ALL_LAYERS and not by_hand):
            groups = _groups(as_layer or ALL_LAYERS, layers)
        flags = None if sensors else _SOLID
        excluded = space.handles[next(iter(ignore))] if ignore else None  # Rapier skips one body with no call to us.
        if by_hand or len(ignore) > 1 or trees.recent is not None:
            specs = space.specs
            return cls._of(
                space, lambda at: at[0] not in ignore and specs[at[0]].layer & layers != 0, flags, groups, excluded
            )
        return cls([(*trees.main, rapier.QueryFilter(flags, groups, None, excluded))])

    @classmethod
    def of_parts(cls, space: Space, parts: Collection[Owner]) -> "SpaceQuery":
        """Those colliders alone."""
        for body, _ in parts:
            if body in space.trees.pending:
                space.trees.catch_up()
        return cls._of(space, parts.__contains__, None, None, None)

    @classmethod
    def _of(cls, space: Space, wanted: Callable[[Owner], bool], flags: Any, groups: Any, excluded: Any) -> "SpaceQuery":
        trees = space.trees
        stale, (pipeline, owners), recent = trees.stale, trees.main, trees.recent

        def in_main(handle: rapier.ColliderHandle, _: object) -> bool:
            owner = owners[handle]
            return owner[0] not in stale and wanted(owner)

        searches = [(pipeline, owners, rapier.QueryFilter(flags, groups, None, excluded, in_main))]
        if recent is not None:

            def in_recent(handle: rapier.ColliderHandle, _: object) -> bool:
                owner = recent.owners[handle]
                return owner[0] in stale and wanted(owner)

            searches.append((*recent, rapier.QueryFilter(flags, groups, None, None, in_recent)))
        return cls(searches)

    def ray(self, origin: vec3, direction: vec3, reach: float) -> Found | None:
        ray, found = rapier.Ray(xyz(origin), xyz(direction)), None
        for pipeline, owners, chosen in self._searches:
            hit = pipeline.cast_ray_and_get_normal(ray, reach + _ANY_REACH, True, chosen)
            if hit is not None and (found is None or hit[1].toi < found.distance):
                found = _along(origin, direction, owners[hit[0]], hit[1])
        return found

    def ray_all(self, origin: vec3, direction: vec3, reach: float) -> list[Found]:
        ray, found = rapier.Ray(xyz(origin), xyz(direction)), []
        for pipeline, owners, chosen in self._searches:
            hits: list[Any] = []
            pipeline.intersect_ray(ray, reach + _ANY_REACH, True, _collect(hits), chosen)
            found += [_along(origin, direction, owners[handle], hit) for handle, hit in hits]
        return sorted(found, key=attrgetter("distance", "body", "part"))

    def rays(self, origins: Floats, directions: Floats, reach: float) -> AnyArray:
        """(n, 5): a distance, a normal and a body; for a miss, infinity, zeros and -1."""
        rays = list(map(rapier.Ray, origins.tolist(), directions.tolist()))
        nearest, *others = (_cast_rays(search, rays, reach + _ANY_REACH) for search in self._searches)
        for rows in others:
            nearest = np.where(rows[:, :1] < nearest[:, :1], rows, nearest)
        return nearest

    @classmethod
    def rays_down(cls, space: Space, layers: int, origins: Floats, reach: float, skips: list[int | None]) -> AnyArray:
        """As `rays`, at the solid colliders on `layers`. Each may pass through the body that it has in `skips`."""
        probe = cls.of_layers(space, layers, (), sensors=False, queries=len(origins))
        if space.trees.recent is not None or (layers != ALL_LAYERS and space.ghosts):
            return probe.rays(origins, np.array([_DOWN], np.float32).repeat(len(origins), 0), reach)
        groups = None if layers == ALL_LAYERS else _groups(ALL_LAYERS, layers)
        (pipeline, owners), numbers = space.trees.main, list[float]()
        cast, add, last, chosen = pipeline.cast_ray_and_get_normal, numbers.extend, None, probe._searches[0][2]
        # Nothing is kept from one ray to the next, since hundreds of living tuples would trigger the garbage collector.
        for origin, skip in zip(zip(*origins.T.tolist(), strict=True), skips, strict=True):
            if skip != last:
                last, chosen = (
                    skip,
                    rapier.QueryFilter(_SOLID, groups, None, None if skip is None else space.handles[skip]),
                )
            if (hit := cast(rapier.Ray(origin, _DOWN), reach, True, chosen)) is None:
                add(_MISS)
            else:
                add((hit[1].toi, *hit[1].normal.to_tuple(), owners[hit[0]][0]))
        return np.fromiter(numbers, np.float64, len(numbers)).reshape(-1, 5)

    def cast(self, shape: Shape, origin: vec3, rotation: quat, direction: vec3, reach: float) -> Found | None:
        """Cast a shape. It may miss what it starts in, so call `inside` first."""
        pose, options, found = isometry(origin, rotation), rapier.ShapeCastOptions(reach), None
        for pipeline, owners, chosen in self._searches:
            result = pipeline.cast_shape(pose, xyz(direction), native(shape), options, chosen)
            if result is None:
                continue
            handle, hit = result
            met = Found(*owners[handle], vector(hit.witness1), vector(hit.normal1), hit.time_of_impact)
            if isinstance(shape, _ROUND):
                _make_exact(met, Round(pipeline, shape, rotation, handle), origin, direction)
            if glm.length2(met.normal) <= 0.5:
                met.normal = -direction
            if found is None or met.distance < found.distance:
                found = met
        return found

    def inside(self, shape: Shape, position: vec3, rotation: quat) -> list[Found]:
        """Each collider that a shape overlaps. The separating direction and the depth are known only
        for round shapes.
        """
        found = []
        for pipeline, owners, chosen in self._searches:
            handles: list[rapier.ColliderHandle] = []
            pipeline.intersect_shape(isometry(position, rotation), native(shape), handles.append, chosen)
            for handle in handles:
                if not isinstance(shape, _ROUND):
                    found.append(Found(*owners[handle], position, vec3(), 0.0))
                elif (exact := Round(pipeline, shape, rotation, handle).least(position)) and exact.gap < 0:
                    found.append(Found(*owners[handle], exact.point, exact.normal, 0.0, -exact.gap))
        return sorted(found, key=attrgetter("body", "part")) if found else found

    def touches(self, shape: Shape, position: vec3) -> bool:
        """Whether an unturned shape overlaps anything, to within the error of Rapier's own test."""
        handles: list[rapier.ColliderHandle] = []
        pose, built = rapier.Isometry3.from_translation(*position), native(shape)
        for pipeline, _, chosen in self._searches:
            pipeline.intersect_shape(pose, built, handles.append, chosen)
        return bool(handles)

    def nearest(self, point: vec3, reach: float | None = None) -> tuple[Owner, vec3] | None:
        """Which collider is nearest to `point`, and where."""
        found = None
        for pipeline, owners, chosen in self._searches:
            if (hit := pipeline.project_point(xyz(point), True, chosen, reach)) is not None:
                where = vector(hit[1].point)
                if found is None or glm.distance2(where, point) < glm.distance2(found[1], point):
                    found = owners[hit[0]], where
        return found


def solids_near(space: Space, middle: vec3, half: vec3, spec: BodySpec, own: Collection[int]) -> set[Owner]:
    """At least every collider that reaches into a box, and would block a body with that `spec`.

    Those of the bodies in `own` may be there or not.
    """
    trees, handles = space.trees, []  # type: ignore[var-annotated]
    if trees.lost and not trees.lost.issubset(own):
        trees.catch_up()
    half = half + trees.drift
    box, chosen = rapier.Aabb(xyz(middle - half), xyz(middle + half)), _blocking(spec.layer, spec.mask)
    pipeline, owners = trees.main
    pipeline.intersect_aabb_conservative(box, handles.append, chosen)
    found = set(map(owners.__getitem__, handles))
    if trees.recent is not None:
        (pipeline, owners), handles = trees.recent, []
        pipeline.intersect_aabb_conservative(box, handles.append, chosen)
        found.update(map(owners.__getitem__, handles))
    return found


@lru_cache(maxsize=256)
def _groups(layer: int, mask: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(layer), rapier.Group(mask))


@lru_cache(maxsize=256)
def _blocking(layer: int, mask: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(_SOLID, _groups(layer, mask))


def _make_exact(found: Found, ball: Round, origin: vec3, direction: vec3) -> None:
    distance = found.distance
    exact = ball.near(origin + direction * distance, found.point)
    if exact is not None and exact.gap < -ball.radius / 4 and distance > 0:  # It went well past.
        distance = found.distance = max(distance - ball.radius, 0)
        exact = ball.near(origin + direction * distance, found.point)
    if exact is not None:
        gap, found.point, found.normal = exact
        closing = -glm.dot(direction, found.normal)
        further = max(gap / closing, -distance) if closing > _GLANCING else 0
        found.distance, found.depth = distance + further, further * closing - gap


def _cast_rays(search: _Search, rays: list[rapier.Ray], reach: float) -> AnyArray:
    pipeline, owners, chosen = search
    cast = pipeline.cast_ray_and_get_normal
    rows = [
        _MISS
        if (hit := cast(ray, reach, True, chosen)) is None
        else (hit[1].toi, *hit[1].normal.to_tuple(), owners[hit[0]][0])
        for ray in rays
    ]
    return np.array(rows, np.float64).reshape(-1, 5)


def _along(origin: vec3, direction: vec3, owner: Owner, hit: rapier.RayIntersection) -> Found:
    distance = hit.toi
    return Found(*owner, origin + direction * distance, vector(hit.normal) if distance > 0 else -direction, distance)


def _collect(hits: list[Any]) -> Callable[..., bool]:
    def keep(*hit: object) -> bool:
        hits.append(hit)
        return True

    return keep
