"""Arithmetic on the times of every playing clip. The arrays are the columns of `StateTable` that have those names."""

import numpy as np

from ancon import AnyArray, Floats, Rows, kernel

_SLACK = 1e-6  # Seconds. Keys are float32, so one "at" 0.1 lies just after it.
_FADED = 1 - 1e-9  # Fifteen frames of 1/60 are a quarter of a second.


@kernel.twin
def advance_clips(
    seconds: AnyArray,
    speeds: AnyArray,
    animator: Rows,
    source: AnyArray,
    target: AnyArray,
    progress: AnyArray,
    fade_rate: AnyArray,
    rate: AnyArray,
    layer_speed: AnyArray,
    loop: AnyArray,
    length: AnyArray,
    time: AnyArray,
    before: AnyArray,
) -> tuple[AnyArray, AnyArray]:
    """Move clips and fades on, given each animator's `seconds` and speed.

    Returns each clip's step in seconds, which an end may have cut short, and whether any clip of each animator changed.
    """
    moving, seconds = np.zeros(len(seconds), np.bool_), seconds.take(animator) * (source * (1 - progress) + target > 0)
    steps = seconds * speeds.take(animator) * rate * layer_speed
    before[:] = time
    time += steps
    if 0 in loop.tobytes():
        np.copyto(time, np.minimum(np.maximum(time, 0), length), where=~loop)
    changed = time != before
    if np.count_nonzero(fading := progress < 1):
        progress += seconds * fade_rate * fading
        progress[progress > _FADED] = 1
        changed |= fading & (seconds > 0)
    moving[animator[changed]] = True
    return steps, moving


@kernel.twin
def due_clips(steps: AnyArray, time: AnyArray, ahead: AnyArray, behind: AnyArray) -> AnyArray:
    """Whether `steps` may have taken each to an event or an end."""
    due: AnyArray = ((steps > 0) & (time >= ahead)) | ((steps < 0) & (time <= behind))
    return due


@kernel.twin
def locate_pieces(
    rows: Rows,
    clip: Rows,
    time: AnyArray,
    length: AnyArray,
    weights: AnyArray,
    keys: AnyArray,
    starts: AnyArray,
    rates: AnyArray,
) -> tuple[Rows, Floats]:
    """The piece of a rig's timeline that each of `rows` is in, and (rows, 1, 2): its weight, and that times its
    progress through the piece. The last three arrays have an item for each piece.
    """
    time, length, weights = time.take(rows), length.take(rows), weights.take(rows)
    seconds = np.where(time == length, time, time % np.maximum(length, 1e-30))
    places = 2 * clip.take(rows) + np.minimum((seconds + _SLACK) / np.maximum(length, _SLACK), 1)
    pieces = keys.searchsorted(places, "right") - 1
    factors = np.empty((len(pieces), 1, 2), np.float32)
    factors[:, 0, 0] = weights
    factors[:, 0, 1] = weights * np.maximum((seconds - starts.take(pieces)) * rates.take(pieces), 0)
    return pieces, factors
