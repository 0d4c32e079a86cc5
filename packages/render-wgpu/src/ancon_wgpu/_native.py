"""Opens a device, and reaches wgpu's C functions for what is called in every frame.

wgpu-py's own methods cost four times as much as those. Its private `_api` gives them, so its version is pinned.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import wgpu
from wgpu.backends.wgpu_native import _api
from wgpu.backends.wgpu_native.extras import set_instance_extras

from ancon_scene import DisplayError, GpuInfo

ffi: Any = _api.ffi
lib: Any = _api.lib
checked: Any = _api.libf  # The same functions, raising what wgpu reports.

_making_a_pipeline = threading.Lock()
_REQUIRED_FEATURES = ("depth-clip-control", "depth32float-stencil8", "float32-filterable", "indirect-first-instance")
_OPTIONAL_FEATURES = ("float32-blendable", "texture-compression-bc", "timestamp-query", "vertex-writable-storage")
# Each is WebGPU's default, which the engine's own shaders keep to, and what is requested for games if the GPU has it.
LIMITS = {
    "max-bind-groups": (4, 4),
    "max-vertex-buffers": (8, 8),
    "max-vertex-attributes": (16, 16),
    "max-uniform-buffers-per-shader-stage": (12, 12),
    "max-inter-stage-shader-variables": (16, 32),
    "max-sampled-textures-per-shader-stage": (16, 32),
    "max-samplers-per-shader-stage": (16, 32),
    "max-storage-buffers-per-shader-stage": (8, 32),
    "max-texture-dimension-2d": (8192, 16384),
    "max-texture-array-layers": (256, 2048),
    "max-buffer-size": (2**28, 2**31),
    "max-storage-buffer-binding-size": (2**27, 2**31),
    "max-compute-invocations-per-workgroup": (256, 1024),
    "max-compute-workgroup-size-x": (256, 1024),
    "max-compute-workgroup-size-y": (256, 1024),
    "max-compute-workgroup-storage-size": (16384, 32768),
}
_INSTALL = {"linux": "Install a Vulkan driver; on Debian or Ubuntu: apt install libvulkan1 mesa-vulkan-drivers."}


def open_native(surface: Any) -> tuple[Any, GpuInfo]:
    with suppress(RuntimeError):  # An earlier app, or the game, has already done this.
        # Without flags, wgpu does not run a compute shader over each indirect draw. The renderer writes those itself.
        set_instance_extras(backends=["Vulkan", "Metal", "DX12"], flags=["DiscardHalLabels"])
    advice = _INSTALL.get(sys.platform, "Update the graphics driver.")
    try:
        with _quiet_wayland():
            adapter: Any = wgpu.gpu.request_adapter_sync(power_preference="high-performance", canvas=surface)
    except RuntimeError as error:
        raise DisplayError(f"wgpu finds no GPU that it can use. {advice}") from error
    about = adapter.info
    if missing := [name for name in _REQUIRED_FEATURES if name not in adapter.features]:
        raise DisplayError(f"{about['device']} lacks {', '.join(missing)}, which wgpu needs here. {advice}")
    try:
        device = adapter.request_device_sync(
            required_features=[*_REQUIRED_FEATURES, *(name for name in _OPTIONAL_FEATURES if name in adapter.features)],
            required_limits={name: min(wanted, adapter.limits[name]) for name, (_, wanted) in LIMITS.items()},
        )
    except RuntimeError as error:
        raise DisplayError(f"wgpu cannot open {about['device']}: {error}. {advice}") from error
    version = f"wgpu on {about['backend_type']}, {about['description']}".rstrip(", ")
    return device, GpuInfo(about["vendor"], about["device"], version, about["adapter_type"] == "CPU")


@contextmanager
def _quiet_wayland() -> Iterator[None]:
    """Mesa looks for a compositor as it lists GPUs. With no folder to look in, as on a server, that prints errors."""
    unset = "XDG_RUNTIME_DIR" not in os.environ
    os.environ.setdefault("XDG_RUNTIME_DIR", os.devnull)
    try:
        yield
    finally:
        if unset:
            os.environ.pop("XDG_RUNTIME_DIR", None)


@contextmanager
def reported(what: str, error: type[Exception] = DisplayError) -> Iterator[None]:
    """Turns wgpu's errors into the engine's."""
    try:
        yield
    except wgpu.GPUError as cause:
        raise error(f"{what} wgpu reported: {' '.join(str(cause.message).split())}") from cause


def render_pipeline(native: Any, *, unclipped_depth: bool, **description: Any) -> Any:
    """wgpu-py 0.33 takes `unclipped_depth` and does not pass it on, so it is added as the C structure is made."""
    with _making_a_pipeline:
        make = _api.new_struct

        def new_struct(kind: str, **fields: Any) -> Any:
            return make(kind, **fields, **{"unclippedDepth": unclipped_depth} if kind == "WGPUPrimitiveState" else {})

        _api.new_struct = new_struct
        try:
            return native.create_render_pipeline(**description)
        finally:
            _api.new_struct = make


def handle(thing: Any) -> int:
    """The C address of a wgpu-py object."""
    return int(ffi.cast("uintptr_t", thing._internal))


def _pass_function(name: str, *parameters: Any) -> Any:
    address = int(ffi.cast("uintptr_t", getattr(lib, f"wgpuRenderPassEncoder{name}")))
    return ctypes.CFUNCTYPE(None, c_void_p, *parameters)(address)


# These are for `replay_calls`, which gives each the render pass as its first argument.
SET_PIPELINE = _pass_function("SetPipeline", c_void_p)
SET_BIND_GROUP = _pass_function("SetBindGroup", c_uint32, c_void_p, c_size_t, c_void_p)
SET_VERTEX_BUFFER = _pass_function("SetVertexBuffer", c_uint32, c_void_p, c_uint64, c_uint64)
SET_INDEX_BUFFER = _pass_function("SetIndexBuffer", c_void_p, c_uint32, c_uint64, c_uint64)
SET_SCISSOR = _pass_function("SetScissorRect", *[c_uint32] * 4)
SET_STENCIL = _pass_function("SetStencilReference", c_uint32)
DRAW = _pass_function("Draw", *[c_uint32] * 4)
DRAW_INDEXED = _pass_function("DrawIndexed", c_uint32, c_uint32, c_uint32, c_int32, c_uint32)
DRAW_MANY = _pass_function("MultiDrawIndexedIndirect", c_void_p, c_uint64, c_uint32)
