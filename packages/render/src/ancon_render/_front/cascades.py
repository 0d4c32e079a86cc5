"""Fits the sun's shadow maps to what views see."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, vec3
from ancon_render._front.frustum import Frustum

CASCADES = 4  # `suns.glsl` has the same number.
_SPAN = 3.0**CASCADES  # At most, each cascade reaches three times as far as the one before.
# A cascade moves in steps of this fraction of its width. Whole texels keep edges from crawling, and many at once keep
# the map valid while the camera drifts.
_STEP = 1 / 16
_SINGLE_SIDES = (1, 1.5, 2)  # Of a single map, in those of a cascade. None has more texels than four cascades.
_PARALLEL_REACH = 4  # Diagonals of an orthographic picture: how deep level ground is, seen from 10 degrees up.
_BORDER = 0.06  # The fraction of a cascade's half-width over which it fades into the next.


class Cascades(NamedTuple):
    axes: AnyArray
    """(3, 3): rows that take the world to the sun's space, where +Z points at the sun."""
    cubes: AnyArray
    """(n, 4): each one's centre in that space, and its half-width."""

    def clips(self) -> AnyArray:
        """(n, 4, 4): the matrices that draw them, with depth 1 at the sun's side."""
        matrices, halves = np.zeros((len(self.cubes), 4, 4)), self.cubes[:, 3:]
        matrices[:, :3, :3], matrices[:, :3, 3] = self.axes / halves[..., None], self.cubes[:, :3] / -halves
        matrices[:, 3, 3] = 1
        matrices[:, 2] = (matrices[:, 2] + matrices[:, 3]) / 2
        return matrices


def fit(views: Sequence[Frustum], seen: tuple[float, float], toward: vec3, distance: float, texels: int) -> Cascades:
    """Cover the depths `seen`, up to `distance` metres from the nearest, of every view."""
    splits = _splits(views[0], *seen, distance)
    corners = np.concatenate([view.corners(splits) for view in views], axis=1)  # (CASCADES + 1, corners, 3)
    # A sphere is the same size however the camera turns. This is the smallest with its centre on the view's axis.
    middles = corners.mean(axis=1)
    spreads = ((corners - middles[:, None]) ** 2).sum(axis=2).max(axis=1)
    lengths = np.maximum(((middles[1:] - middles[:-1]) ** 2).sum(axis=1), 1e-30)
    along = (0.5 + (spreads[1:] - spreads[:-1]) / (2 * lengths)).clip(0, 1)[:, None]
    centers = middles[:-1] * (1 - along) + middles[1:] * along
    both_ends = np.concatenate((corners[:-1], corners[1:]), axis=1)
    radii = np.sqrt(((both_ends - centers[:, None]) ** 2).sum(axis=2).max(axis=1))
    axes = _axes(toward)
    cubes = _cubes(centers @ axes.T, radii, texels)
    # The first cascade that contains a point is used, so the finer ones go first. In perspective they already do.
    return Cascades(axes, cubes[cubes[:, 3].argsort(kind="stable")] if views[0].orthographic else cubes)


def fit_single(view: Frustum, boxes: Floats, farthest: float, toward: vec3, texels: int) -> tuple[Cascades, int] | None:
    """One map around the `boxes` that a view sees, and its side; or None if cascades of `texels` would be sharper.

    It draws each caster once, and where the view sees all of the boxes it stays put as that moves.
    """
    axes, depths = _axes(toward), np.array((view.near, max(min(farthest, view.far), view.near + 1e-6)))
    corners = view.corners(depths)
    centers, extents, pyramid = axes @ boxes[:3], np.abs(axes) @ boxes[4:], corners.reshape(8, 3) @ axes.T
    low = np.maximum((centers - extents).min(axis=1), pyramid.min(axis=0))
    high = np.minimum((centers + extents).max(axis=1), pyramid.max(axis=0))
    radius = max(*(high - low).tolist(), 1e-3) / 2

    # The coarsest cascade that the nearest thing could fall in: one that reaches three times as far.
    rival = math.dist(*corners[1, ::2].tolist()) / 2
    if not view.orthographic:
        gaps = np.maximum(np.abs(boxes[:3].T - view.position.to_tuple()) - boxes[4:].T, 0)
        rival *= min(3 * math.sqrt((gaps * gaps).sum(axis=1).min()) / depths.item(1), 1)
    for share in _SINGLE_SIDES:
        if radius <= rival * share:
            side = round(texels * share)
            return Cascades(axes, _cubes((low + high)[None] / 2, np.array([radius]), side)), side
    return None


def _cubes(centers: AnyArray, radii: AnyArray, texels: int) -> AnyArray:
    """Cubes that reach at least `radii` from `centers`, in the sun's space, before they fade."""
    halves = np.exp2(np.ceil(np.log2(radii / (1 - _STEP - _BORDER)) * 16) / 16)  # Rounded, so that noise cannot show.
    steps = (halves * 2 / texels * round(texels * _STEP))[:, None]
    return np.column_stack((np.round(centers / steps) * steps, halves))


def reach(view: Frustum, seen: tuple[float, float], distance: float) -> float:
    """The depth at which the last cascade of `fit` ends."""
    return float(_splits(view, *seen, distance)[-1])


def _splits(view: Frustum, nearest: float, farthest: float, distance: float) -> AnyArray:
    """The depths between cascades. They change only when what is seen has doubled or halved its distance."""
    nearest = max(nearest, view.near)
    farthest = max(min(farthest, view.far), nearest + 1e-6)
    if view.orthographic:
        return _parallel_splits(nearest, farthest, max(distance, _PARALLEL_REACH * view.diagonal))
    start = 2 ** math.floor(math.log2(nearest))
    end = min(2 ** (math.floor(math.log2(farthest)) + 1), max(distance, 4 * start))
    first = max(start, end / _SPAN)
    splits: AnyArray = first * (end / first) ** (np.arange(CASCADES + 1) / CASCADES)
    splits[0] = start if start >= first else 0
    return splits


def _parallel_splits(nearest: float, farthest: float, distance: float) -> AnyArray:
    """Nothing shrinks with distance in such a view, so all of it has shadows.

    If it is much deeper than `distance`, the nearest things and the farthest, which are often the ground, get sharp
    ones, and one cascade takes all that lies between.
    """
    step = 2 ** math.ceil(math.log2(min(farthest - nearest, distance) / 4))
    start, end = math.floor(nearest / step) * step, math.ceil(farthest / step) * step
    if end - start <= 8 * step:
        return np.linspace(start, end, CASCADES + 1)
    return np.array((start, start + 2 * step, start + 4 * step, end - 2 * step, end))


def _axes(toward: vec3) -> AnyArray:
    x, y, z = toward
    level = math.hypot(x, z)
    right = (z / level, 0.0, -x / level) if level > 1e-4 else (1.0, 0.0, 0.0)
    up = (y * right[2], z * right[0] - x * right[2], -y * right[0])
    return np.array((right, up, (x, y, z)))
