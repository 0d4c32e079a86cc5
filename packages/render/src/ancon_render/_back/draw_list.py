"""The objects that one view draws, kept on the GPU from frame to frame."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_render._back.geometry import Instances
from ancon_render._back.materials import MaterialBinding, Style
from ancon_render._back.plans import Plan
from ancon_render._back.programs import NO_DEFINES, Defines
from ancon_render._contract import CommandList, Setup
from ancon_render._descriptors import Stencil
from ancon_render._front.batching import Batches, Queue
from ancon_render._front.culling import cull, cull_some
from ancon_render._front.grouping import Run
from ancon_scene import Renderables

if TYPE_CHECKING:
    from ancon_render._back.gpu import Gpu

SCREEN = frozenset(("ancon_picture", "ancon_depths", "ancon_normals"))  # What `screen.glsl` reads.
# The most variants kept for one list. Any more are left over from a change of features or of a stage's material.
_MAX_VARIANTS = 8
_OPAQUE = Queue.OPAQUE
_MANY = 1024  # Objects. With fewer, choosing which to cull costs as much as culling all.


class Variant(NamedTuple):
    """One way to draw a list."""

    features: Defines = NO_DEFINES
    mirrored: bool = False
    binding: MaterialBinding | None = None  # A material in place of each object's own.
    style: Style | None = None  # That material's.
    stencil: Stencil | None = None
    color: bool = True
    depth_clamp: bool = False
    blend: bool = True  # If false, blended objects overwrite what lies behind them.
    instances: Instances | None = None  # In place of the list's own, in the same order.


class _Recorded:
    """What is kept for one variant."""

    def __init__(self) -> None:
        self.setups: dict[int, Setup] = {}  # By twice the state's number, plus 1 for mirrored objects.
        self.lists: dict[object, tuple[list[Run], CommandList, frozenset[str]]] = {}  # By part and piece.
        self.reads_screen = False  # Whether any setup has.


class Draws(Instances):
    """Batches on the GPU: objects in drawing order, and the commands that draw them."""

    def __init__(self, gpu: "Gpu", plan: Plan) -> None:
        super().__init__(gpu.device)
        self.plan = plan
        self.runs: dict[int, list[Run]] = {}
        self._gpu, self._commands = gpu, gpu.device.buffer("commands")
        self._recorded: dict[Variant, _Recorded] = {}
        self._revision, self._released = (-1, -1), plan.released

    def write_commands(self, batches: Batches) -> None:
        self.runs = batches.runs
        self._commands.write(batches.commands)
        if self._released != self.plan.released:  # Release what the removed states were using.
            self._released, states = self.plan.released, self.plan.states
            for kept in self._recorded.values():
                kept.setups = {key: setup for key, setup in kept.setups.items() if key >> 1 in states}
                kept.lists.clear()

    def write_objects(self, objects: Renderables, order: Rows | slice) -> None:
        self.matrices.write(self._gathered(objects.matrices, order))
        self.extras.write(self._gathered(objects.extras, order))

    def _gathered(self, column: AnyArray, order: Rows | slice) -> AnyArray:
        """`_rows`, valid until the next call. A new array of megabytes costs more in page faults than in copying."""
        if isinstance(order, slice) or len(order) <= _MANY:
            return _rows(column, order)
        gpu, size = self._gpu, len(order) * column[0].nbytes
        if len(gpu.gathered) < size:
            gpu.gathered = np.empty(2 * size, np.uint8)
        rows = gpu.gathered[:size].view(column.dtype).reshape(-1, *column.shape[1:])
        return column.take(order, 0, rows, "clip")  # In the default mode, `take` fills a new array first.

    def commands(
        self, part: int, variant: Variant, piece: tuple[int, slice] | None = None
    ) -> tuple[CommandList, frozenset[str]]:
        """The list that draws one of `runs`, and what it reads of `SCREEN`. It is kept while the runs are alike.

        A `piece` is a number to keep it by, and which of those runs to draw.
        """
        gpu = self._gpu
        key, runs = (part, self.runs[part]) if piece is None else ((part, piece[0]), self.runs[part][piece[1]])
        if (revision := (gpu.materials.rebinds, gpu.geometry.version)) != self._revision:
            self._revision, self._recorded = revision, {}
        if (kept := self._recorded.get(variant)) is None:
            self._recorded = dict([*list(self._recorded.items())[1 - _MAX_VARIANTS :], (variant, kept := _Recorded())])
        recorded = kept.lists.get(key)
        if recorded is None or (recorded[0] is not runs and recorded[0] != runs):
            known = kept.setups.get
            draws = [
                (known(2 * state + inside_out) or self._setup(kept, variant, state, inside_out), first, count)
                for state, inside_out, first, count in runs
            ]
            programs = {setup.group.program for setup, _, _ in draws} if kept.reads_screen else ()
            reads = SCREEN.intersection(name for program in programs for name in program.reads)
            recorded = kept.lists[key] = runs, gpu.device.record(draws, self._commands), reads
        gpu.draws += len(runs)
        return recorded[1:]

    def _setup(self, kept: _Recorded, variant: Variant, number: int, inside_out: int) -> Setup:
        drawn = self.plan.states[number]
        if variant.style is not None:
            drawn = drawn._replace(binding=variant.binding, style=variant.style)
        state = drawn.style.state._replace(
            clockwise=bool(inside_out) != variant.mirrored,
            color_write=variant.color,
            depth_clamp=variant.depth_clamp,
            stencil=variant.stencil,
            blend=drawn.style.state.blend if variant.blend else None,
        )
        setup = drawn.setup(self._gpu.programs, variant.features, variant.instances or self, state)
        kept.setups[2 * number + inside_out] = setup
        kept.reads_screen |= not SCREEN.isdisjoint(setup.group.program.reads)
        return setup


class DrawList(Draws):
    """What some views see. It does only the work that a change requires: nothing, new matrices, or a new order.

    Views of the scene, such as two eyes, all draw the same runs. Shadow maps each have their own.
    """

    def __init__(self, gpu: "Gpu", plan: Plan) -> None:
        super().__init__(gpu, plan)
        self.slots: Rows = np.zeros(0, np.intp)  # What it holds, ascending.
        self.triangles = 0
        self._asked: tuple[bytes, int] | None = None
        self._seen: AnyArray = np.zeros(0, np.uint8)  # By slot: a bit for each view that draws it.
        self._version = self._layout_version = self._plan_version = self._retints = -1
        self._blended = 0  # How many instances, at the end, are sorted by depth.
        self._order: Rows | slice = slice(0)

    @property
    def order(self) -> Rows | slice:
        """The slot of each instance. It is the same object until it changes."""
        return self._order

    def update(self, objects: Renderables, planes: Floats, layers: int, depth_plane: Floats | None = None) -> int:
        """Returns a bit for each view that sees other objects than before, or any that has changed."""
        asked, replanned = (planes.tobytes(), layers), self.plan.batcher.version != self._plan_version
        if asked == self._asked and objects.version == self._version and not replanned:
            return 0
        changed = objects.stamps[: objects.total] > self._version
        seen = self._cull(objects, planes, layers, changed if asked == self._asked and not replanned else None)
        others = 0 if seen.tobytes() == self._seen.tobytes() else _differing_bits(seen, self._seen)
        touched = int(np.bitwise_or.reduce(seen * changed))
        slots = (seen != 0).nonzero()[0] if others else self.slots
        rewritten = bool(touched) and objects.layout_version != self._layout_version
        rearranged = rewritten and objects.layout_version - self._layout_version != objects.retints - self._retints
        order = self._order
        if others or rearranged or replanned or (depth_plane is not None and not self._in_order(objects, depth_plane)):
            order = self._sort(objects, slots, seen, depth_plane)
        if not _same(order, self._order):
            self._order = order
            self.write_objects(objects, order)
        elif touched:
            self._patch(objects, _rows(changed, order), extras_too=rewritten)
        self.slots, self._seen, self._asked, self._plan_version = slots, seen, asked, self.plan.batcher.version
        self._version, self._layout_version, self._retints = objects.version, objects.layout_version, objects.retints
        return others | touched

    def _in_order(self, objects: Renderables, depth_plane: Floats) -> bool:
        """Whether the objects that are sorted by depth plainly need no new sort."""
        order, count = self._order, self._blended
        if count < 2 or count > _MANY:
            return count < 2
        tail = np.arange(order.stop - count, order.stop) if isinstance(order, slice) else order[-count:]
        depths = depth_plane @ objects.boxes[:4].take(tail, 1)
        return not np.count_nonzero(depths[1:] >= depths[:-1])

    def _cull(self, objects: Renderables, planes: Floats, layers: int, changed: AnyArray | None) -> AnyArray:
        """Cull. In a large world whose view has not moved, only the `changed` objects are tested."""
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
            first = min((runs[0][2] for queue, runs in batches.runs.items() if queue != _OPAQUE), default=None)
            self._blended = 0 if first is None else len(slots) - batches.commands.item(first, 4)
            self.triangles = int(batches.commands[:, 0].astype(np.int64) @ batches.commands[:, 1]) // 3
        self.write_commands(batches)
        return _span(slots) if batches.slots is slots else batches.slots

    def _patch(self, objects: Renderables, changed: AnyArray, *, extras_too: bool) -> None:
        """Upload the range that holds every change, or all if that is most of it."""
        order, first, end = self._order, int(changed.argmax()), len(changed) - int(changed[::-1].argmax())
        part = slice(order.start + first, order.start + end) if isinstance(order, slice) else order[first:end]
        for buffer, column in ((self.matrices, objects.matrices), (self.extras, objects.extras))[: 1 + extras_too]:
            if (end - first) * 2 < len(changed):
                buffer.patch(first * column.strides[0], _rows(column, part))
            else:
                buffer.write(self._gathered(column, order))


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
