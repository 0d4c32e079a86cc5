"""What a game chooses before it hosts or joins."""

from dataclasses import dataclass

from ancon import check


@dataclass(frozen=True, kw_only=True)
class NetSettings:
    """Give one to `App(settings=[...])`. Times are in seconds."""

    version: str = ""
    """The game's name and version, in any form. A server refuses a client that has another."""
    max_players: int = 32
    """The most players, from 1 to 1,024. A host who plays counts, as do those who may yet reconnect."""
    update_rate: float = 30.0
    """How many updates a server sends each second: 1 to 120. It sends at most one a frame."""
    bandwidth: int = 131_072
    """The bytes that a server sends to one client each second, at most."""
    interest_radius: float | None = None
    """Metres from a player's `focus` within which entities are sent. With None, all are."""
    interpolation_delay: float = 0.1
    """How far behind the newest update a client shows poses. Three updates hide two losses. At most 0.5."""
    max_rewind: float = 0.5
    """The furthest back that `Network.rewind` goes, whatever a client claims to have seen."""
    timeout: float = 5.0
    """The silence after which a connection counts as lost."""
    reconnect_seconds: float = 15.0
    """How long a client then tries to reconnect, and a server keeps its place."""

    def __post_init__(self) -> None:
        check.integer(len(check.text(self.version, "NetSettings.version")), "The length of the version", most=256)
        check.integer(self.max_players, "NetSettings.max_players", least=1, most=1024)
        check.number(self.update_rate, "NetSettings.update_rate", least=1, most=120)
        check.integer(self.bandwidth, "NetSettings.bandwidth", least=2048)
        check.optional(check.number)(self.interest_radius, "NetSettings.interest_radius", above=0)
        check.number(self.interpolation_delay, "NetSettings.interpolation_delay", least=0, most=0.5)
        check.number(self.max_rewind, "NetSettings.max_rewind", least=0, most=1)
        check.number(self.timeout, "NetSettings.timeout", least=1, most=3600)
        check.number(self.reconnect_seconds, "NetSettings.reconnect_seconds", least=0)
