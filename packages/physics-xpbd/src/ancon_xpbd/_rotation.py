"""Rotations in NumPy."""

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike

_NEXT, _LAST = np.array((1, 2, 0)), np.array((2, 0, 1))


def rotate(rotations: ArrayLike, vectors: ArrayLike) -> AnyArray:
    """Turn (..., 3) vectors by (..., 4) rotations, which are w, x, y, z. The two broadcast."""
    turns, points = np.asarray(rotations, float), np.asarray(vectors, float)
    if turns.shape[-1:] != (4,) or points.shape[-1:] != (3,):
        raise ArgumentError(
            f"rotate() takes (..., 4) rotations and (..., 3) vectors, not {turns.shape}, {points.shape}."
        )
    twice = 2 * _cross(turns[..., 1:], points)
    return np.asarray(points + turns[..., :1] * twice + _cross(turns[..., 1:], twice))


def _cross(a: AnyArray, b: AnyArray) -> AnyArray:
    """Several times quicker than NumPy's on the few vectors of one joint."""
    return np.asarray(a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1))
