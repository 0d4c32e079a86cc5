"""A server's socket: who may start a connection, and which connection a packet is for."""

import datetime
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from aioquic.buffer import Buffer
from aioquic.quic.configuration import SMALLEST_MAX_DATAGRAM_SIZE
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicPacketType, encode_quic_retry, pull_quic_header
from aioquic.quic.retry import QuicRetryTokenHandler
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from ancon_net._limits import (
    HANDSHAKES_PER_FRAME,
    MAX_CLIENT_MESSAGE,
    MAX_HANDSHAKES,
    MAX_HANDSHAKES_PER_HOST,
    PACKET_RATE,
)
from ancon_net._transport.connection import Connection, configuration, fingerprint
from ancon_net._transport.rates import TokenBucket
from ancon_net._transport.udp import Udp

_WINDOW = 65_536  # Bytes that a client may send ahead. aioquic lets it grow 16 times.
_LONGEST_WAIT = 2.0  # Seconds in the queue.


class _PendingHandshake(NamedTuple):
    packet: bytes
    first_id: bytes
    retry_id: bytes
    time: float


class Listener:
    """A connection is tied to its address. A client whose address changes reconnects."""

    def __init__(self, udp: Udp) -> None:
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = _self_signed(key)
        self.udp, self.fingerprint = udp, fingerprint(certificate)
        self.unadmitted: set[Connection] = set()  # Connections that are not yet admitted as players.
        self._connections: dict[Any, tuple[Connection, TokenBucket]] = {}
        self._queue: dict[Any, _PendingHandshake] = {}
        self._queued = Counter[str]()  # By host.
        self._retry = QuicRetryTokenHandler()
        self._configuration = configuration(
            is_client=False, certificate=certificate, private_key=key, max_data=_WINDOW, max_stream_data=_WINDOW
        )

    def packets(self, now: float) -> Iterator[tuple[Connection, bytes]]:
        for packet, address in self.udp.receive(now):
            if (known := self._connections.get(address)) is None:
                self._on_new_sender(packet, address, now)
            elif known[1].take(1, now):
                yield known[0], packet
        if self._queue:
            yield from self._open_some(now)

    def forget(self, connection: Connection) -> None:
        self._connections.pop(connection.address, None)
        self.unadmitted.discard(connection)

    def _on_new_sender(self, packet: bytes, address: Any, now: float) -> None:
        """Handle a new sender. No state is kept until it has proved its address by returning a retry token."""
        if len(packet) < SMALLEST_MAX_DATAGRAM_SIZE or address in self._queue:
            return
        try:
            header = pull_quic_header(Buffer(data=packet), self._configuration.connection_id_length)
            version = header.version or 0
            if header.packet_type != QuicPacketType.INITIAL or version not in self._configuration.supported_versions:
                return
            if not header.token:
                self._ask_to_retry(version, header.source_cid, header.destination_cid, address, now)
                return
            first_id = self._retry.validate_token(
                address=address, destination_cid=header.destination_cid, token=header.token, now=now
            )
        except ValueError:
            return
        if len(self._queue) < 4 * MAX_HANDSHAKES and self._queued[address[0]] < 2 * MAX_HANDSHAKES_PER_HOST:
            self._queue[address] = _PendingHandshake(packet, first_id, header.destination_cid, now)
            self._queued[address[0]] += 1

    def _open_some(self, now: float) -> list[tuple[Connection, bytes]]:
        """Start a few queued handshakes. When many join at once, this queue is far quicker than QUIC's exponential
        retries.
        """
        opened: list[tuple[Connection, bytes]] = []
        hosts = Counter(stranger.address[0] for stranger in self.unadmitted)
        for address, knock in list(self._queue.items()):
            room = len(self.unadmitted) < MAX_HANDSHAKES and hosts[address[0]] < MAX_HANDSHAKES_PER_HOST
            if room and len(opened) < HANDSHAKES_PER_FRAME:
                hosts[address[0]] += 1
                opened.append((self._open(knock, address, now), knock.packet))
            elif now - knock.time < _LONGEST_WAIT:
                continue
            del self._queue[address]
        self._queued = Counter(address[0] for address in self._queue)
        return opened

    def _open(self, knock: _PendingHandshake, address: Any, now: float) -> Connection:
        quic = QuicConnection(
            configuration=self._configuration,
            original_destination_connection_id=knock.first_id,
            retry_source_connection_id=knock.retry_id,
        )
        connection = Connection(quic, self.udp, address, now, MAX_CLIENT_MESSAGE)
        self._connections[address] = connection, TokenBucket(PACKET_RATE, 2 * PACKET_RATE, now)
        self.unadmitted.add(connection)
        return connection

    def _ask_to_retry(self, version: int, their_id: bytes, first_id: bytes, address: Any, now: float) -> None:
        our_id = os.urandom(self._configuration.connection_id_length)
        token = self._retry.create_token(
            address=address, original_destination_connection_id=first_id, retry_source_connection_id=our_id, now=now
        )
        self.udp.send(encode_quic_retry(version, our_id, their_id, first_id, token), address, now)


def _self_signed(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "ancon")])
    today = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder().subject_name(name).issuer_name(name).public_key(key.public_key())
    builder = builder.serial_number(x509.random_serial_number()).not_valid_before(today)
    return builder.not_valid_after(today + datetime.timedelta(days=365)).sign(key, hashes.SHA256())
