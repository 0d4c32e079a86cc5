"""Where a terrain's grid lies in the world."""

import math

import numpy as np
from pyglm import glm

from ancon import AnyArray, Entity, StateError, mat4, vec2
from ancon_terrain._grid import Grid

_TILT_TOLERANCE = 1e-5  # The sine of a tilt that counts as none.


class Placement:
    """It never changes: a terrain makes another when it is moved or resized. Doubles keep far cells exact."""

    def __init__(self, grid: Grid, size: vec2, matrix: mat4) -> None:
        self.matrix = matrix
        self.cell = size.x / grid.columns, size.y / grid.rows  # In the entity's metres.
        self.corner = -size.x / 2, -size.y / 2
        self.metres_to_world = glm.translate(glm.dmat4(matrix), glm.dvec3(self.corner[0], 0, self.corner[1]))
        self.to_world = glm.scale(self.metres_to_world, glm.dvec3(self.cell[0], 1, self.cell[1]))
        self.flattened = not glm.determinant(self.to_world)
        self.to_grid = glm.dmat4() if self.flattened else glm.inverse(self.to_world)
        self.normals = glm.transpose(glm.dmat3(self.to_grid))
        axes = [glm.dvec3(self.to_world[axis]) for axis in range(3)]
        self.stretch = glm.dvec3(*(glm.length(axis) or 1 for axis in axes))  # World metres to a unit of the grid.
        # The smallest of the three scales.
        self.scale = min(self.stretch.x / self.cell[0], self.stretch.y, self.stretch.z / self.cell[1])
        tilt = math.hypot(axes[0].y / self.stretch.x, axes[2].y / self.stretch.z)
        self._upright = tilt < _TILT_TOLERANCE and axes[1].y > 0 and not self.flattened
        back = self.to_grid
        self._terms = back[0].x, back[2].x, back[3].x, back[0].z, back[2].z, back[3].z
        self.lift = axes[1].y, self.to_world[3].y  # The scale and the offset from the grid's height to the world's.

    def below(self, x: AnyArray | float, z: AnyArray | float, entity: Entity) -> tuple[AnyArray, AnyArray]:
        """The grid's X and Z under a point of the world. It takes scalars or arrays."""
        if not self._upright:
            raise StateError(
                f"The terrain {entity.name!r} is tilted or has a scale of 0, so it has no one height at a place. "
                "Turn it only about Y, or use raycast()."
            )
        xx, xz, x0, zx, zz, z0 = self._terms
        return xx * x + xz * z + x0, zx * x + zz * z + z0  # type: ignore[return-value]

    def points_to_world(self, points: AnyArray) -> AnyArray:
        rows = np.array(self.to_world)
        result: AnyArray = points @ rows[:3, :3].T + rows[:3, 3]
        return result
