"""Spawning and finding entities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from operator import attrgetter
from struct import iter_unpack
from threading import get_ident
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from pyglm.glm import quat, vec3

from ancon._errors import ArgumentError, NotFoundError, StateError
from ancon._math import check
from ancon._math.types import ArrayLike, Floats, QuatLike, Vec3Like
from ancon._transforms.batch import TransformBatch, per_entity, rotations_per_entity, scales_per_entity
from ancon._transforms.columns import Columns
from ancon._transforms.table import TransformTable
from ancon._world.component import Component, copy_component
from ancon._world.entity import Entity
from ancon._world.layers import DEFAULT_LAYER, Layers
from ancon._world.lifecycle import Lifecycle
from ancon._world.registry import UNTAGGED, EntityRegistry
from ancon._world.rewind import Mark
from ancon._world.scheduler import Scheduler

if TYPE_CHECKING:
    from ancon._app import App

_T = TypeVar("_T")
_ORIGIN, _UNTURNED, _UNSCALED = vec3(0), quat(), vec3(1)
_ATTACH_ORDER, _CHANGES = attrgetter("_ancon_order"), attrgetter("changes")
MAX_SPAWN = 10_000_000  # About 8 GB of entities: a larger count is a mistake, and would take minutes to fail.
MAX_ID = 2**53  # The largest whole number that any reader of JSON keeps exact.


class World:
    """Every entity of one app."""

    def __init__(self, app: "App") -> None:
        self.layers = Layers()
        """Layer names and the collision matrix."""
        self._columns = Columns()
        self._registry = EntityRegistry()
        self.table = TransformTable(self._columns, self._registry)
        """Poses by row number, for plugins."""
        self._app = app
        self._lifecycle = Lifecycle(self)
        self._coroutines = Scheduler(self)
        self._deterministic: Component | None = None  # The @deterministic component whose code is running.

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def app(self) -> "App":
        """The app that owns it."""
        return self._app

    @property
    def entity_count(self) -> int:
        """How many entities are alive."""
        return self._registry.count

    @property
    def changing(self) -> bool:
        """For plugins: whether it is half built or half cleared, so that a save of it would be wrong.

        That is inside `building`, `spawn_many`, `clear`, a rollback, `on_attach` and `on_detach`.
        """
        return self._lifecycle.changing > 0

    def spawn(
        self,
        name: str | Component | None = None,
        *components: Component,
        parent: Entity | None = None,
        position: Vec3Like | None = None,
        rotation: QuatLike | None = None,
        scale: Vec3Like | float | None = None,
        tag: str = UNTAGGED,
        layer: str = DEFAULT_LAYER,
        active: bool = True,
    ) -> Entity:
        """Make an entity. The name may be left out, and the pose is relative to `parent`.

        It gets its parent and pose, then every component, and then its behaviours wake in the
        order given. If any of that raises, nothing is left behind.
        """
        if name is not None and not isinstance(name, str):
            components = (name, *components) if components else (name,)
            name = None
        position = _ORIGIN if position is None else check.vec3(position, "position")
        rotation = _UNTURNED if rotation is None else check.quat(rotation, "rotation")
        scale = _UNSCALED if scale is None else check.scale(scale, "scale")
        lifecycle = self._lifecycle
        if lifecycle.depth and lifecycle.claim.thread == get_ident():  # In a frame, a block would add only its cost.
            return self._create(name, components, parent, position, rotation, scale, tag, layer, active)
        with lifecycle:
            return self._create(name, components, parent, position, rotation, scale, tag, layer, active)

    def spawn_many(
        self,
        count: int,
        *components: Component,
        name: str | None = None,
        parent: Entity | None = None,
        positions: ArrayLike | Vec3Like = _ORIGIN,
        rotations: ArrayLike | QuatLike = _UNTURNED,
        scales: ArrayLike | Vec3Like | float = _UNSCALED,
        tag: str = UNTAGGED,
        layer: str = DEFAULT_LAYER,
        active: bool = True,
    ) -> list[Entity]:
        """Make `count` entities, each with its own deep copy of `components`. All are made, or none.

        Copies share assets (meshes, materials, textures, clips), entities and services. Poses are
        arrays with a row per entity, or one value for all; rotations are w, x, y, z.
        """
        count = check.integer(count, "The count", least=0, most=MAX_SPAWN)
        for template in components:
            if check.instance(template, "Each component of spawn_many()", Component).attached:
                raise ArgumentError(
                    f"This {type(template).__name__} belongs to {template.entity.name!r}. Give spawn_many() a new one."
                )
        if name is not None:
            check.text(name, "An entity's name")
        poses = zip(
            _each(vec3, per_entity(positions, "positions", count, 3)),
            _each(quat, rotations_per_entity(rotations, count)),
            _each(vec3, scales_per_entity(scales, count)),
            strict=True,
        )
        shared, lasting = {id(thing): thing for thing in self._app._shared()}, dict[int, Any]()
        with self._lifecycle:
            first_serial, entities = self._registry.spawned + 1, []
            self._lifecycle.changing += 1
            try:
                for pose in poses:
                    memo: dict[int, Any] = shared.copy()
                    copies = [memo[id(c)] if id(c) in memo else copy_component(c, memo, lasting) for c in components]
                    entities.append(self._create(name, copies, parent, *pose, tag, layer, active))
            except BaseException as error:
                self._lifecycle.undo_spawns(first_serial, error)
                raise
            finally:
                self._lifecycle.changing -= 1
        return entities

    @contextmanager
    def building(self) -> Iterator[None]:
        """Spawn many entities as one: `with world.building():`. `awake` is deferred until the block ends.

        If the block raises, all that it spawned is destroyed.
        """
        with self._lifecycle.holding():
            first_serial = self._registry.spawned + 1
            try:
                yield
            except BaseException as error:
                self._lifecycle.undo_spawns(first_serial, error)
                raise

    def transforms(self, entities: Iterable[Entity]) -> TransformBatch:
        """The poses of `entities` as arrays, to move thousands with no Python loop."""
        if not isinstance(entities, Iterable):
            raise ArgumentError(f"world.transforms() takes a list of entities, not {entities!r}.")
        return TransformBatch(self, entities)

    def find(self, name: str | None = None, *, tag: str | None = None, layer: str | None = None) -> Entity | None:
        """The oldest living entity, active or not, that matches all that is given; or None."""
        _check_search(name, tag, layer)
        return self._registry.oldest(name, tag, layer)

    def find_all(self, name: str | None = None, *, tag: str | None = None, layer: str | None = None) -> list[Entity]:
        """Every living entity, active or not, that matches all that is given, oldest first."""
        if name is tag is layer is None:
            return self._registry.living()
        _check_search(name, tag, layer)
        return sorted(self._registry.matching(name, tag, layer), key=self._registry.serial)

    def find_by_id(self, id: int) -> Entity | None:
        """The living entity whose `id` this is, or None."""
        return self._registry.with_id(check.integer(id, "An entity's id"))

    def set_id(self, entity: Entity, id: int | None) -> None:
        """For saves: give `entity` the id that it had, or with None a new one. The caller keeps them unique."""
        registry, row = self._registry, self._own(entity, "The entity")._row
        id = registry.spawned + 1 if id is None else check.integer(id, "An entity's id", least=1, most=MAX_ID)
        registry.ids[row], registry.spawned = id, max(registry.spawned, id)

    def components(self, kind: type[_T]) -> list[_T]:
        """Every component of class `kind` on a living entity, active or not, in attach order."""
        kinds = self._lifecycle.kinds_of(check.instance(kind, "The kind of component", type))
        found: list[Any] = [one for known in kinds for one in known.instances.values() if one.entity._alive]
        if len(found) > 1:
            found.sort(key=_ATTACH_ORDER)
        return found

    def single(self, kind: type[_T]) -> _T:
        """The one component of class `kind`, such as the player's. Raises `NotFoundError` for none or several."""
        found = self.components(kind)
        if len(found) != 1:
            raise NotFoundError(f"The world has {len(found)} of {kind.__name__}, not one. Use world.components().")
        return found[0]

    def components_version(self, kind: type) -> int:
        """Advances when a component of class `kind` is attached or detached, so that a plugin need not list them."""
        return sum(map(_CHANGES, self._lifecycle.kinds_of(check.instance(kind, "The kind of component", type))))

    def removed_from(self, entity: Entity) -> frozenset[type]:
        """For saves: the classes of the components that `entity.remove` has ever taken off it."""
        return frozenset(self._lifecycle.removed.get(entity, ()))

    def clear(self) -> None:
        """Destroy every entity, and start default names afresh. Layers stay."""
        self._lifecycle.clear()
        self._registry.unnamed = 0

    def mark(self) -> Mark:
        """For plugins: record the entities, the state of components and saveable services, the clock and `app.random`.

        Games use `app[Saves].snapshot()`, which adds the state of the physics solver.
        """
        with self._lifecycle:
            return Mark(self)

    def rewind(self, mark: Mark) -> None:
        """Go back to `mark`. Entities and components that were destroyed since are alive again, as the same objects."""
        if check.instance(mark, "The mark", Mark)._world is not self:
            raise ArgumentError("This snapshot was taken in another app. Restore it there.")
        self._app._require_open()
        with self._lifecycle:
            self._lifecycle.changing += 1
            try:
                mark._rewind()
            finally:
                self._lifecycle.changing -= 1

    def rescan(self) -> None:
        """For hot reload: read again which callbacks each component class defines. If one is wrong, nothing changes."""
        with self._lifecycle:
            self._lifecycle.rescan()

    def _create(
        self,
        name: str | None,
        components: Sequence[Component],
        parent: Entity | None,
        position: vec3,
        rotation: quat,
        scale: vec3,
        tag: str,
        layer: str,
        active: bool,
    ) -> Entity:
        if self._app._closed:
            raise StateError("This app is closed, so nothing can be spawned in it. Make a new App.")
        if parent is not None:
            self._own(parent, "The parent")
        if tag is not UNTAGGED:
            check.text(tag, "A tag")
        if active is not True:
            active = check.flag(active, "active")
        if layer is not DEFAULT_LAYER:
            self._admit_layer(layer, name or "Entity")
        row = self._columns.add(position, rotation, scale)
        registry = self._registry
        entity = Entity(self, row, registry.unnamed if name is None else name, tag, layer, active)
        registry.unnamed += name is None
        registry.enter(entity)
        if parent is not None:
            self._columns.set_parent(row, parent._row)
            entity._in_hierarchy = active and parent._in_hierarchy
        if components:
            try:
                self._lifecycle.attach(entity, components)
            except BaseException as error:  # It is destroyed, with everything that it spawned.
                self._lifecycle.undo_spawns(registry.serial(entity), error)
                raise
        return entity

    def _admit_layer(self, layer: str, name: str) -> None:
        try:
            self.layers.index(layer)
        except ArgumentError as error:
            raise ArgumentError(f"{name!r} cannot be put on that layer. {error}") from None

    def _own(self, entity: object, what: str) -> Entity:
        """Check that `entity` is a living entity of this world."""
        if type(entity) is Entity and entity._alive and entity._world is self:
            return entity
        checked = check.instance(entity, what, Entity)
        checked._require_alive("used")
        if checked._world is not self:
            raise ArgumentError(f"{what} is {checked.name!r}, of another app. Use an entity of this world.")
        return checked


def _each(kind: Callable[..., _T], rows: Floats) -> Iterator[_T]:
    """Each row as a `kind`, made when it is asked for. Lists of them all would take as much memory as the entities."""
    return starmap(kind, iter_unpack(f"{rows.shape[1]}f", rows.astype(np.float32).tobytes()))


def _check_search(name: object, tag: object, layer: object) -> None:
    if name is not None:
        check.text(name, "The name to find")
    if tag is not None:
        check.text(tag, "The tag to find")
    if layer is not None:
        check.text(layer, "The layer to find")
