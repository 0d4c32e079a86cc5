"""A Rapier world of numbered bodies. It finds what sensors overlap, whichever solver moves them."""

from collections.abc import Collection, Set
from functools import lru_cache
from typing import Any, TypeAlias

import rapier3d as rapier

from ancon import Floats, Rows, quat, vec3
from ancon_physics._engine.seams import Seams, is_tile
from ancon_physics._rapier.geometry import isometry, native, xyz
from ancon_physics._rapier.smoothing import RapierSeamFilter
from ancon_physics._rapier.threads import Threads, claim_shared_pool
from ancon_physics._rapier.trees import Owner, Trees
from ancon_physics.solver import BodySpec, Capsule, Part, Sphere, TriMesh

Pair: TypeAlias = tuple[int, int]
Handles: TypeAlias = tuple[rapier.ColliderHandle, rapier.ColliderHandle]
_UPRIGHT = 1e-5  # The most X and Z in a quaternion that turns only about Y.

_Types = rapier.ActiveCollisionTypes
_SENSED = _Types.all() - _Types.FIXED_FIXED  # By default, kinematic bodies would pass static sensors unseen.
_BUILDERS = {
    "static": rapier.RigidBody.fixed(),
    "kinematic": rapier.RigidBody.kinematic_position_based(),
    "dynamic": rapier.RigidBody.dynamic(),
}


class ActivePairs:
    """Pairs of bodies, each with the pairs of their colliders whose contact or overlap has started and not ended."""

    def __init__(self) -> None:
        self.by_bodies: dict[Pair, list[Handles]] = {}
        self._by_colliders: dict[frozenset[rapier.ColliderHandle], tuple[Pair, Handles]] = {}

    def begin(self, pair: Pair, handles: Handles) -> None:
        if frozenset(handles) not in self._by_colliders:
            self._by_colliders[frozenset(handles)] = pair, handles
            self.by_bodies.setdefault(pair, []).append(handles)

    def end(self, handles: Handles) -> None:
        if (known := self._by_colliders.pop(frozenset(handles), None)) is not None:
            pair, handles = known
            self.by_bodies[pair].remove(handles)
            if not self.by_bodies[pair]:
                del self.by_bodies[pair]

    def copy(self) -> "ActivePairs":
        copy = ActivePairs()
        copy.by_bodies = {pair: list(handles) for pair, handles in self.by_bodies.items()}
        copy._by_colliders = dict(self._by_colliders)
        return copy


class Space:
    """Unless it is `simulated`, it only mirrors another solver's bodies, and finds no solid contacts."""

    def __init__(self, *, simulated: bool, threads: int = 1) -> None:
        self.specs: dict[int, BodySpec] = {}
        self.handles: dict[int, rapier.RigidBodyHandle] = {}
        self.bodies: dict[int, Any] = {}  # Live `RigidBody` views, whose stubs leave out that they take tuples.
        self.sensed = ActivePairs()
        self.near = ActivePairs()
        self.owners: dict[rapier.ColliderHandle, Owner] = {}
        self.ghosts: set[int] = set()  # Bodies with an empty mask, which Rapier's own layer filter would miss.
        self.removals = 0  # The colliders removed since events were last read.
        self._solid: set[int] = set()  # Bodies with a part that is no sensor.
        self._columns: set[int] = set()  # Kinematic bodies whose shape is symmetric about Y.
        self._standing: dict[int, vec3] = {}  # Where those are, if they are known to be upright.
        self._tiled: set[int] = set()  # Static bodies that can have seams.
        self._platforms: set[int] = set()  # Kinematic ones.
        self._smoothing = RapierSeamFilter(self.owners, Seams())
        self._simulated = simulated
        self._thread_count = threads
        self._collector = rapier.ChannelEventCollector()
        self._adopt(rapier.PhysicsWorld())

    def _adopt(self, world: rapier.PhysicsWorld) -> None:
        self.world = world
        self.trees = Trees(world, self.owners, self.bodies)
        self._threads = Threads(world, self._thread_count)
        world.physics_hooks = self._smoothing  # type: ignore[assignment]  # It needs only the one method.
        world.event_handler = self._collector  # type: ignore[assignment]  # The stubs leave it out.

    def add(self, body: int, spec: BodySpec, position: vec3, rotation: quat) -> None:
        place, (w, x, y, z) = xyz(position), rotation
        handle = self.world.add_body(_BUILDERS[spec.kind])
        self.bodies[body] = self.world.rigid_bodies[handle]
        view = self.bodies[body]
        view.translation, view.rotation = place, (x, y, z, w)
        self.handles[body], self.specs[body] = handle, spec
        self._add_colliders(body, spec, (*place, w, x, y, z))

    def update(self, body: int, spec: BodySpec) -> None:
        before, self.specs[body] = self.specs[body], spec
        if _collider_settings(before) != _collider_settings(spec):
            # Changing a collider in place would leave resting bodies afloat, and its contacts unreported.
            for collider in self._disown(body):
                self.world.remove_collider(collider)
            self._add_colliders(body, spec, self._pose(body))

    def _pose(self, body: int) -> tuple[float, ...]:
        view = self.bodies[body]
        x, y, z, w = view.rotation.to_tuple()
        return *view.translation.to_tuple(), w, x, y, z

    def _add_colliders(self, body: int, spec: BodySpec, pose: tuple[float, ...]) -> None:
        (self.ghosts.discard if spec.mask else self.ghosts.add)(body)
        for index, part in enumerate(spec.parts):
            build = _builder.__wrapped__ if isinstance(part.shape, TriMesh) else _builder  # Too large to keep around.
            tile = self._simulated and spec.kind != "dynamic" and is_tile(part)
            builder = build(part, spec.layer, spec.mask, watched=spec.watched, simulated=self._simulated, hooked=tile)
            handle = self.world.add_collider(builder, self.handles[body])
            self.owners[handle] = body, index
            if tile:
                self._smoothing.hooked.add(handle)
                (self._tiled if spec.kind == "static" else self._platforms).add(body)
            if not part.sensor:
                self._solid.add(body)
        if body in self._tiled or body in self._platforms:
            self._smoothing.seams.put(body, spec, pose)
        if spec.kind == "kinematic" and body in self._solid and all(map(_round_about_y, spec.parts)):
            self._columns.add(body)
            if abs(pose[4]) + abs(pose[6]) < _UPRIGHT:
                self._standing[body] = vec3(*pose[:3])
        self._changed((body,))

    def remove(self, body: int) -> None:
        self._disown(body)
        self.world.remove_body(self.handles.pop(body))
        del self.bodies[body], self.specs[body]
        self.ghosts.discard(body)

    def _disown(self, body: int) -> list[rapier.ColliderHandle]:
        colliders: list[rapier.ColliderHandle] = self.bodies[body].colliders
        for collider in colliders:
            self._smoothing.forget(collider)
            del self.owners[collider]
        if body in self._tiled or body in self._platforms:
            self._tiled.discard(body)
            self._platforms.discard(body)
            self._smoothing.seams.remove(body)
        self.removals += len(colliders) or 1
        self._solid.discard(body)
        self._columns.discard(body)
        self._standing.pop(body, None)
        self.trees.forget(body)
        return colliders

    def place(self, body: int, position: vec3, rotation: quat) -> None:
        view, (w, x, y, z) = self.bodies[body], rotation
        upright = body in self._columns and abs(x) + abs(z) < _UPRIGHT
        if upright and body in self._standing:
            self.trees.drifted(body, self._standing[body], position)
        else:
            self.trees.origins.pop(body, None)
            if body in self._tiled:
                self._smoothing.seams.put(body, self.specs[body], (*position, w, x, y, z))
            self.disturb(body)
            self._changed((body,))
        if upright:
            self._standing[body] = +position
        view.translation, view.rotation = xyz(position), (x, y, z, w)

    def place_many(self, bodies: Rows, poses: Floats) -> None:
        # By column: a list for each row would trigger the garbage collector.
        numbers, columns = bodies.tolist(), poses.T.tolist()
        positions, rotations = zip(*columns[:3], strict=True), zip(*columns[4:], columns[3], strict=True)
        for view, position, rotation in zip(map(self.bodies.__getitem__, numbers), positions, rotations, strict=True):
            view.translation, view.rotation = position, rotation
        self._changed(numbers)
        for body in self._standing.keys() & numbers if self._standing else ():
            del self._standing[body]
        if self._platforms:
            self._smoothing.seams.disturb(self._platforms.intersection(numbers))
        if not self._tiled.isdisjoint(numbers):
            for body, *pose in zip(numbers, *columns, strict=True):
                if body in self._tiled:
                    self._smoothing.seams.put(body, self.specs[body], pose)

    def disturb(self, body: int) -> None:
        """Note that a body has moved, or is about to."""
        self._standing.pop(body, None)
        if body in self._platforms:
            self._smoothing.seams.disturb({body})

    def _changed(self, bodies: Collection[int]) -> None:
        self.trees.changed(bodies, self._solid.intersection(bodies))

    def overlapping(self) -> Set[Pair]:
        """The pairs of bodies, one of them watched, in which a sensor overlaps the other."""
        return self.sensed.by_bodies.keys()

    def step(self, *, contacts: bool) -> None:
        """`contacts` says whether there can be any: without a dynamic body, seams need no attention."""
        self._threads.prepare(len(self.bodies))
        for body in self._smoothing.seams.settled():
            self._smoothing.seams.put(body, self.specs[body], self._pose(body))
        if contacts:
            self._smoothing.before_step(self.world.colliders)
        self.world.step()
        self._smoothing.after_step(self.world.colliders)
        self.read_events()

    def detect(self) -> None:
        """Bring a mirror's overlaps up to date."""
        claim_shared_pool()  # Rapier always runs this job on the shared pool.
        self.world.detect_collisions()
        self.read_events()

    def read_events(self) -> None:
        self.trees.reset()
        self.removals = 0
        for event in self._collector.drain_collision_events():
            handles = event.collider1, event.collider2
            if event.started:
                first, second = (self.owners[handle][0] for handle in handles)
                if first > second:
                    first, second, handles = second, first, (handles[1], handles[0])
                (self.sensed if event.sensor else self.near).begin((first, second), handles)
            else:
                self.sensed.end(handles)
                self.near.end(handles)

    def snapshot(self) -> object:
        meetings = self.sensed.copy(), self.near.copy()
        tables = self.specs.copy(), self.handles.copy(), self.owners.copy(), self._standing.copy()
        sets = [one.copy() for one in (self.ghosts, self._solid, self._columns, self._tiled, self._platforms)]
        return self.world.snapshot(), tables, sets, meetings, self.trees.stale.copy(), self._smoothing.copy({})

    def restore(self, snapshot: Any) -> None:
        blob, tables, sets, meetings, stale, smoothing = snapshot
        world = rapier.PhysicsWorld.restore(blob)
        self.specs, self.handles, self.owners, self._standing = (one.copy() for one in tables)
        self.ghosts, self._solid, self._columns, self._tiled, self._platforms = (one.copy() for one in sets)
        self.sensed, self.near = (one.copy() for one in meetings)
        self.bodies = dict(zip(self.handles, map(world.rigid_bodies.__getitem__, self.handles.values()), strict=True))
        self._smoothing = smoothing.copy(self.owners)
        self._adopt(world)
        self._changed(stale)


@lru_cache(maxsize=256)
def _builder(
    part: Part, layer: int, mask: int, *, watched: bool, simulated: bool, hooked: bool
) -> rapier.ColliderBuilder:
    solid = _Types.default_types() if simulated else _Types.empty()
    return rapier.Collider.new(
        native(part.shape),
        position=isometry(part.position, part.rotation),
        density=0.0,
        friction=part.friction,
        friction_combine_rule=rapier.CoefficientCombineRule.GEOMETRIC_MEAN,
        restitution=part.restitution,
        restitution_combine_rule=rapier.CoefficientCombineRule.MAX,
        sensor=part.sensor,
        active_collision_types=_SENSED if part.sensor else solid,
        active_events=rapier.ActiveEvents.COLLISION_EVENTS if watched else rapier.ActiveEvents.empty(),
        active_hooks=rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS if hooked else rapier.ActiveHooks.empty(),
        collision_groups=rapier.InteractionGroups(rapier.Group(layer), rapier.Group(mask)),
    )


def _round_about_y(part: Part) -> bool:
    on_axis = not (part.position.x or part.position.z or part.rotation.x or part.rotation.z)
    return on_axis and isinstance(part.shape, Capsule | Sphere)


def _collider_settings(spec: BodySpec) -> tuple[object, ...]:
    """The settings that Rapier keeps on colliders rather than on their body."""
    return spec.parts, spec.layer, spec.mask, spec.watched
