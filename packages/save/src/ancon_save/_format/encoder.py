"""Python values to JSON ones. What JSON lacks is an object with one key that starts with a dollar sign."""

import dataclasses
import inspect
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from enum import Enum, Flag
from functools import cached_property
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from ancon import (
    App,
    Asset,
    Component,
    Coroutine,
    DeadEntityError,
    Entity,
    Saveable,
    Transform,
    mat4,
    quat,
    vec2,
    vec3,
    vec4,
)
from ancon_save._errors import SaveError, within
from ancon_save._format.names import Names, full_name, is_record
from ancon_save._format.numbers import Unpacker, note_array, pack, singles

MAX_DEPTH = 48  # Of values inside values.
APP_PARTS = ("world", "input", "time", "assets", "random")
CONTAINERS: dict[type, str] = {tuple: "$tuple", set: "$set", frozenset: "$frozenset"}
FACTORIES: dict[str, type] = {kind.__name__: kind for kind in (bool, dict, float, int, list, set, str)}
VECTORS: dict[type, str] = {vec2: "$vec2", vec3: "$vec3", vec4: "$vec4", quat: "$quat"}


class Encoder:
    """`refer` gives an entity's id, or its path if it is outside the file; or None if it will be gone."""

    def __init__(self, app: App, refer: Callable[[Entity], int | list[str] | None]) -> None:
        self.shared: dict[str, Any] = {}  # Assets, and objects that are used twice.
        self.made_assets: dict[str, Asset] = {}  # Those of `shared` that no file holds.
        self._app, self._refer, self._names = app, refer, Names()
        self._seen: dict[int, tuple[object, dict[str, Any]]] = {}
        self._parts = {id(app): "app"} | {id(vars(app)[name]): name for name in APP_PARTS if name in vars(app)}
        self._budget = Unpacker()
        self._depth = 0

    def owner(self, owner: Saveable, state: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The record of a component, a service or another `Saveable`."""
        cls = type(owner)
        record: dict[str, Any] = {"type": self._names.of(cls, Saveable)}
        if cls.save_version != 1:
            record["version"] = cls.save_version
        if isinstance(owner, Component) and not owner.enabled:
            record["enabled"] = False
        if state := self._state(cls, owner.save_state() if state is None else state):
            record["state"] = state
        return record

    def _state(self, cls: type, state: Mapping[str, Any]) -> dict[str, Any]:
        if not (isinstance(state, Mapping) and all(isinstance(name, str) for name in state)):
            raise SaveError(f"{cls.__name__}.save_state() must return a dict with strings for keys, not {state!r:.60}.")
        encoded = {}
        for name, value in state.items():
            try:
                encoded[name] = self.value(value)
            except Exception:
                with within(f"{cls.__name__}.{name}"):
                    raise
        return encoded

    def value(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind is bool or kind is int or kind is str:
            return value
        if kind is float:
            return value if math.isfinite(value) else {"$float": str(value)}
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                raise SaveError(f"It contains itself, or nests over {MAX_DEPTH} deep. Flatten it in save_state().")
            for attempt in (self._numbers, self._container, self._reference, self._object):
                if (encoded := attempt(value)) is not NotImplemented:
                    return encoded
        finally:
            self._depth -= 1
        if callable(value):
            raise SaveError(f"{value!r:.80} cannot be saved. Use a method of a behaviour, or make the entity Unsaved.")
        raise SaveError(
            f"A {kind.__name__} cannot be saved. Leave it out, by save_state() or by declaring the rest as "
            "@dataclass fields; or make its class extend Saveable."
        )

    def _numbers(self, value: Any) -> Any:
        for kind, tag in VECTORS.items():
            if isinstance(value, kind):
                return {tag: singles(cast("Any", value))}
        if isinstance(value, mat4):
            return {"$mat4": singles(number for column in value.to_list() for number in column)}
        if isinstance(value, np.ndarray | bytes) and type(value) is not np.bytes_:
            self._budget.spend(len(value) if isinstance(value, bytes) else value.nbytes)
            return {"$bytes": pack(value)} if isinstance(value, bytes) else {"$array": note_array(value)}
        if isinstance(value, np.bool_ | np.integer | np.str_):
            return value.item()
        return self.value(float(value)) if isinstance(value, np.floating) else NotImplemented

    def _container(self, value: Any) -> Any:
        kind = type(value)
        if kind is list:
            return [self.value(item) for item in value]
        if kind in CONTAINERS:
            items = [self.value(item) for item in value]
            return {CONTAINERS[kind]: items if kind is tuple else sorted(items, key=repr)}
        if kind is deque:
            return {"$deque": [self.value(list(value)), value.maxlen]}
        if kind is Counter:
            return {"$counter": self.value(dict(value))}
        if kind is defaultdict and value.default_factory in FACTORIES.values():
            return {"$defaultdict": [value.default_factory.__name__, self.value(dict(value))]}
        if kind is dict or kind is MappingProxyType:
            if all(type(key) is str and not key.startswith("$") for key in value):
                return {key: self.value(item) for key, item in value.items()}
            return {"$dict": [[self.value(key), self.value(item)] for key, item in value.items()]}
        if isinstance(value, Enum):
            return {"$enum": [self._names.of(kind, Enum), value.value if isinstance(value, Flag) else value.name]}
        return {"$path": value.as_posix()} if isinstance(value, PurePath) else NotImplemented

    def _reference(self, value: Any) -> Any:
        if isinstance(value, Entity):
            where = self._refer(value)
            return {"$destroyed": value.name} if where is None else {"$entity": where}
        if isinstance(value, Transform):
            try:
                return (where := self._refer(value.entity)) and {"$transform": where}
            except DeadEntityError:
                return None
        if isinstance(value, Component) and value.entity:  # Else it is a template, which is a value.
            where = self._refer(value.entity) if value.attached else None
            if where is None:
                return None
            twins = [id(other) for other in value.entity.get_all(Component) if type(other) is type(value)]
            return {"$component": [where, self._names.of(type(value), Saveable), twins.index(id(value))]}
        if id(value) in self._parts:
            return {"$app": self._parts[id(value)]}
        if any(value is service for service in self._app.services):
            return {"$service": full_name(type(value))}
        if inspect.ismethod(value) and isinstance(value.__self__, Component | Entity | App):
            if value.__name__.startswith("__") or getattr(value.__self__, value.__name__, None) != value:
                return NotImplemented
            gone = isinstance(value.__self__, Entity) and self._refer(value.__self__) is None
            return None if gone or not (owner := self.value(value.__self__)) else {"$method": [owner, value.__name__]}
        return None if isinstance(value, Coroutine) else NotImplemented

    def _object(self, value: Any) -> Any:
        """It is written in place, until a second use moves it to `shared`. An asset goes there at once."""
        if not (isinstance(value, Saveable | np.random.Generator) or is_record(type(value))):
            return NotImplemented
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._spelled_out(value)
            if not isinstance(value, Asset):
                return self._seen[id(value)][1]
        encoded = self._seen[id(value)][1]
        if "$shared" not in encoded:
            key = str(len(self.shared) + 1)
            self.shared[key] = dict(encoded)
            if isinstance(value, Asset) and "$asset" not in encoded:
                self.made_assets[key] = value
            encoded.clear()
            encoded["$shared"] = key
        return encoded

    def _spelled_out(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.random.Generator):
            return {"$random": self.value(value.bit_generator.state)}
        if origin := self._origins.get(id(value)):
            entry, key = origin
            source = {"type": self._names.of(entry.kind, Saveable), "path": self._app.assets.portable(entry.file.path)}
            extras = {"options": self.value(dict(entry.options)), "inner": key}
            return {"$asset": source | {name: extra for name, extra in extras.items() if extra}}
        if isinstance(value, Saveable):
            return {"$object": self.owner(value)}
        names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
        state = self._state(type(value), {name: getattr(value, name) for name in names})
        return {"$record": {"type": self._names.of(type(value), object), "state": state}}

    @cached_property
    def _origins(self) -> dict[int, Any]:
        loaded = self._app.assets.loaded
        inner = {id(part): (entry, key) for entry in loaded for key, part in entry.asset.inner_assets().items()}
        return inner | {id(entry.asset): (entry, None) for entry in loaded}
