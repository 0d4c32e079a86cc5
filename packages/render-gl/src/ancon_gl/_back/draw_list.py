"""The objects that one view draws, kept on the GPU from frame to frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_gl._back.geometry import Instances
from ancon_gl._back.plans import Plan
from ancon_gl._back.programs import Defines
from ancon_gl._front.batching import Batches, Queue
from ancon_gl._front.culling import cull, cull_some
from ancon_gl._front.grouping import Run
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Buffer
from ancon_scene import Renderables

if TYPE_CHECKING:
    from ancon_gl._back.gpu import Gpu

_COMMAND_BYTES = 20
_MANY = 1024  # Objects. With fewer, choosing which to cull costs as much as culling all.


class Draws(Instances):
    """Batches on the GPU: objects in drawing order, and the commands that draw them."""

    def __init__(self, gpu: "Gpu", plan: Plan) -> None:
        super().__init__(gpu.gl)
        self.plan = plan
        self.runs: dict[int, list[Run]] = {}
        self._gpu, self._commands = gpu, Buffer(gpu.gl)

    def write_commands(self, batches: Batches) -> None:
        self.runs = batches.runs
        self._commands.write(batches.commands)

    def write_objects(self, objects: Renderables, order: Rows | slice) -> None:
        self.matrices.write(_rows(objects.matrices, order))
        self.extras.write(_rows(objects.extras, order))

    def draw(self, runs: Sequence[Run], features: Defines, *, mirrored: bool = False) -> None:
        gpu, states, programs = self._gpu, self.plan.states, self.plan.programs.setdefault(features, {})
        gl, use, draw = gpu.gl, gpu.raster.use, gpu.gl.MultiDrawElementsIndirect
        bound_program = bound_arena = bound_material = None
        gl.BindBuffer(GL.DRAW_INDIRECT_BUFFER, self._commands.name)
        for number, inside_out, first, commands in runs:
            material, style, arena, _ = states[number]
            program = programs.get(number) or programs.setdefault(
                number, states[number].program(gpu.programs, features)
            )
            if program is not bound_program:
                gl.UseProgram(program.name)
                bound_program, bound_material = program, None
            if arena is not bound_arena:
                (bound_arena := arena).bind(self)
            if material is not bound_material and material is not None:
                (bound_material := material).bind(program)
            use(style.state._replace(clockwise=True) if inside_out != mirrored else style.state)
            draw(arena.mode, GL.UNSIGNED_INT, first * _COMMAND_BYTES, commands, 0)
        gpu.draws += len(runs)


class DrawList(Draws):
    """What some views see. It does only as much as a change demands: nothing, new matrices, or a new order.

    Views of the scene, such as two eyes, all draw the same runs. Shadow maps each have their own.
    """

    def __init__(self, gpu: "Gpu", plan: Plan) -> None:
        super().__init__(gpu, plan)
        self.slots: Rows = np.zeros(0, np.intp)  # What it holds, ascending.
        self.triangles = 0
        self._asked: tuple[bytes, int] | None = None
        self._seen: AnyArray = np.zeros(0, np.uint8)  # By slot: a bit for each view that draws it.
        self._version = self._layout_version = self._plan_version = -1
        self._order: Rows | slice = slice(0)

    def update(self, objects: Renderables, planes: Floats, layers: int, depth_plane: Floats | None = None) -> int:
        """Returns a bit for each view that sees other objects than before, or any that has changed."""
        asked, replanned = (planes.tobytes(), layers), self.plan.batcher.version != self._plan_version
        if asked == self._asked and objects.version == self._version and not replanned:
            return 0
        changed = objects.stamps[: objects.total] > self._version
        seen = self._cull(objects, planes, layers, changed if asked == self._asked and not replanned else None)
        others, touched = _differing_bits(seen, self._seen), int(np.bitwise_or.reduce(seen * changed))
        slots = (seen != 0).nonzero()[0] if others else self.slots
        rearranged = bool(touched) and objects.layout_version != self._layout_version
        order = self._order
        if others or rearranged or replanned or (depth_plane is not None and self.runs.keys() - {Queue.OPAQUE}):
            order = self._sort(objects, slots, seen, depth_plane)
        if not _same(order, self._order):
            self._order = order
            self.write_objects(objects, order)
        elif touched:
            self._patch(objects, _rows(changed, order), extras_too=rearranged)
        self.slots, self._seen, self._asked, self._plan_version = slots, seen, asked, self.plan.batcher.version
        self._version, self._layout_version = objects.version, objects.layout_version
        return others | touched

    def _cull(self, objects: Renderables, planes: Floats, layers: int, changed: AnyArray | None) -> AnyArray:
        """In a large world that is seen as it was, only what `changed` is tested."""
        batcher, casters, total = self.plan.batcher, self.plan.shadows, objects.total
        if changed is not None and len(self._seen) == total > _MANY and np.count_nonzero(changed) <= total // 8:
            seen, slots = self._seen.copy(), changed.nonzero()[0]
            seen[slots] = cull_some(objects, slots, planes, layers, casters=casters)
        else:
            seen = cull(objects, planes, layers, casters=casters)
            slots = (seen != 0).nonzero()[0] if batcher.hides_any else self.slots
        if batcher.hides_any:
            seen[slots[~batcher.draws(objects, slots)]] = 0
        return seen

    def _sort(self, objects: Renderables, slots: Rows, seen: AnyArray, depth_plane: Floats | None) -> Rows | slice:
        if depth_plane is None:
            batches = self.plan.batcher.batch_shared(objects, slots, seen.take(slots))
        else:
            batches = self.plan.batcher.batch(objects, slots, depth_plane)
            self.triangles = int(batches.commands[:, 0].astype(np.int64) @ batches.commands[:, 1]) // 3
        self.write_commands(batches)
        return _span(slots) if batches.slots is slots else batches.slots

    def _patch(self, objects: Renderables, changed: AnyArray, *, extras_too: bool) -> None:
        """Upload the stretch that holds every change, or all if that is most of it."""
        order, first, end = self._order, int(changed.argmax()), len(changed) - int(changed[::-1].argmax())
        part = slice(order.start + first, order.start + end) if isinstance(order, slice) else order[first:end]
        for buffer, column in ((self.matrices, objects.matrices), (self.extras, objects.extras))[: 1 + extras_too]:
            if (end - first) * 2 < len(changed):
                buffer.patch(first * column.strides[0], _rows(column, part))
            else:
                buffer.write(_rows(column, order))


def _differing_bits(first: AnyArray, second: AnyArray) -> int:
    """Masks past the end of the shorter count as 0."""
    shared = min(len(first), len(second))
    bits = int(np.bitwise_or.reduce(first[:shared] ^ second[:shared]))
    if len(first) != len(second):
        bits |= int(np.bitwise_or.reduce(np.concatenate((first[shared:], second[shared:]))))
    return bits


def _span(slots: Rows) -> Rows | slice:
    """Ascending slots as a slice where they have no gaps, which spares a copy."""
    return slice(slots[0], slots[-1] + 1) if len(slots) and slots[-1] - slots[0] == len(slots) - 1 else slots


def _rows(column: AnyArray, where: Rows | slice) -> AnyArray:
    return column[where] if isinstance(where, slice) else column.take(where, 0)


def _same(first: Rows | slice, second: Rows | slice) -> bool:
    if isinstance(first, slice) or isinstance(second, slice):
        return type(first) is type(second) and first == second
    return first is second or (len(first) == len(second) and not np.count_nonzero(first != second))
