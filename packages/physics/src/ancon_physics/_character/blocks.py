"""Upright boxes, capsules and spheres, whose distance from an upright capsule takes a few operations.

Most of what a character meets is one of these: floors, walls, steps, crates and other characters.
Each is a box with rounded edges, so a capsule against it is a point against a taller, rounder box.
The answers are exact, and take a fraction of the time of Rapier's general cast.
"""

import math

from pyglm.glm import clamp, conjugate, dot, length, normalize

from ancon import quat, vec3
from ancon_physics._rapier.probe import Found
from ancon_physics._results import Frozen
from ancon_physics.solver import Box, Capsule, Part, Sphere

LEVEL = 2e-5  # The rounding tolerance of a height, in metres.
_TOUCHING = 1e-5  # Metres.
_MAX_LEAN = 1e-4  # How far a corner may be displaced, in metres, for a shape to count as upright.
_HIGH = vec3(0, math.inf, 0)
_STEPS = 10  # The most iterations of a cast. A face takes one, and a barely grazed edge up to about eight.


class Block:
    """Everything within `radius` of a box that reaches `half` from `center`, and is turned only about Y."""

    __slots__ = ("_over", "_under", "body", "center", "half", "part", "radius", "top", "turn", "unturn")

    def __init__(self, body: int, part: int, center: vec3, half: vec3, radius: float, turn: quat | None) -> None:
        self.body, self.part, self.center, self.half, self.radius = body, part, center, half, radius
        self.turn, self.unturn = turn, None if turn is None else conjugate(turn)
        self.top, self._over = (center + half + radius).y, half + _HIGH
        self._under = -self._over

    def supports(self, position: vec3, height: float) -> vec3 | None:
        """The point of its level face that is `height` below `position`, if there is one."""
        local = position - self.center
        if self.unturn is not None:
            local = self.unturn * local
        if abs(position.y - height - self.top) < LEVEL and clamp(local, self._under, self._over) == local:
            return Frozen(position.x, self.top, position.z)
        return None

    def clearance(self, position: vec3, spine: vec3, radius: float) -> tuple[float, vec3]:
        """The gap to a capsule, negative where they overlap, and the normal along which it grows.

        The capsule is everything within `radius` of the segment from `position - spine` to `position + spine`.
        """
        local, high = position - self.center, self.half + spine
        if self.unturn is not None:
            local = self.unturn * local
        away = local - clamp(local, -high, high)
        distance = length(away)
        if distance > _TOUCHING:
            normal = away / distance
        else:
            depth, axis = min((high[axis] - abs(local[axis]), axis) for axis in range(3))
            distance, normal = -depth, vec3()
            normal[axis] = -1 if local[axis] < 0 else 1
        return distance - radius - self.radius, normal if self.turn is None else self.turn * normal

    def found(self, position: vec3, normal: vec3, distance: float, depth: float) -> Found:
        """The contact with a capsule at `position`."""
        if self.turn is None or self.unturn is None:
            point = clamp(position - self.center, -self.half, self.half) + normal * self.radius
        else:
            point = self.turn * clamp(self.unturn * (position - self.center), -self.half, self.half)
        return Found(self.body, self.part, self.center + point, normal, distance, depth)

    def cast(self, origin: vec3, spine: vec3, radius: float, direction: vec3, reach: float) -> Found | None:
        """Newton's method on the gap, which is convex along a line, so no step goes past the contact."""
        position, distance = origin, 0.0
        for step in range(_STEPS):
            gap, normal = self.clearance(position, spine, radius)
            closing = -dot(direction, normal)
            if closing < _TOUCHING:
                return None
            if gap < _TOUCHING or step == _STEPS - 1:
                break
            distance += gap / closing
            if distance > reach:
                return None
            position = origin + direction * distance
        return self.found(position, normal, distance, -gap)

    def under(self, origin: vec3, reach: float) -> Found | None:
        """Where a ray straight down meets it."""
        local = origin - self.center
        if self.unturn is not None:
            local = self.unturn * local
        x, _, z = local - clamp(local, -self.half, self.half)
        if (square := self.radius**2 - x * x - z * z) < 0:
            return None
        rise = math.sqrt(square)
        top = self.half.y + rise
        if not -top <= local.y <= top + reach:
            return None
        distance = max(local.y - top, 0.0)
        normal = normalize(vec3(x, rise, z)) if self.radius and distance else vec3(0, 1, 0)
        return Found(self.body, self.part, origin - vec3(0, distance, 0), normal, distance)


def block_of(body: int, index: int, part: Part, position: vec3, rotation: quat) -> Block | None:
    """A part of a body in that pose, or None unless it is such a shape and stands upright."""
    shape = part.shape
    if isinstance(shape, Capsule):
        half, radius = vec3(0, shape.half_height, 0), shape.radius
    elif isinstance(shape, Box):
        half, radius = vec3(shape.half_size), 0.0
    elif isinstance(shape, Sphere):
        half, radius = vec3(), shape.radius
    else:
        return None
    w, x, y, z = rotation * part.rotation
    if (x or z) and 2 * math.hypot(x, z) * length(half) > _MAX_LEAN:
        return None
    turn = normalize(quat(w, 0, y, 0)) if y and not radius else None
    return Block(body, index, position + rotation * part.position, half, radius, turn)
