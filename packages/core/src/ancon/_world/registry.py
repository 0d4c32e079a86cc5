"""Which entities exist, and how to find them by row, name and tag."""

import re
from array import array
from collections.abc import Collection
from heapq import heappop, heappush
from typing import TYPE_CHECKING

import numpy as np

from ancon._math.types import AnyArray, Rows

if TYPE_CHECKING:
    from ancon._world.entity import Entity

UNTAGGED = "Untagged"
_DEFAULT_NAME = re.compile(r"Entity( \(\d+\))?")


class _EntityGroup:
    """The entities that share a key, by serial number."""

    __slots__ = ("heap", "members")

    def __init__(self, members: dict[int, "Entity"]) -> None:
        self.members = members
        self.heap: list[int] | None = None  # Built when the oldest is first asked for. It may hold removed entities.


class Index:
    """Entities by a string. Most names are unique, so a lone entity is kept without a group around it."""

    def __init__(self, serials: "array[int]") -> None:
        self._serials = serials
        self._entries: dict[str, Entity | _EntityGroup] = {}

    def add(self, key: str, entity: "Entity") -> None:
        entry = self._entries.setdefault(key, entity)
        if entry is entity:
            return
        if not isinstance(entry, _EntityGroup):
            entry = self._entries[key] = _EntityGroup({self._serials[entry._row]: entry})
        serial = self._serials[entity._row]
        entry.members[serial] = entity
        if entry.heap is not None:
            heappush(entry.heap, serial)
            if len(entry.heap) > 2 * len(entry.members):
                entry.heap = None

    def remove(self, key: str, entity: "Entity") -> None:
        entry = self._entries[key]
        if isinstance(entry, _EntityGroup) and len(entry.members) > 1:
            del entry.members[self._serials[entity._row]]
        else:
            del self._entries[key]

    def get(self, key: str) -> Collection["Entity"]:
        entry = self._entries.get(key)
        return entry.members.values() if isinstance(entry, _EntityGroup) else () if entry is None else (entry,)

    def oldest(self, key: str) -> "Entity | None":
        entry = self._entries.get(key)
        if not isinstance(entry, _EntityGroup):
            return entry
        if entry.heap is None:
            entry.heap = sorted(entry.members)
        while entry.heap[0] not in entry.members:
            heappop(entry.heap)
        return entry.members[entry.heap[0]]


class EntityRegistry:
    """An entity is listed from spawn to destroy, and holds its row until it is freed."""

    def __init__(self) -> None:
        self.count = 0  # The number of listed entities.
        self.by_row: list[Entity | None] = [None]
        self._serials = array("q", [0])  # By row: the occupant's serial number, or 0.
        # By row: the occupant's id, or 0. An id is the serial number, unless a load gave another.
        self.ids = array("q", [0])
        self.names = Index(self._serials)  # Leaves out default names.
        self.tags = Index(self._serials)  # Leaves out the untagged.
        self.spawned = 0
        self.freed = 0
        self.unnamed = 0  # The number of the next default name.

    def enter(self, entity: "Entity", serial: int = 0, id: int = 0) -> None:
        """An entity that a rollback revives brings the serial and the id that it had."""
        if not serial:
            id = serial = self.spawned = self.spawned + 1
        self.count += 1
        row = entity._row
        if row == len(self.by_row):
            self.by_row.append(entity)
            self._serials.append(serial)
            self.ids.append(id)
        else:
            self.by_row[row] = entity
            self._serials[row] = serial
            self.ids[row] = id
        if not isinstance(entity._name, int):  # `isinstance` is quick only when it holds, and most names are numbers.
            self.names.add(entity._name, entity)
        if entity._tag != UNTAGGED:
            self.tags.add(entity._tag, entity)

    def unlist(self, entity: "Entity") -> None:
        entity._alive = False
        self.count -= 1
        if not isinstance(entity._name, int):
            self.names.remove(entity._name, entity)
        if entity._tag != UNTAGGED:
            self.tags.remove(entity._tag, entity)

    def free_row(self, entity: "Entity") -> None:
        row = entity._row
        entity._last_id = self.ids[row]
        self.by_row[row] = None
        self._serials[row] = self.ids[row] = 0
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

    def oldest(self, name: str | None, tag: str | None, layer: str | None) -> "Entity | None":
        if (name is not None and not _is_default(name)) or (name is None and tag not in (None, UNTAGGED)):
            first = self.tags.oldest(tag or "") if name is None else self.names.oldest(name)
            if first is None or (tag in (None, first._tag) and layer in (None, first._layer)):
                return first
        return min(self.matching(name, tag, layer), key=self.serial, default=None)

    def matching(self, name: str | None, tag: str | None, layer: str | None) -> list["Entity"]:
        """In no order. The shorter of the indexes that apply is searched, or else every entity."""
        indexed = [] if tag is None or tag == UNTAGGED else [self.tags.get(tag)]
        if name is not None and not _is_default(name):
            indexed.append(self.names.get(name))
        return [
            entity
            for entity in (min(indexed, key=len) if indexed else self.living())
            if tag in (None, entity._tag) and layer in (None, entity._layer) and (name is None or entity.name == name)
        ]

    def with_id(self, id: int) -> "Entity | None":
        rows = np.flatnonzero(np.frombuffer(self.ids, np.int64) == id).tolist()
        return next((entity for row in rows if (entity := self.by_row[row]) and entity._alive), None)

    def serial(self, entity: "Entity") -> int:
        """Its place in the order of spawning."""
        return self._serials[entity._row]

    def serials_of(self, rows: Rows) -> AnyArray:
        return np.frombuffer(self._serials, np.int64).take(rows)


def _is_default(name: str) -> bool:
    return name.startswith("Entity") and _DEFAULT_NAME.fullmatch(name) is not None
