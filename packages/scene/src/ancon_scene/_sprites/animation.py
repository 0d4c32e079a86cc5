"""Frame animation."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ancon import ArgumentError, Asset, check
from ancon_scene._assets.texture import Texture
from ancon_scene._drawing.sprites import Sprite

SLACK = 1e-6  # Seconds. Six steps of 1/60 sum to a little under 0.1, and must still reach the frame that starts there.
MIDDLE = (0.5, 0.5)


class SpriteAnimation(Asset):
    """Sprites that are shown one after another. It never changes, and any number of renderers can share it.

    Args:
        frames: Often a slice of `Sprite.grid()`. A whole texture has its pivot in the middle.
        fps: Frames a second.
        durations: Seconds for each frame, in place of `fps`.
        loop: Whether it starts again. If not, it stays on its last frame.
    """

    __slots__ = ("_durations", "_ends", "_frames", "_loop")

    def __init__(
        self,
        frames: Sequence[Sprite | Texture],
        fps: float = 10,
        *,
        durations: Sequence[float] | None = None,
        loop: bool = True,
    ) -> None:
        if not isinstance(frames, Sequence) or not frames:
            raise ArgumentError(f"An animation needs a list of one or more sprites, not {frames!r}. See Sprite.grid().")
        self._frames = tuple(
            Sprite(frame, pivot=MIDDLE) if isinstance(frame, Texture) else check.instance(frame, "Each frame", Sprite)
            for frame in frames
        )
        if durations is None:
            durations = [1 / check.number(fps, "fps", least=1e-4, most=1e4)] * len(frames)
        seconds = check.array(durations, "The durations, one for each frame,", (len(frames),), float).tolist()
        self._durations = tuple(check.number(each, "Each duration", least=1e-4, most=1e4) for each in seconds)
        self._ends = tuple(accumulate(self._durations))
        self._loop = check.flag(loop, "loop")

    def __repr__(self) -> str:
        return f"<SpriteAnimation: {len(self._frames)} frames, {self.duration:g} s>"

    @property
    def frames(self) -> tuple[Sprite, ...]:
        """In order."""
        return self._frames

    @property
    def durations(self) -> tuple[float, ...]:
        """Seconds for each frame."""
        return self._durations

    @property
    def duration(self) -> float:
        """Seconds for all of them."""
        return self._ends[-1]

    @property
    def loop(self) -> bool:
        """Whether it starts again."""
        return self._loop

    def frame_at(self, seconds: float) -> int:
        """The index of the frame that shows so long after the start."""
        seconds = check.number(seconds, "The time", least=0) + SLACK
        return min(bisect_right(self._ends, seconds % self._ends[-1] if self._loop else seconds), len(self._ends) - 1)
