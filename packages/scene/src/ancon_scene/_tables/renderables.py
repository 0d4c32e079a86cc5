"""Every running mesh renderer, as columns."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ancon import AnyArray, App, Floats, Rows, Service, freeze, vec4
from ancon_scene._color import to_linear
from ancon_scene._drawing.draw import Draw, MeshDraw
from ancon_scene._tables import boxes
from ancon_scene._tables.deformers import Deformers
from ancon_scene._tables.looks import Look, Looks

if TYPE_CHECKING:
    from ancon_scene._components.renderer import MeshRenderer

NO_SLOT = -1
WHITE = freeze(vec4(1))
_CHUNK = 4096  # A chunk's temporaries stay in the cache.
_COLUMNS = ("rows", "look_numbers", "layers", "casts", "mirrored", "stamps", "extras", "matrices")


class Renderables(Service):
    """`app[Renderables]`: what renderers cull and pickers search. Call `refresh`, then read; never write.

    Each column has an entry per slot. Slots below `count` belong to `renderers`, or are empty, with
    `layers` 0. Those from there to `total` are this frame's `Draw.mesh` calls. Columns may be longer.
    Until `refresh` is called nothing is computed, so a server pays only for a dictionary entry.
    """

    rows: Rows
    """The entity's row in `world.table`."""
    look_numbers: AnyArray
    """A key of `looks`."""
    layers: AnyArray
    """uint32, with the bit of the entity's layer."""
    casts: AnyArray
    """Whether it casts shadows."""
    mirrored: AnyArray
    """Whether its matrix turns it inside out."""
    stamps: AnyArray
    """The `version` at which anything about it last changed."""
    extras: Floats
    """(n, 8): the linear tint; whether it receives shadows; where its `palette` and `blend_weights` start; 0."""
    matrices: Floats
    """(n, 4, 4): world matrices stored by column, so `[:, 3, :3]` are the positions."""
    boxes: Floats
    """(7, n): the centre of its box in the world, 1, and the box's half-size. A skinned one's is posed."""

    def __init__(self, app: App) -> None:
        self.count = self.total = 0
        """Slots below `count` are renderers', and those from there to `total` are `Draw.mesh` calls."""
        self.renderers: list[MeshRenderer | None] = []
        """By slot; None where it is empty."""
        self.version = 0
        """Advances when anything changes."""
        self.layout_version = 0
        """Advances when slots, looks, layers, `casts`, `mirrored` or `extras` change."""
        self._app = app
        self._table = app.world.table
        self._looks = Looks()
        self._deformers = Deformers(self._table)
        self._touched: dict[int, MeshRenderer] = {}  # By id.
        self._left: list[int] = []
        self._free: list[int] = []
        self._synced = 0
        self._drawn: tuple[MeshDraw, ...] = ()
        self.rows, self.look_numbers, self.stamps = np.zeros((3, 0), np.intp)
        self.layers = np.zeros(0, np.uint32)
        self.casts, self.mirrored = np.zeros((2, 0), np.bool_)
        self.extras, self.matrices = np.zeros((0, 8), np.float32), np.zeros((0, 4, 4), np.float32)
        self.boxes = np.ones((7, 0), np.float32)

    @property
    def looks(self) -> Mapping[int, Look]:
        """The pairings of mesh and material that are in use, by number."""
        return self._looks.by_number

    @property
    def looks_version(self) -> int:
        """Advances when `looks` changes."""
        return self._looks.version

    @property
    def palette(self) -> Floats:
        """(n, 3, 4): for each bone of each character, the matrix from its mesh's space to the world."""
        return self._deformers.palette

    @property
    def blend_weights(self) -> Floats:
        """The weights of every renderer with blend shapes, end to end."""
        return self._deformers.weights

    @property
    def deformation_version(self) -> int:
        """Advances when `palette` or `blend_weights` changes."""
        return self._deformers.version

    def refresh(self, *, draws: bool = True) -> None:
        """Bring every column up to date, working only on what changed.

        Without `draws`, the `Draw.mesh` calls stay as they were: early in a frame there are none yet,
        and a renderer would have to plan anew when they came back.
        """
        since, self._synced = self._synced, self._table.sync()
        drawn = self._app[Draw].meshes if draws else self._drawn
        rearranged = bool(self._touched or self._left or len(drawn) != len(self._drawn))
        rearranged = rearranged or not all(map(_alike, drawn, self._drawn))
        self._drawn = drawn
        written = self._rearrange(drawn) if rearranged else None
        updated = self._looks.measure()
        if written is None and not updated and since == self._synced and not self._deformers:
            return
        moved = self._table.changed(self.rows[: self.count], since)
        if written is not None:
            moved[written] = True
        if updated:
            moved |= np.isin(self.look_numbers[: self.count], updated) & (self.layers[: self.count] != 0)
        self._place(np.flatnonzero(moved))
        if drawn and (rearranged or updated):
            self.version += 1
            self._fit(slice(self.count, self.total))
        if self._deformers:
            self._deform(since, moved)

    # Renderers report here. The work waits for `refresh`, where it is done in bulk.

    def _touch(self, renderer: "MeshRenderer") -> None:
        self._touched[id(renderer)] = renderer

    def _leave(self, renderer: "MeshRenderer") -> None:
        self._touched.pop(id(renderer), None)
        if renderer._slot != NO_SLOT:
            self._left.append(renderer._slot)
            self.renderers[renderer._slot] = None
            renderer._slot = NO_SLOT

    def _rearrange(self, drawn: tuple[MeshDraw, ...]) -> Rows:
        """Free and fill slots, and return those of renderers that were written."""
        self.version += 1
        self.layout_version += 1
        self._vacate()
        renderers = list(self._touched.values())
        self._touched.clear()
        for renderer in renderers:
            if renderer._slot == NO_SLOT and self._free:
                renderer._slot = self._free.pop()
                self.renderers[renderer._slot] = renderer
            elif renderer._slot == NO_SLOT:
                renderer._slot = len(self.renderers)
                self.renderers.append(renderer)
        self.count = len(self.renderers)
        self.total = self.count + sum(len(draw.matrices) for draw in drawn)
        if self.total > len(self.rows):
            self._resize(self.total + self.total // 8 + 64)
        slots = self._write(renderers)
        self._write_drawn(drawn)
        self._looks.keep_only(self.look_numbers[: self.total][self.layers[: self.total] != 0])
        return slots

    def _vacate(self) -> None:
        left, self._left = self._left, []
        self.layers[left] = self.rows[left] = 0  # Row 0 never moves.
        self._free += reversed(left)
        if self._deformers:
            for slot in left:
                self._deformers.leave(slot)
        if len(self._free) > 3 * self.count // 4 + 64:  # Mostly holes, which every pass would still visit.
            for renderer in filter(None, self.renderers):
                self._deformers.leave(renderer._slot)
                renderer._slot = NO_SLOT
                self._touch(renderer)
            self.renderers, self._free = [], []
            self._resize(0)

    def _resize(self, capacity: int) -> None:
        kept = min(capacity, len(self.rows))
        for name in _COLUMNS:
            old = getattr(self, name)
            setattr(self, name, np.zeros((capacity, *old.shape[1:]), old.dtype))
            getattr(self, name)[:kept] = old[:kept]
        old, self.boxes = self.boxes, np.ones((7, capacity), np.float32)
        self.boxes[:, :kept] = old[:, :kept]

    def _write(self, renderers: list[Any]) -> Rows:
        slots = np.array([renderer._slot for renderer in renderers], np.intp)
        bits = {name: 1 << index for index, name in enumerate(self._app.world.layers.names)}
        number, numbers = self._looks.number, []
        for renderer in renderers:
            skinned = shaped = False
            if hasattr(renderer, "_bones"):
                skinned = renderer.skin is not None and renderer.mesh.joints is not None
                shaped = bool(renderer.mesh.blend_shapes)
                self._deformers.leave(renderer._slot)
                self._deformers.enter(renderer._slot, renderer)
            numbers.append(number((renderer._mesh, renderer._material, skinned, shaped)))
        self.look_numbers[slots] = numbers
        self.rows[slots] = [renderer.entity.row for renderer in renderers]
        self.layers[slots] = [bits[renderer.entity.layer] for renderer in renderers]
        self.casts[slots] = [renderer._cast_shadows for renderer in renderers]
        self.extras[slots, :4] = 1
        self.extras[slots, 4] = [renderer._receive_shadows for renderer in renderers]
        if tinted := [renderer for renderer in renderers if renderer._tint is not WHITE]:
            tints = to_linear([tuple(renderer._tint) for renderer in tinted])
            self.extras[[renderer._slot for renderer in tinted], :4] = tints
        return slots

    def _write_drawn(self, drawn: tuple[MeshDraw, ...]) -> None:
        start = self.count
        for draw in drawn:
            span = slice(start, start := start + len(draw.matrices))
            self.look_numbers[span] = self._looks.number((draw.mesh, draw.material, False, False))
            self.rows[span], self.layers[span], self.casts[span] = 0, 1 << draw.layer, draw.cast_shadows
            self.extras[span, :4], self.extras[span, 4:] = draw.tints, (draw.receive_shadows, 0, 0, 0)
            self.matrices[span] = draw.matrices.transpose(0, 2, 1)

    def _place(self, slots: Rows) -> None:
        """Fetch the world matrices of `slots`, which ascend, and fit their boxes."""
        self.version += bool(len(slots))
        for start in range(0, len(slots), _CHUNK):
            chunk = slots[start : start + _CHUNK]
            where = slice(chunk[0], chunk[-1] + 1) if chunk[-1] - chunk[0] == len(chunk) - 1 else chunk
            self.matrices[where] = self._table.world_matrices(self.rows[where]).transpose(0, 2, 1)
            self._fit(where)

    def _fit(self, where: Rows | slice) -> None:
        columns, numbers = boxes.by_component(self.matrices[where]), self.look_numbers[where]
        alike = numbers[0] == numbers[-1] and not (numbers != numbers[0]).any()
        centers, halves = boxes.moved(columns, self._looks.boxes.take(numbers[:1] if alike else numbers, 1))
        self.boxes[:3, where], self.boxes[4:, where] = centers, halves
        mirrored = boxes.mirroring(columns)
        if (mirrored != self.mirrored[where]).any():
            self.mirrored[where] = mirrored
            self.layout_version += 1
        self.stamps[where] = self.version

    def _deform(self, since: int, placed: AnyArray) -> None:
        """Runs after `_place`, whose boxes it replaces for the skinned."""
        layout = self._deformers.layout_version
        for slots, centers, halves in self._deformers.pose(since, placed, self.extras):
            self.version += 1
            self.boxes[:3, slots], self.boxes[4:, slots], self.stamps[slots] = centers, halves, self.version
        if reweighed := self._deformers.weigh(self.extras):
            self.version += 1
            self.stamps[reweighed] = self.version
        self.layout_version += self._deformers.layout_version - layout


def _alike(new: MeshDraw, old: MeshDraw) -> bool:
    """Most calls repeat the last frame's, and should not have shadows drawn again."""
    return new is old or all(
        np.array_equal(first, np.asarray(second)) if isinstance(first, np.ndarray) else first == second
        for first, second in zip(new, old, strict=True)
    )
