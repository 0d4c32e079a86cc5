"""Where particles begin, and which way they go."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from ancon import AnyArray, ArgumentError, Asset, Vec3Like, check
from ancon_scene._particles import shapes

_Sampler = Callable[["np.random.Generator", int], tuple[AnyArray, AnyArray]]


class Emitter(Asset):
    """A shape in the space of its entity, whose up is +Y.

    For your own, give a function from a NumPy generator and a count to positions and unit directions: (count, 3).
    """

    __slots__ = ("_arguments", "_shape", "sample")

    def __init__(self, sample: _Sampler) -> None:
        if not callable(sample):
            raise ArgumentError(f"Emitter() takes a function, not {sample!r}. For a shape, use Emitter.cone() or so.")
        self.sample = sample
        """The function that places new particles."""
        self._arguments: dict[str, Any] | None = None
        self._shape = shapes.POINT

    def save_state(self) -> dict[str, Any]:
        if self._arguments is None:
            raise ArgumentError("An Emitter of your own function cannot be saved. Put it on an Unsaved entity.")
        return self._arguments

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Any:
        options = dict(state)
        shape = check.choice(options.pop("shape", None), "An emitter's shape", ("sphere", "cone", "box"))
        return getattr(cls, shape)(**options)

    @classmethod
    def _of(cls, shape: shapes.Shape, name: str, **options: object) -> Self:
        emitter = cls(shape.sample)
        emitter._shape, emitter._arguments = shape, {"shape": name, **options}
        return emitter

    def _built_in(self) -> shapes.Shape | None:
        """Its shape, unless `sample` is the user's."""
        return self._shape if getattr(self.sample, "__self__", None) is self._shape else None

    @classmethod
    def sphere(cls, diameter: float = 0.0) -> Self:
        """Outwards from anywhere inside a ball."""
        diameter = check.number(diameter, "An emitter's diameter", least=0)
        return cls._of(shapes.sphere(diameter / 2), "sphere", diameter=diameter)

    @classmethod
    def cone(cls, angle: float = 30.0, diameter: float = 0.0) -> Self:
        """Upwards from a disc, within a cone `angle` degrees wide: 0 is a beam, and 180 a dome."""
        angle = check.number(angle, "An emitter's angle", least=0, most=360)
        diameter = check.number(diameter, "An emitter's diameter", least=0)
        return cls._of(shapes.cone(angle, diameter / 2), "cone", angle=angle, diameter=diameter)

    @classmethod
    def box(cls, size: Vec3Like | float = 1.0) -> Self:
        """Upwards from anywhere inside a box of full `size`. Turn it over for rain."""
        sides = list(check.scale(size, "An emitter's size"))
        return cls._of(shapes.box(sides), "box", size=sides)
