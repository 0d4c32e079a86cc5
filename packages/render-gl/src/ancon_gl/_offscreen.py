"""Contexts that need no window: EGL's, or on Windows, which has no EGL, a hidden window's."""

import ctypes
import sys
from collections.abc import Iterator, Mapping
from ctypes import byref, c_char_p, c_int, c_void_p
from typing import Any

from ancon_gl._context import GL_VERSION, Context, too_old
from ancon_scene import DisplayError

_NONE, _EXTENSIONS, _OPENGL_API = 0x3038, 0x3055, 0x30A2
_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT = 0x3033, 0x1, 0x3040, 0x8
_MAJOR, _MINOR, _PROFILE, _CORE_BIT, _DEBUG = 0x3098, 0x30FB, 0x30FD, 0x1, 0x31B0
_DEVICE_PLATFORM, _SURFACELESS_PLATFORM = 0x313F, 0x31DD
_MAX_DEVICES = 16
_INSTALL = "On Debian or Ubuntu: apt install libegl1 libgl1-mesa-dri. To run without drawing, leave out the plugin."


def open_offscreen(*, debug: bool, api: str | None = None) -> Context:
    if sys.platform == "win32" or api == "glx":
        from ancon_gl._glfw_context import GlfwContext

        return GlfwContext((1, 1), "Ancon", debug=debug, api=api)
    egl = _load()
    wanted = [_MAJOR, GL_VERSION[0], _MINOR, GL_VERSION[1], _PROFILE, _CORE_BIT, _DEBUG, int(debug)]
    usable = None
    for usable in _displays(egl):
        if context := EglContext.create(egl, usable, wanted):
            return context
    if usable is None:
        raise DisplayError(f"EGL has no driver that can draw without a window. {_INSTALL}")
    newest_core = EglContext.create(egl, usable, [_MAJOR, 3, _MINOR, 2, _PROFILE, _CORE_BIT])
    raise too_old(newest_core or EglContext.create(egl, usable, []))


class EglContext(Context):
    def __init__(self, egl: Any, display: c_void_p, config: c_void_p, handle: c_void_p, attributes: list[int]) -> None:
        self._attributes = attributes
        self._egl, self._display, self._config, self._handle = egl, display, config, handle

    @classmethod
    def create(cls, egl: Any, display: c_void_p, attributes: list[int]) -> "EglContext | None":
        config, found = c_void_p(), c_int()
        needs = _list(_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT)
        egl.eglChooseConfig(display, needs, byref(config), 1, byref(found))
        if not (found.value and egl.eglBindAPI(_OPENGL_API)):
            return None
        handle = egl.eglCreateContext(display, config, None, _list(*attributes))
        return cls(egl, display, config, c_void_p(handle), attributes) if handle else None

    def shared(self) -> Context | None:
        egl, display, config = self._egl, self._display, self._config
        egl.eglBindAPI(_OPENGL_API)
        handle = egl.eglCreateContext(display, config, self._handle, _list(*self._attributes))
        return EglContext(egl, display, config, c_void_p(handle), self._attributes) if handle else None

    def address_of(self, function: str) -> int | None:
        address: int | None = self._egl.eglGetProcAddress(function.encode())
        return address

    def native_handles(self) -> Mapping[str, int | str]:
        return {
            "api": "egl",
            "display": self._display.value or 0,
            "config": self._config.value or 0,
            "context": self._handle.value or 0,
            "get_proc_address": ctypes.cast(self._egl.eglGetProcAddress, c_void_p).value or 0,
        }

    def _bind(self) -> bool:
        return bool(self._egl.eglMakeCurrent(self._display, None, None, self._handle))

    def _release(self) -> None:
        self._egl.eglBindAPI(_OPENGL_API)  # Each thread begins with OpenGL ES, and would release only that.
        self._egl.eglMakeCurrent(self._display, None, None, None)

    def _destroy(self) -> None:
        self._egl.eglDestroyContext(self._display, self._handle)  # The display is the process's, so it stays.


def _load() -> Any:
    try:
        egl = ctypes.CDLL("libEGL.so.1")
    except OSError:
        raise DisplayError(f"Drawing without a window needs libEGL, which is not installed. {_INSTALL}") from None
    for function in (egl.eglGetProcAddress, egl.eglGetPlatformDisplay, egl.eglCreateContext):
        function.restype = c_void_p
    return egl


def _displays(egl: Any) -> Iterator[c_void_p]:
    """Each EGL display that initialises: the GPUs first, then Mesa's own choice."""
    for platform, device in (*((_DEVICE_PLATFORM, gpu) for gpu in _gpus(egl)), (_SURFACELESS_PLATFORM, None)):
        display = c_void_p(egl.eglGetPlatformDisplay(platform, device, None))
        if display and egl.eglInitialize(display, None, None):
            yield display


def _gpus(egl: Any) -> list[c_void_p]:
    addresses = egl.eglGetProcAddress(b"eglQueryDevicesEXT"), egl.eglGetProcAddress(b"eglQueryDeviceStringEXT")
    if not all(addresses):
        return []
    query = ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_void_p)(addresses[0])
    describe = ctypes.CFUNCTYPE(c_char_p, c_void_p, c_int)(addresses[1])
    devices, count = (c_void_p * _MAX_DEVICES)(), c_int()
    query(_MAX_DEVICES, devices, byref(count))
    return [c_void_p(gpu) for gpu in devices[: count.value] if b"software" not in (describe(gpu, _EXTENSIONS) or b"")]


def _list(*attributes: int) -> Any:
    return (c_int * (len(attributes) + 1))(*attributes, _NONE)
