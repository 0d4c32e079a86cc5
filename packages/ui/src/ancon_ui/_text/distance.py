"""Signed distance fields, straight from outlines.

FreeType's own took several times as long as this, and those that it makes from bitmaps ripple when enlarged.
"""

import math
from itertools import pairwise

import numpy as np

from ancon import AnyArray, Floats

Point = tuple[float, float]
_TOLERANCE = 0.05  # Texels between a curve and the segments that stand for it.
_PIECES_PER_EM = 8  # Long edges are cut up, so that a part that lies within another stroke can be left out.
_CHUNK = 12  # Consecutive segments are close together, so a chunk of them shares one window of texels.
# Finding overlaps is quadratic, so it is skipped beyond this. The roughness of such glyphs hides their seams.
_MAX_COMPARED = 1500
_FARTHEST_EMS = 8  # A damaged glyph could ask for any amount of memory.


class OutlinePen:
    """A pen for HarfBuzz, which gathers a glyph's edges as segments in texels, with y down."""

    def __init__(self, texels: int, units: int) -> None:
        self._scale, self._longest, self._limit = texels / units, texels / _PIECES_PER_EM, texels * _FARTHEST_EMS
        self._contours: list[list[complex]] = []

    def moveTo(self, point: Point) -> None:  # noqa: N802
        self._contours.append([self._texel(point)])

    def curveTo(self, *points: Point) -> None:  # noqa: N802
        """A Bézier curve of any degree, so a line too."""
        contour = self._contours[-1]
        hull = [contour[-1], *map(self._texel, points)]
        bend = max((abs(a - 2 * b + c) for a, b, c in zip(hull, hull[1:], hull[2:], strict=False)), default=0)
        for_bend = math.sqrt(bend * len(points) * (len(points) - 1) / 8 / _TOLERANCE)
        count = math.ceil(max(for_bend, abs(hull[-1] - hull[0]) / self._longest))
        for step in range(1, count):
            level = hull
            while len(level) > 1:
                level = [a + (b - a) * (step / count) for a, b in pairwise(level)]
            contour.append(level[0])
        contour.append(hull[-1])

    lineTo = qCurveTo = curveTo  # noqa: N815

    def closePath(self) -> None:  # noqa: N802
        self._contours[-1].append(self._contours[-1][0])

    def field(self, spread: int) -> tuple[Floats, int, int]:
        """Distances up to `spread`, positive inside; and the left and top of the array."""
        pairs = [pair for contour in self._contours for pair in pairwise(contour) if abs(pair[0] - pair[1]) > 1e-4]
        if not pairs:
            return np.zeros((0, 0), np.float32), 0, 0
        segments = np.array(pairs, np.complex64).view(np.float32).reshape(-1, 2, 2)
        corner = np.floor(segments.min(axis=(0, 1))) - spread
        width, height = (np.ceil(segments.max(axis=(0, 1))) + spread - corner).astype(int).tolist()
        segments -= corner + np.float32(0.5)  # Texels' middles are now at whole numbers.
        distances = _distances(_exposed(segments), width, height, spread)
        return np.where(_filled(segments, width, height), distances, -distances), int(corner[0]), int(corner[1])

    def _texel(self, point: Point) -> complex:
        x, y = (min(max(part * self._scale, -self._limit), self._limit) for part in point)
        return complex(x, -y)


def _crossings(segments: Floats, ys: Floats) -> tuple[AnyArray, AnyArray, AnyArray]:
    """Wherever a segment crosses one of the levels `ys`: which level, at what x, and whether down (1) or up (-1)."""
    (x0, y0), (x1, y1) = segments.transpose(1, 2, 0)
    levels, which = np.nonzero((y0 <= ys[:, None]) != (y1 <= ys[:, None]))
    rise = (y1 - y0)[which]
    return levels, x0[which] + (ys[levels] - y0[which]) / rise * (x1 - x0)[which], np.sign(rise)


def _filled(segments: Floats, width: int, height: int) -> AnyArray:
    rows, xs, turns = _crossings(segments, np.arange(height, dtype=np.float32))
    steps = np.bincount(rows * width + np.ceil(xs).astype(int), turns, width * height)
    result: AnyArray = steps.reshape(height, width).cumsum(axis=1) != 0
    return result


def _exposed(segments: Floats) -> Floats:
    """Drop the segments that have ink on both sides, where strokes overlap. They would show as seams."""
    if len(segments) > _MAX_COMPARED:
        return segments
    along, middles = segments[:, 1] - segments[:, 0], segments.mean(axis=1)
    aside = along[:, ::-1] * np.array((0.02, -0.02), np.float32) / np.hypot(*along.T)[:, None]
    probes = np.concatenate((middles + aside, middles - aside))
    which, xs, turns = _crossings(segments, probes[:, 1])
    inked = np.bincount(which, turns * (xs < probes[which, 0]), len(probes)) != 0
    result: Floats = segments[~inked.reshape(2, -1).all(axis=0)]
    return result


def _distances(segments: Floats, width: int, height: int, spread: int) -> Floats:
    squares = np.full((height, width), spread**2, np.float32)
    for first in range(0, len(segments), _CHUNK):
        chunk = segments[first : first + _CHUNK]
        left, top = np.maximum(chunk.min(axis=(0, 1)) - spread, 0).astype(int).tolist()
        right, bottom = np.minimum(chunk.max(axis=(0, 1)) + spread + 1, (width, height)).astype(int).tolist()
        (x0, y0), (x1, y1) = chunk.transpose(1, 2, 0)[..., None, None]  # Each (segments, 1, 1).
        length = np.maximum(np.hypot(x1 - x0, y1 - y0), 1e-9)
        cosine, sine = (x1 - x0) / length, (y1 - y0) / length
        xs, ys = np.arange(left, right, dtype=np.float32) - x0, np.arange(top, bottom, dtype=np.float32)[:, None] - y0
        beyond = np.maximum(np.abs(xs * cosine - length / 2 + ys * sine) - length / 2, 0)
        window = squares[top:bottom, left:right]
        np.minimum(window, (beyond**2 + (xs * sine - ys * cosine) ** 2).min(axis=0), out=window)
    result: Floats = np.sqrt(squares)
    return result
