"""The built-in emitters as numbers, so that one formula places the particles of all of them together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ancon import AnyArray

# A particle's random values. Its place is the sum of a point in a box, one on a disc and one in a ball.
_BOX, _DISC_ANGLE, _DISC_AREA, _BALL_VOLUME, _UP, _AROUND = slice(0, 3), 3, 4, 5, 6, 7
VALUES = 8
_NONE = (0.0, 0.0)


class Shape(NamedTuple):
    """For `count` particles it reads `draws` runs of `count` random numbers. A seed's result depends on their order."""

    ranges: Sequence[tuple[float, float]]  # For each value, its least and how much more it may be.
    runs: Sequence[int]  # For each value, the run that it comes from.
    draws: int

    def sample(self, random: "np.random.Generator", count: int) -> tuple[AnyArray, AnyArray]:
        numbers = random.random(self.draws * count).take(offsets(np.array(self.runs), count, np.arange(count)))
        least, spread = np.array(self.ranges).T
        places, ways = np.empty((2, count, 3))
        place(numbers * spread + least, places, ways)
        return places, ways


POINT = Shape((_NONE,) * VALUES, (0,) * VALUES, 0)  # Stands in for a function of the user's.


def sphere(radius: float) -> Shape:
    return Shape((*[_NONE] * 5, (0, radius * radius * radius), *_cap(360)), (0, 0, 0, 0, 0, 2, 0, 1), 3)


def cone(angle: float, radius: float) -> Shape:
    return Shape((*[_NONE] * 3, (0, math.tau), (0, radius * radius), _NONE, *_cap(angle)), (0, 0, 0, 0, 1, 0, 2, 3), 4)


def box(sides: Sequence[float]) -> Shape:
    return Shape((*((-side / 2, side) for side in sides), *[_NONE] * 3, *_cap(0)), (0, 0, 0, 0, 0, 0, 3, 4), 5)


def _cap(angle: float) -> tuple[tuple[float, float], ...]:
    """Directions spread evenly over a cap about +Y."""
    lowest = math.cos(math.radians(angle / 2))
    return (lowest, 1 - lowest), (0, math.tau)


_STRIDES = np.array([3, 3, 3, *[1] * 16])  # The first three runs are read as (x, y, z) for each particle.
_PARTS = np.array([0, 1, 2, *[0] * 16])


def offsets(runs: AnyArray, counts: AnyArray | int, numbers: AnyArray) -> AnyArray:
    """(n, values): where each value lies in the random numbers, for the particle `numbers` of `counts`."""
    values = runs.shape[-1]
    result: AnyArray = numbers[:, None] * _STRIDES[:values]
    result += runs * counts + _PARTS[:values]
    return result


def place(values: AnyArray, places: AnyArray, ways: AnyArray) -> None:
    """Fill positions and unit directions, (n, 3), from the random `values`, (n, VALUES or more)."""
    up, around = values[:, _UP], values[:, _AROUND]
    level = np.sqrt(1 - up * up)
    ways[:, 0], ways[:, 1], ways[:, 2] = np.cos(around) * level, up, np.sin(around) * level
    places[:] = values[:, _BOX]
    if np.count_nonzero(values[:, _DISC_AREA : _BALL_VOLUME + 1]):
        reach, angle = np.sqrt(values[:, _DISC_AREA]), values[:, _DISC_ANGLE]
        places += ways * np.cbrt(values[:, _BALL_VOLUME, None])
        places[:, 0] += np.cos(angle) * reach
        places[:, 2] += np.sin(angle) * reach
