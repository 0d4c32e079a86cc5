"""The high-range target that a view is first drawn on."""

from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Size, Target


class Canvas:
    def __init__(self, gl: Gl, size: Size, samples: int) -> None:
        self.holder: object = None  # Where and when it was last drawn for, which a camera that keeps depth checks.
        self.camera: object = None  # And by whom.
        self._plain = Target(Image(gl, "rgba16f", size), Image(gl, "depth32f", size))
        self.target, self.samples = self._plain, samples
        if samples:
            self.target = Target(
                Image(gl, "rgba16f", size, samples=samples), Image(gl, "depth32f", size, samples=samples)
            )

    def color(self) -> Image:
        if self.target is not self._plain:
            self.target.resolve(self._plain, GL.COLOR_BUFFER_BIT)
        return self._plain.picture

    def depth(self) -> Image:
        if self.target is not self._plain:
            self.target.resolve(self._plain, GL.DEPTH_BUFFER_BIT)
        assert self._plain.depth is not None
        return self._plain.depth
