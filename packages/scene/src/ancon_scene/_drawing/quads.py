"""Meshes of numbered quads, which a vertex shader places from a storage buffer."""

from functools import lru_cache

import numpy as np

from ancon_scene._assets.mesh import Mesh

_QUAD_BITS, _LAYER_BITS = 21, 5


@lru_cache(maxsize=32)
def numbered_quads(count: int) -> Mesh:
    """Each quad has its number as its UV. The bounds are the unit cube, which a matrix fits around them for culling."""
    corners = np.tile([(-0.5, 0.5, -0.5), (-0.5, -0.5, 0.5), (0.5, -0.5, 0.5), (0.5, 0.5, 0.5)], (count, 1))
    numbers = np.arange(count)
    indices = (numbers[:, None] * 4 + (0, 1, 2, 0, 2, 3)).ravel()
    uvs = numbers.repeat(8).reshape(-1, 2)
    return Mesh(corners, indices, normals=np.zeros_like(corners), uvs=uvs, name="Quads")


def draw_key(material_number: int, layer: int) -> int:
    """A sort key for instances that can share a draw. Add the number of quads in their mesh to complete it."""
    return (material_number << _LAYER_BITS | layer) << _QUAD_BITS


def split_draw_key(key: int) -> tuple[int, int]:
    """The layer and the number of quads in a complete key."""
    rest, quads = divmod(key, 1 << _QUAD_BITS)
    return rest % (1 << _LAYER_BITS), quads
