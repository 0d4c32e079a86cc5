"""The window and the renderer, as the rest of the engine sees them."""

import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args, overload

from ancon import AnyArray, App, ArgumentError, Floats, Vec4Like, atomic_write, check
from ancon_scene._assets.images import MAX_SIDE
from ancon_scene._assets.material import Material, StorageBuffer
from ancon_scene._assets.texture import ColorFormat, Filter, RenderTexture
from ancon_scene._errors import DisplayError
from ancon_scene._monitors import Monitor, check_video_mode
from ancon_scene._picture import Picture
from ancon_scene._quality import quality_or_name
from ancon_scene._view import View

if TYPE_CHECKING:
    from ancon_scene._assets.light_probes import LightProbes
    from ancon_scene._components.camera import Camera
    from ancon_scene._components.light_probes import LightProbeVolume

DisplayMode: TypeAlias = Literal["windowed", "borderless", "fullscreen"]
LightingFeature: TypeAlias = Literal[
    "lamps",
    "lamp_shadows",
    "sun_shadows",
    "more_suns",
    "fog",
    "sky",
    "probes",
    "decals",
    "flashes",
    "occlusion",
    "reflections",
    "light_probes",
    "height_fog",
]
"""A part of lighting that shaders leave out until it is first used. "lamps" are point and spot lights."""
# OpenGL does not say whether a GPU is integrated, so discrete cards are recognised by their names.
_GRAPHICS_CARD = re.compile(
    r"GeForce [GR]TX|\bRTX\b|Radeon.* (RX|Pro) (?!Vega)|\bArc\b.* [AB]\d{3}|Apple M\d+ (Pro|Max|Ultra)"
)


class GpuInfo(NamedTuple):
    """What the driver reports about itself."""

    vendor: str
    """Who made the driver."""
    renderer: str
    """The name of the device."""
    version: str
    """The version of the graphics API and the driver."""
    software: bool
    """Whether the CPU does the drawing, so that a game may choose less detail."""


class Captures(NamedTuple):
    """What `Display.capture_many` gives: arrays with a picture for each camera, or None where it was not asked for."""

    color: AnyArray | None
    """uint8 (n, height, width, 3), as `capture` gives."""
    depth: Floats | None
    """float32 (n, height, width), as `capture` gives."""
    ids: AnyArray | None
    """int64 (n, height, width), as `capture_ids` gives."""
    normals: Floats | None
    """float32 (n, height, width, 3), as `capture_normals` gives."""


def _size(value: object, what: str) -> tuple[int, int]:
    plain = type(value) is tuple and tuple(map(type, value)) == (int, int)
    sides: Any = value if plain else check.array(value, what, (2,), int).tolist()
    width, height = (check.integer(side, f"Each side of {what}", least=1, most=MAX_SIDE) for side in sides)
    return width, height


class Display:
    """`app[Display]`, which a renderer provides. Headless, it has no window and draws offscreen.

    Pictures are arrays with the top row first. Changes to the window apply by the next frame.
    """

    # Not an ABC, since type checkers refuse an abstract class in `app[Display]`.
    plugin = "render"

    title = check.Field(check.text)
    """The window's title."""
    size = check.Field(_size)
    """The window's width and height, in the pixels of `input.cursor` and overlays. Assign to resize it."""
    mode = check.Field(check.choice, options=get_args(DisplayMode))
    """A window, a window with no border that covers the screen, or the screen itself."""
    monitor = check.Field(check.optional(check.integer), least=0)
    """The index in `monitors` of the one to go to. With None, or one that is not there, the window stays on its own."""
    video_mode = check.Field(check.optional(check_video_mode))
    """What "fullscreen" switches the monitor to, or the nearest that it has; or None for the desktop's mode."""
    vsync = check.Field(check.flag)
    """Whether `present` waits for the screen."""
    max_fps = check.Field(check.optional(check.number), above=0)
    """The most frames a second that `run()` makes in a window, or None."""
    resolution = check.Field(check.optional(_size))
    """The pixels that cameras draw, stretched to fill the window; or None for `pixel_size`. Overlays stay sharp."""
    resolution_filter = check.Field(check.choice, options=get_args(Filter))
    """How `resolution` is stretched: "linear" smooths it, and "nearest" keeps hard pixels."""
    quality = check.Field(check.optional(quality_or_name))
    """A preset's name, "auto" for `recommended_quality`, or a `Quality`. None leaves everything as the game set it."""
    auto_present = check.Field(check.flag)
    """Whether each frame draws the cameras and presents. If not, call `draw` and `present` yourself."""
    show_overlays = check.Field(check.flag)
    """Whether `present` draws the overlays: sprites, text and UI."""

    def __init__(self, app: App) -> None:
        self.title, self.size, self.mode, self.vsync = app.title, app.size, "windowed", app.vsync
        self.max_fps, self.resolution, self.auto_present, self.show_overlays = None, None, True, True
        self.resolution_filter, self.quality = "linear", None
        self.monitor, self.video_mode = None, None

    @property
    def monitors(self) -> tuple[Monitor, ...]:
        """Those that are plugged in now, with the primary one first. Headless, there are none."""
        return ()

    @property
    def pixel_size(self) -> tuple[int, int]:
        """The window in real pixels, which on some HiDPI screens are more than `size`."""
        raise NotImplementedError

    @property
    def scale(self) -> float:
        """How much the desktop enlarges interfaces, beyond what `pixel_size` already does: 1 on a plain screen."""
        raise NotImplementedError

    @property
    def minimized(self) -> bool:
        """Whether the window is minimised, in which case nothing is drawn."""
        raise NotImplementedError

    @property
    def clipboard(self) -> str:
        """The desktop's clipboard text. Headless, the app has one of its own."""
        raise NotImplementedError

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        raise NotImplementedError

    @property
    def gpu(self) -> GpuInfo:
        """The graphics driver."""
        raise NotImplementedError

    @property
    def recommended_quality(self) -> str:
        """The preset that suits the device: "medium" where the CPU draws, "ultra" on a graphics card, else "high"."""
        gpu = self.gpu
        return "medium" if gpu.software else "ultra" if _GRAPHICS_CARD.search(gpu.renderer) else "high"

    @property
    def backend(self) -> str:
        """The back end in use: "gl" or "wgpu"."""
        raise NotImplementedError

    @property
    def fallback_reason(self) -> str | None:
        """Why the first choice of back end was skipped, or None if it was not."""
        raise NotImplementedError

    def screenshot(self) -> AnyArray:
        """The last frame, overlays and all: uint8 (height, width, 3). If that was not drawn, it is drawn now."""
        raise NotImplementedError

    def save_screenshot(self, path: str | os.PathLike[str]) -> None:
        """Write `screenshot()` as an image, whose format the suffix decides. Missing folders are made."""
        from PIL import Image

        file = Path(path)
        kind = Image.registered_extensions().get(file.suffix.lower())
        if kind not in ("PNG", "JPEG", "WEBP", "BMP", "TGA", "TIFF"):
            raise ArgumentError(f"{str(file)!r} has no suffix of an image. End it in .png or .jpg.")
        encoded = io.BytesIO()
        Image.fromarray(self.screenshot()).save(encoded, kind)  # Pillow would not notice that a disk took only part.
        try:
            atomic_write(file, encoded.getvalue())
        except OSError as error:
            raise DisplayError(
                f"The screenshot cannot be written to {file}: {error.strerror}. Choose another place."
            ) from error

    @overload
    def capture(
        self, camera: "Camera | View", size: tuple[int, int] | None = None, *, depth: Literal[False] = False
    ) -> AnyArray: ...
    @overload
    def capture(
        self, camera: "Camera | View", size: tuple[int, int] | None = None, *, depth: Literal[True]
    ) -> tuple[AnyArray, Floats]: ...
    def capture(
        self, camera: "Camera | View", size: tuple[int, int] | None = None, *, depth: bool = False
    ) -> AnyArray | tuple[AnyArray, Floats]:
        """What one camera sees now, with no overlays: uint8 (height, width, 3), at its own size unless given.

        With `depth`, also float32 (height, width): metres along its forward axis, infinite where there is nothing.
        """
        color, distances = self.draw_capture(camera, None if size is None else _size(size, "size"), depth)
        color = color.view(Picture)
        return color if distances is None else (color, distances)

    def capture_ids(self, camera: "Camera | View", size: tuple[int, int] | None = None) -> AnyArray:
        """Each pixel's `entity.id`, or 0: int64 (height, width). What is less than half opaque is seen through."""
        return self.capture_many([camera], size, color=False, ids=True).ids[0]  # type: ignore[index,no-any-return]

    def capture_normals(self, camera: "Camera | View", size: tuple[int, int] | None = None) -> Floats:
        """Each pixel's unit normal in world space, with normal maps, or zeros: float32 (height, width, 3)."""
        return self.capture_many([camera], size, color=False, normals=True).normals[0]  # type: ignore[index,no-any-return]

    def capture_many(
        self,
        cameras: Iterable["Camera | View"],
        size: tuple[int, int] | None = None,
        *,
        color: bool = True,
        depth: bool = False,
        ids: bool = False,
        normals: bool = False,
    ) -> Captures:
        """What several cameras see now, at one size. They are drawn side by side, and read back together."""
        flags = zip(Captures._fields, (color, depth, ids, normals), strict=True)
        wanted = {name for name, flag in flags if check.flag(flag, name)}
        if not wanted:
            raise ArgumentError("capture_many() was asked for nothing. Set one of color, depth, ids and normals.")
        if not (isinstance(cameras, Iterable) and (listed := list(cameras))):
            raise ArgumentError(f"capture_many() takes a list of at least one Camera or View, not {cameras!r}.")
        found = self.draw_captures(listed, None if size is None else _size(size, "size"), wanted)
        return found if found.color is None else found._replace(color=found.color.view(Picture))

    def _repr_png_(self) -> bytes | None:
        return self.screenshot().view(Picture)._repr_png_()

    def draw_capture(
        self, camera: "Camera | View", size: tuple[int, int] | None, depth: bool
    ) -> tuple[AnyArray, Floats | None]:
        """What a renderer implements for `capture`, which has checked the size."""
        raise NotImplementedError

    def draw_captures(
        self, cameras: Sequence["Camera | View"], size: tuple[int, int] | None, wanted: Set[str]
    ) -> Captures:
        """What a renderer implements for `capture_many`. `wanted` has names of the fields of `Captures`."""
        raise NotImplementedError

    def bake_light_probes(
        self, volume: "LightProbeVolume", counts: tuple[int, int, int], bounces: int, resolution: int, layers: int
    ) -> "LightProbes":
        """What a renderer implements for `LightProbeVolume.bake`, which has checked all this. `layers` are bits."""
        raise NotImplementedError

    def warm_up(
        self, seconds: float | None = None, *, features: Iterable[LightingFeature] = ("lamps", "lamp_shadows", "fog")
    ) -> float:
        """Upload and compile for every mesh renderer in the world, active or not, so that no later frame has to.

        Returns the part that is done, from 0 to 1. With `seconds`, it stops once that time has passed: call it in each
        frame of a loading screen until it gives 1. `features` are prepared beside those that the scene has now.
        """
        raise NotImplementedError

    def draw(self, camera: "Camera | View", target: RenderTexture | None = None) -> None:
        """Draw one camera or view now: into `target`, else into the camera's own target or the window."""
        raise NotImplementedError

    def draw_views(self, views: list[tuple[View, RenderTexture]]) -> None:
        """Draw views from nearly one place, such as two eyes, doing the work on lights and shadows once."""
        raise NotImplementedError

    def blit(self, source: RenderTexture, viewport: Vec4Like = (0, 0, 1, 1)) -> None:
        """Copy a texture over a part of this frame's window, given as `Camera.viewport` is."""
        raise NotImplementedError

    def present(self) -> None:
        """Draw the overlays and show the frame."""
        raise NotImplementedError

    def read(self, texture: RenderTexture) -> AnyArray:
        """A target's pixels as they are stored: (height, width, 4), uint8 or float32."""
        raise NotImplementedError

    def compute(self, material: Material, groups: int | Sequence[int]) -> None:
        """Run a material's compute shader on that many work groups, along one to three axes.

        What it writes to a `StorageBuffer` stays on the GPU, for later draws and for `read_buffer`.
        """
        raise NotImplementedError

    def read_buffer(self, buffer: StorageBuffer) -> AnyArray:
        """What the GPU holds for `buffer`, with the shape and type of its `data`. It waits for the GPU."""
        raise NotImplementedError

    # The rest needs the OpenGL back end, and raises `DisplayError` on another.

    def context(self) -> AbstractContextManager[None]:
        """A block in which this app's OpenGL context is current, for raw GL. The engine resets its own state after."""
        raise NotImplementedError

    def native_handles(self) -> Mapping[str, int | str]:
        """For another library to share the context: "api" is "glx", "egl" or "wgl", beside that API's handles."""
        raise NotImplementedError

    def switch_api(self, api: Literal["glx", "egl"]) -> bool:
        """Replace the context, and any window, with one of that API. False, with no change, if there is none to be had.

        Assets go to the GPU anew. What render textures held, and all that raw GL made, is lost.
        """
        raise NotImplementedError

    def wrap_texture(self, name: int, size: tuple[int, int], color_format: ColorFormat) -> RenderTexture:
        """A target around the GL texture `name`, which stays its owner's. It is drawn bottom row first."""
        raise NotImplementedError
