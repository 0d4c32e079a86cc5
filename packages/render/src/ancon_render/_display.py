"""`Display`: the service that games call."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from ancon import AnyArray, App, ArgumentError, Floats, StateError, Vec4Like, check
from ancon_render._backends import Choice, in_a_fork, open_first, refuse_in_a_fork
from ancon_render._contract import Device, DeviceRequest
from ancon_render._settings import RenderSettings
from ancon_scene import (
    Camera,
    Captures,
    ColorFormat,
    Display,
    DisplayError,
    GpuInfo,
    LightingFeature,
    LightProbes,
    LightProbeVolume,
    Material,
    Monitor,
    RenderTexture,
    Scene,
    StorageBuffer,
    View,
)

if TYPE_CHECKING:
    from ancon_render._passes.preloading import Preloader
    from ancon_render._renderer import Renderer
    from ancon_render._window.window import Window

MAX_WORK_GROUPS = 65535  # Along one axis: what every graphics API promises.
_WHOLE = (0.0, 0.0, 1.0, 1.0)


class RenderDisplay(Display):
    """Checks what callers give, keeps track of the frame, and enters the device for the renderer."""

    def __init__(self, app: App, settings: RenderSettings) -> None:
        super().__init__(app)
        self._app = app
        self._settings = settings
        self._first_size = self.size  # Assigning even an equal size makes another tuple.
        self._choice: Choice | None = None
        self._finalizer: weakref.finalize[[Device], RenderDisplay] | None = None
        self._window: Window | None = None
        self._renderer: Renderer | None = None
        self._preloader: Preloader | None = None
        self._closed = False
        self._clipboard = ""
        self._begun: int | None = None  # The frame that the picture is being drawn for.
        self._finished: int | None = None  # The frame that it was last finished for.

    # The plugin's side

    def poll(self, dt: float) -> None:
        if window := self._opened_window():
            window.poll()

    def draw_frame(self, dt: float) -> None:
        if self.auto_present and not self.minimized:
            self._draw_cameras()

    def present_frame(self, dt: float) -> None:
        if self.auto_present:
            self.present()

    def preload(self, things: Sequence[object]) -> Iterator[Callable[[], object] | None]:
        if self._renderer is None:  # An app that has yet to draw may never do so.
            return iter(())
        if self._preloader is None:
            from ancon_render._passes.preloading import Preloader

            self._preloader = Preloader(self._entered)
        return self._preloader.steps(things)

    @property
    def has_picture(self) -> bool:
        return self._finished is not None

    def close(self) -> None:
        if self._preloader is not None:
            self._preloader.release()
        self._closed, self._renderer, self._window = True, None, None
        if self._choice is not None and self._finalizer is not None:
            self._finalizer.detach()
            self._choice.device.close()
            self._choice = None

    # The window

    @property
    def pixel_size(self) -> tuple[int, int]:
        window = self._opened_window()
        return window.pixel_size if window else self.size

    @property
    def scale(self) -> float:
        window = self._opened_window()
        return window.scale if window else 1.0

    @property
    def monitors(self) -> tuple[Monitor, ...]:
        window = self._opened_window()
        return window.monitors if window else ()

    @property
    def minimized(self) -> bool:
        return self._window is not None and self._window.minimized

    @property
    def clipboard(self) -> str:
        window = self._opened_window()
        return window.clipboard if window else self._clipboard

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._clipboard = check.text(text, "The clipboard's text")
        if window := self._opened_window():
            window.clipboard = text

    @property
    def gpu(self) -> GpuInfo:
        return self._opened().device.info

    @property
    def backend(self) -> str:
        return self._opened().word

    @property
    def fallback_reason(self) -> str | None:
        return self._opened().fallback_reason

    # Drawing

    def draw(self, camera: Camera | View, target: RenderTexture | None = None) -> None:
        seer = _camera(_checked(camera, self._app))
        viewport = _WHOLE if seer is None else tuple(seer.viewport)
        own = None if seer is None else seer.target
        target = own if target is None else check.instance(target, "The target", RenderTexture)
        if target is not None:
            view = _view(camera, (target.size[0] * viewport[2], target.size[1] * viewport[3]))
            if seer is not None and seer.post == "auto":
                view = replace(view, post=False)
            with self._entered() as renderer:
                renderer.draw_to_textures(seer, [(view, target)], viewport)
        elif not self.minimized:
            with self._drawing_the_frame() as renderer:
                view = camera.view() if isinstance(camera, Camera) else camera
                nearest = self.resolution_filter == "nearest"
                renderer.draw_to_frame(seer, view, viewport, self.resolution, nearest=nearest)

    def draw_views(self, views: list[tuple[View, RenderTexture]]) -> None:
        if not (isinstance(views, list | tuple) and all(isinstance(each, tuple) and len(each) == 2 for each in views)):
            raise ArgumentError(f"draw_views() takes a list of (View, RenderTexture) pairs, not {views!r}.")
        pairs = [
            (check.instance(view, "Each view", View), check.instance(target, "Each target", RenderTexture))
            for view, target in views
        ]
        if pairs:
            with self._entered() as renderer:
                renderer.draw_to_textures(None, pairs, _WHOLE)

    def blit(self, source: RenderTexture, viewport: Vec4Like = _WHOLE) -> None:
        check.instance(source, "The source", RenderTexture)
        part = tuple(check.vec4(viewport, "The viewport"))
        if min(part[2:]) <= 0:
            raise ArgumentError(f"The viewport's width and height must be above 0, not {part[2:]}.")
        if not self.minimized:
            with self._drawing_the_frame() as renderer:
                renderer.blit(source, part)

    def bake_light_probes(
        self, volume: LightProbeVolume, counts: tuple[int, int, int], bounces: int, resolution: int, layers: int
    ) -> LightProbes:
        with self._entered() as renderer:
            return renderer.bake(volume, counts, bounces, resolution, layers)

    def warm_up(
        self, seconds: float | None = None, *, features: Iterable[LightingFeature] = ("lamps", "lamp_shadows", "fog")
    ) -> float:
        seconds = check.optional(check.number)(seconds, "seconds", least=0)
        if isinstance(features, str) or not isinstance(features, Iterable):
            raise ArgumentError(f"features must be a list. Write features=[{features!r}].")
        chosen = {check.choice(feature, "Each feature", get_args(LightingFeature)) for feature in features}
        with self._entered() as renderer:
            return renderer.warm_up(seconds, chosen)

    def present(self) -> None:
        if not self.minimized:
            with self._drawing_the_frame() as renderer:
                self._finish(renderer)
                if self._window is not None:
                    renderer.gpu.device.present(renderer.frame, vsync=self.vsync)

    def _draw_cameras(self) -> None:
        for camera in self._app[Scene].cameras:
            if camera.auto_draw:
                self.draw(camera)

    def _finish(self, renderer: "Renderer") -> None:
        renderer.finish_frame(self.size, with_overlays=self.show_overlays)
        self._begun, self._finished = None, self._app.time.frame

    # Reading

    def screenshot(self) -> AnyArray:
        app = self._app
        last_frame = app.time.frame - (app.phase is not None)
        drawn = self._begun == app.time.frame or (self._finished is not None and self._finished >= last_frame > 0)
        if not self.minimized and not app.closed and not drawn and (self.auto_present or self._finished is None):
            self._draw_cameras()
            with self._drawing_the_frame() as renderer:
                self._finish(renderer)
        with self._entered() as renderer:
            return renderer.read_frame()

    def draw_capture(
        self, camera: Camera | View, size: tuple[int, int] | None, depth: bool
    ) -> tuple[AnyArray, Floats | None]:
        color, distances, *_ = self.draw_captures([camera], size, {"color", "depth"} if depth else {"color"})
        assert color is not None
        return color[0], None if distances is None else distances[0]

    def draw_captures(
        self, cameras: Sequence[Camera | View], size: tuple[int, int] | None, wanted: Set[str]
    ) -> Captures:
        cameras = [_checked(camera, self._app) for camera in cameras]
        sizes = {size or self._own_size(camera) for camera in cameras}
        if len(sizes) > 1:
            raise ArgumentError(f"These cameras have different sizes: {sorted(sizes)}. Give one size for all.")
        aspect = size and size[0] / size[1]
        views = [(each, each.view(aspect)) if isinstance(each, Camera) else (None, each) for each in cameras]
        with self._entered() as renderer:
            return renderer.capture(views, sizes.pop(), wanted)

    def _own_size(self, camera: Camera | View) -> tuple[int, int]:
        if isinstance(camera, Camera) and camera.intrinsics is not None:
            return camera.intrinsics[4:]
        target, part = (camera.target, camera.viewport) if isinstance(camera, Camera) else (None, _WHOLE)
        width, height = target.size if target else self.resolution or self.pixel_size
        return max(round(width * part[2]), 1), max(round(height * part[3]), 1)

    def read(self, texture: RenderTexture) -> AnyArray:
        with self._entered() as renderer:
            target = renderer.textures.target(check.instance(texture, "The texture", RenderTexture))
            return target.picture.read(4)[::-1].copy() if target.bottom_up else target.picture.read(4)

    # Computing

    def compute(self, material: Material, groups: int | Sequence[int]) -> None:
        if check.instance(material, "The material", Material).shader is None:
            raise ArgumentError(f"{material!r} has no shader. Give a Material whose Shader is a compute shader.")
        counts = [*groups] if isinstance(groups, Sequence) else [groups]
        if not 1 <= len(counts) <= 3:
            raise ArgumentError(f"groups must be one to three numbers, not {groups!r}.")
        x, y, z, *_ = (check.integer(each, "groups", least=0, most=MAX_WORK_GROUPS) for each in (*counts, 1, 1))
        with self._entered() as renderer:
            renderer.compute(material, (x, y, z))

    def read_buffer(self, buffer: StorageBuffer) -> AnyArray:
        data = check.instance(buffer, "The buffer", StorageBuffer).data
        with self._entered() as renderer:
            held = renderer.textures.buffer(buffer).read(data.nbytes + -data.nbytes % 4) if data.nbytes else b""
        return np.frombuffer(held[: data.nbytes], data.dtype).reshape(data.shape).copy()

    # For other libraries

    @contextmanager
    def context(self) -> Iterator[None]:
        with self._entered(), self._opened().device.lend():
            yield

    def native_handles(self) -> Mapping[str, int | str]:
        with self._entered():
            return self._opened().device.native_handles()

    def switch_api(self, api: Literal["glx", "egl"]) -> bool:
        if check.choice(api, "The API", ("glx", "egl")) != self.native_handles()["api"]:
            old = self._opened()
            try:
                device = old.backend.open_device(self._request()._replace(api=api))
            except DisplayError:
                return False
            self._adopt(old._replace(device=device), enlarge=False)
            self._renderer = self._begun = self._finished = None
            if self._preloader is not None:
                self._preloader.release()
            old.device.close()
        return True

    def wrap_texture(self, name: int, size: tuple[int, int], color_format: ColorFormat) -> RenderTexture:
        check.choice(color_format, "color_format", get_args(ColorFormat))
        texture = RenderTexture(*size, color_format=color_format, name=f"GL texture {name}")
        with self._entered() as renderer:
            renderer.textures.wrap(texture, check.integer(name, "The texture's name", least=1))
        return texture

    # The device

    def _opened(self) -> Choice:
        if self._closed:
            raise StateError("This app is closed, and its display with it. Use `with App() as app:` to keep it open.")
        refuse_in_a_fork()
        self._app.refuse_if_other_thread()
        return self._choice or self._adopt(
            open_first(self._app, self._request()), enlarge=self.size is self._first_size
        )

    def _request(self) -> DeviceRequest:
        return DeviceRequest(None if self._app.headless else (self.size, self.title), self._settings.debug)

    def _adopt(self, choice: Choice, *, enlarge: bool) -> Choice:
        if choice.device.window is not None:
            from ancon_render._window.window import Window

            try:
                self._window = Window(self._app, self, choice.device.window, enlarge=enlarge)
            except BaseException:
                choice.device.close()
                raise
        if self._finalizer is not None:
            self._finalizer.detach()
        self._choice, self._finalizer = choice, weakref.finalize(self, _close_collected, choice.device)
        self._finalizer.atexit = False
        return choice

    def _opened_window(self) -> "Window | None":
        if self._window is None and not self._app.headless:
            self._opened()
        return self._window

    def _entered(self) -> "_Work":
        return _Work(self, in_frame=False)

    def _drawing_the_frame(self) -> "_Work":
        return _Work(self, in_frame=True)

    def _ready(self, device: Device, *, in_frame: bool) -> "Renderer":
        if device.lost_writes:
            device.lost_writes, self._renderer, self._begun = False, None, None
        if (renderer := self._renderer) is None:
            from ancon_render._renderer import Renderer  # Apps that never draw skip this import.

            renderer = self._renderer = Renderer(self._app, device, self._settings)
        renderer.follow_quality()
        if in_frame and self._begun != (frame := self._app.time.frame):
            self._begun = frame
            renderer.begin_frame(self.pixel_size)
        return renderer


class _Work:
    """A block in which the device is entered. `contextmanager` would cost each frame as much as a pass does."""

    __slots__ = ("_device", "_display", "_in_frame")

    def __init__(self, display: RenderDisplay, *, in_frame: bool) -> None:
        self._display, self._in_frame, self._device = display, in_frame, display._opened().device

    def __enter__(self) -> "Renderer":
        self._device.enter()
        try:
            return self._display._ready(self._device, in_frame=self._in_frame)
        except BaseException:
            self._device.leave()
            raise

    def __exit__(self, *_: object) -> None:
        self._device.leave()


def _checked(camera: object, app: App) -> Camera | View:
    if isinstance(camera, Camera):
        if not camera.attached:
            raise ArgumentError("That camera is on no entity. Spawn one with it, with auto_draw=False, or give a View.")
        if camera.app is not app:
            raise ArgumentError("That camera belongs to another app. Draw it with that app's Display.")
    elif not isinstance(camera, View):
        raise ArgumentError(f"A Camera or a View is needed, not {camera!r}. From an entity, give entity[Camera].")
    return camera


def _view(camera: Camera | View, size: tuple[float, float]) -> View:
    return camera.view(size[0] / size[1]) if isinstance(camera, Camera) else camera


def _camera(camera: Camera | View) -> Camera | None:
    return camera if isinstance(camera, Camera) else None


def _close_collected(device: Device) -> None:
    if not in_a_fork():
        device.close(collected=True)
