"""Bringing a live dataclass, its subclasses and their instances into line with its new fields."""

import copy
import dataclasses
import gc
import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import MISSING
from types import MemberDescriptorType
from typing import Any

from ancon import annotations_of
from ancon_tools._reload.journal import ABSENT, Journal
from ancon_tools._reload.values import same

_GENERATED = ("__init__", "__repr__", "__eq__", "__lt__", "__le__", "__gt__", "__ge__", "__hash__")
_GENERATED_IF_FROZEN = ("__setattr__", "__delattr__")
_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")

Fields = dict[str, "dataclasses.Field[Any]"]


def with_subclasses(cls: type) -> list[type]:
    """A class and its descendants, each after its bases."""
    found = [cls]
    for member in found:
        children: list[type] = type.__subclasses__(member)
        found += [child for child in children if child not in found]
    return sorted(found, key=lambda member: len(member.__mro__))


def instances(cls: type) -> list[Any]:
    classes = set(with_subclasses(cls))
    return [found for found in gc.get_referrers(*classes) if type(found) in classes]


def fields(cls: type) -> Fields:
    return {field.name: field for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}


def slots(cls: type) -> dict[str, object]:
    return {name: value for name, value in vars(cls).items() if isinstance(value, MemberDescriptorType)}


def regenerate(cls: type, decorator: Callable[[type], object], edited: Collection[str], journal: Journal) -> None:
    """Apply `dataclass` again, in place. The class holds the new defaults of the `edited` fields."""
    own = annotations_of(cls)
    for name, field in fields(cls).items():
        if name in own and name not in edited:
            journal.set(cls, name, copy.copy(field))  # The class has not kept its options.
    for name in (*_GENERATED, *_GENERATED_IF_FROZEN):
        code = getattr(inspect.unwrap(vars(cls).get(name, len)), "__code__", None)
        if vars(cls).get(name, ABSENT) is None or (code and code.co_filename in ("<string>", dataclasses.__file__)):
            journal.set(cls, name, ABSENT)
    journal.set(cls, "__match_args__", ABSENT)
    with journal.watching(cls):
        decorator(cls)


def regenerate_subclasses(cls: type, journal: Journal) -> None:
    for child in with_subclasses(cls)[1:]:
        if options := vars(child).get("__dataclass_params__"):
            kept = slots(child)
            regenerate(child, dataclasses.dataclass(**{name: getattr(options, name) for name in _OPTIONS}), (), journal)
            for name, slot in kept.items():
                journal.set(child, name, slot)


def update_instances(cls: type, before: dict[type, Fields], journal: Journal) -> Iterator[str]:
    """Give instances their new fields, and a new default where they hold the old. Yields fields left unset."""
    changes = {
        member: [(field, old.get(name)) for name, field in fields(member).items() if _differs(field, old.get(name))]
        for member, old in before.items()
    }
    for instance in instances(cls) if any(changes.values()) else ():
        for field, old in changes.get(type(instance), ()):
            if old is None:
                slot = isinstance(getattr(type(instance), field.name, None), MemberDescriptorType)
                due = not hasattr(instance, field.name) if slot else field.name not in vars(instance)
            else:
                due = same(getattr(instance, field.name, ABSENT), old.default)
            if due and field.default_factory is not MISSING:
                journal.set(instance, field.name, field.default_factory())
            elif due and field.default is not MISSING:
                journal.set(instance, field.name, field.default)
            elif due and old is None:
                yield field.name


def _differs(field: "dataclasses.Field[Any]", old: "dataclasses.Field[Any] | None") -> bool:
    return old is None or not same(field.default, old.default)
