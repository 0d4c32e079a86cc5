"""Turns records into entities. It runs inside `world.building()`, so no `awake` runs early and an error leaves nothing
behind.
"""

import logging
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import Any, TypeAlias

from ancon import App, Built, Component, Coroutine, Entity, Saveable, signature_of, suggest
from ancon_save._errors import SaveError, raise_within, within
from ancon_save._files.document import fields
from ancon_save._format.absent import AbsentComponent
from ancon_save._format.decoder import OWNER, Cache, Decoder
from ancon_save._format.ids import SavedIds
from ancon_save._format.loadable import builds
from ancon_save._format.names import is_engine
from ancon_save._format.outside import AllBut, below, find_outside
from ancon_save._format.timers import TimerReader
from ancon_save._format.writer import POSE

Overrides: TypeAlias = dict[tuple[str | None, type[Component]], Mapping[str, Any]]  # None is the top entity.
_Record: TypeAlias = dict[str, Any]
_log = logging.getLogger("ancon.save")
_FILE = dict.fromkeys(("entities", "repeated", "services", "timers", "unsaved"), list) | {"shared": dict}
_ENTITY = {
    "id": (int, str),
    "name": str,
    "parent": (int, str, NoneType),
    "tag": str,
    "layer": str,
    "active": bool,
    "position": list,
    "rotation": list,
    "scale": (list, int, float),
    "components": list,
    "built_by": list,
    "built_ids": list,
    "key": str,
    "destroyed": bool,
    "removed": list,
}
_SPAWNED_WITH = ("name", "tag", "layer", "active", *POSE)
_COMPONENT = OWNER | {"built": int, "removed": bool}


class Reader:
    """`outside` holds the entities that the file may refer to by name; with None, all that it did not make."""

    def __init__(
        self, app: App, content: _Record, outside: Container[Entity] | None, cache: Cache, *, untouched: bool = False
    ) -> None:
        self._app = app
        self._content = fields(content, "The file", _FILE)
        self._values = Decoder(app, self, content.get("shared", {}), cache, untouched=untouched)
        self._repeated = dict(enumerate(map(self._classify, content.get("repeated", ()))))
        self._read_again = {id(record) for record, _, _ in self._repeated.values()}
        self._is_prefab = outside is None
        self._timers: TimerReader | None = None
        self._ids: SavedIds | None = None
        self._stand_ins: list[tuple[AbsentComponent, _Record]] = []
        self._by_id: dict[object, Entity] = {}
        self._records: dict[Entity, _Record] = {}
        self._outside = AllBut(self._records) if outside is None else outside
        # All the components that each entity will have, attached or not.
        self._planned: dict[Entity, list[Component]] = {}
        self._unfilled: dict[Entity, list[tuple[Component, _Record]]] = {}
        self._built: dict[int, Mapping[str, Built]] = {}  # By the builder's id().
        self._deferred_parents: set[object] = (
            set()
        )  # The ids of parents that get a child only after every entity is made.
        self._unparented: set[Entity] = set()
        self._with_builders: set[Entity] = set()  # The entities that have a builder component, or that one built.
        self._overrides: Overrides = {}
        self._overridden: dict[object, set[int]] = defaultdict(set)  # The components' id()s, by override.

    def build(self, top: Mapping[str, Any] | None = None, overrides: Overrides | None = None) -> list[Entity]:
        """Returns the top entities. `top` replaces their name, parent or pose.

        Every entity and every empty component is made before any is filled, so references may point any way.
        """
        self._overrides = overrides or {}
        for _ in self.build_in_steps(top):
            pass
        tops = [entity for entity, record in self._records.items() if _is_top(record)]
        for key in self._overrides:
            self._override_built(key, tops)
        return tops

    def build_in_steps(self, top: Mapping[str, Any] | None = None) -> Iterator[None]:
        """Pauses after each entity of each pass."""
        made: dict[int, Entity] = {}  # By their records' id()s.
        records = self._content.get("entities", ())
        yield from self._make_all(records, top or {}, made)
        entities = list(map(made.pop, map(id, records)))
        yield
        try:
            for entity in filter(self._unparented.__contains__, entities):
                parent = self._records[entity]["parent"]
                entity.parent = None if parent is None else self.entity(parent)
                yield
            changed = list(filter(self._with_builders.__contains__, entities))
            for step, chosen in ((self._number_parts, changed), (self._remove, changed), (self._fill, entities)):
                for entity in chosen:
                    if entity.alive:
                        step(entity)
                        yield
        except Exception as error:
            raise_within(f"On {entity.name!r}", error)
        self._fill_placeholders()

    def load_world(self, staying: Iterable[Entity], kept: Container[int]) -> tuple[list[Entity], TimerReader]:
        """Like `build`, but also loads the services whose id()s are not in `kept`, and the timers, which the caller
        resumes.
        """
        self._timers = TimerReader(self._app.world, self._content.get("timers", []), self._values)
        self._ids = SavedIds(self._app.world, staying)
        self.build()
        self._ids.renumber_the_rest()
        self._load_services(kept)
        return [entity for entity in self._records if entity.alive and entity.parent is None], self._timers

    def _load_services(self, kept: Container[int]) -> None:
        """Load the state of every service that is not kept, all or none. A service that the file lacks is reset."""
        states: dict[int, tuple[Any, dict[str, Any] | None]] = {
            id(service): (service, self._app.first_state(type(service))) for service in self._app.services
        }
        for record in self._content.get("services", ()):
            cls = self._values.class_of(fields(record, "A service", OWNER), Saveable)
            with within(cls.__name__):
                provided = [service for service in self._app.services if type(service) is cls]  # Under any class.
                service = provided[0] if provided else self._app[cls]
                states[id(service)] = service, self._values.state(cls, record)
        before: list[tuple[Saveable, dict[str, Any]]] = []
        try:
            for service, state in states.values():
                if state is not None and id(service) not in kept:
                    with within(type(service).__name__):
                        before.append((service, service.save_state()))
                        service.load_state(state)
        except BaseException:
            for service, state in reversed(before):
                service.load_state(state)
            raise

    # Called by the decoder

    def entity(self, where: object) -> Entity:
        if isinstance(where, list) and where:
            try:
                return find_outside(self._app.world, where, self._outside)
            except SaveError as error:
                if not self.may_be_gone(where):
                    raise
                _log.warning("%s It is taken as destroyed.", error)
                return self._values.value({"$destroyed": where[-1]})  # type: ignore[no-any-return]
        if not isinstance(where, int | str) or where not in self._by_id:
            raise SaveError(f"It refers to the entity {where!r:.60}, and none in the file has that id.")
        return self._by_id[where]

    def may_be_gone(self, where: object) -> bool:
        """Whether a reference may be missing. `Unsaved` entities come and go during play, which must not make a save
        unloadable.
        """
        return isinstance(where, list) and where[0] in self._content.get("unsaved", ())

    def components(self, entity: Entity) -> list[Component]:
        return self._planned[entity] if entity in self._planned else entity.get_all(Component)

    def timer(self, number: object) -> Coroutine | None:
        return None if self._timers is None else self._timers.handle(number)

    # The steps

    def _make_all(self, records: list[_Record], top: Mapping[str, Any], made: dict[int, Entity]) -> Iterator[None]:
        """Make every entity. A built part waits for its builder's entity, which may itself be a part."""
        queue: list[_Record] = []
        parts: dict[str, list[_Record]] = defaultdict(list)
        for record in records:
            if "built_by" in fields(record, "An entity", _ENTITY):
                parts[repr(record["built_by"][:1])].append(record)
                self._deferred_parents.add(record.get("parent"))
            else:
                queue.append(record)
            yield
        try:
            while queue:
                for record in queue:
                    made[id(record)] = self._make_part(record) if "built_by" in record else self._make(record, top)
                    yield
                ready = [parts.pop(repr([record.get("id")]), ()) for record in queue] if parts else []
                queue = list(chain.from_iterable(ready))
                if parts and not queue:  # Their builders are not in the file. Trying to make them raises the error.
                    queue = parts.popitem()[1]
        except Exception as error:
            raise_within(f"On {record.get('name', record.get('key', 'Entity'))!r}", error)

    def _make(self, record: _Record, top: Mapping[str, Any]) -> Entity:
        options = {name: record[name] for name in _SPAWNED_WITH if name in record}
        if "position" in options:
            options["position"] = tuple(options["position"])  # A tuple or vector is quicker to check than a list.
        parent = record.get("parent")
        waits = parent is not None and (parent not in self._by_id or parent in self._deferred_parents)
        if parent is None:
            options |= top
        elif waits:
            self._deferred_parents.add(parent)  # Its later children wait too, which keeps their order.
        else:
            options["parent"] = self._by_id[parent]
        entity = self._app.world.spawn(**options)
        if waits:
            self._unparented.add(entity)
        self._enter(entity, record, None)
        return entity

    def _make_part(self, record: _Record) -> Entity:
        if part := self._find_part(record):
            entity = part.entity
        else:
            entity = self._app.world.spawn(record.get("name", record.get("key")))
            _log.warning("%r is saved, but is no longer built. An empty entity takes its place.", entity.name)
            entity.parent = self.entity(record["built_by"][0])
        for name in _SPAWNED_WITH:
            if name in record:
                setattr(entity.transform if name in POSE else entity, name, record[name])
        if "parent" in record:
            self._unparented.add(entity)
        self._enter(entity, record, part)
        return entity

    def _enter(self, entity: Entity, record: _Record, part: Built | None) -> None:
        if self._records.setdefault(entity, record) is not record:
            raise SaveError("Two entities of the file stand for one that is built. Remove one.")
        if "id" in record and self._by_id.setdefault(record["id"], entity) is not entity:
            raise SaveError(f"Two entities have the id {record['id']!r}. Give each its own.")
        if self._ids is not None:
            self._ids.give(entity, record.get("id"))
        records, classes, special = [], [], "built_by" in record or "destroyed" in record
        for one in record.get("components", ()):
            known = self._repeated.get(one) if type(one) is int else None
            component, cls, is_special = known or self._classify(one)
            records.append(component)
            classes.append(cls)
            special |= is_special
        if special:
            self._with_builders.add(entity)
            self._plan_with_builders(entity, classes, records, part)
        else:
            self._planned[entity] = list(map(self._empty, classes, records))
            self._unfilled[entity] = list(zip(self._planned[entity], records, strict=True))

    def _classify(self, record: Any) -> tuple[_Record, Any, bool]:
        """A component's record, its class, and whether that builds entities."""
        cls = self._values.absences.component(fields(record, "A component", _COMPONENT).get("type"))
        return record, cls, builds(cls)

    def _empty(self, cls: Any, record: _Record) -> Component:
        if cls is not AbsentComponent:
            return cls.__new__(cls)  # type: ignore[no-any-return]
        self._stand_ins.append((AbsentComponent(record["type"]), record))
        return self._stand_ins[-1][0]

    def _find_part(self, record: _Record) -> Built | None:
        builder = self._values.value({"$component": record["built_by"]})
        if id(builder) not in self._built:
            self._built[id(builder)] = builder.built_entities()
        return self._built[id(builder)].get(record.get("key", ""))

    def _plan_with_builders(
        self, entity: Entity, classes: list[Any], records: list[_Record], part: Built | None
    ) -> None:
        """Attach builders now, so that their parts exist. A component that a builder adds is used for the saved one."""
        given = entity.get_all(Component)[: len(part.components)] if part else []
        chosen: list[tuple[Any, _Record]] = []
        for cls, record in zip(classes, records, strict=True):
            if "built" in record:
                built = given[record["built"]] if 0 <= record["built"] < len(given) else None
                chosen += [(built, record)] if type(built) is cls else []
            elif builds(cls):
                chosen.append((entity.add(self._filled(cls.__new__(cls), record, entity)), {}))
            else:
                chosen.append((cls, record))
        taken = {id(one) for one in given} | {id(one) for one, _ in chosen}
        spare = [one for one in entity.get_all(Component) if id(one) not in taken]
        for index, (cls, record) in enumerate(chosen):
            if isinstance(cls, type):
                at = next((at for at, one in enumerate(spare) if type(one) is cls), None)
                chosen[index] = self._empty(cls, record) if at is None else spare.pop(at), record
        for one in spare:  # The game had replaced or removed these.
            if any(isinstance(other, type(one)) for other, record in chosen if not record.get("removed")):
                entity.remove(one)
        removed = {id(one) for one, record in chosen if record.get("removed")}
        self._unfilled[entity] = [(one, record) for one, record in chosen if record]
        self._planned[entity] = [one for one in given if id(one) not in removed]
        self._planned[entity] += [one for one, record in chosen if "built" not in record]

    def _number_parts(self, entity: Entity) -> None:
        if self._ids is not None and "built_by" not in self._records[entity]:
            self._ids.give_parts(entity, self._records[entity])

    def _remove(self, entity: Entity) -> None:
        for component, record in self._unfilled[entity]:
            if record.get("removed") and component.attached:
                entity.remove(component)
        if self._records[entity].get("destroyed"):
            entity.destroy()

    def _fill(self, entity: Entity) -> None:
        wanted = [
            self._filled(one, record, entity) for one, record in self._unfilled.pop(entity) if "removed" not in record
        ]
        if new := [component for component in wanted if not component.attached]:
            entity.add(*new)
        if removed := self._records[entity].get("removed"):
            self._remove_added(entity, removed)

    def _remove_added(self, entity: Entity, names: list[Any]) -> None:
        """Remove a component that another added in `on_attach`, if the game had removed it before saving."""
        planned, removed = set(map(id, self._planned[entity])), set()
        if added := [one for one in entity.get_all(Component)[::-1] if id(one) not in planned]:
            for name in names:
                with suppress(SaveError):  # The game may have dropped that class since.
                    removed.add(self._values.absences.component(name))
        for component in added:
            if type(component) in removed and component.attached:
                entity.remove(component)

    def _fill_placeholders(self) -> None:
        """Fill the placeholders last, so that they share the objects that the other components have loaded."""
        for stand_in, record in self._stand_ins:
            with within(record["type"]):
                stand_in._record = self._values.kept(record)
        if self._stand_ins:
            _log.log(
                logging.INFO if self._app.headless else logging.WARNING,
                "These are kept, but do nothing, as their plugins are not loaded: %s.",
                ", ".join(sorted({record["type"] for _, record in self._stand_ins})),
            )

    def _filled(self, component: Component, record: _Record, entity: Entity) -> Component:
        cls = type(component)
        if cls is AbsentComponent:
            return component
        overrides = self._overrides_for(component, entity) if self._overrides else {}
        as_recorded = not (overrides or component.attached)
        if as_recorded and self._values.fill_from_template(component, record):
            if "enabled" in record:
                component.enabled = record["enabled"]
            return component
        try:
            again = "state" in record and (self._is_prefab or id(record) in self._read_again)
            state = self._values.state_again(cls, record) if again else self._values.state(cls, record)
            for key, values in overrides.items():
                _check_override(component, state, values)
                state |= values
                self._overridden[key].add(id(component))
            enabled = record.get("enabled", True)
            if "enabled" in state:  # A game's own `load_state` gets back all that its `save_state` gave.
                own = "enabled" in record.get("state", ()) and not is_engine(f"{cls.load_state.__module__}.load_state")
                enabled, as_recorded = state["enabled"] if own else state.pop("enabled"), False
            if component.attached:
                component.load_state(state)
            else:
                self._values.fill(component, state)
            if component.enabled is not enabled:
                component.enabled = enabled
            if again and as_recorded:
                self._values.learn_template(component, record)
        except Exception as error:
            raise_within(cls.__name__, error)
        return component

    def _overrides_for(self, component: Component, entity: Entity) -> Overrides:
        return {
            (name, cls): values
            for (name, cls), values in self._overrides.items()
            if isinstance(component, cls) and self._is_called(entity, name)
        }

    def _is_called(self, entity: Entity, name: str | None) -> bool:
        record = self._records.get(entity)
        if name is None:
            return record is not None and _is_top(record)
        return bool(name == (record or {}).get("name", entity.name))

    def _override_built(self, key: tuple[str | None, type[Component]], tops: list[Entity]) -> None:
        """Apply overrides to built components that are unchanged and so have no record, such as a model's light."""
        (name, cls), done = key, self._overridden[key]
        entities = [entity for top in tops if top.alive for entity in below(top)]
        for entity in entities:
            for component in entity.get_all(cls) if self._is_called(entity, name) else ():
                if id(component) not in done:
                    self._filled(component, {"version": component.save_version, "enabled": component.enabled}, entity)
        if not done:
            hint = suggest(name, [entity.name for entity in entities]) if name else ""
            raise SaveError(f"It has no {cls.__name__} on {name or 'its top entity'!r} to override.{hint}")


def _check_override(component: Component, state: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    """Reject an unknown name. A plain class accepts any attribute, so a typo would go unnoticed."""
    for name in values.keys() - state.keys():
        if not (hasattr(component, name) or name in signature_of(type(component).__init__).parameters):
            raise SaveError(f"It has no saved value {name!r} to override.{suggest(name, state)}")


def _is_top(record: _Record) -> bool:
    return record.get("parent") is None and "built_by" not in record
