"""JSON values back to Python ones: the other half of `encoder`."""

import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from enum import Enum, Flag
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from ancon import (
    App,
    Asset,
    Component,
    Coroutine,
    Entity,
    Saveable,
    Service,
    Transform,
    check,
    mat4,
    signature_of,
    suggest,
)
from ancon_save._errors import SaveError, raise_within
from ancon_save._files.document import fields, fingerprint
from ancon_save._format.absent import AbsentComponent, AbsentTypes, AbsentValue, absent_plugins, saved_type
from ancon_save._format.defaults import defaults_of
from ancon_save._format.encoder import APP_PARTS, CONTAINERS, FACTORIES, MAX_DEPTH
from ancon_save._format.loadable import has_default_from_state, may_be_named, may_refuse_own_state
from ancon_save._format.names import ClassRegistry, full_name, is_engine
from ancon_save._format.numbers import VECTORS, Unpacker
from ancon_save._format.templates import Template, is_constant

OWNER = {"type": str, "version": int, "enabled": bool, "state": dict}
_GENERATORS = ("PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937")
_NESTED = frozenset((list, dict))
_SELF_CONTAINED = frozenset(("$array", "$bytes", "$dict", "$enum", "$float", "$object", "$path"))
_REFERENCES = frozenset(("$component", "$destroyed", "$entity", "$timer", "$transform"))
_CONTAINERS = {tag: kind for kind, tag in CONTAINERS.items()}
_VECTORS = {tag: (kind, len(kind())) for kind, tag in VECTORS.items()} | {"$mat4": (mat4, 16)}


class References(Protocol):
    def entity(self, where: object) -> Entity: ...
    def may_be_gone(self, where: object) -> bool: ...
    def components(self, entity: Entity) -> list[Component]: ...
    def timer(self, number: object) -> Coroutine | None: ...


class _Repeated(NamedTuple):
    """What is kept of a record that is read many times."""

    state: dict[str, Any]  # The values that never change.
    varying: list[str]  # The names of the others.
    template: Template


@dataclasses.dataclass
class Cache:
    """Decoded values that are reused between reads of one file, since a prefab is read for each copy."""

    many_reads: bool = False
    """Whether it serves a prefab."""
    shared: dict[str, Any] = dataclasses.field(default_factory=dict)
    """By their keys in the file's `shared`: the objects that every read gets. A prefab's are its inline assets."""
    names: ClassRegistry = dataclasses.field(default_factory=ClassRegistry)
    absences: AbsentTypes | None = None
    defaults: dict[type, dict[str, tuple[Any, Any]]] = dataclasses.field(default_factory=dict)
    repeated: dict[int, _Repeated] = dataclasses.field(default_factory=dict)
    """By a record's id()."""
    lasting: set[int] = dataclasses.field(default_factory=set)
    """The id()s of the objects that a record gives every time that it is read: those of `shared` and `constants`."""
    constants: dict[bytes, Saveable] = dataclasses.field(default_factory=dict)
    """Frozen values that copies share, such as colliders, by their records."""


class Decoder:
    """Decodes one file's values. `untouched` means that the file is as `save` wrote it, so every value came from a
    running game.
    """

    def __init__(
        self, app: App, references: References, shared: dict[str, Any], cache: Cache, *, untouched: bool
    ) -> None:
        if cache.absences is None or cache.absences.plugins != absent_plugins(app):
            cache.absences = AbsentTypes(absent_plugins(app), cache.names)
        self.absences = cache.absences
        self._app, self._references, self._shared = app, references, shared
        self._cache, self._names, self._untouched = cache, cache.names, untouched
        self._kept: dict[str, AbsentValue] = {}  # The entries of `shared` that only placeholders use.
        self._made: dict[str, Any] = dict(cache.shared)
        self._defaults = cache.defaults
        self._dependent_values = 0  # Counts the values that depend on more than their own records.
        self._unpacker = Unpacker()
        self._depth = 0
        self._in_shared = False

    def class_of(self, record: dict[str, Any], base: type[Saveable]) -> Any:
        cls = self._names.find(record.get("type"), Saveable)
        if not issubclass(cls, base):
            raise SaveError(f"{cls.__name__} is not a kind of {base.__name__}, so it cannot stand there.")
        return cls

    def state(self, cls: type[Saveable], record: Mapping[str, Any]) -> dict[str, Any]:
        """A record's state, migrated to its class's current version."""
        version = record.get("version", 1)
        if version != 1:
            check.integer(version, f"The version of {cls.__name__}", least=1)
        if version > cls.save_version:
            raise SaveError(
                f"Its {cls.__name__} has version {version}, and this game's has {cls.save_version}. Upgrade the game."
            )
        if cls not in self._defaults:
            self._defaults[cls] = defaults_of(cls) if is_engine(full_name(cls)) else {}
        state = self._values(record.get("state", {}), self._defaults[cls])
        for step in range(version, cls.save_version):
            state = check.instance(cls.migrate_state(state, step), f"What {cls.__name__}.migrate_state returns", dict)
        return state

    def state_again(self, cls: type[Saveable], record: Mapping[str, Any]) -> dict[str, Any]:
        """As `state`, for a record that is read many times."""
        if record.get("version", 1) != cls.save_version:
            return self.state(cls, record)
        if id(record) not in self._cache.repeated:
            state = self.state(cls, record)
            varying = [name for name, value in state.items() if not is_constant(value, self._cache.lasting)]
            always_equal = all(type(state[name]) in VECTORS for name in varying)
            template = Template(possible=always_equal and is_engine(full_name(cls)) and not cls.__dictoffset__)
            self._cache.repeated[id(record)] = _Repeated(state | dict.fromkeys(varying), varying, template)
            return state
        constant, varying, _ = self._cache.repeated[id(record)]
        state = constant.copy()
        for name in varying:
            state[name] = self.value(record["state"][name])
        return state

    def fill(self, empty: Saveable, state: dict[str, Any]) -> None:
        try:
            empty.init_from_state(state)
        except Exception:
            if not (self._untouched and may_refuse_own_state(type(empty))):
                raise
            # Do as the game did: construct it with other values, and then assign the saved ones.
            with suppress(Exception):
                empty.init_from_state({})
            empty.load_state(state)

    def fill_from_template(self, empty: Component, record: Mapping[str, Any]) -> bool:
        """Returns whether the record has a template yet."""
        repeated = self._cache.repeated.get(id(record))
        if repeated is None or not repeated.template.ready:
            return False
        repeated.template.fill(empty)
        return True

    def learn_template(self, loaded: Component, record: Mapping[str, Any]) -> None:
        """Note a new component that was filled from `record` alone."""
        if (repeated := self._cache.repeated.get(id(record))) and repeated.template.learning:
            repeated.template.learn(loaded, self._cache.lasting)

    def kept(self, data: Any) -> Any:
        """For a placeholder: the same JSON, but with objects for references that the next save may renumber."""
        if type(data) is not dict:
            return [self.kept(item) for item in data] if type(data) is list else data
        if len(data) == 1 and data.keys() <= _REFERENCES:
            return self.value(data)
        if data.keys() != {"$shared"}:
            return {key: self.kept(item) for key, item in data.items()}
        name = str(data["$shared"])
        if name in self._made or name not in self._shared:
            return self._share(name)
        if name not in self._kept:
            self._kept[name] = AbsentValue(self.kept(self._shared[name]), shared=True)
        return self._kept[name]

    def value(self, data: Any) -> Any:
        if type(data) not in _NESTED:
            return data
        if self._depth >= 3 * MAX_DEPTH:  # One value may take three levels here.
            raise SaveError(f"A value contains itself, or nests over {MAX_DEPTH} deep.")
        self._depth += 1
        try:
            if type(data) is list:
                return [self.value(item) if type(item) in _NESTED else item for item in data]
            for key in data:
                if key[:1] == "$":
                    if len(data) > 1:
                        raise SaveError(
                            f"{key!r} must be the only key of its object, which has {', '.join(data):.100}."
                        )
                    return self._tagged(key, data[key])
            return self._values(data, {})
        finally:
            self._depth -= 1

    def _values(self, data: dict[str, Any], defaults: Mapping[str, tuple[Any, Any]]) -> dict[str, Any]:
        values = data.copy()
        for name, item in data.items():
            if name in defaults and item == (default := defaults[name])[0]:
                values[name] = default[1]
            elif type(item) in _NESTED:
                values[name] = self.value(item)
        return values

    def _tagged(self, tag: str, data: Any) -> Any:
        if tag in _VECTORS:
            kind, count = _VECTORS[tag]
            if type(data) is not list or len(data) != count:
                raise SaveError(f"A {tag} must be {count} numbers, not {data!r:.60}.")
            return kind(*map(float, data))
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](self.value(data if type(data) is list else check.instance(data, f"A {tag}", list)))
        if tag not in _READERS:
            raise SaveError(f"{tag!r} is no kind of value.{suggest(tag, [*_READERS, *_VECTORS, *_CONTAINERS])}")
        if self._is_absent(tag, data):
            self._dependent_values += 1
            return AbsentValue({tag: self.kept(data)})
        self._dependent_values += tag not in _SELF_CONTAINED
        return _READERS[tag](self, data)

    def _is_absent(self, tag: str, data: Any) -> bool:
        if tag in ("$asset", "$object", "$record"):
            return type(data) is dict and self.absences.unknown(data.get("type"))
        if tag == "$enum":
            return self.absences.unknown(data[0])
        return tag == "$service" and self.absences.owns(data)

    def _share(self, key: object) -> Any:
        name = str(key)
        if name not in self._made:
            if name not in self._shared:
                raise SaveError(f'A value refers to {name!r}, which is not among those under "shared".')
            outer, self._in_shared = self._in_shared, True
            made = self._made[name] = self.value(self._shared[name])
            self._in_shared = outer
            if type(made) is AbsentValue:
                made.shared = True
            if not self._cache.many_reads or (isinstance(made, Asset) and "$object" in self._shared[name]):
                self._cache.shared[name] = made
                self._cache.lasting.add(id(made))
        return self._made[name]

    def _asset(self, data: Any) -> Asset:
        fields(data, "An asset", {"type": str, "path": str, "options": dict, "inner": str})
        options = self.value(data.get("options", {}))
        asset: Asset = self._app.assets.load(data.get("path"), self.class_of(data, Asset), **options)
        if "inner" in data and data["inner"] not in asset.inner_assets():
            raise SaveError(f"{data['path']!r} no longer holds {data['inner']!r}. Use the file that it was saved with.")
        return asset.inner_assets()[data["inner"]] if "inner" in data else asset

    def _object(self, data: Any) -> Saveable:
        cls = self.class_of(fields(data, "An object", OWNER), Saveable)
        # The game may compare two entries of `shared` by identity, so each is a new object.
        key = fingerprint(data) if not self._in_shared and _is_frozen(cls) else None
        if key in self._cache.constants:
            return self._cache.constants[key]
        ties = self._dependent_values
        try:
            made = self._construct(cls, self.state(cls, data))
        except Exception as error:
            raise_within(cls.__name__, error)
        if key and self._dependent_values == ties and deepcopy(made) is made:
            self._cache.constants[key] = made
            self._cache.lasting.add(id(made))
        if isinstance(made, Component):
            made.enabled = data.get("enabled", True)
        return made

    def _construct(self, cls: Any, state: dict[str, Any]) -> Saveable:
        if not has_default_from_state(cls):
            return cls.from_state(state)  # type: ignore[no-any-return]
        made: Saveable = cls.__new__(cls)
        self.fill(made, state)
        return made

    def _record(self, data: Any) -> object:
        cls: Any = self._names.find(fields(data, "A record", {"type": str, "state": dict}).get("type"), object)
        state, is_tuple = self.value(data.get("state", {})), issubclass(cls, tuple)
        late = [] if is_tuple else [field.name for field in dataclasses.fields(cls) if not field.init]
        arguments = {name: value for name, value in state.items() if name not in late}
        try:
            made = cls(**arguments)
        except Exception:
            names = cls._fields if is_tuple else [field.name for field in dataclasses.fields(cls)]
            if state.keys() != set(names) or (not self._untouched and _takes(cls, arguments)):
                raise
            made = tuple.__new__(cls, map(state.get, names)) if is_tuple else object.__new__(cls)
        for name in () if is_tuple else state:  # Overwrite whatever `__post_init__` did to the values.
            object.__setattr__(made, name, state[name])
        return made

    def _enum(self, data: Any) -> Enum:
        name, member = data
        cls = self._names.find(name, Enum)
        if issubclass(cls, Flag):
            return cls(member)
        return cls[check.choice(member, f"A member of {cls.__name__}", cls.__members__)]

    def _component(self, data: Any) -> Component | None:
        where, name, index = data
        entity, cls = self._references.entity(where), self.absences.component(name)
        if not entity.alive:
            return None
        kind = name if cls is AbsentComponent else cls
        twins = [one for one in self._references.components(entity) if saved_type(one) == kind]
        if check.integer(index, "The number of a component", least=0) >= len(twins):
            if self._references.may_be_gone(where):
                return None
            raise SaveError(f"It refers to {cls.__name__} number {index} of {entity.name!r}, which has {len(twins)}.")
        return twins[index]  # type: ignore[no-any-return]

    def _transform(self, where: object) -> Transform | None:
        entity = self._references.entity(where)
        return entity.transform if entity.alive else None

    def _method(self, data: Any) -> object:
        owner, name = self.value(data[0]), check.text(data[1], "A method's name")
        if owner is None or (isinstance(owner, Entity) and not owner.alive):
            return None
        if isinstance(owner, AbsentComponent | AbsentValue):
            return AbsentValue({"$method": [owner, name]})
        if not may_be_named(owner, name):
            raise SaveError(f"{type(owner).__name__} has no method {name!r} that a file may name.")
        return getattr(owner, name)

    def _service(self, name: Any) -> object:
        provided = next((service for service in self._app.services if full_name(type(service)) == name), None)
        return self._app[self._names.find(name, Service)] if provided is None else provided

    def _part(self, name: Any) -> object:
        part = check.choice(name, "A part of the app", ("app", *APP_PARTS))
        return self._app if part == "app" else getattr(self._app, part)

    def _random(self, data: Any) -> "np.random.Generator":
        state = self.value(data)
        bits = getattr(np.random, check.choice(state["bit_generator"], "A generator's kind", _GENERATORS))()
        bits.state = state
        return np.random.Generator(bits)

    def _defaultdict(self, data: Any) -> dict[Any, Any]:
        factory, items = data
        return defaultdict(FACTORIES[check.choice(factory, "A defaultdict's factory", FACTORIES)], self.value(items))

    def _destroyed(self, name: Any) -> Entity:
        entity = self._app.world.spawn(check.text(name, "An entity's name"))
        entity.destroy()
        return entity


def _takes(cls: type, arguments: dict[str, Any]) -> bool:
    """False for a class that is made from something other than its fields, such as an `InitVar`."""
    try:
        signature_of(cls).bind(**arguments)
    except TypeError:
        return False
    return True


def _is_frozen(cls: Any) -> bool:
    return (
        hasattr(cls, "__deepcopy__")
        and hasattr(cls, "__dataclass_params__")
        and not issubclass(cls, Asset)
        and cls.__dataclass_params__.frozen
    )


_READERS: dict[str, Callable[[Decoder, Any], Any]] = {
    "$app": Decoder._part,
    "$array": lambda decoder, data: decoder._unpacker.array(data),
    "$asset": Decoder._asset,
    "$bytes": lambda decoder, data: decoder._unpacker.bytes(data),
    "$component": Decoder._component,
    "$counter": lambda decoder, data: Counter(dict(decoder.value(data))),
    "$defaultdict": Decoder._defaultdict,
    "$deque": lambda decoder, data: deque(*decoder.value(data)),
    "$destroyed": Decoder._destroyed,
    "$dict": lambda decoder, data: dict(decoder.value(data)),
    "$entity": lambda decoder, data: decoder._references.entity(data),
    "$enum": Decoder._enum,
    "$float": lambda _, data: float(data),
    "$method": Decoder._method,
    "$object": Decoder._object,
    "$path": lambda _, data: Path(data),
    "$random": Decoder._random,
    "$record": Decoder._record,
    "$service": Decoder._service,
    "$shared": Decoder._share,
    "$timer": lambda decoder, data: decoder._references.timer(data),
    "$transform": Decoder._transform,
}
