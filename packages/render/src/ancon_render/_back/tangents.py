"""Tangents for a mesh that has none. Those that a shader derives are flat per triangle, which makes an anisotropic
highlight faceted.
"""

import numpy as np

from ancon import AnyArray

_ALIKE = 0.9  # The cosine within which the two sides of a UV seam are taken to run the same way.


def smooth_tangents(positions: AnyArray, normals: AnyArray, uvs: AnyArray, triangles: AnyArray) -> AnyArray:
    """(n, 4), as glTF has them: along U, with a handedness that makes the bitangent point up the image."""
    edges, steps = (array[triangles[:, 1:]] - array[triangles[:, :1]] for array in (positions.astype(float), uvs))
    turn = np.sign(steps[:, 0, :1] * steps[:, 1, 1:] - steps[:, 1, :1] * steps[:, 0, 1:])
    right = _unit(edges[:, 0] * steps[:, 1, 1:] - edges[:, 1] * steps[:, 0, 1:]) * turn
    up = _unit(edges[:, 0] * steps[:, 1, :1] - edges[:, 1] * steps[:, 0, :1]) * turn
    right, up = (_unit(_summed(each.repeat(3, 0), triangles.ravel(), len(positions))) for each in (right, up))
    places = (np.hstack((positions / (np.abs(positions).max() or 1), normals)) * 1e5).round() + 0.0
    groups = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    welded = _unit(_summed(right, groups, len(positions)))[groups]
    right = np.where((welded * right).sum(axis=1, keepdims=True) > _ALIKE, welded, right)
    return np.column_stack((right, np.where((np.cross(normals, right) * up).sum(axis=1) < 0, -1, 1)))


def _summed(vectors: AnyArray, places: AnyArray, count: int) -> AnyArray:
    return np.column_stack([np.bincount(places, column, count) for column in vectors.T])


def _unit(vectors: AnyArray) -> AnyArray:
    result: AnyArray = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    return result
