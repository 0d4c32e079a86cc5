"""Rigid transforms in double precision."""

from typing import NamedTuple

from pyglm import glm
from pyglm.glm import dquat, dvec3

X, Y, Z = dvec3(1, 0, 0), dvec3(0, 1, 0), dvec3(0, 0, 1)


class Pose(NamedTuple):
    position: dvec3 = dvec3()
    rotation: dquat = dquat()

    def __matmul__(self, inner: "Pose") -> "Pose":
        return Pose(self.position + self.rotation * inner.position, self.rotation * inner.rotation)

    def inverse(self) -> "Pose":
        back = glm.conjugate(self.rotation)
        return Pose(back * -self.position, back)

    def point(self, local: dvec3) -> dvec3:
        return self.position + self.rotation * local

    def single(self) -> tuple[glm.vec3, glm.quat]:
        return glm.vec3(self.position), glm.normalize(glm.quat(*self.rotation))


def turn(radians: float, axis: dvec3) -> dquat:
    return glm.angleAxis(radians, axis)


def turn_between(start: dvec3, end: dvec3) -> dquat:
    """The shortest turn from one unit vector to another."""
    cosine = glm.dot(start, end)
    if cosine < -1 + 1e-12:
        return turn(glm.pi(), glm.normalize(glm.cross(start, X if abs(start.x) < 0.9 else Y)))
    return glm.normalize(dquat(1 + cosine, *glm.cross(start, end)))


Z_UP = Pose(rotation=turn(-glm.half_pi(), X))  # From a file's space to the engine's: (x, y, z) to (x, z, -y).
Y_TO_Z = Z_UP.inverse()
