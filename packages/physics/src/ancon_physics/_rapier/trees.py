"""The bounding volume trees that queries search, kept current at a cost proportional to what changed.

Rapier brings its tree up to date in each step. Between steps it can only visit every collider,
so in a large world the few bodies that changed are copied into a small second tree instead.
"""

import math
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import rapier3d as rapier
from pyglm import glm

from ancon import vec3

Owner: TypeAlias = tuple[int, int]  # The number of a collider's body, and its place among the body's parts.

_COPY_COST = 150  # Copying a collider takes as long as Rapier's visit to this many.
_SPARE_COPIES = 32  # Bodies.
_IDENTITY = rapier.Isometry3()
_MAX_DRIFT = 0.5  # Metres that a body may be from where a tree has it, and still be found by a wider search.


class Tree(NamedTuple):
    pipeline: rapier.QueryPipeline
    owners: dict[rapier.ColliderHandle, Owner]


class _Copy(NamedTuple):
    handle: rapier.ColliderHandle
    view: Any  # A `Collider`, whose stubs leave out that it takes tuples.
    within: rapier.Isometry3 | None  # Its pose on its body, or None if that is the identity.


class Trees:
    def __init__(
        self,
        world: rapier.PhysicsWorld,
        owners: dict[rapier.ColliderHandle, Owner],
        bodies: dict[int, rapier.RigidBody],
    ) -> None:
        self.main = Tree(world.query_pipeline, owners)
        self.recent: Tree | None = None  # While it is needed. Only its copies of stale bodies count.
        self.stale: set[int] = set()  # Bodies that are out of date in `main`.
        self.pending: set[int] = set()  # Those that are also out of date in `recent`.
        self.lost: set[int] = set()  # Those of them that are solid, and that a search `drift` wider would miss.
        self.drift = 0.0
        self.origins: dict[int, vec3] = {}  # Where the trees have the bodies that only drifted.
        self._world, self._bodies = world, bodies
        # The same bodies tend to move in every frame, so their copies are kept from one step to the next.
        self._copies: dict[int, list[_Copy]] = {}
        self._copy_owners: dict[rapier.ColliderHandle, Owner] = {}

    @cached_property
    def _copy_world(self) -> rapier.PhysicsWorld:
        return rapier.PhysicsWorld()

    def changed(self, bodies: Iterable[int], solid: Iterable[int]) -> None:
        """Note that `bodies` were added or moved. `solid` are those of them that can block a character."""
        self.stale.update(bodies)
        self.pending.update(bodies)
        self.lost.update(solid)

    def drifted(self, body: int, before: vec3, position: vec3) -> None:
        """Note that a solid body has moved, and turned in no way that changes its outline."""
        if body not in self.pending:
            self.stale.add(body)
            self.pending.add(body)
            self.origins[body] = before
        if body not in self.origins or (distance := glm.distance(position, self.origins[body])) > _MAX_DRIFT:
            self.lost.add(body)
        elif distance > self.drift:
            self.drift = distance

    def forget(self, body: int) -> None:
        """Call when a body's colliders are removed."""
        self.stale.discard(body)
        self.pending.discard(body)
        self.lost.discard(body)
        self.origins.pop(body, None)
        for copy in self._copies.pop(body, ()):
            self._copy_world.remove_collider(copy.handle)
            del self._copy_owners[copy.handle]

    def catch_up(self, ignore: Collection[int] = (), queries: int = 1) -> None:
        """Bring the trees up to date, unless the only stale bodies are in `ignore`."""
        if self.pending.issubset(ignore) and (queries == 1 or self.recent is None):
            return
        colliders = len(self.main.owners)
        # Each update visits all of `recent`, so beyond the square root of the world's size a full update is cheaper.
        if (len(self.pending) + queries // 4) * _COPY_COST > colliders or len(self.stale) > 2 * math.sqrt(colliders):
            self._world.update_query_pipeline()
            self.reset()
            return
        for body in sorted(self.pending):
            self._copy(body)
        self._copy_world.update_query_pipeline()
        self.recent = self.recent or Tree(self._copy_world.query_pipeline, self._copy_owners)
        self._settle()

    def reset(self) -> None:
        """Call when Rapier has brought `main` up to date."""
        if not (self.stale or self.drift or self.recent):
            return
        if self.recent is not None and len(self._copies) > 2 * len(self.stale) + _SPARE_COPIES:
            self._copy_world.clear()
            self._copies.clear()
            self._copy_owners.clear()
        self.recent = None
        self.stale.clear()
        self._settle()

    def _settle(self) -> None:
        self.pending.clear()
        self.lost.clear()
        self.origins.clear()
        self.drift = 0.0

    def _copy(self, body: int) -> None:
        view = self._bodies[body]
        if body not in self._copies:
            self._copies[body] = [self._copy_collider(original) for original in view.colliders]
        for _, collider, within in self._copies[body]:
            pose = view if within is None else view.position * within
            collider.translation, collider.rotation = pose.translation.to_tuple(), pose.rotation.to_tuple()

    def _copy_collider(self, original: rapier.ColliderHandle) -> _Copy:
        collider, world = self._world.colliders[original], self._copy_world
        builder = rapier.Collider.new(
            collider.shape, sensor=collider.is_sensor, collision_groups=collider.collision_groups
        )
        handle, within = world.add_collider(builder), collider.position_wrt_parent
        self._copy_owners[handle] = self.main.owners[original]
        return _Copy(
            handle, world.colliders[handle], None if within is None or within.bitwise_equal(_IDENTITY) else within
        )
