"""One QUIC connection: whole messages on its one stream, and datagrams."""

import hashlib
import logging
import ssl
from collections.abc import Iterable
from typing import Any, Self

from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.congestion.base import register_congestion_control
from aioquic.quic.congestion.reno import RenoCongestionControl
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet_builder import QuicSentPacket
from cryptography.hazmat.primitives.serialization import Encoding

from ancon_net._errors import ProtocolError
from ancon_net._limits import MAX_SERVER_MESSAGE
from ancon_net._transport.invite import Invite
from ancon_net._transport.udp import Udp
from ancon_net._wire.buffer import Reader, write_varint

_STREAM = 0  # The first that a client opens.
_LONGEST_LENGTH = 3  # The most bytes in the length prefix of a message, enough for 2 MiB.
_FINAL = 0x414E43  # The error code of a close that the game's code chose, after which a client does not try again.
_MIN_WINDOW = 32_768  # Bytes in flight.
_HEADERS = 28  # Bytes that UDP and IPv4 add to a packet.
_LONGEST_REASON = 250  # Characters, so that it fits one packet in any script.
_STREAM_TROUBLE = (events.StreamDataReceived, events.StreamReset, events.StopSendingReceived)
_log = logging.getLogger("ancon.net")
# Otherwise every bad packet from an unknown sender is printed.
logging.getLogger("quic").addHandler(logging.NullHandler())


class _FlooredReno(RenoCongestionControl):
    """Reno congestion control with a minimum window.

    Plain Reno mistakes a radio's random losses for congestion: at 10% and 300 ms it allows about 15 kB a second.

    The budget already caps what a server sends, so the window may keep a floor.
    """

    def __init__(self, *, max_datagram_size: int) -> None:
        super().__init__(max_datagram_size=max_datagram_size)
        self.congestion_window = _MIN_WINDOW

    def on_packets_lost(self, *, now: float, packets: Iterable[QuicSentPacket]) -> None:
        super().on_packets_lost(now=now, packets=packets)
        self.congestion_window = max(self.congestion_window, _MIN_WINDOW)


register_congestion_control("ancon", _FlooredReno)


def configuration(**options: Any) -> QuicConfiguration:
    return QuicConfiguration(
        alpn_protocols=["ancon"],
        congestion_control_algorithm="ancon",
        idle_timeout=7200,  # Sessions keep their own, shorter timeouts.
        max_datagram_frame_size=1200,
        **options,
    )


class Connection:
    """aioquic does not expose its queues or its round-trip time,
    so three properties here read its private attributes.
    """

    def __init__(self, quic: QuicConnection, udp: Udp, address: Any, now: float, largest_message: int) -> None:
        self._quic, self._udp, self.address = quic, udp, address
        self._largest_message, self._partial = largest_message, bytearray()
        self._fingerprint: bytes | None = None
        self.opened_at = self.heard_at = now
        self.secure = False  # Whether the handshake is done, and the server is the one that was meant.
        self.ended: str | None = None  # The reason, once the connection has ended.
        self.final = False  # Whether it was ended on purpose.
        self.urgent = True  # Whether something waits that should not wait for the next update.
        self._received = False  # Whether a packet has come since the last flush, which may need an answer.
        self.bytes_sent = 0

    @classmethod
    def dial(cls, invite: Invite, udp: Udp, now: float) -> Self:
        # No certificate authority signs a game's certificate, so its fingerprint is checked instead, before anything is
        # sent.
        options = configuration(is_client=True, verify_mode=ssl.CERT_NONE, migrate_to_preferred_address=False)
        self = cls(QuicConnection(configuration=options), udp, (invite.host, invite.port), now, MAX_SERVER_MESSAGE)
        self._fingerprint = invite.fingerprint
        self._quic.connect(self.address, now)
        return self

    @property
    def backlog(self) -> int:
        """Bytes of the stream that are not yet acknowledged."""
        stream = self._quic._streams.get(_STREAM)
        return len(stream.sender._buffer) if stream else 0

    @property
    def congested(self) -> bool:
        """Whether datagrams are still waiting to go, so that more would only grow stale behind them."""
        return bool(self._quic._datagrams_pending)

    @property
    def round_trip(self) -> float:
        return self._quic._loss._rtt_smoothed

    def receive(self, packet: bytes, now: float) -> tuple[list[bytes], list[bytes]]:
        """Process a packet, and return the messages and the datagrams that it completes."""
        messages: list[bytes] = []
        datagrams: list[bytes] = []
        try:
            self._quic.receive_datagram(packet, self.address, now)
            # aioquic reports the reason only after a delay, during which nothing more can arrive.
            if self._quic.is_closing():
                self._quic.handle_timer(float("inf"))
        except Exception as error:  # Any error that untrusted bytes cause in the library ends only this connection.
            raise ProtocolError(f"A packet could not be read ({type(error).__name__}).") from error
        self.urgent, self._received = self.urgent or not self.secure, True
        while event := self._quic.next_event():
            if type(event) is events.DatagramFrameReceived and self.secure:
                datagrams.append(event.data)
            elif type(event) is events.StreamDataReceived and event.stream_id == _STREAM and not event.end_stream:
                self._split(event.data, messages)
            elif isinstance(event, _STREAM_TROUBLE):
                raise ProtocolError("A stream was opened or ended out of turn.")
            elif type(event) is events.HandshakeCompleted:
                self._check_certificate(event.peer_certificates)
            elif type(event) is events.ConnectionTerminated:
                self.final = event.error_code == _FINAL and self.secure
                self.ended = printable(event.reason_phrase) or "The connection was closed."
        if messages or datagrams:
            self.heard_at = now
        return messages, datagrams

    def _check_certificate(self, chain: list[Any]) -> None:
        if self._fingerprint is not None and not (chain and fingerprint(chain[0]) == self._fingerprint):
            raise ProtocolError("The server's certificate does not have the invite's fingerprint. Get a new invite.")
        self.secure = True

    def _split(self, data: bytes, messages: list[bytes]) -> None:
        if not self.secure:
            raise ProtocolError("A message came before the handshake had ended.")
        partial = self._partial
        partial += data
        while partial:
            if partial[0] < 0x80:
                size, start = partial[0], 1
            elif min(head := bytes(partial[:_LONGEST_LENGTH])) < 0x80:
                size, start = (reader := Reader(head)).varint(), reader.at
            elif len(head) < _LONGEST_LENGTH:
                break
            else:
                size = start = 2 ** (7 * _LONGEST_LENGTH)
            if size > self._largest_message:
                raise ProtocolError(f"A message is too long: the limit is {self._largest_message:,} bytes.")
            if len(partial) < start + size:
                break
            messages.append(bytes(partial[start : start + size]))
            del partial[: start + size]

    def send(self, message: bytes) -> None:
        self.send_framed(framed(message))

    def send_framed(self, messages: bytes) -> None:
        self._send(self._quic.send_stream_data, _STREAM, messages)
        self.urgent = True

    def send_datagram(self, data: bytes) -> None:
        self._send(self._quic.send_datagram_frame, data)
        self.urgent = True

    def _send(self, function: Any, *arguments: object) -> None:
        try:
            function(*arguments)
        except Exception as error:  # The other side has refused datagrams, or stopped the stream.
            self._fail(error)

    def flush(self, now: float) -> None:
        try:
            if (due := self._quic.get_timer()) is not None and due <= now:
                self._quic.handle_timer(now)
            elif not (self.urgent or self._received or self.backlog):
                return
            self._received = False
            packets = self._quic.datagrams_to_send(now)
        except Exception as error:
            self._fail(error)
            return
        for packet, _ in packets:
            self._udp.send(packet, self.address, now)  # Never to another address, whatever the other side suggests.
            self.bytes_sent += len(packet) + _HEADERS
        self.urgent = self.congested or not self.secure

    def _fail(self, error: Exception) -> None:
        _log.debug("The connection to %s failed.", self.address, exc_info=error)
        self.ended = self.ended or f"The connection failed ({type(error).__name__})."

    def close(self, reason: str, now: float, *, final: bool = True) -> None:
        """Close the connection. Pending data is sent first, but is not retransmitted if it is lost."""
        self.flush(now)
        self._quic.close(_FINAL if final else 0, reason_phrase=printable(reason))
        self.urgent = True
        self.flush(now)
        self.ended = self.ended or reason


def framed(message: bytes) -> bytes:
    write_varint(out := bytearray(), len(message))
    return bytes(out + message)


def fingerprint(certificate: Any) -> bytes:
    return hashlib.sha256(certificate.public_bytes(Encoding.DER)).digest()


def printable(text: str) -> str:
    """Text from the other side, made safe for a log or a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_REASON])
