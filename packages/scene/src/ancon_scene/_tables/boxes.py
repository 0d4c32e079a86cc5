"""Axis-aligned boxes, as (3, n) centres and half-sizes, so that every operand is contiguous."""

import numpy as np

from ancon import AnyArray, Floats, Rows, kernel
from ancon_scene._assets.mesh import Mesh

_CHUNK = 4096  # A chunk's temporaries stay in the cache.
_CYCLE = np.array((1, 2, 0, 1))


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


@kernel.twin
def fit_boxes(
    slots: Rows,
    given: Floats,
    looks: Rows,
    look_boxes: Floats,
    matrices: Floats,
    boxes: Floats,
    mirrored: AnyArray,
    stamps: Rows,
    version: int,
) -> bool:
    """Give `slots`, which ascend, the `given` matrices, and fill in the rest of their columns of `Renderables`.

    Returns whether any became mirrored, or stopped being so.
    """
    flipped = False
    for start in range(0, len(slots), _CHUNK):
        chunk, own = slots[start : start + _CHUNK], given[start : start + _CHUNK]
        first, last = chunk.item(0), chunk.item(-1)
        where = slice(first, last + 1) if last - first == len(chunk) - 1 else chunk
        matrices[where], stamps[where], numbers = own, version, looks[where]
        alike = numbers.item(0) == numbers.item(-1) and not np.count_nonzero(numbers != numbers[0])
        columns = np.ascontiguousarray(own.transpose(1, 2, 0)[:, :3])
        boxes[:, where] = _moved(look_boxes.take(numbers[:1] if alike else numbers, 1), columns)
        inside_out = _mirroring(columns[:3])
        if np.count_nonzero(inside_out != mirrored[where]):
            mirrored[where], flipped = inside_out, True
    return flipped


def _moved(local: Floats, columns: Floats) -> Floats:
    """(7, n), as `Renderables.boxes`: around each of the `local` boxes, once its matrix has moved it."""
    axes, boxes = columns[:3], np.empty((7, columns.shape[2]), np.float32)
    boxes[3] = 1
    np.add(np.einsum("kin,kn->in", axes, local[:3]), columns[3], boxes[:3])
    np.einsum("kin,kn->in", np.abs(axes), local[3:], out=boxes[4:])
    return boxes


def _mirroring(axes: Floats) -> AnyArray:
    """Whether each matrix turns a mesh inside out: the sign of x . (y x z). `einsum` overflows with no warning."""
    y, z = axes[1:].take(_CYCLE, 1)
    result: AnyArray = np.einsum("in,in,in->n", axes[0], y[:3], z[1:]) < np.einsum("in,in,in->n", axes[0], y[1:], z[:3])
    return result
