"""The numbers of every animator and every playing clip in an app."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ancon import AnyArray, ColumnStore, Rows, column
from ancon_models._animation.timing import advance_clips, due_clips

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator  # noqa: F401
    from ancon_models._animation.state import ClipState  # noqa: F401

_T = TypeVar("_T")
DORMANT = 1e-30  # The weight of a blend space's clip that does not contribute. It stays in phase, and is not sampled.
_TIMED = (
    *("animator", "source", "target", "progress", "fade_rate", "rate", "layer_speed", "loop", "length"),
    *("time", "before"),
    *("time", "ahead", "behind"),
)


class CellTable(ColumnStore[_T]):
    def __init__(self) -> None:
        self.cells = SimpleNamespace()
        """A memoryview of each column, through which a script's call reads or writes one row with no NumPy."""
        self.version = 0
        """Advances when a row is given to another owner, rig, clip or mask."""
        super().__init__()

    def on_resize(self) -> None:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        vars(self.cells).update({name: array.data for name, array in arrays.items()})


class AnimatorTable(CellTable["Animator"]):
    enabled: AnyArray = column(np.bool_)
    """Whether it is enabled, on an active entity."""
    driving: AnyArray = column(np.bool_)
    """Whether it has a clip, or has just stopped and must still write the rest pose."""
    running: AnyArray = column(np.bool_, fill=None)
    speed: AnyArray = column(np.float64, fill=None)
    rig: Rows = column(np.int64, fill=None)
    """The `id` of its rig, to sort by."""
    edits: AnyArray = column(np.int64, fill=None)
    """Counts the changes to what it plays, other than to weights and speeds."""


class StateTable(CellTable["ClipState"]):
    """A row for each clip that plays on a layer."""

    animator: Rows = column(np.intp, fill=None)
    layer: Rows = column(np.intp, fill=None)
    """Twice the index of its layer, and 1 more if that is additive."""
    order: Rows = column(np.int64, fill=None)
    """Clips are mixed in the order in which they started."""
    clip: Rows = column(np.intp, fill=None)
    mask: Rows = column(np.intp, fill=None)
    length: AnyArray = column(np.float64, fill=None)
    loop: AnyArray = column(np.bool_, fill=None)
    time: AnyArray = column(np.float64, fill=None)
    """In seconds. It counts on past the end of a loop."""
    before: AnyArray = column(np.float64, fill=None)
    """The time a frame ago."""
    fresh: AnyArray = column(np.bool_, fill=None)
    """Whether it has not yet moved from the time that it started at or jumped to."""
    rate: AnyArray = column(np.float64, fill=None)
    """Multiplies the animator's speed, to keep a blend in step. The clip's own `speed` is in it."""
    speed: AnyArray = column(np.float64, fill=None)
    layer_speed: AnyArray = column(np.float64, fill=None)
    ahead: AnyArray = column(np.float64, fill=None)
    behind: AnyArray = column(np.float64, fill=None)
    """Between `behind` and `ahead` there is no event or end, so no Python runs for it."""
    source: AnyArray = column(np.float64)
    target: AnyArray = column(np.float64)
    progress: AnyArray = column(np.float64, fill=None)
    """Its weight goes from `source` to `target` as this goes to 1."""
    fade_rate: AnyArray = column(np.float64, fill=None)
    """Progress per second."""
    layer_weight: AnyArray = column(np.float64, fill=None)
    _views_of: int
    _views: list[AnyArray]

    def weights(self) -> AnyArray:
        progress = self.progress[: self.count]
        weights: AnyArray = self.source[: self.count] * (1 - progress) + self.target[: self.count] * progress
        return weights

    def playing(self) -> AnyArray:
        """Whether each shows, or is about to."""
        count = self.count
        playing: AnyArray = self.source[:count] * (1 - self.progress[:count]) + self.target[:count] > 0
        return playing

    def advance(self, seconds: AnyArray, speeds: AnyArray) -> tuple[AnyArray, AnyArray]:
        """`advance_clips`."""
        return advance_clips(seconds, speeds, *self._used()[:-3])

    def due(self, steps: AnyArray) -> Rows:
        """The clips that `steps` may have taken to an event or an end."""
        rows: Rows = due_clips(steps, *self._used()[-3:]).nonzero()[0]
        return rows

    def _used(self) -> list[AnyArray]:
        """The rows in use of the columns that those two take."""
        if self._views_of != self.count:
            self._views_of, self._views = self.count, [getattr(self, name)[: self.count] for name in _TIMED]
        return self._views

    def on_resize(self) -> None:
        super().on_resize()
        self._views_of = -1
