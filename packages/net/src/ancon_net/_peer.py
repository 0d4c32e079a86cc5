"""A player, as the server knows them."""

from collections.abc import Callable
from typing import Self

from ancon import Entity, Vec3Like, check, vec3


class Peer:
    """Made by the server for each player. It stays the same object when they reconnect."""

    __slots__ = ("_focus", "_kick", "address", "bytes_sent", "connected", "data", "id", "name", "reason", "round_trip")

    def __init__(self, id: int, name: str, data: str, address: str | None, kick: Callable[["Peer", str], None]) -> None:
        self.id = id
        """A number from 1, which `Replicated.owner` holds. No later player gets the same."""
        self.name = name
        """What they gave to `join`, with unprintable characters as spaces. Anyone may give any name."""
        self.data = data
        """The other text that they gave, such as a password, unchecked."""
        self.address = address
        """Their IP address, or None for the host."""
        self.connected = False
        """False while the server waits for them to reconnect, and after they have left."""
        self.reason: str | None = None
        """Why they left, once they have."""
        self.round_trip = 0.0
        """The smoothed round-trip time, in seconds."""
        self.bytes_sent = 0
        """The bytes sent to them, including the headers of QUIC, UDP and IP."""
        self._focus: Entity | vec3 | None = None
        self._kick = kick

    def __repr__(self) -> str:
        return f"<Peer {self.id} {self.name!r}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def focus(self) -> Entity | vec3 | None:
        """The entity or point at the centre of their range of interest. With None, the oldest entity that they own."""
        return self._focus

    @focus.setter
    def focus(self, value: Entity | Vec3Like | None) -> None:
        self._focus = value if isinstance(value, Entity | None) else check.vec3(value, "A peer's focus")

    def kick(self, reason: str = "The server removed this player.") -> None:
        """End their connection, and tell them why. They can join again with the invite, unless `accept` refuses."""
        self._kick(self, check.text(reason, "The reason"))
