"""Cubemaps that are drawn, and the blurred copies of them that light surfaces."""

import math

from ancon_gl._back.gpu import Gpu
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Target, full_chain

_SMALLEST = 8  # The side of the last level, which is the diffuse light too.
_GROUP = 8  # As in `blur_cube.comp`.


class DrawnCube:
    def __init__(self, gpu: Gpu, side: int) -> None:
        self.image = Image(gpu.gl, "rgba16f", (side, side), kind=GL.TEXTURE_CUBE_MAP, levels=full_chain((side, side)))
        self.faces = [Target(self.image, layer=face) for face in range(6)]


class Radiance:
    """An array of cubes whose mipmap levels are blurred for rising roughness."""

    def __init__(self, gpu: Gpu, side: int, cubes: int = 1) -> None:
        self._gpu, self.cubes, self.side = gpu, cubes, self.side_for(side)
        levels = (self.side // _SMALLEST).bit_length()
        size = (self.side, self.side)
        self.image = Image(gpu.gl, "rgba16f", size, kind=GL.TEXTURE_CUBE_MAP_ARRAY, layers=6 * cubes, levels=levels)

    @staticmethod
    def side_for(side: int) -> int:
        """A power of two, with room for enough levels to tell roughnesses apart."""
        return max(1 << (side - 1).bit_length(), 4 * _SMALLEST)

    def blur(self, source: Image, cube: int = 0, *, drawn: bool = True) -> None:
        """Unless the engine has `drawn` the source, its alpha means nothing."""
        gpu, gl, levels = self._gpu, self._gpu.gl, self.image.levels
        gpu.programs.built_in("blur_cube.comp").use()
        source.bind(0)
        for level in range(levels):
            side = self.side >> level
            roughness = 1 - math.sqrt(1 - level / (levels - 1))  # The inverse of `ancon_radiance`'s choice.
            samples = 0 if level == 0 else 512 if side == _SMALLEST else 96 if side <= 32 else 32
            gpu.parameters.bind((roughness, cube, samples, side, drawn))
            gl.BindImageTexture(0, self.image.name, level, True, 0, GL.WRITE_ONLY, GL.RGBA16F)
            gl.DispatchCompute(side // _GROUP, side // _GROUP, 6)
        gl.BindImageTexture(0, 0, 0, False, 0, GL.WRITE_ONLY, GL.RGBA16F)
        gl.MemoryBarrier(GL.TEXTURE_FETCH_BARRIER_BIT)
