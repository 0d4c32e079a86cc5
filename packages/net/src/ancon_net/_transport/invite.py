"""The invite: a string by which a client finds a server, authenticates it, and is admitted."""

import ipaddress
import re
from typing import NamedTuple, Self

from ancon import ArgumentError, check

_FORM = re.compile(r"ancon://(?:\[([^\]]+)\]|([^:/]+)):([0-9]{1,5})/([0-9a-f]{64})/([0-9a-f]{32})", re.IGNORECASE)
IpAddress = ipaddress.IPv4Address | ipaddress.IPv6Address


class Invite(NamedTuple):
    host: str
    port: int
    # SHA-256 of the certificate. Anyone who connects can learn it, so it authenticates only the server.
    fingerprint: bytes
    key: bytes  # A secret, which authenticates the client.

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"ancon://{host}:{self.port}/{self.fingerprint.hex()}/{self.key.hex()}"

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _FORM.fullmatch(check.instance(text, "The invite", str).strip("\ufeff \t\r\n"))
        if found is None or not 0 < int(found[3]) < 2**16:
            raise ArgumentError(
                f"The invite that begins {text[:30]!r} is not of the form ancon://ADDRESS:PORT/FINGERPRINT/KEY. "
                "Give all of the text that host() returned."
            )
        host = reachable(found[1] or found[2], "The invite's address")
        return cls(str(host), int(found[3]), bytes.fromhex(found[4]), bytes.fromhex(found[5]))


def ip_address(text: str, what: str) -> IpAddress:
    """Names are not looked up, since that would stall the frame."""
    try:
        return ipaddress.ip_address("127.0.0.1" if check.instance(text, what, str) == "localhost" else text)
    except ValueError:
        raise ArgumentError(
            f"{what} must be an IP address such as '127.0.0.1', not {text!r:.60}. "
            "For a name, look it up first with socket.gethostbyname()."
        ) from None


def reachable(text: str, what: str) -> IpAddress:
    address = ip_address(text, what)
    if address.is_unspecified or address.is_multicast or str(address) == "255.255.255.255":
        raise ArgumentError(
            f"{what} is {text!r}, which is not one machine's. Give host() the one that players use, as public_address."
        )
    return address
