"""The game's window."""

from typing import Any

from ancon import App
from ancon_gl._platform.devices import Gamepads, listen
from ancon_gl._platform.glfw_context import GlfwContext
from ancon_gl._platform.glfw_library import glfw
from ancon_scene import Display


class Window(GlfwContext):
    """Follows what `display` asks for, and tells it what the player did to the window."""

    def __init__(self, app: App, display: Display, *, debug: bool, api: str | None = None) -> None:
        super().__init__(display.size, _printable(display.title), debug=debug, api=api)
        self._app, self._display = app, display
        self._title, self._size, self._mode = display.title, display.size, "windowed"
        self._vsync: bool | None = None
        self._locked = self._iconified = False
        self._windowed = (0, 0, *display.size)  # Where to come back to from the whole screen.
        self._gamepads = Gamepads(app.input)
        self.pixel_size: tuple[int, int] = glfw.get_framebuffer_size(self._handle)
        listen(self._handle, app.input)
        glfw.set_window_size_callback(self._handle, self._resized)
        glfw.set_framebuffer_size_callback(self._handle, self._pixels_resized)
        glfw.set_window_iconify_callback(self._handle, self._iconify)
        glfw.set_window_close_callback(self._handle, lambda _: app.quit())
        glfw.show_window(self._handle)

    @property
    def minimized(self) -> bool:
        return self._iconified

    @property
    def scale(self) -> float:
        return float(glfw.get_window_content_scale(self._handle)[0] * self._size[0] / self.pixel_size[0]) or 1.0

    @property
    def clipboard(self) -> str:
        return str((glfw.get_clipboard_string(None) or b"").decode(errors="replace"))

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        glfw.set_clipboard_string(None, _printable(text))

    def poll(self) -> None:
        self._follow_display()
        self._follow_cursor_lock()
        glfw.poll_events()
        self._gamepads.poll()

    def swap(self) -> None:
        if self._vsync != self._display.vsync:
            self._vsync = self._display.vsync
            glfw.swap_interval(int(self._vsync))
        glfw.swap_buffers(self._handle)

    def _follow_display(self) -> None:
        display = self._display
        if display.title != self._title:
            self._title = display.title
            glfw.set_window_title(self._handle, _printable(self._title))
        if display.size != self._size:
            if self._mode == "windowed":
                self._size = display.size
                glfw.set_window_size(self._handle, *self._size)
            else:  # The screen decides the size now. This one is for the way back.
                self._windowed = (self._windowed[0], self._windowed[1], *display.size)
                display.size = self._size
        if display.mode != self._mode:
            self._set_mode(display.mode)

    def _set_mode(self, mode: str) -> None:
        if self._mode == "windowed":
            x, y = glfw.get_window_pos(self._handle)
            self._windowed = (x, y, *self._size)
        self._mode = mode
        monitor = None if mode == "windowed" else self._nearest_monitor()
        glfw.set_window_attrib(self._handle, glfw.DECORATED, mode == "windowed")
        if monitor is None:
            glfw.set_window_monitor(self._handle, None, *self._windowed, glfw.DONT_CARE)
        else:
            video = glfw.get_video_mode(monitor)
            rect = (*glfw.get_monitor_pos(monitor), *video.size)
            glfw.set_window_monitor(self._handle, monitor if mode == "fullscreen" else None, *rect, video.refresh_rate)

    def _nearest_monitor(self) -> Any:
        x, y, width, height = self._windowed

        def distance(monitor: Any) -> float:
            (left, top), (across, down) = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
            return float(abs(left + across / 2 - x - width / 2) + abs(top + down / 2 - y - height / 2))

        return min(glfw.get_monitors(), key=distance, default=None)

    def _follow_cursor_lock(self) -> None:
        if self._app.input.cursor_locked != self._locked:
            self._locked = not self._locked
            glfw.set_input_mode(self._handle, glfw.CURSOR, glfw.CURSOR_DISABLED if self._locked else glfw.CURSOR_NORMAL)
            if glfw.raw_mouse_motion_supported():
                glfw.set_input_mode(self._handle, glfw.RAW_MOUSE_MOTION, self._locked)

    def _resized(self, _: object, width: int, height: int) -> None:
        if width and height:  # Windows reports a minimised window as empty.
            self._size = self._display.size = (width, height)

    def _pixels_resized(self, _: object, width: int, height: int) -> None:
        if width and height:
            self.pixel_size = (width, height)

    def _iconify(self, _: object, iconified: int) -> None:
        self._iconified = bool(iconified)


def _printable(text: str) -> str:
    """What C can take: a NUL would end it, and a lone surrogate has no UTF-8."""
    return text.replace("\0", "").encode(errors="replace").decode()
