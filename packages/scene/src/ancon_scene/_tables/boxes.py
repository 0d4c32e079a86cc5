"""Boxes along the axes, as (3, n) centres and half-sizes, so that every operand is contiguous."""

import numpy as np

from ancon import AnyArray, Floats
from ancon_scene._assets.mesh import Mesh


def blend_reach(mesh: Mesh) -> Floats:
    """(n, 3): how far each vertex can move with every blend weight within -1 to 1."""
    return sum((np.abs(shape.positions) for shape in mesh.blend_shapes), np.zeros(mesh.positions.shape, np.float32))


def local_box(mesh: Mesh) -> list[float]:
    """The centre and half-size that hold the mesh, whatever its blend weights."""
    bounds = mesh.bounds
    reach = blend_reach(mesh).max(axis=0, initial=0).tolist() if mesh.blend_shapes else (0, 0, 0)
    return [
        *bounds.center,
        *(half + extra for half, extra in zip(tuple(bounds.size / 2), reach, strict=True)),
    ]


def by_component(matrices: Floats) -> Floats:
    """From (n, 4, 4) stored by column to (4 columns, 3 rows, n)."""
    return np.ascontiguousarray(matrices.transpose(1, 2, 0)[:, :3])


def moved(columns: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """The centres and half-sizes around `boxes`, (6, n) or (6, 1), once `by_component` matrices have moved them."""
    x, y, z, origin = columns
    centers = x * boxes[0] + y * boxes[1] + z * boxes[2] + origin
    return centers, np.abs(x) * boxes[3] + np.abs(y) * boxes[4] + np.abs(z) * boxes[5]


@np.errstate(over="ignore", invalid="ignore")  # The volume of a thing of astronomical size overflows.
def mirroring(columns: Floats) -> AnyArray:
    """Whether each matrix turns a mesh inside out."""
    x, y, z, _ = columns
    volume = (
        x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2]) + x[2] * (y[0] * z[1] - y[1] * z[0])
    )
    result: AnyArray = volume < 0
    return result
