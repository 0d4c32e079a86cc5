"""The HDR target that a view is first drawn to."""

from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import NO_DEFINES
from ancon_render._back.textures import full_chain
from ancon_render._contract import GpuImage, Target
from ancon_render._descriptors import Size

_SAMPLES = frozenset(["SAMPLES"])


class HdrTarget:
    def __init__(self, gpu: Gpu, size: Size, samples: int, *, stencil: bool = False) -> None:
        self.holder: object = None  # Where and when it was last drawn for, which a camera that keeps depth checks.
        self.camera: object = None  # The camera that last drew to it.
        self.size, self.samples, self._gpu = size, samples, gpu
        self._depth = gpu.device.image("depth32f_stencil8" if stencil else "depth32f", size, samples=samples)
        self.target = gpu.device.target(gpu.device.image("rgba16f", size, samples=samples), self._depth)

    def color(self, *, copy: bool = False) -> GpuImage:
        """With one sample a pixel. A `copy` may be read while the canvas is drawn on."""
        if not (self.samples or copy):
            return self.target.picture
        return self.copy_to(self._gpu.scratch("color", self.size))

    def blurred(self) -> GpuImage:
        """A copy with mipmaps."""
        device, size = self._gpu.device, self.size
        plain = self._gpu.pool.sized(
            "blurred", size, lambda: device.target(device.image("rgba16f", size, levels=full_chain(size)))
        )
        self.copy_to(plain).make_mipmaps()
        return plain.picture

    def copy_to(self, plain: Target) -> GpuImage:
        gpu = self._gpu
        shared: Shared = {
            "ancon_picture": self.target.picture,
            "AnconPass": gpu.parameters("mean.frag", samples=self.samples),
        }
        gpu.device.render(plain, [gpu.programs.cover("mean.frag" if self.samples else "copy.frag")], shared)
        return plain.picture

    def depth(self) -> GpuImage:
        """A copy as colours, since not every graphics API can filter a depth image or read it back."""
        gpu = self._gpu
        plain = gpu.scratch("depth", self.size, "r32f")
        commands = gpu.programs.cover("depth_of.frag", _SAMPLES if self.samples else NO_DEFINES)
        gpu.device.render(plain, [commands], {"ancon_depths": self._depth})
        return plain.picture
