"""Quaternions, one at a time and as (n, 4) arrays in the order w, x, y, z."""

import math

import numpy as np
from pyglm import glm
from pyglm.glm import quat, vec3

from ancon._kernel import twin
from ancon._math import check
from ancon._math.types import Floats

_X, _Y, _Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
_RADIANS = math.pi / 180
_NO_TURN = 0.0  # An angle that was left out needs no check.


@twin
def euler(pitch: float = _NO_TURN, yaw: float = _NO_TURN, roll: float = _NO_TURN) -> quat:
    """The rotation of a head that turns left by `yaw`, looks up by `pitch`, then tilts left by `roll` degrees."""
    rotation = glm.angleAxis(check.number(yaw, "yaw") * _RADIANS, _Y)
    if pitch is not _NO_TURN and (pitch := check.number(pitch, "pitch")):
        rotation *= glm.angleAxis(pitch * _RADIANS, _X)
    if roll is not _NO_TURN and (roll := check.number(roll, "roll")):
        rotation *= glm.angleAxis(roll * _RADIANS, _Z)
    return rotation


def looking_along(forward: vec3, up: vec3) -> quat:
    """The rotation that points -Z along the unit vector `forward`."""
    # Looking along `up`, roll is undefined, so take the shortest rotation from -Z.
    if glm.length2(glm.cross(forward, up)) < 1e-10:
        up = vec3(0, 0, math.copysign(1, forward.y)) if abs(forward.y) > 0.5 else vec3(0, 1, 0)
    return glm.normalize(glm.quatLookAt(forward, up))


def mirrored(rotation: quat, scale: vec3) -> quat:
    """`rotation` as it appears under a parent whose `scale` may flip axes."""
    if scale.x >= 0 and scale.y >= 0 and scale.z >= 0:
        return rotation
    x, y, z = (math.copysign(1, part) for part in scale)
    return quat(rotation.w, rotation.x * y * z, rotation.y * x * z, rotation.z * x * y)


def mirrored_many(rotations: Floats, scales: Floats) -> Floats:
    """`mirrored`, row by row."""
    if scales.min(initial=0) >= 0:
        return rotations
    signs = np.copysign(np.float32(1), scales)
    result = rotations.copy()
    result[:, 1:] *= signs * signs.prod(axis=1, keepdims=True)
    return result


def multiply(first: Floats, second: Floats) -> Floats:
    """The products `first * second`. Either side may be a single row."""
    aw, ax, ay, az = np.ascontiguousarray(first.T)
    bw, bx, by, bz = np.ascontiguousarray(second.T)
    w = aw * bw - ax * bx - ay * by - az * bz
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    return np.stack((w, x, y, z), axis=1)


def conjugate(rotations: Floats) -> Floats:
    """The inverses of unit quaternions."""
    return rotations * np.array((1, -1, -1, -1), np.float32)


def renormalise(rotations: Floats) -> None:
    """Bring the rows that have left unit length back to it, in place. None may be zero."""
    squares = np.einsum("ij,ij->i", rotations, rotations)
    drifted = np.flatnonzero(np.abs(squares - 1) >= check.UNIT_TOLERANCE)
    if len(drifted):
        rotations[drifted] /= np.sqrt(squares[drifted])[:, None]
