"""Which reverb zones the listener is in."""

from typing import TYPE_CHECKING, cast

import numpy as np

from ancon import AnyArray, ColumnStore, Entity, Rows, TransformTable, column
from ancon_audio._mixing.buses import Buses
from ancon_audio._reverb import Reverb

if TYPE_CHECKING:
    from ancon_audio._zone import ReverbZone

_TINY = 1e-9


class Zones(ColumnStore["ReverbZone"]):
    """One pass over all of them, in a frame in which the listener or one of them has moved."""

    entity_rows: Rows = column(np.intp)
    sizes: AnyArray = column(np.float64, 3)
    blends: AnyArray = column(np.float64)

    def __init__(self, poses: TransformTable, buses: Buses) -> None:
        super().__init__()
        self._poses, self._buses = poses, buses
        self._rows: dict[int, int] = {}  # By the zone's id.
        self._stale, self._version = False, -1
        self._ears: tuple[float, ...] = ()

    def add(self, zone: "ReverbZone") -> None:
        self._rows[id(zone)] = self.add_row(zone)
        self.rewrite(zone)

    def remove(self, zone: "ReverbZone") -> None:
        self.remove_row(self._rows.pop(id(zone)))
        self._stale = True

    def rewrite(self, zone: "ReverbZone") -> None:
        if (row := self._rows.get(id(zone))) is not None:
            self.entity_rows[row], self.sizes[row] = zone.entity.row, tuple(zone.size)
            self.blends[row], self._stale = max(zone.blend_distance, _TINY), True

    def update(self, listener: Entity | None) -> None:
        if not (self._rows or self._stale):
            return
        since, self._version = self._version, self._poses.sync()
        if self._stale or (since != self._version and self._poses.changed(self._running_rows, since).any()):
            self._read_boxes()
        ears = tuple(listener.transform.world_position) if listener else (0.0, 0.0, 0.0)
        if ears != self._ears:
            self._ears = ears
            self._buses.set_zones(self._around(ears))

    def _read_boxes(self) -> None:
        running = self._running = np.fromiter(self._rows.values(), np.intp)
        self._running_rows = self.entity_rows[running]
        matrices = self._poses.world_matrices(self._running_rows).astype(float)
        scales = np.linalg.norm(matrices[:, :3, :3], axis=1)
        self._halves, self._blends = self.sizes[running] * scales / 2, self.blends[running]
        # Each box's axes as rows, so that one product takes the listener into all of their frames.
        axes = (matrices[:, :3, :3] / np.maximum(scales, _TINY)[:, None]).transpose(0, 2, 1)
        self._axes, self._centres = axes.reshape(-1, 3), np.einsum("nij,nj->ni", axes, matrices[:, :3, 3])
        self._blends[~scales.all(axis=1)] = np.nan  # A box with no volume has no inside.
        self._stale, self._ears = False, ()

    def _around(self, ears: tuple[float, ...]) -> list[tuple[str, Reverb | None, float]]:
        """Each one's bus, reverb and weight, with the one that wins last."""
        outside = np.maximum(np.abs((self._axes @ ears).reshape(-1, 3) - self._centres) - self._halves, 0)
        weights = 1 - np.sqrt(np.einsum("ni,ni->n", outside, outside)) / self._blends
        zones = {at: cast("ReverbZone", self.owners[self._running[at]]) for at in np.flatnonzero(weights > 0).tolist()}
        order = sorted(zones, key=lambda at: (zones[at].priority, -self._halves[at].prod()))
        return [(zones[at].bus, zones[at].reverb, float(weights[at])) for at in order]
