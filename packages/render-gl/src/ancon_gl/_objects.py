"""Buffers, textures, framebuffers and vertex arrays. Each is deleted once nothing refers to it.

Objects are bound to be edited. With direct state access, Intel's Windows driver garbles buffers and
vertex arrays, refuses cube maps and ignores clears; some of NVIDIA's garble buffers; AMD's refuse
uploads to cube maps; and Mesa 24 crashes at exit after such a clear.
"""

import ctypes
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray
from ancon_gl._api import Gl, Name
from ancon_gl._enums import GL
from ancon_render.device import (
    Buffer,
    BufferKind,
    Calls,
    GpuImage,
    ImageKind,
    Sampler,
    Size,
    Target,
    Timestamp,
    VertexInput,
    VertexLayout,
)
from ancon_scene import DisplayError

if TYPE_CHECKING:
    from ancon_gl._device import GlDevice

SPARE_UNIT = GL.TEXTURE0 + 63  # No shader reads it. It is the active one, where textures are bound to be edited.
_MAX_COPIED_BYTES = 65536  # Bytes. Up to here, copying an array is quicker than asking for its address.
_FORMATS = {
    "srgb8": GL.SRGB8_ALPHA8,
    "rgba8": GL.RGBA8,
    "rgba16f": GL.RGBA16F,
    "rgba32f": GL.RGBA32F,
    "r32f": GL.R32F,
    "depth16": GL.DEPTH_COMPONENT16,
    "depth32f": GL.DEPTH_COMPONENT32F,
    "depth32f_stencil8": GL.DEPTH32F_STENCIL8,
    "bc7": GL.COMPRESSED_RGBA_BPTC_UNORM,
    "bc7_srgb": GL.COMPRESSED_SRGB_ALPHA_BPTC_UNORM,
}
_KINDS = {
    "2d": GL.TEXTURE_2D,
    "array": GL.TEXTURE_2D_ARRAY,
    "cube": GL.TEXTURE_CUBE_MAP,
    "cube_array": GL.TEXTURE_CUBE_MAP_ARRAY,
}
_TABLES = {"table": GL.RGBA32F, "uint_table": GL.RGBA32UI}
_WRAPS = {"repeat": GL.REPEAT, "clamp": GL.CLAMP_TO_EDGE, "mirror": GL.MIRRORED_REPEAT}
_FILTERS = {"linear": GL.LINEAR, "nearest": GL.NEAREST}
_MIPMAP_FILTERS = {"linear": GL.LINEAR_MIPMAP_LINEAR, "nearest": GL.NEAREST_MIPMAP_LINEAR}
_MODES = {"triangles": GL.TRIANGLES, "lines": GL.LINES, "points": GL.POINTS}


def _source(array: AnyArray) -> bytes | int:
    return array.tobytes() if array.nbytes <= _MAX_COPIED_BYTES else address(array)


def address(array: AnyArray) -> int:
    """Where a contiguous array's memory starts. Keep the array alive until GL has used it."""
    return int(array.__array_interface__["data"][0])


class GlBuffer(Buffer):
    """A table is a buffer texture, which llvmpipe reads much faster than a storage block."""

    def __init__(self, device: "GlDevice", kind: BufferKind, size: int) -> None:
        super().__init__(device)
        gl = self._gl = device.gl
        self._owned, self._texel_format = Name(gl, "Buffers"), _TABLES.get(kind)
        self._texture = Name(gl, "Textures") if self._texel_format else None
        self.name, self._size = self._owned.number, -1
        self.write(bytes(size) if size <= _MAX_COPIED_BYTES else b"")
        if size > _MAX_COPIED_BYTES:
            gl.BufferData(GL.COPY_WRITE_BUFFER, size, None, GL.STATIC_DRAW)
            self._resized(size)

    def write(self, data: AnyArray | bytes) -> None:
        """Replacing the whole buffer lets the driver hand over fresh memory rather than wait for the GPU."""
        size, source = (len(data), data) if isinstance(data, bytes) else (data.nbytes, _source(data))
        if not size:  # An empty buffer cannot be bound. One byte is less than one item of any array.
            size, source = 1, bytes(1)
        self._gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
        self._gl.BufferData(GL.COPY_WRITE_BUFFER, size, source, GL.DYNAMIC_DRAW)
        if size != self._size:
            self._resized(size)

    def patch(self, offset: int, data: AnyArray) -> None:
        if data.nbytes:
            self._gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
            self._gl.BufferSubData(GL.COPY_WRITE_BUFFER, offset, data.nbytes, _source(data))

    def copy_from(self, source: Buffer, spans: Iterable[Sequence[int]]) -> None:
        assert isinstance(source, GlBuffer)
        self._gl.BindBuffer(GL.COPY_READ_BUFFER, source.name)
        self._gl.BindBuffer(GL.COPY_WRITE_BUFFER, self.name)
        for span in spans:
            self._gl.CopyBufferSubData(GL.COPY_READ_BUFFER, GL.COPY_WRITE_BUFFER, *span)

    def read(self, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self._gl.BindBuffer(GL.COPY_READ_BUFFER, self.name)
        self._gl.GetBufferSubData(GL.COPY_READ_BUFFER, 0, size, data)
        return data.raw

    def to_unit(self, unit: int) -> Calls:
        assert self._texture is not None
        return [(self._gl.BindTextureUnit, (unit, self._texture.number))]

    def _resized(self, size: int) -> None:
        self._size = size
        self.account(size)
        if self._texture is not None:
            self._gl.BindTexture(GL.TEXTURE_BUFFER, self._texture.number)
            self._gl.TexBuffer(GL.TEXTURE_BUFFER, self._texel_format, self.name)


class GlImage(GpuImage):
    def __init__(
        self,
        device: "GlDevice",
        format: str,
        size: Size,
        kind: ImageKind = "2d",
        layers: int = 1,
        levels: int = 1,
        samples: int = 0,
        *,
        borrowed: int = 0,
    ) -> None:
        super().__init__(device, format, size, kind, layers, levels, samples)
        gl = self._gl = device.gl
        self._owned = None if borrowed else Name(gl, "Textures")
        self.name = self._owned.number if self._owned else borrowed
        self._binding, code = GL.TEXTURE_2D_MULTISAMPLE if samples else _KINDS[kind], _FORMATS[format]
        first = GL.TEXTURE_CUBE_MAP_POSITIVE_X
        self.faces = range(first, first + 6) if kind == "cube" else (self._binding,)  # The GL target of each face.
        self._sampler: Sampler | None = None
        if borrowed:
            self.account(0)
        else:
            gl.BindTexture(self._binding, self.name)
            if samples:
                gl.TexStorage2DMultisample(self._binding, samples, code, *size, True)
            elif kind in ("2d", "cube"):
                gl.TexStorage2D(self._binding, levels, code, *size)
            else:
                gl.TexStorage3D(self._binding, levels, code, *size, layers)
            if not gl.ask(gl.GetTexLevelParameteriv, self.faces[0], 0, GL.TEXTURE_WIDTH):
                raise DisplayError(f"The GPU has no room for a {size[0]} x {size[1]} texture. Use smaller ones.")
        if not samples:
            self.set_sampler(Sampler())

    def set_sampler(self, sampler: Sampler) -> None:
        if sampler == self._sampler:
            return
        self._sampler = sampler
        self._gl.BindTexture(self._binding, self.name)
        for parameter, value in (
            (GL.TEXTURE_MIN_FILTER, (_MIPMAP_FILTERS if self.levels > 1 else _FILTERS)[sampler.min_filter]),
            (GL.TEXTURE_MAG_FILTER, _FILTERS[sampler.mag_filter]),
            (GL.TEXTURE_WRAP_S, _WRAPS[sampler.wrap[0]]),
            (GL.TEXTURE_WRAP_T, _WRAPS[sampler.wrap[1]]),
            (GL.TEXTURE_COMPARE_MODE, GL.COMPARE_REF_TO_TEXTURE if sampler.compare else GL.NONE),
            (GL.TEXTURE_COMPARE_FUNC, GL.GEQUAL),
            *[(GL.TEXTURE_MAX_ANISOTROPY, sampler.anisotropy)] * self.device.anisotropic,
        ):
            self._gl.TexParameteri(self._binding, parameter, value)

    def write(self, pixels: AnyArray) -> None:
        pixels = np.ascontiguousarray(pixels)
        layout = (GL.RGBA if pixels.shape[-1] == 4 else GL.RGB, _number_type(pixels))
        self._gl.BindTexture(self._binding, self.name)
        for target, face in zip(self.faces, pixels.reshape(-1, *pixels.shape[-3:]), strict=True):
            self._gl.TexSubImage2D(target, 0, 0, 0, *self.size, *layout, address(face))

    def write_level(self, level: int, blocks: AnyArray) -> None:
        blocks, size = np.ascontiguousarray(blocks), (max(side >> level, 1) for side in self.size)
        self._gl.BindTexture(self._binding, self.name)
        self._gl.CompressedTexSubImage2D(
            self._binding, level, 0, 0, *size, _FORMATS[self.format], blocks.nbytes, address(blocks)
        )

    def make_mipmaps(self) -> None:
        if self.levels > 1:
            self._gl.BindTexture(self._binding, self.name)
            self._gl.GenerateMipmap(self._binding)

    def read(self, channels: int) -> AnyArray:
        pixels = np.empty((*self.size[::-1], channels), np.float32 if "f" in self.format else np.uint8)
        layout = {1: GL.RED, 3: GL.RGB, 4: GL.RGBA}[channels]
        self._gl.BindTexture(self._binding, self.name)
        self._gl.GetTexImage(self._binding, 0, layout, _number_type(pixels), address(pixels))
        return pixels

    def to_unit(self, unit: int) -> Calls:
        gl = self._gl
        if self.kind != "cube":  # This takes a third as many calls, and is known to work for all but cube maps.
            return [(gl.BindTextureUnit, (unit, self.name))]
        bind = gl.BindTexture, (self._binding, self.name)
        return [(gl.ActiveTexture, (GL.TEXTURE0 + unit,)), bind, (gl.ActiveTexture, (SPARE_UNIT,))]


def _number_type(pixels: AnyArray) -> int:
    return GL.UNSIGNED_BYTE if pixels.dtype == np.uint8 else GL.FLOAT


class GlTarget(Target):
    def __init__(
        self, device: "GlDevice", color: GpuImage | None, depth: GpuImage | None, layer: int, level: int
    ) -> None:
        super().__init__(device, color, depth, level)
        gl = device.gl
        self._owned = Name(gl, "Framebuffers")
        self.name, self.has_stencil = self._owned.number, depth is not None and "stencil" in depth.format
        gl.BindFramebuffer(GL.FRAMEBUFFER, self.name)
        depth_attachment = GL.DEPTH_STENCIL_ATTACHMENT if self.has_stencil else GL.DEPTH_ATTACHMENT
        for image, attachment in ((color, GL.COLOR_ATTACHMENT0), (depth, depth_attachment)):
            if isinstance(image, GlImage) and image.kind in ("2d", "cube"):
                gl.FramebufferTexture2D(GL.FRAMEBUFFER, attachment, image.faces[layer], image.name, level)
            elif isinstance(image, GlImage):
                gl.FramebufferTextureLayer(GL.FRAMEBUFFER, attachment, image.name, level, layer)
        if color is None:
            gl.DrawBuffer(GL.NONE)
            gl.ReadBuffer(GL.NONE)
        if gl.CheckFramebufferStatus(GL.FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
            formats = " with ".join(image.format for image in (color, depth) if image)
            raise DisplayError(f"The driver cannot draw to {formats} at {self.size}. Choose another format or size.")


class GlVertexInput(VertexInput):
    def __init__(self, gl: Gl, layout: VertexLayout, buffers: Sequence[GlBuffer], indices: GlBuffer) -> None:
        self._owned, self._buffers = Name(gl, "VertexArrays"), (*buffers, indices)
        self.mode = _MODES[layout.topology]
        self.bind = gl.BindVertexArray, (self._owned.number,)
        gl.BindVertexArray(self._owned.number)
        gl.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, indices.name)
        for binding, (part, buffer) in enumerate(zip(layout.buffers, buffers, strict=True)):
            gl.BindVertexBuffer(binding, buffer.name, 0, part.stride)
            gl.VertexBindingDivisor(binding, part.per_instance)
            for location, width, offset in part.attributes:
                gl.EnableVertexAttribArray(location)
                gl.VertexAttribFormat(location, width, GL.FLOAT, False, offset)
                gl.VertexAttribBinding(location, binding)
        gl.BindVertexArray(0)


class GlTimestamp(Timestamp):
    def __init__(self, gl: Gl) -> None:
        self._gl, self._query = gl, Name(gl, "Queries")
        gl.QueryCounter(self._query.number, GL.TIMESTAMP)

    def nanoseconds(self) -> int | None:
        gl, answer = self._gl, ctypes.c_uint64()
        if not gl.ask(gl.GetQueryObjectiv, self._query.number, GL.QUERY_RESULT_AVAILABLE):
            return None
        gl.GetQueryObjectui64v(self._query.number, GL.QUERY_RESULT, ctypes.byref(answer))
        return answer.value
