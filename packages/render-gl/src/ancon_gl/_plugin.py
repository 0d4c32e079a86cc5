"""Offers OpenGL to the renderer."""

import sys

from ancon_render.device import Backend, Device, DeviceRequest
from ancon_scene import DisplayError


class GlBackend(Backend):
    name = "render-gl"
    api = 1
    platforms = ("linux", "win32")

    def open_device(self, request: DeviceRequest) -> Device:
        if sys.platform == "darwin":
            raise DisplayError("Ancon needs OpenGL 4.5, and macOS has only 4.1. Install and load 'render-wgpu'.")
        from ancon_gl._device import GlDevice

        if request.window is None:
            from ancon_gl._offscreen import open_offscreen

            return GlDevice(open_offscreen(debug=request.debug, api=request.api), None, debug=request.debug)
        from ancon_gl._glfw_context import GlfwContext

        context = GlfwContext(*request.window, debug=request.debug, api=request.api)
        return GlDevice(context, context, debug=request.debug)
