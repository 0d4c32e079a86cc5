"""An animator's `play` and related methods, which forward to its first layer."""

from collections.abc import Mapping

from ancon import Component, StateError
from ancon_models._animation.layer import AnimationLayer

NO_MODEL = "This Animator has no model. Use it while it is on an entity with a ModelInstance."


class FirstLayerControls(Component):
    __slots__ = ("_layers",)
    _layers: list[AnimationLayer]  # Empty while it has no model.

    @property
    def _base(self) -> AnimationLayer:
        if not self._layers:
            raise StateError(NO_MODEL)
        return self._layers[0]

    def play(self, name: str, *, loop: bool = True) -> None:
        """Cut to a clip's start, or to its end if the speed is negative."""
        self._base.play(name, loop=loop)

    def play_at(
        self, name: str, *, seconds: float | None = None, ticks: float | None = None, loop: bool = True
    ) -> None:
        """Cut to a clip, part of the way in."""
        self._base.play_at(name, seconds=seconds, ticks=ticks, loop=loop)

    def cross_fade(self, name: str, seconds: float = 0.25, *, loop: bool = True, restart: bool = False) -> None:
        """Fade to a clip from whatever shows now. A clip that already plays alone continues, to its end if not `loop`.

        With `restart`, the fade is always to the clip's start, even from the same clip.
        """
        self._base.cross_fade(name, seconds, loop=loop, restart=restart)

    def blend(self, weights: Mapping[str, float], *, fade: float = 0.0) -> None:
        """Loop several clips at once, in step. The weights are scaled to sum to 1, and reached over `fade` seconds."""
        self._base.blend(weights, fade=fade)

    def stop(self, *, fade: float = 0.0) -> None:
        """Go back to the rest pose over `fade` seconds, and then leave the nodes alone."""
        self._base.stop(fade=fade)

    @property
    def current(self) -> str | None:
        """The clip last asked for, or the heaviest of a blend; None once stopped."""
        return self._base.current

    @property
    def finished(self) -> bool:
        """Whether `current` plays once and has reached its end, where it holds."""
        return self._base.finished

    @property
    def weights(self) -> dict[str, float]:
        """Each clip's current weight in the pose."""
        return self._base.weights

    @property
    def time(self) -> float:
        """Seconds into `current`. Assigning jumps, and sends none of the events in between."""
        return self._base.time

    @time.setter
    def time(self, seconds: float) -> None:
        self._base.time = seconds

    @property
    def normalized_time(self) -> float:
        """`time` as a fraction of the clip, from 0 to 1."""
        return self._base.normalized_time

    @normalized_time.setter
    def normalized_time(self, fraction: float) -> None:
        self._base.normalized_time = fraction
