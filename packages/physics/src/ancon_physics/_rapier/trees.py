"""The bounding volume trees that queries search, kept current at a cost that follows the change.

Rapier brings its tree up to date in each step. Between steps it can only visit every collider,
so in a large world the few bodies that changed are copied into a small second tree instead.
"""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import rapier3d as rapier
from pyglm import glm

from ancon import vec3

Owner: TypeAlias = tuple[int, int]  # The number of a collider's body, and its place among the body's parts.

_COPY_COST = 150  # Copying a collider takes as long as Rapier's visit to this many.
_MOST_DRIFT = 0.5  # Metres that a body may be from where a tree has it, and still be found by a wider search.


class Tree(NamedTuple):
    pipeline: rapier.QueryPipeline
    owners: dict[rapier.ColliderHandle, Owner]


class Trees:
    def __init__(
        self,
        world: rapier.PhysicsWorld,
        owners: dict[rapier.ColliderHandle, Owner],
        bodies: dict[int, rapier.RigidBody],
    ) -> None:
        self.main = Tree(world.query_pipeline, owners)
        self.recent: Tree | None = None  # While it holds any.
        self.stale: set[int] = set()  # Bodies that `main` has wrong.
        self.pending: set[int] = set()  # Those that `recent` does not have right either.
        self.lost: set[int] = set()  # Those of them that are solid, and that a search `drift` wider would miss.
        self.drift = 0.0
        self.origins: dict[int, vec3] = {}  # Where the trees have the bodies that only drifted.
        self._world, self._bodies = world, bodies
        self._copy_world: rapier.PhysicsWorld | None = None
        self._copies: dict[int, list[tuple[rapier.ColliderHandle, rapier.Isometry3]]] = {}

    def changed(self, bodies: Iterable[int], solid: Iterable[int]) -> None:
        """Note that `bodies` were added or moved. `solid` are those of them that can block a character."""
        self.stale.update(bodies)
        self.pending.update(bodies)
        self.lost.update(solid)

    def drifted(self, body: int, position: vec3) -> None:
        """Note that a body in `origins` has moved, and turned in no way that changes its outline."""
        self.stale.add(body)
        self.pending.add(body)
        distance = glm.distance(position, self.origins[body])
        if distance > _MOST_DRIFT:
            self.lost.add(body)
        elif distance > self.drift:
            self.drift = distance

    def forget(self, body: int) -> None:
        """Call when a body's colliders are removed."""
        self.stale.discard(body)
        self.pending.discard(body)
        self.lost.discard(body)
        self.origins.pop(body, None)
        for handle, _ in self._copies.pop(body, ()):
            assert self._copy_world is not None
            assert self.recent is not None
            self._copy_world.remove_collider(handle)
            del self.recent.owners[handle]

    def catch_up(self, ignore: Collection[int] = (), queries: int = 1) -> None:
        """Make the trees right about every body, unless the only ones that they have wrong are in `ignore`."""
        if self.pending.issubset(ignore) and (queries == 1 or self.recent is None):
            return
        colliders = len(self.main.owners)
        # Each catching up visits all of `recent`, so past the root of the world's size a full visit pays.
        if (len(self.pending) + queries // 4) * _COPY_COST > colliders or len(self.stale) > 2 * math.sqrt(colliders):
            self._world.update_query_pipeline()
            self.reset()
            return
        world = self._copy_world = self._copy_world or rapier.PhysicsWorld()
        self.recent = self.recent or Tree(world.query_pipeline, {})
        for body in sorted(self.pending):
            self._copy(body, world, self.recent)
        world.update_query_pipeline()
        self._settle()

    def reset(self) -> None:
        """Call when Rapier has brought `main` up to date."""
        self.stale.clear()
        self._settle()
        if self.recent is not None and self._copy_world is not None:
            self._copy_world.clear()
            self._copies.clear()
            self.recent = None

    def _settle(self) -> None:
        self.pending.clear()
        self.lost.clear()
        self.origins.clear()
        self.drift = 0.0

    def _copy(self, body: int, world: rapier.PhysicsWorld, tree: Tree) -> None:
        view = self._bodies[body]
        pose, copies = view.position, self._copies.get(body)
        if copies is not None:
            for handle, within in copies:
                world.colliders[handle].position = pose * within
            return
        copies = self._copies[body] = []
        for original in view.colliders:
            collider = self._world.colliders[original]
            within = collider.position_wrt_parent or rapier.Isometry3()
            builder = rapier.Collider.new(
                collider.shape,
                position=pose * within,
                sensor=collider.is_sensor,
                collision_groups=collider.collision_groups,
            )
            handle = world.add_collider(builder)
            tree.owners[handle] = self.main.owners[original]
            copies.append((handle, within))
