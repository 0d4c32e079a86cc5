"""Turns draws into lists of calls to a pass, leaving out those that would change nothing."""

from collections.abc import Mapping, Sequence
from struct import iter_unpack
from typing import TYPE_CHECKING, Any

from ancon_render.device import Calls, CommandList, Setup
from ancon_wgpu import _native as c
from ancon_wgpu._objects import Attachments, WgpuBuffer, WgpuVertexInput

if TYPE_CHECKING:
    from ancon_wgpu._device import WgpuDevice

_COMMAND_BYTES = 20


class WgpuCommandList(CommandList):
    """Its calls name pipelines and bind groups, so it keeps a list of calls for each kind of pass that uses it."""

    def __init__(self, draws: Sequence[tuple[Setup, int, int]], commands: WgpuBuffer | None) -> None:
        self._draws: list[Any] = list(draws)
        self._commands = commands
        programs: set[Any] = {setup.group.program for setup, _, _ in draws}
        self.has_points = any(program.points for program in programs)
        self._names = list({each.name for program in programs for each in program.shared})
        self._has_scissor = any(setup.scissor for setup, _, _ in draws)
        self._draws_separately = any(program.translation.reads_instance_id for program in programs)
        self.variants: dict[object, Calls] = {}  # The device clears this when any handle in it goes stale.

    def calls(self, device: "WgpuDevice", target: Attachments, shared: Mapping[str, Any]) -> Calls:
        key = (
            target.signature,
            self._has_scissor and target.size,
            *[shared[n].serial for n in self._names if n in shared],
        )
        calls = self.variants.get(key)
        if calls is None or self._draws_separately:
            calls = self.variants[key] = self._compile(device, target, shared)
            device.lists.add(self)
        return calls

    def _compile(self, device: "WgpuDevice", target: Attachments, shared: Mapping[str, Any]) -> Calls:
        calls: Calls = []
        program = group = state = vertices = scissor = layout = shared_group = None
        commands = self._commands
        for (new_group, new_state, new_vertices, new_scissor), first, count in self._draws:
            new_program, new_layout = new_group.program, new_vertices and new_vertices.layout
            if new_program is not program or new_state != state or new_layout is not layout:
                calls.append((c.SET_PIPELINE, (new_program.pipeline(new_state, new_layout, target.signature),)))
                if new_state.stencil:
                    calls.append((c.SET_STENCIL, (new_state.stencil.value,)))
                if shared_group is not (shared_group := device.shared_group(new_program, shared)):
                    calls.append((c.SET_BIND_GROUP, (0, c.handle(shared_group), new_program.has_view, device.offset)))
            if new_group is not group:
                calls.append((c.SET_BIND_GROUP, (1, c.handle(new_group.current()), 0, 0)))
            if new_scissor != scissor:
                calls.append((c.SET_SCISSOR, new_scissor or (0, 0, *target.size)))
            if new_vertices is None:
                calls += [(c.SET_VERTEX_BUFFER, (0, device.constant.handle, 0, 16)), (c.DRAW, (3, 1, 0, 0))]
            else:
                assert commands is not None
                commands.recorded = True
                if new_vertices is not vertices or self._draws_separately:
                    calls += _bind(new_vertices, device.constant)
                if new_program.translation.reads_instance_id:
                    calls += _draw_each(
                        new_vertices, commands.cpu_copy[first * _COMMAND_BYTES :][: count * _COMMAND_BYTES]
                    )
                else:
                    calls.append((c.DRAW_MANY, (commands.handle, first * _COMMAND_BYTES, count)))
            program, group, state, layout = new_program, new_group, new_state, new_layout
            vertices, scissor = new_vertices, new_scissor
        if scissor:
            calls.append((c.SET_SCISSOR, (0, 0, *target.size)))
        return calls


def _bind(vertices: WgpuVertexInput, constant: WgpuBuffer) -> Calls:
    indices = vertices.indices
    indices.recorded = True
    calls: Calls = [(c.SET_INDEX_BUFFER, (indices.handle, c.lib.WGPUIndexFormat_Uint32, 0, indices.capacity))]
    for slot, buffer in enumerate((*vertices.buffers, constant)):
        buffer.recorded = True
        calls.append((c.SET_VERTEX_BUFFER, (slot, buffer.handle, 0, buffer.capacity)))
    return calls


def _draw_each(vertices: WgpuVertexInput, commands: bytes) -> Calls:
    """Draw each command separately, with offset instance buffers.

    `gl_InstanceID` starts at 0 in each command, but wgpu's index starts at the command's first instance.
    """
    calls: Calls = []
    for *counts, first_instance in iter_unpack("5I", commands):
        for slot, (part, buffer) in enumerate(zip(vertices.layout.buffers, vertices.buffers, strict=True)):
            if part.per_instance:
                start = first_instance * part.stride
                calls.append((c.SET_VERTEX_BUFFER, (slot, buffer.handle, start, buffer.capacity - start)))
        calls.append((c.DRAW_INDEXED, (*counts, 0)))
    return calls
