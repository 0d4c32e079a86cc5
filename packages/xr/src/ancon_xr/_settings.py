"""What a game may choose about XR."""

from dataclasses import dataclass

from ancon import check


@dataclass(frozen=True, slots=True, kw_only=True)
class XrSettings:
    """Give one to `App(settings=[...])`."""

    timeout: float = 20.0
    """Seconds that a session may take to give its first valid views."""
    resolution_scale: float = 1.0
    """Multiplies the width and height that the runtime recommends for each eye: 0.1 to 4."""

    def __post_init__(self) -> None:
        check.number(self.timeout, "XrSettings.timeout", above=0)
        check.number(self.resolution_scale, "XrSettings.resolution_scale", least=0.1, most=4)
