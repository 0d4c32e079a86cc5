"""Sorts visible objects, and joins them into as few draws as their order allows."""

from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, Rows, column
from ancon_scene import Renderables

# A sort key, from its highest bits down: the queue, the material's order, the program, the state, and the winding.
_QUEUE_SHIFT, _ORDER_SHIFT, _PROGRAM_SHIFT, _STATE_SHIFT = 61, 44, 32, 1
_LEAST_ORDER = -(2**15)
_STATE_MASK = (1 << _PROGRAM_SHIFT - _STATE_SHIFT) - 1


class Queue(IntEnum):
    """The parts of a picture, in drawing order. All but the first are sorted from far to near."""

    OPAQUE = 0
    BLENDED = 1
    ON_TOP = 2


class Entry(NamedTuple):
    """How a look is drawn. Looks with the same `state` need no change of GL state between them."""

    queue: Queue
    order: int
    program: tuple[str, ...]  # Any names: states that share them are drawn together.
    state: int
    index_count: int
    first_index: int
    base_vertex: int


Run: TypeAlias = tuple[int, int, int, int]
"""Commands that go to the GPU in one call: their state, 1 if they are mirrored, the first, and how many."""


class Batches(NamedTuple):
    slots: Rows
    """In drawing order."""
    commands: AnyArray
    """uint32 (n, 5), as indirect draws take them: indices, instances, first index, base vertex, first instance."""
    runs: dict[int, list[Run]]
    """By queue, or by view if there were several."""


class Batcher(ColumnStore[None]):
    """The entries as columns, by look number. An object's kind is twice that number, plus 1 if it is mirrored."""

    keys: AnyArray = column(np.int64)  # With no program or winding.
    programs: AnyArray = column(np.intp)
    commands: AnyArray = column(np.uint32, 5)  # No indices where nothing is drawn.
    stamps: AnyArray = column(np.int64)  # The `version` at which it was last entered.

    def __init__(self, *, by_winding: bool) -> None:
        self.version = 0
        self._by_winding = by_winding
        self._programs: dict[tuple[str, ...], int] = {}
        self._hidden: set[int] = set()  # The looks that are in use and are not drawn.
        super().__init__()

    def on_resize(self) -> None:
        self._ranked = False

    def enter(self, look: int, entry: Entry | None) -> None:
        """With None, objects of that look are not drawn."""
        self.reserve(look + 1)
        self.stamps[look] = self.version = self.version + 1
        if entry is None or not entry.index_count:
            self.commands[look] = 0
            self._hidden.add(look)
            return
        self._hidden.discard(look)
        self.commands[look] = entry.index_count, 0, entry.first_index, entry.base_vertex, 0
        self.programs[look] = self._programs.setdefault(entry.program, len(self._programs))
        order = entry.order - _LEAST_ORDER
        key = entry.queue << _QUEUE_SHIFT | order << _ORDER_SHIFT | entry.state << _STATE_SHIFT
        if key != self.keys[look]:
            self.keys[look], self._ranked = key, False

    def forget(self, look: int) -> None:
        self._hidden.discard(look)

    def relocate(self, looks: list[int], places: list[tuple[int, int]]) -> None:
        """Give looks another first index and base vertex."""
        if looks:
            self.commands[looks, 2:4] = places
            self.version += 1

    def drawable(self, objects: Renderables, slots: Rows) -> Rows:
        """Those of `slots` that are drawn."""
        return slots[self.commands[:, 0].take(objects.look_numbers.take(slots)) > 0] if self._hidden else slots

    def batch(self, objects: Renderables, slots: Rows, depth_plane: Floats | None) -> Batches:
        """For one view."""
        if not len(slots):
            return Batches(slots, self.commands[:0], {})
        kinds = self._kinds(objects, slots)
        ranks = self._ranks.take(kinds)
        opaque = int(np.count_nonzero(ranks < self._opaque_ranks))
        if opaque < len(slots) or np.count_nonzero(ranks[1:] < ranks[:-1]):
            order = ranks.argsort(kind="stable")
            if opaque < len(slots) and depth_plane is not None:
                tail = order[opaque:]
                depths = depth_plane @ objects.boxes[:4].take(slots.take(tail), 1)
                layers = self._kind_keys.take(kinds.take(tail)) >> _ORDER_SHIFT
                order[opaque:] = tail.take(np.lexsort((-depths, layers)))
            slots, kinds = slots.take(order), kinds.take(order)
        _, commands, keys = self._commands_of(kinds, kinds)
        return Batches(slots, commands, _runs(keys, keys >> _QUEUE_SHIFT))

    def batch_views(self, objects: Renderables, slots: Rows, views: Rows) -> Batches:
        """For opaque objects in many views at once: each of `slots` is seen by the view whose number is beside it."""
        if not len(slots):
            return Batches(slots, self.commands[:0], {})
        kinds = self._kinds(objects, slots)
        places = views * len(self._ranks) + self._ranks.take(kinds)
        order = (places.astype(np.uint16) if places.max() < 2**16 else places).argsort(kind="stable")
        starts, commands, keys = self._commands_of(kinds.take(order), places.take(order))
        return Batches(slots.take(order), commands, _runs(keys, views.take(order.take(starts))))

    def batch_shared(self, objects: Renderables, slots: Rows, masks: AnyArray) -> Batches:
        """For opaque objects that several views draw from one buffer. A mask has a bit for each view that sees it."""
        if not len(slots):
            return Batches(slots, self.commands[:0], {})
        kinds, order = self._kinds(objects, slots), masks.argsort(kind="stable")
        order = order.take(self._ranks.take(kinds.take(order)).argsort(kind="stable"))
        kinds, masks = kinds.take(order), masks.take(order)
        starts, commands, keys = self._commands_of(kinds, kinds << 8 | masks)
        bits = np.unpackbits(masks.take(starts)[None], axis=0, bitorder="little")
        views, chosen = np.divmod(bits.view(np.bool_).ravel().nonzero()[0], len(starts))
        return Batches(slots.take(order), commands.take(chosen, 0), _runs(keys.take(chosen), views))

    def _kinds(self, objects: Renderables, slots: Rows) -> Rows:
        if not self._ranked:
            self._rank()
        kinds: Rows = objects.look_numbers.take(slots) * 2
        return kinds + objects.mirrored.take(slots) if self._by_winding else kinds

    def _rank(self) -> None:
        places = np.argsort([self._programs[name] for name in sorted(self._programs)] or [0])
        keys = (self.keys | places.take(self.programs) << _PROGRAM_SHIFT).repeat(2)
        keys[1::2] += self._by_winding
        self._ranks = np.empty(len(keys), np.uint16 if len(keys) <= 2**16 else np.uint32)  # NumPy radix-sorts 16 bits.
        self._ranks[keys.argsort(kind="stable")] = np.arange(len(keys))
        self._kind_keys, self._opaque_ranks = keys, int(np.count_nonzero(keys < Queue.BLENDED << _QUEUE_SHIFT))
        self._ranked = True

    def _commands_of(self, kinds: Rows, groups: AnyArray) -> tuple[Rows, AnyArray, AnyArray]:
        """A command for each stretch of equal `groups`: where each starts, the commands, and their sort keys."""
        starts, counts = _stretches(groups[1:] != groups[:-1])
        kinds = kinds.take(starts)
        commands = self.commands.take(kinds >> 1, 0)
        commands[:, 1], commands[:, 4] = counts, starts
        return starts, commands, self._kind_keys.take(kinds)


def _runs(keys: AnyArray, parts: AnyArray) -> dict[int, list[Run]]:
    firsts, lengths = _stretches((keys[1:] != keys[:-1]) | (parts[1:] != parts[:-1]))
    runs: dict[int, list[Run]] = {}
    columns = parts.take(firsts).tolist(), keys.take(firsts).tolist(), firsts.tolist(), lengths.tolist()
    for part, key, first, length in zip(*columns, strict=True):
        runs.setdefault(part, []).append((key >> _STATE_SHIFT & _STATE_MASK, key & 1, first, length))
    return runs


def _stretches(breaks: AnyArray) -> tuple[Rows, Rows]:
    """Where each stretch starts, and its length, from whether each item but the first starts one."""
    edges = np.empty(len(breaks) + 2, np.bool_)
    edges[0] = edges[-1] = True
    edges[1:-1] = breaks
    bounds = edges.nonzero()[0]
    return bounds[:-1], bounds[1:] - bounds[:-1]
