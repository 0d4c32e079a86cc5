"""The numbers of every animator and every playing clip in an app."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ancon import AnyArray, ColumnStore, Rows, column

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator  # noqa: F401
    from ancon_models._animation.state import ClipState  # noqa: F401

_T = TypeVar("_T")
DORMANT = 1e-30  # The weight of a blend space's clip that does not contribute. It stays in phase, and is not sampled.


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
        """Move clips and fades on, given each animator's seconds and speed.

        Returns each clip's step in seconds, which an end may have cut short, and whether its time or weight changed.
        """
        count = self.count
        owners, time, before = self.animator[:count], self.time[:count], self.before[:count]
        seconds = seconds.take(owners) * self.playing()
        steps = seconds * speeds.take(owners) * self.rate[:count] * self.layer_speed[:count]
        before[:] = time
        time += steps
        if 0 in (loop := self.loop[:count]).tobytes():
            np.copyto(time, np.minimum(np.maximum(time, 0), self.length[:count]), where=~loop)
        changed, progress = time != before, self.progress[:count]
        if np.count_nonzero(fading := progress < 1):
            fading &= seconds > 0
            progress += seconds * self.fade_rate[:count]
            progress[progress > 1 - 1e-9] = 1  # Fifteen frames of 1/60 are a quarter of a second.
            changed |= fading
        return steps, changed

    def due(self, steps: AnyArray) -> Rows:
        """The clips that `steps` may have taken to an event or an end."""
        count = self.count
        time = self.time[:count]
        due = ((steps > 0) & (time >= self.ahead[:count])) | ((steps < 0) & (time <= self.behind[:count]))
        rows: Rows = due.nonzero()[0]
        return rows
