"""The game's window."""

from collections.abc import Callable
from weakref import WeakMethod

from ancon import App
from ancon_render._window.gamepads import Gamepads, add_mappings
from ancon_render._window.glfw_library import glfw, printable
from ancon_render._window.keyboard import allow_input_method, listen
from ancon_render._window.monitors import centred_on, choose_monitor, current_mode, list_monitors
from ancon_render._window.native import NativeWindow
from ancon_scene import Display, Monitor, VideoMode

_MAX_SCREEN_FRACTION = 0.9  # What HiDPI may enlarge a window to, which leaves room for its title bar.


class Window:
    """Follows what `display` asks for, and tells it what the player did to the window."""

    def __init__(self, app: App, display: Display, native: NativeWindow, *, enlarge: bool) -> None:
        """`enlarge` multiplies `display.size` by a HiDPI desktop's scale. Without it, that is in real pixels."""
        self._native, self._handle = native, native.handle
        self._app, self._display = app, display
        self._wayland = glfw.get_platform() == glfw.PLATFORM_WAYLAND
        self._title, self._size, self._mode = display.title, display.size, "windowed"
        self._monitor: int | None = None
        self._video_mode: VideoMode | None = None
        self._locked = self._iconified = False
        self._typing = True  # Whether an input method may take keys, as it may in a new window.
        self._windowed = (0, 0, *display.size)  # Where to come back to from the whole screen.
        self._gamepads = Gamepads(app.input)
        add_mappings(app)
        self.pixel_size: tuple[int, int] = glfw.get_framebuffer_size(self._handle)
        if not self._wayland and (created := glfw.get_window_size(self._handle)) != display.size:
            size = _enlarged(display.size, created[0] / display.size[0]) if enlarge else display.size
            glfw.set_window_size(self._handle, *size)
            if glfw.get_platform() != glfw.PLATFORM_X11:  # X11 answers later, through the callbacks.
                size = glfw.get_window_size(self._handle)  # Windows gives no more than fits on the desktop.
            self._resized(*size)
            self._pixels_resized(*size)
        self._content_scale: float = glfw.get_window_content_scale(self._handle)[0]
        listen(self._handle, app.input)
        self._on(glfw.set_window_content_scale_callback, self._rescaled)
        self._on(glfw.set_window_size_callback, self._resized)
        self._on(glfw.set_framebuffer_size_callback, self._pixels_resized)
        self._on(glfw.set_window_iconify_callback, self._iconify)
        self._on(glfw.set_window_close_callback, self._close_requested)
        glfw.show_window(self._handle)

    @property
    def minimized(self) -> bool:
        return self._iconified or self._native.hidden

    @property
    def scale(self) -> float:
        if self._wayland:  # There, all of it is in `pixel_size`.
            return 1.0
        return float(self._content_scale * self._size[0] / self.pixel_size[0]) or 1.0

    @property
    def monitors(self) -> tuple[Monitor, ...]:
        return list_monitors()

    @property
    def clipboard(self) -> str:
        return str((glfw.get_clipboard_string(None) or b"").decode(errors="replace"))

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        glfw.set_clipboard_string(None, printable(text))

    def poll(self) -> None:
        self._follow_display()
        self._follow_input()
        self._native.poll()
        self._gamepads.poll()

    def _on(self, set_callback: Callable[..., object], method: Callable[..., None]) -> None:
        """GLFW keeps its callbacks until the window goes, so they must not keep the app."""
        weak = WeakMethod(method)
        set_callback(self._handle, lambda _, *arguments: (alive := weak()) and alive(*arguments))

    # Size and mode

    def _follow_display(self) -> None:
        display = self._display
        if display.title != self._title:
            self._title = display.title
            glfw.set_window_title(self._handle, printable(self._title))
        if display.size != self._size:
            if self._mode == "windowed":
                self._size = display.size
                glfw.set_window_size(self._handle, *self._size)
            else:  # The screen decides the size now. This size is kept for the return to a window.
                self._windowed = (self._windowed[0], self._windowed[1], *display.size)
                display.size = self._size
        if (display.mode, display.monitor, display.video_mode) != (self._mode, self._monitor, self._video_mode):
            self._place(display.mode, display.monitor, display.video_mode)

    def _place(self, mode: str, index: int | None, video_mode: VideoMode | None) -> None:
        if self._mode == "windowed":
            x, y = (0, 0) if self._wayland else glfw.get_window_pos(self._handle)
            self._windowed = (x, y, *self._size)
        elif self._mode == "fullscreen" and self._video_mode:  # The monitor first goes back to the desktop's mode.
            glfw.set_window_monitor(self._handle, None, *self._windowed, glfw.DONT_CARE)
        monitor = choose_monitor(index, self._windowed)
        moves = index != self._monitor and index is not None and index < len(glfw.get_monitors())
        if moves:
            self._windowed = centred_on(monitor, *self._windowed[2:])
        stays = mode == self._mode == "windowed" and not moves
        self._mode, self._monitor, self._video_mode = mode, index, video_mode
        if stays:
            return
        if self._wayland:  # A window cannot place itself, so borderless is fullscreen that stays up without the focus.
            glfw.set_window_attrib(self._handle, glfw.AUTO_ICONIFY, mode == "fullscreen")
        else:
            glfw.set_window_attrib(self._handle, glfw.DECORATED, mode == "windowed")
        if mode == "windowed" or monitor is None:
            glfw.set_window_monitor(self._handle, None, *self._windowed, glfw.DONT_CARE)
            if self._wayland:  # GLFW calls back only for a size that the compositor chose.
                self._resized(*glfw.get_window_size(self._handle))
        else:
            wanted = video_mode if mode == "fullscreen" and not self._wayland else None
            width, height, rate = wanted or current_mode(monitor)
            owner = monitor if mode == "fullscreen" or self._wayland else None
            rect = (*glfw.get_monitor_pos(monitor), width, height)
            glfw.set_window_monitor(self._handle, owner, *rect, rate or glfw.DONT_CARE)

    def _resized(self, width: int, height: int) -> None:
        if width and height:  # Windows reports a minimised window as empty.
            self._size = self._display.size = (width, height)

    def _pixels_resized(self, width: int, height: int) -> None:
        if width and height:
            self.pixel_size = (width, height)

    def _rescaled(self, across: float, _down: float) -> None:
        self._content_scale = across

    # The rest

    def _follow_input(self) -> None:
        controls = self._app.input
        if controls.cursor_locked != self._locked:
            self._locked = not self._locked
            glfw.set_input_mode(self._handle, glfw.CURSOR, glfw.CURSOR_DISABLED if self._locked else glfw.CURSOR_NORMAL)
            if glfw.raw_mouse_motion_supported():
                glfw.set_input_mode(self._handle, glfw.RAW_MOUSE_MOTION, self._locked)
        if controls.text_wanted != self._typing:
            self._typing = not self._typing
            allow_input_method(self._handle, self._typing)

    def _iconify(self, iconified: int) -> None:
        self._iconified = bool(iconified)

    def _close_requested(self) -> None:
        self._app.quit()


def _enlarged(size: tuple[int, int], scale: float) -> tuple[int, int]:
    """By the desktop's scale, or by as much of that as fits on the screen."""
    width, height = size
    if monitor := glfw.get_primary_monitor():
        *_, across, down = glfw.get_monitor_workarea(monitor)
        scale = min(scale, _MAX_SCREEN_FRACTION * across / width, _MAX_SCREEN_FRACTION * down / height)
    return (round(width * scale), round(height * scale)) if scale > 1 else size
