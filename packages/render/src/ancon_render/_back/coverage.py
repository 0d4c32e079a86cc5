"""Keeps a cut-out's coverage with distance.

Mipmaps average alpha, so thin blades fall below any cutoff and small holes fill in. For each level and each cutoff,
a table gives the threshold that keeps as much as the full picture does. A regular fence averages to one grey that no
threshold can split, so a level that has lost the picture's contrast is also dithered. `standard.frag` reads the table.
"""

from functools import cache

import numpy as np

from ancon import AnyArray, Floats

_SAMPLES = 8192
_CUTOFFS = np.linspace(0, 1, 256, dtype=np.float32)
_TOLERANCE = 0.03  # Of the covered or the open part. Within this, a cutoff is left as it is.
_MOST_DITHER = 0.6
_DRIFT = 0.02
# After this many updates the texture is treated as a video, whose table is kept until its coverage drifts.
_EXACT_UPDATES = 4


class Coverage:
    def __init__(self) -> None:
        self.table: Floats = np.zeros((0, len(_CUTOFFS), 2), np.float32)
        """By level and cutoff: the threshold, and the dither's strength."""
        self._holes: AnyArray = np.zeros(len(_CUTOFFS))  # By cutoff: the fraction of the full picture that is below it.
        self._updates = 0

    def measure(self, pixels: AnyArray, levels: int, *, smooth: bool) -> None:
        """`pixels` is (height, width, 4). `smooth` says whether texels blend when it is shrunk."""
        alpha, unit = pixels[..., 3], 1 / 255 if pixels.dtype == np.uint8 else 1.0
        full = np.sort(_sampled(alpha, smooth=False) * np.float32(unit))
        holes = full.searchsorted(_CUTOFFS - 1e-6) / _SAMPLES
        self._updates += 1
        if self._updates > _EXACT_UPDATES and len(self.table) == levels and abs(holes - self._holes).max() < _DRIFT:
            return
        self._holes, self.table = holes, np.zeros((levels, len(_CUTOFFS), 2), np.float32)
        self.table[0, :, 0] = _CUTOFFS
        slack = _TOLERANCE * np.minimum(holes, 1 - holes)
        fewest, most = (np.rint((holes + each) * _SAMPLES).astype(np.intp) for each in (-slack, slack))
        for row in self.table[1:]:
            alpha = _halved(alpha)
            values = (_sampled(alpha, smooth=smooth) * np.float32(unit)).clip(0, 1)
            dither = _MOST_DITHER * max(1 - values.var() / max(full.var(), 1e-3), 0) ** 2 * min(full.var() * 50, 1)
            values += dither * 4 * values * (1 - values) * (_sequence()[2] - 0.5)
            ranked = np.concatenate(([-1], np.sort(values), [2]))
            row[:, 0], row[:, 1] = _CUTOFFS.clip(ranked[fewest] + 1e-4, ranked[most + 1]), dither


@cache
def _sequence() -> Floats:
    """(3, n) numbers from 0 to 1, evenly spread: across, down, and for the dither."""
    steps = 1.2207440846 ** -np.arange(1.0, 4.0)
    result: Floats = (steps[:, None] * np.arange(1, _SAMPLES + 1) % 1).astype(np.float32)
    return result


def _halved(alpha: AnyArray) -> AnyArray:
    for _ in range(2):  # Once along each axis.
        if (end := len(alpha) // 2 * 2) > 0:
            alpha = np.add(alpha[0:end:2], alpha[1:end:2], dtype=np.float32) * np.float32(0.5)
        alpha = alpha.T
    return alpha


def _sampled(alpha: AnyArray, *, smooth: bool) -> AnyArray:
    (height, width), (across, down, _) = alpha.shape, _sequence()
    if not smooth:
        return alpha[(down * height).astype(np.intp) % height, (across * width).astype(np.intp) % width]  # type: ignore[no-any-return]
    (left, x), (top, y) = np.divmod(across * width - 0.5, 1), np.divmod(down * height - 0.5, 1)
    columns, rows = ((left.astype(np.intp) + by) % width for by in (0, 1)), top.astype(np.intp)
    first, second = (alpha[rows % height, at] * (1 - y) + alpha[(rows + 1) % height, at] * y for at in columns)
    return first * (1 - x) + second * x  # type: ignore[no-any-return]
