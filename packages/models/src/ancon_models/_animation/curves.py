"""Exact evaluation of tracks at any time, for baking. It never runs during a frame."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from ancon import AnyArray
from ancon_models._animation.clip import Track

# An arc on the quaternion sphere, equal to a rotation of 10 degrees. Over it, a linear blend errs by 0.002.
_ARC = np.radians(5)
_CUBIC_ERROR = 1e-4  # As a fraction of a track's range.
_MAX_PIECES = 64


class Curves:
    """Tracks with the same channel, times and interpolation, worked on together."""

    def __init__(self, tracks: list[Track]) -> None:
        self.tracks = tracks
        self.times = np.asarray(tracks[0].times, np.float64)
        self._interpolation = tracks[0].interpolation
        self._turns = tracks[0].channel == "rotation"
        values = np.stack([track._values for track in tracks], axis=1, dtype=np.float64)
        if self._interpolation == "cubic":
            self._slopes_in, values, self._slopes_out = values[::3], values[1::3], values[2::3]
        elif self._turns:
            values = _unit(values)
        self._values = values  # (keys, tracks, width)

    @classmethod
    def of(cls, tracks: Iterable[Track]) -> list["Curves"]:
        alike: dict[object, list[Track]] = {}
        for track in tracks:
            key = (track.channel, track.interpolation, track._values.shape, track._times.tobytes())
            alike.setdefault(key, []).append(track)
        return [cls(group) for group in alike.values()]

    def knots(self, most: int) -> AnyArray:
        """The keys' times, and up to about `most` more between them, so that straight lines follow the curves."""
        spans = np.diff(self.times)
        start, end = self._values[:-1], self._values[1:]
        if self._interpolation == "cubic":
            out, into = self._slopes_out[:-1] * spans[:, None, None], self._slopes_in[1:] * spans[:, None, None]
            rise = end - start
            bend = np.maximum(np.abs(6 * rise - 4 * out - 2 * into), np.abs(6 * rise - 2 * out - 4 * into))
            reach = np.maximum(np.ptp(self._values, axis=0), bend.max(axis=0, initial=0) / 6).max(axis=1) + 1e-9
            # A chord's error is bend / 8.
            pieces = np.sqrt((bend.max(axis=2) / reach).max(axis=1) / (8 * _CUBIC_ERROR))
        elif self._interpolation == "linear" and self._turns:
            pieces = np.arccos(np.abs((start * end).sum(axis=2)).min(axis=1).clip(0, 1)) / _ARC
        else:
            return self.times
        counts = np.ceil(pieces).clip(1, max(min(most // len(self.times), _MAX_PIECES), 1)).astype(np.intp)
        within = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        return np.append(self.times[:-1].repeat(counts) + within * (spans / counts).repeat(counts), self.times[-1])

    def at(self, times: AnyArray, side: Literal["left", "right"] = "right") -> AnyArray:
        """(times, tracks, width). Where a curve jumps, "left" gives the value that it arrives with."""
        after = np.searchsorted(self.times, times, side)
        first, second = np.maximum(after - 1, 0), np.minimum(after, len(self.times) - 1)
        start, end = self._values[first], self._values[second]
        if self._interpolation == "step":
            return start
        span = (self.times[second] - self.times[first])[:, None, None]
        u = np.divide((times - self.times[first])[:, None, None], span, out=np.zeros_like(span), where=span > 0)
        if self._interpolation == "cubic":
            slopes = (1 - u) * self._slopes_out[first] - u * self._slopes_in[second]
            values: AnyArray = start + (end - start) * u * u * (3 - 2 * u) + span * u * (1 - u) * slopes
            return _unit(values) if self._turns else values
        return _slerp(start, end, u) if self._turns else start + (end - start) * u


def _slerp(start: AnyArray, end: AnyArray, u: AnyArray) -> AnyArray:
    cosine = (start * end).sum(axis=2, keepdims=True)
    angle = np.maximum(np.arccos(np.abs(cosine).clip(0, 1)), 1e-9)
    return _unit(start * np.sin((1 - u) * angle) + np.where(cosine < 0, -end, end) * np.sin(u * angle))


def _unit(quaternions: AnyArray) -> AnyArray:
    """Normalise quaternions. One of zero length becomes the identity."""
    lengths = np.linalg.norm(quaternions, axis=2, keepdims=True)
    return np.where(lengths > 0, quaternions / np.where(lengths > 0, lengths, 1), (1, 0, 0, 0))
