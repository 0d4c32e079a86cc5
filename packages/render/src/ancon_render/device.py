"""The contract between the renderer and a graphics API, for those who write a back end."""

from ancon_render._backends import Backend
from ancon_render._calls import Calls, replay_calls
from ancon_render._contract import (
    BindGroup,
    Buffer,
    CommandList,
    DepthPass,
    Device,
    DeviceRequest,
    GpuImage,
    Program,
    Setup,
    Stages,
    Target,
    Timestamp,
    VertexInput,
)
from ancon_render._descriptors import (
    BLENDS,
    SHARED,
    VIEW_BYTES,
    BufferKind,
    BufferLayout,
    ImageKind,
    PipelineState,
    Rect,
    Sampler,
    Size,
    VertexLayout,
)
from ancon_render._null import NullBackend

__all__ = [
    "BLENDS",
    "SHARED",
    "VIEW_BYTES",
    "Backend",
    "BindGroup",
    "Buffer",
    "BufferKind",
    "BufferLayout",
    "Calls",
    "CommandList",
    "DepthPass",
    "Device",
    "DeviceRequest",
    "GpuImage",
    "ImageKind",
    "NullBackend",
    "PipelineState",
    "Program",
    "Rect",
    "Sampler",
    "Setup",
    "Size",
    "Stages",
    "Target",
    "Timestamp",
    "VertexInput",
    "VertexLayout",
    "replay_calls",
]
