"""A context that belongs to a GLFW window, which starts hidden."""

import ctypes
import logging
import sys
import threading
from collections.abc import Mapping
from ctypes import byref, c_int, c_void_p

from ancon_gl._platform.context import GL_VERSION, Context, too_old
from ancon_gl._platform.glfw_library import glfw, keep_this_library, last_error, try_the_other_library
from ancon_gl._platform.wayland import FrameCallbacks, lacks_a_seat
from ancon_scene import DisplayError

_log = logging.getLogger("ancon.render")
_EGL_CONFIG_ID, _EGL_NONE = 0x3028, 0x3038
_polling = threading.Lock()
_dropped: list["GlfwContext"] = []  # Those of collected apps, which wait for their own thread or for a poll to end.


def poll_events(context: "GlfwContext") -> None:
    with _polling:
        glfw.poll_events()
    if context.frames is not None:
        context.frames.poll()
    _close_dropped()


def _close_dropped() -> None:
    for context in _dropped.copy():
        if context.thread is threading.current_thread():
            _dropped.remove(context)
            context.close()


class GlfwContext(Context):
    def __init__(self, size: tuple[int, int], title: str, *, debug: bool, api: str | None = None) -> None:
        self.thread = threading.current_thread()
        self.frames: FrameCallbacks | None = None
        self._interval: int | None = None
        _close_dropped()
        try:
            self._open(size, title, debug, api)
        except DisplayError as error:
            if api or not try_the_other_library():
                raise
            try:
                self._open(size, title, debug, api)
            except DisplayError:
                raise error from None
            _log.info("The desktop's other window system is used. With its usual one: %s", error)
        keep_this_library()
        if glfw.get_platform() == glfw.PLATFORM_WAYLAND:
            self.frames = FrameCallbacks(glfw.get_wayland_display(), glfw.get_wayland_window(self.window))

    @property
    def hidden(self) -> bool:
        return self.frames is not None and self.frames.hidden

    def swap(self, *, vsync: bool) -> None:
        if self.frames is not None:
            if vsync:
                self.frames.wait()
            self.frames.request()
        if (interval := int(vsync and self.frames is None)) != self._interval:
            self._interval = interval
            glfw.swap_interval(interval)
        glfw.swap_buffers(self.window)

    def _open(self, size: tuple[int, int], title: str, debug: bool, api: str | None) -> None:
        only_wayland = glfw.platform_supported(glfw.PLATFORM_WAYLAND) and not glfw.platform_supported(glfw.PLATFORM_X11)
        seatless = only_wayland and glfw.get_version() == (3, 4, 0) and lacks_a_seat()
        # Safe to repeat. Once a window has worked it is never terminated, as others may be open.
        if seatless or not glfw.init():
            reason = "the Wayland compositor has no keyboard or pointer" if seatless else last_error()
            raise DisplayError(
                f"No window can be opened: {reason}. Run it on a desktop, or without a window: "
                "App(headless=True), or `ancon run --headless`."
            )
        native = {glfw.PLATFORM_X11: "glx", glfw.PLATFORM_WIN32: "wgl"}.get(glfw.get_platform(), "egl")
        self._api = api or native
        if self._api not in (native, "egl"):
            raise DisplayError(f"This desktop has no {self._api.upper()}. Run the game under X11.")
        if not self._create(size, title, GL_VERSION, debug):
            older = self._create(size, title, (3, 2), debug) or self._create(size, title, (1, 0), debug)
            raise too_old(self if older else None)

    def _create(self, size: tuple[int, int], title: str, version: tuple[int, int], debug: bool) -> bool:
        self.release_current()  # GLFW binds the new context for a moment, and X ends a process that holds one of EGL.
        glfw.default_window_hints()
        for hint, value in (
            (glfw.CONTEXT_VERSION_MAJOR, version[0]),
            (glfw.CONTEXT_VERSION_MINOR, version[1]),
            (glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE if version >= (3, 2) else glfw.OPENGL_ANY_PROFILE),
            (glfw.OPENGL_DEBUG_CONTEXT, debug),
            (glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API if self._api == "egl" else glfw.NATIVE_CONTEXT_API),
            (glfw.VISIBLE, False),
            (glfw.SCALE_TO_MONITOR, True),  # On Windows it also keeps its apparent size from one monitor to the next.
            (glfw.DEPTH_BITS, 0),  # The window only ever receives a finished picture.
            (glfw.STENCIL_BITS, 0),
        ):
            glfw.window_hint(hint, value)
        self.window = glfw.create_window(*size, title, None, None)
        return bool(self.window)

    def address_of(self, function: str) -> int | None:
        address: int | None = glfw.get_proc_address(function)
        return address

    def native_handles(self) -> Mapping[str, int | str]:
        if sys.platform == "win32" and self._api == "wgl":
            current_dc = ctypes.WinDLL("opengl32").wglGetCurrentDC
            current_dc.restype = ctypes.c_void_p
            return {"api": "wgl", "dc": current_dc(), "context": glfw.get_wgl_context(self.window)}
        if self._api == "glx":
            return {
                "api": "glx",
                "display": glfw.get_x11_display(),
                "drawable": glfw.get_glx_window(self.window),
                "context": glfw.get_glx_context(self.window),
            }
        return {
            "api": "egl",
            "display": glfw.get_egl_display(),
            "config": self._egl_config(),
            "context": glfw.get_egl_context(self.window),
            "get_proc_address": self.address_of("eglGetProcAddress") or 0,
        }

    def _egl_config(self) -> int:
        """GLFW does not tell, but the context knows its number."""
        egl, display = ctypes.CDLL("libEGL.so.1"), c_void_p(glfw.get_egl_display())
        number, config, found = c_int(), c_void_p(), c_int()
        egl.eglQueryContext(display, c_void_p(glfw.get_egl_context(self.window)), _EGL_CONFIG_ID, byref(number))
        wanted = (c_int * 3)(_EGL_CONFIG_ID, number.value, _EGL_NONE)
        egl.eglChooseConfig(display, wanted, byref(config), 1, byref(found))
        return config.value or 0

    def _close_from_the_collector(self) -> None:
        """GLFW destroys a window only on the thread that made it, and not from inside a callback."""
        if self.thread is threading.current_thread() and not _polling.locked():
            self.close()
        else:
            _dropped.append(self)

    def _bind(self) -> bool:
        glfw.make_context_current(self.window)
        return bool(glfw.get_current_context())

    def _release(self) -> None:
        glfw.make_context_current(None)

    def _destroy(self) -> None:
        if self.frames is not None:
            self.frames.close()
        glfw.destroy_window(self.window)
