"""Rotations in NumPy."""

import numpy as np

from ancon import AnyArray, ArrayLike


def rotate(rotations: ArrayLike, vectors: ArrayLike) -> AnyArray:
    """Turn (..., 3) vectors by (..., 4) rotations, which are w, x, y, z. The two broadcast."""
    turns, points = np.asarray(rotations, float), np.asarray(vectors, float)
    twice = 2 * np.cross(turns[..., 1:], points)
    return np.asarray(points + turns[..., :1] * twice + np.cross(turns[..., 1:], twice))
