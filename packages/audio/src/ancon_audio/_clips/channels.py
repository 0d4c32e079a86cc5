"""Downmixing any number of channels to stereo."""

import math

import numpy as np

from ancon import Floats

_HALF_POWER = math.sqrt(0.5)
# What each speaker gives to the left and the right. Low-frequency effects are dropped, as is usual in a downmix.
_SHARES = {
    "L": (1, 0),
    "R": (0, 1),
    "C": (_HALF_POWER, _HALF_POWER),
    "LFE": (0, 0),
    "Ls": (_HALF_POWER, 0),
    "Rs": (0, _HALF_POWER),
    "Cs": (0.5, 0.5),
}
_WAV_ORDER = {3: "L R C", 4: "L R Ls Rs", 5: "L R C Ls Rs", 6: "L R C LFE Ls Rs", 7: "L R C LFE Cs Ls Rs"}
_OGG_ORDER = {3: "L C R", 4: "L R Ls Rs", 5: "L C R Ls Rs", 6: "L C R Ls Rs LFE", 7: "L C R Ls Rs Cs LFE"}
_WAV_ORDER[8], _OGG_ORDER[8] = "L R C LFE Ls Rs Ls Rs", "L C R Ls Rs Ls Rs LFE"


def to_stereo(samples: Floats, *, ogg_order: bool) -> Floats:
    """(frames, channels) as (frames, 2). The result may be a view."""
    frames, channels = samples.shape
    if channels <= 2:
        return np.broadcast_to(samples, (frames, 2))
    if layout := (_OGG_ORDER if ogg_order else _WAV_ORDER).get(channels):
        shares = np.array([_SHARES[speaker] for speaker in layout.split()], np.float32)
    else:  # There is no standard layout, so every channel goes to both sides.
        shares = np.full((channels, 2), 1 / channels, np.float32)
    stereo: Floats = np.einsum("fc,cs->fs", samples, shares)  # Not @, which would wake BLAS's threads.
    return stereo
