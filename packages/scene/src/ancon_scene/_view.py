"""A point of view: the matrices of one camera or one eye, and rays through them."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from pyglm import glm

from ancon import ArgumentError, LayerMask, Vec2Like, Vec3Like, check, freeze, mat4, vec3
from ancon_scene._color import rgba


class Ray(NamedTuple):
    """A start and a unit direction, in world space."""

    origin: vec3
    """In metres."""
    direction: vec3
    """A unit vector."""

    def at(self, distance: float) -> vec3:
        """The point `distance` metres along it."""
        return self.origin + self.direction * distance


def _invertible(given: object, what: str) -> mat4:
    matrix = given if isinstance(given, mat4) else check.mat4(given, what)
    if not 0 < abs(glm.determinant(glm.dmat4(matrix))) < math.inf:
        raise ArgumentError(f"{what} must be finite and invertible, and this is not:\n{matrix}")
    return freeze(matrix)


@dataclass(frozen=True, slots=True)
class View:
    """What to draw a picture from. `Camera.view()` makes one; `dataclasses.replace` varies it.

    `matrix` takes the world to the eye's space, where the eye looks down -Z. `projection` is as
    OpenGL's: perspective or orthographic, off-axis or not, and its far plane may be infinite.
    The other fields are those of `Camera`.
    """

    matrix: mat4
    """From the world to the eye's space."""
    projection: mat4
    """From the eye's space to OpenGL's clip space."""
    _: KW_ONLY
    culling_mask: LayerMask = LayerMask.ALL
    """The layers that it sees."""
    clear: str = "all"
    """What is cleared first: "all", "color", "depth" or "none"."""
    clear_color: glm.vec4 | None = None
    """An sRGB background in place of the sky, or None."""
    post: bool = True
    """Whether post volumes and tone mapping apply."""

    def __post_init__(self) -> None:
        assign = object.__setattr__
        assign(self, "matrix", _invertible(self.matrix, "A view's matrix"))
        assign(self, "projection", _invertible(self.projection, "A view's projection"))
        assign(self, "culling_mask", LayerMask.of(self.culling_mask, "A view's culling_mask"))
        check.choice(self.clear, "A view's clear", ("all", "color", "depth", "none"))
        if self.clear_color is not None:
            assign(self, "clear_color", freeze(rgba(self.clear_color, "A view's clear_color")))

    @property
    def position(self) -> vec3:
        """Where the eye is."""
        return vec3(glm.inverse(self.matrix)[3])

    @property
    def forward(self) -> vec3:
        """The eye's -Z axis, as a unit vector."""
        return -glm.normalize(vec3(glm.inverse(self.matrix)[2]))

    @property
    def orthographic(self) -> bool:
        """Whether its rays are parallel."""
        return self.projection[2, 3] == 0

    @property
    def near(self) -> float:
        """The depth of the near plane, in the eye's space."""
        return self._depth_at(-1)

    @property
    def far(self) -> float:
        """The depth of the far plane, which may be infinite."""
        return self._depth_at(1)

    def _depth_at(self, clip: float) -> float:
        p = mat4(self.projection)  # A frozen matrix is slow to index.
        slope = p[2, 2] - clip * p[2, 3]
        return (p[3, 2] - clip * p[3, 3]) / slope if slope < 0 else math.inf

    def ray(self, point: Vec2Like) -> Ray:
        """The ray from the near plane through `point`: (0, 0) is the picture's top left, (1, 1) its bottom right."""
        x, y = check.vec2(point, "The point")
        on_near = glm.inverse(glm.dmat4(self.projection)) * glm.dvec4(2 * x - 1, 1 - 2 * y, -1, 1)
        start = glm.dvec3(on_near) / on_near.w
        to_world = glm.inverse(glm.dmat4(self.matrix))
        direction = glm.dmat3(to_world) * (glm.dvec3(0, 0, -1) if self.orthographic else start)
        return Ray(vec3(glm.dvec3(to_world * glm.dvec4(start, 1))), vec3(glm.normalize(direction)))

    def project(self, point: Vec3Like) -> vec3:
        """Where a world point falls in the picture, in the coordinates of `ray`. z is its depth: negative behind the
        eye.
        """
        seen = self.matrix * glm.vec4(check.vec3(point, "The point"), 1)
        clip = self.projection * seen
        w = clip.w or 1e-20
        return vec3(0.5 + clip.x / w / 2, 0.5 - clip.y / w / 2, -seen.z)
