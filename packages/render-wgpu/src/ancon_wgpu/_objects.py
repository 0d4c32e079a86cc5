"""Buffers, textures, and the attachments of passes."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import wgpu

from ancon import AnyArray
from ancon_render.device import (
    Buffer,
    BufferKind,
    GpuImage,
    ImageKind,
    Sampler,
    Size,
    Target,
    VertexInput,
    VertexLayout,
)
from ancon_wgpu._native import ffi, handle, lib, reported

if TYPE_CHECKING:
    from ancon_wgpu._device import WgpuDevice

FORMATS = {
    "srgb8": "rgba8unorm-srgb",
    "rgba8": "rgba8unorm",
    "rgba16f": "rgba16float",
    "rgba32f": "rgba32float",
    "r32f": "r32float",
    "depth16": "depth16unorm",
    "depth32f": "depth32float",
    "depth32f_stencil8": "depth32float-stencil8",
    "bc7": "bc7-rgba-unorm",
    "bc7_srgb": "bc7-rgba-unorm-srgb",
}
_TEXELS: dict[str, tuple[type, int]] = {"rgba16f": (np.float16, 4), "rgba32f": (np.float32, 4), "r32f": (np.float32, 1)}
_DIMENSIONS = {"2d": "2d", "array": "2d-array", "cube": "cube", "cube_array": "cube-array"}
_USAGES = {"geometry": "VERTEX|INDEX", "commands": "INDIRECT", "block": "UNIFORM|STORAGE"}
_MIN_BYTES = 256
_ROW_ALIGNMENT = 256  # Rows that are read back start at multiples of this.
_view_serials = count(-1, -1)


class WgpuBuffer(Buffer):
    """wgpu's buffers cannot be resized, so one that outgrows its capacity is replaced."""

    device: "WgpuDevice"

    def __init__(self, device: "WgpuDevice", kind: BufferKind, size: int) -> None:
        super().__init__(device)
        self.size, self.capacity, self.version = size, 0, 0
        # Whether a command list may hold its handle, and whether a bind group that passes share may.
        self.recorded = self.shared = False
        self.exact = False  # Whether a shader asks for its size.
        self.cpu_copy = b""  # Kept only for buffers of indirect commands.
        self._kind = kind
        self._replace(size)

    def __del__(self) -> None:
        self.device.stale |= self.shared
        super().__del__()

    def write(self, data: AnyArray | bytes) -> None:
        size = len(data) if isinstance(data, bytes) else data.nbytes
        if not self.capacity // 8 - _MIN_BYTES <= size <= self.capacity:
            self._replace(size * 3 // 2 if self.size else size)
        elif self.exact and size != self.size:
            self._changed()
        self.size = size
        self.device.queue.write(self.native, 0, data, size)
        if self._kind == "commands":
            self.cpu_copy = data if isinstance(data, bytes) else data.tobytes()

    def patch(self, offset: int, data: AnyArray) -> None:
        self.device.queue.write(self.native, offset, data, data.nbytes)

    def copy_from(self, source: Buffer, spans: Iterable[Sequence[int]]) -> None:
        assert isinstance(source, WgpuBuffer)
        for start, place, size in spans:
            self.device.queue.encoder.copy_buffer_to_buffer(source.native, start, self.native, place, size)

    def read(self, size: int) -> bytes:
        queue = self.device.queue
        download = queue.download(size)
        queue.encoder.copy_buffer_to_buffer(self.native, 0, download.buffer, 0, size)
        queue.wait()
        return download.data()

    def reserve(self, size: int) -> None:
        """Grow to the size that a shader declares, as wgpu demands, though the game may have given less."""
        if size > self.capacity:
            old, capacity = self.native, self.capacity
            self._replace(size)
            self.device.queue.encoder.copy_buffer_to_buffer(old, 0, self.native, 0, capacity)

    def _replace(self, size: int) -> None:
        capacity, usage = max(size + -size % 16, _MIN_BYTES), f"COPY_SRC|COPY_DST|{_USAGES.get(self._kind, 'STORAGE')}"
        with reported(f"The GPU has no room for a buffer of {size:,} bytes. Use less geometry or data."):
            self.native = self.device.native.create_buffer(size=capacity, usage=usage)
        self.capacity, self.handle = capacity, handle(self.native)
        self.account(capacity)
        self._changed()

    def _changed(self) -> None:
        self.version += 1
        self.device.stale |= self.recorded


class View(NamedTuple):
    """One level of one layer, which a pass can read as it would an image."""

    view: Any
    sampler: Any
    serial: int


class WgpuImage(GpuImage):
    device: "WgpuDevice"

    def __init__(
        self, device: "WgpuDevice", format: str, size: Size, kind: ImageKind, layers: int, levels: int, samples: int
    ) -> None:
        self.recorded = self.shared = False
        super().__init__(device, format, size, kind, layers, levels, samples)
        self.version = 0
        usage = "TEXTURE_BINDING|RENDER_ATTACHMENT" + "|COPY_SRC|COPY_DST" * (not samples and "depth" not in format)
        usage = "TEXTURE_BINDING|COPY_DST" if format.startswith("bc7") else usage
        with reported(f"The GPU has no room for a {size[0]} x {size[1]} texture. Use smaller ones."):
            self.native = device.native.create_texture(
                size=(*size, self.layers),
                format=FORMATS[format],
                mip_level_count=levels,
                sample_count=max(samples, 1),
                usage=usage,
            )
        aspect = "depth-only" if "stencil" in format else "all"
        self.view = self.native.create_view(dimension=_DIMENSIONS[kind], aspect=aspect, **_DEPTH_VIEW.get(aspect, {}))
        self.sampler = device.sampler(Sampler())
        self._mipmaps: list[tuple[View, Attachments]] = []

    def __del__(self) -> None:
        self.device.stale |= self.shared
        super().__del__()

    def set_sampler(self, sampler: Sampler) -> None:
        if (native := self.device.sampler(sampler)) is not self.sampler:
            self.sampler, self.version = native, self.version + 1
            self.device.stale |= self.recorded

    def write(self, pixels: AnyArray) -> None:
        dtype, _ = _TEXELS.get(self.format, (np.uint8, 4))
        if pixels.shape[-1] == 3:
            texels: AnyArray = np.full((*pixels.shape[:-1], 4), 255 if dtype is np.uint8 else 1, dtype)
            texels[..., :3] = pixels
        else:
            texels = np.ascontiguousarray(pixels, dtype)
        self._upload(texels, 0, (*self.size, self.layers), self.size[1])

    def write_level(self, level: int, blocks: AnyArray) -> None:
        rows, columns, _ = blocks.shape
        self._upload(np.ascontiguousarray(blocks), level, (4 * columns, 4 * rows, 1), rows)

    def _upload(self, data: AnyArray, level: int, extent: tuple[int, int, int], rows: int) -> None:
        self.device.queue.submit()  # What was drawn with the old texels comes first.
        layout = {"bytes_per_row": data.nbytes // (rows * extent[2]), "rows_per_image": rows}
        with reported("A texture cannot be uploaded."):
            self.device.native.queue.write_texture({"texture": self.native, "mip_level": level}, data, layout, extent)

    def make_mipmaps(self) -> None:
        if self.levels > 1 and not self._mipmaps:
            sampler, self.shared = self.device.sampler(Sampler()), True
            self._mipmaps = [
                (View(self.part(layer, level - 1), sampler, next(_view_serials)), attach(self, None, layer, level))
                for layer in range(self.layers)
                for level in range(1, self.levels)
            ]
        for source, attachments in self._mipmaps:
            self.device.blit(source, attachments)

    def read(self, channels: int) -> AnyArray:
        (dtype, stored), (width, height), queue = _TEXELS.get(self.format, (np.uint8, 4)), self.size, self.device.queue
        row = width * stored * np.dtype(dtype).itemsize
        pitch = row + -row % _ROW_ALIGNMENT
        download = queue.download(pitch * height)
        destination = {"buffer": download.buffer, "bytes_per_row": pitch}
        queue.encoder.copy_texture_to_buffer({"texture": self.native}, destination, (width, height, 1))
        queue.wait()
        texels: AnyArray = np.frombuffer(download.data(), dtype).reshape(height, -1, stored)
        return texels[:, :width, :channels].astype(np.uint8 if dtype is np.uint8 else np.float32)

    def part(self, layer: int, level: int) -> Any:
        return self.native.create_view(
            dimension="2d", base_array_layer=layer, array_layer_count=1, base_mip_level=level, mip_level_count=1
        )


_DEPTH_VIEW = {"depth-only": {"format": wgpu.TextureFormat.depth32float}}


class Signature(NamedTuple):
    """What a pipeline must know of its target."""

    color: str | None
    depth: str | None
    samples: int


class Attachments:
    """The C description of a pass, which is kept and changed in place."""

    def __init__(self, color: Any, depth: Any, signature: Signature, size: Size) -> None:
        self.signature, self.size, self._views = signature, size, (color, depth)
        self._color = ffi.new("WGPURenderPassColorAttachment *")
        self._depth = ffi.new("WGPURenderPassDepthStencilAttachment *")
        self._descriptor = ffi.new("WGPURenderPassDescriptor *")
        self._has_stencil = "stencil" in (signature.depth or "")
        if color is not None:
            self._color.view, self._color.storeOp = color._internal, lib.WGPUStoreOp_Store
            self._color.depthSlice = 0xFFFFFFFF  # Undefined, as it must be for all but 3D textures.
            self._descriptor.colorAttachmentCount, self._descriptor.colorAttachments = 1, self._color
        if depth is not None:
            self._depth.view, self._depth.depthStoreOp = depth._internal, lib.WGPUStoreOp_Store
            self._depth.stencilStoreOp = lib.WGPUStoreOp_Store * self._has_stencil
            self._descriptor.depthStencilAttachment = self._depth

    def begin(self, encoder: Any, clear_color: Sequence[float] | None, clear_depth: bool) -> Any:
        self._color.loadOp = lib.WGPULoadOp_Clear if clear_color else lib.WGPULoadOp_Load
        if clear_color:
            self._color.clearValue = tuple(clear_color)
        load = self._depth.depthLoadOp = lib.WGPULoadOp_Clear if clear_depth else lib.WGPULoadOp_Load
        self._depth.stencilLoadOp = load * self._has_stencil
        return lib.wgpuCommandEncoderBeginRenderPass(encoder._internal, self._descriptor)


def attach(color: Any, depth: Any, layer: int, level: int) -> Attachments:
    first = color or depth
    signature = Signature(color and FORMATS[color.format], depth and FORMATS[depth.format], max(first.samples, 1))
    size = max(first.size[0] >> level, 1), max(first.size[1] >> level, 1)
    return Attachments(color and color.part(layer, level), depth and depth.part(layer, level), signature, size)


class WgpuTarget(Target):
    def __init__(
        self, device: "WgpuDevice", color: GpuImage | None, depth: GpuImage | None, layer: int, level: int
    ) -> None:
        super().__init__(device, color, depth, level)
        self.attachments = attach(color, depth, layer, level)


class WgpuVertexInput(VertexInput):
    def __init__(self, layout: VertexLayout, buffers: Sequence[WgpuBuffer], indices: WgpuBuffer) -> None:
        self.layout, self.buffers, self.indices = layout, buffers, indices
