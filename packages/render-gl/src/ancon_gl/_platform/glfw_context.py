"""A context that belongs to a GLFW window, which starts hidden."""

import ctypes
import sys
from collections.abc import Mapping

from ancon_gl._platform.context import GL_VERSION, Context, too_old
from ancon_gl._platform.glfw_library import glfw, last_error
from ancon_scene import DisplayError


class GlfwContext(Context):
    def __init__(self, size: tuple[int, int], title: str, *, debug: bool, api: str | None = None) -> None:
        if not glfw.init():  # Safe to repeat. It is never terminated, since other apps may have windows.
            raise DisplayError(
                f"No window can be opened: {last_error()}. Run it on a desktop, or without a window: "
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
            (glfw.DEPTH_BITS, 0),  # The window only ever receives a finished picture.
            (glfw.STENCIL_BITS, 0),
        ):
            glfw.window_hint(hint, value)
        self._handle = glfw.create_window(*size, title, None, None)
        return bool(self._handle)

    def address_of(self, function: str) -> int | None:
        address: int | None = glfw.get_proc_address(function)
        return address

    def native_handles(self) -> Mapping[str, int | str]:
        if sys.platform == "win32" and self._api == "wgl":
            current_dc = ctypes.WinDLL("opengl32").wglGetCurrentDC
            current_dc.restype = ctypes.c_void_p
            return {"api": "wgl", "dc": current_dc(), "context": glfw.get_wgl_context(self._handle)}
        if self._api == "glx":
            return {
                "api": "glx",
                "display": glfw.get_x11_display(),
                "drawable": glfw.get_glx_window(self._handle),
                "context": glfw.get_glx_context(self._handle),
            }
        return {
            "api": "egl",
            "display": glfw.get_egl_display(),
            "config": 0,  # GLFW does not tell.
            "context": glfw.get_egl_context(self._handle),
            "get_proc_address": self.address_of("eglGetProcAddress") or 0,
        }

    def _bind(self) -> bool:
        glfw.make_context_current(self._handle)
        return bool(glfw.get_current_context())

    def _release(self) -> None:
        glfw.make_context_current(None)

    def _destroy(self) -> None:
        glfw.destroy_window(self._handle)
