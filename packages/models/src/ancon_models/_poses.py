"""Matrices as positions, rotations and scales."""

import numpy as np
from pyglm import glm

from ancon import AnyArray

_SHEAR = 1e-3  # The cosine between two axes above which a matrix counts as sheared.


def decompose(matrix: AnyArray) -> tuple[AnyArray, AnyArray, AnyArray]:
    """The position, rotation (w, x, y, z) and scale nearest to a finite (4, 4) matrix, which may mirror or flatten."""
    basis = np.array(matrix[:3, :3], np.float64)
    scale = np.linalg.norm(basis, axis=0)
    axes = basis / np.where(scale > 0, scale, 1)
    if np.linalg.det(axes) < 0:
        flipped = np.argmin(np.diag(axes))  # So that a plain mirror needs no rotation.
        scale[flipped] *= -1
        axes[:, flipped] *= -1
    left, _, right = np.linalg.svd(axes)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    turn = glm.quat_cast(glm.dmat3(*(left @ right).T.ravel().tolist()))
    return np.array(matrix[:3, 3], np.float64), np.array((turn.w, turn.x, turn.y, turn.z)), scale


def is_sheared(matrix: AnyArray) -> bool:
    """Whether `decompose` loses something."""
    basis = np.array(matrix[:3, :3], np.float64)
    lengths = np.linalg.norm(basis, axis=0)
    return bool((np.triu(np.abs(basis.T @ basis), 1) > _SHEAR * np.outer(lengths, lengths)).any())


def multiply(first: AnyArray, second: AnyArray) -> AnyArray:
    """The products of (n, 4) quaternions. Either side may be a single row."""
    (aw, ax, ay, az), (bw, bx, by, bz) = first.T, second.T
    w, x = aw * bw - ax * bx - ay * by - az * bz, aw * bx + ax * bw + ay * bz - az * by
    y, z = aw * by - ax * bz + ay * bw + az * bx, aw * bz + ax * by - ay * bx + az * bw
    return np.stack((w, x, y, z), axis=1)


def matrices(rotations: AnyArray) -> AnyArray:
    """(n, 3, 3) from (n, 4) unit quaternions."""
    inverses = rotations * (1, -1, -1, -1)
    return np.stack([multiply(multiply(rotations, axis[None]), inverses)[:, 1:] for axis in np.eye(4)[1:]], axis=2)
