"""Offers wgpu to the renderer."""

from ancon_render.device import Backend, Device, DeviceRequest
from ancon_scene import DisplayError


class WgpuBackend(Backend):
    name = "render-wgpu"
    api = 1

    def open_device(self, request: DeviceRequest) -> Device:
        try:
            from ancon_wgpu._device import WgpuDevice  # It takes a third of a second, which only those who draw pay.
        except (ImportError, OSError, RuntimeError) as error:
            raise DisplayError(f"wgpu cannot be loaded: {error}. Reinstall the package wgpu.") from error
        if request.window is None:
            return WgpuDevice(None)
        from ancon_wgpu._surface import Surface

        surface = Surface(*request.window)
        try:
            return WgpuDevice(surface)
        except BaseException:
            surface.destroy()
            raise
