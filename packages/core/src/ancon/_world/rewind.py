"""Rolling a world back to a mark. The same entity and component objects are reused, so references stay valid.

Each step first finds what differs from the mark, in C loops, and runs Python for that alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING
from itertools import chain, compress, filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pyglm.glm import quat, vec3

from ancon._errors import StateError
from ancon._math.types import Rows
from ancon._saveable import Saveable
from ancon._world.component import AWAKE, STARTED, Component
from ancon._world.entity import Entity
from ancon._world.freed import FreedEntity, mark_revived
from ancon._world.states import Attributes, States

if TYPE_CHECKING:
    from ancon._world.world import World

_MAX_ROUNDS = 64  # Limits rounds of callbacks that spawn or destroy more during a rollback.
_HISTORY = AWAKE | STARTED
_alive, _row, _components = attrgetter("_alive"), attrgetter("_row"), attrgetter("_components")


class Mark:
    """What `World.mark` gives: the world at one moment."""

    def __init__(self, world: "World", fields: Mapping[type, Sequence[str]] | None = None) -> None:
        registry, app = world._registry, world._app
        self._world = world
        self._entities = entities = registry.living()
        rows = self._rows()
        self._serials = registry.serials_of(rows)
        self._transforms = list(map(attrgetter("_transform"), entities))
        self._labels = Attributes(entities, attrgetter("_name", "_tag", "_layer", "_active"))
        self._poses = world.table.local_poses(rows)
        indices = np.full(rows.max(initial=0) + 1, -1)
        indices[rows] = np.arange(len(rows))
        self._parents = indices[world.table.parents(rows)]  # Indices of `_entities`, or -1.
        self._children = {
            entities[index]: entities[index].children
            for index in np.flatnonzero(np.bincount(self._parents + 1)[1:] > 1).tolist()
        }

        self._lists = Attributes(entities, attrgetter("_components", "_transform"))  # Two, for a tuple.
        self._components: list[Component] = list(chain.from_iterable(map(_components, entities)))
        self._stages = Attributes(
            self._components, attrgetter("entity", "_ancon_order", "_ancon_stage", "_ancon_enabled")
        )
        has_dict = map(attrgetter("__dictoffset__"), map(type, self._components))
        self._with_dicts = list(compress(self._components, has_dict))
        self._attributes = self._attribute_names()

        self._services = {id(service) for service in app.services}
        services = [service for service in app.services if isinstance(service, Saveable)]
        self._states = States([*services, *self._components], app._shared(), fields or {})
        # Making the generator imports `np.random`, which takes 20 ms, so one that is not made yet is left so.
        self._random = app.random.bit_generator.state if "random" in vars(app) else None
        self._clock = app.time._elapsed, app.time._accumulator, app.time._tick
        self._ticket, self._unnamed = world._coroutines.ticket(), registry.unnamed

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _rows(self) -> Rows:
        return np.fromiter(map(_row, self._entities), np.intp, len(self._entities))

    def _attribute_names(self) -> list[tuple[str, ...]]:
        return list(map(tuple, map(vars, self._with_dicts)))

    def _rewind(self) -> None:
        world = self._world
        lifecycle, time = world._lifecycle, world._app.time
        if lifecycle.freeing:
            raise StateError("A world cannot be rolled back while an entity is being freed. Do it in the next update.")
        with lifecycle:
            world._coroutines.rewind(self._ticket, time._elapsed - self._clock[0])
            with lifecycle.holding():
                changed = self._restore_membership() | self._place() | self._reattach()
            if changed:  # Callbacks have run, and may have spawned or changed anything.
                self._restore_membership()
                self._place()
            self._drop_new_attributes()
            self._states.load_changed()
            for service in world._app.services:
                if id(service) not in self._services and (first := world._app.first_state(type(service))):
                    service.load_state(first)  # type: ignore[attr-defined]
        time._elapsed, time._accumulator, time._tick = self._clock
        if "random" in vars(app := world._app):
            app.random.bit_generator.state = self._random or np.random.default_rng(app._seed).bit_generator.state
        world._registry.unnamed = self._unnamed

    def _restore_membership(self) -> bool:
        """Revive entities destroyed since the mark, and remove new entities and components.
        True if anything changed.
        """
        registry, changed = self._world._registry, False
        for _ in range(_MAX_ROUNDS):
            if not all(map(_alive, self._entities)):
                self._revive()
                changed = True
            for entity, _ in self._misplaced():
                if entity._alive:
                    entity.set_parent(None)
                changed = True
            newer = []
            if changed or registry.count != len(self._entities):
                newer = list(filterfalse(set(self._entities).__contains__, registry.living()))
            added = self._added()
            if not (newer or added):
                return changed
            self._world._lifecycle.discard(newer[::-1], added[::-1])
            changed = True
        raise StateError("The world cannot be rolled back, as callbacks keep spawning while entities are destroyed.")

    def _misplaced(self) -> list[tuple[Entity, Entity | None]]:
        """Each entity that has another parent now, with the one that it had."""
        entities, rows = self._entities, self._rows()
        wanted = np.append(rows, 0).take(self._parents)
        return [
            (entities[index], entities[parent] if (parent := self._parents[index]) >= 0 else None)
            for index in np.flatnonzero(self._world.table.parents(rows) != wanted).tolist()
        ]

    def _added(self) -> list[Component]:
        """The components that were attached since, or must be attached again to wake or start again."""
        stale = set()
        for index in self._stages.reassigned():
            component, (_, order, stage, _) = self._components[index], self._stages.of(index)
            if component._ancon_order != order or component._ancon_stage & _HISTORY & ~stage:
                stale.add(id(component))
        if not (stale or self._lists.reassigned()):
            return []
        kept = set(map(id, self._components)) - stale
        return [one for one in chain.from_iterable(map(_components, self._entities)) if id(one) not in kept]

    def _revive(self) -> None:
        world, dead = self._world, []
        for index, entity in enumerate(self._entities):
            if not entity._alive:
                id = entity.id
                if type(entity) is FreedEntity:
                    transform = self._transforms[index]
                    mark_revived(entity, transform)
                    row = world._columns.add(vec3(), quat(), vec3(1))
                    entity.__init__(world, row, *self._labels.of(index))  # type: ignore[misc]
                    entity._transform, transform._row = transform, row
                entity._alive = True
                world._registry.enter(entity, int(self._serials[index]), id)
                dead.append(entity)
        world._lifecycle.spare(dead)

    def _place(self) -> bool:
        """Restore parents, names, tags, layers, active flags and poses. Returns whether a callback may have run."""
        world, misplaced, relabelled = self._world, self._misplaced(), self._labels.reassigned()
        for entity, parent in misplaced:
            entity.set_parent(parent)
        for index in self._labels.reassigned() if misplaced else relabelled:
            entity, (name, tag, layer, active) = self._entities[index], self._labels.of(index)
            entity._rename(name)
            entity.tag, entity.layer, entity.active = tag, layer, active
        for entity, children in self._children.items():
            if entity.children != children:
                siblings = world._columns.children[entity._row]
                for child in children:
                    if child._row in siblings:
                        siblings[child._row] = siblings.pop(child._row)
        rows = self._rows()
        moved = np.flatnonzero((np.hstack(world.table.local_poses(rows)) != np.hstack(self._poses)).any(axis=1))
        if len(moved):
            world.table.set_local(rows[moved], *(column.take(moved, 0) for column in self._poses))
        return bool(misplaced or relabelled)

    def _reattach(self) -> bool:
        """Restore the entities' components. Returns whether a callback may have run."""
        changed: list[Any] = [(self._components[index], *self._stages.of(index)) for index in self._stages.reassigned()]
        gone = [
            (entity, component, order, stage & _HISTORY)
            for component, entity, order, stage, _ in changed
            if not component._ancon_stage
        ]
        self._states.load(component for _, component, _, _ in gone)
        self._world._lifecycle.reattach(gone)
        if relisted := self._lists.reassigned():
            known = set(map(id, self._components))
            for index in relisted:
                entity, (components, _) = self._entities[index], self._lists.of(index)
                entity._components = components + tuple(one for one in entity._components if id(one) not in known)
        for index in self._stages.reassigned() if changed else ():
            self._components[index].enabled = self._stages.of(index)[-1]
        return bool(changed)

    def _drop_new_attributes(self) -> None:
        now = self._attribute_names()
        if now != self._attributes:
            for component, names, then in zip(self._with_dicts, now, self._attributes, strict=True):
                for name in set(names).difference(then, _defaulted(component)) if names != then else ():
                    del vars(component)[name]


def _defaulted(component: Component) -> set[str]:
    """Fields that hot reload may have added since, and that have no value on the class to fall back on."""
    fields = getattr(component, "__dataclass_fields__", {})
    return {name for name, field in fields.items() if field.default_factory is not MISSING}
