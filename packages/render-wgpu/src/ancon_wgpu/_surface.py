"""A window that wgpu draws in."""

from typing import Any

import wgpu

from ancon_render.device import Size
from ancon_render.window import NativeWindow, glfw
from ancon_scene import DisplayError
from ancon_wgpu._native import reported
from ancon_wgpu._objects import Attachments, Signature


class Surface(NativeWindow):
    def __init__(self, size: Size, title: str) -> None:
        super().__init__(size, title)
        self._native_window = _native_window(self.handle)
        self.context: Any = wgpu.gpu.get_canvas_context(self._native_window)  # On macOS it adds a CAMetalLayer.
        self._format, self._vsync = "", True

    def next_picture(self, native: Any, size: Size, *, vsync: bool) -> Attachments | None:
        """None if the window is covered, or has no picture to spare."""
        context, vsync = self.context, self.pace(vsync=vsync)
        context.set_physical_size(*size)  # In real pixels, which on a Retina screen are not the window's size.
        with reported("The window cannot be drawn to."):
            if not self._format or vsync != self._vsync:
                self._format, self._vsync = context.get_preferred_format(native.adapter), vsync
                if not self._format.endswith("-srgb"):
                    raise DisplayError(f"The window takes {self._format}, which is not sRGB. Load 'render-gl'.")
                context._present_info["vsync"] = vsync
                context.configure(device=native, format=self._format)
            try:
                texture = context.get_current_texture()
            except wgpu.DrawCancelled:
                return None
        return Attachments(texture.create_view(), None, Signature(self._format, None, 1), texture.size[:2])

    def destroy(self) -> None:
        self.context._release()  # It must be released before its window is destroyed.
        super().destroy()


def _native_window(window: Any) -> dict[str, Any]:
    """wgpu-py's helper for this guesses the window system from the environment, and GLFW may have taken the other."""
    match glfw.get_platform():
        case glfw.PLATFORM_COCOA:
            return {"platform": "cocoa", "window": glfw.get_cocoa_window(window)}
        case glfw.PLATFORM_WIN32:
            return {"platform": "windows", "window": glfw.get_win32_window(window)}
        case glfw.PLATFORM_WAYLAND:
            surface = glfw.get_wayland_window(window)
            return {"platform": "wayland", "window": surface, "display": glfw.get_wayland_display()}
    return {"platform": "x11", "window": glfw.get_x11_window(window), "display": glfw.get_x11_display()}
