"""What the solver adds to `PhysicsSettings`."""

from dataclasses import dataclass
from typing import Literal

from ancon import check


@dataclass(frozen=True, kw_only=True)
class XpbdSettings:
    """Give one to `App(settings=[...])`, beside `PhysicsSettings(solver="xpbd")`."""

    substeps: int = 6
    """Substeps per fixed step, from 1 to 1,000. Twice as many make contacts and joints four times as stiff."""
    precision: Literal["float32", "float64"] = "float64"
    """The precision of the bodies' state. Contacts and arithmetic are float64 either way."""
    planar: bool = False
    """For 2D games: every body keeps its Z, and turns only about Z."""
    length_scale: float = 1.0
    """How many of the game's units make a metre, from 1e-6 to 1e6. It scales thresholds, and not gravity."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "substeps", check.integer(self.substeps, "substeps", least=1, most=1000))
        check.choice(self.precision, "precision", ("float32", "float64"))
        object.__setattr__(self, "planar", check.flag(self.planar, "planar"))
        object.__setattr__(self, "length_scale", check.number(self.length_scale, "length_scale", least=1e-6, most=1e6))
