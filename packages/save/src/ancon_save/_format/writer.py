"""Entities to records."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ancon import App, Built, Component, Entity, Floats, Saveable, check
from ancon_save._errors import SaveError, raise_within
from ancon_save._files.document import fingerprint
from ancon_save._format.encoder import Encoder
from ancon_save._format.ids import runs_of_parts
from ancon_save._format.loadable import Check
from ancon_save._format.names import full_name
from ancon_save._format.numbers import singles
from ancon_save._format.outside import path_of
from ancon_save._format.timers import TimerWriter
from ancon_save._unsaved import Unsaved

POSE = ("position", "rotation", "scale")
_MIN_REPEATS = 32  # A record that repeats this often is written only once. A small file stays easy to edit.
_Pose = Sequence[list[float]]
_AT_REST = [0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [1.0, 1.0, 1.0]


class _Part(NamedTuple):
    """An entity that a component built."""

    builder: Component
    key: str
    first: Built


class Writer:
    def __init__(self, app: App, outside: Container[Entity]) -> None:
        self.values = Encoder(app, self._refer)
        self._world, self._outside = app.world, outside
        self._ids: dict[Entity, int] = {}
        self._components: dict[Entity, list[Component]] = {}  # Of the living entities.
        self._parts: dict[Entity, _Part] = {}
        self._builders: dict[int, list[Any]] = {}  # How the file refers to each, by its id().
        self._building: set[type] = set()  # Their classes.
        self._paths: dict[Entity, list[str]] = {}
        self._unsaved: dict[str, None] = {}  # The roots of referenced paths that may not exist at load time.
        self._referred: set[Entity] = set()
        self._in_builder = False
        self._written: list[tuple[Entity, list[Any], int, list[Check]]] = []  # Where each component's record is.

    def write(
        self, tops: list[Entity], services: Iterable[Saveable] = (), *, whole_world: bool = False
    ) -> dict[str, Any]:
        """Parents come before their children."""
        self._gather(tops)
        if whole_world:  # A prefab's ids only link its records, as each copy gets its own.
            self._ids = {entity: entity.id for entity in self._ids}
            self.values.timers = TimerWriter(chain.from_iterable(self._components.values()))
        records, is_top = {}, set(tops).__contains__
        rows = np.array([entity.row for entity in self._components], np.intp)
        columns = self._world.table.local_poses(rows)
        _check_poses(list(self._components), *columns)
        poses = zip(*(column.tolist() for column in columns), strict=True)
        try:
            for entity in self._ids:
                pose = next(poses, _AT_REST)  # The destroyed come last.
                if entity in self._parts:
                    records[entity] = self._part(entity, pose)
                else:
                    records[entity] = self._entity(entity, pose, is_top(entity))
                    if whole_world and self._parts and (runs := runs_of_parts(entity)):
                        records[entity]["built_ids"] = runs
        except Exception as error:
            raise_within(f"On {entity.name!r}", error)
        saved = [self.values.owner(one) for one in services]
        running = self.values.timers.write(self.values)
        content = {
            "entities": self._needed(records),
            "repeated": self._check_and_fold(),
            "services": saved,
            "timers": running,
            "unsaved": list(self._unsaved) if whole_world else [],
            "shared": self.values.shared,
        }
        return {key: part for key, part in content.items() if part}

    def _check_and_fold(self) -> list[dict[str, Any]]:
        """Check each distinct record once. Returns the often repeated ones, which are replaced by indices."""
        alike, keys = defaultdict(list), dict[int, bytes]()
        for place in self._written:
            record = place[1][place[2]]
            alike[keys.get(id(record)) or keys.setdefault(id(record), fingerprint(record))].append(place)
        repeated = []
        for places in alike.values():
            entity, records, index, checks = places[0]
            _run(checks, f"On {entity.name!r}")
            if len(places) >= _MIN_REPEATS:
                repeated.append(records[index])
                for _, records, index, _ in places:
                    records[index] = len(repeated) - 1
        _run(self.values.checks, "In a service or a changed part")
        self._written.clear()  # Otherwise the garbage collector would have to find all of it.
        return repeated

    def _gather(self, tops: list[Entity]) -> None:
        stack = tops[::-1]
        while stack:
            entity = stack.pop()
            self._ids[entity] = len(self._ids) + 1
            self._components[entity] = entity.get_all(Component)
            for builder in self._components[entity]:
                if type(builder).built_entities is not Component.built_entities:
                    self._building.add(type(builder))
                    for key, first in builder.built_entities().items():
                        self._parts.setdefault(first.entity, _Part(builder, key, first))
            for child in entity.children[::-1]:
                if not (child.has(Unsaved) or child in self._outside):
                    stack.append(child)
        self._parts = {one: part for one, part in self._parts.items() if not one.alive or one in self._ids}
        for part in self._parts:
            self._ids.setdefault(part, len(self._ids) + 1)

    def _needed(self, records: dict[Entity, dict[str, Any]]) -> list[dict[str, Any]]:
        """The built parts that need a record: those that have changed, or that something refers to."""
        return [
            record
            for entity, record in records.items()
            if entity not in self._parts or entity in self._referred or record.keys() > {"id", "built_by", "key"}
        ]

    def _refer(self, entity: Entity) -> int | list[str] | None:
        if entity.alive and entity in self._outside:
            if entity not in self._paths:
                top, self._paths[entity] = path_of(entity, self._outside)
                if top.has(Unsaved):
                    self._unsaved[top.name] = None
            return self._paths[entity]
        if self._in_builder and entity.alive:
            raise SaveError(
                f"A component that builds entities is loaded before them, so it cannot refer to {entity.name!r}. "
                "Keep that in another component."
            )
        self._referred.add(entity)
        return self._ids.get(entity) if entity.alive else None

    def _entity(self, entity: Entity, pose: _Pose, is_top: bool) -> dict[str, Any]:
        record: dict[str, Any] = {"id": self._ids[entity], "name": entity.name}
        if not is_top and entity.parent is not None:
            record["parent"] = self._refer(entity.parent)
        _add_differences(record, entity, pose, _AT_REST, "Default")
        if components := self._components[entity]:
            record["components"] = self._with_components([], entity, components)
        self._add_removed(record, entity)
        return record

    def _add_removed(self, record: dict[str, Any], entity: Entity) -> None:
        """Record removed components, which another might add again when attached, as a model adds its animator."""
        if removed := self._world.removed_from(entity):
            components = self._components[entity]
            if components and (gone := set(removed).difference(map(type, components))):
                record["removed"] = sorted(map(full_name, gone))

    def _with_components(self, records: list[Any], entity: Entity, components: list[Component]) -> list[Any]:
        values = self.values
        others = values.checks
        for component in components:
            values.checks = []
            self._written.append((entity, records, len(records), values.checks))
            records.append(self._builder(component) if type(component) in self._building else values.owner(component))
        values.checks = others
        return records

    def _builder(self, component: Component) -> dict[str, Any]:
        timers, self.values.timers, self._in_builder = self.values.timers, TimerWriter(()), True
        record = self.values.owner(component)
        self.values.timers, self._in_builder = timers, False
        return record

    def _part(self, entity: Entity, pose: _Pose) -> dict[str, Any]:
        builder, key, first = self._parts[entity]
        if id(builder) not in self._builders:
            self._builders[id(builder)] = self.values.value(builder)["$component"]
        record = {"id": self._ids[entity], "built_by": self._builders[id(builder)], "key": key}
        if not entity.alive:
            return record | {"destroyed": True}
        if entity.name != key:
            record["name"] = entity.name
        if entity.parent is not first.parent:
            record["parent"] = entity.parent and self._refer(entity.parent)
        built: Any = check.vec3(first.position, key), check.quat(first.rotation, key), check.scale(first.scale, key)
        _add_differences(record, entity, pose, [list(part) for part in built], builder.entity.layer)
        if not builder.enabled:  # It may then build them inactive.
            record["active"] = entity.active
        if (first.components or self._components[entity]) and (components := self._changed_components(entity, first)):
            record["components"] = components
        self._add_removed(record, entity)
        return record

    def _changed_components(self, entity: Entity, first: Built) -> list[dict[str, Any]]:
        records, others = [], self._components[entity].copy()
        for index, twin in enumerate(first.components):
            at = next((at for at, other in enumerate(others) if type(other) is type(twin)), None)
            changes = None if at is None else _changes(others[at], twin)
            if at is None or changes is None:
                records.append({"type": self.values.owner(twin, {})["type"], "built": index, "removed": True})
                continue
            component = others.pop(at)
            if changes or component.enabled != twin.enabled:
                records.append(self.values.owner(component, changes) | {"built": index, "enabled": component.enabled})
        return self._with_components(records, entity, others)


def _check_poses(entities: list[Entity], positions: Floats, rotations: Floats, scales: Floats) -> None:
    """Plugins write poses to the table unchecked, and a simulation may blow up."""
    sound = np.isfinite(np.hstack([positions, rotations, scales])).all(axis=1) & rotations.any(axis=1)
    if not sound.all():
        at = int(sound.argmin())
        raise SaveError(
            f"{entities[at].name!r} has a pose that could not be loaded: position {positions[at].tolist()}, "
            f"rotation {rotations[at].tolist()}, scale {scales[at].tolist()}. Set it anew, or destroy that entity."
        )


def _run(checks: list[Check], place: str) -> None:
    try:
        for check_one, owner, state in checks:
            check_one(owner, state)
    except Exception as error:
        raise_within(place, error)


def _changes(component: Component, twin: Component) -> dict[str, Any] | None:
    """The changes from the built copy, or None if a constructor-only value differs: the game has replaced the
    component.
    """
    before = twin.save_state()
    changes = {name: now for name, now in component.save_state().items() if not _equal(now, before.get(name))}
    members = (getattr(type(twin), name, None) for name in changes)
    return None if any(isinstance(member, property) and not member.fset for member in members) else changes


def _equal(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    try:
        return bool(first == second)
    except (TypeError, ValueError):
        return False


def _add_differences(record: dict[str, Any], entity: Entity, pose: _Pose, usual: _Pose, layer: str) -> None:
    for name, now, was in zip(POSE, pose, usual, strict=True):
        if now != was:
            record[name] = singles(now)
    if entity.tag != "Untagged":
        record["tag"] = entity.tag
    if not entity.active:
        record["active"] = False
    if entity.layer != layer:
        record["layer"] = entity.layer
