"""Cubemaps that are drawn, and the blurred copies of them that light surfaces."""

import math

from ancon_render._back.gpu import Gpu
from ancon_render._back.textures import full_chain
from ancon_render._contract import GpuImage

_SMALLEST = 8  # The side of the last level, which is the diffuse light too.


class DrawnCube:
    def __init__(self, gpu: Gpu, side: int) -> None:
        self.image = gpu.device.image("rgba16f", (side, side), kind="cube", levels=full_chain((side, side)))
        self.faces = [gpu.device.target(self.image, layer=face) for face in range(6)]


class Radiance:
    """An array of cubes whose mipmap levels are blurred for rising roughness."""

    def __init__(self, gpu: Gpu, side: int, cubes: int = 1) -> None:
        self._gpu, self.cubes, self.side = gpu, cubes, self.side_for(side)
        device, levels = gpu.device, (self.side // _SMALLEST).bit_length()
        self.image = device.image("rgba16f", (self.side, self.side), kind="cube_array", layers=6 * cubes, levels=levels)
        self._targets = [
            [device.target(self.image, layer=layer, level=level) for layer in range(6 * cubes)]
            for level in range(levels)
        ]

    @staticmethod
    def side_for(side: int) -> int:
        """A power of two, with room for enough levels to tell roughnesses apart."""
        return max(1 << (side - 1).bit_length(), 4 * _SMALLEST)

    def blur(self, source: GpuImage, cube: int = 0, *, drawn: bool = True) -> None:
        """Unless the engine has `drawn` the source, its alpha means nothing."""
        gpu, levels = self._gpu, self.image.levels
        lists = [gpu.programs.cover("blur_cube.frag")]
        for level, targets in enumerate(self._targets):
            side = self.side >> level
            roughness = 1 - math.sqrt(1 - level / (levels - 1))  # The inverse of `ancon_radiance`'s choice.
            samples = 0 if level == 0 else 512 if side == _SMALLEST else 96 if side <= 32 else 32
            gpu.parameters("blur_cube.frag", roughness=roughness, samples=samples, side=side, drawn=drawn)
            for face in range(6):
                block = gpu.parameters("blur_cube.frag", face=face)
                gpu.device.render(targets[6 * cube + face], lists, {"AnconPass": block, "ancon_picture": source})
