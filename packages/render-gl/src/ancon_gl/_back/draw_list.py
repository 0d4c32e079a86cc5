"""The objects that one view draws, kept on the GPU from frame to frame."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_gl._back.programs import Defines
from ancon_gl._back.steps import Plan
from ancon_gl._front.batching import Queue, Run
from ancon_gl._front.culling import cull
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Buffer
from ancon_scene import Renderables

if TYPE_CHECKING:
    from ancon_gl._back.gpu import Gpu

_COMMAND_BYTES = 20


class DrawList:
    """Does only as much as the change since its last `update` demands: nothing, new matrices, or a new order."""

    def __init__(self, gpu: "Gpu") -> None:
        self.slots: Rows = np.zeros(0, np.intp)  # What it holds, ascending.
        self.runs: list[Run] = []
        self.triangles = 0
        self._gpu = gpu
        self._matrices, self._extras, self._commands = Buffer(gpu.gl), Buffer(gpu.gl), Buffer(gpu.gl)
        self._plan: Plan | None = None
        self._asked: tuple[bytes, int] | None = None
        self._version = self._layout_version = -1
        self._order: Rows | slice = slice(0)
        self._depth_sorted = False

    def update(self, objects: Renderables, plan: Plan, planes: Floats, layers: int, depth_plane: Floats | None) -> bool:
        """Returns whether it holds other objects than before, or any has changed. With no `depth_plane`, casters."""
        asked = (planes.tobytes(), layers)
        if (asked, objects.version, plan) == (self._asked, self._version, self._plan):
            return False
        slots = plan.sorting.drawable(objects, cull(objects, planes, layers, casters=depth_plane is None))
        others = not _same(slots, self.slots)
        stamps = _rows(objects.stamps, _span(slots)) if objects.version != self._version else slots[:0]
        touched = bool(stamps.max(initial=-1) > self._version)
        rearranged = touched and objects.layout_version != self._layout_version
        order = self._order
        if others or rearranged or plan is not self._plan or self._depth_sorted:
            order = self._sort(objects, plan, slots, depth_plane)
        if not _same(order, self._order):
            self._order = order
            self._matrices.write(_rows(objects.matrices, order))
            self._extras.write(_rows(objects.extras, order))
        elif touched:
            self._patch(objects, extras_too=rearranged)
        self.slots, self._plan, self._asked = slots, plan, asked
        self._version, self._layout_version = objects.version, objects.layout_version
        return others or touched

    def _sort(self, objects: Renderables, plan: Plan, slots: Rows, depth_plane: Floats | None) -> Rows | slice:
        batches = plan.sorting.batch(objects, slots, depth_plane)
        self.runs, self._depth_sorted = batches.runs, batches.depth_sorted
        self._commands.write(batches.commands)
        self.triangles = int(batches.commands[:, 0].astype(np.int64) @ batches.commands[:, 1]) // 3
        return _span(slots) if batches.slots is slots else batches.slots

    def _patch(self, objects: Renderables, *, extras_too: bool) -> None:
        """Upload the stretch that holds every change, or all if that is most of it."""
        order, changed = self._order, _rows(objects.stamps, self._order) > self._version
        first, end = int(changed.argmax()), len(changed) - int(changed[::-1].argmax())
        part = slice(order.start + first, order.start + end) if isinstance(order, slice) else order[first:end]
        for buffer, column in ((self._matrices, objects.matrices), (self._extras, objects.extras))[: 1 + extras_too]:
            if (end - first) * 2 < len(changed):
                buffer.patch(first * column.strides[0], _rows(column, part))
            else:
                buffer.write(_rows(column, order))

    def draw(self, features: Defines, only: Queue = Queue.OPAQUE, *, mirrored: bool = False) -> None:
        runs = [run for run in self.runs if run.queue == only]
        if not runs or self._plan is None:
            return
        gpu, steps = self._gpu, self._plan.steps
        gl, programs = gpu.gl, self._plan.programs.get(features)
        if programs is None:
            programs = self._plan.programs[features] = [None] * len(steps)
        current = arena = None
        gl.BindBuffer(GL.DRAW_INDIRECT_BUFFER, self._commands.name)
        for _, number, inside_out, first, commands in runs:
            step, program = steps[number], programs[number]
            if program is None:
                program = programs[number] = step.program(gpu.programs, features)
            if program is not current:
                (current := program).use()
            if step.arena is not arena:
                (arena := step.arena).bind(self._matrices, self._extras)
            if step.binding is not None:
                step.binding.bind(program)
            gpu.raster.use(step.style.state._replace(clockwise=True) if inside_out != mirrored else step.style.state)
            gl.MultiDrawElementsIndirect(step.arena.mode, GL.UNSIGNED_INT, first * _COMMAND_BYTES, commands, 0)
            gpu.draws += 1


def _span(slots: Rows) -> Rows | slice:
    """Ascending slots as a slice where they have no gaps, which spares a copy."""
    return slice(slots[0], slots[-1] + 1) if len(slots) and slots[-1] - slots[0] == len(slots) - 1 else slots


def _rows(column: AnyArray, where: Rows | slice) -> AnyArray:
    return column[where] if isinstance(where, slice) else column.take(where, 0)


def _same(first: Rows | slice, second: Rows | slice) -> bool:
    if isinstance(first, slice) or isinstance(second, slice):
        return type(first) is type(second) and first == second
    return first is second or np.array_equal(first, second)
