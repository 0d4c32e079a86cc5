"""A joined game: connecting, reconnecting, and the order of its frame."""

import logging
import secrets
from contextlib import suppress
from typing import Any

from pyglm import glm

from ancon import App, Component, Entity
from ancon_net._bodies import PhysicsLink
from ancon_net._client.clock import ServerClock
from ancon_net._client.prediction import Prediction
from ancon_net._client.replicas import Replica, Replicas
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import MAX_BACKLOG
from ancon_net._models import ModelsLink
from ancon_net._predicted import Predicted
from ancon_net._prefabs import Prefabs
from ancon_net._replicated import Replicated
from ancon_net._schema import Method
from ancon_net._session import MissingEntityError, Session
from ancon_net._settings import NetSettings
from ancon_net._transport.connection import Connection, printable
from ancon_net._transport.invite import Invite
from ancon_net._transport.rates import Ticker
from ancon_net._transport.simulator import LinkSimulator
from ancon_net._transport.udp import Udp
from ancon_net._wire import messages, poses
from ancon_net._wire.messages import (
    ACK_WINDOW,
    CLIENT_DATAGRAMS,
    CLIENT_STREAM,
    HEARTBEAT,
    Ack,
    Animation,
    Call,
    Describe,
    Fields,
    Hello,
    Move,
    Remove,
    Weights,
    Welcome,
    Written,
)

_ACK_DELAY = 0.09  # Seconds that an acknowledgement waits to share a packet. Each packet costs the server about 0.1 ms.
_log = logging.getLogger("ancon.net")


class Client(Session):
    is_server = False

    def __init__(
        self, app: App, settings: NetSettings, prefabs: Prefabs, invite: Invite, udp: Udp, name: str, data: str
    ) -> None:
        super().__init__(app)
        self.state = "connecting"
        self.replaying = False
        self._settings, self._invite, self._udp, self._models = settings, invite, udp, ModelsLink(app)
        token = secrets.token_bytes(16)
        self._hello = Hello(invite.key, settings.version, app.time.fixed_delta, token, False, name, data)
        self._replicas = Replicas(app, prefabs)
        self._predictions: dict[Replica, Prediction] = {}
        self._clock, self._reports = ServerClock(0, 0), Ticker(settings.update_rate)
        self._give_up_at = 2 * settings.timeout
        self._steps = self._moves = 0
        self._connect()

    @property
    def seen_at(self) -> float:
        return max(float(self._replicas.tracks.time), 0.0)

    def use_link(self, link: LinkSimulator | None) -> None:
        self._udp.link = link

    # Connecting

    def _connect(self) -> None:
        self._connection = Connection.dial(self._invite, self._udp, self.now)
        self._greeted = self._ack_owed = False
        self._ack, self._spoke_at = Ack(0, 0), self.now

    def _reconnect(self) -> None:
        """Reconnect from a new port, which the server treats as a new connection, over whichever route exists now."""
        self._connection.close("The connection timed out.", self.now, final=False)
        if self.state == "connected":
            self.state, self._give_up_at = "reconnecting", self.now + self._settings.reconnect_seconds
            self._hello = self._hello._replace(returning=True)
        with suppress(OSError):  # With no route for now, the old socket fails quietly until the next try.
            old, self._udp = self._udp, Udp(self._invite.host, self._invite.port, listen=False)
            self._udp.take_over(old)
        self._connect()

    def close(self, reason: str, told: str | None = None) -> None:
        if self.state == "offline":
            return
        self.state, self.reason = "offline", printable(reason)
        self._connection.close(told or reason, self.now)
        self._udp.close()
        try:
            self._forget_predictions()
            self._replicas.reactivate_level()
        finally:
            self.peer_id = None
            self.hand_over()

    def _forget_predictions(self) -> None:
        for prediction in self._predictions.values():
            prediction.unshow()
        self._predictions.clear()

    def _welcome(self, welcome: Welcome) -> None:
        self.state = "connected"
        self.peer_id = self._replicas.peer_id = welcome.peer
        self._clock, self._reports = ServerClock(welcome.time, self.now), Ticker(welcome.update_rate)
        self._forget_predictions()
        self._replicas.clear()
        self._replicas.deactivate_unclaimed()

    # Receiving

    def receive(self) -> None:
        self.app.stats["net.correction"] = 0.0
        for prediction in self._predictions.values():
            prediction.unshow()
        if self.state == "connected" and self._replicas.unclaimed:
            self._replicas.deactivate_unclaimed()
        connection = self._connection
        try:
            for packet, _ in self._udp.receive(self.now):
                stream, datagrams = connection.receive(packet, self.now)
                for take, items in ((self._take_message, stream), (self._take_datagram, datagrams)):
                    for data in items:
                        if self.state == "offline":
                            return
                        take(data)
        except ProtocolError as error:
            self.close(str(error))
        if self.state != "offline":
            self._keep_connected()
        if self.state in ("connected", "reconnecting"):
            self._replicas.tracks.show(self._clock.read(self.now) - self._settings.interpolation_delay)
            self.app.stats["net.round_trip"] = self._connection.round_trip

    def _keep_connected(self) -> None:
        connection = self._connection
        if connection.final:
            self.close(connection.ended or "")
        elif self.state != "connected" and self.now >= self._give_up_at:
            lost = self.state == "reconnecting"
            self.close("The connection to the server was lost." if lost else "The server did not answer.")
        elif self.now - connection.heard_at > self._settings.timeout or (
            connection.ended and self.state == "connected"
        ):
            self._reconnect()
        elif connection.secure and not self._greeted:
            self._greeted = True
            connection.send(bytes([messages.VERSION]) + messages.HELLO.encode(self._hello))

    def _take_message(self, data: bytes) -> None:
        message, replicas = messages.SERVER_STREAM.decode(data), self._replicas
        if (type(message) is Welcome) == (self.state == "connected"):
            raise ProtocolError("The server's welcome came out of turn.")
        if type(message) is Call:
            self._take_call(message)
            return
        try:
            if type(message) is Welcome:
                self._welcome(message)
            elif type(message) is Describe:
                replicas.describe(message.generation, messages.DESCRIPTION.decode(message.description))
            elif type(message) is Fields:
                replicas.set_fields(message)
            elif type(message) is Written:
                replicas.writes_confirmed = message.messages
            elif type(message) is Remove:
                replicas.remove(message.entity, destroyed=message.destroyed)
            elif type(message) in (Animation, Weights) and (replica := replicas.living(message.entity)):
                self._models.play(replica.entity, message)
        except ProtocolError:
            raise
        except Exception as error:  # The copy of the world would be wrong from here on.
            _log.exception("What the server sent could not be built.")
            # The error may name this machine's folders and files, which must not be sent to the server.
            self.close(f"What the server sent could not be built: {error}", "The client could not build what was sent.")

    def _take_call(self, call: Call) -> None:
        replica = self._replicas.living(call.entity)
        if replica is None or (copy := replica.parts.get(call.component)) is None or not copy.component.attached:
            return
        if not 0 <= call.method < len(copy.schema.methods) or copy.schema.methods[call.method].to == "server":
            raise ProtocolError("The server called a method that is not marked for clients.")
        method = copy.schema.methods[call.method]
        with suppress(MissingEntityError):
            arguments = method.codec.decode(call.arguments, self)
            self.app.dispatcher.call(copy.component, method.run, copy.component, arguments)

    def _take_datagram(self, data: bytes) -> None:
        if self.state != "connected":
            return
        if data[:1] != bytes([poses.KIND]):
            state = messages.SERVER_DATAGRAMS.decode(data)
            if (replica := self._replicas.living(state.entity)) and replica in self._predictions:
                self._predictions[replica].take_update(state)
            return
        packet = poses.unpack(data)
        self._clock.take_update(packet.time, self.now)
        if self._replicas.tracks.take(packet):
            newest = max(self._ack.newest, packet.number)
            earlier = self._ack.earlier << min(newest - self._ack.newest, ACK_WINDOW)
            earlier |= 1 << min(newest - packet.number, ACK_WINDOW)
            self._ack, self._ack_owed = Ack(newest, earlier % 2**ACK_WINDOW), True

    # Predicting

    def predict(self, behaviours: list[Predicted], dt: float) -> None:
        self._steps += 1
        predictions = {}
        for replica in self._replicas.owned:
            if (copy := replica.predicted) and copy.component._runs():
                known = self._predictions.get(replica)
                fits = known is not None and known.copy.component is copy.component
                predictions[replica] = known if known and fits else Prediction(self, replica, copy, self._steps)
        self._predictions = predictions
        for prediction in list(predictions.values()):
            if self.state != "offline":
                self.app.dispatcher.call(prediction.copy.component, prediction.step, dt)

    def smooth(self) -> None:
        for prediction in self._predictions.values():
            prediction.show(self.app.time.unscaled_delta)

    # Sending

    def send(self) -> None:
        due = self._reports.due(self.now)
        try:
            if due and self.state == "connected":
                self._report()
        finally:
            if self._connection.urgent or (due and not self._ack_owed):
                self._connection.flush(self.now)
        if self._connection.backlog > MAX_BACKLOG:
            self.close("The server has stopped taking what this client sends.")

    def _report(self) -> None:
        connection, owned = self._connection, [one for one in self._replicas.owned if one.entity.alive]
        self._moves += 1
        reports: list[object] = []
        for replica in owned:
            if replica in self._predictions:
                reports += filter(None, [self._predictions[replica].commands()])
            elif replica.replicated.moved_by == "owner":
                reports.append(self._move_of(replica))
        quiet = self.now - self._spoke_at
        if quiet >= HEARTBEAT or (self._ack_owed and (reports or quiet >= _ACK_DELAY)):
            reports.append(self._ack)
        if reports and not connection.congested:
            self._ack_owed, self._spoke_at = False, self.now
            for report in reports:
                connection.send_datagram(CLIENT_DATAGRAMS.encode(report))
        for replica in owned:
            for message in self._replicas.written_fields(replica):
                connection.send(CLIENT_STREAM.encode(message))

    def _move_of(self, replica: Replica) -> Move:
        entity, transform = replica.entity, replica.entity.transform
        pose = (
            (transform.position, transform.rotation) if entity.parent else self.app[PhysicsLink].body_pose(entity)[:2]
        )
        position = glm.clamp(pose[0], -poses.FARTHEST, poses.FARTHEST)
        return Move(replica.id, self._moves, replica.jumps or 0, position, pose[1])

    # Entities

    def added(self, replicated: Replicated) -> None:
        self._replicas.unclaimed.append(replicated)

    def removed(self, replicated: Replicated) -> None:
        if replicated._link is not None:
            self._replicas.lose(replicated._link)
            self._predictions.pop(replicated._link, None)
            replicated._link = None

    def owns(self, owner: int | None) -> bool:
        return owner is not None and owner == self.peer_id

    def find(self, network_id: int) -> Entity | None:
        replica = self._replicas.living(network_id)
        return replica.entity if replica else None

    def id_of(self, entity: Entity) -> int:
        return self._replicas.id_of(entity)

    def entity_of(self, network_id: int, *, optional: bool) -> Entity | None:
        return self._replicas.entity_of(network_id, optional=optional)

    def call(self, component: Component, method: Method, arguments: list[Any]) -> None:
        if method.to != "server":
            self.require_server(f"call {method.title}, which goes to {method.to!r}")
        entity, replicated = component.entity, component.entity.get(Replicated)
        if replicated is None or replicated._link is None:
            raise NetError(f"{method.title} cannot be called, as {entity.name!r} is not one of the server's entities.")
        if not (method.anyone or replicated.owner is None or replicated.mine):
            raise NetError(
                f"{method.title} cannot be called here, as another player owns {entity.name!r}. "
                "Check Replicated.mine first, or mark it with anyone=True."
            )
        call = Call(replicated._link.id, method.key, method.number, self.seen_at, method.encode(arguments, self))
        if self.state == "connected" and not self.replaying:
            self._connection.send(CLIENT_STREAM.encode(call))
