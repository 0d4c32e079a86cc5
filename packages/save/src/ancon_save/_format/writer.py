"""Entities to records."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np

from ancon import ONE, ZERO, App, Built, Component, Entity, Saveable, check, quat
from ancon_save._errors import SaveError, within
from ancon_save._format.encoder import Encoder
from ancon_save._format.numbers import singles
from ancon_save._format.outside import path_of
from ancon_save._unsaved import Unsaved

_PLAIN = {"tag": "Untagged", "active": True}


class _Part(NamedTuple):
    """An entity that a component built."""

    builder: Component
    key: str
    first: Built


class Writer:
    def __init__(self, app: App, outside: Container[Entity]) -> None:
        self.values = Encoder(app, self._refer)
        self._outside = outside
        self._ids: dict[Entity, int] = {}
        self._parts: dict[Entity, _Part] = {}
        self._referred: set[Entity] = set()
        self._in_builder = False

    def write(self, tops: list[Entity], services: Iterable[Saveable] = ()) -> dict[str, Any]:
        """Parents come before their children, and a builder before its parts."""
        self._gather(tops)
        records, is_top = {}, set(tops).__contains__
        for entity in self._ids:
            with within(f"On {entity.name!r}"):
                records[entity] = self._part(entity) if entity in self._parts else self._entity(entity, is_top(entity))
        content: dict[str, Any] = {"entities": [], "services": [self.values.owner(one) for one in services]}
        for entity, record in reversed(records.items()):  # A part that is as it was built needs no record.
            if entity not in self._parts or entity in self._referred or record.keys() > {"id", "built_by", "key"}:
                content["entities"].append(record)
                if entity in self._parts:
                    self._referred.add(self._parts[entity].builder.entity)
        content["entities"].reverse()
        return {key: part for key, part in (content | {"shared": self.values.shared}).items() if part}

    def _gather(self, tops: list[Entity]) -> None:
        stack = tops[::-1]
        while stack:
            entity = stack.pop()
            self._ids[entity] = len(self._ids) + 1
            for builder in entity.get_all(Component):
                for key, first in builder.built_entities().items():
                    self._parts.setdefault(first.entity, _Part(builder, key, first))
            stack += [child for child in entity.children[::-1] if not (child.has(Unsaved) or child in self._outside)]
        self._parts = {one: part for one, part in self._parts.items() if not one.alive or one in self._ids}
        self._ids |= {one: len(self._ids) + n for n, one in enumerate(self._parts, 1) if not one.alive}

    def _refer(self, entity: Entity) -> int | list[str] | None:
        if entity in self._outside:
            return path_of(entity, self._outside)
        if self._in_builder and entity.alive:
            raise SaveError(
                f"A component that builds entities is loaded before them, so it cannot refer to {entity.name!r}. "
                "Keep that in another component."
            )
        self._referred.add(entity)
        return self._ids.get(entity) if entity.alive else None

    def _entity(self, entity: Entity, is_top: bool) -> dict[str, Any]:
        record: dict[str, Any] = {"id": self._ids[entity], "name": entity.name}
        if entity.parent is not None and not is_top:
            record["parent"] = self._refer(entity.parent)
        record |= _differences(entity, (ZERO, quat(), ONE), "Default")
        if components := [self._component(component) for component in entity.get_all(Component)]:
            record["components"] = components
        return record

    def _component(self, component: Component) -> dict[str, Any]:
        self._in_builder = type(component).built_entities is not Component.built_entities
        record = self.values.owner(component)
        self._in_builder = False
        return record

    def _part(self, entity: Entity) -> dict[str, Any]:
        builder, key, first = self._parts[entity]
        record = {"id": self._ids[entity], "built_by": self.values.value(builder)["$component"], "key": key}
        if not entity.alive:
            return record | {"destroyed": True}
        if entity.name != key:
            record["name"] = entity.name
        if entity.parent is not first.parent:
            record["parent"] = entity.parent and self._refer(entity.parent)
        pose = check.vec3(first.position, key), check.quat(first.rotation, key), check.scale(first.scale, key)
        record |= _differences(entity, pose, builder.entity.layer)
        if components := self._changed_components(entity, first):
            record["components"] = components
        return record

    def _changed_components(self, entity: Entity, first: Built) -> list[dict[str, Any]]:
        records, others = [], entity.get_all(Component)
        for index, twin in enumerate(first.components):
            at = next((at for at, other in enumerate(others) if type(other) is type(twin)), None)
            if at is None:
                records.append({"type": self.values.owner(twin, {})["type"], "built": index, "removed": True})
                continue
            component, before = others.pop(at), twin.save_state()
            changes = {name: now for name, now in component.save_state().items() if not _equal(now, before.get(name))}
            if changes or component.enabled != twin.enabled:
                records.append(self.values.owner(component, changes) | {"built": index, "enabled": component.enabled})
        return records + [self._component(component) for component in others]


def _equal(first: Any, second: Any) -> bool:
    try:
        return first is second or bool(np.all(first == second))
    except (TypeError, ValueError):
        return False


def _differences(entity: Entity, pose: tuple[Any, ...], layer: str) -> dict[str, Any]:
    now = {name: tuple(getattr(entity.transform, name)) for name in ("position", "rotation", "scale")}
    moved = {name: singles(now[name]) for name, was in zip(now, pose, strict=True) if now[name] != tuple(was)}
    usual = _PLAIN | {"layer": layer}
    return moved | {name: getattr(entity, name) for name, value in usual.items() if getattr(entity, name) != value}
