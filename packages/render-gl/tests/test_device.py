from ancon_gl._plugin import GlBackend
from ancon_render.conformance import DeviceConformance


class TestGl(DeviceConformance):
    backend = GlBackend()
