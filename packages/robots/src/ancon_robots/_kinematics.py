"""Forward and inverse kinematics, and inverse dynamics, in radians. `base` is the base link's pose in the world."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pyglm import glm
from pyglm.glm import cross, dvec3

from ancon import AnyArray
from ancon_physics import RigidBody
from ancon_robots._files.asset import RobotFile, Segment
from ancon_robots._pose import Pose

_STOP_TOLERANCE = 1e-6  # An error that ends the search, in metres, or radians times `_TURN_WEIGHT`.
_RESTART_TOLERANCE = 1e-4  # An error that needs no restart, which might give a quite different posture.
_TURN_WEIGHT = 0.3  # Metres of error that a radian counts as.
_MAX_STEPS, _MAX_RESTARTS = 60, 12


class Motion(NamedTuple):
    """The motion of a link, in world space."""

    spin: dvec3
    spin_rate: dvec3
    acceleration: dvec3  # Of its origin.


def path_to(file: RobotFile, link: int) -> list[Segment]:
    """The segments from below the base down to `link`."""
    path = []
    while link > 0:
        path.append(file.segments[link])
        link = path[-1].parent
    return path[::-1]


def reach(path: list[Segment], base: Pose, positions: Sequence[float], offset: dvec3) -> tuple[Pose, AnyArray]:
    """The pose of a point on the last link, and its (6, n) Jacobian: linear, then angular."""
    pose, axes = base, []
    for segment in path:
        pose @= segment.origin
        if joint := segment.joint:
            pose @= joint.motion(positions[segment.number])
            axes.append((segment.number, joint.slides, pose.rotation * joint.axis, pose.point(joint.anchor)))
    tip, columns = pose.point(offset), np.zeros((len(positions), 6))
    for number, slides, axis, anchor in axes:
        columns[number] = (*axis, 0, 0, 0) if slides else (*cross(axis, tip - anchor), *axis)
    return Pose(tip, pose.rotation), columns.T


def coupling(file: RobotFile) -> tuple[AnyArray, AnyArray]:
    """The matrix and the offsets that turn any positions into those in which mimic joints follow."""
    names = [joint.name for joint in file.joints]
    matrix, offsets = np.eye(len(names)), np.zeros(len(names))
    for number, joint in enumerate(file.joints):
        if joint.mimic:
            matrix[number, number] = 0
            matrix[number, names.index(joint.mimic.leader)], offsets[number] = joint.mimic[1:]
    return matrix, offsets


def solve(
    file: RobotFile, link: int, base: Pose, start: AnyArray, offset: dvec3, point: dvec3, rotation: glm.dquat | None
) -> AnyArray:
    """Inverse kinematics by damped least squares, within the limits.

    It begins at `start`, and if that gets stuck, restarts from seeded random positions.
    """
    path, (matrix, offsets) = path_to(file, link), coupling(file)
    lower, upper = np.reshape([joint.limits or (-np.inf, np.inf) for joint in file.joints], (-1, 2)).T
    used = matrix[[segment.number for segment in path if segment.joint]].any(axis=0)
    lower, upper = np.where(used, lower, start), np.where(used, upper, start)
    weights = np.array((1, 1, 1) if rotation is None else (1, 1, 1, *[_TURN_WEIGHT] * 3))

    def measure(positions: AnyArray) -> tuple[AnyArray, AnyArray]:
        pose, jacobian = reach(path, base, (matrix @ positions + offsets).tolist(), offset)
        error = [*(point - pose.position)]
        if rotation is not None:
            left = rotation * glm.conjugate(pose.rotation)
            axis = dvec3(left.x, left.y, left.z) * math.copysign(1, left.w)
            sine = glm.length(axis)  # From the cosine alone, float32's rounding would count as 0.04 degrees.
            error.extend(axis * (2 * math.atan2(sine, abs(left.w)) / sine if sine else 0))
        return np.multiply(error, weights), weights[:, None] * jacobian[: len(weights)] @ matrix

    def descend(positions: AnyArray) -> tuple[float, AnyArray]:
        (error, jacobian), damping = measure(positions), 1e-2
        for _ in range(_MAX_STEPS):
            if error @ error < _STOP_TOLERANCE**2 or damping > 1e4:
                break
            pull = error @ jacobian
            free = jacobian * ~((positions <= lower) & (pull < 0) | (positions >= upper) & (pull > 0))
            step = np.linalg.solve(free @ free.T + damping * np.eye(len(weights)), error) @ free
            tried = (positions + step).clip(lower, upper)
            if (found := measure(tried))[0] @ found[0] < error @ error:
                positions, (error, jacobian), damping = tried, found, max(damping / 4, 1e-9)
            else:
                damping *= 8
        return float(np.linalg.norm(error)), positions

    miss, best = descend(start.clip(lower, upper))
    random = np.random.default_rng(0)
    for _ in range(_MAX_RESTARTS):
        if miss < _RESTART_TOLERANCE:
            break
        other = descend(
            random.uniform(*(end.clip(start - np.pi, start + np.pi) for end in (lower, upper))).clip(lower, upper)
        )
        if other[0] < miss * 0.99:  # Of equal misses, the first is the nearest to where the robot is.
            miss, best = other
    return matrix @ best + offsets  # type: ignore[no-any-return]


def joint_forces(
    file: RobotFile,
    base: tuple[Pose, Motion],
    state: AnyArray,
    bodies: Sequence[RigidBody],
    pushes: Sequence[tuple[dvec3, dvec3]] | None = None,
) -> AnyArray:
    """Inverse dynamics by recursive Newton-Euler, from `state`: (3, n) positions, velocities and accelerations.

    Gravity enters as an acceleration of the base. `pushes` are a force and a torque on each link's centre of mass.
    """
    links, loads, (positions, velocities, accelerations) = [base], [[dvec3(), dvec3()]], state.tolist()
    origin = base[0].position  # Moments are taken about this.
    for index, segment in enumerate(file.segments[1:], 1):
        (above, motion), joint, number = links[segment.parent], segment.joint, segment.number
        pose = above @ segment.origin @ (joint.motion(positions[number]) if joint else Pose())
        pivot = pose.point(joint.anchor) if joint else pose.position
        spin, spin_rate, acceleration = (
            motion.spin,
            motion.spin_rate,
            point_acceleration(motion, pivot - above.position),
        )
        if joint:
            axis = pose.rotation * joint.axis
            speed, rate = axis * velocities[number], axis * accelerations[number]
            if joint.slides:
                acceleration = acceleration + rate + 2 * cross(spin, speed)
            else:
                spin, spin_rate = spin + speed, spin_rate + rate + cross(spin, speed)
        at_pivot = Motion(spin, spin_rate, acceleration)
        links.append((pose, at_pivot._replace(acceleration=point_acceleration(at_pivot, pose.position - pivot))))
        body = bodies[index]
        center, tensor = dvec3(body.center_of_mass), body.inertia_tensor
        axes = glm.mat3_cast(pose.rotation)
        inertia = axes * (glm.dmat3(0) if tensor is None else glm.dmat3(*tensor.ravel().tolist())) * glm.transpose(axes)
        force = point_acceleration(at_pivot, center - pivot) * (body.mass or 0.0)
        torque = inertia * spin_rate + cross(spin, inertia * spin)
        if pushes:
            force, torque = force - pushes[index][0], torque - pushes[index][1]
        loads.append([force, torque + cross(center - origin, force)])
    found = np.zeros(len(positions))
    for index, segment in reversed(list(enumerate(file.segments))[1:]):
        (force, moment), pose, above_ = loads[index], links[index][0], loads[segment.parent]
        above_[:] = above_[0] + force, above_[1] + moment
        if joint := segment.joint:
            load = force if joint.slides else moment - cross(pose.point(joint.anchor) - origin, force)
            own = joint.damping * velocities[segment.number] + joint.armature * accelerations[segment.number]
            found[segment.number] = glm.dot(pose.rotation * joint.axis, load) + own
    return found


def point_acceleration(motion: Motion, arm: dvec3) -> dvec3:
    """The acceleration of a point of the link."""
    return motion.acceleration + cross(motion.spin_rate, arm) + cross(motion.spin, cross(motion.spin, arm))
