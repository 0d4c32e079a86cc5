"""Many vectors and rotations at once. Components come first: vectors are (3, n), and quaternions (4, n) with w first.

These passes are short, so their cost is the number of NumPy calls. Each product is an outer product and one matrix.
"""

import numpy as np

from ancon import AnyArray

TINY = 1e-12  # What a length of zero is divided by.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3).T.copy()
_CONJUGATE = np.array([[1.0], [-1.0], [-1.0], [-1.0]])


def _product_terms() -> AnyArray:
    terms = np.zeros((4, 4, 4))
    terms[:, 0, :] = terms[:, :, 0] = np.eye(4)
    terms[0, 1:, 1:], terms[1:, 1:, 1:] = -np.eye(3), _CROSS.reshape(3, 3, 3)
    return terms.reshape(4, 16)


_PRODUCT = _product_terms()


def dot(first: AnyArray, second: AnyArray) -> AnyArray:
    products: AnyArray = np.add.reduce(first * second)
    return products


def cross(first: AnyArray, second: AnyArray) -> AnyArray:
    products: AnyArray = _CROSS @ (first[:, None] * second).reshape(9, -1)
    return products


def length(vectors: AnyArray) -> AnyArray:
    lengths: AnyArray = np.sqrt(dot(vectors, vectors))
    return lengths


def unit(vectors: AnyArray) -> AnyArray:
    """Normalise. A zero vector stays zero."""
    units: AnyArray = vectors / np.maximum(length(vectors), TINY)
    return units


def multiply(first: AnyArray, second: AnyArray) -> AnyArray:
    """The rotation `second` followed by `first`."""
    products: AnyArray = _PRODUCT @ (first[:, None] * second).reshape(16, -1)
    return products


def conjugate(rotations: AnyArray) -> AnyArray:
    inverses: AnyArray = rotations * _CONJUGATE
    return inverses


def rotate(rotations: AnyArray, vectors: AnyArray) -> AnyArray:
    twice = 2 * cross(rotations[1:], vectors)
    turned: AnyArray = vectors + rotations[0] * twice + cross(rotations[1:], twice)
    return turned


def about(axes: AnyArray, radians: AnyArray) -> AnyArray:
    """Rotations about unit axes."""
    halves = radians / 2
    return np.concatenate((np.cos(halves)[None], axes * np.sin(halves)))


def between(start: AnyArray, end: AnyArray, square: AnyArray) -> AnyArray:
    """The shortest rotations between unit vectors. Opposite vectors rotate about `square`, which is perpendicular to
    `start`.
    """
    w, axes = 1 + dot(start, end), cross(start, end)
    if np.count_nonzero(opposed := w < 1e-9):
        axes = np.where(opposed, square, axes)
    return unit(np.concatenate((w[None], axes)))
