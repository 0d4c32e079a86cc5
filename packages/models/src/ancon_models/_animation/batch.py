"""Writing poses to the nodes and blend shapes of the characters that share a rig."""

from collections.abc import Mapping, Sequence

import numpy as np

from ancon import AnyArray, Entity, Floats, Rows, TransformTable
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
        self._rows, self._occupants = rows, occupants
        self._groups = [
            (channels, rows[:, span].ravel(), occupants[:, span].ravel()) for channels, span in rig.write_groups
        ]
        self._whole_at = -1  # `TransformTable.frees`, when every node was last found to be there.
        self._rest_scales = rig.rest_scales[None].repeat(count, 0)
        self._weights = np.array([binding.weights for binding in bindings], np.float32) if rig.shape_spans else None

    def write(self, poses: Floats, moving: AnyArray) -> None:
        """Write the poses. `moving` is False for a character whose clips are paused."""
        parts, frees = self._split(poses), self._table.frees
        held = (~moving).nonzero()[0]
        whole = self._whole_at == frees
        if not (whole or np.count_nonzero(self._table.occupants(self._rows) != self._occupants)):
            self._whole_at, whole = frees, True
        for channels, rows, occupants in self._groups:
            values = [parts[channel].reshape(len(rows), -1) if channel in channels else None for channel in POSE]
            if len(held) or not whole:
                wanted = self._table.occupants(rows) == occupants
                if len(held):
                    self._leave_unchanged(wanted.reshape(len(poses), -1), rows.reshape(len(poses), -1), held, values)
                values = [None if value is None else value.compress(wanted, 0) for value in values]
                rows = rows[wanted]  # noqa: PLW2901
            if len(rows):
                self._table.set_local(rows, *values)
        if self._weights is not None:
            weights = poses[:, self.rig.spans["weights"]]
            for index in (weights != self._weights).any(axis=1).nonzero()[0].tolist():
                self.bindings[index].show(weights[index].tolist())
            self._weights[:] = weights

    def _leave_unchanged(self, wanted: AnyArray, rows: Rows, held: Rows, values: list[Floats | None]) -> None:
        """Clear `wanted` for the `held` characters that have this pose: rewriting it would redraw their shadows."""
        same, absent = np.ones(len(held), np.bool_), ~wanted.take(held, 0)
        for present, value in zip(self._table.local_poses(rows.take(held, 0).ravel()), values, strict=True):
            if value is not None:
                equal = present.reshape(len(held), -1) == value.reshape(len(rows), -1).take(held, 0)
                equal.reshape(*absent.shape, -1)[absent] = True
                same &= equal.all(axis=1)
        wanted[held[same]] = False

    def _split(self, poses: Floats) -> dict[str, Floats]:
        """The positions, unit rotations and scales, each with a row for a character."""
        rig = self.rig
        offsets = poses[:, rig.spans["scale"]]
        return {
            "position": poses[:, rig.spans["position"]],
            "rotation": unit_rotations(poses, len(rig.driven["rotation"])).reshape(len(poses), -1),
            "scale": self._rest_scales + offsets if offsets.size else self._rest_scales,
        }
