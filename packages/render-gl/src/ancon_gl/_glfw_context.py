"""A context that belongs to a GLFW window, which starts hidden."""

import ctypes
import sys
from collections.abc import Mapping
from ctypes import byref, c_int, c_void_p

from ancon_gl._context import GL_VERSION, Context, too_old
from ancon_render.window import NativeWindow, glfw
from ancon_scene import DisplayError

_EGL_CONFIG_ID, _EGL_NONE = 0x3028, 0x3038


class GlfwContext(NativeWindow, Context):
    def __init__(self, size: tuple[int, int], title: str, *, debug: bool, api: str | None = None) -> None:
        self._debug, self._wanted_api = debug, api
        self._interval: int | None = None
        super().__init__(size, title, any_platform=not api)

    def swap(self, *, vsync: bool) -> None:
        if (interval := int(self.pace(vsync=vsync))) != self._interval:
            self._interval = interval
            glfw.swap_interval(interval)
        glfw.swap_buffers(self.handle)

    def create(self) -> None:
        native = {glfw.PLATFORM_X11: "glx", glfw.PLATFORM_WIN32: "wgl"}.get(glfw.get_platform(), "egl")
        self._api = self._wanted_api or native
        if self._api not in (native, "egl"):
            raise DisplayError(f"This desktop has no {self._api.upper()}. Run the game under X11.")
        if not self._try_version(GL_VERSION):
            raise too_old(self if self._try_version((3, 2)) or self._try_version((1, 0)) else None)

    def _try_version(self, version: tuple[int, int]) -> bool:
        self.release_current()  # GLFW binds the new context for a moment, and X ends a process that holds one of EGL.
        self._hints = {
            glfw.CONTEXT_VERSION_MAJOR: version[0],
            glfw.CONTEXT_VERSION_MINOR: version[1],
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE if version >= (3, 2) else glfw.OPENGL_ANY_PROFILE,
            glfw.OPENGL_DEBUG_CONTEXT: self._debug,
            glfw.CONTEXT_CREATION_API: glfw.EGL_CONTEXT_API if self._api == "egl" else glfw.NATIVE_CONTEXT_API,
            glfw.DEPTH_BITS: 0,  # The window only ever receives a finished picture.
            glfw.STENCIL_BITS: 0,
        }
        return self.try_hints(self._hints)

    def shared(self) -> Context | None:
        glfw.default_window_hints()
        for hint, value in {**self._hints, glfw.VISIBLE: False}.items():
            glfw.window_hint(hint, value)
        handle = glfw.create_window(1, 1, "", None, self.handle)
        return _SharedContext(self, handle) if handle else None

    def address_of(self, function: str) -> int | None:
        address: int | None = glfw.get_proc_address(function)
        return address

    def native_handles(self) -> Mapping[str, int | str]:
        if sys.platform == "win32" and self._api == "wgl":
            current_dc = ctypes.WinDLL("opengl32").wglGetCurrentDC
            current_dc.restype = ctypes.c_void_p
            return {"api": "wgl", "dc": current_dc(), "context": glfw.get_wgl_context(self.handle)}
        if self._api == "glx":
            return {
                "api": "glx",
                "display": glfw.get_x11_display(),
                "drawable": glfw.get_glx_window(self.handle),
                "context": glfw.get_glx_context(self.handle),
            }
        return {
            "api": "egl",
            "display": glfw.get_egl_display(),
            "config": self._egl_config(),
            "context": glfw.get_egl_context(self.handle),
            "get_proc_address": self.address_of("eglGetProcAddress") or 0,
        }

    def _egl_config(self) -> int:
        """The context's EGL config. GLFW does not expose it, but the context knows its id."""
        egl, display = ctypes.CDLL("libEGL.so.1"), c_void_p(glfw.get_egl_display())
        number, config, found = c_int(), c_void_p(), c_int()
        egl.eglQueryContext(display, c_void_p(glfw.get_egl_context(self.handle)), _EGL_CONFIG_ID, byref(number))
        wanted = (c_int * 3)(_EGL_CONFIG_ID, number.value, _EGL_NONE)
        egl.eglChooseConfig(display, wanted, byref(config), 1, byref(found))
        return config.value or 0

    def close_when_safe(self) -> None:
        self.when_safe(self.close)

    def _bind(self) -> bool:
        glfw.make_context_current(self.handle)
        return bool(glfw.get_current_context())

    def _release(self) -> None:
        glfw.make_context_current(None)

    def _destroy(self) -> None:
        self.destroy()


class _SharedContext(Context):
    """A context for another thread. GLFW gives a context only with a window, so it has one that is never shown."""

    def __init__(self, owner: GlfwContext, handle: object) -> None:
        self._owner, self._handle = owner, handle

    def close_when_safe(self) -> None:
        self._owner.when_safe(self.close)

    def _bind(self) -> bool:
        glfw.make_context_current(self._handle)
        return bool(glfw.get_current_context())

    def _release(self) -> None:
        glfw.make_context_current(None)

    def _destroy(self) -> None:
        glfw.destroy_window(self._handle)
