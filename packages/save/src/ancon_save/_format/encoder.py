"""Python values to JSON ones. What JSON lacks is an object with one key that starts with a dollar sign."""

import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, Flag
from functools import cached_property
from itertools import compress
from math import isfinite
from operator import is_, is_not
from pathlib import PurePath
from types import MappingProxyType, MethodType
from typing import Any, NoReturn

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
)
from ancon_save._errors import SaveError, raise_within
from ancon_save._format import loadable
from ancon_save._format.absent import AbsentComponent, AbsentValue, rebuilt, saved_type
from ancon_save._format.loadable import Check
from ancon_save._format.names import ClassRegistry, full_name, is_engine, is_record
from ancon_save._format.numbers import CONSTANT, VECTORS, Unpacker, note_array, pack, singles
from ancon_save._format.timers import TimerWriter

MAX_DEPTH = 48  # The deepest nesting of values.
APP_PARTS = ("world", "input", "time", "assets", "random")
CONTAINERS: dict[type, str] = {tuple: "$tuple", set: "$set", frozenset: "$frozenset"}
FACTORIES: dict[str, type] = {kind.__name__: kind for kind in (bool, dict, float, int, list, set, str)}
_AS_IS = frozenset((type(None), bool, int, str))
_all_text = frozenset((str,)).issuperset
_all_constant = CONSTANT.issuperset
_MAY_CHANGE = object()


class _Class:
    """What is kept for each class. Its next object usually has most of the values that the last one had."""

    __slots__ = ("check", "encoded", "head", "names", "record", "values")

    def __init__(self, head: dict[str, Any], check: Any = None) -> None:
        self.head, self.check = head, check  # The first fields of its records, and its check.
        self.names: list[str] = []
        self.values: dict[str, Any] = {}  # With `_MAY_CHANGE` for each that must be encoded anew.
        self.encoded: dict[str, Any] = {}
        self.record: dict[str, Any] | None = None  # One that has `encoded`, is enabled, and has been checked.


class Encoder:
    """Encodes values. `refer` gives an entity's id, its path if it is outside the file,
    or None if it will not exist.
    """

    def __init__(self, app: App, refer: Callable[[Entity], int | list[str] | None]) -> None:
        self.shared: dict[str, Any] = {}  # Assets, and objects that are used twice.
        # The assets in `shared` that were made in code, and not loaded from a file.
        self.made_assets: dict[str, Asset] = {}
        self.timers = TimerWriter(())
        self.needs_checksum = False
        self.checks: list[Check] = []  # The checks of the objects encoded so far, for the caller to run or to skip.
        self._classes: dict[type, _Class] = {}
        self._containers: list[object] = []  # The objects that contain the value being encoded.
        self._app, self._refer, self._names = app, refer, ClassRegistry()
        self._seen: dict[int, tuple[object, dict[str, Any]]] = {}
        self._parts = {id(app): "app"} | {id(vars(app)[name]): name for name in APP_PARTS if name in vars(app)}
        self._services = {id(service) for service in app.services}
        self._encoders: dict[type, Callable[[Any], Any]] = {}  # How each class met so far is encoded.
        self._budget = Unpacker()
        self._depth = 0

    def owner(self, owner: Saveable, state: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The record of a component, a service or another `Saveable`."""
        known = self._classes.get(cls := type(owner))
        if known is None:
            if isinstance(owner, AbsentComponent):
                self.needs_checksum |= not is_engine(owner._record["type"])
                return self.kept(owner._record)  # type: ignore[no-any-return]
            known = self._register_class(cls)
        whole = owner.save_state() if state is None else state
        encoded = self._state(cls, known, whole)
        enabled = not isinstance(owner, Component) or owner.enabled
        if enabled and known.record is not None:
            return known.record
        record = known.head.copy()
        if not enabled:
            record["enabled"] = False
        if encoded:
            record["state"] = encoded
        if state is None and id(owner) not in self._services:  # A load fills those in place, and constructs the rest.
            if known.check:
                self.checks.append((known.check, owner, whole))
            if enabled:
                known.record = record
        return record

    def _register_class(self, cls: type[Saveable]) -> _Class:
        head: dict[str, Any] = {"type": self._names.of(cls, Saveable)}
        if cls.save_version != 1:
            head["version"] = cls.save_version
        loadable.check_class(cls)
        self.needs_checksum |= loadable.may_refuse_own_state(cls)
        return self._classes.setdefault(cls, _Class(head, loadable.check_for(cls)))

    def kept(self, tree: Any) -> Any:
        """Encode a placeholder's data as it was in the file."""
        return rebuilt(tree, self.value)

    def lasts(self, value: object) -> bool:
        """Whether a load would give the same object that the rest of the world refers to, and not an unshared copy."""
        known = (self._seen, self._parts, self._services, self._origins)
        return (
            isinstance(value, Transform)
            or (isinstance(value, Component) and value.attached)
            or any(id(value) in ids for ids in known)
        )

    def _state(self, cls: type, known: _Class, state: Mapping[str, Any]) -> dict[str, Any]:
        """Encode the values that differ from the last of that class. If any does, `known.record` is dropped."""
        names, values, encoded = known.names, known.values, known.encoded
        if type(state) is not dict or list(state) != names:
            if not (isinstance(state, Mapping) and all(isinstance(name, str) for name in state)):
                raise SaveError(
                    f"{cls.__name__}.save_state() must return a dict with strings for keys, not {state!r:.60}."
                )
            names, values, encoded = list(state), dict.fromkeys(state, _MAY_CHANGE), dict.fromkeys(state)
        changed: dict[str, Any] = {}
        try:
            for name in compress(names, map(is_not, state.values(), values.values())):
                value, last = state[name], values[name]
                if type(value) in _AS_IS:
                    changed[name] = value
                elif not (type(value) is type(last) is tuple and _same_items(value, last)):
                    changed[name] = self.value(value)
        except Exception as error:
            raise_within(f"{cls.__name__}.{name}", error)
        if changed or names is not known.names:
            values, encoded = values.copy(), encoded | changed
            for name in changed:
                values[name] = value if _is_constant(value := state[name]) else _MAY_CHANGE
            known.names, known.values, known.encoded, known.record = names, values, encoded, None
        return encoded

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind in _AS_IS:
            return value
        if kind is float:
            return value if isfinite(value) else {"$float": str(value)}
        if self._depth >= MAX_DEPTH:
            raise SaveError(f"It contains itself, or nests over {MAX_DEPTH} deep. Flatten it in save_state().")
        way = self._encoders.get(kind) or self._encoders.setdefault(kind, self._encoder_for(kind))
        self._depth += 1
        try:
            return way(value)
        finally:
            self._depth -= 1

    def _encoder_for(self, kind: type) -> Callable[[Any], Any]:
        for base, tag in VECTORS.items():
            if issubclass(kind, base):
                return lambda value: {tag: singles(value)}
        if issubclass(kind, mat4 | np.ndarray | bytes | np.bool_ | np.integer | np.floating | np.str_):
            return self._numbers
        if kind is list:
            return self._items
        if kind is tuple:
            return lambda value: {"$tuple": self._items(value)}
        if kind in (set, frozenset, deque, Counter, defaultdict, dict, MappingProxyType):
            return self._container
        if issubclass(kind, Enum):
            name = self._names.of(kind, Enum)
            return lambda value: {"$enum": [name, value.value if isinstance(value, Flag) else value.name]}
        if issubclass(kind, PurePath):
            return lambda value: {"$path": value.as_posix()}
        if issubclass(kind, Entity | Transform | Component | Coroutine | MethodType):
            return self._reference
        # Generators come last, since naming `np.random` imports it, which takes 20 ms.
        if issubclass(kind, Saveable | AbsentValue) or is_record(kind) or issubclass(kind, np.random.Generator):
            return self._object
        return self._app_part

    def _items(self, values: Iterable[Any]) -> list[Any]:
        return [
            item if type(item) in _AS_IS or (type(item) is float and isfinite(item)) else self.value(item)
            for item in values
        ]

    def _numbers(self, value: Any) -> Any:
        if isinstance(value, mat4):
            return {"$mat4": singles(number for column in value.to_list() for number in column)}
        if isinstance(value, np.ndarray | bytes):
            self._budget.spend(len(value) if isinstance(value, bytes) else value.nbytes)
            return {"$bytes": pack(value)} if isinstance(value, bytes) else {"$array": note_array(value)}
        return self.value(float(value) if isinstance(value, np.floating) else value.item())

    def _container(self, value: Any) -> Any:
        kind = type(value)
        if kind in CONTAINERS:
            return {CONTAINERS[kind]: sorted(self._items(value), key=repr)}
        if kind is deque:
            return {"$deque": [self.value(list(value)), value.maxlen]}
        if kind is Counter:
            return {"$counter": self.value(dict(value))}
        if kind is defaultdict:
            if value.default_factory not in FACTORIES.values():
                _refuse(value)
            return {"$defaultdict": [value.default_factory.__name__, self.value(dict(value))]}
        if _all_text(map(type, value)) and not any(key.startswith("$") for key in value):
            return dict(zip(value, self._items(value.values()), strict=True))
        return {"$dict": [self._items(pair) for pair in value.items()]}

    def _reference(self, value: Any) -> Any:
        if isinstance(value, Entity):
            where = self._refer(value)
            return {"$destroyed": value.name} if where is None else {"$entity": where}
        if isinstance(value, Transform):
            try:
                return (where := self._refer(value.entity)) and {"$transform": where}
            except DeadEntityError:
                return None
        if isinstance(value, Component):
            if not value.entity:  # It is a template, which is a value.
                return self._object(value)
            where = self._refer(value.entity) if value.attached else None
            if where is None:
                return None
            kind = saved_type(value)
            twins = [id(other) for other in value.entity.get_all(Component) if saved_type(other) == kind]
            name = self._names.of(kind, Saveable) if isinstance(kind, type) else kind
            return {"$component": [where, name, twins.index(id(value))]}
        if isinstance(value, Coroutine):
            return self.timers.refer(value, self._containers)
        owner, name = value.__self__, getattr(value, "__name__", "")
        if not loadable.may_be_named(owner, name):
            _refuse(value)
        if isinstance(owner, Entity) and self._refer(owner) is None:
            return None
        if getattr(owner, name, None) != value:
            _refuse(value)
        return (encoded := self.value(owner)) and {"$method": [encoded, name]}

    def _app_part(self, value: Any) -> Any:
        if id(value) in self._parts:
            return {"$app": self._parts[id(value)]}
        if not any(value is service for service in self._app.services):
            _refuse(value)
        return {"$service": full_name(type(value))}

    def _object(self, value: Any) -> Any:
        """Encode an object inline, until a second use moves it to `shared`. An asset goes to `shared` at once."""
        if id(value) in self._parts or id(value) in self._services:
            return self._app_part(value)
        if id(value) not in self._seen:
            self._containers.append(value)
            try:
                self._seen[id(value)] = value, self._inline(value)
            finally:
                self._containers.pop()
            if not (isinstance(value, Asset) or (type(value) is AbsentValue and value.shared)):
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

    def _inline(self, value: Any) -> dict[str, Any]:
        if type(value) is AbsentValue:
            return self.kept(value.tree)  # type: ignore[no-any-return]
        if origin := self._origins.get(id(value)):
            entry, key = origin
            source = {"type": self._names.of(entry.kind, Saveable), "path": self._app.assets.portable(entry.file.path)}
            extras = {"options": self.value(dict(entry.options)), "inner": key}
            return {"$asset": source | {name: extra for name, extra in extras.items() if extra}}
        if isinstance(value, Saveable):
            return {"$object": self.owner(value)}
        if not is_record(type(value)):
            return {"$random": self.value(value.bit_generator.state)}
        self.needs_checksum |= loadable.may_refuse_own_state(type(value))
        names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
        state = self._state(type(value), _Class({}), {name: getattr(value, name) for name in names})
        return {"$record": {"type": self._names.of(type(value), object), "state": state}}

    @cached_property
    def _origins(self) -> dict[int, Any]:
        loaded = self._app.assets.loaded
        inner = {id(part): (entry, key) for entry in loaded for key, part in entry.asset.inner_assets().items()}
        return inner | {id(entry.asset): (entry, None) for entry in loaded}


def _is_constant(value: Any) -> bool:
    kind = type(value)
    return kind in CONSTANT or (_all_constant(map(type, value)) if kind is tuple else isinstance(value, Asset))


def _same_items(first: tuple[Any, ...], second: tuple[Any, ...]) -> bool:
    return len(first) == len(second) and all(map(is_, first, second))


def _refuse(value: object) -> NoReturn:
    if callable(value):
        raise SaveError(f"{value!r:.80} cannot be saved. Use a method of a behaviour, or make the entity Unsaved.")
    raise SaveError(
        f"A {type(value).__name__} cannot be saved. Leave it out, by save_state() or by declaring the rest as "
        "@dataclass fields; or make its class extend Saveable."
    )
