"""Programs, their pipelines, and their bind groups: 0 for what a pass shares, and 1 for a draw's own."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ancon import AnyArray
from ancon_render.device import (
    BLENDS,
    SHARED,
    VIEW_BYTES,
    BindGroup,
    Buffer,
    GpuImage,
    PipelineState,
    Program,
    Stages,
    VertexLayout,
)
from ancon_scene import ShaderError
from ancon_wgpu._glsl import Resource, Uniform, compile_modules, translate
from ancon_wgpu._native import handle, render_pipeline, reported
from ancon_wgpu._objects import Signature, View, WgpuBuffer

if TYPE_CHECKING:
    from ancon_wgpu._device import WgpuDevice

_NUMERIC = re.compile(r"(f)loat|(i)nt|(u)int|(b)ool|([iub]?)vec(\d)|mat(\d)")
_DTYPES = {"i": np.int32, "b": np.int32, "u": np.uint32}
_TOPOLOGIES = {"triangles": "triangle-list", "lines": "line-list", "points": "triangle-list"}
_STENCIL_TESTS = {"write": "always", "equal": "equal", "not_equal": "not-equal"}
_SHARED_NAMES = frozenset(SHARED)


class WgpuProgram(Program):
    def __init__(self, device: "WgpuDevice", title: str, stages: Stages, *, points: bool) -> None:
        self.device, self.points = device, points
        self.translation = translation = translate(stages, title, shared=_SHARED_NAMES, points=points)  # type: ignore[arg-type]
        self._modules = compile_modules(device.native, translation)
        resources = translation.resources.values()
        self.shared, self.own = (tuple(each for each in resources if each.group == group) for group in (0, 1))
        self.reads = {
            each.name: "buffer" if (each.kind, each.type) == ("storage", "block") else each.type for each in resources
        }
        self.defaults = self.values_in(bytearray(translation.defaults))
        self.has_view = "AnconView" in self.reads
        loose = [{"binding": 0, "visibility": "|".join(stages).upper(), "buffer": {"type": "uniform"}}]
        with reported(
            f"The shader {title!r} needs more than this GPU has. Read fewer textures or buffers.", ShaderError
        ):
            self.shared_layout = device.bind_group_layout(self.shared)
            self.own_layout = device.native.create_bind_group_layout(
                entries=[*loose * bool(translation.defaults), *layout_entries(self.own)]
            )
            self._layout = device.native.create_pipeline_layout(
                bind_group_layouts=[self.shared_layout, self.own_layout]
            )
            if "compute" in stages:
                stage = {"module": self._modules["compute"], "entry_point": "main"}
                self.compute = device.native.create_compute_pipeline(layout=self._layout, compute=stage)
        self._pipelines: dict[tuple[PipelineState, VertexLayout | None, Signature], tuple[Any, int]] = {}

    def values_in(self, block: bytearray) -> dict[str, AnyArray]:
        """Each plain uniform, as a view of a block's bytes."""
        found = ((name, _view(block, uniform)) for name, uniform in self.translation.uniforms.items())
        return {name: view for name, view in found if view is not None}

    def bind(self, resources: Mapping[str, Buffer | GpuImage]) -> BindGroup:
        return WgpuBindGroup(self, {"AnconViewport": self.device.viewport, **resources})

    def pipeline(self, state: PipelineState, layout: VertexLayout | None, signature: Signature) -> int:
        key = state, layout, signature
        if key not in self._pipelines:
            with reported(f"The shader {self.translation.title!r} cannot draw to {signature.color}.", ShaderError):
                pipeline = self._make_pipeline(state, layout, signature)
            self._pipelines[key] = pipeline, handle(pipeline)
        return self._pipelines[key][1]

    def _make_pipeline(self, state: PipelineState, layout: VertexLayout | None, signature: Signature) -> Any:
        targets = []
        if signature.color:
            written = state.color_write and 0 in self.translation.outputs
            factors = iter(BLENDS[state.blend]) if state.blend and written else None
            blend = factors and {
                part: {"src_factor": next(factors), "dst_factor": next(factors), "operation": "add"}
                for part in ("color", "alpha")
            }
            targets.append({"format": signature.color, "blend": blend, "write_mask": 15 * written})
        return render_pipeline(
            self.device.native,
            unclipped_depth=state.depth_clamp,
            layout=self._layout,
            vertex={"module": self._modules["vertex"], "entry_point": "main", "buffers": self._buffers(layout)},
            fragment={"module": self._modules["fragment"], "entry_point": "main", "targets": targets},
            primitive={
                "topology": _TOPOLOGIES[layout.topology if layout else "triangles"],
                "front_face": "cw" if state.clockwise and not self.points else "ccw",
                "cull_mode": "back" if state.cull and not self.points else "none",
            },
            depth_stencil=signature.depth and _depth_stencil(state, signature.depth),
            multisample={"count": signature.samples},
        )

    def _buffers(self, layout: VertexLayout | None) -> list[dict[str, Any]]:
        """The last is a constant, for the attributes that the layout lacks."""
        lacking, parts = set(self.translation.inputs), []
        for stride, per_instance, attributes in layout.buffers if layout else ():
            parts.append((stride, per_instance, [each for each in attributes if each[0] in lacking]))
            lacking -= {location for location, _, _ in attributes}
        parts.append((0, False, [(location, 4, 0) for location in lacking]))
        return [
            {
                "array_stride": stride,
                "step_mode": "instance" if per_instance else "vertex",
                "attributes": [
                    {"shader_location": location, "format": f"float32x{width}".removesuffix("x1"), "offset": offset}
                    for location, width, offset in attributes
                ],
            }
            for stride, per_instance, attributes in parts[: None if layout or lacking else 0]
        ]


class WgpuBindGroup(BindGroup):
    program: WgpuProgram

    def __init__(self, program: WgpuProgram, resources: Mapping[str, Any]) -> None:
        if missing := [each.name for each in program.own if each.name not in resources]:
            raise ShaderError(
                f"{program.translation.title!r} reads {missing[0]!r}, which only raw OpenGL can fill. "
                "Make it plain uniforms or a buffer block, or load the plugin 'render-gl'."
            )
        self.program, self._resources = program, {each.name: resources[each.name] for each in program.own}
        self._block, self._uploaded = bytearray(program.translation.defaults), b""
        self._buffer = WgpuBuffer(program.device, "block", len(self._block)) if self._block else None
        self.values = program.values_in(self._block)
        self._versions: list[int] | None = None
        self.commit()

    def commit(self) -> None:
        if self._buffer is not None and self._block != self._uploaded:
            self._uploaded = bytes(self._block)
            self._buffer.write(self._uploaded)

    def current(self) -> Any:
        """The wgpu bind group, which is made again if a resource has been replaced."""
        program, resources = self.program, self._resources
        if self._versions != [each.version for each in resources.values()]:
            loose = [{"binding": 0, "resource": {"buffer": self._buffer.native}}] if self._buffer else []
            self._native = make_group(program, program.own_layout, program.own, resources, loose)
            self._versions = [each.version for each in resources.values()]
        return self._native


def layout_entries(resources: Sequence[Resource]) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    for each in resources:
        entry = {"binding": each.binding, "visibility": "|".join(each.stages).upper()}
        if each.kind == "texture":
            sample_type = (
                "unfilterable-float" if each.sample_type == "float" and each.fetched_only else each.sample_type
            )
            texture = {"sample_type": sample_type, "view_dimension": each.dimension, "multisampled": each.multisampled}
            entries.append(entry | {"texture": texture})
            if not each.fetched_only:
                sampler = {"type": "comparison" if each.shadow else "filtering"}
                entries.append(entry | {"binding": each.sampler_binding, "sampler": sampler})
        else:
            kind = "uniform" if each.kind == "uniform" else "storage" if each.written else "read-only-storage"
            entries.append(entry | {"buffer": {"type": kind, "has_dynamic_offset": each.name == "AnconView"}})
    return entries


def make_group(
    program: WgpuProgram, layout: Any, read: Sequence[Resource], given: Mapping[str, Any], entries: list[dict[str, Any]]
) -> Any:
    device = program.device
    for each in read:  # Reserve space first, since that may replace a buffer, and one buffer may have two names.
        if (resource := given.get(each.name)) is None:
            raise ShaderError(f"{program.translation.title!r} reads {each.name}, which its pass does not have.")
        if each.kind != "texture":
            if (needed := max(resource.size + each.slack, each.size)) > device.max_binding_bytes:
                raise ShaderError(
                    f"{program.translation.title!r} reads {needed:,} bytes as {each.name}, and this GPU allows "
                    f"{device.max_binding_bytes:,} on wgpu. Split the buffer."
                )
            resource.reserve(needed)
    for each in read:
        resource = given[each.name]
        if each.kind == "texture":
            entries.append({"binding": each.binding, "resource": resource.view})
            if not each.fetched_only:
                entries.append({"binding": each.sampler_binding, "resource": resource.sampler})
        else:
            resource.exact |= each.slack > 0
            size = (
                max(resource.size + each.slack, each.size)
                if each.slack or each.kind == "uniform"
                else resource.capacity
            )
            size = VIEW_BYTES if each.name == "AnconView" else min(size, device.max_binding_bytes)
            entries.append({"binding": each.binding, "resource": {"buffer": resource.native, "size": size}})
        if not isinstance(resource, View):
            resource.recorded = True
            resource.shared |= each.group == 0
    with reported(f"The shader {program.translation.title!r} cannot be given what it reads.", ShaderError):
        return device.native.create_bind_group(layout=layout, entries=entries)


def _depth_stencil(state: PipelineState, format: str) -> dict[str, Any]:
    slope, steps = state.depth_bias or (0.0, 0)
    settings = {
        "format": format,
        "depth_write_enabled": state.depth_write and state.depth_test,
        "depth_compare": "greater-equal" if state.depth_test else "always",
        "depth_bias": steps,
        "depth_bias_slope_scale": slope,
    }
    if state.stencil and "stencil" in format:
        action = state.stencil.action
        face = {"compare": _STENCIL_TESTS[action], "pass_op": "replace" if action == "write" else "keep"}
        settings |= {"stencil_front": face, "stencil_back": face}
    return settings


def _view(block: bytearray, uniform: Uniform) -> AnyArray | None:
    """None for a type that a material cannot set."""
    if (numeric := _NUMERIC.fullmatch(uniform.type)) is None:
        return None
    *letters, length, side = numeric.groups()
    shape, strides = ((int(side),) * 2, (4, uniform.matrix_stride)) if side else ((int(length or 1),), (4,))
    dtype = _DTYPES.get("".join(filter(None, letters)), np.float32)
    return np.ndarray((uniform.count, *shape), dtype, block, uniform.offset, (uniform.array_stride, *strides))
