"""Buffers, textures and framebuffers. Each is deleted once nothing refers to it.

Objects are bound to be edited. With direct state access, Intel's Windows driver garbles buffers and
vertex arrays, refuses cube maps and ignores clears; some of NVIDIA's garble buffers; AMD's refuse
uploads to cube maps; and Mesa 24 crashes at exit after such a clear.
"""

from collections.abc import Iterable, Sequence
from struct import pack
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_scene import DisplayError

Size = tuple[int, int]
Rect = tuple[int, int, int, int]
SPARE_UNIT = GL.TEXTURE0 + 31  # No shader reads it. It is the active one, where textures are bound to be edited.
_SMALL = 16384  # Bytes. Up to here, copying an array is quicker than asking for its address.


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


def _source(array: AnyArray) -> bytes | int:
    return array.tobytes() if array.nbytes <= _SMALL else address(array)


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
        super().__init__(gl, gl.ask(gl.GenBuffers, 1), "DeleteBuffers")
        gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
        if size:
            gl.BufferData(GL.COPY_WRITE_BUFFER, size, None, GL.STATIC_DRAW)
            self._account(size)

    def write(self, data: AnyArray | bytes) -> None:
        """Replace it all, which lets the driver hand over fresh memory rather than wait for the GPU."""
        size, source = (len(data), data) if isinstance(data, bytes) else (data.nbytes, _source(data))
        self.gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
        self.gl.BufferData(GL.COPY_WRITE_BUFFER, size, source, GL.DYNAMIC_DRAW)
        if size != self._bytes:
            self._account(size)

    def patch(self, offset: int, data: AnyArray) -> None:
        if data.nbytes:
            self.gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
            self.gl.BufferSubData(GL.COPY_WRITE_BUFFER, offset, data.nbytes, _source(data))

    def copy_from(self, source: "Buffer", spans: Iterable[Sequence[int]]) -> None:
        """Each span is where to read, where to write, and how many bytes."""
        self.gl.BindBuffer(GL.COPY_READ_BUFFER, source.name)
        self.gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
        for span in spans:
            self.gl.CopyBufferSubData(GL.COPY_READ_BUFFER, GL.COPY_WRITE_BUFFER, *span)


class UniformBlock(Buffer):
    """A std140 block of floats."""

    __slots__ = ("_binding", "_held")

    def __init__(self, gl: Gl, binding: int) -> None:
        super().__init__(gl)
        self._binding, self._held = binding, b""

    def fill(self, values: Sequence[float]) -> None:
        data = pack(f"{len(values)}f{-len(values) % 4 * 4}x", *values)
        if data != self._held:
            self.write(data)
            self._held = data

    def bind(self, values: Sequence[float] = ()) -> None:
        if values:
            self.fill(values)
        self.gl.BindBufferBase(GL.UNIFORM_BUFFER, self._binding, self.name)


class Table(Resource):
    """An array that shaders read with `texelFetch`, which llvmpipe does much faster than a storage block."""

    __slots__ = ("_buffer", "_format", "_size")

    def __init__(self, gl: Gl, texel_format: int = GL.RGBA32F) -> None:
        super().__init__(gl, gl.ask(gl.GenTextures, 1), "DeleteTextures")
        self._buffer, self._format, self._size = Buffer(gl), texel_format, -1
        gl.BindTexture(GL.TEXTURE_BUFFER, self.name)

    def write(self, data: AnyArray) -> None:
        data = np.ascontiguousarray(data) if data.size else np.zeros(4, np.float32)
        self._buffer.write(data)
        if data.nbytes != self._size:
            self._size = data.nbytes
            self.gl.BindTexture(GL.TEXTURE_BUFFER, self.name)
            self.gl.TexBuffer(GL.TEXTURE_BUFFER, self._format, self._buffer.name)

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
        super().__init__(gl, borrowed or gl.ask(gl.GenTextures, 1), None if borrowed else "DeleteTextures")
        self.format, self.size, self.kind, self.layers, self.levels = format, size, kind, layers, levels
        code, texel_bytes = FORMATS[format]
        if not borrowed:
            gl.BindTexture(kind, self.name)
            if samples:
                gl.TexStorage2DMultisample(kind, samples, code, *size, True)
            elif kind in (GL.TEXTURE_2D, GL.TEXTURE_CUBE_MAP):
                gl.TexStorage2D(kind, levels, code, *size)
            else:
                gl.TexStorage3D(kind, levels, code, *size, layers)
            if not gl.ask(gl.GetTexLevelParameteriv, self._targets[0], 0, GL.TEXTURE_WIDTH):
                raise DisplayError(f"The GPU has no room for a {size[0]} x {size[1]} texture. Use smaller ones.")
            self._account(size[0] * size[1] * layers * max(samples, 1) * texel_bytes * (4 if levels > 1 else 3) // 3)
        if not samples:
            self.sample(GL.LINEAR_MIPMAP_LINEAR if levels > 1 else GL.LINEAR, GL.LINEAR, *[GL.CLAMP_TO_EDGE] * 2)

    @property
    def _targets(self) -> Sequence[int]:
        """What GL calls each of its pictures."""
        first = GL.TEXTURE_CUBE_MAP_POSITIVE_X
        return range(first, first + 6) if self.kind == GL.TEXTURE_CUBE_MAP else (self.kind,)

    def sample(self, shrunk: int, enlarged: int, across: int, down: int) -> None:
        self.set(GL.TEXTURE_MIN_FILTER, shrunk)
        self.set(GL.TEXTURE_MAG_FILTER, enlarged)
        self.set(GL.TEXTURE_WRAP_S, across)
        self.set(GL.TEXTURE_WRAP_T, down)

    def set(self, parameter: int, value: int) -> None:
        self.gl.BindTexture(self.kind, self.name)
        self.gl.TexParameteri(self.kind, parameter, value)

    def write(self, pixels: AnyArray) -> None:
        """From (height, width, 3 or 4), or six of those."""
        pixels = np.ascontiguousarray(pixels)
        layout = (GL.RGBA if pixels.shape[-1] == 4 else GL.RGB, _number_type(pixels))
        self.gl.BindTexture(self.kind, self.name)
        for target, face in zip(self._targets, pixels.reshape(-1, *pixels.shape[-3:]), strict=True):
            self.gl.TexSubImage2D(target, 0, 0, 0, *self.size, *layout, address(face))
        self.make_mipmaps()

    def zero(self) -> None:
        self.gl.ClearTexImage(self.name, 0, GL.DEPTH_COMPONENT if "depth" in self.format else GL.RGBA, GL.FLOAT, None)

    def make_mipmaps(self) -> None:
        if self.levels > 1:
            self.gl.BindTexture(self.kind, self.name)
            self.gl.GenerateMipmap(self.kind)

    def read(self, channels: int = 4) -> AnyArray:
        pixels = np.empty((*self.size[::-1], channels), np.float32 if "f" in self.format else np.uint8)
        layout = {1: GL.DEPTH_COMPONENT, 3: GL.RGB, 4: GL.RGBA}[channels]
        self.gl.BindTexture(self.kind, self.name)
        self.gl.GetTexImage(self.kind, 0, layout, _number_type(pixels), address(pixels))
        return pixels

    def bind(self, unit: int) -> None:
        if self.kind != GL.TEXTURE_CUBE_MAP:  # Half the calls, and known to work for the other kinds.
            self.gl.BindTextureUnit(unit, self.name)
            return
        self.gl.ActiveTexture(GL.TEXTURE0 + unit)
        self.gl.BindTexture(self.kind, self.name)
        self.gl.ActiveTexture(SPARE_UNIT)


def _number_type(pixels: AnyArray) -> int:
    return GL.UNSIGNED_BYTE if pixels.dtype == np.uint8 else GL.FLOAT


def full_chain(size: Size) -> int:
    """The number of mipmap levels down to one texel."""
    return max(size).bit_length()


def _rebind(gl: Gl) -> None:
    """Go back to what was being drawn to, since a target may be made or cleared in the middle of a pass."""
    gl.BindFramebuffer(GL.FRAMEBUFFER, gl.framebuffer)


class Target(Resource):
    """A framebuffer. Row 0 is the top of the picture unless it is `bottom_up`, as other libraries' are."""

    __slots__ = ("bottom_up", "color", "depth", "size")

    def __init__(
        self, color: Image | None, depth: Image | None = None, *, layer: int | None = None, bottom_up: bool = False
    ) -> None:
        first = color or depth
        assert first is not None
        gl = first.gl
        super().__init__(gl, gl.ask(gl.GenFramebuffers, 1), "DeleteFramebuffers")
        self.color, self.depth, self.size, self.bottom_up = color, depth, first.size, bottom_up
        gl.BindFramebuffer(GL.FRAMEBUFFER, self.name)
        for image, attachment in ((color, GL.COLOR_ATTACHMENT0), (depth, GL.DEPTH_ATTACHMENT)):
            if image is not None and (layer is None or image.kind == GL.TEXTURE_CUBE_MAP):
                gl.FramebufferTexture2D(GL.FRAMEBUFFER, attachment, image._targets[layer or 0], image.name, 0)
            elif image is not None:
                gl.FramebufferTextureLayer(GL.FRAMEBUFFER, attachment, image.name, 0, layer)
        if color is None:
            gl.DrawBuffer(GL.NONE)
            gl.ReadBuffer(GL.NONE)
        status = gl.CheckFramebufferStatus(GL.FRAMEBUFFER)
        _rebind(gl)
        if status != GL.FRAMEBUFFER_COMPLETE:
            formats = " with ".join(image.format for image in (color, depth) if image)
            raise DisplayError(f"The driver cannot draw to {formats} at {self.size}. Choose another format or size.")

    @property
    def picture(self) -> Image:
        assert self.color is not None
        return self.color

    def bind(self) -> None:
        """Make it what is drawn to."""
        self.gl.BindFramebuffer(GL.FRAMEBUFFER, self.name)
        self.gl.framebuffer = self.name

    def clear_color(self, color: Sequence[float]) -> None:
        self._clear(GL.COLOR, pack("4f", *color))

    def clear_depth(self, depth: float = 0.0) -> None:
        """Depth is reversed, so 0 is far. Depth writes must be on."""
        self._clear(GL.DEPTH, pack("f", depth))

    def _clear(self, buffer: int, value: bytes) -> None:
        if self.gl.framebuffer == self.name:
            self.gl.ClearBufferfv(buffer, 0, value)
        else:
            self.gl.BindFramebuffer(GL.FRAMEBUFFER, self.name)
            self.gl.ClearBufferfv(buffer, 0, value)
            _rebind(self.gl)

    def resolve(self, into: "Target", buffers: int) -> None:
        self.blit(into.name, (0, 0, *self.size), buffers)

    def blit(self, framebuffer: int, corners: Rect, buffers: int) -> None:
        self.gl.BindFramebuffer(GL.READ_FRAMEBUFFER, self.name)
        self.gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, framebuffer)
        self.gl.BlitFramebuffer(0, 0, *self.size, *corners, buffers, GL.NEAREST)
        _rebind(self.gl)

    def read(self, channels: int = 4) -> AnyArray:
        """Top row first."""
        pixels = self.picture.read(channels)
        return pixels[::-1].copy() if self.bottom_up else pixels
