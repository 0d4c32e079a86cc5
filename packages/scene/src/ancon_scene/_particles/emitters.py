"""Where particles begin, and which way they go."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from ancon import AnyArray, ArgumentError, Asset, Vec3Like, check

_Sampler = Callable[["np.random.Generator", int], tuple[AnyArray, AnyArray]]


class Emitter(Asset):
    """A shape in the space of its entity, whose up is +Y.

    For your own, give a function from a NumPy generator and a count to positions and unit directions: (count, 3).
    """

    __slots__ = ("_recipe", "sample")

    def __init__(self, sample: _Sampler) -> None:
        if not callable(sample):
            raise ArgumentError(f"Emitter() takes a function, not {sample!r}. For a shape, use Emitter.cone() or so.")
        self.sample = sample
        """The function that places new particles."""
        self._recipe: dict[str, Any] | None = None

    def save_state(self) -> dict[str, Any]:
        if self._recipe is None:
            raise ArgumentError("An Emitter of your own function cannot be saved. Put it on an Unsaved entity.")
        return self._recipe

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Any:
        options = dict(state)
        shape = check.choice(options.pop("shape", None), "An emitter's shape", ("sphere", "cone", "box"))
        return getattr(cls, shape)(**options)

    def _known_as(self, shape: str, **options: object) -> Self:
        self._recipe = {"shape": shape, **options}
        return self

    @classmethod
    def sphere(cls, diameter: float = 0.0) -> Self:
        """Outwards from anywhere inside a ball."""
        radius = check.number(diameter, "An emitter's diameter", least=0) / 2

        def sample(random: "np.random.Generator", count: int) -> tuple[AnyArray, AnyArray]:
            ways = _within(random, count, 360)
            return ways * radius * np.cbrt(random.random((count, 1))), ways

        return cls(sample)._known_as("sphere", diameter=2 * radius)

    @classmethod
    def cone(cls, angle: float = 30.0, diameter: float = 0.0) -> Self:
        """Upwards from a disc, within a cone `angle` degrees wide: 0 is a beam, and 180 a dome."""
        angle = check.number(angle, "An emitter's angle", least=0, most=360)
        radius = check.number(diameter, "An emitter's diameter", least=0) / 2

        def sample(random: "np.random.Generator", count: int) -> tuple[AnyArray, AnyArray]:
            turn, reach = random.uniform(0, math.tau, count), radius * np.sqrt(random.random(count))
            return np.column_stack((np.cos(turn) * reach, 0 * turn, np.sin(turn) * reach)), _within(
                random, count, angle
            )

        return cls(sample)._known_as("cone", angle=angle, diameter=2 * radius)

    @classmethod
    def box(cls, size: Vec3Like | float = 1.0) -> Self:
        """Upwards from anywhere inside a box of full `size`. Turn it over for rain."""
        sides = np.array(check.scale(size, "An emitter's size"))
        emitter = cls(lambda random, count: ((random.random((count, 3)) - 0.5) * sides, _within(random, count, 0)))
        return emitter._known_as("box", size=sides.tolist())


def _within(random: "np.random.Generator", count: int, angle: float) -> AnyArray:
    """Directions spread evenly over a cap about +Y."""
    up, turn = random.uniform(math.cos(math.radians(angle / 2)), 1, count), random.uniform(0, math.tau, count)
    level = np.sqrt(1 - up**2)
    return np.column_stack((np.cos(turn) * level, up, np.sin(turn) * level))
