"""Replication to one client: what it has been sent, and what to send next within its bandwidth budget."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ancon import AnyArray, ColumnStore, Rows, column
from ancon_net._limits import MAX_ENTITIES
from ancon_net._peer import Peer
from ancon_net._server.entries import Entry
from ancon_net._server.table import ReplicationTable
from ancon_net._settings import NetSettings
from ancon_net._transport.connection import Connection, framed
from ancon_net._transport.rates import TokenBucket
from ancon_net._wire import poses
from ancon_net._wire.messages import (
    ACK_WINDOW,
    HEARTBEAT,
    SERVER_STREAM,
    Ack,
    Describe,
    Fields,
    Remove,
    Value,
    Written,
)
from ancon_net._wire.poses import HISTORY, SCALE

if TYPE_CHECKING:
    from ancon_net._server.commands import CommandQueue

_NEVER = 2**62
_PACKET_OVERHEAD = 80  # Bytes: IP, UDP, QUIC and the packet's own header.
_FULL_STREAM = 65_536  # Bytes. With a larger backlog, changes wait on the server, where later ones replace them.
Cache = dict[object, Any]  # What has been encoded in this update. Clients with the same baseline share it.


class ClientFeed(ColumnStore[None]):
    """One client's replication state, with a row for each of the table's slots."""

    known: AnyArray = column(np.bool_)
    generation: AnyArray = column(np.uint8)
    described_at: AnyArray = column(np.int64, fill=_NEVER)
    acked_at: AnyArray = column(np.int64, fill=_NEVER)  # The client has the pose of this update, or is sure to get it.
    posed_at: AnyArray = column(np.int64)
    fields_at: AnyArray = column(np.int64, fill=_NEVER)

    def __init__(
        self, table: ReplicationTable, peer: Peer, connection: Connection, settings: NetSettings, now: float
    ) -> None:
        super().__init__()
        self._table, self.peer, self.connection = table, peer, connection
        self.calls: list[tuple[list[Entry], bytes]] = []  # Each with its entity first, and then those that it names.
        self.commands: dict[Entry, CommandQueue] = {}
        self.states: list[bytes] = []  # The states of the entities that it predicts, for this update.
        self.last_move = -1
        self.writes = self._writes_told = 0
        self._budget = TokenBucket(settings.bandwidth, max(2 * settings.bandwidth / settings.update_rate, 1200), now)
        self._charged = self._number = 0
        self._left = 0.0  # The budget that remains in this update.
        self._bytes_per_pose = 12.0
        self._settled_at = self._fields_done_at = -1  # Updates after which nothing of that kind was left to send.
        self._poses_wait = False
        self._unacked: dict[int, tuple[int, Rows]] = {}  # By a packet's number: its update and its slots.
        self._spoke_at = now

    def sees(self, entry: Entry) -> bool:
        return entry.slot < self.capacity and bool(self.known[entry.slot])

    def acknowledge(self, ack: Ack) -> None:
        for number in list(self._unacked):
            if (behind := ack.newest - number) < 0:
                break
            if behind >= ACK_WINDOW:
                del self._unacked[number]
            elif ack.earlier >> behind & 1:
                update, slots = self._unacked.pop(number)
                self.acked_at[slots] = np.maximum(self.acked_at.take(slots), update)

    def update(self, interest: AnyArray | None, now: float, cache: Cache) -> None:
        """`interest` says which slots it should see; with None, all."""
        table, sent = self._table, self.connection.bytes_sent
        self.reserve(table.capacity)
        self._budget.level -= sent - self._charged
        self.peer.bytes_sent += sent - self._charged
        self._charged, self._left = sent, self._budget.fill(now)
        kept_for_poses = self._left / 2 if self._poses_wait else 0
        self._left -= kept_for_poses
        held = self._left if self.connection.backlog > _FULL_STREAM else 0
        self._left -= held
        if self.writes != self._writes_told:
            self._send(SERVER_STREAM.encode(Written(self.writes)))
            self._writes_told = self.writes
        if interest is not None or table.structure_at > self._settled_at or self.calls:
            self._send_changes(table.live[: table.count] if interest is None else interest, cache)
        elif table.any_fields_at > self._fields_done_at:
            self._send_fields(cache)
        self._left += kept_for_poses + held
        states, self.states = self.states, []
        if not self.connection.congested:
            for state in states:
                self.connection.send_datagram(state)
                self._left -= len(state)
            self._send_poses(now, cache)

    # By stream

    def _send(self, message: bytes) -> None:
        self.connection.send(message)
        self._left -= len(message) + 4

    def _send_changes(self, wanted: AnyArray, cache: Cache) -> None:
        """Removals come last, so that an entity can be called on, or lose a child, just before it is destroyed."""
        table, count = self._table, len(wanted)
        entries: list[Any] = table.owners
        known = self.known[:count]
        for slot in (wanted & (table.described_at[:count] > self.described_at[:count])).nonzero()[0].tolist():
            self._describe(entries[slot])
        new = (wanted & ~known).nonzero()[0]
        if table.any_fields_at > self._fields_done_at:
            # Reserve some budget, or constantly changing fields would starve new entities.
            kept_for_new = max(self._left / 2, 0) if len(new) else 0
            self._left -= kept_for_new
            self._send_fields(cache)
            self._left += kept_for_new
        if len(new):
            for slot in new[np.argsort(table.owner.take(new) != self.peer.id, kind="stable")].tolist():
                if self._left <= 0:
                    break
                self._describe(entries[slot])
        calls, self.calls = self.calls, []
        for named, message in calls:
            for entry in named:
                if wanted[entry.slot] and not known[entry.slot]:
                    self._describe(entry)
            if known[named[0].slot]:
                self._send(message)
        for slot in (known & ~wanted).nonzero()[0].tolist():
            self._send(SERVER_STREAM.encode(Remove(entries[slot].id, not entries[slot].live)))
            known[slot] = False
            self.described_at[slot] = self.acked_at[slot] = self.fields_at[slot] = _NEVER
        self._settled_at = table.update if not len(new) or known[new].all() else -1

    def _describe(self, entry: Entry) -> None:
        """Send an entity's description, after its ancestors' if the client lacks them or has them out of date."""
        table, lineage = self._table, list[Entry]()
        above: Entry | None = entry
        while above is not None:
            if not self.known[above.slot] or table.described_at[above.slot] > self.described_at[above.slot]:
                lineage.append(above)
            above = above.anchor
        for one in reversed(lineage):
            slot = one.slot
            self.generation[slot] = generation = (self.generation.item(slot) + 1) % 256
            self.known[slot] = True
            self.described_at[slot] = self.acked_at[slot] = self.fields_at[slot] = table.update
            self._send(SERVER_STREAM.encode(Describe(generation, table.description(one))))
            if one.animator is not None:
                self._send(table.animation(one))

    def _send_fields(self, cache: Cache) -> None:
        table, count = self._table, self._table.count
        slots = (table.live[:count] & (table.fields_at[:count] > self.fields_at[:count])).nonzero()[0]
        since = self.fields_at.take(slots)
        order = since.argsort(kind="stable")  # Those that have waited longest go first.
        slots, since = slots[order], since[order]
        keys = (since * MAX_ENTITIES + slots) * 2 + (table.owner.take(slots) == self.peer.id)
        changes, left, chosen = cache.setdefault(_Changes, _Changes(table)), self._left, []
        for key in keys.tolist():
            if left <= 0:
                break
            chosen.append(data := changes[key])
            left -= len(data)
        else:
            self._fields_done_at = table.update
        self._left, self.fields_at[slots[: len(chosen)]] = left, table.update
        if data := b"".join(chosen):
            self.connection.send_framed(data)

    # By datagram

    def _send_poses(self, now: float, cache: Cache) -> None:
        table, count, update = self._table, self._table.count, self._table.update
        slots = (table.moved_at[:count] > self.acked_at[:count]).nonzero()[0]
        self._poses_wait = len(slots) > 0
        most = max(int((self._left - _PACKET_OVERHEAD) / self._bytes_per_pose), 0)
        if len(slots) > most:
            slots = np.sort(slots[self.posed_at.take(slots).argsort(kind="stable")[:most]])
        if len(slots):
            self.posed_at[slots] = update
            bases = self.acked_at.take(slots)
            # The age of the baseline; or, where the client is not known to hold one, the generation as a negative.
            usable = bases > np.maximum(self.described_at.take(slots), update - HISTORY)
            tags = (
                update - bases
                if usable.all()
                else np.where(usable, update - bases, ~self.generation[slots].astype(int))
            )
            if (key := (slots.tobytes(), tags.tobytes())) not in cache:
                cache[key] = _pack(table, slots, tags)
            blocks: list[tuple[Rows, bytes]] = cache[key]
            self._bytes_per_pose = max(sum([len(block) for _, block in blocks]) / len(slots), 1)
        else:
            blocks = [(slots, b"")] if now - self._spoke_at >= HEARTBEAT else []
        for some, block in blocks:
            self._number += 1
            self._spoke_at = now
            self.connection.send_datagram(poses.packet(self._number % 2**32, update, now, block))
            if block:
                self._unacked[self._number] = update, some
        while len(self._unacked) > 16 * ACK_WINDOW:
            del self._unacked[next(iter(self._unacked))]


class _Changes(dict[int, bytes]):
    """A cache of an entity's messages, keyed by one number that packs its slot, the client's baseline, and whether the
    client owns it.
    """

    def __init__(self, table: ReplicationTable) -> None:
        self._table = table
        self._encoded: dict[object, bytes] = {}  # Clients with different baselines mostly still need the same bytes.

    def __missing__(self, key: int) -> bytes:
        """An owner gets the fields that it predicts along with its pose instead."""
        (since, slot), to_owner, table = divmod(key >> 1, MAX_ENTITIES), key & 1, self._table
        entry: Any = table.owners[slot]
        values = [
            (name, index, data)
            for name, part in entry.parts.items()
            for index, data in enumerate(part.data)
            if part.changed_at[index] > since
            and not (to_owner and part is entry.predicted and not part.schema.fields[index].by_owner)
        ]
        if (same := (slot, *values)) not in self._encoded:
            message = Fields(entry.id, list(map(Value._make, values)))
            self._encoded[same] = framed(SERVER_STREAM.encode(message)) if values else b""
        data = self._encoded[same]
        if entry.animator is not None and entry.weighed_at > since:
            data += framed(table.animation(entry) if entry.animated_at > since else table.weights(entry))
        self[key] = data
        return data


def _pack(table: ReplicationTable, slots: Rows, tags: AnyArray) -> list[tuple[Rows, bytes]]:
    """A block's widths are those of its widest row, so rows that are unlike the rest get blocks of their own."""
    values, absolute = table.current.take(slots, 0), tags < 0
    deltas = values - table.history.reshape(-1, poses.WIDTH).take(slots * HISTORY + (table.update - tags) % HISTORY, 0)
    if not (absolute.any() or deltas[:, SCALE].any()):
        return list(poses.pack(slots, tags, deltas, absolute=False))
    resized = deltas[:, SCALE].any(axis=1) & ~absolute
    blocks: list[tuple[Rows, bytes]] = []
    for chosen in (~absolute & ~resized, resized):
        if chosen.any():
            blocks += poses.pack(slots[chosen], tags[chosen], deltas[chosen], absolute=False)
    if absolute.any():
        blocks += poses.pack(slots[absolute], -1 - tags[absolute], values[absolute], absolute=True)
    return blocks
