"""From bounds to pairs of parts, and from those to the step's contacts."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike
from ancon_xpbd import _layout as layout
from ancon_xpbd._kernels import broad, tree

if TYPE_CHECKING:
    from ancon_xpbd._state import State

_TREE_LIFE = 8  # Steps for which the tree is only refitted.


def body_bounds(state: "State") -> AnyArray:
    boxes, owners = _sweep(state), state._colliders.parts["body"]
    bounds = np.full((len(state.bodies), 2, 3), ((np.inf,), (-np.inf,)))
    np.minimum.at(bounds[:, 0], owners, boxes[:, :3])
    np.maximum.at(bounds[:, 1], owners, boxes[:, 3:])
    return bounds


def from_bodies(state: "State", given: ArrayLike) -> None:
    """Pair every part of each first body with every part of the second."""
    pairs, owners = _checked(given, len(state.bodies)), state._colliders.parts["body"]
    slots, counts = owners.argsort(kind="stable"), np.bincount(owners + 1, minlength=len(state.bodies) + 1)
    starts, counts = counts.cumsum()[pairs], counts[pairs + 1]  # Free slots, whose owner is -1, come first.
    sizes = counts.prod(axis=1)
    pair = np.repeat(np.arange(len(pairs)), sizes)
    nth = np.arange(len(pair)) - (sizes.cumsum() - sizes)[pair]
    found = slots[starts[pair] + np.stack(np.divmod(nth, counts[pair, 1]), axis=1)].astype(np.int64)
    boxes = _sweep(state)
    _make_contacts(state, boxes, _kicks(state, boxes, found), found)


def from_tree(state: "State") -> None:
    boxes, bodies, parts = _sweep(state), state.bodies, state._colliders.parts
    state._tree_age += 1
    if state._tree_age >= _TREE_LIFE or not len(state._tree):
        state._tree, state._tree_age = tree.build(boxes), 0
    else:
        tree.refit(state._tree, boxes)
    found = _search(state, boxes, (bodies["awake"] | bodies["disturbed"])[parts["body"]], np.zeros(len(parts)))
    kicks = _kicks(state, boxes, found)
    if kicks.any():
        found = np.concatenate((found, _search(state, boxes, kicks > 0, kicks)))
    _make_contacts(state, boxes, kicks, found)


def _checked(given: ArrayLike, count: int) -> AnyArray:
    try:
        pairs = np.asarray(given)
    except ValueError:
        raise ArgumentError("set_pairs() takes (n, 2) rows of state.bodies, and these differ in length.") from None
    if not pairs.size:
        return np.zeros((0, 2), np.int64)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
        raise ArgumentError(f"set_pairs() takes (n, 2) whole numbers, not {pairs.shape} of {pairs.dtype}.")
    for number in (pairs.min(), pairs.max()):
        if not 0 <= number < count:
            raise ArgumentError(f"set_pairs() takes rows of state.bodies, from 0 to {count - 1}, not {number}.")
    return pairs.astype(np.int64)


def _sweep(state: "State") -> AnyArray:
    parts = state._colliders.parts
    boxes = state._buffer("boxes", len(parts), float, (6,))[: len(parts)]
    broad.sweep(state.bodies, parts, boxes, state.gravity, state._dt)
    return boxes


def _search(state: "State", boxes: AnyArray, seekers: AnyArray, margins: AnyArray) -> AnyArray:
    found = state._buffer("pairs", 0, shape=(2,))
    while (count := broad.search(state._tree, boxes, seekers, margins, found)) > len(found):
        found = state._buffer("pairs", count, shape=(2,))
    return found[:count].copy()


def _kicks(state: "State", boxes: AnyArray, pairs: AnyArray) -> AnyArray:
    parts = state._colliders.parts
    kicks = np.zeros(len(parts))
    broad.predict_impacts(state.bodies, parts, boxes, pairs, np.zeros(len(state.bodies)), kicks, state._dt)
    return kicks


def _make_contacts(state: "State", boxes: AnyArray, kicks: AnyArray, pairs: AnyArray) -> None:
    parts, mesh_nodes = state._colliders.parts, state._colliders.meshes.arrays[1]
    given = state.bodies, parts, boxes, kicks, pairs, mesh_nodes, _exempt(state), state.contacts
    keys = state._buffer("keys", 0)
    while (count := broad.list_keys(*given, keys)) > len(keys):
        keys = state._buffer("keys", count)
    # Sorted, so that the solving order does not depend on the order in which pairs were found.
    keys = np.sort(keys[:count])
    if (repeats := keys[1:] == keys[:-1]).any():
        keys = np.delete(keys, np.flatnonzero(repeats))
    if not np.array_equal(keys, state.contacts["key"]):
        taken = np.may_share_memory(state.contacts, state._buffer("front", 0, layout.CONTACT))
        fresh = state._buffer("back" if taken else "front", len(keys), layout.CONTACT)[: len(keys)]
        broad.carry_over(parts, state.contacts, keys, fresh)
        state._contacts = fresh


def _exempt(state: "State") -> AnyArray:
    """The sorted keys of the pairs of bodies that a joint keeps from colliding."""
    held = state._joints.records
    chosen = (held["kind"] != layout.UNUSED) & ~held["collide"]
    return np.sort(layout.pair_keys(held["a"][chosen], held["b"][chosen]))
