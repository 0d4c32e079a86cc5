"""A `Device` on wgpu."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from struct import pack
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakSet

import numpy as np

from ancon import AnyArray
from ancon_render.device import (
    BindGroup,
    Buffer,
    BufferKind,
    CommandList,
    Device,
    GpuImage,
    ImageKind,
    PipelineState,
    Program,
    Rect,
    Sampler,
    Setup,
    Size,
    Stages,
    Target,
    Timestamp,
    VertexInput,
    VertexLayout,
    replay_calls,
)
from ancon_scene import SourceLine
from ancon_wgpu._commands import WgpuCommandList
from ancon_wgpu._glsl import Resource
from ancon_wgpu._native import ffi, lib, open_native
from ancon_wgpu._objects import Attachments, View, WgpuBuffer, WgpuImage, WgpuTarget, WgpuVertexInput
from ancon_wgpu._program import WgpuBindGroup, WgpuProgram, layout_entries, make_group
from ancon_wgpu._queue import Queue

if TYPE_CHECKING:
    from ancon_wgpu._surface import Surface

_SAMPLES = 4  # The only sample count that WebGPU guarantees for MSAA.
_WRAPS = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}
_SQUARE = np.array((0, 1, 2, 2, 1, 3), np.uint32)
_BLIT = {
    "vertex": "out vec2 uv; void main() { uv = vec2(gl_VertexID >> 1, gl_VertexID & 1) * 2.0;"
    " gl_Position = vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0); }",
    "fragment": "in vec2 uv; out vec4 color; uniform sampler2D ancon_picture;"
    " void main() { color = textureLod(ancon_picture, uv, 0.0); }",
}


class WgpuDevice(Device):
    window: "Surface | None"

    def __init__(self, window: "Surface | None") -> None:
        self.window = window
        self.native, self.info = open_native(window and window.context)
        self.anisotropic = not self.info.software
        self.compressed, limits = "texture-compression-bc" in self.native.features, self.native.limits
        self.max_textures = min(limits[f"max-{kind}-per-shader-stage"] for kind in ("sampled-textures", "samplers"))
        self.max_binding_bytes: int = limits["max-storage-buffer-binding-size"]
        self.queue = Queue(self.native)
        self.stale = False  # Whether a handle that `lists` or shared bind groups hold has been replaced or dropped.
        self.lists: WeakSet[WgpuCommandList] = WeakSet()
        self._view_offset = ctypes.c_uint32()
        # Lists read the offset from this address, so they need not change with it.
        self.offset = ctypes.addressof(self._view_offset)
        self.constant, self.viewport = WgpuBuffer(self, "geometry", 16), WgpuBuffer(self, "block", 16)
        self.constant.write(pack("4f", 0, 0, 0, 1))
        self._samplers: dict[Sampler, Any] = {}
        self._layouts: dict[tuple[Resource, ...], Any] = {}
        self._shared: dict[object, Any] = {}

    def enter(self) -> None:
        if self.queue.refused:
            self.lost_writes, self.queue.refused = True, False

    def leave(self) -> None:
        self._forget_stale()
        self.queue.submit()

    def close(self, *, collected: bool = False) -> None:
        if collected and self.window is not None:
            self.window.when_safe(self.close)
            return
        self.queue.wait()
        if self.window is not None:
            self.window.destroy()
        self._shared.clear()
        self.native._poller.stop()  # wgpu-py's thread, which would otherwise wait for the collector.

    # Objects

    def samples_for(self, wanted: int) -> int:
        return _SAMPLES

    def buffer(self, kind: BufferKind, size: int = 0) -> Buffer:
        return WgpuBuffer(self, kind, size)

    def image(
        self, format: str, size: Size, *, kind: ImageKind = "2d", layers: int = 1, levels: int = 1, samples: int = 0
    ) -> GpuImage:
        return WgpuImage(self, format, size, kind, layers, levels, samples)

    def target(
        self, color: GpuImage | None, depth: GpuImage | None = None, *, layer: int = 0, level: int = 0
    ) -> Target:
        return WgpuTarget(self, color, depth, layer, level)

    def program(self, title: str, stages: Stages, *, points: bool = False) -> Program:
        return WgpuProgram(self, title, stages, points=points)

    def background(self) -> Callable[[], AbstractContextManager[None]] | None:
        return nullcontext  # Its objects may be made on any thread.

    def arrange(self, topology: str, vertices: AnyArray, indices: AnyArray) -> tuple[AnyArray, AnyArray]:
        """Points have no size on wgpu, so they become squares.

        Indices are rotated, because a flat value comes from a triangle's first vertex here, and from its last on GL.
        """
        if topology == "points":
            return vertices.repeat(4, axis=0), 4 * indices + _SQUARE
        return vertices, np.roll(indices, 1, axis=1)

    def vertex_input(self, layout: VertexLayout, buffers: Sequence[Buffer], indices: Buffer) -> VertexInput:
        return WgpuVertexInput(layout, cast(Sequence[WgpuBuffer], buffers), cast(WgpuBuffer, indices))

    def timestamp(self) -> Timestamp | None:
        return self.queue.timestamp() if "timestamp-query" in self.native.features else None

    def sampler(self, sampler: Sampler) -> Any:
        if sampler not in self._samplers:
            self._samplers[sampler] = self.native.create_sampler(
                address_mode_u=_WRAPS[sampler.wrap[0]],
                address_mode_v=_WRAPS[sampler.wrap[1]],
                min_filter=sampler.min_filter,
                mag_filter=sampler.mag_filter,
                mipmap_filter="linear",
                max_anisotropy=sampler.anisotropy,
                compare="greater-equal" if sampler.compare else None,
            )
        return self._samplers[sampler]

    def bind_group_layout(self, resources: tuple[Resource, ...]) -> Any:
        if resources not in self._layouts:
            self._layouts[resources] = self.native.create_bind_group_layout(entries=layout_entries(resources))
        return self._layouts[resources]

    def shared_group(self, program: WgpuProgram, shared: Mapping[str, Any]) -> Any:
        key = id(program.shared_layout), *[shared[each.name].serial for each in program.shared if each.name in shared]
        if key not in self._shared:
            self._shared[key] = make_group(program, program.shared_layout, program.shared, shared, [])
        return self._shared[key]

    # Work

    def record(self, draws: Sequence[tuple[Setup, int, int]], commands: Buffer | None = None) -> CommandList:
        return WgpuCommandList(draws, cast(WgpuBuffer | None, commands))

    def render(
        self,
        target: Any,
        lists: Sequence[Any],
        shared: Mapping[str, Buffer | GpuImage],
        *,
        viewport: Rect | None = None,
        clear_color: Sequence[float] | None = None,
        clear_depth: bool = False,
        view_offset: int = 0,
    ) -> None:
        self._view_offset.value = view_offset
        self._run(target.attachments, lists, shared, viewport, clear_color, clear_depth)

    def blit(self, source: View | WgpuImage, target: Attachments) -> None:
        self._run(target, [self._blit], {"ancon_picture": source}, None, (0, 0, 0, 0), False)

    def dispatch(self, group: BindGroup, groups: tuple[int, int, int], shared: Mapping[str, Buffer | GpuImage]) -> None:
        assert isinstance(group, WgpuBindGroup)
        self._forget_stale()
        own, common = group.current(), self.shared_group(group.program, shared)
        work = self.queue.encoder.begin_compute_pass()
        work.set_pipeline(group.program.compute)
        work.set_bind_group(0, common, [0] * group.program.has_view)
        work.set_bind_group(1, own)
        work.dispatch_workgroups(*groups)
        work.end()

    def present(self, frame: Target, *, vsync: bool) -> None:
        assert self.window is not None
        if picture := self.window.next_picture(self.native, frame.size, vsync=vsync):
            self.blit(cast(WgpuImage, frame.picture), picture)
            self.queue.submit()
            self.window.context.present()

    @cached_property
    def _blit(self) -> CommandList:
        stages = {stage: [SourceLine(text, "<blit>", 1)] for stage, text in _BLIT.items()}
        return self.record([(Setup(self.program("blit", stages).bind({}), PipelineState()), 0, 1)])

    def _run(
        self,
        target: Attachments,
        lists: Sequence[Any],
        shared: Mapping[str, Any],
        viewport: Rect | None,
        clear_color: Sequence[float] | None,
        clear_depth: bool,
    ) -> None:
        while True:  # Binding a buffer may enlarge it, which invalidates calls that were recorded before.
            self._forget_stale()
            parts = [each.calls(self, target, shared) for each in lists]
            if not self.stale:
                break
        for each in lists:
            if each.has_points:
                self.viewport.write(pack("2f8x", *(viewport[2:] if viewport else target.size)))
        encoder = target.begin(self.queue.encoder, clear_color, clear_depth)
        try:
            if viewport:
                lib.wgpuRenderPassEncoderSetViewport(encoder, *viewport, 0, 1)
            address = int(ffi.cast("uintptr_t", encoder))
            for calls in parts:
                replay_calls(calls, address)
        finally:
            lib.wgpuRenderPassEncoderEnd(encoder)
            lib.wgpuRenderPassEncoderRelease(encoder)

    def _forget_stale(self) -> None:
        if self.stale:
            self.stale = False
            for each in self.lists:
                each.variants.clear()
            self.lists.clear()
            self._shared.clear()
