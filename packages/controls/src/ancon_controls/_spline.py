"""A smooth curve through points."""

from bisect import bisect_right
from typing import Self

import numpy as np
from pyglm import glm

from ancon import AnyArray, ArgumentError, ArrayLike, Floats, Saveable, Vec3Like, check, freeze, vec3

MAX_SPLINE_POINTS = 10_000
_SAMPLES = 32  # In each segment, for its length.
_NEAREST = 1e-6  # Metres between two points that count as one.
_FARTHEST = 1e9


class Spline(Saveable):
    """A centripetal Catmull-Rom curve through (n, 3) `points`, which makes no loop or cusp between two of them.

    It is measured in metres from its first point. It never changes, so any number of followers can share it.
    """

    __slots__ = ("_closed", "_cubics", "_lengths", "_points", "_samples")

    def __init__(self, points: ArrayLike, *, closed: bool = False) -> None:
        self._closed = check.flag(closed, "A spline's closed")
        self._points = freeze(_distinct(check.array(points, "A spline's points", (None, 3)), closed=self._closed))
        cubics = _cubics(self._points.astype(float), closed=self._closed)
        shares = np.linspace(0, 1, _SAMPLES + 1)[:, None] ** np.arange(4)
        samples = shares @ cubics  # (segments, samples + 1, 3)
        self._samples: AnyArray = np.concatenate((samples[:, :-1].reshape(-1, 3), samples[-1, -1:]))
        steps = np.linalg.norm(np.diff(self._samples, axis=0), axis=1)
        self._lengths: list[float] = [0.0, *steps.cumsum().tolist()]
        self._cubics = [tuple(map(vec3, cubic)) for cubic in cubics.tolist()]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def points(self) -> Floats:
        """The points that it passes through, without consecutive duplicates."""
        return self._points

    @property
    def closed(self) -> bool:
        """Whether it runs on from its last point to its first."""
        return self._closed

    @property
    def length(self) -> float:
        """Its length in metres."""
        return self._lengths[-1]

    def point_at(self, distance: float) -> vec3:
        """Where it is after so many metres. A closed one wraps around, and an open one stops at its ends."""
        (a, b, c, d), t = self._locate(distance)
        return ((d * t + c) * t + b) * t + a

    def direction_at(self, distance: float) -> vec3:
        """The unit vector along which it runs there."""
        (_, b, c, d), t = self._locate(distance)
        rate = (d * (3 * t) + c * 2) * t + b
        if glm.length2(rate) < 1e-20:  # It turns straight back at this point.
            rate = b + c + d
        return glm.normalize(rate)

    def distance_along(self, point: Vec3Like) -> float:
        """The distance along it at which it comes nearest to `point`."""
        starts, spans = self._samples[:-1], np.diff(self._samples, axis=0)
        away = np.array(check.vec3(point, "The point"), float) - starts
        shares = (np.einsum("ij,ij->i", away, spans) / (np.einsum("ij,ij->i", spans, spans) + 1e-30)).clip(0, 1)
        at = int(np.linalg.norm(away - spans * shares[:, None], axis=1).argmin())
        return self._lengths[at] + float(shares[at]) * (self._lengths[at + 1] - self._lengths[at])

    def sample(self, count: int) -> Floats:
        """(count, 3) points at even distances from end to end: for drawing it, or for placing things along it."""
        distances = np.linspace(0, self.length, check.integer(count, "The count of samples", least=2, most=10**7))
        return np.stack([np.interp(distances, self._lengths, axis) for axis in self._samples.T], 1, dtype=np.float32)

    def _locate(self, distance: float) -> tuple[tuple[vec3, ...], float]:
        lengths, distance = self._lengths, check.number(distance, "The distance along a spline")
        distance = distance % lengths[-1] if self._closed else min(max(distance, 0.0), lengths[-1])
        at = min(bisect_right(lengths, distance), len(lengths) - 1) - 1
        share = (distance - lengths[at]) / (lengths[at + 1] - lengths[at] or 1)
        segment, sample = divmod(at, _SAMPLES)
        return self._cubics[segment], (sample + share) / _SAMPLES


def _distinct(points: Floats, *, closed: bool) -> Floats:
    if len(points) > MAX_SPLINE_POINTS:
        raise ArgumentError(f"A spline takes at most {MAX_SPLINE_POINTS:,} points, not {len(points):,}. Split it.")
    if np.abs(points).max(initial=0) > _FARTHEST:
        raise ArgumentError(
            f"A spline's points must be within {_FARTHEST:g} m, and one is at {np.abs(points).max():g}."
        )
    kept = points[np.linalg.norm(np.diff(points, axis=0, prepend=np.inf), axis=1) > _NEAREST]
    if closed and len(kept) > 1 and np.linalg.norm(kept[0] - kept[-1]) <= _NEAREST:
        kept = kept[:-1]
    if len(kept) < 2 + closed:
        kind = "A closed spline" if closed else "A spline"
        raise ArgumentError(f"{kind} needs at least {2 + closed} different points, not {len(kept)}. Add more.")
    return np.asarray(kept, np.float32)


def _cubics(points: AnyArray, *, closed: bool) -> AnyArray:
    """(segments, 4, 3): the coefficients of each, from the constant up."""
    ends = (points[-1:], points[:2]) if closed else (2 * points[:1] - points[1], 2 * points[-1:] - points[-2])
    padded = np.concatenate((ends[0], points, ends[1]))
    chords = np.diff(padded, axis=0)
    times = np.sqrt(np.linalg.norm(chords, axis=1, keepdims=True))  # This root is what makes it centripetal.
    rates = chords / times
    tangents = (rates[:-1] * times[1:] + rates[1:] * times[:-1]) / (times[:-1] + times[1:])
    chord, leaving, arriving = chords[1:-1], tangents[:-1] * times[1:-1], tangents[1:] * times[1:-1]
    return np.stack((padded[1:-2], leaving, 3 * chord - 2 * leaving - arriving, leaving + arriving - 2 * chord), 1)
