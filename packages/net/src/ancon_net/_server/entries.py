"""What a server keeps for one replicated entity, and for its components' synced fields."""

from copy import deepcopy
from itertools import compress, count
from operator import ne
from typing import TYPE_CHECKING, Any

from ancon import ArgumentError, Component, vec3
from ancon_net._errors import NetError
from ancon_net._replicated import Replicated
from ancon_net._schema import Schema
from ancon_net._transport.rates import TokenBucket
from ancon_net._wire.values import References

if TYPE_CHECKING:
    from ancon_net._server.table import ReplicationTable

_CONSTANT = frozenset((bool, int, float, str, bytes, type, type(None)))


class Entry:
    def __init__(self, table: "ReplicationTable", replicated: Replicated, network_id: int) -> None:
        self.replicated, self.entity, self.id = replicated, replicated.entity, network_id
        self._table = table
        self.slot = -1
        self.live = True
        self.parts: dict[int, Part] = {}  # By their schemas' keys.
        self.predicted: Part | None = None
        self.anchor: Entry | None = None  # The nearest replicated ancestor.
        self.below_anchor: list[str] = []
        self.model = ""
        self.animator: Any = None
        self.animated_at = self.weighed_at = -1
        # How many commands may still run. It is kept here so that reconnecting does not reset it.
        self.credit: TokenBucket | None = None
        self.placed: object = None  # Its parent and its teleport count, as last sent to clients.
        self.jumps = 0
        # Every past and present owner, since a former owner's messages may still be in flight.
        self.owners: set[int | None] = set()

    def velocity(self) -> vec3:
        return self._table.velocity(self.slot)


class Part:
    """A networked component, with the bytes of each field and the update that last changed it."""

    def __init__(self, entry: Entry, component: Component, schema: Schema, references: References) -> None:
        self.entry, self.component, self.schema = entry, component, schema
        self.data = [field.encode(field.default, references) for field in schema.fields]
        self.changed_at = [-1] * len(self.data)
        # The fields that the owner has written since the last update. It is sent the outcome of each.
        self.written: set[int] = set()
        self._refused: set[int] = set()
        self.seen: tuple[Any, ...] | None = None

    def refresh(self, values: tuple[Any, ...], update: int, references: References, errors: list[Exception]) -> bool:
        """A value that does not fit its annotation is reported once, and clients keep the last one that did."""
        changed = False
        for index, (field, value) in enumerate(zip(self.schema.fields, values, strict=False)):
            try:
                data = field.encode(value, references)
            except (ArgumentError, NetError) as error:
                error.add_note(f"That is a synced field of {self.entry.entity.name!r}.")
                errors += [] if index in self._refused else [error]
                self._refused.add(index)
                continue
            self._refused.discard(index)
            if data != self.data[index] or index in self.written:
                self.data[index], self.changed_at[index], changed = data, update, True
        self.written.clear()
        self.seen = values if _CONSTANT.issuperset(map(type, values)) else _copied(values)
        return changed


def _copied(values: tuple[Any, ...]) -> tuple[Any, ...]:
    try:
        return deepcopy(values)
    except TypeError:  # It is of the wrong type, which has been reported.
        return values


class Group:
    """The parts of one class. Their fields are read and compared in C loops, since most do not change."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.parts: list[Part] = []
        self._components: list[Component] = []
        self._seen: list[tuple[Any, ...] | None] = []
        self._places: dict[Part, int] = {}

    def add(self, part: Part) -> None:
        self._places[part] = len(self.parts)
        self.parts.append(part)
        self._components.append(part.component)
        self._seen.append(None)

    def remove(self, part: Part) -> None:
        place = self._places.pop(part)
        for items in (self.parts, self._components, self._seen):
            items[place] = items[-1]  # type: ignore[assignment]
            items.pop()
        if place < len(self.parts):
            self._places[self.parts[place]] = place

    def suspect(self, part: Part) -> None:
        self._seen[self._places[part]] = None

    def refresh(self, update: int, references: References, errors: list[Exception]) -> list[Entry]:
        """The entries whose fields have changed."""
        if self._schema.read is None:
            return []
        now = list(map(self._schema.read, self._components))
        try:
            places = list(compress(count(), map(ne, now, self._seen)))
        except ValueError:  # An array was put in a field.
            places = list(range(len(now)))
        changed = []
        for place in places:
            part = self.parts[place]
            if part.refresh(now[place], update, references, errors):
                changed.append(part.entry)
            self._seen[place] = part.seen
        return changed
