"""`Display`, on an OpenGL context."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, get_args

from ancon import AnyArray, App, ArgumentError, Floats, StateError, Vec4Like, check
from ancon_gl._platform.context import Context, refuse_in_a_fork
from ancon_gl._settings import RenderSettings
from ancon_scene import Camera, ColorFormat, Display, DisplayError, GpuInfo, LightingFeature, RenderTexture, Scene, View

if TYPE_CHECKING:
    from ancon_gl._platform.window import Window
    from ancon_gl._renderer import Renderer

_WHOLE = (0.0, 0.0, 1.0, 1.0)


class GlDisplay(Display):
    """Checks what callers give, keeps track of the frame, and makes the context current for the renderer."""

    def __init__(self, app: App, settings: RenderSettings) -> None:
        super().__init__(app)
        self._app = app
        self._settings = settings
        self._first_size = self.size  # Assigning even an equal size makes another tuple.
        self._context: Context | None = None
        self._window: Window | None = None
        self._renderer: Renderer | None = None
        self._closed = False
        self._clipboard = ""
        self._lent = False  # Whether other code is inside `context()`.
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

    @property
    def has_picture(self) -> bool:
        return self._finished is not None

    def close(self) -> None:
        self._closed, self._renderer, self._window = True, None, None
        if self._context is not None:
            self._context.close()  # Every GL object goes with it.
            self._context = None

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
        with self._entered() as renderer:
            return renderer.gl.info

    # Drawing

    def draw(self, camera: Camera | View, target: RenderTexture | None = None) -> None:
        own = camera.target if isinstance(_checked(camera, self._app), Camera) else None  # type: ignore[union-attr]
        viewport = tuple(camera.viewport) if isinstance(camera, Camera) else _WHOLE
        target = own if target is None else check.instance(target, "The target", RenderTexture)
        if target is not None:
            view = _view(camera, (target.size[0] * viewport[2], target.size[1] * viewport[3]))
            if isinstance(camera, Camera) and camera.post == "auto":
                view = replace(view, post=False)
            with self._entered() as renderer:
                renderer.draw_to_textures(_key(camera), [(view, target)], viewport)
        elif not self.minimized:
            with self._drawing_the_frame() as renderer:
                view = camera.view() if isinstance(camera, Camera) else camera
                renderer.draw_to_frame(_key(camera), view, viewport, self.resolution)

    def draw_views(self, views: list[tuple[View, RenderTexture]]) -> None:
        if not (isinstance(views, list | tuple) and all(isinstance(each, tuple) and len(each) == 2 for each in views)):
            raise ArgumentError(f"draw_views() takes a list of (View, RenderTexture) pairs, not {views!r}.")
        pairs = [
            (check.instance(view, "Each view", View), check.instance(target, "Each target", RenderTexture))
            for view, target in views
        ]
        if pairs:
            with self._entered() as renderer:
                renderer.draw_to_textures("views", pairs, _WHOLE)

    def blit(self, source: RenderTexture, viewport: Vec4Like = _WHOLE) -> None:
        check.instance(source, "The source", RenderTexture)
        part = tuple(check.vec4(viewport, "The viewport"))
        if min(part[2:]) <= 0:
            raise ArgumentError(f"The viewport's width and height must be above 0, not {part[2:]}.")
        if not self.minimized:
            with self._drawing_the_frame() as renderer:
                renderer.blit(source, part)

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
                    renderer.copy_to_window()
                    self._window.swap()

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
        _checked(camera, self._app)
        if size is None:
            target, part = (camera.target, camera.viewport) if isinstance(camera, Camera) else (None, _WHOLE)
            width, height = target.size if target else self.resolution or self.pixel_size
            size = max(round(width * part[2]), 1), max(round(height * part[3]), 1)
            view = camera.view() if isinstance(camera, Camera) else camera
        else:
            view = _view(camera, size)
        with self._entered() as renderer:
            return renderer.capture(_key(camera), view, size, depth)

    def read(self, texture: RenderTexture) -> AnyArray:
        with self._entered() as renderer:
            return renderer.textures.target(check.instance(texture, "The texture", RenderTexture)).read()

    # For other libraries

    @contextmanager
    def context(self) -> Iterator[None]:
        with self._entered() as renderer:
            renderer.raster.yield_to_others()
            renderer.gl.clear_error_flags()  # An XR runtime may check them, and take an old one for its own.
            lent, self._lent = self._lent, True
            try:
                yield
            finally:
                self._lent = lent
                self._opened().make_current()
                renderer.raster.reclaim()

    def native_handles(self) -> Mapping[str, int | str]:
        with self._entered():
            return self._opened().native_handles()

    def switch_api(self, api: Literal["glx", "egl"]) -> bool:
        if check.choice(api, "The API", ("glx", "egl")) != self.native_handles()["api"]:
            old = self._opened()
            try:
                self._context, self._window = self._open(api)
            except DisplayError:
                return False
            self._renderer = self._begun = self._finished = None
            old.close()
        return True

    def wrap_texture(self, name: int, size: tuple[int, int], color_format: ColorFormat) -> RenderTexture:
        check.choice(color_format, "color_format", get_args(ColorFormat))
        texture = RenderTexture(*size, color_format=color_format, name=f"GL texture {name}")
        with self._entered() as renderer:
            renderer.textures.wrap(texture, check.integer(name, "The texture's name", least=1))
        return texture

    # The context

    def _opened(self) -> Context:
        if self._closed:
            raise StateError("This app is closed, and its display with it. Use `with App() as app:` to keep it open.")
        refuse_in_a_fork()
        self._app.refuse_if_other_thread()
        if self._context is None:
            self._context, self._window = self._open(None)
        return self._context

    def _open(self, api: str | None) -> "tuple[Context, Window | None]":
        if self._app.headless:
            from ancon_gl._platform.offscreen import open_offscreen

            context, window = open_offscreen(debug=self._settings.debug, api=api), None
        else:
            from ancon_gl._platform.window import Window

            enlarge = api is None and self.size is self._first_size
            window = Window(self._app, self, debug=self._settings.debug, api=api, enlarge=enlarge)
            context = window.context
        context.close_with(self)
        return context, window

    def _opened_window(self) -> "Window | None":
        if self._window is None and not self._app.headless:
            self._opened()
        return self._window

    @contextmanager
    def _entered(self) -> Iterator["Renderer"]:
        context = self._opened()
        context.make_current()
        if self._renderer is None:
            from ancon_gl._renderer import Renderer  # Apps that never draw skip this import.

            self._renderer = Renderer(self._app, context.address_of, self._settings)
        if self._lent:
            with self._renderer.raster.borrowed():
                yield self._renderer
        else:
            self._renderer.raster.claim()
            yield self._renderer
        self._renderer.gl.raise_errors()

    @contextmanager
    def _drawing_the_frame(self) -> Iterator["Renderer"]:
        with self._entered() as renderer:
            if self._begun != self._app.time.frame:
                self._begun = self._app.time.frame
                renderer.begin_frame(self.pixel_size)
            yield renderer


def _checked(camera: object, app: App) -> Camera | View:
    if not isinstance(camera, Camera | View):
        raise ArgumentError(f"A Camera or a View is needed, not {camera!r}. From an entity, give entity[Camera].")
    if isinstance(camera, Camera) and not camera.attached:
        raise ArgumentError("That camera is on no entity. Spawn one with it, with auto_draw=False, or give a View.")
    if isinstance(camera, Camera) and camera.app is not app:
        raise ArgumentError("That camera belongs to another app. Draw it with that app's Display.")
    return camera


def _view(camera: Camera | View, size: tuple[float, float]) -> View:
    return camera.view(size[0] / size[1]) if isinstance(camera, Camera) else camera


def _key(camera: Camera | View) -> object:
    """Names the caches that a camera's drawing reuses, where a clash only costs time. A camera's is a number."""
    return id(camera) if isinstance(camera, Camera) else "view"
