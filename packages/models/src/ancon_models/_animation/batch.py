"""Writing poses to the nodes and blend shapes of the characters that share a rig."""

from collections.abc import Mapping, Sequence

import numpy as np

from ancon import AnyArray, Entity, Floats, TransformTable
from ancon_models._animation.rig import POSE, Rig
from ancon_models._animation.sampling import unit_rotations
from ancon_models._animation.shapes import BlendShapeWeights

_NO_OCCUPANT = -1  # The occupant recorded for a node that was already destroyed.


class PoseBinding:
    """Where one character's pose goes: the transform row of each of `Rig.written`, and its blend shapes."""

    __slots__ = ("occupants", "rig", "rows", "shapes", "weights")

    def __init__(self, rig: Rig, nodes: Mapping[str, Entity], shapes: BlendShapeWeights, table: TransformTable) -> None:
        self.rig, self.shapes = rig, shapes
        self.rows = np.array([node.row if (node := nodes[name]).alive else 0 for name in rig.written], np.intp)
        self.occupants = np.where(self.rows > 0, table.occupants(self.rows), _NO_OCCUPANT)
        self.weights: Sequence[float] = [np.nan] * (rig.spans["weights"].stop - rig.spans["weights"].start)
        """The blend weights that it was last given."""

    def show(self, weights: list[float]) -> None:
        for node, span in self.rig.shape_spans.items():
            if weights[span] != self.weights[span]:
                self.shapes.show(node, weights[span])
        self.weights = weights


class PoseBatch:
    """The write plan for a set of characters. It is reused for as long as the same characters are posed."""

    def __init__(self, bindings: list[PoseBinding], table: TransformTable) -> None:
        self.bindings, self._table = bindings, table
        rig, count = bindings[0].rig, len(bindings)
        self.rig = rig
        rows = np.concatenate([binding.rows for binding in bindings]).reshape(count, -1)
        occupants = np.concatenate([binding.occupants for binding in bindings]).reshape(count, -1)
        self._groups = [
            (channels, rows[:, span].ravel(), occupants[:, span].ravel()) for channels, span in rig.write_groups
        ]
        self._rest_scales = rig.rest_scales[None].repeat(count, 0)
        self._weights = np.array([binding.weights for binding in bindings], np.float32) if rig.shape_spans else None

    def write(self, poses: Floats, moving: AnyArray) -> None:
        """Write the poses. `moving` is False for a character whose clips are paused."""
        parts = self._split(poses)
        held = (~moving).nonzero()[0]
        for channels, rows, occupants in self._groups:
            values = {channel: parts[channel].reshape(len(rows), -1) for channel in channels}
            wanted = self._table.occupants(rows) == occupants
            if len(held):  # Rewriting a held pose would redraw its shadows every frame.
                shape, same = (len(poses), -1), np.ones(len(held), np.bool_)
                present = self._table.local_poses(rows.reshape(shape).take(held, 0).ravel())
                absent = ~wanted.reshape(shape).take(held, 0)
                for channel in channels:
                    equal = present[POSE.index(channel)].reshape(len(held), -1) == parts[channel].take(held, 0)
                    equal.reshape(*absent.shape, -1)[absent] = True
                    same &= equal.all(axis=1)
                wanted.reshape(shape)[held[same]] = False
            if (count := np.count_nonzero(wanted)) == len(rows):
                self._table.set_local(rows, *map(values.get, POSE))
            elif count:
                values = {channel: value.compress(wanted, 0) for channel, value in values.items()}
                self._table.set_local(rows[wanted], *map(values.get, POSE))
        if self._weights is not None:
            weights = poses[:, self.rig.spans["weights"]]
            for index in (weights != self._weights).any(axis=1).nonzero()[0].tolist():
                self.bindings[index].show(weights[index].tolist())
            self._weights[:] = weights

    def _split(self, poses: Floats) -> dict[str, Floats]:
        """The positions, unit rotations and scales, each with a row for a character."""
        rig = self.rig
        offsets = poses[:, rig.spans["scale"]]
        return {
            "position": poses[:, rig.spans["position"]],
            "rotation": unit_rotations(poses, len(rig.driven["rotation"])).reshape(len(poses), -1),
            "scale": self._rest_scales + offsets if offsets.size else self._rest_scales,
        }
