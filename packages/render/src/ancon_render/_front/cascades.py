"""Fits the sun's shadow maps to what views see."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pyglm import glm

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
    cubes = np.array([_cube(*each, texels) for each in zip((centers @ axes.T).tolist(), radii.tolist(), strict=True)])
    # The first cascade that contains a point is used, so the finer ones go first. In perspective they already do.
    return Cascades(axes, cubes[cubes[:, 3].argsort(kind="stable")] if views[0].orthographic else cubes)


def fit_single(view: Frustum, boxes: Floats, toward: vec3, distance: float, texels: int) -> tuple[Cascades, int] | None:
    """One map around the `boxes` that a view sees, and its side; or None if cascades of `texels` would be sharper, or
    the boxes reach past `distance`. It draws each caster once.
    """
    axes, plane = _axes(toward), view.depth_plane.tolist()
    ways = [(*way, 0) for way in (*axes.tolist(), *(-axes).tolist())] + [plane]
    reaches = np.array([(*way, *map(abs, way[:3])) for way in ways], np.float32) @ boxes
    *ends, farthest = np.maximum.reduce(reaches, 1).tolist()
    low, high, farthest = -vec3(ends[3:]), vec3(ends[:3]), min(farthest, view.far)
    if farthest > distance:
        return None
    if view.orthographic:
        rival = view.diagonal / 2
    else:
        right, up, ahead = view.rays_per_metre()
        to_sun = glm.transpose(glm.mat3(*axes.ravel().tolist()))
        apex, middle = to_sun * view.position, to_sun * (view.position + ahead * farthest)
        spread = (abs(to_sun * right) + abs(to_sun * up)) * farthest
        low, high = glm.max(low, glm.min(apex, middle - spread)), glm.min(high, glm.max(apex, middle + spread))
        # The radius of the coarsest cascade that the nearest box could fall in, which reaches three times as far.
        gaps = np.maximum(np.abs(boxes[:3].T - tuple(view.position)) - boxes[4:].T, 0)
        nearest = math.sqrt(np.minimum.reduce(np.add.reduce(gaps * gaps, 1)))
        rival = glm.length(right + up) * min(3 * nearest, farthest)
    radius = max(*(high - low), 1e-3) / 2
    for share in _SINGLE_SIDES:
        if radius <= rival * share:
            side = round(texels * share)
            return Cascades(axes, np.array([_cube((low + high) / 2, radius, side)])), side
    return None


def _cube(center: Iterable[float], radius: float, texels: int) -> list[float]:
    """One that reaches at least `radius` from `center`, in the sun's space, before it fades."""
    half = 2 ** (math.ceil(math.log2(radius / (1 - _STEP - _BORDER)) * 16) / 16)  # Rounded, so that noise cannot show.
    step = half * 2 / texels * round(texels * _STEP)
    return [*(round(part / step) * step for part in center), half]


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
