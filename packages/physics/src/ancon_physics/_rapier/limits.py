"""Makes Rapier's joint limits hold at speed, and over a whole turn.

Rapier enforces a limit only in the substep after it was crossed, and then pushes towards whichever
end is nearer. So a fast joint overshoots, and one with a wide range comes out at the other end.
A motor goes on driving meanwhile, so a fast one is slowed to arrive at its limit as the step ends.
"""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import RIGHT, quat, vec3
from ancon_physics._rapier.geometry import floats, vector
from ancon_physics.solver import JointSpec

# For a wider range, Rapier is given only this much of it, at the end that the joint is near.
_WINDOW = math.radians(270)
# A joint that appears this slightly beyond the end where it last was is at that end, and not at the other.
_PAST_END = math.radians(20)
_WIDEST = math.radians(179.8)  # At half a turn, `position` could not tell the two ends apart.
# The overshoot that is allowed. A step into a limit gets enough substeps to stay within it.
_ANGLE, _LENGTH = math.radians(1), 0.01
_SLOW = 8  # A joint that moves less than this many overshoots in a step is left alone.
_ARRIVED = 1e-4  # Radians or metres from a limit.
_MAX_SUBSTEPS = 128
_angular = attrgetter("angvel")


class Limits:
    def __init__(self) -> None:
        self._specs: dict[int, JointSpec] = {}  # Of the joints that have limits.
        self._by_body: dict[int, frozenset[int]] = {}
        self._wide: dict[int, tuple[int, bool]] = {}  # The end that each is near, as a sign, and whether that is sure.
        self._sliding: set[int] = set()
        self._motors: dict[int, float] = {}  # Their speeds, in units of the overshoot that is allowed.
        self._eased: dict[int, float] = {}  # The speeds that Rapier has, of the fast ones.
        self._refined: list[int] = []  # Bodies that have more substeps in this step.

    def copy(self) -> "Limits":
        twin = Limits()
        twin._specs, twin._by_body = self._specs.copy(), self._by_body.copy()
        twin._wide, twin._sliding = self._wide.copy(), self._sliding.copy()
        twin._motors, twin._eased = self._motors.copy(), self._eased.copy()
        return twin

    def put(self, joint: int, spec: JointSpec) -> JointSpec:
        """Record a new or changed joint, and return the spec to give to Rapier."""
        end = self._wide.get(joint, (1, False))
        self.remove(joint)
        if spec.limits is None and spec.swing is None:
            return spec
        self._specs[joint] = spec
        for body in _ends(spec):
            self._by_body[body] = self._by_body.get(body, frozenset()) | {joint}
        if spec.motor_speed and spec.limits is not None:
            self._motors[joint] = abs(spec.motor_speed) / _overshoot(spec)
        if spec.kind == "prismatic":
            self._sliding.add(joint)
        elif spec.limits is not None and spec.limits[1] - spec.limits[0] > _WINDOW:
            self._wide[joint] = end
            return _windowed(spec, end[0])
        return spec

    def remove(self, joint: int) -> None:
        if (spec := self._specs.pop(joint, None)) is not None:
            self._wide.pop(joint, None)
            self._sliding.discard(joint)
            self._motors.pop(joint, None)
            self._eased.pop(joint, None)
            for body in _ends(spec):
                if others := self._by_body.pop(body) - {joint}:
                    self._by_body[body] = others

    def teleported(self, bodies: Iterable[int]) -> None:
        for body in bodies if self._wide else ():
            for joint in self._by_body.get(body, frozenset()) & self._wide.keys():
                self._wide[joint] = self._wide[joint][0], False

    def before_step(self, views: dict[int, Any], dt: float) -> list[tuple[int, JointSpec]]:
        """Give more substeps to joints that are about to hit a limit. Returns the joints that must be updated in
        Rapier.
        """
        if not self._specs:
            return []
        bodies = list(self._by_body)
        spins = floats(map(_angular, map(views.__getitem__, bodies)), rapier.Vec3, 3)
        fast = np.einsum("ij,ij->i", spins, spins) > (_SLOW * _ANGLE / 2 / dt) ** 2
        driven = {joint for joint, speed in self._motors.items() if speed * dt > _SLOW / 2}.union(self._eased)
        spinning = (self._by_body[bodies[at]] for at in fast.nonzero()[0].tolist())
        joints = self._sliding.union(self._wide, driven, *spinning)
        changed = []
        for joint in sorted(joints):
            spec = self._specs[joint]
            if all(views[body].is_sleeping for body in _ends(spec)):
                continue
            position, travel, lean, turn = _measure(spec, views, dt)
            position, flipped = self._follow(joint, position, travel) if joint in self._wide else (position, False)
            if (joint in driven and self._ease(joint, position, dt)) or flipped:
                given = spec._replace(motor_speed=self._eased.get(joint, spec.motor_speed))
                changed.append((joint, _windowed(given, self._wide[joint][0]) if joint in self._wide else given))
            pieces = 0.0
            if spec.limits is not None and not spec.limits[0] < position + 1.5 * travel < spec.limits[1]:
                pieces = abs(travel) / _overshoot(spec)
            if spec.swing is not None and lean + turn > spec.swing:
                pieces = max(pieces, turn / _ANGLE)
            for body in _ends(spec) if pieces > _SLOW else ():
                view = views[body]
                view.additional_solver_iterations = max(
                    view.additional_solver_iterations, int(min(pieces, _MAX_SUBSTEPS))
                )
                self._refined.append(body)
        return changed

    def after_step(self, views: dict[int, Any]) -> None:
        for body in self._refined:
            views[body].additional_solver_iterations = 0
        self._refined.clear()

    def _ease(self, joint: int, position: float, dt: float) -> bool:
        """Choose a speed for its motor that takes it no further than its limit. Returns whether that is a new one."""
        spec = self._specs[joint]
        wanted, (least, most) = spec.motor_speed or 0.0, spec.limits or (0, 0)
        left = most - position if wanted > 0 else position - least
        speed = math.copysign(min(abs(wanted), left / dt), wanted) if left > _ARRIVED else 0.0
        before, self._eased[joint] = self._eased.get(joint, wanted), speed
        return speed != before

    def _follow(self, joint: int, angle: float, travel: float) -> tuple[float, bool]:
        """The true angle of a wide joint, and whether it is now nearer to its other end."""
        (end, sure), (least, most) = self._wide[joint], self._specs[joint].limits or (0, 0)
        if sure and 0 < ((angle - most) if end > 0 else (least - angle)) + math.tau < _PAST_END:
            angle += end * math.tau
        nearer = 1 if angle + travel / 2 > (least + most) / 2 else -1
        self._wide[joint] = nearer, True
        return angle, nearer != end


def _ends(spec: JointSpec) -> tuple[int, ...]:
    return (spec.body,) if spec.other is None else (spec.body, spec.other)


def _overshoot(spec: JointSpec) -> float:
    return _LENGTH if spec.kind == "prismatic" else _ANGLE


def _windowed(spec: JointSpec, end: int) -> JointSpec:
    assert spec.limits is not None
    least, most = max(spec.limits[0], -_WIDEST), min(spec.limits[1], _WIDEST)
    return spec._replace(limits=(most - _WINDOW, most) if end > 0 else (least, least + _WINDOW))


def _measure(spec: JointSpec, views: dict[int, Any], dt: float) -> tuple[float, float, float, float]:
    """Its position and how far that goes in a step; its axis's lean, and how far the axis turns in a step."""
    own, other = views[spec.body], None if spec.other is None else views[spec.other]
    frame, other_frame = _rotation(own) * spec.frame, _rotation(other) * spec.other_frame
    axis = other_frame * RIGHT
    if spec.kind == "prismatic":
        at = vector(own.translation) + _rotation(own) * spec.anchor
        base, velocity = spec.other_anchor, vector(own.velocity_at_point(tuple(at)))
        if other is not None:
            base = vector(other.translation) + _rotation(other) * base
            velocity -= vector(other.velocity_at_point(tuple(at)))
        return glm.dot(at - base, axis), glm.dot(velocity, axis) * dt, 0.0, 0.0
    spin = (vector(own.angvel) - (vec3() if other is None else vector(other.angvel))) * dt
    w, x, y, z = glm.conjugate(other_frame) * frame
    own_axis = frame * RIGHT
    twist = math.remainder(2 * math.atan2(x, w), math.tau)
    lean = 2 * math.atan2(math.hypot(y, z), math.hypot(w, x))
    return twist, glm.dot(spin, own_axis), lean, glm.length(glm.cross(spin, own_axis))


def _rotation(view: Any) -> quat:
    if view is None:
        return quat()
    x, y, z, w = view.rotation.to_tuple()
    return quat(w, x, y, z)
