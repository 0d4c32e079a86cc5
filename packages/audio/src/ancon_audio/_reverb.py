"""Reverb settings."""

from dataclasses import dataclass
from typing import Self

from ancon import Saveable, check

# The ranges are those of OpenAL's reverb.
_RANGES = {"decay": (0.1, 20), "level": (0, 1), "damping": (0, 0.9), "pre_delay": (0, 0.3)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Reverb(Saveable):
    """Give one to a `Bus` or a `ReverbZone`; `dataclasses.replace` varies it."""

    decay: float = 1.5
    """Seconds in which the tail falls by 60 dB: 0.1 to 20."""
    level: float = 0.3
    """How much of it is added to the sound, from 0 to 1."""
    damping: float = 0.3
    """How much sooner high frequencies die away: from 0, as on tiles, to 0.9."""
    pre_delay: float = 0.01
    """Seconds before the first reflection, up to 0.3. A larger room has more."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            object.__setattr__(self, name, check.number(getattr(self, name), f"Reverb.{name}", least=least, most=most))

    @classmethod
    def room(cls) -> Self:
        """A furnished room."""
        return cls(decay=0.5, level=0.25, damping=0.5, pre_delay=0.003)

    @classmethod
    def hall(cls) -> Self:
        """A large hall of wood and plaster."""
        return cls(decay=2.2, level=0.3, damping=0.35, pre_delay=0.025)

    @classmethod
    def cave(cls) -> Self:
        """Bare rock all around."""
        return cls(decay=4.0, level=0.45, damping=0.1, pre_delay=0.02)


def blend(under: Reverb | None, over: Reverb | None, weight: float) -> Reverb | None:
    """Interpolate between reverbs. None is dry, so towards it only the level changes."""
    if weight >= 1 or under is over:
        return over
    first, second = under or over, over or under
    values = {name: getattr(first, name) * (1 - weight) + getattr(second, name) * weight for name in _RANGES}
    values["level"] = (under.level if under else 0) * (1 - weight) + (over.level if over else 0) * weight
    return Reverb(**{name: min(max(values[name], least), most) for name, (least, most) in _RANGES.items()})
