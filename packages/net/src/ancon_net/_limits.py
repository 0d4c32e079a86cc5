"""Limits on what each side accepts from the other."""

MAX_ENTITIES = 65_536  # Replicated at once. Each costs a client about 4 kB of pose history.
MAX_VALUE_BYTES = 16_384  # One field, or all the arguments of one call.
MAX_ITEMS = 4096  # In one list, tuple or dict.
MAX_DEPTH = 8  # The nesting depth of an annotation, which alone decides how deep a decoder recurses.
MAX_NAME = 64  # Characters of a player's name.
MAX_JOIN_DATA = 2048  # Characters that a player gives to `accept`: room for a signed ticket.
MAX_DATAGRAM = 1150  # What fits in QUIC's smallest packet of 1,200 bytes, which crosses any route unsplit.
MAX_CLIENT_MESSAGE = MAX_VALUE_BYTES + 256
MAX_SERVER_MESSAGE = 2**20
MAX_BACKLOG = 2**22  # Bytes of the stream that the other side has yet to acknowledge.

# Per client, per second. Bursts of up to two seconds' worth are allowed.
MESSAGE_RATE = 500  # Calls and written fields.
DATAGRAM_RATE = 2000
BYTE_RATE = 131_072
PACKET_RATE = 600  # Excess packets are ignored without penalty, since anyone can forge a packet's sender.

MAX_HANDSHAKES = 64  # Connections that are not yet players.
MAX_HANDSHAKES_PER_HOST = 16
HANDSHAKES_PER_FRAME = 4  # Each takes a millisecond or two.
PACKETS_PER_FRAME = 2048  # So that a flood cannot hold a frame for ever.

MAX_COMMANDS = 120  # Fixed steps that a prediction may run ahead of the server.
MAX_COMMAND_BYTES = 256
