"""Snapshot interpolation: the poses that a client has received, and the pass that shows them slightly in the past."""

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, Rows, TransformTable, column, vec3
from ancon_net._wire import poses
from ancon_net._wire.poses import HISTORY, POSITION, ROTATION, SCALE, WIDTH, PosePacket


class Tracks(ColumnStore[None]):
    """Pose histories, with a row for each of the server's slots. A sample of the update `u` is at `u % HISTORY`."""

    bound: AnyArray = column(np.bool_)
    rows: Rows = column(np.intp)  # Of the transform table; 0 if nothing is to be moved.
    generation: AnyArray = column(np.int64)
    described_at: AnyArray = column(np.int64)
    updates: AnyArray = column(np.int64, HISTORY, fill=-1)
    times: AnyArray = column(np.float64, HISTORY, fill=-np.inf)
    samples: AnyArray = column(np.int32, HISTORY, WIDTH, fill=None)
    newest: AnyArray = column(np.float64, fill=-np.inf)  # The time of its last sample.
    pending: AnyArray = column(np.bool_)  # Whether that has yet to be shown.
    shown: Floats = column(np.float32, WIDTH)
    shown_at: AnyArray = column(np.float64)
    velocities: Floats = column(np.float32, 3)

    def __init__(self, table: TransformTable) -> None:
        super().__init__()
        self._table = table
        self.time = -np.inf  # The server's time that is shown.

    def describe(self, slot: int, generation: int, update: int, time: float, pose: AnyArray, *, jump: bool) -> None:
        self.reserve(slot + 1)
        self.bound[slot], self.generation[slot], self.described_at[slot] = True, generation, update
        if jump:
            self.updates[slot], self.times[slot], self.velocities[slot] = -1, -np.inf, 0
            self.shown[slot], self.pending[slot] = poses.restore(pose[None])[0], False
            self.shown_at[slot] = self.newest[slot] = time
        else:
            self._store(np.array([slot]), update, time, pose[None])

    def forget(self, slot: int) -> None:
        self.bound[slot], self.pending[slot], self.rows[slot] = False, False, 0

    def take(self, packet: PosePacket) -> bool:
        """Store a packet. Returns whether it may be acknowledged: a row may arrive before its entity's description."""
        slots, tags, values = packet.slots, packet.tags, packet.values
        if not len(slots) or slots[-1] >= self.capacity:
            return False
        usable = self.bound.take(slots)
        if packet.absolute:
            usable &= self.generation.take(slots) == tags
        else:
            cells = slots * HISTORY + (packet.update - tags) % HISTORY
            usable &= (self.updates.take(cells) == packet.update - tags) & (tags <= packet.update)
            values = values + self.samples.reshape(-1, WIDTH).take(cells, 0)
        whole = bool(usable.all())
        usable &= self.described_at.take(slots) < packet.update
        usable &= self.updates[slots, packet.update % HISTORY] < packet.update
        poses.check_poses(values := values[usable])
        self._store(slots[usable], packet.update, packet.time, values)
        return whole

    def _store(self, slots: Rows, update: int, time: float, values: AnyArray) -> None:
        place = update % HISTORY
        self.updates[slots, place], self.times[slots, place], self.samples[slots, place] = update, time, values
        resting = slots[~self.pending.take(slots)]
        # An entity that was at rest starts moving from now, and not from the time of its last sample.
        self.shown_at[resting] = np.maximum(self.shown_at.take(resting), self.time)
        self.newest[slots], self.pending[slots] = np.maximum(self.newest.take(slots), time), True

    def show(self, time: float) -> None:
        """Move each entity from where it is shown towards its next sample, so that lost or late packets never make it
        jump back.
        """
        self.time = time
        if not len(slots := self.pending.nonzero()[0]):
            return
        times, each, cells = self.times.take(slots, 0), np.arange(len(slots)), self.samples.reshape(-1, WIDTH)
        ended = self.newest.take(slots) <= time
        passed = times <= time
        before = np.where(passed, times, -np.inf).argmax(axis=1)
        after = np.where(ended, before, np.where(passed, np.inf, times).argmin(axis=1))
        start, start_at = self.shown.take(slots, 0), self.shown_at.take(slots)
        reached = passed[each, before] & (times[each, before] >= start_at)
        start[reached] = poses.restore(cells.take((slots * HISTORY + before)[reached], 0))
        start_at = np.where(reached, times[each, before], start_at)
        end = poses.restore(cells.take(slots * HISTORY + after, 0))
        span = np.maximum(times[each, after] - start_at, 1e-6)
        share = np.where(ended, 1, ((time - start_at) / span).clip(0, 1))
        shown = poses.blend(start, end, share)
        shown[ended, POSITION], shown[ended, SCALE] = end[ended, POSITION], end[ended, SCALE]
        self.velocities[slots] = np.where(ended[:, None], 0, (end[:, POSITION] - start[:, POSITION]) / span[:, None])
        self.shown[slots], self.shown_at[slots], self.pending[slots] = shown, np.maximum(start_at, time), ~ended
        rows = self.rows.take(slots)
        shown = shown[rows > 0]
        self._table.set_local(rows[rows > 0], shown[:, POSITION], shown[:, ROTATION], shown[:, SCALE])

    def velocity(self, slot: int) -> vec3:
        return vec3(*self.velocities[slot].tolist())
