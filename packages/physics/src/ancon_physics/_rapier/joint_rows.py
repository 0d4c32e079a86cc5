"""Joints as the scalar constraints that Rapier solves, with the impulse that each had in the last substep."""

import math
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import ZERO, AnyArray, quat, vec3
from ancon_physics.solver import JointSpec

# Three rotations and three translations may be locked. Then come a limit, a swing limit and a motor.
LOCKS, ROWS = 6, 9
_LIMIT, _SWING, _MOTOR = range(LOCKS, ROWS)
_LOCKED = {"fixed": range(6), "revolute": range(1, 6), "spherical": range(3, 6), "prismatic": (0, 1, 2, 4, 5)}
_AT_LIMIT = 0.01  # Metres or radians.
_UNBOUNDED = 1e9  # Newtons: a motor so strong holds like a lock.
_Axis = rapier.JointAxis


class Rows(NamedTuple):
    """For n joints. A row's gradient is its force and torque about the anchor, on the joint's own body."""

    gradients: AnyArray  # (n, ROWS, 6)
    impulses: AnyArray  # (n, ROWS)
    rigid: AnyArray  # (n, ROWS): 1 if it can take any load, unlike a spring or a limit that is not reached.
    anchors: AnyArray  # (n, 3), in the world.


def read_rows(joints: list[tuple[JointSpec, Any]], poses: dict[int | None, tuple[vec3, quat]]) -> Rows:
    """Each joint comes as its spec and Rapier's own."""
    places, anchors = [], []
    numbers: list[float] = []
    for at, (spec, native) in enumerate(joints):
        (position, rotation), (other_position, other_rotation) = poses[spec.body], poses[spec.other]
        anchor = position + rotation * spec.anchor
        apart = anchor - other_position - other_rotation * spec.other_anchor
        anchors.append(anchor.to_tuple())
        for slot, gradient, impulse, rigid in _describe(
            spec, native, apart, rotation * spec.frame, other_rotation * spec.other_frame
        ):
            places.append(at * ROWS + slot)
            numbers += (*gradient, impulse, rigid)
    table = np.zeros((len(joints), ROWS, 8))
    table.reshape(-1, 8)[places] = np.array(numbers, float).reshape(-1, 8)
    return Rows(table[..., :6], table[..., 6], table[..., 7], np.array(anchors))


def _describe(
    spec: JointSpec, native: Any, apart: vec3, frame: quat, other_frame: quat
) -> list[tuple[int, tuple[float, ...], float, bool]]:
    """Rapier counts impulses on its first body, which is our other one: hence the signs."""
    if spec.kind in ("rope", "spring"):
        length = glm.length(apart)
        along = (*(-apart / length if length else ZERO), 0, 0, 0)
        if spec.kind == "spring":
            return [(_MOTOR, along, native.data.motor(_Axis.LIN_X).impulse, False)]
        return [(_LIMIT, along, native.data.limits(_Axis.LIN_X).impulse, length > spec.length - _AT_LIMIT)]
    axes, impulses = -glm.mat3_cast(other_frame), native.impulses
    turn = glm.conjugate(other_frame) * frame
    # Its angular locks work on a quaternion's imaginary part, which moves at half the rate of the angle.
    x, y, z = (other_frame * vec3(turn.x, turn.y, turn.z) * math.copysign(0.5, turn.w)).to_tuple()
    w = abs(turn.w) / 2
    halves, columns = (glm.mat3(w, z, -y, -z, w, x, y, -x, w) * axes).to_tuple(), axes.to_tuple()
    found: list[tuple[int, tuple[float, ...], float, bool]] = [
        (slot, (0, 0, 0, *halves[slot]) if slot < 3 else (*columns[slot - 3], 0, 0, 0), impulses[(slot + 3) % 6], True)
        for slot in _LOCKED[spec.kind]
    ]
    slides = spec.kind == "prismatic"
    free, name = ((*columns[0], 0, 0, 0), _Axis.LIN_X) if slides else ((0, 0, 0, *columns[0]), _Axis.ANG_X)
    if spec.limits is not None:
        travel = -glm.dot(apart, axes[0]) if slides else math.remainder(2 * math.atan2(turn.x, turn.w), math.tau)
        reached = not spec.limits[0] + _AT_LIMIT < travel < spec.limits[1] - _AT_LIMIT
        found.append((_LIMIT, free, native.data.limits(name).impulse, reached))
    if spec.swing is not None:
        own = frame * vec3(1, 0, 0)
        across = glm.cross(axes[0], own)
        if sine := glm.length(across):
            reached = math.atan2(sine, -glm.dot(axes[0], own)) > spec.swing - _AT_LIMIT
            found.append((_SWING, (0, 0, 0, *(across / sine)), native.data.limits(_Axis.ANG_Y).impulse, reached))
    if spec.motor_speed is not None:
        found.append((_MOTOR, free, native.data.motor(name).impulse, spec.motor_force > _UNBOUNDED))
    return found
