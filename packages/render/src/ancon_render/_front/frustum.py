"""A view, in the forms that culling and shaders need."""

import math
from collections.abc import Iterable
from struct import Struct
from typing import Any

import numpy as np
from pyglm import glm

from ancon import AnyArray, Floats, mat4, vec3
from ancon_scene import View

# Maps OpenGL's depth, -1 near to 1 far, onto 1 to 0: floats are densest at 0, where distant things crowd.
REVERSE: Any = glm.dmat4(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -0.5, 0, 0, 0, 0.5, 1)
# From the rows x, y, z, w of a clip matrix to its planes: left, right, bottom, top, far, near.
_PLANES = np.array([(1, 0, 0, 1), (-1, 0, 0, 1), (0, 1, 0, 1), (0, -1, 0, 1), (0, 0, 1, 0), (0, 0, -1, 1)], float)
_CORNERS = np.array([(x, y, z, 1) for z in (1, 0.5) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))], float)
_MAT3, _MAT4 = Struct("9d"), Struct("16d")
_PARALLEL_SKY = 0.5  # An orthographic view would show one point of the sky, so it borrows this half-height.

# The forward and up of each face of a cubemap, which is sampled at (x, y, -z) so that no face is mirrored.
CUBE_FACES = (
    (vec3(1, 0, 0), vec3(0, 1, 0)),
    (vec3(-1, 0, 0), vec3(0, 1, 0)),
    (vec3(0, 1, 0), vec3(0, 0, 1)),
    (vec3(0, -1, 0), vec3(0, 0, -1)),
    (vec3(0, 0, -1), vec3(0, 1, 0)),
    (vec3(0, 0, 1), vec3(0, 1, 0)),
)


def box_planes(clip: AnyArray) -> Floats:
    """(..., 6, 7): times a column of `Renderables.boxes`, each row gives how far the box reaches inside that plane."""
    planes = _PLANES @ clip
    return np.concatenate((planes, np.abs(planes[..., :3])), axis=-1, dtype=np.float32)


def cube_views(position: vec3, near: float) -> list[View]:
    projection: Any = glm.infinitePerspective(math.pi / 2, 1, near)
    return [
        View(glm.translate(mat4(glm.lookAt(vec3(), forward, up)), -position), projection, post=False)
        for forward, up in CUBE_FACES
    ]


class Frustum:
    """Lengths are in world metres, also when the view's matrix has a scale."""

    def __init__(self, view: View) -> None:
        matrix: Any = glm.dmat4(view.matrix)
        projection: Any = REVERSE * glm.dmat4(view.projection)
        pose: Any = glm.inverse(matrix)
        back, clip = pose[2].xyz, projection * matrix
        scale = glm.length(back)
        self.view, self.orthographic = view, projection[2, 3] == 0
        self.position, self.forward = vec3(pose[3].xyz), vec3(back / -scale)
        self.near, self.far = view.near * scale, view.far * scale
        self.mirrored = glm.determinant(clip) < 0
        self._clip: Any = clip
        rows: Any = glm.transpose(clip)
        self.clip: AnyArray = np.frombuffer(rows.to_bytes()).reshape(4, 4)
        x, y, z, w = rows
        self._take_planes((w + x, w - x, w + y, w - y, z, w - z))
        self._depth_terms = (projection[3, 2] * scale, projection[3, 3] * scale, projection[2, 2], projection[2, 3])
        if self.orthographic:
            across = _PARALLEL_SKY * projection[1, 1] / projection[0, 0]
            rays: Any = glm.dmat3(glm.scale(pose, glm.dvec3(across, _PARALLEL_SKY, -1)))
        else:
            rays = glm.inverse(glm.transpose(glm.dmat3(*x.xyz, *y.xyz, *w.xyz)))
        self._rays = rays
        self.members = {  # Its part of the shaders' `AnconView`.
            "clip_from_world": _MAT4.unpack(clip.to_bytes()),
            "rays": _MAT3.unpack(rays.to_bytes()),
            "depth_terms": self._depth_terms,
            "camera_position": self.position,
            "orthographic": self.orthographic,
            "camera_forward": self.forward,
        }

    def _take_planes(self, planes: Iterable[glm.dvec4]) -> None:
        """As `box_planes` would, but a moving camera has a new frustum in each frame, and one array is quicker."""
        for_boxes, for_spheres = list[float](), list[float]()
        for x, y, z, w in planes:
            for_boxes += x, y, z, w, abs(x), abs(y), abs(z)
            for_spheres += x, y, z, w, math.hypot(x, y, z)
        numbers = np.array((*for_boxes, *for_spheres, *self.forward, -glm.dot(self.forward, self.position)), np.float32)
        self.planes: Floats = numbers[:42].reshape(6, 7)
        # Times a centre, 1 and a radius, each row is negative if that sphere lies outside that plane.
        self.sphere_planes: Floats = numbers[42:72].reshape(6, 5)
        self.depth_plane: Floats = numbers[72:]

    @property
    def diagonal(self) -> float:
        """Of an orthographic picture, in metres."""
        return math.hypot(*(2 / np.linalg.norm(self.clip[:2, :3], axis=1)))

    def rays_per_metre(self) -> Iterable[vec3]:
        """Of a perspective picture at a depth of 1: from its middle to its right and top edges, and to that middle."""
        rays: Any = glm.mat3(self._rays)
        return [ray / glm.dot(rays[2], self.forward) for ray in rays]

    def corners(self, depths: AnyArray) -> AnyArray:
        """(n, 4, 3): the corners of the picture at each depth."""
        points = _CORNERS @ np.array(glm.inverse(self._clip)).T
        first, second = (points[:, :3] / points[:, 3:]).reshape(2, 4, 3)
        forward = self.depth_plane[:3]
        per_metre = (second - first) / ((second - first) @ forward)[:, None]
        result: AnyArray = first + (depths[:, None] - (first @ forward + self.depth_plane[3]))[..., None] * per_metre
        return result
