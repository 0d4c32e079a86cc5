"""Every message of the protocol except pose packets. A message's first byte is its index in its table."""

from typing import Annotated, Any, NamedTuple

from ancon import quat, vec3
from ancon_net._errors import ProtocolError
from ancon_net._limits import MAX_COMMAND_BYTES, MAX_COMMANDS, MAX_ENTITIES, MAX_JOIN_DATA, MAX_NAME
from ancon_net._wire.poses import FARTHEST
from ancon_net._wire.values import Range, codec_for

VERSION = 1  # The first byte of a client's first message, so that any later version can still read it.
HEARTBEAT = 0.25  # Seconds between packets when there is nothing to say.
ACK_WINDOW = 63  # Packets that one acknowledgement covers.
Slot = Annotated[int, Range(0, MAX_ENTITIES - 1)]
Time = Annotated[float, Range(-1e12, 1e12)]
Place = Annotated[vec3, Range(-FARTHEST, FARTHEST)]


class Hello(NamedTuple):
    key: bytes  # From the invite.
    version: Annotated[str, Range(0, 256)]
    fixed_delta: float
    token: Annotated[bytes, Range(16, 16)]  # The client's own secret, by which it gets its place back.
    returning: bool
    name: Annotated[str, Range(0, MAX_NAME)]
    data: Annotated[str, Range(0, MAX_JOIN_DATA)]


class Welcome(NamedTuple):
    peer: int
    time: Time
    update_rate: Annotated[float, Range(1, 120)]


class Call(NamedTuple):
    entity: int
    component: int  # Its schema's key.
    method: int
    seen_at: Time  # The server's time that the caller was showing.
    arguments: bytes


class Value(NamedTuple):
    component: int
    field: int
    data: bytes


class Fields(NamedTuple):
    entity: int
    values: list[Value]


class Written(NamedTuple):
    """The values that follow reflect this many of the client's own `Fields`."""

    messages: int


class Part(NamedTuple):
    """A component with synced fields or remote calls."""

    module: str
    name: str
    key: int
    values: list[bytes]


class Description(NamedTuple):
    """An entity's full state. It spawns the entity, or updates it after a change other than of a pose or a field."""

    entity: int
    slot: Slot
    id_on_server: int  # Its `Entity.id`, by which a client that has the same level tells entities of one name apart.
    update: Annotated[int, Range(0, 2**32 - 1)]
    time: Time
    name: str
    tag: str  # Like the layer, it is empty for the default.
    layer: str
    prefab: str
    model: str
    active: bool
    owner: int | None
    moved_by_owner: bool
    parent: int | None
    below_parent: list[str]  # The names of the entities between, such as a model's bones.
    jumps: int  # Counts teleports and changes of parent, across which nothing is interpolated.
    pose: bytes
    parts: list[Part]


class Describe(NamedTuple):
    generation: Annotated[int, Range(0, 255)]  # Counts this slot's descriptions, for this client.
    description: bytes


class Animation(NamedTuple):
    entity: int
    state: str


class Weights(NamedTuple):
    """The blend weights of what the last `Animation` plays."""

    entity: int
    data: bytes


class Remove(NamedTuple):
    entity: int
    destroyed: bool  # If false, it is only out of range.


class Ack(NamedTuple):
    newest: int
    earlier: int  # Bit n is set if the packet n before the newest was taken.


class Command(NamedTuple):
    seen_at: float
    data: bytes


class Commands(NamedTuple):
    entity: int
    first: int
    commands: list[Command]


class Move(NamedTuple):
    entity: int
    number: int
    jumps: int
    position: Place
    rotation: quat


class PredictedState(NamedTuple):
    """A predicted entity's authoritative state, after the command `done`."""

    entity: int
    update: int
    done: int
    position: Place
    rotation: quat
    grounded: bool
    runs: bool  # Whether the server runs its commands, or has switched the behaviour off.
    values: list[bytes]  # Empty for a field that the owner writes.


class Channel:
    """The messages that may go one way, by stream or by datagram."""

    def __init__(self, *kinds: type) -> None:
        self._codecs = {number: codec_for(kind, kind.__name__) for number, kind in enumerate(kinds, 1)}
        self._numbers = {kind: number for number, kind in enumerate(kinds, 1)}

    def encode(self, message: object) -> bytes:
        out = bytearray([number := self._numbers[type(message)]])
        self._codecs[number].write(out, message, None)
        return bytes(out)

    def decode(self, data: bytes) -> Any:
        if not data or data[0] not in self._codecs:
            raise ProtocolError("A message is of no known kind.")
        message = self._codecs[data[0]].decode(data, at=1)
        if type(message) is Commands and (
            len(message.commands) > MAX_COMMANDS or any(len(one.data) > MAX_COMMAND_BYTES for one in message.commands)
        ):
            raise ProtocolError("There are too many commands, or one is too long.")
        return message


HELLO, DESCRIPTION = codec_for(Hello, "Hello"), codec_for(Description, "Description")
CLIENT_STREAM, CLIENT_DATAGRAMS = Channel(Call, Fields), Channel(Ack, Commands, Move)
SERVER_STREAM = Channel(Welcome, Describe, Fields, Written, Animation, Call, Remove, Weights)
SERVER_DATAGRAMS = Channel(PredictedState)
