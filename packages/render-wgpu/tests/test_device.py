from ancon_render.conformance import DeviceConformance
from ancon_wgpu._plugin import WgpuBackend


class TestWgpu(DeviceConformance):
    backend = WgpuBackend()
