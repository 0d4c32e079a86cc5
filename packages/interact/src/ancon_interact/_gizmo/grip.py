"""One drag of one handle. Every pose comes from the one at its start, so that snapping and rounding never drift."""

import math
from typing import NamedTuple

from pyglm import glm

from ancon import Transform, quat, vec3
from ancon_interact._gizmo.handles import Handle
from ancon_interact._rays import along_line, on_plane
from ancon_scene import Ray

_EDGE_ON = 0.2  # A ring whose plane is flatter to the ray than this is dragged along its tangent.
_MIN_FACTOR = 0.01  # At zero, a scale could never be dragged back.


class Frame(NamedTuple):
    """Where a gizmo stands, how it is turned, and the length of its axes in metres."""

    origin: vec3
    rotation: quat
    length: float

    def axis(self, number: int) -> vec3:
        return self.rotation * vec3(*(float(number % 3 == n) for n in range(3)))


class Snaps(NamedTuple):
    metres: float | None
    degrees: float | None
    factor: float | None


def _snapped(value: float, step: float | None) -> float:
    return round(value / step) * step if step else value


class HandleDrag:
    def __init__(self, handle: Handle, frame: Frame, pose: Transform, ray: Ray, point: vec3) -> None:
        self.handle = handle
        self._frame, self._pose, self._ray, self._point = frame, pose, ray, point
        self._axis = frame.axis(handle.axis)
        self._rotation, self._scale = pose.world_rotation, pose.scale
        self._radians = 0.0  # The total so far, including whole turns.

    def follow(self, ray: Ray, snaps: Snaps) -> None:
        """Update the pose from a ray. A ray that gives no position on the handle leaves the pose unchanged."""
        kind, frame = self.handle.kind, self._frame
        if kind == "arrow" and (moved := self._slide(ray, frame.origin, self._axis)) is not None:
            self._pose.world_position = frame.origin + self._axis * _snapped(moved, snaps.metres)
        elif kind == "square" and (shift := self._sweep(ray, self._axis)) is not None:
            first, second = frame.axis(self.handle.axis + 1), frame.axis(self.handle.axis + 2)
            steps = [axis * _snapped(glm.dot(shift, axis), snaps.metres) for axis in (first, second)]
            self._pose.world_position = frame.origin + steps[0] + steps[1]
        elif kind == "ring":
            degrees = _snapped(math.degrees(self._turn(ray)), snaps.degrees)
            self._pose.world_rotation = glm.angleAxis(math.radians(degrees), self._axis) * self._rotation
        elif kind in ("lever", "centre") and (growth := self._growth(ray)) is not None:
            factor = max(1 + _snapped(growth, snaps.factor), min(snaps.factor or _MIN_FACTOR, 1))
            along = (factor if kind == "centre" or n == self.handle.axis else 1.0 for n in range(3))
            self._pose.scale = self._scale * vec3(*along)

    def _slide(self, ray: Ray, through: vec3, axis: vec3) -> float | None:
        start, now = along_line(self._ray, through, axis), along_line(ray, through, axis)
        return None if start is None or now is None else now - start

    def _sweep(self, ray: Ray, normal: vec3) -> vec3 | None:
        start, now = on_plane(self._ray, self._frame.origin, normal), on_plane(ray, self._frame.origin, normal)
        return None if start is None or now is None else now - start

    def _turn(self, ray: Ray) -> float:
        origin, axis = self._frame.origin, self._axis
        if abs(glm.dot(self._ray.direction, axis)) < _EDGE_ON:
            sideways = glm.normalize(glm.cross(self._ray.direction, axis))
            moved = self._slide(ray, self._point, sideways)
            self._radians = self._radians if moved is None else moved / self._frame.length
        elif (start := on_plane(self._ray, origin, axis)) is not None and (
            now := on_plane(ray, origin, axis)
        ) is not None:
            before, after = start - origin, now - origin
            angle = math.atan2(glm.dot(glm.cross(before, after), axis), glm.dot(before, after))
            self._radians += math.remainder(angle - self._radians, math.tau)
        return self._radians

    def _growth(self, ray: Ray) -> float | None:
        """A lever's end stays under the pointer. The centre grows by its own size for each axis length upwards."""
        frame = self._frame
        if self.handle.kind == "lever":
            moved = self._slide(ray, frame.origin, self._axis)
            return None if moved is None else moved / max(glm.distance(self._point, frame.origin), frame.length / 4)
        facing = self._ray.direction
        shift, level = (
            self._sweep(ray, facing),
            glm.cross(facing, vec3(0, 1, 0) if abs(facing.y) < 0.99 else vec3(0, 0, -1)),
        )
        return None if shift is None else glm.dot(shift, glm.normalize(glm.cross(level, facing))) / frame.length
