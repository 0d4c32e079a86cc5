"""The plain values that describe work to a device."""

from typing import Literal, NamedTuple, TypeAlias

Size: TypeAlias = tuple[int, int]
"""Width and height, in pixels."""
Rect: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""
BufferKind: TypeAlias = Literal["geometry", "commands", "block", "storage", "table", "uint_table"]
"""Geometry is vertices or indices. Shaders read a table's texels, of four numbers each, as a `samplerBuffer`."""
ImageKind: TypeAlias = Literal["2d", "array", "cube", "cube_array"]
"""The shapes that a `GpuImage` may have."""

SHARED = {
    "AnconView": "block",
    "AnconLighting": "block",
    "AnconPass": "block",
    "ancon_palette": "table",
    "ancon_blend_weights": "table",
    "ancon_lamps": "table",
    "ancon_clusters": "table",
    "ancon_lamp_shadow_rows": "table",
    "ancon_decals": "table",
    "ancon_flashes": "table",
    "ancon_decal_atlas": "image",
    "ancon_sun_shadows": "image",
    "ancon_lamp_shadows": "image",
    "ancon_sky": "image",
    "ancon_probes": "image",
    "ancon_light_probes": "image",
    "ancon_picture": "image",
    "ancon_depths": "image",
    "ancon_normals": "image",
    "ancon_input": "image",
    "ancon_occlusion": "image",
    "ancon_reflections": "image",
    "ancon_previous": "table",
}
"""The names in GLSL of what a pass gives to all of its draws. Anything else belongs to a draw's `BindGroup`."""
VIEW_BYTES = 256
"""The room for one `AnconView`. Every driver can bind a block at a multiple of this."""


class Sampler(NamedTuple):
    """How an image is read. Between mipmap levels the filter is always linear."""

    min_filter: str = "linear"
    """ "linear" or "nearest"."""
    mag_filter: str = "linear"
    """Likewise."""
    wrap: tuple[str, str] = ("clamp", "clamp")
    """Across and down: "repeat", "clamp" or "mirror"."""
    anisotropy: int = 1
    """Above 1 only with linear filters."""
    compare: bool = False
    """For a shadow map: a read gives 1 where the depth asked for is at least the texel's."""


class Stencil(NamedTuple):
    """What a draw does with the stencil, which holds a number from 0 to 255 for each pixel and starts at 0."""

    action: Literal["write", "equal", "not_equal"]
    """Store `value` wherever it draws; or draw only where the stencil is, or is not, `value`."""
    value: int = 1
    """From 0 to 255."""


class PipelineState(NamedTuple):
    """The fixed-function state of a draw."""

    blend: str | None = None
    """A key of `BLENDS`."""
    depth_test: bool = False
    """Whether only what is at least as near as the stored depth is drawn."""
    depth_write: bool = False
    """Only with `depth_test`."""
    cull: bool = False
    """Whether back faces are left out."""
    clockwise: bool = False
    """Whether that winding is the front."""
    color_write: bool = True
    """Without it, only depth and stencil change."""
    depth_bias: tuple[float, int] | None = None
    """For triangles: a multiple of the depth's slope, and one of its smallest step."""
    depth_clamp: bool = False
    """Whether what lies before the near plane is flattened onto it, and not cut off."""
    stencil: Stencil | None = None
    """Only for a target that has a stencil."""


# Shaders give straight alpha, and targets hold it premultiplied.
BLENDS = {
    "blend": ("src-alpha", "one-minus-src-alpha", "one", "one-minus-src-alpha"),
    "additive": ("src-alpha", "one", "zero", "one"),
    "premultiplied": ("one", "one-minus-src-alpha", "one", "one-minus-src-alpha"),
}
"""The factors of the new colour and of the old, and then of the two alphas."""


class BufferLayout(NamedTuple):
    """The float attributes in one buffer."""

    stride: int
    """Bytes."""
    per_instance: bool
    """Whether it advances with each instance rather than each vertex."""
    attributes: tuple[tuple[int, int, int], ...]
    """Each one's location, number of floats, and offset in bytes."""


class VertexLayout(NamedTuple):
    """How buffers become primitives."""

    topology: str
    """ "triangles", "lines" or "points"."""
    buffers: tuple[BufferLayout, ...]
    """In the order in which they are given."""
