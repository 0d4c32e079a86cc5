"""A thing in the world: a name, a place in the hierarchy, and components."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ancon._errors import ArgumentError, DeadEntityError, NotFoundError
from ancon._math import check
from ancon._transforms.columns import ROOT
from ancon._transforms.transform import Transform
from ancon._world.component import Component
from ancon._world.registry import UNTAGGED

if TYPE_CHECKING:
    from ancon._world.world import World

_C = TypeVar("_C", bound=Component)
_T = TypeVar("_T")
_allocate = Transform.__new__


class Entity:
    """Made by `world.spawn`. Hashable, and never reused for another.

    Once destroyed it is not `alive`, but can be read until it is freed at the end of the phase,
    or at once between frames. After that, all but `alive`, `id`, `name` and `destroy` raise `DeadEntityError`.
    """

    __slots__ = (
        "__weakref__",
        "_active",
        "_alive",
        "_components",
        "_in_hierarchy",
        "_last_id",
        "_layer",
        "_name",
        "_row",
        "_tag",
        "_transform",
        "_world",
    )
    __iter__ = None  # Python would otherwise iterate by calling __getitem__ with numbers.
    _last_id: int  # Set when it is freed. Until then the registry holds the id, which saves an object for each entity.

    def __init__(self, world: "World", row: int, name: str | int, tag: str, layer: str, active: bool) -> None:
        self._world = world
        self._row = row
        self._name = name  # A default name is kept as its number, which is smaller and needs no index.
        self._tag = tag
        self._layer = layer
        self._active = self._in_hierarchy = active
        self._alive = True
        self._components: tuple[Component, ...] = ()  # Replaced, never changed, so callbacks cannot upset a loop.
        self._transform = transform = _allocate(Transform)
        transform._entity, transform._columns, transform._row = self, world._columns, row

    def __repr__(self) -> str:
        return f"<Entity {self.name!r}{'' if self._alive else ', destroyed'}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    # Identity

    @property
    def world(self) -> "World":
        """The world that it lives in."""
        return self._world

    @property
    def transform(self) -> Transform:
        """Its pose."""
        return self._transform

    @property
    def id(self) -> int:
        """A positive number that no other living entity of its world has. It lasts through saves and rollback."""
        return self._world._registry.ids[self._row]

    @property
    def row(self) -> int:
        """Its row in `world.table`, for plugins. Another entity gets it once this one is freed."""
        return self._row

    @property
    def name(self) -> str:
        """What `world.find` looks for. It need not be unique."""
        name = self._name
        return name if isinstance(name, str) else f"Entity ({name})" if name else "Entity"

    @name.setter
    def name(self, value: str) -> None:
        with self._world._lifecycle:
            self._rename(check.text(value, "An entity's name"))

    def _rename(self, name: str | int) -> None:
        if self._alive and isinstance(self._name, str):
            self._world._registry.names.remove(self._name, self)
        if self._alive and isinstance(name, str):
            self._world._registry.names.add(name, self)
        self._name = name

    @property
    def tag(self) -> str:
        """A label for `world.find_all`; `"Untagged"` at first."""
        return self._tag

    @tag.setter
    def tag(self, value: str) -> None:
        check.text(value, "A tag")
        with self._world._lifecycle:
            if self._alive and self._tag != UNTAGGED:
                self._world._registry.tags.remove(self._tag, self)
            if self._alive and value != UNTAGGED:
                self._world._registry.tags.add(value, self)
            self._tag = value

    @property
    def layer(self) -> str:
        """Decides which cameras see it and what it collides with. Changing it sends `on_layer_changed`."""
        return self._layer

    @layer.setter
    def layer(self, value: str) -> None:
        self._world._admit_layer(value, self.name)
        if value != self._layer:
            with self._world._lifecycle:
                self._layer = value
                self.send("on_layer_changed")

    # Life

    @property
    def alive(self) -> bool:
        """False from the moment that it or an ancestor is destroyed."""
        return self._alive

    @property
    def active(self) -> bool:
        """Whether it is active itself, whatever its parents are. Turning it off stops every component on it and below
        it.
        """
        return self._active

    @active.setter
    def active(self, value: bool) -> None:
        lifecycle = self._world._lifecycle
        with lifecycle:
            self._active = check.flag(value, "active")
            lifecycle.propagate_active(self)

    @property
    def active_in_hierarchy(self) -> bool:
        """Whether it and all its ancestors are active."""
        return self._in_hierarchy

    def destroy(self) -> None:
        """Destroy it and everything below it. Safe in any callback, and safe to repeat."""
        if self._alive:
            self._world._lifecycle.destroy(self)

    # Hierarchy

    @property
    def parent(self) -> "Entity | None":
        """The entity above it. Assigning keeps the local pose, as `set_parent` does by default."""
        return self._world._registry.by_row[self._world._columns.parent[self._row]]

    @parent.setter
    def parent(self, value: "Entity | None") -> None:
        self.set_parent(value)

    @property
    def children(self) -> tuple["Entity", ...]:
        """The living entities directly below it, in the order in which they were put there."""
        return tuple([child for child in self._children() if child._alive])

    def set_parent(self, parent: "Entity | None", *, keep_world: bool = False) -> None:
        """Move it under `parent`, or to the top. Sends `on_parent_changed` to this entity.

        With `keep_world` it stays where it is in the world; without, it keeps its local pose.
        """
        world = self._world
        self._require_alive("given a parent")
        keep_world = check.flag(keep_world, "keep_world")
        if parent is not None and not (type(parent) is Entity and parent._alive and parent._world is world):
            world._own(parent, f"The parent of {self.name!r}")
        row, columns = ROOT if parent is None else parent._row, world._columns
        if row == columns.parent[self._row]:
            return
        with world._lifecycle:
            if parent is self or (parent is not None and self._row in columns.children and self in parent._lineage()):
                raise ArgumentError(
                    f"{parent.name!r} cannot be the parent of {self.name!r}, because it is that entity or lies "
                    "below it. Move it out first."
                )
            if keep_world:
                pose = self._transform
                pose.position, pose.rotation, pose.scale = pose._pose_under(row)
            columns.set_parent(self._row, row)
            try:
                if self._in_hierarchy != (self._active and (parent is None or parent._in_hierarchy)):
                    world._lifecycle.propagate_active(self)
            finally:  # It has moved, whatever a callback raised.
                if self._components:
                    world._app.dispatcher._send_for_script(self, "on_parent_changed", ())

    def _children(self) -> list["Entity"]:
        by_row: list[Any] = self._world._registry.by_row
        return [by_row[row] for row in self._world._columns.children.get(self._row, ())]

    def _lineage(self) -> Iterator["Entity"]:
        """Itself, then each ancestor."""
        entity: Entity | None = self
        while entity is not None:
            yield entity
            entity = entity.parent

    def _search_down(self, kind: type[_T], include_inactive: bool, *, first: bool) -> list[_T]:
        """On itself, then on its living descendants, depth first."""
        _check_class(kind)
        by_row: list[Any] = self._world._registry.by_row
        children, found, stack = self._world._columns.children, [], [self._row]
        while stack:
            entity = by_row[row := stack.pop()]
            if (include_inactive or entity._in_hierarchy) and (entity._alive or entity is self):
                for component in entity._components:
                    if isinstance(component, kind):
                        if first:
                            return [component]
                        found.append(component)
                if row in children:
                    stack += reversed(children[row])
        return found

    def _search_up(self, kind: type[_T], include_inactive: bool, *, first: bool) -> list[_T]:
        _check_class(kind)
        by_row: list[Any] = self._world._registry.by_row
        parents, found, row = self._world._columns.parent, [], self._row
        while row != ROOT:
            entity, row = by_row[row], parents[row]
            if include_inactive or entity._in_hierarchy:
                for component in entity._components:
                    if isinstance(component, kind):
                        if first:
                            return [component]
                        found.append(component)
        return found

    def _require_alive(self, what: str) -> None:
        if not self._alive:
            raise DeadEntityError(f"{self.name!r} was destroyed, so it cannot be {what}. Check entity.alive first.")

    # Components

    def add(self, component: _C, *others: Component) -> _C:
        """Attach `component` and return it. `others` arrive with it, as in a spawn. If that fails, none does."""
        self._require_alive("given a component")
        self._world._lifecycle.add(self, (component, *others))
        return component

    def remove(self, component: Component | type[Component]) -> None:
        """Detach a component at once: the one given, or the first of the class given."""
        self._world._lifecycle.remove(self, self[component] if isinstance(component, type) else component)

    def __getitem__(self, kind: type[_T]) -> _T:
        """The first component of class `kind`. Raises `NotFoundError` when there is none."""
        if type(kind) is not type:
            _check_class(kind)
        for component in self._components:
            if isinstance(component, kind):
                return component
        has = ", ".join([type(component).__name__ for component in self._components]) or "no components"
        raise NotFoundError(
            f"{self.name!r} has no {kind.__name__}; it has {has}. Add one, or use get(), which gives None."
        )

    def get(self, kind: type[_T]) -> _T | None:
        """The first component of class `kind`, or None."""
        if type(kind) is not type:
            _check_class(kind)
        for component in self._components:
            if isinstance(component, kind):
                return component
        return None

    def get_all(self, kind: type[_T]) -> list[_T]:
        """Every component of class `kind`, in attach order. `get_all(Component)` gives them all."""
        _check_class(kind)
        return [component for component in self._components if isinstance(component, kind)]

    def has(self, kind: type) -> bool:
        """Whether it has a component of class `kind`."""
        return self.get(kind) is not None

    def get_in_children(self, kind: type[_T], *, include_inactive: bool = False) -> _T | None:
        """The first `kind` on itself or below it, depth first."""
        return next(iter(self._search_down(kind, include_inactive, first=True)), None)

    def get_all_in_children(self, kind: type[_T], *, include_inactive: bool = False) -> list[_T]:
        """Every `kind` on itself and below it, depth first."""
        return self._search_down(kind, include_inactive, first=False)

    def get_in_parent(self, kind: type[_T], *, include_inactive: bool = False) -> _T | None:
        """The nearest `kind` on itself or above it."""
        return next(iter(self._search_up(kind, include_inactive, first=True)), None)

    def get_all_in_parent(self, kind: type[_T], *, include_inactive: bool = False) -> list[_T]:
        """Every `kind` on itself and above it, nearest first."""
        return self._search_up(kind, include_inactive, first=False)

    # Messages

    def send(self, message: str, *args: object) -> None:
        """Call the method named `message` on each running component that has one, in attach order.

        If one raises, the rest are still called, and then its error is raised here.
        """
        self._world._app.dispatcher._send_for_script(self, check.text(message, "A message's name"), args)


def _check_class(kind: object) -> None:
    if not isinstance(kind, type):
        raise ArgumentError(f"Components are looked up by class, as in entity[Camera], not by {kind!r}.")
