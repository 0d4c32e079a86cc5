"""How objects save and restore their state. The file formats belong to ancon-save."""

import dataclasses
import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from ancon._annotations import signature_of
from ancon._errors import ArgumentError, suggest
from ancon._math import check

_COMPONENT_NAMES = frozenset(("app", "attached", "enabled", "entity", "transform", "world"))
_SCALARS = frozenset((bool, int, float, str))
_log = logging.getLogger("ancon")


class Saveable:
    """What saves, prefabs and snapshots can hold. Components and assets are; extend it for a value or a service.

    Extending it is also what registers a class: a file can name no other.
    """

    __slots__ = ()

    save_version: ClassVar[int] = 1
    """Raise this when the meaning of its state changes, and define `migrate_state`."""
    former_names: ClassVar[tuple[str, ...]] = ()
    """What the class was called before, so that older files still find it."""

    def save_state(self) -> dict[str, Any]:
        """Its values by name. By default: the fields of a class marked `@dataclass`, or else all its attributes.

        With `__slots__`, those are its public slots, its `check.Field`s, and the properties that
        are named as its constructor's parameters, or a base's.
        """
        layout = _layout(type(self))
        try:
            state = dict(zip(layout.names, layout.read(self)))  # noqa: B905  `strict` would double the cost.
        except AttributeError:  # What is not set yet is left out.
            state = {name: value for name in layout.names if (value := getattr(self, name, layout)) is not layout}
        if layout.open:
            for name, value in vars(self).items():
                if name not in layout.storage:
                    if name in layout.members or name[:1] == "_":
                        _refuse_hiding(type(self), name, value)
                    state[name] = value
        return state

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Restore all or some of what `save_state` gave. By default, it assigns each value.

        A new object was first constructed with the values that its constructor has parameters for.
        A snapshot calls this on a running one.
        """
        cls = type(self)
        layout = _layout(cls)
        names, settable = layout.names, layout.settable
        for name, value in state.items():
            if not (name in names or layout.takes_other(name, value)):
                raise ArgumentError(
                    f"{cls.__name__} has no saved value {name!r}.{suggest(name, names)} "
                    "If it was renamed or dropped, raise save_version and define migrate_state()."
                )
            if name in settable:
                now = getattr(self, settable[name], layout)
                if now is not value and not same(now, value):
                    setattr(self, name, value)
            elif name not in layout.managed:
                object.__setattr__(self, name, value)  # A frozen dataclass too.

    @classmethod
    def migrate_state(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Turn the state of `version` into that of `version + 1`. It is called once for each step."""
        raise ArgumentError(
            f"{cls.__name__} was saved at version {version}, and is now at {cls.save_version}. Define migrate_state()."
        )

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """A new asset or value. Components are instead filled in place, so that they can refer to each other."""
        return cls.__new__(cls).init_from_state(state)

    def init_from_state(self, state: Mapping[str, Any]) -> Self:
        """Run `__init__` with what `state` has for it, unless that is too little, and then `load_state`."""
        cls, layout = type(self), _layout(type(self))
        made = layout.own is not None and layout.own.run(self, state, forgiving=layout.forgiving)
        # A subclass's constructor may hide a base's values, such as a joint's kind, that nothing else can set.
        for base in layout.slotted:
            if base.required <= state.keys():
                if not made or layout.names.keys() & base.parameters <= state.keys():
                    made = base.run(self, state)
                break
        if not made and cls.load_state is Saveable.load_state:
            needed = [one.required for one in (None if layout.open else layout.own, *layout.slotted[:1]) if one]
            if missing := sorted(layout.names.keys() & set().union(*needed) - state.keys()):
                raise ArgumentError(f"{cls.__name__} needs {missing[0]!r}. Add it, or give it a default.")
        for name, factory in layout.factories.items():
            if not hasattr(self, name):
                object.__setattr__(self, name, factory())
        self.load_state(state)
        return self


class _Constructor:
    def __init__(self, cls: type) -> None:
        self._function = cls.__init__  # type: ignore[misc]
        named = [
            parameter
            for parameter in list(signature_of(self._function).parameters.values())[1:]
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        self.parameters = dict.fromkeys(one.name for one in named if one.kind is not one.POSITIONAL_ONLY).keys()
        self.required = {parameter.name for parameter in named if parameter.default is parameter.empty}

    def run(self, instance: object, state: Mapping[str, Any], *, forgiving: bool = False) -> bool:
        """Call the constructor, and return whether it completed."""
        if not self.required <= state.keys():
            return False
        if not state.keys() <= self.parameters:
            state = {name: state[name] for name in self.parameters if name in state}
        try:
            self._function(instance, **state)
        except Exception:
            if not forgiving:
                raise
            _log.debug("%s.__init__ does not take its saved values.", type(instance).__name__, exc_info=True)
            return False
        return True


class _Layout:
    """What the default methods need to know of a class."""

    def __init__(self, cls: type[Saveable]) -> None:
        self.cls, self.bases, self.init = cls, cls.__bases__, cls.__init__
        self.code = getattr(self.init, "__code__", None)
        members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        self.managed = {name: one for name, one in members.items() if isinstance(one, property | check.Field)}
        fields = [name for name, member in members.items() if isinstance(member, check.Field)]
        self.members = members.keys()
        self.storage = {f"_{name}" for name in fields}
        self.reserved = _COMPONENT_NAMES if "_ancon_stage" in members else frozenset()
        self.open = "__dict__" in members and "__dataclass_fields__" not in vars(cls)

        # The engine's classes have slots, so their constructors must run. A game's `own` constructor only supplies
        # defaults.
        makers = [base for base in cls.__mro__[:-1] if "__init__" in vars(base)]
        slotted = [base for base in makers if not (base.__dictoffset__ or dataclasses.is_dataclass(base))]
        self.slotted = [_Constructor(base) for base in slotted]
        self.own = _Constructor(cls) if makers[:1] != slotted[:1] else None
        # A constructor with `self.target = target.transform` fails when given the saved value. That is harmless, since
        # the state holds everything that it would set.
        self.forgiving = self.open and not any(
            "save_state" in vars(base) for base in cls.__mro__ if base.__dictoffset__
        )

        slots = [name for name, one in members.items() if inspect.ismemberdescriptor(one) and name[0] != "_"]
        parameters = [name for one in (self.own, *self.slotted) if one for name in one.parameters]
        declared = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
        declared += [name for name in parameters if name in self.managed or name in slots]
        self.names = dict.fromkeys(name for name in (*declared, *slots, *fields) if name not in self.reserved)
        self.factories: dict[str, Callable[[], object]] = {
            name: field.default_factory
            for name, field in getattr(cls, "__dataclass_fields__", {}).items()
            if field.default_factory is not dataclasses.MISSING
        }

        # A field is read from its slot, which spares a Python call.
        stored = {name: f"_{name}" for name in fields if type(members[name]).__get__ is check.Field.__get__}
        self.settable = {
            name: stored.get(name, name) for name, member in self.managed.items() if getattr(member, "fset", True)
        }
        self.read = tuple_getter([stored.get(name, name) for name in self.names])

    def takes_other(self, name: str, value: object) -> bool:
        """Whether the default `load_state` takes a value that is not among `names`."""
        return self.open and name not in self.reserved and _is_free(self.cls, name, value)


def tuple_getter(names: Sequence[str]) -> Callable[[Any], tuple[Any, ...]]:
    """As `attrgetter`, but it gives a tuple however few the names."""
    if len(names) > 1:
        return attrgetter(*names)
    return (lambda owner: (getattr(owner, names[0]),)) if names else lambda _: ()


def _layout(cls: Any) -> _Layout:
    layout: _Layout | None = getattr(cls, "_ancon_layout", None)
    init = cls.__init__
    if (
        layout is None
        or layout.cls is not cls
        or layout.init is not init  # Hot reload changes classes in place.
        or layout.code is not getattr(init, "__code__", None)
        or layout.bases is not cls.__bases__
    ):
        layout = cls._ancon_layout = _Layout(cls)
    return layout


def fixed_fields(cls: type[Saveable]) -> tuple[Sequence[str], Callable[[Any], tuple[Any, ...]]] | None:
    """If the default methods save a fixed set of values: their names, and a function that reads them."""
    layout = _layout(cls)
    if layout.open or cls.save_state is not Saveable.save_state or cls.load_state is not Saveable.load_state:
        return None
    return list(layout.names), layout.read


def _refuse_hiding(cls: type, name: str, value: object) -> None:
    if name not in _layout(cls).names and not _is_free(cls, name, value):
        raise ArgumentError(f"{cls.__name__}.{name} hides a method, so cannot load. Rename it.")


def _is_free(cls: type, name: str, value: object) -> bool:
    """Whether a save may set this attribute: it must neither reach into the engine nor hide a method with data."""
    if name.startswith(("__", "_ancon")):
        return False
    member = getattr(cls, name, None)
    hides = callable(member) and inspect.isroutine(member)
    return not hides or callable(value) or name in ("awake", "start")


def same(first: Any, second: Any) -> bool:
    """Whether two saved values are equal, so that assigning one for the other can be skipped."""
    if first is second:
        return True
    if type(first) in _SCALARS and type(second) in _SCALARS:
        return bool(first == second)
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if type(first) is type(second) and isinstance(first, Saveable) and not hasattr(first, "__deepcopy__"):
        return same(tuple(first.save_state().items()), tuple(second.save_state().items()))
    try:
        return bool(first == second)
    except (TypeError, ValueError):  # A list of arrays, or a glm value beside something else.
        return False
