"""`app[Physics]`: queries, gravity and the other things that concern the whole world."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack

import numpy as np

from ancon import ArgumentError, ArrayLike, Entity, LayersLike, QuatLike, Saveable, Vec3Like, check, freeze, quat, vec3
from ancon_physics._batch import BodyBatch, one_or_each
from ancon_physics._components.character import cast_hit
from ancon_physics._engine import snapshot as snapshots
from ancon_physics._engine.shaping import LARGEST, SMALLEST, collider_index
from ancon_physics._engine.simulation import Simulation
from ancon_physics._engine.streaming import ColliderSource, radius_of
from ancon_physics._errors import FARTHEST, point, vector
from ancon_physics._rapier.probe import ALL_LAYERS, Found, SpaceQuery
from ancon_physics._results import CastHit, RayHits
from ancon_physics.solver import Box, Capsule, Shape, Solver, Sphere

_FLOATS = (float, np.floating)
_UNTURNED = (1.0, 0.0, 0.0, 0.0)


class Filters(TypedDict, total=False):
    layers: LayersLike | None
    ignore: Entity | Iterable[Entity] | None
    sensors: bool


_FILTERS = tuple(Filters.__annotations__)


class Physics(Saveable):
    """Every query sees the world as it is now, in world space, and takes three filters.

    `layers` are the only ones to look at. `ignore` is an entity or several, which are passed through
    along with all that is below them. Sensors are passed through too, unless `sensors` is True.
    """

    __slots__ = ("_debug", "_simulation")
    plugin = "physics"

    debug = check.Field(check.flag)
    """Whether colliders and joints are drawn as lines, through `app[Draw]`."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.debug = False

    @property
    def gravity(self) -> vec3:
        """Metres a second squared. Changing it wakes every body."""
        return freeze(self._simulation.gravity)

    @gravity.setter
    def gravity(self, value: Vec3Like) -> None:
        self._simulation.app.refuse_if_other_thread()
        self._simulation.gravity = vector(value, "gravity")
        self._simulation.solver.set_gravity(self._simulation.gravity)

    @property
    def interpolate(self) -> bool:
        """Whether transforms are interpolated between fixed steps."""
        return self._simulation.interpolate

    @interpolate.setter
    def interpolate(self, value: bool) -> None:
        self._simulation.interpolate = check.flag(value, "interpolate")

    @property
    def solver(self) -> Solver:
        """The solver, with its `name` and `features`."""
        return self._simulation.solver

    @property
    def raw(self) -> Any:
        """The solver's own world, for what the engine does not offer. Nothing done to it is checked."""
        self._simulation.pull()
        return self._simulation.solver.raw

    def bodies(self, entities: Iterable[Entity]) -> BodyBatch:
        """The bodies of `entities` as arrays."""
        return BodyBatch(self._simulation, entities)

    def add_source(self, source: ColliderSource) -> None:
        """For plugins: ask `source` for colliders from now on."""
        self._simulation.sources.append(check.instance(source, "The source", ColliderSource))

    def remove_source(self, source: ColliderSource) -> None:
        """Stop asking `source`."""
        self._simulation.sources[:] = [other for other in self._simulation.sources if other is not source]

    # Rays

    def raycast(
        self, origin: Vec3Like, direction: Vec3Like, max_distance: float = math.inf, **filters: Unpack[Filters]
    ) -> CastHit | None:
        """The first thing that a ray meets, or None. `direction` may be of any length."""
        path = _path(origin, direction, max_distance)
        if self._simulation.sources:
            self._stream(*path)
        found = self._probe(filters).ray(*path)
        return None if found is None else cast_hit(self._simulation, found)

    def raycast_all(
        self, origin: Vec3Like, direction: Vec3Like, max_distance: float = math.inf, **filters: Unpack[Filters]
    ) -> list[CastHit]:
        """Where a ray first meets each collider along it, nearest first."""
        path = _path(origin, direction, max_distance)
        if self._simulation.sources:
            self._stream(*path)
        first: dict[tuple[int, int], Found] = {}  # A decomposed collider is several parts.
        for found in self._probe(filters).ray_all(*path):
            sources = self._simulation.bodies[found.body]._sources or ()
            first.setdefault((found.body, collider_index(sources, found.part)), found)
        return [cast_hit(self._simulation, found) for found in first.values()]

    def raycast_many(
        self,
        origins: ArrayLike | Vec3Like,
        directions: ArrayLike | Vec3Like,
        max_distance: float = math.inf,
        **filters: Unpack[Filters],
    ) -> RayHits:
        """`raycast` for (n, 3) origins and directions. Either may be one vector for all."""
        starts, ways = one_or_each(origins, "origins", None), one_or_each(directions, "directions", None)
        if len(starts) != len(ways) and 1 not in (len(starts), len(ways)):
            raise ArgumentError(f"There are {len(starts)} origins but {len(ways)} directions. Give as many, or one.")
        lengths = np.linalg.norm(ways.astype(np.float64), axis=1, keepdims=True)
        if not lengths.all():
            raise ArgumentError(f"Row {lengths.argmin()} of directions is zero. Give every ray a direction.")
        if np.abs(starts).max(initial=0) > FARTHEST:
            raise ArgumentError(f"origins must be within {FARTHEST:g} m, and one is at {np.abs(starts).max():g}.")
        starts, ways = np.broadcast_arrays(starts, (ways / lengths).astype(np.float32))
        if self._simulation.sources:
            for start, way in zip(starts.tolist(), ways.tolist(), strict=True):
                self._stream(vec3(start), vec3(way), _reach(max_distance))
        rows = self._probe(filters, len(starts)).rays(starts, ways, _reach(max_distance))
        distances, hit, bodies = rows[:, 0].astype(np.float32), rows[:, 4] >= 0, self._simulation.bodies
        points = np.where(hit[:, None], starts + ways * np.where(hit, distances, 0)[:, None], np.float32(0))
        normals = np.where(rows[:, :1] == 0, -ways, rows[:, 1:4]).astype(np.float32)
        entities = tuple(None if slot < 0 else bodies[slot].entity for slot in rows[:, 4].astype(int).tolist())
        return RayHits(freeze(hit), freeze(distances), freeze(points), freeze(normals), entities)

    # Casts

    def sphere_cast(
        self,
        origin: Vec3Like,
        direction: Vec3Like,
        max_distance: float = math.inf,
        *,
        diameter: float,
        **filters: Unpack[Filters],
    ) -> CastHit | None:
        """The first thing that a ball meets on its way from `origin`, or None."""
        return self._cast(_sphere(diameter), _UNTURNED, _path(origin, direction, max_distance), filters)

    def cube_cast(
        self,
        origin: Vec3Like,
        direction: Vec3Like,
        max_distance: float = math.inf,
        *,
        size: Vec3Like | float,
        rotation: QuatLike = _UNTURNED,
        **filters: Unpack[Filters],
    ) -> CastHit | None:
        """The first thing that a box of full `size` meets on its way from `origin`, or None."""
        return self._cast(_cube(size), rotation, _path(origin, direction, max_distance), filters)

    def capsule_cast(
        self,
        origin: Vec3Like,
        direction: Vec3Like,
        max_distance: float = math.inf,
        *,
        height: float,
        diameter: float,
        rotation: QuatLike = _UNTURNED,
        **filters: Unpack[Filters],
    ) -> CastHit | None:
        """The first thing that a capsule along Y meets on its way from `origin`, or None. Its `height` includes its
        caps.
        """
        return self._cast(_capsule(height, diameter), rotation, _path(origin, direction, max_distance), filters)

    # Overlaps

    def overlap_sphere(self, center: Vec3Like, *, diameter: float, **filters: Unpack[Filters]) -> list[Entity]:
        """Each entity whose body overlaps a ball."""
        return self._overlap(_sphere(diameter), center, _UNTURNED, filters)

    def overlap_cube(
        self, center: Vec3Like, *, size: Vec3Like | float, rotation: QuatLike = _UNTURNED, **filters: Unpack[Filters]
    ) -> list[Entity]:
        """Each entity whose body overlaps a box."""
        return self._overlap(_cube(size), center, rotation, filters)

    def overlap_capsule(
        self,
        center: Vec3Like,
        *,
        height: float,
        diameter: float,
        rotation: QuatLike = _UNTURNED,
        **filters: Unpack[Filters],
    ) -> list[Entity]:
        """Each entity whose body overlaps a capsule."""
        return self._overlap(_capsule(height, diameter), center, rotation, filters)

    # Rolling back

    def snapshot(self) -> snapshots.PhysicsSnapshot:
        """The exact state of the simulation, in memory. Take it outside `fixed_update` and messages."""
        simulation = self._simulation
        if simulation.sources and not simulation.app.world.changing:  # Otherwise the next step would add bodies.
            simulation.pull()
            simulation.sources.around_bodies(simulation)
        return snapshots.take(simulation)

    def restore(self, snapshot: snapshots.PhysicsSnapshot) -> None:
        """Go back to a snapshot, transforms included, so that the same inputs give the same run, bit for bit.

        The same bodies and joints must be running as then. `Saves.restore` rolls the entities back too.
        """
        snapshots.restore(self._simulation, snapshot)

    def save_state(self) -> dict[str, Any]:
        """Its gravity. Bodies save themselves."""
        return {"gravity": self.gravity}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Restore the gravity."""
        for name, value in state.items():
            if check.vec3(value, check.choice(name, "What is saved of Physics", ("gravity",))) != self.gravity:
                self.gravity = value

    def _cast(
        self, shape: Shape, rotation: QuatLike, path: tuple[vec3, vec3, float], filters: Filters
    ) -> CastHit | None:
        origin, direction, reach = path
        if self._simulation.sources:
            self._stream(*path, radius_of(shape))
        probe, turn = self._probe(filters), _turn(rotation)
        for around in probe.inside(shape, origin, turn)[:1]:
            around.normal = -direction
            return cast_hit(self._simulation, around)
        found = probe.cast(shape, origin, turn, direction, reach)
        return None if found is None else cast_hit(self._simulation, found)

    def _overlap(self, shape: Shape, center: Vec3Like, rotation: QuatLike, filters: Filters) -> list[Entity]:
        if self._simulation.sources:
            self._stream(point(center, "The centre"), vec3(), 0, radius_of(shape))
        found = self._probe(filters).inside(shape, point(center, "The centre"), _turn(rotation))
        return list(dict.fromkeys(self._simulation.bodies[one.body].entity for one in found))

    def _stream(self, origin: vec3, direction: vec3, reach: float, radius: float = 0.0) -> None:
        self._simulation.app.refuse_if_other_thread()
        self._simulation.sources.before_query(origin, direction, reach, radius)

    def _probe(self, filters: Filters, queries: int = 1) -> SpaceQuery:
        simulation = self._simulation
        bits, sensors = ALL_LAYERS, False
        passed: set[int] = set()
        if filters:
            for name in filters:
                if name not in _FILTERS:
                    check.choice(name, "The name of a query's filter", _FILTERS)
            for entity in _entities(filters.get("ignore")):
                if entity.alive and entity.world is simulation.app.world:
                    passed.update(simulation.poses.below(entity))
            if (layers := filters.get("layers")) is not None:
                bits = simulation.app.world.layers.bits(layers)
            sensors = "sensors" in filters and check.flag(filters["sensors"], "sensors")
        simulation.pull()
        return SpaceQuery.of_layers(simulation.space(), bits, passed, sensors=sensors, queries=queries)


def _entities(ignore: object) -> list[Entity]:
    if ignore is None:
        return []
    if isinstance(ignore, Entity):
        return [ignore]
    given = ignore if isinstance(ignore, Iterable) and not isinstance(ignore, str) else (ignore,)
    return [check.instance(entity, "What a query ignores", Entity) for entity in given]


def _path(origin: object, direction: object, max_distance: float) -> tuple[vec3, vec3, float]:
    return point(origin, "The origin"), check.direction(direction, "The direction"), _reach(max_distance)


def _reach(max_distance: float) -> float:
    if isinstance(max_distance, _FLOATS) and max_distance == math.inf:
        return FARTHEST
    return min(check.number(max_distance, "max_distance", least=0), FARTHEST)


def _turn(rotation: QuatLike) -> quat:
    return quat() if rotation is _UNTURNED else check.quat(rotation, "The rotation")


def _half(size: object, what: str) -> float:
    return check.number(size, what, least=SMALLEST, most=LARGEST) / 2


def _sphere(diameter: object) -> Sphere:
    return Sphere(_half(diameter, "The diameter"))


def _cube(size: object) -> Box:
    x, y, z = (_half(side, "Each side of size") for side in check.scale(size, "size"))
    return Box((x, y, z))


def _capsule(height: object, diameter: object) -> Capsule:
    radius = _half(diameter, "The diameter")
    total = check.number(height, "A capsule's height, which includes its caps,", least=2 * radius, most=LARGEST)
    return Capsule(radius, total / 2 - radius)
