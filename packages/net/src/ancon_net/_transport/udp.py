"""A socket that never blocks."""

import socket
from contextlib import suppress
from typing import Any

from ancon_net._limits import PACKETS_PER_FRAME
from ancon_net._transport.simulator import DelayLine, LinkSimulator

_LARGEST_PACKET = 2048
_BUFFER = 2**21  # Bytes that the system may hold between two frames, if it allows so many.


class Udp:
    def __init__(self, host: str, port: int, *, listen: bool) -> None:
        """With `listen`, bind to that address. Otherwise, connect to it."""
        self.link: LinkSimulator | None = None
        self._inbound, self._outbound = DelayLine("in"), DelayLine("out")
        self._listens = listen
        self._socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.setblocking(False)
            with suppress(OSError):
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER)
            if listen and ":" in host:  # Otherwise "::" would take in IPv4 as well, on some systems.
                self._socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            (self._socket.bind if listen else self._socket.connect)((host, port))
            self.port: int = self._socket.getsockname()[1]
        except BaseException:
            self._socket.close()
            raise

    def receive(self, now: float) -> list[tuple[bytes, Any]]:
        self.release(now)
        packets = []
        for _ in range(PACKETS_PER_FRAME):
            try:
                packets.append(self._socket.recvfrom(_LARGEST_PACKET))
            except BlockingIOError:
                break
            # An ICMP error for an earlier packet, or an oversized one. A lost peer is detected by timeout.
            except OSError:
                continue
        if self.link is not None:
            for packet in packets:
                self._inbound.put(self.link, now, *packet)
            packets = []
        return self._inbound.take(now) + packets if self._inbound.held else packets

    def send(self, data: bytes, address: Any, now: float) -> None:
        if self.link is None:
            self._send(data, address)
        else:
            self._outbound.put(self.link, now, data, address)
            self.release(now)

    def release(self, now: float) -> None:
        for packet in self._outbound.take(now) if self._outbound.held else ():
            self._send(*packet)

    def _send(self, data: bytes, address: Any) -> None:
        with suppress(OSError):  # A full buffer or a dead route loses the packet, as a network may.
            _ = self._socket.sendto(data, address) if self._listens else self._socket.send(data)

    def take_over(self, old: "Udp") -> None:
        """Close `old`, and continue with its simulated link. Packets in flight are lost."""
        self.link, self._inbound, self._outbound = old.link, old._inbound, old._outbound
        self._inbound.held.clear()
        self._outbound.held.clear()
        old._socket.close()

    def close(self) -> None:
        self.release(float("inf"))
        self._socket.close()
