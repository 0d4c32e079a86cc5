"""Vectors and rotations as tuples, which stay in registers. Arithmetic is in float64 whatever the arrays hold."""

import math
from collections.abc import Callable
from typing import TypeAlias, cast

import numpy as np

from ancon import AnyArray
from ancon_xpbd._kernels.compiler import inline

Vec: TypeAlias = tuple[float, float, float]
Quat: TypeAlias = tuple[float, float, float, float]
Matrix: TypeAlias = tuple[Vec, Vec, Vec]
ZERO, X, Y, Z = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
TINY = 1e-300  # Added to a divisor that may be zero.
wide = cast("Callable[[int], int]", np.int64)  # Numba's `int` leaves an int32 as it is.


@inline
def load(field: AnyArray) -> Vec:
    return np.float64(field[0]), np.float64(field[1]), np.float64(field[2])


@inline
def load_quat(field: AnyArray) -> Quat:
    return np.float64(field[0]), np.float64(field[1]), np.float64(field[2]), np.float64(field[3])


@inline
def load_row(rows: AnyArray, at: int) -> Vec:
    return np.float64(rows[at, 0]), np.float64(rows[at, 1]), np.float64(rows[at, 2])


@inline
def load_matrix(rows: AnyArray) -> Matrix:
    return load_row(rows, 0), load_row(rows, 1), load_row(rows, 2)


@inline
def store(field: AnyArray, v: Vec) -> None:
    field[0], field[1], field[2] = v


@inline
def store_quat(field: AnyArray, q: Quat) -> None:
    field[0], field[1], field[2], field[3] = q


@inline
def store_row(rows: AnyArray, at: int, v: Vec) -> None:
    rows[at, 0], rows[at, 1], rows[at, 2] = v


@inline
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(a: Vec, s: float) -> Vec:
    return a[0] * s, a[1] * s, a[2] * s


@inline
def along(a: Vec, b: Vec, s: float) -> Vec:
    """a + b s."""
    return a[0] + b[0] * s, a[1] + b[1] * s, a[2] + b[2] * s


@inline
def times(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def over(a: Vec, b: Vec) -> Vec:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@inline
def absolute(a: Vec) -> Vec:
    return abs(a[0]), abs(a[1]), abs(a[2])


@inline
def positive(a: Vec) -> Vec:
    """1 for each positive component, and 0 for the rest."""
    return 1.0 * (a[0] > 0), 1.0 * (a[1] > 0), 1.0 * (a[2] > 0)


@inline
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def length(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vec) -> Vec:
    """Zero stays zero."""
    return scale(a, 1.0 / (length(a) + TINY))


@inline
def perpendicular(a: Vec) -> Vec:
    return unit(cross(a, X if abs(a[0]) < 0.7 else Y))


@inline
def project(rows: Matrix, v: Vec) -> Vec:
    return dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)


@inline
def combine(rows: Matrix, v: Vec) -> Vec:
    return along(along(scale(rows[0], v[0]), rows[1], v[1]), rows[2], v[2])


@inline
def conjugate(q: Quat) -> Quat:
    return q[0], -q[1], -q[2], -q[3]


@inline
def compose(p: Quat, q: Quat) -> Quat:
    u, v = (p[1], p[2], p[3]), (q[1], q[2], q[3])
    x, y, z = along(along(cross(u, v), v, p[0]), u, q[0])
    return p[0] * q[0] - dot(u, v), x, y, z


@inline
def rotate(q: Quat, v: Vec) -> Vec:
    axis = q[1], q[2], q[3]
    twice = scale(cross(axis, v), 2.0)
    return add(along(v, twice, q[0]), cross(axis, twice))


@inline
def axes_of(q: Quat) -> Matrix:
    """The images of X, Y and Z under a rotation."""
    w, x, y, z = q
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    )


@inline
def turned(q: Quat, turn: Vec) -> Quat:
    """`q`, then a turn about the world's axes. The second term of the tangent keeps a fast spin's rate true."""
    half = 0.5 + dot(turn, turn) / 24
    w, x, y, z = compose((1.0, turn[0] * half, turn[1] * half, turn[2] * half), q)
    norm = 1.0 / math.sqrt(w * w + x * x + y * y + z * z)
    return w * norm, x * norm, y * norm, z * norm


@inline
def turn_between(start: Quat, end: Quat) -> Vec:
    """Twice the sine of half the angle, along the axis: for a small turn, the turn itself."""
    w, x, y, z = compose(end, conjugate(start))
    return scale((x, y, z), math.copysign(2.0, w))
