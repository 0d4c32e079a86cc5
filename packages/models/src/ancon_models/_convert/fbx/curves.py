"""The animation curves of an FBX file."""

import numpy as np

from ancon import AnyArray
from ancon_models._convert.fbx.document import Item

_CONSTANT, _CUBIC, _GIVEN, _CLAMPED = 0x2, 0x8, 0x400, 0x4000  # A key's flags.
_TAKES_NEXT = 0x100  # On a constant key.
_WEIGHTED = (0x1000000, 0x2000000)  # Its own tangent, and the next key's.
_BESIDE_A_STEP = 1e-4  # Seconds.


class Curve:
    """One number over time. Between two keys it is constant, straight or a Bezier curve."""

    def __init__(self, item: Item, ticks: int) -> None:
        record = item.record
        self.times = record.array("KeyTime") / ticks
        self._values = record.array("KeyValueFloat").astype(np.float64)
        # Runs of keys share their flags and four more words: two slopes, two packed weights, and one unused.
        flags, runs, words = (record.array(f"KeyAttr{name}") for name in ("Flags", "RefCount", "DataFloat"))
        words = words.astype("<f4" if words.dtype.kind == "f" else "<u4").reshape(-1, 4)  # Text files give the bits.
        if not (len(flags) == len(runs) == len(words) and runs.sum() == len(self.times)):
            flags, runs, words = np.zeros(1), np.array([len(self.times)]), np.zeros((1, 4), "<u4")
        flags, words = flags.astype(np.int64).repeat(runs), words.repeat(runs, axis=0)[:-1]
        self._flags, self._spans = flags[:-1], np.diff(self.times)
        guesses, free = self._guessed_slopes(flags), (flags & _GIVEN) == 0
        stored = words.view("<f4")[:, :2].astype(np.float64)
        self._slopes = np.where(np.c_[free[:-1], free[1:]], np.c_[guesses[:-1], guesses[1:]], stored)
        self._weights = np.where(self._flags[:, None] & _WEIGHTED, words.view("<u2")[:, 4:6] / 9999, 1 / 3).clip(0, 1)
        unsure = free & (guesses != 0)
        self.longest_guess = float(self._spans[(self._flags & _CUBIC > 0) & (unsure[:-1] | unsure[1:])].max(initial=0))
        """The longest interval between two keys whose shape depends on an estimated slope."""

    def _guessed_slopes(self, flags: AnyArray) -> AnyArray:
        """The file holds no slope for an automatic tangent, so it is estimated from the neighbours."""
        if len(self.times) < 2:
            return np.zeros(len(self.times))
        sides = np.diff(self._values) / np.maximum(self._spans, 1e-9)
        across = (self._values[2:] - self._values[:-2]) / np.maximum(self.times[2:] - self.times[:-2], 1e-9)
        limits = np.where(sides[:-1] * sides[1:] > 0, 3 * np.minimum(np.abs(sides[:-1]), np.abs(sides[1:])), 0)
        loose = np.r_[sides[0], across, sides[-1]]
        clamped: AnyArray = np.r_[flags[:-1], flags[-2]] & _CLAMPED  # The last key's flags describe what follows it.
        return np.where(clamped, np.pad(across.clip(-limits, limits), 1), loose)

    def knots(self) -> AnyArray:
        """The times that a sampling must include: every key, and the moments beside each jump."""
        jumps = (self._flags & _CONSTANT > 0) & (np.diff(self._values) != 0)
        before, after = self.times[1:][jumps] - _BESIDE_A_STEP, self.times[:-1][jumps] + _BESIDE_A_STEP
        return np.concatenate((self.times, before, after))

    def at(self, times: AnyArray) -> AnyArray:
        if len(self.times) < 2:
            return np.full(len(times), self._values[0])
        key = (self.times.searchsorted(times + 1e-6, "right") - 1).clip(0, len(self._spans) - 1)
        start, end, span, flags = self._values[key], self._values[key + 1], self._spans[key], self._flags[key]
        u = ((times - self.times[key]) / np.maximum(span, 1e-9)).clip(0, 1)
        (slope_out, slope_in), (weight_out, weight_in) = self._slopes[key].T, self._weights[key].T
        along = u if np.allclose(self._weights, 1 / 3, atol=1e-3) else _solved(weight_out, 1 - weight_in, u)
        curved = _bezier(start, start + slope_out * weight_out * span, end - slope_in * weight_in * span, end, along)
        held = np.where(((u + 1e-6 / np.maximum(span, 1e-9) >= 1) | (flags & _TAKES_NEXT > 0) & (u > 0)), end, start)
        values: AnyArray = np.where(flags & _CUBIC, curved, start + (end - start) * u)
        return np.where(flags & _CONSTANT, held, values)


def _bezier(a: AnyArray | float, b: AnyArray, c: AnyArray, d: AnyArray | float, t: AnyArray) -> AnyArray:
    result: AnyArray = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
    return result


def _solved(first: AnyArray, second: AnyArray, u: AnyArray) -> AnyArray:
    """Where a Bezier curve from 0 to 1 with these handles reaches `u`, by bisection."""
    t = np.full(len(u), 0.5)
    for halving in range(2, 26):
        t += np.where(_bezier(0, first, second, 1, t) < u, 1, -1) * 0.5**halving
    return t
