"""Every model is turned on a lathe, piece by piece, and painted at its vertices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ancon import AnyArray, Vec3Like, euler
from ancon_scene import rgba, to_linear


@dataclass(frozen=True)
class Piece:
    points: AnyArray  # (n, 3)
    triangles: AnyArray  # (m, 3)
    colors: AnyArray  # (n, 3), linear.
    finish: str = "paint"  # One of gltf.FINISHES.
    smooth: bool = False
    bones: tuple[str, ...] = ()  # It follows the first at its bottom, and the last at its top.

    def at(self, x: float, y: float, z: float) -> Self:
        return replace(self, points=self.points + np.array((x, y, z)))

    def turned(self, pitch: float = 0, yaw: float = 0, roll: float = 0) -> Self:
        turn = euler(pitch=pitch, yaw=yaw, roll=roll)
        return replace(self, points=self.points @ np.array([turn * axis for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]))

    def scaled(self, size: float | Vec3Like) -> Self:
        return replace(self, points=self.points * np.array(size))

    def roughened(self, seed: int, by: Vec3Like) -> Self:
        """Moves each ring's vertices at random, but for the ends, which meet the sea and the turf."""
        heights = self.points[:, 1:2]
        inner = (heights > heights.min()) & (heights < heights.max())
        noise = np.random.default_rng(seed).uniform(-1, 1, self.points.shape) * np.array(by)
        return replace(self, points=self.points + noise * inner)

    def made_of(self, finish: str) -> Self:
        return replace(self, finish=finish)

    def on(self, *bones: str) -> Self:
        return replace(self, bones=bones, smooth=True)


def lathe(profile: Sequence[tuple[float, float]], color: str | Sequence[str], sides: int = 10) -> Piece:
    """Spins (radius, height) pairs, from the bottom up, about Y. `color` is one for all, or one for each."""
    radii, heights = np.array(profile, float).T[:, :, None]
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    points = np.stack(np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), axis=-1)
    index = np.arange(len(profile) * sides).reshape(-1, sides)
    low, low_next, high, high_next = index[:-1], np.roll(index[:-1], -1, 1), index[1:], np.roll(index[1:], -1, 1)
    lower = np.stack((low, low_next, high_next), axis=-1)[radii[:-1, 0] > 0]  # A point has no edge to make one from.
    upper = np.stack((low, high_next, high), axis=-1)[radii[1:, 0] > 0]
    colors = [tuple(to_linear(rgba(one)))[:3] for one in ([color] * len(profile) if isinstance(color, str) else color)]
    return Piece(points.reshape(-1, 3), np.concatenate((lower, upper)).reshape(-1, 3), np.repeat(colors, sides, axis=0))


def drum(radius: float, height: float, color: str, sides: int = 8, top: float | None = None) -> Piece:
    """A closed cylinder that stands on the origin, or with `top`, a cone."""
    return lathe([(0, 0), (radius, 0), (radius if top is None else top, height), (0, height)], color, sides)


def box(x: float, y: float, z: float, color: str) -> Piece:
    """It stands on the origin."""
    return drum(0.5**0.5, 1, color, sides=4).scaled((x, y, z))


def ball(radius: float, color: str, sides: int = 10) -> Piece:
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    return lathe([(round(radius * np.sin(angle), 6), -radius * np.cos(angle)) for angle in angles], color, sides)
