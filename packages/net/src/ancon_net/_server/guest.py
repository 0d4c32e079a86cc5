"""Everything that an admitted client can do to the world. A message that breaks a rule raises `ProtocolError`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ancon import Entity
from ancon_net._bodies import PhysicsLink
from ancon_net._errors import ProtocolError
from ancon_net._server.commands import CommandQueue
from ancon_net._server.entries import Entry
from ancon_net._server.feed import ClientFeed
from ancon_net._session import MissingEntityError
from ancon_net._transport.rates import TokenBucket
from ancon_net._wire.messages import CLIENT_DATAGRAMS, CLIENT_STREAM, Ack, Call, Commands, Fields, Move

if TYPE_CHECKING:
    from ancon_net._server.server import Server


class PlayerConnection:
    """One connection of a player. It is the `References` of what they send, so they name only what they can see."""

    def __init__(self, server: "Server", feed: ClientFeed, rates: list[TokenBucket]) -> None:
        self._server, self.feed, self.peer, self.connection = server, feed, feed.peer, feed.connection
        self._messages, self._datagrams, self._bytes = rates

    def id_of(self, entity: Entity) -> int:
        return self._server.id_of(entity)

    def entity_of(self, network_id: int, *, optional: bool) -> Entity | None:
        entry = self._entry(network_id)
        if entry is None and not optional:
            raise MissingEntityError
        return entry.entity if entry else None

    def take(self, data: bytes, *, reliable: bool) -> None:
        now = self._server.now
        if not ((self._messages if reliable else self._datagrams).take(1, now) and self._bytes.take(len(data), now)):
            raise ProtocolError("The client sent more than a server takes in a second.")
        message = (CLIENT_STREAM if reliable else CLIENT_DATAGRAMS).decode(data)
        self.feed.writes += type(message) is Fields
        if type(message) is Ack:
            self.feed.acknowledge(message)
        elif entry := self._entry(message.entity):
            with suppress(MissingEntityError):
                _HANDLERS[type(message)](self, entry, message)

    def _entry(self, network_id: int) -> Entry | None:
        """An entity's entry, or None if it was destroyed, which the client may not know yet."""
        entry = self._server.table.by_id.get(network_id)
        return entry if entry and entry.entity.alive and self.feed.sees(entry) else None

    def _owns(self, entry: Entry) -> bool:
        if self.peer.id not in entry.owners and entry.replicated.owner != self.peer.id:
            raise ProtocolError(f"The client acted for {entry.entity.name!r:.80}, which it does not own.")
        return entry.replicated.owner == self.peer.id

    def _call(self, entry: Entry, call: Call) -> None:
        if (part := entry.parts.get(call.component)) is None or not part.component.attached:
            return
        if not 0 <= call.method < len(part.schema.methods) or part.schema.methods[call.method].to != "server":
            raise ProtocolError("The client called a method that is not marked @rpc(to='server').")
        method, owner = part.schema.methods[call.method], entry.replicated.owner
        arguments = method.codec.decode(call.arguments, self)
        if not (method.anyone or owner is None) and owner != self.peer.id and None in entry.owners:
            return  # Its owner changed while the call was in flight.
        if (method.anyone or owner is None or self._owns(entry)) and _runs(part.component):
            self._server.act_for(self.peer, call.seen_at, method.run, part.component, arguments)

    def _write(self, entry: Entry, message: Fields) -> None:
        """Write a client's fields. Every value is checked before any is assigned."""
        writes = []
        owns = self._owns(entry)
        for key, index, data in message.values:
            if (part := entry.parts.get(key)) is not None:
                if not 0 <= index < len(part.data) or not part.schema.fields[index].by_owner:
                    raise ProtocolError("The client wrote a field that is not marked synced(by='owner').")
                writes.append((part, index, part.schema.fields[index].codec.decode(data, self)))
        if len({(part, index) for part, index, _ in writes}) < len(writes):
            raise ProtocolError("The client wrote one field twice in one message.")
        for part, index, value in writes if owns else ():
            if entry.live and part.component.attached and self.peer.connected:
                self._server.table.note_write(part, index)
                self._server.act_for(self.peer, None, _assign, part.component, part.schema.fields[index].name, value)

    def _queue(self, entry: Entry, message: Commands) -> None:
        if self._owns(entry) and entry.predicted is not None:
            if entry not in self.feed.commands:
                self.feed.commands[entry] = CommandQueue(entry, self._server.steps)
            self.feed.commands[entry].put(message)

    def _move(self, entry: Entry, move: Move) -> None:
        if not (self._owns(entry) and entry.replicated.moved_by == "owner"):
            return
        teleported = entry.placed != (entry.entity.parent, entry.anchor, entry.replicated._jumps)
        if move.jumps == entry.jumps and not teleported and move.number >= self.feed.last_move:
            self.feed.last_move = move.number
            self._server.act_for(self.peer, None, self._place, entry, move)

    def _place(self, entry: Entry, move: Move) -> None:
        bodies, transform = self._server.app[PhysicsLink], entry.entity.transform
        if entry.anchor is None:
            bodies.place(entry.entity, move.position, move.rotation)
        else:
            transform.position, transform.rotation = move.position, move.rotation
            # Makes physics reject a position that is too far away now, and not in its next step.
            bodies.body_pose(entry.entity)

    def run_commands(self, dt: float) -> None:
        for entry, queue in list(self.feed.commands.items()):
            part = entry.predicted
            if not entry.live or part is None or entry.replicated.owner != self.peer.id:
                del self.feed.commands[entry]
                continue
            behaviour: Any = part.component
            assert part.schema.command is not None
            for seen_at, data in queue.take(self._server.steps):
                if self.peer.connected and _runs(behaviour):
                    with suppress(MissingEntityError):
                        command = part.schema.command.decode(data, self)
                        self._server.act_for(self.peer, seen_at, behaviour.simulate, command, dt)


def _runs(component: Any) -> bool:
    entity = component.entity
    return bool(component.attached and component.enabled and entity.alive and entity.active_in_hierarchy)


def _assign(component: Any, name: str, value: object) -> None:
    old = getattr(component, name)
    setattr(component, name, value)
    if old != value:
        component.entity.send("on_synced", component, name, old)


_HANDLERS: dict[type, Any] = {
    Call: PlayerConnection._call,
    Fields: PlayerConnection._write,
    Commands: PlayerConnection._queue,
    Move: PlayerConnection._move,
}
