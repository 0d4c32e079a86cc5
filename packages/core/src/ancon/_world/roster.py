"""Which entities exist, and how to find them by row, name and tag."""

import re
from array import array
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ancon._math.types import AnyArray, Rows

if TYPE_CHECKING:
    from ancon._world.entity import Entity

UNTAGGED = "Untagged"
_DEFAULT_NAME = re.compile(r"Entity( \(\d+\))?")


class Index:
    """Entities by a string. Most names are unique, so a lone entity is kept without a set around it."""

    def __init__(self) -> None:
        self._entries: dict[str, Entity | dict[Entity, None]] = {}

    def add(self, key: str, entity: "Entity") -> None:
        entry = self._entries.setdefault(key, entity)
        if isinstance(entry, dict):
            entry[entity] = None
        elif entry is not entity:
            self._entries[key] = {entry: None, entity: None}

    def remove(self, key: str, entity: "Entity") -> None:
        entry = self._entries[key]
        if isinstance(entry, dict) and len(entry) > 1:
            del entry[entity]
        else:
            del self._entries[key]

    def get(self, key: str) -> Iterable["Entity"]:
        entry = self._entries.get(key, {})
        return entry if isinstance(entry, dict) else (entry,)


class Roster:
    """An entity is listed from spawn to destroy, and holds its row until it is freed."""

    def __init__(self) -> None:
        self.count = 0  # Of those that are listed.
        self.by_row: list[Entity | None] = [None]
        self.names = Index()  # Leaves out default names.
        self.tags = Index()  # Leaves out the untagged.
        self.spawned = 0
        self.freed = 0
        self.unnamed = 0  # The number of the next default name.
        self._serials = array("q", [0])  # By row: the occupant's serial number, or 0.

    def next_name(self) -> int:
        self.unnamed += 1
        return self.unnamed - 1

    def enter(self, entity: "Entity", serial: int = 0) -> None:
        """An entity that a rollback revives brings the serial that it had."""
        if not serial:
            serial = self.spawned = self.spawned + 1
        self.count += 1
        row = entity._row
        if row == len(self.by_row):
            self.by_row.append(entity)
            self._serials.append(serial)
        else:
            self.by_row[row] = entity
            self._serials[row] = serial
        if isinstance(entity._name, str):
            self.names.add(entity._name, entity)
        if entity._tag != UNTAGGED:
            self.tags.add(entity._tag, entity)

    def unlist(self, entity: "Entity") -> None:
        self.count -= 1
        if isinstance(entity._name, str):
            self.names.remove(entity._name, entity)
        if entity._tag != UNTAGGED:
            self.tags.remove(entity._tag, entity)

    def vacate(self, row: int) -> None:
        self.by_row[row] = None
        self._serials[row] = 0
        self.freed += 1

    def rows(self, first_serial: int = 1) -> Rows:
        """Those that are held, oldest first."""
        serials = np.array(self._serials)
        rows = np.flatnonzero(serials >= first_serial)
        return rows[serials[rows].argsort(kind="stable")]

    def living(self, first_serial: int = 1) -> list["Entity"]:
        """Oldest first."""
        occupants = map(self.by_row.__getitem__, self.rows(first_serial).tolist())
        return [entity for entity in occupants if entity is not None and entity._alive]

    def named(self, name: str) -> Iterable["Entity"]:
        if _DEFAULT_NAME.fullmatch(name):
            return [entity for entity in self.living() if entity.name == name]
        return self.names.get(name)

    def serial(self, entity: "Entity") -> int:
        """Its place in the order of spawning."""
        return self._serials[entity._row]

    def serials_of(self, rows: Rows) -> AnyArray:
        return np.frombuffer(self._serials, np.int64).take(rows)
