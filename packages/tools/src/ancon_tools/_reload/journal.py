"""An undo log of every attribute that a swap sets, so that a failed swap can be rolled back."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from ancon import annotations_of

ABSENT: Any = object()


class _Entry(NamedTuple):
    owner: object
    name: str
    old: object
    new: object


class Journal:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._originals: dict[int, dict[str, object]] = {}  # By the id of a module or class that `_entries` holds.

    def __len__(self) -> int:
        return len(self._entries)

    def set(self, owner: object, name: str, value: object) -> None:
        """Set an attribute, or delete it if `value` is `ABSENT`."""
        old = _read(owner, name)
        if old is not value:
            _write(owner, name, value)
            self._record(_Entry(owner, name, old, value))

    @contextmanager
    def watching(self, cls: type) -> Iterator[None]:
        """Record what other code, such as a decorator, does to a class."""
        before = dict(vars(cls))
        try:
            yield
        finally:
            for name in {*before, *vars(cls)}:
                if before.get(name, ABSENT) is not _read(cls, name):
                    self._record(_Entry(cls, name, before.get(name, ABSENT), _read(cls, name)))

    def originals(self, owner: object) -> dict[str, object]:
        """What the changed names of a module or class held at first."""
        return {name: old for name, old in self._originals.get(id(owner), {}).items() if old is not _read(owner, name)}

    def names(self) -> "frozenset[str]":
        """Every name that was set in any module or class."""
        return frozenset(name for names in self._originals.values() for name in names)

    def undo(self) -> None:
        for entry in reversed(self._entries):
            _write(entry.owner, entry.name, entry.old)

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Undo the swap for the length of the block, and then redo it."""
        self.undo()
        try:
            yield
        finally:
            for entry in self._entries:
                _write(entry.owner, entry.name, entry.new)

    def _record(self, entry: _Entry) -> None:
        self._entries.append(entry)
        if isinstance(entry.owner, type | ModuleType):
            self._originals.setdefault(id(entry.owner), {}).setdefault(entry.name, entry.old)


def _read(owner: object, name: str) -> object:
    """What the owner itself holds, in its dictionary or in a slot, and not what it inherits."""
    if name == "__annotations__" and isinstance(owner, FunctionType):
        return annotations_of(owner)
    if isinstance(owner, type | ModuleType):
        in_slot = name == "__bases__"
    else:
        in_slot = hasattr(getattr(type(owner), name, None), "__set__")
    return getattr(owner, name, ABSENT) if in_slot else vars(owner).get(name, ABSENT)


def _write(owner: Any, name: str, value: object) -> None:
    # This bypasses the guards of enums and frozen dataclasses.
    base: Any = type if isinstance(owner, type) else object
    if value is ABSENT:
        base.__delattr__(owner, name)
    elif name == "__code__":  # Python 3.13 warns when a function becomes a generator, as `start` may.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            owner.__code__ = value
    else:
        base.__setattr__(owner, name, value)
