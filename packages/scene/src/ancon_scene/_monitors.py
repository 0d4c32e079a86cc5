"""The desktop's screens."""

from typing import NamedTuple

from ancon import check
from ancon_scene._assets.images import MAX_SIDE


class VideoMode(NamedTuple):
    """A resolution and refresh rate of a monitor. As a string, it is a label for a menu."""

    width: int
    """In pixels."""
    height: int
    """In pixels."""
    refresh_rate: int
    """In hertz, or 0 where the desktop does not say."""

    def __str__(self) -> str:
        size = f"{self.width} \N{MULTIPLICATION SIGN} {self.height}"
        return f"{size}, {self.refresh_rate} Hz" if self.refresh_rate else size


class Monitor(NamedTuple):
    """An entry of `Display.monitors`, as it was when that was read."""

    name: str
    """What its driver calls it. Two of one model may have the same."""
    position: tuple[int, int]
    """The position of its top left corner on the desktop."""
    scale: float
    """How much the desktop enlarges interfaces on it."""
    mode: VideoMode
    """Its current video mode."""
    modes: tuple[VideoMode, ...]
    """Those that it offers: the largest first, and of one size the fastest."""


def check_video_mode(value: object, what: str) -> VideoMode:
    width, height, rate = check.array(value, f"{what}, as (width, height, refresh rate),", (3,), int).tolist()
    width, height = (check.integer(side, f"Each side of {what}", least=1, most=MAX_SIDE) for side in (width, height))
    return VideoMode(width, height, check.integer(rate, f"The refresh rate of {what}", least=0, most=10_000))
