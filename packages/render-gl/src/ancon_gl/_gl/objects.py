"""Buffers, textures and framebuffers. Each is deleted once nothing refers to it."""

import ctypes
from collections.abc import Sequence
from struct import pack
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_scene import DisplayError

Size = tuple[int, int]
Rect = tuple[int, int, int, int]
_SPARE_UNIT = 31  # No shader reads it.
_FourFloats = ctypes.c_float * 4  # ctypes holds it weakly, and would make it anew after every collection.


class Format(NamedTuple):
    code: int
    texel_bytes: int


FORMATS = {
    "srgb8": Format(GL.SRGB8_ALPHA8, 4),
    "rgba8": Format(GL.RGBA8, 4),
    "rgba16f": Format(GL.RGBA16F, 8),
    "rgba32f": Format(GL.RGBA32F, 16),
    "depth16": Format(GL.DEPTH_COMPONENT16, 2),
    "depth24": Format(GL.DEPTH_COMPONENT24, 4),
    "depth32f": Format(GL.DEPTH_COMPONENT32F, 4),
    "depth24_stencil8": Format(GL.DEPTH24_STENCIL8, 4),
    "depth32f_stencil8": Format(GL.DEPTH32F_STENCIL8, 8),
}


def address(array: AnyArray) -> int:
    """Where a contiguous array's memory starts. Keep the array alive until GL has used it."""
    return int(array.__array_interface__["data"][0])


class Resource:
    __slots__ = ("__weakref__", "_bytes", "_delete", "gl", "name")

    def __init__(self, gl: Gl, name: int, delete: str | None) -> None:
        self.gl, self.name, self._delete, self._bytes = gl, name, delete, 0

    def __del__(self) -> None:
        self._account(0)
        if self._delete:
            self.gl.trash.append((self._delete, self.name))

    def _account(self, size: int) -> None:
        self.gl.allocated += size - self._bytes
        self._bytes = size


class Buffer(Resource):
    __slots__ = ()

    def __init__(self, gl: Gl, size: int = 0) -> None:
        super().__init__(gl, gl.ask(gl.CreateBuffers, 1), "DeleteBuffers")
        if size:
            gl.NamedBufferData(self.name, size, None, GL.STATIC_DRAW)
            self._account(size)

    def write(self, data: AnyArray | bytes) -> None:
        """Replace it all, which lets the driver hand over fresh memory rather than wait for the GPU."""
        size, source = (len(data), data) if isinstance(data, bytes) else (data.nbytes, address(data))
        self.gl.NamedBufferData(self.name, size, source, GL.DYNAMIC_DRAW)
        self._account(size)

    def patch(self, offset: int, data: AnyArray) -> None:
        if data.nbytes:
            self.gl.NamedBufferSubData(self.name, offset, data.nbytes, address(data))


class UniformBlock(Buffer):
    """A std140 block of floats."""

    __slots__ = ("_binding",)

    def __init__(self, gl: Gl, binding: int) -> None:
        super().__init__(gl)
        self._binding = binding

    def fill(self, values: Sequence[float]) -> None:
        self.write(pack(f"{len(values)}f{-len(values) % 4 * 4}x", *values))

    def bind(self, values: Sequence[float] = ()) -> None:
        if values:
            self.fill(values)
        self.gl.BindBufferBase(GL.UNIFORM_BUFFER, self._binding, self.name)


class Table(Resource):
    """An array that shaders read with `texelFetch`, which llvmpipe does much faster than a storage block."""

    __slots__ = ("_buffer", "_format", "_size")

    def __init__(self, gl: Gl, texel_format: int = GL.RGBA32F) -> None:
        super().__init__(gl, gl.ask(gl.CreateTextures, GL.TEXTURE_BUFFER, 1), "DeleteTextures")
        self._buffer, self._format, self._size = Buffer(gl), texel_format, -1

    def write(self, data: AnyArray) -> None:
        data = np.ascontiguousarray(data) if data.size else np.zeros(4, np.float32)
        self._buffer.write(data)
        if data.nbytes != self._size:
            self._size = data.nbytes
            self.gl.TextureBuffer(self.name, self._format, self._buffer.name)

    def bind(self, unit: int) -> None:
        self.gl.BindTextureUnit(unit, self.name)


class Image(Resource):
    """A texture. It starts out filtered linearly and clamped."""

    __slots__ = ("format", "kind", "layers", "levels", "size")

    def __init__(
        self,
        gl: Gl,
        format: str,
        size: Size,
        *,
        kind: int = GL.TEXTURE_2D,
        layers: int = 1,
        levels: int = 1,
        samples: int = 0,
        borrowed: int = 0,
    ) -> None:
        kind = GL.TEXTURE_2D_MULTISAMPLE if samples else kind
        super().__init__(gl, borrowed or gl.ask(gl.CreateTextures, kind, 1), None if borrowed else "DeleteTextures")
        self.format, self.size, self.kind, self.layers, self.levels = format, size, kind, layers, levels
        code, texel_bytes = FORMATS[format]
        if not borrowed:
            if samples:
                gl.TextureStorage2DMultisample(self.name, samples, code, *size, True)
            elif kind in (GL.TEXTURE_2D, GL.TEXTURE_CUBE_MAP):
                gl.TextureStorage2D(self.name, levels, code, *size)
            else:
                gl.TextureStorage3D(self.name, levels, code, *size, layers)
            if not gl.ask(gl.GetTextureLevelParameteriv, self.name, 0, GL.TEXTURE_WIDTH):
                raise DisplayError(f"The GPU has no room for a {size[0]} x {size[1]} texture. Use smaller ones.")
            self._account(size[0] * size[1] * layers * max(samples, 1) * texel_bytes * (4 if levels > 1 else 3) // 3)
        if not samples:
            self.sample(GL.LINEAR_MIPMAP_LINEAR if levels > 1 else GL.LINEAR, GL.LINEAR, *[GL.CLAMP_TO_EDGE] * 2)

    def sample(self, shrunk: int, enlarged: int, across: int, down: int) -> None:
        self.set(GL.TEXTURE_MIN_FILTER, shrunk)
        self.set(GL.TEXTURE_MAG_FILTER, enlarged)
        self.set(GL.TEXTURE_WRAP_S, across)
        self.set(GL.TEXTURE_WRAP_T, down)

    def set(self, parameter: int, value: int) -> None:
        self.gl.TextureParameteri(self.name, parameter, value)

    def write(self, pixels: AnyArray) -> None:
        """From (height, width, 3 or 4), or six of those."""
        pixels = np.ascontiguousarray(pixels)
        layout = (GL.RGBA if pixels.shape[-1] == 4 else GL.RGB, _number_type(pixels))
        if pixels.ndim == 3:
            self.gl.TextureSubImage2D(self.name, 0, 0, 0, *self.size, *layout, address(pixels))
        else:  # AMD's Windows drivers have refused glTextureSubImage3D on a cubemap, so it is bound for this.
            self.bind(_SPARE_UNIT)
            self.gl.ActiveTexture(GL.TEXTURE0 + _SPARE_UNIT)
            for target, face in enumerate(pixels, GL.TEXTURE_CUBE_MAP_POSITIVE_X):
                self.gl.TexSubImage2D(target, 0, 0, 0, *self.size, *layout, address(face))
            self.gl.ActiveTexture(GL.TEXTURE0)
        self.make_mipmaps()

    def make_mipmaps(self) -> None:
        if self.levels > 1:
            self.gl.GenerateTextureMipmap(self.name)

    def read(self, channels: int = 4) -> AnyArray:
        pixels = np.empty((*self.size[::-1], channels), np.float32 if "f" in self.format else np.uint8)
        layout = {1: GL.DEPTH_COMPONENT, 3: GL.RGB, 4: GL.RGBA}[channels]
        self.gl.GetTextureImage(self.name, 0, layout, _number_type(pixels), pixels.nbytes, address(pixels))
        return pixels

    def bind(self, unit: int) -> None:
        self.gl.BindTextureUnit(unit, self.name)


def _number_type(pixels: AnyArray) -> int:
    return GL.UNSIGNED_BYTE if pixels.dtype == np.uint8 else GL.FLOAT


def full_chain(size: Size) -> int:
    """The number of mipmap levels down to one texel."""
    return max(size).bit_length()


class Target(Resource):
    """A framebuffer. Row 0 is the top of the picture unless it is `bottom_up`, as other libraries' are."""

    __slots__ = ("bottom_up", "color", "depth", "size")

    def __init__(
        self, color: Image | None, depth: Image | None = None, *, layer: int | None = None, bottom_up: bool = False
    ) -> None:
        first = color or depth
        assert first is not None
        gl = first.gl
        super().__init__(gl, gl.ask(gl.CreateFramebuffers, 1), "DeleteFramebuffers")
        self.color, self.depth, self.size, self.bottom_up = color, depth, first.size, bottom_up
        for image, attachment in ((color, GL.COLOR_ATTACHMENT0), (depth, GL.DEPTH_ATTACHMENT)):
            if image is not None and layer is None:
                gl.NamedFramebufferTexture(self.name, attachment, image.name, 0)
            elif image is not None:
                gl.NamedFramebufferTextureLayer(self.name, attachment, image.name, 0, layer)
        if color is None:
            gl.NamedFramebufferDrawBuffer(self.name, GL.NONE)
        if gl.CheckNamedFramebufferStatus(self.name, GL.FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
            formats = " with ".join(image.format for image in (color, depth) if image)
            raise DisplayError(f"The driver cannot draw to {formats} at {self.size}. Choose another format or size.")

    @property
    def picture(self) -> Image:
        assert self.color is not None
        return self.color

    def clear_color(self, color: Sequence[float]) -> None:
        self.gl.ClearNamedFramebufferfv(self.name, GL.COLOR, 0, _FourFloats(*color))

    def clear_depth(self, depth: float = 0.0) -> None:
        """Depth is reversed, so 0 is far. Depth writes must be on."""
        self.gl.ClearNamedFramebufferfv(self.name, GL.DEPTH, 0, ctypes.byref(ctypes.c_float(depth)))

    def resolve(self, into: "Target", buffers: int) -> None:
        self.gl.BlitNamedFramebuffer(self.name, into.name, 0, 0, *self.size, 0, 0, *self.size, buffers, GL.NEAREST)

    def read(self, channels: int = 4) -> AnyArray:
        """Top row first."""
        pixels = self.picture.read(channels)
        return pixels[::-1].copy() if self.bottom_up else pixels
