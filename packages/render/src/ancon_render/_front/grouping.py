"""Sorts visible objects, and joins them into as few draws as their order allows.

Each function takes the slots and the `Tables`, and gives the fields of `Batches`. An object's kind is twice its batch
key's number, plus 1 if it is mirrored.
"""

from typing import TypeAlias

import numpy as np

from ancon import AnyArray, Floats, Rows, kernel

# A sort key, from its highest bits down: the queue, the material's order, the program, the state, and the winding.
QUEUE_SHIFT, ORDER_SHIFT, PROGRAM_SHIFT, STATE_SHIFT = 61, 44, 32, 1
_STATE_MASK = (1 << PROGRAM_SHIFT - STATE_SHIFT) - 1

Run: TypeAlias = tuple[int, int, int, int]
"""Commands that go to the GPU in one call: their state, 1 if they are mirrored, the first, and how many."""
Tables: TypeAlias = tuple[Rows, AnyArray | None, AnyArray, AnyArray, AnyArray]
"""By slot, the batch key and whether it is mirrored; by kind, the rank and the sort key; by batch key, the command."""
_Result: TypeAlias = tuple[Rows, AnyArray, dict[int, list[Run]]]


@kernel.twin
def batch_for_view(
    slots: Rows,
    looks: Rows,
    mirrored: AnyArray | None,
    ranks: AnyArray,
    keys: AnyArray,
    commands: AnyArray,
    boxes: Floats,
    depth_plane: Floats,
) -> _Result:
    """Runs are by queue. Slots that are in order already are given back as they are."""
    kinds = _kinds(slots, looks, mirrored)
    places = _narrowed(ranks.take(kinds), len(ranks))
    opaque = len(slots) - int(np.count_nonzero(keys.take(kinds) >> QUEUE_SHIFT))
    if opaque < len(slots) or np.count_nonzero(places[1:] < places[:-1]):
        order = places.argsort(kind="stable")
        if opaque < len(slots):
            tail = order[opaque:]
            depths = depth_plane @ boxes[:4].take(slots.take(tail), 1)
            order[opaque:] = tail.take(np.lexsort((-depths, keys.take(kinds.take(tail)) >> ORDER_SHIFT)))
        slots, kinds = slots.take(order), kinds.take(order)
    _, commands, keys = _commands(kinds, kinds, keys, commands)
    return slots, commands, _runs(keys, keys >> QUEUE_SHIFT)


@kernel.twin
def batch_for_views(
    slots: Rows,
    looks: Rows,
    mirrored: AnyArray | None,
    ranks: AnyArray,
    keys: AnyArray,
    commands: AnyArray,
    views: Rows,
) -> _Result:
    """Runs are by view."""
    kinds = _kinds(slots, looks, mirrored)
    places = views * len(ranks) + ranks.take(kinds)
    order = _narrowed(places, places.max(initial=0) + 1).argsort(kind="stable")
    starts, commands, keys = _commands(kinds.take(order), places.take(order), keys, commands)
    return slots.take(order), commands, _runs(keys, views.take(order.take(starts)))


@kernel.twin
def batch_for_masks(
    slots: Rows,
    looks: Rows,
    mirrored: AnyArray | None,
    ranks: AnyArray,
    keys: AnyArray,
    commands: AnyArray,
    masks: AnyArray,
) -> _Result:
    """Runs are by view, and their commands share instances."""
    kinds, order = _kinds(slots, looks, mirrored), masks.argsort(kind="stable")
    order = order.take(_narrowed(ranks.take(kinds.take(order)), len(ranks)).argsort(kind="stable"))
    kinds, masks = kinds.take(order), masks.take(order)
    starts, commands, keys = _commands(kinds, kinds << 8 | masks, keys, commands)
    bits = np.unpackbits(masks.take(starts)[None], axis=0, bitorder="little")
    views, chosen = np.divmod(bits.view(np.bool_).ravel().nonzero()[0], max(len(starts), 1))
    return slots.take(order), commands.take(chosen, 0), _runs(keys.take(chosen), views)


def _kinds(slots: Rows, looks: Rows, mirrored: AnyArray | None) -> Rows:
    kinds: Rows = looks.take(slots) * 2
    return kinds if mirrored is None else kinds + mirrored.take(slots)


def _narrowed(numbers: AnyArray, limit: int) -> AnyArray:
    """Narrow the keys to 16 bits where possible, which NumPy radix-sorts."""
    return numbers.astype(np.uint16) if limit <= 2**16 else numbers


def _commands(kinds: Rows, groups: AnyArray, keys: AnyArray, commands: AnyArray) -> tuple[Rows, AnyArray, AnyArray]:
    """A command for each run of equal `groups`: where each starts, the commands, and their sort keys."""
    starts, counts = _stretches(len(groups), groups[1:] != groups[:-1])
    kinds = kinds.take(starts)
    commands = commands.take(kinds >> 1, 0)
    commands[:, 1], commands[:, 4] = counts, starts
    return starts, commands, keys.take(kinds)


def _runs(keys: AnyArray, parts: AnyArray) -> dict[int, list[Run]]:
    firsts, lengths = _stretches(len(keys), (keys[1:] != keys[:-1]) | (parts[1:] != parts[:-1]))
    runs: dict[int, list[Run]] = {}
    columns = parts.take(firsts).tolist(), keys.take(firsts).tolist(), firsts.tolist(), lengths.tolist()
    for part, key, first, length in zip(*columns, strict=True):
        runs.setdefault(part, []).append((key >> STATE_SHIFT & _STATE_MASK, key & 1, first, length))
    return runs


def _stretches(count: int, breaks: AnyArray) -> tuple[Rows, Rows]:
    """The start and length of each run among `count` items, given whether each item after the first starts one."""
    edges = np.empty(count + 1, np.bool_)
    edges[0] = edges[-1] = True
    edges[1:-1] = breaks
    bounds = edges.nonzero()[0]
    return bounds[:-1], bounds[1:] - bounds[:-1]
