"""Sorts visible objects, and joins them into as few draws as their order allows."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_scene import Renderables


class Queue(IntEnum):
    """The parts of a picture, in drawing order. All but the first are sorted from far to near."""

    OPAQUE = 0
    BLENDED = 1
    ON_TOP = 2


class Recipe(NamedTuple):
    """How a look is drawn. Looks with the same `step` need no change of GL state between them."""

    queue: Queue
    order: int
    step: int
    index_count: int
    first_index: int
    base_vertex: int


class Run(NamedTuple):
    """Consecutive commands that go to the GPU in one call."""

    queue: int
    step: int
    mirrored: int
    first: int
    commands: int


class Batches(NamedTuple):
    slots: Rows
    """In drawing order."""
    commands: AnyArray
    """uint32 (n, 5), as indirect draws take them: indices, instances, first index, base vertex, first instance."""
    runs: list[Run]
    depth_sorted: bool


class Sorting:
    """The recipes as tables, by kind: twice the look's number, plus 1 if the object is mirrored."""

    def __init__(self, recipes: Mapping[int, Recipe], looks: int, *, by_winding: bool) -> None:
        table = np.zeros((looks, len(Recipe._fields)), np.int64)
        table[list(recipes)] = np.array(list(recipes.values()), np.int64).reshape(-1, table.shape[1])
        self._drawn = table[:, 3] > 0
        self._draws_all = len(recipes) == looks and bool(self._drawn.all())
        table = table.repeat(2, axis=0)
        self._queues, self._orders, steps = table[:, :3].T
        mirrored = np.arange(len(table)) % 2 * by_winding
        self._states = np.stack((self._queues, steps, mirrored), axis=1)
        self._state_numbers = (steps * 2 + mirrored) * len(Queue) + self._queues
        self._commands = np.zeros((len(table), 5), np.uint32)
        self._commands[:, [0, 2, 3]] = table[:, 3:]
        ranks = np.argsort(np.lexsort((mirrored, steps, self._orders, self._queues)))
        self._ranks = ranks.astype(np.uint16 if len(ranks) <= 2**16 else np.uint32)  # NumPy radix-sorts 16 bits.
        self._opaque_ranks = int(np.count_nonzero(self._queues == Queue.OPAQUE))

    def drawable(self, objects: Renderables, slots: Rows) -> Rows:
        """Those of `slots` that have a recipe."""
        return slots if self._draws_all else slots[self._drawn[objects.look_numbers[slots]]]

    def batch(self, objects: Renderables, slots: Rows, depth_plane: Floats | None) -> Batches:
        if not len(slots):
            return Batches(slots, self._commands[:0], [], depth_sorted=False)
        kinds = objects.look_numbers.take(slots) * 2 + objects.mirrored.take(slots)
        ranks = self._ranks.take(kinds)
        opaque = int(np.count_nonzero(ranks < self._opaque_ranks))
        if opaque < len(slots) or (ranks[1:] < ranks[:-1]).any():
            order = ranks.argsort(kind="stable")
            if opaque < len(slots) and depth_plane is not None:
                tail = order[opaque:]
                depths = depth_plane @ objects.boxes[:4].take(slots[tail], 1)
                order[opaque:] = tail[np.lexsort((-depths, self._orders[kinds[tail]], self._queues[kinds[tail]]))]
            slots, kinds = slots.take(order), kinds.take(order)
        starts, counts = _stretches(kinds)
        kinds = kinds[starts]
        commands = self._commands[kinds]
        commands[:, 1], commands[:, 4] = counts, starts
        firsts, lengths = _stretches(self._state_numbers[kinds])
        runs = list(map(Run._make, np.column_stack((self._states[kinds[firsts]], firsts, lengths)).tolist()))
        return Batches(slots, commands, runs, depth_sorted=opaque < len(slots))


def _stretches(values: AnyArray) -> tuple[Rows, Rows]:
    """Where each stretch of equal values starts, and its length."""
    edges = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    bounds = edges.nonzero()[0]
    return bounds[:-1], bounds[1:] - bounds[:-1]
