"""Cameras."""

import math
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack, get_args

import numpy as np
from pyglm import glm

from ancon import (
    AnyArray,
    ArgumentError,
    LayerMask,
    LayersLike,
    Vec2Like,
    Vec3Like,
    Vec4Like,
    check,
    engine_hook,
    mat4,
    quat,
    vec2,
    vec3,
    vec4,
)
from ancon_scene._assets.texture import RenderTexture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._components.listed import Listed
from ancon_scene._display import Display, _size
from ancon_scene._tables.scene import Scene
from ancon_scene._view import Ray, View

Clear: TypeAlias = Literal["all", "color", "depth", "none"]
PostMode: TypeAlias = Literal["auto", "on", "off"]
_LENS = "fov", "height", "intrinsics", "near", "far", "_grid"
_VIEW_SETTINGS = attrgetter(*_LENS, "culling_mask", "clear", "clear_color", "target", "post")


class CameraOptions(TypedDict, total=False):
    """The keywords of `Camera.perspective` and `Camera.orthographic`: attributes of the same names."""

    priority: int
    viewport: Vec4Like
    culling_mask: LayersLike
    clear: Clear
    clear_color: ColorLike | None
    target: RenderTexture | None
    post: PostMode
    auto_draw: bool


class PixelGrid(NamedTuple):
    """The grid that a camera's position snaps to, so that the art's pixels align with the screen's."""

    pixels_per_metre: float
    offset: vec2  # Half a pixel of the screen, in metres, along each side that has an odd number of them.

    def snapped(self, translation: vec4) -> vec4:
        """The last column of a view matrix."""
        eye = glm.floor(0.5 - vec2(translation) * self.pixels_per_metre) / self.pixels_per_metre
        return vec4(self.offset - eye, translation.z, 1)


def _viewport(value: object, what: str) -> vec4:
    rect = check.vec4(value, what)
    x, y, width, height = rect
    if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1.0001:
        raise ArgumentError(f"{what} must be (x, y, width, height) as fractions within 0 to 1, not {value!r}.")
    return rect


def _intrinsics(value: object, what: str) -> tuple[float, float, float, float, int, int]:
    fx, fy, cx, cy, *sides = check.array(value, what, (6,), np.float64).tolist()
    fx, fy = (check.number(each, f"Each focal length of {what}", least=1e-3, most=1e9) for each in (fx, fy))
    return fx, fy, cx, cy, *_size([int(side) if side.is_integer() else side for side in sides], f"the size in {what}")


class Camera(Listed):
    """Draws what lies down its entity's -Z axis. The entity's scale has no effect on it."""

    __slots__ = (
        "_adopted",
        "_auto_draw",
        "_clear",
        "_clear_color",
        "_culling_mask",
        "_far",
        "_fov",
        "_grid",
        "_height",
        "_intrinsics",
        "_last_view",
        "_near",
        "_post",
        "_priority",
        "_target",
        "_viewport",
    )

    fov = check.Field(check.number, above=0, most=179)
    """The vertical field of view in degrees, when `height` is None."""
    height = check.Field(check.optional(check.number), above=0)
    """The full height of an orthographic view in metres, or None for perspective."""
    intrinsics = check.Field(check.optional(_intrinsics))
    """(fx, fy, cx, cy, width, height) in pixels, which then take the place of `fov` and the aspect; or None."""
    near = check.Field(check.number)
    """Metres to the nearest thing drawn."""
    far = check.Field(check.number)
    """Metres to the farthest thing drawn."""
    priority = check.Field(check.integer)
    """Cameras draw in rising priority, so the highest ends up on top. Those with a `target` go first."""
    viewport = check.Field(_viewport)
    """The part of the window or target that it fills: (x, y, width, height) as fractions, from the top left."""
    culling_mask = check.Field(LayerMask.of)
    """The layers whose renderers, lights and sky it sees."""
    clear = check.Field(check.choice, options=get_args(Clear))
    """What it clears first. With "depth" it draws over the cameras before it, as for a weapon in hand."""
    clear_color = check.Field(check.optional(rgba))
    """Its background, in place of the sky and `Environment.clear_color`."""
    target = check.Field(check.optional(check.instance), kind=RenderTexture)
    """The texture that it draws to, or None for the window."""
    post = check.Field(check.choice, options=get_args(PostMode))
    """Whether post volumes and tone mapping apply. "auto" means only when it has no `target`."""
    auto_draw = check.Field(check.flag)
    """Whether it is drawn every frame. If not, it is still usable with `Display.draw` and `Display.capture`."""

    def __init__(
        self,
        *,
        fov: float = 60,
        height: float | None = None,
        near: float = 0.1,
        far: float = 1000,
        **options: Unpack[CameraOptions],
    ) -> None:
        self.fov, self.height, self.near, self.far = fov, height, near, far
        self.priority, self.viewport, self.culling_mask = 0, (0, 0, 1, 1), LayerMask.ALL
        self.clear, self.clear_color, self.target, self.post, self.auto_draw = "all", None, None, "auto", True
        self.intrinsics = None
        self._adopted: tuple[mat4, mat4] | None = None
        self._last_view: tuple[object, Any] = None, None  # What it was made from, and the view.
        self._grid: PixelGrid | None = None  # While a `PixelPerfect` runs.
        for name, value in options.items():
            setattr(self, check.choice(name, "A camera's option", CameraOptions.__annotations__), value)
        self._projection(1.0)

    @classmethod
    def perspective(
        cls, fov: float = 60, near: float = 0.1, far: float = 1000, **options: Unpack[CameraOptions]
    ) -> Self:
        """A camera that sees `fov` degrees from bottom to top."""
        return cls(fov=fov, near=near, far=far, **options)

    @classmethod
    def orthographic(
        cls, height: float = 10, near: float = 0.1, far: float = 1000, **options: Unpack[CameraOptions]
    ) -> Self:
        """A camera with parallel rays that sees `height` metres from bottom to top."""
        return cls(height=check.number(height, "Camera.height", above=0), near=near, far=far, **options)

    @classmethod
    def pinhole(
        cls,
        fx: float,
        fy: float,
        cx: float,
        cy: float,
        size: tuple[int, int],
        near: float = 0.1,
        far: float = 1000,
        **options: Unpack[CameraOptions],
    ) -> Self:
        """A calibrated camera, whose captures are `size` unless another is given.

        As in OpenCV and ROS, all are in pixels, and (0, 0) is the middle of the top left one.
        """
        camera = cls(near=near, far=far, **options)
        camera.intrinsics = intrinsics = _intrinsics((fx, fy, cx, cy, *_size(size, "size")), "a pinhole camera")
        camera.fov = min(math.degrees(2 * math.atan2(intrinsics[5] / 2, intrinsics[1])), 179)
        return camera

    def intrinsic_matrix(self, size: tuple[int, int]) -> AnyArray:
        """OpenCV's (3, 3) camera matrix for a capture of that size. Its axes are this entity's X, -Y and -Z."""
        width, height = _size(size, "size")
        lens = np.array(self._adopted[1] if self._adopted else self._projection(width / height), np.float64)
        if not lens[3, 2]:
            raise ArgumentError("An orthographic camera has no intrinsics. Set its height to None.")
        cx, cy = (1 - lens[0, 2]) * width / 2 - 0.5, (1 + lens[1, 2]) * height / 2 - 0.5
        return np.array(((lens[0, 0] * width / 2, 0, cx), (0, lens[1, 1] * height / 2, cy), (0, 0, 1)))

    def adopt(self, view: mat4, projection: mat4) -> None:
        """Use these matrices, which may be off-axis, until `release`. The entity moves to the view's pose."""
        adopted = View(view, projection)
        pose = glm.inverse(adopted.matrix)
        self.transform.world_position = vec3(pose[3])
        self.transform.world_rotation = glm.quatLookAt(adopted.forward, glm.normalize(vec3(pose[1])))
        self._adopted = adopted.matrix, adopted.projection

    def release(self) -> None:
        """Go back to the entity's pose and the camera's own projection."""
        self._adopted = None

    def view(self, aspect: float | None = None) -> View:
        """Its matrices and settings as they are now. `aspect`, width over height, is its viewport's unless given."""
        if self._adopted is not None:
            return self._view_through(*self._adopted)
        size = self._rect()[1] if aspect is None else vec2(check.number(aspect, "The aspect", above=0), 1)
        position, rotation = self.transform.world_position, quat(self.transform.world_rotation)
        if (inputs := (position, rotation, size, _VIEW_SETTINGS(self))) != self._last_view[0]:
            matrix = glm.translate(glm.mat4_cast(glm.conjugate(rotation)), -position)
            if self._grid is not None:
                matrix[3] = self._grid.snapped(vec4(matrix[3]))
            self._last_view = inputs, self._view_through(matrix, self._projection(size.x / size.y))
        view: View = self._last_view[1]
        return view

    def _view_through(self, matrix: mat4, projection: mat4) -> View:
        post = self.post == "on" or (self.post == "auto" and self.target is None)
        mask, clear = self.culling_mask, self.clear
        return View(matrix, projection, culling_mask=mask, clear=clear, clear_color=self.clear_color, post=post)

    def screen_to_ray(self, point: Vec2Like) -> Ray:
        """The ray through a point of the window, or of its target, in pixels from the top left: `input.cursor`."""
        corner, size = self._rect()
        return self.view().ray((check.vec2(point, "The point") - corner) / size)

    def world_to_screen(self, point: Vec3Like) -> vec3:
        """Where a world point appears, in pixels from the top left. z is its depth: negative behind the camera."""
        corner, size = self._rect()
        seen = self.view().project(point)
        return vec3(corner.x + seen.x * size.x, corner.y + seen.y * size.y, seen.z)

    def contains(self, point: Vec2Like) -> bool:
        """Whether a point of the window, or of its target, lies in its viewport."""
        corner, size = self._rect()
        x, y = (check.vec2(point, "The point") - corner) / size
        return 0 <= x < 1 and 0 <= y < 1

    @engine_hook
    def on_enable(self) -> None:
        super().on_enable()
        self.app[Scene]._cameras[id(self)] = self

    @engine_hook
    def on_disable(self) -> None:
        super().on_disable()
        del self.app[Scene]._cameras[id(self)]

    def _rect(self) -> tuple[vec2, vec2]:
        """The viewport's corner and size in pixels."""
        surface = self.target or self.app.get(Display) or self.app
        size = vec2(*surface.size)
        x, y, width, height = self.viewport
        return vec2(x, y) * size, vec2(width, height) * size

    def _projection(self, aspect: float) -> mat4:
        near, far, height = self.near, self.far, self.height
        if far <= near or (height is None and near <= 0):
            raise ArgumentError(
                f"A camera's near is {near:g} and its far is {far:g}. "
                "Make far the greater and, in perspective, near above 0."
            )
        if height is None and self.intrinsics is not None:
            fx, fy, cx, cy, across, down = self.intrinsics
            left, top = -(cx + 0.5) * near / fx, (cy + 0.5) * near / fy
            return glm.frustum(left, left + across * near / fx, top - down * near / fy, top, near, far)
        if height is None:
            top = near * math.tan(math.radians(self.fov) / 2)  # glm.perspective rounds differently on Windows.
            return glm.frustum(-top * aspect, top * aspect, -top, top, near, far)
        return glm.ortho(-height * aspect / 2, height * aspect / 2, -height / 2, height / 2, near, far)
