"""Integration of free motion, and the velocities that result from the constraints' corrections."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel, routine
from ancon_xpbd._kernels.fetching import fetch_body
from ancon_xpbd._kernels.vectors import Quat, Vec
from ancon_xpbd._layout import DYNAMIC, KINEMATIC, Record

_MIDPOINT_PASSES = 3
_TENSION_KEPT = 0.5  # The fraction kept from one substep to the next, so that a steady pull counts double, as a margin.
_ENERGY_SLACK = 1.001  # A spin too fast for the substep gains more than this, and is slowed instead.


@kernel
def aim(bodies: AnyArray, dt: float) -> None:
    """Give kinematic bodies the velocities that take them to their targets."""
    for index in range(len(bodies)):
        body = bodies[index]
        if body.kind == KINEMATIC and body.awake:
            v.store(body.velocity, v.scale(v.sub(v.load(body.target_position), v.load(body.position)), 1 / dt))
            turn = v.turn_between(v.load_quat(body.rotation), v.load_quat(body.target_rotation))
            v.store(body.spin, v.scale(v.unit(turn), 2 * math.asin(min(v.length(turn) / 2, 1.0)) / dt))


@inline
def _update_world_inertia(body: Record, rotation: Quat) -> None:
    """Compute the inverse inertia in the world's axes."""
    axes, matrix = v.axes_of(v.compose(rotation, v.load_quat(body.axes))), body.inverse_inertia
    x, y, z = v.load(body.inertia)
    inverse = 1 / max(x, body.lent), 1 / max(y, body.lent), 1 / max(z, body.lent)
    for row in range(3):
        share = v.times((axes[0][row], axes[1][row], axes[2][row]), inverse)
        v.store_row(matrix, row, v.combine(axes, share))
    for lock in range(3):  # A lock bears some torque, so zeroing its row alone would leave a tilted body too light.
        if not body.free_rotation[lock]:
            column = v.load_row(matrix, lock)
            for row in range(3):
                v.store_row(matrix, row, v.along(v.load_row(matrix, row), column, -column[row] / column[lock]))
                matrix[row, lock] = 0.0
            v.store_row(matrix, lock, v.ZERO)


@routine
def _apply_gyroscopic(body: Record, rotation: Quat, spin: Vec, h: float) -> tuple[Quat, Vec]:
    """Apply the gyroscopic term, by the implicit midpoint rule with constant angular momentum."""
    inertia, principal = v.load(body.inertia), v.load_quat(body.axes)
    axes = v.axes_of(v.compose(rotation, principal))
    momentum = v.combine(axes, v.times(v.project(axes, spin), inertia))
    after, end = spin, rotation
    for _ in range(_MIDPOINT_PASSES):
        end = v.turned(rotation, v.scale(v.add(spin, after), h / 2))
        axes = v.axes_of(v.compose(end, principal))
        after = v.combine(axes, v.over(v.project(axes, momentum), inertia))
    gain = v.dot(after, momentum) / (v.dot(spin, momentum) + v.TINY)
    return end, v.scale(after, 1 / math.sqrt(gain)) if gain > _ENERGY_SLACK else after


@kernel
def begin_substep(bodies: AnyArray) -> None:
    for index in range(len(bodies)):
        body = bodies[index]
        fetch_body(bodies, index)
        if body.awake:
            v.store(body.previous_position, v.load(body.position))
            v.store_quat(body.previous_rotation, v.load_quat(body.rotation))
            if body.kind == DYNAMIC:
                body.lent, body.tension = body.tension, body.tension * _TENSION_KEPT
                _update_world_inertia(body, v.load_quat(body.rotation))


@kernel
def integrate(bodies: AnyArray, gravity: Vec, h: float) -> None:
    for index in range(len(bodies)):
        body = bodies[index]
        fetch_body(bodies, index)
        if not body.awake:
            continue
        position, rotation = v.load(body.position), v.load_quat(body.rotation)
        velocity, spin = v.load(body.velocity), v.load(body.spin)
        if body.kind == DYNAMIC:
            inverse_mass = v.load(body.inverse_mass)
            fall = v.times(gravity, v.positive(inverse_mass))
            velocity = v.along(velocity, v.times(v.load(body.force), inverse_mass), h)
            velocity = v.along(velocity, fall, h * body.gravity_scale)
            spin = v.along(spin, v.project(v.load_matrix(body.inverse_inertia), v.load(body.torque)), h)
            if body.linear_damping > 0 or body.angular_damping > 0:
                velocity = v.scale(velocity, math.exp(-h * body.linear_damping))
                spin = v.scale(spin, math.exp(-h * body.angular_damping))
        if body.gyroscopic:
            rotation, spin = _apply_gyroscopic(body, rotation, spin, h)
            _update_world_inertia(body, rotation)
        else:
            rotation = v.turned(rotation, v.scale(spin, h))
        v.store(body.position, v.along(position, velocity, h))
        v.store_quat(body.rotation, rotation)
        v.store(body.velocity, velocity)
        v.store(body.spin, spin)


@kernel
def update_velocities(bodies: AnyArray, h: float) -> None:
    """Derive velocities from the corrections, which are kept apart from poses so that rounding at large positions does
    not affect them.
    """
    for index in range(len(bodies)):
        body = bodies[index]
        fetch_body(bodies, index)
        if body.awake and body.kind == DYNAMIC:
            shift, turn = v.load(body.shift), v.load(body.turn)
            v.store(body.position, v.add(v.load(body.position), shift))
            change, spin = v.turned((1.0, 0.0, 0.0, 0.0), turn), v.along(v.load(body.spin), turn, 1 / h)
            rotation = v.compose(change, v.load_quat(body.rotation))
            # Otherwise a thin body's low-energy spin about its length would become a high-energy spin across it.
            if body.gyroscopic:
                spin = v.rotate(change, spin)
                _update_world_inertia(body, rotation)
            v.store_quat(body.rotation, rotation)
            v.store(body.velocity, v.along(v.load(body.velocity), shift, 1 / h))
            v.store(body.spin, spin)
        v.store(body.shift, v.ZERO)
        v.store(body.turn, v.ZERO)


@kernel
def finish(bodies: AnyArray, dt: float, sleep_speed: float) -> None:
    for index in range(len(bodies)):
        body = bodies[index]
        body.disturbed = False
        v.store(body.force, v.ZERO)
        v.store(body.torque, v.ZERO)
        if body.awake and body.kind == KINEMATIC:
            body.awake = False
            v.store(body.position, v.load(body.target_position))
            v.store_quat(body.rotation, v.load_quat(body.target_rotation))
            v.store(body.previous_position, v.load(body.position))
            v.store_quat(body.previous_rotation, v.load_quat(body.rotation))
            v.store(body.velocity, v.ZERO)
            v.store(body.spin, v.ZERO)
        elif body.awake:
            speed = v.length(v.load(body.velocity)) + v.length(v.load(body.spin)) * body.reach
            body.idle = body.idle + dt if body.can_sleep and speed < sleep_speed else 0.0


@kernel
def report(bodies: AnyArray, numbers: AnyArray, poses: AnyArray) -> int:
    """Write out the poses of the origins of awake dynamic bodies, and return how many there are."""
    count = 0
    for index in range(len(bodies)):
        body = bodies[index]
        if body.awake and body.kind == DYNAMIC:
            rotation = v.load_quat(body.rotation)
            origin = v.sub(v.load(body.position), v.rotate(rotation, v.load(body.center)))
            sound = math.isfinite(v.length(v.load(body.velocity)) + v.length(v.load(body.spin)))
            v.store_row(poses, count, origin if sound else (math.nan, math.nan, math.nan))
            poses[count, 3], poses[count, 4], poses[count, 5], poses[count, 6] = rotation
            numbers[count] = index
            count += 1
    return count
