"""The size of agent that a mesh is baked for, and its resolution."""

import math
from typing import NamedTuple, Self

from ancon import ArgumentError, check

MAX_COORDINATE = 1e6  # Metres. Heights are sorted as 32-bit millimetres.
_MAX_CELLS_IN_RADIUS = 16  # Each is a pass over the level, and a row of border around each tile.


class BakeSettings(NamedTuple):
    radius: float
    height: float
    step_height: float
    slope_limit: float
    cell_size: float

    @classmethod
    def checked(cls, radius: object, height: object, step: object, slope: object, cell_size: object) -> Self:
        radius = check.number(radius, "The radius", least=0.01, most=100)
        height = check.number(height, "The height", least=0.01, most=1000)
        step = check.number(step, "step_height", least=0)
        if step >= height:
            raise ArgumentError(f"step_height, {step:g}, must be less than the height, {height:g}. Lower it.")
        finest = radius / _MAX_CELLS_IN_RADIUS
        cell = radius / 2 if cell_size is None else check.number(cell_size, "cell_size", least=finest, most=100)
        return cls(radius, height, step, check.number(slope, "slope_limit, in degrees,", least=0, most=85), cell)

    @property
    def margin(self) -> int:
        """The radius in whole cells."""
        return max(math.ceil(self.radius / self.cell_size - 1e-6), 1)

    @property
    def reach(self) -> float:
        """The greatest distance in metres from a wall, or from its corner, to the mesh."""
        return (self.margin + 1) * self.cell_size * 1.5
