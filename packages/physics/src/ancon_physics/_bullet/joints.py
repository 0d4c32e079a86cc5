"""Joints built from point-to-point constraints ("pins"), the only kind that works on pybullet's rigid bodies."""

import math

import numpy as np
from pyglm import glm

from ancon import BACK, RIGHT, UP, ZERO, quat, vec3
from ancon_physics._bullet.body import Body, give, push_apart
from ancon_physics.solver import JointSpec

_PINS = {  # In the joint's frame.
    "spherical": [vec3()],
    "revolute": [vec3(1, 0, 0), vec3(-1, 0, 0)],
    "fixed": [vec3(1, 1, 1), vec3(1, -1, -1), vec3(-1, 1, -1), vec3(-1, -1, 1)],
}
# The ratio of a body's inertia about an anchor to its own inertia, beyond which Bullet converges slowly.
_DISTANT_ANCHOR = 10
_RECOVERY = 0.5  # The fraction of a rope's stretch that one step corrects.
_WAKE_SPEED = 0.1  # The speed, in metres a second, at which one end of a rope or spring wakes the other.


class Link:
    def __init__(self, spec: JointSpec, body: Body, other: Body) -> None:
        self.spec, self.body, self.other = spec, body, other
        self._impulse = 0.0
        self.pulled: vec3 | None = None  # A rope's or spring's impulse on `body` in this step, unless it sleeps.
        # Pins about as far apart as the mass is spread are the quickest to converge.
        masses = [one.spec.mass for one in (body, other) if one.spec.mass]
        arm = max(math.sqrt(max(mass.inertia) / mass.mass) for mass in masses) * 2
        ends = (body.spec.mass, spec.anchor), (other.spec.mass, spec.other_anchor)
        self.far_flung = spec.kind in _PINS and any(
            mass and mass.mass * glm.distance(anchor, mass.center) ** 2 > _DISTANT_ANCHOR * max(mass.inertia)
            for mass, anchor in ends
        )
        client = body.client
        self._pins = [
            client.createConstraint(
                *(body.id, -1, other.id, -1, client.JOINT_POINT2POINT, (0, 0, 0)),
                _in_piece(body, spec.anchor, spec.frame, pin * arm),
                _in_piece(other, spec.other_anchor, spec.other_frame, pin * arm),
            )
            for pin in _PINS.get(spec.kind, ())
        ]
        self.wake()

    @property
    def is_line(self) -> bool:
        return not self._pins

    def close(self) -> None:
        for pin in self._pins:
            self.body.client.removeConstraint(pin)
        self.wake()

    def wake(self) -> None:
        self.body.wake()
        self.other.wake()

    def begin(self) -> None:
        self._impulse, self.pulled = 0.0, None
        for end, far in ((self.body, self.other), (self.other, self.body)):
            if end.asleep and glm.length(far.velocity()[0]) > _WAKE_SPEED:
                end.wake()

    def pull(self, gravity: vec3, dt: float) -> None:
        """One pass for a rope or a spring, ahead of the step. It is implicit, so no stiffness can blow up."""
        spec, body, other = self.spec, self.body, self.other
        at, other_at = _in_world(body, spec.anchor), _in_world(other, spec.other_anchor)
        distance = glm.distance(at, other_at)
        way = (at - other_at) / distance if distance > 0 else ZERO
        yielding = give(body, at, other, other_at, way)
        if yielding <= 0:
            return
        apart = self._separation_speed(at, other_at, gravity * dt)
        speed, stretch = glm.dot(apart, way), distance - spec.length
        if spec.kind == "rope":
            total = min(self._impulse - (speed + stretch / dt * (_RECOVERY if stretch > 0 else 1)) / yielding, 0)
        else:
            resistance, unpulled = dt * (dt * spec.stiffness + spec.damping), speed - self._impulse * yielding
            total = -(dt * spec.stiffness * stretch + resistance * unpulled) / (1 + resistance * yielding)
        if total != self._impulse:
            push_apart(body, at, other, other_at, way * (total - self._impulse))
            self._impulse = total
        self.pulled = way * total

    def steady(self, gravity: vec3, dt: float) -> None:
        """Solve a distant anchor exactly before the step, which leaves little for Bullet's few iterations."""
        body, other = self.body, self.other
        at, other_at = _in_world(body, self.spec.anchor), _in_world(other, self.spec.other_anchor)
        columns = [
            body.velocity_at(at, body.response(axis, at)) + other.velocity_at(other_at, other.response(axis, other_at))
            for axis in (RIGHT, UP, BACK)
        ]
        if any(column != ZERO for column in columns):
            wanted = -np.array(self._separation_speed(at, other_at, gravity * dt))
            impulse = np.linalg.lstsq(np.array(columns, np.float64), wanted, rcond=1e-6)[0]
            push_apart(body, at, other, other_at, vec3(*impulse.tolist()))

    def _separation_speed(self, at: vec3, other_at: vec3, fall: vec3) -> vec3:
        """How fast the anchors will move apart once gravity has been applied."""
        body, other = self.body, self.other
        return body.velocity_at(at) + _fall(body, fall) - other.velocity_at(other_at) - _fall(other, fall)


def _fall(body: Body, gravity: vec3) -> vec3:
    return gravity * body.spec.gravity_scale * body.spec.free_translation if body.dynamic and not body.asleep else ZERO


def _in_world(body: Body, anchor: vec3) -> vec3:
    position, rotation = body.pose()
    return position + rotation * anchor


def _in_piece(body: Body, anchor: vec3, frame: quat, pin: vec3) -> tuple[float, ...]:
    piece = body.pieces[0]
    return tuple(glm.conjugate(piece.rotation) * (anchor + frame * pin - piece.position))
