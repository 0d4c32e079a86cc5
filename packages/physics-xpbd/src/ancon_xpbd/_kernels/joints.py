"""Turns the six joint types into constraint rows."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.rows import load_pair, store_pair, weigh
from ancon_xpbd._kernels.vectors import Matrix, Quat, Vec
from ancon_xpbd._layout import DYNAMIC, FIXED, PRISMATIC, REVOLUTE, ROPE, ROWS, SPHERICAL, SPRING, UNUSED, Record

_SKIP, _LOCK, _LIMIT, _MOTOR, _SPRING = range(5)
_REDUNDANT = 1e-12  # A row with less than this fraction of its weight left is redundant with the locked axes.


@inline
def _twist(turn: Quat, near: float) -> float:
    """The angle about the joint's axis, within half a turn of `near`."""
    angle = 2 * math.atan2(turn[1], turn[0])
    return angle - 2 * math.pi * math.floor((angle - near) / (2 * math.pi) + 0.5)


@inline
def _record_angles(joint: Record, a: Record, b: Record) -> None:
    """Record the angles before this substep, so that a fast turn past a limit is not mistaken for the
    short way round.
    """
    frame_a = v.compose(v.load_quat(a.previous_rotation), v.load_quat(joint.frame_a))
    frame_b = v.compose(v.load_quat(b.previous_rotation), v.load_quat(joint.frame_b))
    joint.angle = min(max(_twist(v.compose(v.conjugate(frame_b), frame_a), joint.angle), joint.least), joint.most)
    axis_a, axis_b = v.rotate(frame_a, v.X), v.rotate(frame_b, v.X)
    far = v.dot(axis_a, axis_b) < 0 and joint.swing < math.pi
    v.store(joint.lean, v.unit(v.cross(axis_b, axis_a)) if far else v.ZERO)


@inline
def _travel(joint: Record, apart: Vec, axes_a: Matrix, axes_b: Matrix, turn: Quat) -> tuple[float, Vec, Vec]:
    """A joint's position, and the direction and the axis in which that grows."""
    if joint.kind == PRISMATIC:
        return v.dot(apart, axes_b[0]), axes_b[0], v.ZERO
    angle = _twist(turn, joint.angle)
    return angle, v.ZERO, v.scale(v.add(axes_a[0], axes_b[0]), 1 / max(1 + v.dot(axes_a[0], axes_b[0]), 1e-3))


@inline
def _describe(
    joint: Record, slot: int, apart: Vec, axes_a: Matrix, axes_b: Matrix, turn: Quat
) -> tuple[int, float, Vec, Vec]:
    """The kind, error, direction and axis of one of a joint's rows. Locked axes come first.

    A limit's error is the distance left to the limit. A motor's error is the joint's position.
    """
    kind = joint.kind
    if kind in (ROPE, SPRING):
        sort = _SKIP if slot else _LIMIT if kind == ROPE else _SPRING
        return sort, joint.length - v.length(apart), v.scale(v.unit(apart), -1.0), v.ZERO
    if slot < 3:
        if kind != PRISMATIC or slot:
            return _LOCK, v.dot(apart, axes_b[slot]), axes_b[slot], v.ZERO
    elif slot < 6:
        axis = axes_b[slot - 3]
        if kind in (FIXED, PRISMATIC):
            return _LOCK, math.copysign(2.0, turn[0]) * turn[slot - 2], v.ZERO, axis
        lean = v.cross(axes_b[0], axes_a[0])
        if kind == REVOLUTE and slot > 3:
            return _LOCK, v.dot(lean, axis), v.ZERO, axis
        if kind == SPHERICAL and slot == 3 and joint.swing >= 0:
            sine, cosine = v.dot(lean, v.load(joint.lean)), v.dot(axes_a[0], axes_b[0])
            if sine < 0 and cosine < 0:  # The swing has passed 180 degrees.
                room = joint.swing - 2 * math.pi - math.atan2(sine, cosine)
                return _LIMIT, room, v.ZERO, v.scale(v.load(joint.lean), -1.0)
            return _LIMIT, joint.swing - math.atan2(v.length(lean), cosine), v.ZERO, v.scale(v.unit(lean), -1.0)
    elif joint.driven if slot == 6 else joint.limited:
        position, direction, axis = _travel(joint, apart, axes_a, axes_b, turn)
        if slot == 6:
            return _MOTOR, position, direction, axis
        if slot == 7:
            return _LIMIT, position - joint.least, direction, axis
        return _LIMIT, joint.most - position, v.scale(direction, -1.0), v.scale(axis, -1.0)
    return _SKIP, 0.0, v.ZERO, v.ZERO


@inline
def _decouple(gradients: AnyArray, responses: AnyArray, rows: AnyArray, index: int, lock: int) -> None:
    """Remove a locked row's component from a later row. One pass then solves a joint exactly, however long its lever
    arms.
    """
    shared = 0.0
    for end in range(2):
        for part in range(6):
            shared += gradients[index, end, part] * responses[lock, end, part]
    share = shared / rows[lock].weight
    for end in range(2):
        for part in range(6):
            gradients[index, end, part] -= share * gradients[lock, end, part]
            responses[index, end, part] -= share * responses[lock, end, part]
    rows[index].error -= share * rows[lock].error
    rows[index].weight -= share * shared


@kernel
def linearise(
    bodies: AnyArray,
    joints: AnyArray,
    who: AnyArray,
    gradients: AnyArray,
    responses: AnyArray,
    rows: AnyArray,
    spans: AnyArray,
    h: float,
    recovery_speed: float,
) -> int:
    """Write the rows of the joints that are awake, and return their count."""
    count = 0
    for at in range(len(joints)):
        joint, span = joints[at], spans[at]
        span.first, span.locks, span.end = count, count, count
        a, b = bodies[joint.a], bodies[joint.b]
        if joint.kind == UNUSED or not (a.awake or b.awake):
            continue
        rotation_a, rotation_b = v.load_quat(a.rotation), v.load_quat(b.rotation)
        arm_a = v.rotate(rotation_a, v.sub(v.load(joint.anchor_a), v.load(a.center)))
        arm_b = v.rotate(rotation_b, v.sub(v.load(joint.anchor_b), v.load(b.center)))
        apart = v.add(v.sub(v.load(a.position), v.load(b.position)), v.sub(arm_a, arm_b))
        if joint.kind == PRISMATIC:
            arm_b = v.add(arm_b, apart)
        elif joint.limited or joint.swing >= 0:
            _record_angles(joint, a, b)
        frame_a = v.compose(rotation_a, v.load_quat(joint.frame_a))
        frame_b = v.compose(rotation_b, v.load_quat(joint.frame_b))
        axes_a, axes_b, turn = v.axes_of(frame_a), v.axes_of(frame_b), v.compose(v.conjugate(frame_b), frame_a)
        first = locks = count
        for slot in range(ROWS + 1):
            sort, error, direction, axis = _describe(joint, slot, apart, axes_a, axes_b, turn)
            if sort == _SKIP:
                continue
            row, back = rows[count], v.scale(direction, -1.0)
            who[count, 0], who[count, 1] = joint.a, joint.b
            store_pair(gradients, count, 0, direction, v.add(v.cross(arm_a, direction), axis))
            store_pair(gradients, count, 1, back, v.sub(v.cross(arm_b, back), axis))
            weight, rate = weigh(bodies, who, gradients, responses, count)
            row.softness, row.least, row.most, row.total = 0.0, -math.inf, math.inf, 0.0
            if sort == _LIMIT:  # One that is already far past, such as a rope just shortened, is eased back.
                row.least, error = 0.0, max(error, (rate - recovery_speed) * h)
            elif sort == _MOTOR:
                row.least, row.most = -joint.motor_force * h * h, joint.motor_force * h * h
                position, error = error, (rate - joint.motor_speed) * h
                if joint.limited:  # Clamp the motor's target to the limits, or whichever row is solved last would win.
                    error = min(error, max(position - joint.least, (rate - recovery_speed) * h))
                    error = max(error, min(position - joint.most, (rate + recovery_speed) * h))
                if joint.motor_speed != 0:
                    a.idle, b.idle = 0.0, 0.0
            elif sort == _SPRING:
                spring, drag = joint.stiffness * h * h, joint.damping * h
                if spring + drag == 0:
                    continue
                error, row.softness = (spring * error + drag * rate * h) / (spring + drag), 1 / (spring + drag)
            row.error, row.weight = error, weight
            for lock in range(first, locks):
                _decouple(gradients, responses, rows, count, lock)
            if row.weight > _REDUNDANT * weight:
                count += 1
                locks = count if sort == _LOCK else locks
        span.locks, span.end, span.arm_a, span.arm_b = locks, count, v.length(arm_a), v.length(arm_b)
    return count


@kernel
def record_tension(bodies: AnyArray, joints: AnyArray, gradients: AnyArray, rows: AnyArray, spans: AnyArray) -> None:
    """Stabilise taut links, which swing back into line faster than a substep can follow, and would overshoot more each
    time.

    Each is given just enough extra inertia to swing at a rate that the substep can follow.
    """
    for at in range(len(joints)):
        span, pull = spans[at], v.ZERO
        for index in range(span.first, span.end):
            pull = v.along(pull, load_pair(gradients, index, 0)[0], rows[index].total)
        a, b = bodies[joints[at].a], bodies[joints[at].b]
        if span.end > span.first and a.kind == DYNAMIC:
            a.tension += v.length(pull) * span.arm_a
        if span.end > span.first and b.kind == DYNAMIC:
            b.tension += v.length(pull) * span.arm_b
