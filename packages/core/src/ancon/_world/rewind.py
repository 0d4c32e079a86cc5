"""Putting a world back as it was, with the very same entities and components, so that no reference goes stale."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import MISSING
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from pyglm.glm import quat, vec3

from ancon._errors import ArgumentError, StateError
from ancon._saveable import Saveable
from ancon._transforms.transform import Transform
from ancon._world.component import AWAKE, STARTED, Component
from ancon._world.entity import Entity
from ancon._world.freed import FreedEntity, mark_revived

if TYPE_CHECKING:
    from ancon._world.world import World

_MOST_ROUNDS = 64  # Of callbacks that spawn or destroy as things go.
_HISTORY = AWAKE | STARTED


class _EntityThen(NamedTuple):
    serial: int
    transform: Transform
    name: str | int
    tag: str
    layer: str
    active: bool
    parent: Entity | None
    children: tuple[Entity, ...]
    components: tuple[Component, ...]


class _ComponentThen(NamedTuple):
    component: Component
    entity: Entity
    order: int
    history: int
    enabled: bool
    attributes: frozenset[str]


class Mark:
    """What `World.mark` gives: the world at one moment."""

    def __init__(self, world: "World") -> None:
        roster, columns, app = world._roster, world._columns, world._app
        self._world = world
        self._entities = {
            e: _EntityThen(
                roster.serial(e),
                e._transform,
                e._name,
                e._tag,
                e._layer,
                e._active,
                e.parent,
                e.children,
                e._components,
            )
            for e in roster.living()
        }
        rows = np.array([entity._row for entity in self._entities], np.intp)
        self._poses = columns.positions[rows], columns.rotations[rows], columns.scales[rows]
        self._components = {
            id(c): _ComponentThen(
                c, entity, c._ancon_order, c._ancon_stage & _HISTORY, c.enabled, frozenset(getattr(c, "__dict__", ()))
            )
            for entity in self._entities
            for c in entity._components
        }
        self._services = {id(service) for service in app.services}
        self._owners: list[Saveable] = [service for service in app.services if isinstance(service, Saveable)]
        self._owners += [then.component for then in self._components.values()]
        self._states = self._copied(owner.save_state() for owner in self._owners)
        self._random = app.random.bit_generator.state
        self._clock = app.time._elapsed, app.time._owed
        self._ticket, self._unnamed = world._coroutines.ticket(), roster.unnamed

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _copied(self, states: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        memo: dict[int, Any] = {id(thing): thing for thing in (*self._world._app._shared(), *self._owners)}
        copies = []
        for owner, state in zip(self._owners, states, strict=True):
            try:
                copies.append(deepcopy(state, memo))
            except TypeError as error:
                raise ArgumentError(
                    f"The state of {type(owner).__name__} cannot be copied ({error}). "
                    "Define save_state(), or make it a @dataclass, to leave that value out."
                ) from error
        return copies

    def _rewind(self) -> None:
        world = self._world
        lifecycle, time = world._lifecycle, world._app.time
        if lifecycle.freeing:
            raise StateError("A world cannot be rolled back while an entity is being freed. Do it in the next update.")
        with lifecycle:
            world._coroutines.rewind(self._ticket, time._elapsed - self._clock[0])
            with lifecycle.holding():
                self._settle_membership()
                self._place()
                self._reattach()
            self._settle_membership()  # Callbacks have run, and may have spawned or changed anything.
            self._place()
            for then in self._components.values():
                for name in (
                    getattr(then.component, "__dict__", {}).keys() - then.attributes - _defaulted(then.component)
                ):
                    del vars(then.component)[name]
            for owner, state in zip(self._owners, self._copied(self._states), strict=True):
                owner.load_state(state)
            for service in world._app.services:
                if id(service) not in self._services and (first := world._app.first_state(type(service))):
                    service.load_state(first)  # type: ignore[attr-defined]
        time._elapsed, time._owed = self._clock
        world._app.random.bit_generator.state = self._random
        world._roster.unnamed = self._unnamed

    def _settle_membership(self) -> None:
        """Bring back the entities that went, and be rid of the entities and components that came."""
        world, lifecycle = self._world, self._world._lifecycle
        for _ in range(_MOST_ROUNDS):
            self._revive([entity for entity in self._entities if not entity._alive])
            for entity, then in self._entities.items():
                if entity._alive and entity.parent is not then.parent:
                    entity.set_parent(None)
            newer = [entity for entity in world._roster.living() if entity not in self._entities]
            added = [
                component
                for entity in self._entities
                for component in entity._components
                if (known := self._components.get(id(component))) is None
                or known.order != component._ancon_order
                or component._ancon_stage & _HISTORY & ~known.history  # It is attached anew, to wake or start again.
            ]
            lifecycle.discard(newer[::-1], added[::-1])
            if not (newer or added):
                return
        raise StateError("The world cannot be rolled back, as callbacks keep spawning while entities are destroyed.")

    def _revive(self, dead: list[Entity]) -> None:
        world = self._world
        for entity in dead:
            then = self._entities[entity]
            if type(entity) is FreedEntity:
                mark_revived(entity, then.transform)
                row = world._columns.add(vec3(), quat(), vec3(1))
                entity.__init__(world, row, then.name, then.tag, then.layer, then.active)  # type: ignore[misc]
                entity._transform, then.transform._row = then.transform, row
            entity._alive = True
            world._roster.enter(entity, then.serial)
        if dead:
            world._lifecycle.spare(dead)

    def _place(self) -> None:
        world, columns = self._world, self._world._columns
        for entity, then in self._entities.items():
            entity.set_parent(then.parent)
            if entity._name != then.name:
                entity._rename(then.name)
            if (entity._tag, entity._layer, entity._active) != (then.tag, then.layer, then.active):
                entity.tag, entity.layer, entity.active = then.tag, then.layer, then.active
        for entity, then in self._entities.items():
            if len(then.children) > 1:
                siblings = columns.children[entity._row]
                for child in then.children:
                    siblings[child._row] = siblings.pop(child._row)
        rows = np.array([entity._row for entity in self._entities], np.intp)
        now = columns.positions[rows], columns.rotations[rows], columns.scales[rows]
        moved = (np.hstack(now) != np.hstack(self._poses)).any(axis=1)
        positions, rotations, scales = (column[moved] for column in self._poses)
        world.table.set_local(rows[moved], positions=positions, rotations=rotations, scales=scales)

    def _reattach(self) -> None:
        lifecycle = self._world._lifecycle
        gone = [then for then in self._components.values() if not then.component._ancon_stage]
        states = dict(zip(map(id, self._owners), self._copied(self._states), strict=True)) if gone else {}
        for then in gone:
            then.component.load_state(states[id(then.component)])
        lifecycle.reattach([(then.entity, then.component, then.order, then.history) for then in gone])
        for entity, was in self._entities.items():
            if entity._components is not was.components:
                extra = [component for component in entity._components if id(component) not in self._components]
                entity._components = (*was.components, *extra)
        for then in self._components.values():
            then.component.enabled = then.enabled


def _defaulted(component: Component) -> set[str]:
    """Fields that hot reload may have added since, and that have no value on the class to fall back on."""
    fields = getattr(component, "__dataclass_fields__", {})
    return {name for name, field in fields.items() if field.default_factory is not MISSING}
