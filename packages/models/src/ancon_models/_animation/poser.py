"""The pass that turns the clips' times and weights into poses."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Rows, TransformTable
from ancon_models._animation.batch import PoseBatch
from ancon_models._animation.blending import Layer, Run, blend
from ancon_models._animation.tables import DORMANT, AnimatorTable, StateTable

_ALL = slice(None)


class _Group(NamedTuple):
    """The characters of one rig, and the stretch of the sorted clips that is theirs."""

    batch: PoseBatch
    animators: Rows
    samples: slice
    layers: list[Layer]


class Poser:
    """Python runs per rig and per layer. The sorting is kept until a clip or a character is added or removed."""

    def __init__(self, animators: AnimatorTable, states: StateTable, table: TransformTable) -> None:
        self._animators, self._states, self._table = animators, states, table
        self.forget()

    def forget(self) -> None:
        """Release the rigs and characters."""
        self._characters_key: object = None
        self._clips_key: object = None
        self._batches: list[tuple[PoseBatch, Rows]] = []
        self._groups: list[_Group] = []
        self._places = self._sorted = np.zeros(0, np.intp)

    def pose(self, chosen: AnyArray, moving: AnyArray) -> None:
        """Write the pose of each animator that is `chosen`. Both arrays have a flag for each animator."""
        states = self._states
        owners, weights = states.animator[: states.count], states.weights() * states.layer_weight[: states.count]
        showing = (weights > DORMANT) & chosen.take(owners)
        if (key := (self._animators.version, chosen.tobytes())) != self._characters_key:
            self._sort_characters(chosen.nonzero()[0])
            self._characters_key, self._clips_key = key, None
        if (key := (states.version, showing.tobytes())) != self._clips_key:
            self._sort_clips(showing.nonzero()[0])
            self._clips_key = key
        count = states.count
        columns = states.clip[:count], states.time[:count], states.length[:count], weights
        for batch, animators, span, layers in self._groups:
            pieces, factors = batch.rig.locate(self._sorted[span], *columns)
            batch.write(blend(batch.rig, len(animators), layers, pieces, factors), moving.take(animators))
        driving = self._animators.driving
        driving[: len(chosen)] &= ~chosen
        driving[owners[states.playing()]] = True

    def _sort_characters(self, rows: Rows) -> None:
        """Sort the characters by rig. A character's place is then its index among all those that are posed."""
        table, before = self._animators, {batch.rig: batch for batch, _ in self._batches}
        rows = rows[table.rig.take(rows).argsort(kind="stable")]
        self._places = np.zeros(table.count, np.intp)
        self._places[rows] = np.arange(len(rows))
        bindings = [owner._bound() for row in rows.tolist() if (owner := table.owners[row])]
        self._batches = []
        for start, end in pairwise(_edges(table.rig.take(rows))):
            batch = before.get(bindings[start].rig)
            if batch is None or batch.bindings != bindings[start:end]:
                batch = PoseBatch(bindings[start:end], self._table)
            self._batches.append((batch, rows[start:end]))

    def _sort_clips(self, rows: Rows) -> None:
        """By rig, by layer, by how many clips of its character's layer come before it, and by character."""
        states = self._states
        sizes = [len(animators) for _, animators in self._batches]
        places, layers = self._places.take(states.animator.take(rows)), states.layer.take(rows)
        slots = layers * len(self._places) + places
        order = np.lexsort((states.order.take(rows), slots))
        rows, places, layers, slots = rows[order], places[order], layers[order], slots[order]
        ranks = np.arange(len(rows)) - slots.searchsorted(slots)
        groups = np.arange(len(sizes)).repeat(sizes).take(places)
        runs = (groups * (layers.max(initial=0) + 1) + layers) * len(rows) + ranks
        order = runs.argsort(kind="stable")
        self._sorted, places, layers, ranks = rows[order], places[order], layers[order], ranks[order]
        masks, edges = states.mask.take(self._sorted), _edges(runs[order])
        bounds = groups[order].searchsorted(np.arange(len(sizes) + 1)).tolist()
        self._groups, first = [], 0
        for (batch, animators), (low, high) in zip(self._batches, pairwise(bounds), strict=True):
            found: list[Layer] = []
            for start, end in pairwise(edge for edge in edges if low <= edge <= high):
                characters = places[start:end] - first
                if not ranks[start]:
                    on_layer = characters
                    found.append(Layer(layers[start], _ALL if end - start == len(animators) else characters, []))
                among = _ALL if end - start == len(on_layer) else on_layer.searchsorted(characters)
                found[-1].runs.append(Run(slice(start - low, end - low), among, masks[start:end]))
            self._groups.append(_Group(batch, animators, slice(low, high), found))
            first += len(animators)


def _edges(keys: Rows) -> list[int]:
    """Where each stretch of equal keys starts, and where the last one ends."""
    return [0, *((keys[1:] != keys[:-1]).nonzero()[0] + 1).tolist(), len(keys)] if len(keys) else []
