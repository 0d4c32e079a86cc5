"""A hosted game: who is in it, and the order of its frame."""

import inspect
import logging
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from ancon import App, Component, Entity
from ancon_net._bodies import PhysicsLink
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import BYTE_RATE, DATAGRAM_RATE, MAX_BACKLOG, MAX_DATAGRAM, MESSAGE_RATE
from ancon_net._peer import Peer
from ancon_net._predicted import Predicted
from ancon_net._replicated import Replicated
from ancon_net._schema import Method
from ancon_net._server.entries import Entry
from ancon_net._server.feed import Cache, ClientFeed
from ancon_net._server.guest import PlayerConnection
from ancon_net._server.interest import Interest
from ancon_net._server.rewind import rewound
from ancon_net._server.table import ReplicationTable
from ancon_net._session import Session
from ancon_net._settings import NetSettings
from ancon_net._transport.connection import Connection, printable
from ancon_net._transport.listener import Listener
from ancon_net._transport.rates import Ticker, TokenBucket
from ancon_net._transport.simulator import LinkSimulator
from ancon_net._transport.udp import Udp
from ancon_net._wire import messages
from ancon_net._wire.messages import SERVER_DATAGRAMS, SERVER_STREAM, Call, Hello, PredictedState, Welcome
from ancon_net._wire.poses import FARTHEST

if TYPE_CHECKING:
    from ancon_net._network import Network

_log = logging.getLogger("ancon.net")


class Server(Session):
    state = "hosting"

    def __init__(self, app: App, network: "Network", settings: NetSettings, udp: Udp, key: bytes) -> None:
        super().__init__(app)
        self._network, self._settings, self.key = network, settings, key
        self.listener, self.table = Listener(udp), ReplicationTable(app, self)
        self.peers: dict[int, Peer] = {}
        self.sender: Peer | None = None
        self._seen_at: float | None = None  # The server time that `sender`'s client was showing.
        self._guests: dict[Connection, PlayerConnection] = {}
        self._tokens: dict[bytes, Peer] = {}
        self._lost_at: dict[Peer, float] = {}
        # Rate limits outlast a connection, so reconnecting does not reset them.
        self._rates: dict[Peer, list[TokenBucket]] = {}
        self._last_peer = self.steps = 0
        self._updates = Ticker(settings.update_rate)
        self._named: list[Entry] | None = None  # The entities in the call that is being encoded.

    def start(self, host_name: str | None) -> None:
        for replicated in self.app.world.components(Replicated):
            self.table.add(replicated)
        if host_name is not None:
            host = self.sender = self._new_peer(host_name, "", None)
            self.peers[host.id], self.peer_id, host.connected = host, host.id, True
            if self._network.on_join is not None:
                self._network.on_join(host)

    def use_link(self, link: LinkSimulator | None) -> None:
        self.listener.udp.link = link

    def close(self, reason: str) -> None:
        if self.state == "offline":
            return
        self.state, self.peer_id, self.sender = "offline", None, None
        for connection in (*self._guests, *self.listener.unadmitted):
            self._close_connection(connection, reason)
        self.listener.udp.close()
        for peer in self.peers.values():
            peer.connected, peer.reason = False, reason
        self.peers.clear()
        for entry in self.table.by_id.values():
            entry.replicated._link = None
            if entry.entity.alive:
                self.app[PhysicsLink].follow(entry.entity, False)
        self.hand_over()

    # Players

    def _new_peer(self, name: str, data: str, address: str | None) -> Peer:
        """Make a peer with an unused id. A loaded world may hold earlier players' ids, whose entities must not pass to
        a newcomer.
        """
        owners = [one.owner or 0 for one in self.app.world.components(Replicated)]
        self._last_peer = max([self._last_peer, *owners]) + 1
        return Peer(self._last_peer, printable(name), data, address, self._kick)

    def _handle_hello(self, connection: Connection, data: bytes) -> None:
        if data[:1] != bytes([messages.VERSION]):
            raise ProtocolError(f"The server speaks version {messages.VERSION} of the protocol. Update the game.")
        hello: Hello = messages.HELLO.decode(data, at=1)
        settings, peer = self._settings, self._tokens.get(hello.token)
        if not secrets.compare_digest(hello.key, self.key):
            raise ProtocolError("The invite's key is wrong. Get a new invite.")
        if hello.version != settings.version:
            raise ProtocolError(f"The server runs version {settings.version!r} of the game, not {hello.version!r}.")
        if abs(hello.fixed_delta - self.app.time.fixed_delta) > 1e-9:
            raise ProtocolError(
                f"The server's fixed step is {self.app.time.fixed_delta:g} s. Set the same fixed_delta."
            )
        if is_new := peer is None:
            if hello.returning:
                raise ProtocolError("The server no longer keeps this player's place. Join again.")
            if len(self.peers) >= settings.max_players:
                raise ProtocolError("The server is full.")
            peer = self._new_peer(hello.name, hello.data, connection.address[0])
            self._ask_to_accept(peer)
            if self.state == "offline":
                return
            self.peers[peer.id] = self._tokens[hello.token] = peer
            self._rates[peer] = [TokenBucket(r, 2 * r, self.now) for r in (MESSAGE_RATE, DATAGRAM_RATE, BYTE_RATE)]
        assert peer is not None
        self._disconnect(peer, "The player has connected again.", final=False)
        self._lost_at.pop(peer, None)
        self.listener.unadmitted.discard(connection)
        peer.connected, peer.address = True, connection.address[0]
        self._guests[connection] = PlayerConnection(
            self, ClientFeed(self.table, peer, connection, settings, self.now), self._rates[peer]
        )
        connection.send(SERVER_STREAM.encode(Welcome(peer.id, self.now, settings.update_rate)))
        if is_new and self._network.on_join is not None:
            self.act_for(peer, None, self._network.on_join, peer)

    def _ask_to_accept(self, peer: Peer) -> None:
        answers: list[object] = []
        accept = self._network.accept or (lambda _: True)
        self.act_for(peer, None, lambda: answers.append(_answer_of(accept, peer)))
        answer = answers[0] if answers else False
        if isinstance(answer, str) or not answer:
            raise ProtocolError(answer or "The server refused this player.")

    def act_for(self, peer: Peer, seen_at: float | None, function: Callable[..., object], *args: object) -> None:
        """Run the game's code for a client's message. If that raises, the client is disconnected and the server
        continues.
        """
        outer, self.sender, self._seen_at = (self.sender, self._seen_at), peer, seen_at
        try:
            function(*args)
        except Exception as error:
            error.add_note(f"Raised on behalf of {peer!r}, who is dropped.")
            self._kick(peer, "The server could not handle what this player sent.")
            self._report(error)
        finally:
            self.sender, self._seen_at = outer

    def _report(self, error: Exception) -> None:
        """Report an error without raising it, since a client may have caused it, as by adding to a field until that
        overflows.
        """
        if self.app.on_error is None:
            _log.error("The server goes on after an error.", exc_info=error)
        else:
            self.app.on_error(error)

    def _close_connection(self, connection: Connection, reason: str, *, final: bool = True) -> None:
        connection.close(reason, self.now, final=final)
        self.listener.forget(connection)
        self._guests.pop(connection, None)

    def _disconnect(self, peer: Peer, reason: str, *, final: bool) -> None:
        peer.connected = False
        for guest in [guest for guest in self._guests.values() if guest.peer is peer]:
            self._close_connection(guest.connection, reason, final=final)

    def _drop(self, connection: Connection, reason: str) -> None:
        if guest := self._guests.get(connection):
            _log.warning("%r is dropped. %s", guest.peer, printable(reason))
            self._kick(guest.peer, reason)
        else:
            self._close_connection(connection, reason)

    def _kick(self, peer: Peer, reason: str) -> None:
        if peer.id == self.peer_id:
            raise NetError("The host cannot be kicked. Call leave() to stop the game.")
        if self.peers.pop(peer.id, None) is None:
            return
        peer.reason = reason
        self._disconnect(peer, reason, final=True)
        self._lost_at.pop(peer, None)
        self._rates.pop(peer, None)
        self._tokens = {token: other for token, other in self._tokens.items() if other is not peer}
        if self._network.on_leave is not None:
            self.act_for(peer, None, self._network.on_leave, peer)
        for entry in [entry for entry in self.table.by_id.values() if entry.replicated.owner == peer.id]:
            entry.entity.destroy()

    # The frame

    def receive(self) -> None:
        for connection, packet in self.listener.packets(self.now):
            try:
                self._take(connection, *connection.receive(packet, self.now))
            except ProtocolError as error:
                self._drop(connection, str(error))
            if self.state == "offline":
                return
        self._expire()

    def _take(self, connection: Connection, stream: list[bytes], datagrams: list[bytes]) -> None:
        for reliable, items in ((True, stream), (False, datagrams)):
            for data in items:
                if guest := self._guests.get(connection):
                    guest.take(data, reliable=reliable)
                elif reliable and connection in self.listener.unadmitted:
                    self._handle_hello(connection, data)

    def _expire(self) -> None:
        settings, now = self._settings, self.now
        for connection in list(self.listener.unadmitted):
            if connection.ended or now - connection.opened_at > settings.timeout:
                self._close_connection(connection, "The handshake took too long.", final=False)
        for connection, guest in list(self._guests.items()):
            if connection.final:
                self._kick(guest.peer, connection.ended or "")
            elif (connection.ended or now - connection.heard_at > settings.timeout) and connection in self._guests:
                self._disconnect(guest.peer, "The connection timed out.", final=False)
                self._lost_at[guest.peer] = now
        for peer in [peer for peer, then in self._lost_at.items() if now - then >= settings.reconnect_seconds]:
            self._kick(peer, "The connection timed out.")

    def predict(self, behaviours: list[Predicted], dt: float) -> None:
        self.steps += 1
        super().predict(behaviours, dt)
        for guest in list(self._guests.values()):
            try:
                guest.run_commands(dt)
            except ProtocolError as error:
                self._drop(guest.connection, str(error))

    def send(self) -> None:
        errors = self._update() if (due := self._updates.due(self.now)) else []
        for connection in (*self._guests, *self.listener.unadmitted):
            if due or connection.urgent:  # Between updates, acknowledgements wait, to share a packet.
                connection.flush(self.now)
        for error in errors:
            self._report(error)

    def _update(self) -> list[Exception]:
        table, radius = self.table, self._settings.interest_radius
        errors = table.begin_update(self.now)
        interest = Interest(table, self.app.world.table, radius) if radius and table.count else None
        cache: Cache = {}
        for guest in self._guests.values():
            for entry, queue in guest.feed.commands.items():
                self._send_state(guest, entry, queue.done, errors)
            guest.feed.update(interest.of(guest.feed) if interest else None, self.now, cache)
            guest.peer.round_trip = guest.connection.round_trip
        table.end_update()
        for connection in [connection for connection in self._guests if connection.backlog > MAX_BACKLOG]:
            self._drop(connection, "The client has fallen too far behind.")
        self.app.stats["net.peers"], self.app.stats["net.entities"] = len(self.peers), table.used
        return errors

    def _send_state(self, guest: PlayerConnection, entry: Entry, done: int, errors: list[Exception]) -> None:
        if not (entry.live and entry.predicted) or entry.replicated.owner != guest.peer.id:
            return
        body_pose = self.app[PhysicsLink].body_pose(entry.entity)
        if not max(map(abs, body_pose.position)) <= FARTHEST:
            return
        part = entry.predicted
        values = [b"" if field.by_owner else data for field, data in zip(part.schema.fields, part.data, strict=True)]
        state = PredictedState(entry.id, self.table.update, done, *body_pose, part.component.enabled, values)
        data = SERVER_DATAGRAMS.encode(state)
        if len(data) <= MAX_DATAGRAM:
            guest.feed.states.append(data)
        else:
            name = entry.predicted.schema.cls.__name__
            errors.append(
                NetError(f"The synced fields of {name} take over 1,000 bytes. Move some to another behaviour.")
            )

    # Entities

    def added(self, replicated: Replicated) -> None:
        self.table.add(replicated)

    def changed(self, replicated: Replicated) -> None:
        if replicated._link is not None:
            self.table.touch(replicated._link)

    def removed(self, replicated: Replicated) -> None:
        if replicated._link is not None:
            self.table.remove(replicated._link)

    def owns(self, owner: int | None) -> bool:
        return owner is None or owner == self.peer_id

    def find(self, network_id: int) -> Entity | None:
        entry = self.table.by_id.get(network_id)
        return entry.entity if entry and entry.entity.alive else None

    def id_of(self, entity: Entity) -> int:
        if not entity.alive:
            return 0
        if (replicated := entity.get(Replicated)) is None or entity.world is not self.app.world:
            raise NetError(f"{entity.name!r} is not replicated, so clients cannot be told of it. Add Replicated().")
        if self._named is not None:
            self._named.append(replicated._link)
        return int(replicated._link.id)

    def call(self, component: Component, method: Method, arguments: list[Any]) -> None:
        replicated = component.entity.get(Replicated)
        named = self._named = list[Entry]()
        try:
            data = method.encode(arguments, self)
        finally:
            self._named = None
        if method.to != "server" and replicated is not None and replicated._link is not None:
            entry = replicated._link
            message = SERVER_STREAM.encode(Call(entry.id, method.key, method.number, 0, data))
            for guest in self._guests.values():
                if method.to == "everyone" or guest.peer.id == replicated.owner:
                    guest.feed.calls.append(([entry, *named], message))
        if method.to != "owner" or replicated is None or replicated.mine:
            method.run(component, arguments)

    def rewound(self, entities: list[Entity]) -> AbstractContextManager[None]:
        if self._seen_at is None or self.sender is None:
            return nullcontext()
        time = max(self._seen_at, self.now - self._settings.max_rewind)
        return rewound(self.app, self.table, time, self.sender.id, entities)


def _answer_of(accept: Callable[[Peer], object], peer: Peer) -> object:
    """Check the result of `accept`. A coroutine object is always true, and so would let everyone in."""
    if inspect.isawaitable(answer := accept(peer)) or inspect.isgenerator(answer):
        getattr(answer, "close", lambda: None)()
        raise NetError("Network.accept yields or is async, so it gave no answer. Make it a plain function.")
    return answer
