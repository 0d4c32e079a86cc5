"""Every running mesh renderer, as columns."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ancon import AnyArray, App, Floats, Rows, Service, freeze, vec4
from ancon_scene._color import to_linear
from ancon_scene._drawing.draw import Draw
from ancon_scene._drawing.records import MeshDraw
from ancon_scene._lod.table import LodTable
from ancon_scene._tables.boxes import fit_boxes
from ancon_scene._tables.calls import MeshCalls
from ancon_scene._tables.deformers import Deformers
from ancon_scene._tables.flashes import Flashes
from ancon_scene._tables.looks import BatchKeys, Look
from ancon_scene._tables.slots import Slots

if TYPE_CHECKING:
    from ancon_scene._components.renderer import MeshRenderer

NO_SLOT = -1
WHITE = freeze(vec4(1))
CLEAR = freeze(vec4(1, 1, 1, 0))
_NO_SLOTS: Rows = np.zeros(0, np.intp)
_CHUNK = 2**17  # Enough to share among threads. The allocator would map a larger copy anew each time.
_FEW = 2048  # Up to this many boxes, joining two passes costs less than a pass's own calls.


class Renderables(Service):
    """`app[Renderables]`: what renderers cull and pickers search. Call `refresh`, then read; never write.

    Each column has an entry per slot. Slots below `count` belong to `renderers`, or are empty, with
    `layers` 0. Those from there to `total` are this frame's `Draw.mesh` calls. Columns may be longer.
    Until `refresh` is called nothing is computed, so a server pays only for a dictionary entry.
    """

    rows: Rows
    """The entity's row in `world.table`."""
    look_numbers: AnyArray
    """The number of its batch key in `looks`."""
    layers: AnyArray
    """uint32, with the bit of the entity's layer."""
    casts: AnyArray
    """Whether it casts shadows."""
    mirrored: AnyArray
    """Whether its matrix turns it inside out."""
    stamps: AnyArray
    """The `version` at which anything about it last changed."""
    extras: Floats
    """(n, 8): the linear tint; whether it receives shadows; where its `palette` and `blend_weights` start; and
    the number of its layer, plus 32 times its place in `flashes`, counted from 1, if it has one.
    """
    matrices: Floats
    """(n, 4, 4): world matrices stored by column, so `[:, 3, :3]` are the positions."""
    boxes: Floats
    """(7, n): the centre of its box in the world, 1, and the box's half-size. A skinned one's is posed."""

    def __init__(self, app: App) -> None:
        self.count = self.total = 0
        """Slots below `count` are renderers', and those from there to `total` are `Draw.mesh` calls."""
        self._slots = Slots()
        self.renderers: list[MeshRenderer | None] = self._slots.owners
        """By slot; None where it is empty."""
        self.version = 0
        """Advances when anything changes."""
        self.layout_version = 0
        """Advances when slots, looks, layers, `casts`, `mirrored` or `extras` change."""
        self.retints = 0
        """How many of those advances were only for the tints of `Draw.mesh` calls, which change no drawing order."""
        self._app = app
        self._table = app.world.table
        self._looks = BatchKeys()
        self._deformers = Deformers(self._table)
        self.lods = LodTable(self._table, self._looks.number)
        """The levels of detail, among which a renderer chooses for each view."""
        self._flashes = Flashes()
        self._calls = MeshCalls(self._slots, self._looks.number)
        self._touched: dict[int, MeshRenderer] = {}  # By id.
        self._left: list[int] = []
        self._synced = 0
        self._share_columns()

    @property
    def looks(self) -> Mapping[int, Look]:
        """The batch keys (pairings of mesh and material) that are in use, by number."""
        return self._looks.by_number

    @property
    def looks_version(self) -> int:
        """Advances when `looks` changes."""
        return self._looks.version

    @property
    def look_stamps(self) -> AnyArray:
        """By a batch key's number: the `looks_version` at which it was added or removed."""
        return self._looks.stamps[: self._looks.count]

    @property
    def palette(self) -> Floats:
        """(n, 3, 4): for each bone of each character, the matrix from its mesh's space to the world."""
        return self._deformers.whole_palette()

    @property
    def weighted_palette(self) -> Floats:
        """`palette` for skinning, which is cheaper: the matrices of bones that move no vertex may be out of date."""
        return self._deformers.palette

    @property
    def blend_weights(self) -> Floats:
        """The weights of every renderer with blend shapes, end to end."""
        return self._deformers.weights

    @property
    def deformation_version(self) -> int:
        """Advances when `weighted_palette` or `blend_weights` changes."""
        return self._deformers.version

    @property
    def flashes(self) -> Floats:
        """(n, 8), for renderers that have had a flash or an emission: the linear flash, the emission, and 3 spare."""
        return self._flashes.values[: self._flashes.count]

    @property
    def flashes_version(self) -> int:
        """Advances when `flashes` changes, which `version` does not. It is 0 until there are any."""
        return self._flashes.version

    def look_of(self, renderer: "MeshRenderer") -> Look:
        """The batch key that it is drawn with, or would be if it ran."""
        return self._looks.look(renderer._look_key())

    def refresh(self, *, draws: bool = True) -> None:
        """Bring every column up to date, working only on what changed.

        Without `draws`, the `Draw.mesh` calls stay as they were: early in a frame there are none yet,
        and a renderer would have to plan anew when they came back.
        """
        if any_lods := bool(self.lods):
            self.lods._spread()
        self._refresh(draws=draws)
        if any_lods:
            if self._touched:  # Their meshes were updated.
                self._refresh(draws=draws)
            self.lods._place(self.boxes, self.version)

    def restamp(self, slots: Rows) -> None:
        """For a renderer: have `slots` count as changed, since it now draws them at other levels of detail."""
        self.stamps[slots] = self.version = self.version + 1
        self.layout_version += 1

    def _refresh(self, *, draws: bool) -> None:
        drawn = self._app[Draw].meshes if draws else self._calls.drawn  # First, since billboards may turn in it.
        since, self._synced = self._synced, self._table.sync()
        rearranged = bool(self._touched or self._left)
        written = self._rearrange() if rearranged else None
        if self._flashes.touched:
            self._flashes.refresh()
        if drawn is not self._calls.drawn or self.count != self._calls.span[0]:
            rearranged |= self._write_calls(drawn)
        if rearranged:
            used = self.look_numbers[: self.total][self.layers[: self.total] != 0]
            self._looks.keep_only(np.concatenate((used, self.lods._used_looks())) if self.lods else used)
        updated = self._looks.remeasure()
        if written is None and not updated and since == self._synced and not self._deformers.pending:
            if self._calls.unfitted:
                self._place(_NO_SLOTS)
            return
        moved = self._table.changed(self.rows[: self.count], since)
        if written is not None:
            moved[written] = True
        if updated:
            self._follow_meshes(updated, moved)
        self._place(moved.nonzero()[0])
        if self._deformers:
            self._deform(since, moved)

    # Renderers report here. The work waits for `refresh`, where it is done in bulk.

    def _touch(self, renderer: "MeshRenderer") -> None:
        self._touched[id(renderer)] = renderer

    def _flash(self, renderer: "MeshRenderer") -> None:
        if self._flashes.touch(renderer):
            self._touch(renderer)

    def _leave(self, renderer: "MeshRenderer") -> None:
        if self._flashes.rows:
            self._flashes.leave(renderer)
        self._touched.pop(id(renderer), None)
        if renderer._slot != NO_SLOT:
            self._left.append(renderer._slot)
            self.renderers[renderer._slot] = None
            renderer._slot = NO_SLOT

    def _share_columns(self) -> None:
        slots = self._slots
        self.renderers, self.rows, self.look_numbers = slots.owners, slots.rows, slots.look_numbers
        self.layers, self.casts, self.mirrored, self.stamps = slots.layers, slots.casts, slots.mirrored, slots.stamps
        self.extras, self.matrices, self.boxes = slots.extras, slots.matrices, slots.boxes.T

    def _rearrange(self) -> Rows | None:
        """Free and fill slots, and return those of renderers that were written."""
        self.version += 1
        self.layout_version += 1
        left, self._left = self._left, []
        self._forget(left)
        spare, owners = iter(left), self._slots.owners  # Newcomers take these first, which spares clearing them.
        for renderer in self._touched.values():
            if renderer._slot == NO_SLOT:
                if (slot := next(spare, None)) is None:
                    slot = self._slots.add_row()
                renderer._slot, owners[slot] = slot, renderer
        if unused := list(spare):
            self._free_slots(unused)
        renderers = list(self._touched.values())
        self._touched.clear()
        self.count = self._slots.count
        self._share_columns()
        return self._write(renderers) if renderers else None

    def _forget(self, left: list[int]) -> None:
        if left and self.lods:
            self.lods._free_slots(left)
        if self._deformers:
            for slot in left:
                self._deformers.leave(slot)

    def _free_slots(self, slots: list[int]) -> None:
        self._slots.remove_rows(slots)
        self.stamps[slots] = self.version
        # Compact a table that is mostly holes, which every pass would still visit.
        if self._slots.used < self.count // 4 - 64:
            self._slots.compact()
            for slot, renderer in enumerate(filter(None, self._slots.owners)):
                if hasattr(renderer, "_bones") or renderer._slot in self.lods._held:  # Those tables go by slot.
                    self._deformers.leave(renderer._slot)
                    self.lods._free_slots([renderer._slot])
                    self._touch(renderer)
                renderer._slot = slot
            self._slots.stamps[:] = self.version
            self._calls.span = (-1, -1)

    def _write(self, renderers: list[Any]) -> Rows:
        slots = np.array([renderer._slot for renderer in renderers], np.intp)
        numbers = {name: index for index, name in enumerate(self._app.world.layers.names)}
        for renderer in renderers:
            if hasattr(renderer, "_bones"):
                self._deformers.enter(renderer._slot, renderer)
        self.look_numbers[slots] = [self._looks.number(renderer._look_key()) for renderer in renderers]
        if self.lods:
            self.lods._write(renderers)
        self.rows[slots] = [renderer.entity.row for renderer in renderers]
        layers = np.array([numbers[renderer.entity.layer] for renderer in renderers], np.intp)
        self.layers[slots], self.extras[slots, 7] = 1 << layers, layers
        if flashing := self._flashes.rows:
            self.extras[slots, 7] += [32 * flashing.get(id(renderer), -1) + 32 for renderer in renderers]
        self.casts[slots], self.extras[slots, :5] = True, 1  # Then those that differ, which are few.
        if not_casting := [renderer._slot for renderer in renderers if not renderer._cast_shadows]:
            self.casts[not_casting] = False
        if not_receiving := [renderer._slot for renderer in renderers if not renderer._receive_shadows]:
            self.extras[not_receiving, 4] = 0
        if tinted := [renderer for renderer in renderers if renderer._tint is not WHITE]:
            tints = to_linear([tuple(renderer._tint) for renderer in tinted])
            self.extras[[renderer._slot for renderer in tinted], :4] = tints
        return slots

    def _write_calls(self, drawn: tuple[MeshDraw, ...]) -> bool:
        """Returns whether batch keys may have changed."""
        shifted, rearranged, written = self._calls.write(drawn, self.count)
        if shifted:
            self.total, self.version = self._calls.span[1], self.version + 1
            self._share_columns()  # They may have grown.
        self.layout_version += shifted + written
        self.retints += written and not rearranged
        return rearranged

    def _follow_meshes(self, updated: list[int], moved: AnyArray) -> None:
        """Refit the boxes of everything with the `updated` batch keys: those of `Draw.mesh` calls now, and renderers'
        by marking them.
        """
        flags = np.zeros(self._looks.capacity, np.bool_)
        flags[updated] = True
        affected = flags.take(self.look_numbers[: self.total]) & (self.layers[: self.total] != 0)
        moved |= affected[: self.count]
        if self.lods:  # Levels that were made from the old vertices go.
            self.lods._remeasure(self.renderers, affected[: self.count])
        if len(calls := affected[self.count :].nonzero()[0]):
            self.version += 1
            self._fit(calls + self.count, self.matrices.take(calls + self.count, 0))
        self._deformers.remeasure(self.looks[number].mesh for number in updated)

    def _place(self, slots: Rows) -> None:
        """Fetch the world matrices of `slots`, which ascend, and fit their boxes and those of the changed calls."""
        calls, self._calls.unfitted = self._calls.unfitted, None
        self.version += bool(len(slots) or calls)
        for start in range(0, len(slots), _CHUNK):
            chunk = slots[start : start + _CHUNK]
            matrices = self._table.world_matrices(self.rows.take(chunk)).transpose(0, 2, 1)
            if calls and len(slots) + len(calls[0]) < _FEW:
                chunk, matrices, calls = np.concatenate((chunk, calls[0])), np.concatenate((matrices, calls[1])), None
            self._fit(chunk, matrices)
        if calls:
            self._fit(*calls)

    def _fit(self, slots: Rows, matrices: Floats) -> None:
        columns = self.matrices, self.boxes, self.mirrored, self.stamps
        self.layout_version += fit_boxes(
            slots, matrices, self.look_numbers, self._looks.boxes.T, *columns, self.version
        )

    def _deform(self, since: int, placed: AnyArray) -> None:
        """Runs after `_place`, whose boxes it replaces for the skinned."""
        layout = self._deformers.layout_version
        every_bone = self.lods._any_own_skinning  # Such levels may use bones that the finest does not.
        for slots, centers, halves in self._deformers.pose(since, placed, self.extras, every_bone=every_bone):
            self.version += 1
            self.boxes[:3, slots], self.boxes[4:, slots], self.stamps[slots] = centers, halves, self.version
        if reweighed := self._deformers.weigh(self.extras):
            self.version += 1
            self.stamps[reweighed] = self.version
        self.layout_version += self._deformers.layout_version - layout
