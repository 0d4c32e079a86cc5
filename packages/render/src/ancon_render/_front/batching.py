"""How each batch key is drawn, as tables from which visible objects are sorted and merged into draws."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, Rows, column
from ancon_render._front import grouping
from ancon_render._front.grouping import ORDER_SHIFT, PROGRAM_SHIFT, QUEUE_SHIFT, STATE_SHIFT, Run
from ancon_scene import Renderables

_LEAST_ORDER = -(2**15)


class Queue(IntEnum):
    """The parts of a picture, in drawing order. All but the first are sorted from far to near."""

    OPAQUE = 0
    BLENDED = 1
    ON_TOP = 2


class Entry(NamedTuple):
    """How a batch key is drawn. Keys with the same `state` need no rebinding between them."""

    queue: Queue
    order: int
    program: tuple[str, ...]  # Any names: states that share them are drawn together.
    state: int
    index_count: int
    first_index: int
    base_vertex: int


class Batches(NamedTuple):
    slots: Rows
    """In drawing order."""
    commands: AnyArray
    """uint32 (n, 5), as indirect draws take them: indices, instances, first index, base vertex, first instance."""
    runs: dict[int, list[Run]]
    """By queue, or by view if there were several."""


class Batcher(ColumnStore[None]):
    """The entries as columns, by batch key number. An object's kind is twice that number, plus 1 if it is mirrored."""

    keys: AnyArray = column(np.int64)  # With no program or winding.
    programs: AnyArray = column(np.intp)
    commands: AnyArray = column(np.uint32, 5)  # No indices where nothing is drawn.
    stamps: AnyArray = column(np.int64)  # The `version` at which it was last entered.

    def __init__(self, *, by_winding: bool) -> None:
        self.version = 0
        self._by_winding = by_winding
        self._programs: dict[tuple[str, ...], int] = {}
        self._hidden: set[int] = set()  # The batch keys that are in use and are not drawn.
        super().__init__()

    def on_resize(self) -> None:
        self._ranked = False

    def enter(self, look: int, entry: Entry | None) -> None:
        """Set how a batch key is drawn. With None, its objects are not drawn."""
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
        key = entry.queue << QUEUE_SHIFT | order << ORDER_SHIFT | entry.state << STATE_SHIFT
        if key != self.keys[look]:
            self.keys[look], self._ranked = key, False

    def forget(self, look: int) -> None:
        self._hidden.discard(look)

    def relocate(self, looks: list[int], places: list[tuple[int, int]]) -> None:
        """Give batch keys a new first index and base vertex."""
        if looks:
            self.commands[looks, 2:4] = places
            self.version += 1

    @property
    def hides_any(self) -> bool:
        return bool(self._hidden)

    def draws(self, objects: Renderables, slots: Rows) -> AnyArray:
        """Whether each of `slots` is drawn. It means nothing for an empty slot."""
        drawn: AnyArray = self.commands[:, 0].take(objects.look_numbers.take(slots), mode="clip") > 0
        return drawn

    def batch(self, objects: Renderables, slots: Rows, depth_plane: Floats) -> Batches:
        """For one view."""
        return Batches(*grouping.batch_for_view(slots, *self._tables(objects), objects.boxes, depth_plane))

    def batch_views(self, objects: Renderables, slots: Rows, views: Rows) -> Batches:
        """For opaque objects in many views at once: each of `slots` is seen by the view whose number is beside it."""
        return Batches(*grouping.batch_for_views(slots, *self._tables(objects), views))

    def batch_shared(self, objects: Renderables, slots: Rows, masks: AnyArray) -> Batches:
        """For opaque objects that several views draw from one buffer. A mask has a bit for each view that sees it."""
        return Batches(*grouping.batch_for_masks(slots, *self._tables(objects), masks))

    def _tables(self, objects: Renderables) -> grouping.Tables:
        if not self._ranked:
            self._rank()
        mirrored = objects.mirrored if self._by_winding else None
        return objects.look_numbers, mirrored, self._ranks, self._kind_keys, self.commands

    def _rank(self) -> None:
        places = np.argsort([self._programs[name] for name in sorted(self._programs)] or [0])
        keys = (self.keys | places.take(self.programs) << PROGRAM_SHIFT).repeat(2)
        keys[1::2] += self._by_winding
        self._ranks = np.empty(len(keys), np.uint32)
        self._ranks[keys.argsort(kind="stable")] = np.arange(len(keys))
        self._kind_keys, self._ranked = keys, True
