"""Spawning and finding entities."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pyglm.glm import quat, vec3

from ancon._errors import ArgumentError, NotFoundError, StateError
from ancon._math import check
from ancon._math.types import ArrayLike, QuatLike, Vec3Like
from ancon._transforms.batch import TransformBatch, per_entity, rotations_per_entity, scales_per_entity
from ancon._transforms.columns import Columns
from ancon._transforms.table import TransformTable
from ancon._world.component import Component, copy_component
from ancon._world.coroutines import Coroutines
from ancon._world.entity import Entity
from ancon._world.layers import DEFAULT_LAYER, Layers
from ancon._world.lifecycle import Lifecycle
from ancon._world.rewind import Mark
from ancon._world.roster import UNTAGGED, Roster

if TYPE_CHECKING:
    from ancon._app import App

_T = TypeVar("_T")
_ORIGIN, _UNTURNED, _UNSCALED = vec3(0), quat(), vec3(1)
MAX_SPAWN = 10_000_000  # About 8 GB of entities: a larger count is a slip, and would take minutes to fail.


class World:
    """Every entity of one app."""

    def __init__(self, app: "App") -> None:
        self.layers = Layers()
        """Layer names and the collision matrix."""
        self._columns = Columns()
        self._roster = Roster()
        self.table = TransformTable(self._columns, self._roster)
        """Poses by row number, for plugins."""
        self._app = app
        self._lifecycle = Lifecycle(self)
        self._coroutines = Coroutines(app.time)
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
        return self._roster.count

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
            components = (name, *components)
            name = None
        entity = self._create(
            name,
            parent,
            _ORIGIN if position is None else check.vec3(position, "position"),
            _UNTURNED if rotation is None else check.quat(rotation, "rotation"),
            _UNSCALED if scale is None else check.scale(scale, "scale"),
            tag,
            layer,
            active,
        )
        if components:
            self._lifecycle.populate(entity, components)
        return entity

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
            per_entity(positions, "positions", count, 3).tolist(),
            rotations_per_entity(rotations, count).tolist(),
            scales_per_entity(scales, count).tolist(),
            strict=True,
        )
        shared = {id(thing): thing for thing in self._app._shared()}
        first_serial, entities = self._roster.spawned + 1, []
        with self._lifecycle:
            try:
                for position, rotation, scale in poses:
                    memo: dict[int, Any] = shared.copy()
                    copies = [deepcopy(c, memo) if id(c) in memo else copy_component(c, memo) for c in components]
                    pose = vec3(*position), quat(*rotation), vec3(*scale)
                    entities.append(self._create(name, parent, *pose, tag, layer, active))
                    self._lifecycle.populate(entities[-1], copies)
            except BaseException as error:
                self._lifecycle.undo_spawns(first_serial, error)
                raise
        return entities

    @contextmanager
    def building(self) -> Iterator[None]:
        """Spawn many entities as one: `with world.building():`. None wakes until the block ends, and then all do.

        If the block raises, all that it spawned is gone.
        """
        first_serial = self._roster.spawned + 1
        with self._lifecycle.holding():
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
        return min(self._matching(name, tag, layer), key=self._roster.serial, default=None)

    def find_all(self, name: str | None = None, *, tag: str | None = None, layer: str | None = None) -> list[Entity]:
        """Every living entity, active or not, that matches all that is given, oldest first."""
        return sorted(self._matching(name, tag, layer), key=self._roster.serial)

    def components(self, kind: type[_T]) -> list[_T]:
        """Every component of class `kind` on a living entity, active or not, in attach order."""
        check.instance(kind, "The kind of component", type)
        found: list[Any] = [
            component
            for cls, known in self._lifecycle.kinds.items()
            if issubclass(cls, kind)
            for component in known.instances.values()
            if component.entity._alive
        ]
        return sorted(found, key=attrgetter("_ancon_order"))

    def single(self, kind: type[_T]) -> _T:
        """The one component of class `kind`, such as the player's. Raises `NotFoundError` for none or several."""
        found = self.components(kind)
        if len(found) != 1:
            raise NotFoundError(f"The world has {len(found)} of {kind.__name__}, not one. Use world.components().")
        return found[0]

    def components_version(self, kind: type) -> int:
        """Advances when a component of class `kind` is attached or detached, so that a plugin need not list them."""
        check.instance(kind, "The kind of component", type)
        return sum(known.changes for cls, known in self._lifecycle.kinds.items() if issubclass(cls, kind))

    def clear(self) -> None:
        """Destroy every entity, and start default names afresh. Layers stay."""
        self._lifecycle.destroy_all(self._roster.living())
        self._roster.unnamed = 0

    def mark(self) -> Mark:
        """For plugins: note the entities, the state of components and saveable services, the clock and `app.random`.

        Games use `app[Saves].snapshot()`, which adds the state of the physics solver.
        """
        return Mark(self)

    def rewind(self, mark: Mark) -> None:
        """Go back to `mark`. Entities and components that went since are alive again, as the same objects."""
        if check.instance(mark, "The mark", Mark)._world is not self:
            raise ArgumentError("This snapshot was taken in another app. Restore it there.")
        self._app._require_open()
        mark._rewind()

    def rescan(self) -> None:
        """For hot reload: read again which callbacks each component class defines. If one is wrong, nothing changes."""
        self._lifecycle.rescan()

    def _matching(self, name: str | None, tag: str | None, layer: str | None) -> Iterable[Entity]:
        for value, what in ((name, "The name to find"), (tag, "The tag to find"), (layer, "The layer to find")):
            if value is not None:
                check.text(value, what)
        if name is not None:
            found = self._roster.named(name)
        elif tag is not None and tag != UNTAGGED:
            found = self._roster.tags.get(tag)
        else:
            found = self._roster.living()
        return (entity for entity in found if tag in (None, entity._tag) and layer in (None, entity._layer))

    def _create(
        self,
        name: str | None,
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
        entity = Entity(self, row, self._roster.next_name() if name is None else name, tag, layer, active)
        self._roster.enter(entity)
        if parent is not None:
            self._columns.set_parent(row, parent._row)
            entity._in_hierarchy = active and parent._in_hierarchy
        return entity

    def _admit_layer(self, layer: str, name: str) -> None:
        try:
            self.layers.index(layer)
        except ArgumentError as error:
            raise ArgumentError(f"{name!r} cannot be put on that layer. {error}") from None

    def _own(self, entity: object, what: str) -> Entity:
        """Check that `entity` is a living entity of this world."""
        checked = check.instance(entity, what, Entity)
        checked._require_alive("used")
        if checked._world is not self:
            raise ArgumentError(f"{what} is {checked.name!r}, of another app. Use an entity of this world.")
        return checked
