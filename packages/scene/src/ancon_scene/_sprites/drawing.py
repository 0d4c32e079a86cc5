"""Draws every sprite from two buffers, which hold them in drawing order."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ancon import FORWARD, ZERO, AnyArray, App, Floats, Rows, vec3
from ancon_scene._assets.material import Material, StorageBuffer
from ancon_scene._assets.shader import Shader
from ancon_scene._drawing.quads import numbered_quads
from ancon_scene._drawing.records import MeshDraw
from ancon_scene._sprites import runs
from ancon_scene._sprites.frames import Sheet
from ancon_scene._tables.scene import Scene

if TYPE_CHECKING:
    from ancon_scene._sprites.table import SpriteTable

_NUDGE = 2.0**-19  # As a fraction of a distance: 16 times the precision of a float32.


@cache
def _shader(sheets: int, *, mipmaps: bool) -> Shader:
    fragment, vertex = ((Path(__file__).parent / f"sprites.{stage}").read_text("ascii") for stage in ("frag", "vert"))
    # Declared here, since a material finds uniforms without running the preprocessor.
    samplers = "".join(f"uniform sampler2D ancon_premultiplied_{slot};\n" for slot in range(sheets))
    return Shader(
        f"#define SHEETS {sheets}\n" + "#define MIPMAPS\n" * mipmaps + samplers + fragment, vertex, name="Sprites"
    )


class SpriteDrawing:
    """A sorting layer is one draw, unless its sprites have many textures, or layers that cameras tell apart."""

    def __init__(self, app: App, table: "SpriteTable") -> None:
        self._app, self._table, self._scene = app, table, app[Scene]
        self._poses, self._pictures = (StorageBuffer(np.zeros(4, np.float32)) for _ in range(2))
        self._materials: dict[tuple[int, int], tuple[Material, tuple[Sheet, ...]]] = {}  # By sorting layer and run.
        self._draws: list[MeshDraw] = []
        self._synced = 0
        self._view: tuple[object, ...] = ()
        # By sorting layer, order and age, which change seldom:
        self._rows: Rows = np.zeros(0, np.intp)
        self._entities = self._rows
        self._sorting_layers: AnyArray = self._rows
        self._by_height: AnyArray | None = None
        # In drawing order:
        self._sorted = self._frames = self._rows
        self._boxes: dict[int, tuple[vec3, vec3]] = {}  # By sorting layer: the corners of a box around the pivots.
        self._stretch = self._reach = 0.0  # The most that any matrix enlarges, and metres from a pivot to a corner.
        self._runs: list[tuple[runs.Run, int, int, Material]] = []  # With the sorting layer and the layer.

    def draws(self) -> list[MeshDraw]:
        table, world, camera = self._table, self._app.world, self._scene.main_camera
        camera = camera or next(iter(self._scene.cameras), None)
        table.refresh()
        changed, table.repainted = table.repainted, False
        if not table.used:
            self._materials, self._runs, self._draws = {}, [], []
            return self._draws
        rearranged, table.rearranged = table.rearranged, False
        if rearranged:
            self._arrange()
        forward = FORWARD if camera is None else camera.transform.forward
        masks = [world.layers.bits(each.culling_mask) for each in self._scene.cameras]
        view = tuple(forward), masks, camera and camera._grid
        turned, self._view = view != self._view, view
        since, self._synced = self._synced, world.table.sync()
        moved = rearranged or turned or (since != self._synced and world.table.changed(self._entities, since).any())
        if moved:
            changed |= self._place(forward) or turned
        frames = table.frame_rows(self._sorted)
        if changed or not np.array_equal(frames, self._frames):
            self._paint(frames, masks)
        elif not moved:
            return self._draws
        eye = ZERO if camera is None else camera.transform.world_position
        self._draws = self._record(eye, forward, camera._grid.pixels_per_metre if camera and camera._grid else 0)
        return self._draws

    def _arrange(self) -> None:
        table = self._table
        rows = table.entities[: table.count].nonzero()[0]
        keys = self._app.world.table.ids(table.entities.take(rows)), table.orders[rows], table.sorting_layers[rows]
        rows = self._rows = rows.take(np.lexsort(keys))
        self._entities, self._sorting_layers = table.entities.take(rows), table.sorting_layers.take(rows)
        by_height = table.by_height.take(rows)
        self._by_height = by_height if by_height.any() else None

    def _place(self, forward: vec3) -> bool:
        """Sort them, and give the shader their matrices. Returns whether the order changed."""
        matrices = self._app.world.table.world_matrices(self._entities).transpose(0, 2, 1)
        positions = np.ascontiguousarray(matrices[:, 3, :3].T)
        heights = None if self._by_height is None else np.where(self._by_height, positions[1], np.float32(np.inf))
        order = runs.sort(self._sorting_layers, np.einsum("i,in->n", np.array(forward), positions), heights)
        self._poses.update(matrices if order is None else matrices.take(order, 0))
        starts = [start for start, _ in runs.stretches(self._sorting_layers)]
        lows, highs = (reduce.reduceat(positions, starts, 1).T.tolist() for reduce in (np.fmin, np.fmax))
        self._boxes = {
            self._sorting_layers.item(start): (vec3(*low), vec3(*high))
            for start, low, high in zip(starts, lows, highs, strict=True)
        }
        matrices[:, 3] = 0
        self._stretch = float(max(np.fmax.reduce(matrices, None), -np.fmin.reduce(matrices, None)))
        before, self._sorted = self._sorted, self._rows if order is None else self._rows.take(order)
        return before is not self._sorted and not np.array_equal(before, self._sorted)

    def _paint(self, frames: Rows, masks: list[int]) -> None:
        """Give the shader each one's picture, and cut them into runs."""
        table, rows, self._frames = self._table, self._sorted, frames
        shapes, scales = table.frames.shapes.take(frames, 0), table.scales.take(rows, 0)
        pictures = np.empty((4, len(rows), 4), np.float32)  # Laid out as in sprites.vert.
        np.multiply(shapes[:, :4].T, np.tile(scales.T, (2, 1)), out=pictures[0].T)
        pictures[1], pictures[2], pictures[3] = shapes[:, 4:], table.tints.take(rows, 0), 0
        pictures[3, :, 1] = table.entities.take(rows)
        self._reach = 4 * float(np.abs(pictures[0]).max())

        # Layers that every camera treats alike, such as those that only physics tells apart, are drawn as one.
        layers, alike = table.layers.take(rows), dict[tuple[int, ...], int]()
        stand_ins = np.zeros(32, np.intp)
        for layer in np.bincount(layers).nonzero()[0].tolist():
            stand_ins[layer] = alike.setdefault(tuple(mask >> layer & 1 for mask in masks) or (layer,), layer)
        groups, sheets = self._sorting_layers * 32 + stand_ins.take(layers), table.frames.sheets.take(frames)
        spare, self._materials, self._runs = self._materials, {}, []
        numbers: dict[int, int] = {}  # By sorting layer: how many runs it has.
        for start, end in runs.stretches(groups):
            sorting_layer, layer = divmod(groups.item(start), 32)
            for run in runs.by_sheets(sheets, start, end):
                if len(run.sheets) > 1:
                    pictures[3, run.start : run.end, 0] = np.searchsorted(run.sheets, sheets[run.start : run.end])
                number = numbers[sorting_layer] = numbers.get(sorting_layer, 0) + 1
                textures = tuple(table.frames.textures[sheet] for sheet in run.sheets)
                material = self._material(spare.get((sorting_layer, number)), textures, sorting_layer)
                self._materials[sorting_layer, number] = material, textures
                self._runs.append((run, sorting_layer, layer, material))
        self._pictures.update(pictures)

    def _material(
        self, spare: tuple[Material, tuple[Sheet, ...]] | None, textures: tuple[Sheet, ...], sorting_layer: int
    ) -> Material:
        if spare is not None and spare[1] == textures:
            return spare[0]
        slots = 1 << (len(textures) - 1).bit_length()
        shader = _shader(slots, mipmaps=any(each.mipmaps or each.filter != each.min_filter for each in textures))
        if spare is not None and spare[0].shader is shader:
            material = spare[0]
        else:
            buffers = {"Poses": self._poses, "Pictures": self._pictures}
            material = Material(
                shader, buffers, alpha_mode="blend", double_sided=True, order=sorting_layer, name="Sprites"
            )
        for slot in range(slots):
            material[f"ancon_premultiplied_{slot}"] = textures[slot % len(textures)]
        return material

    def _record(self, eye: vec3, forward: vec3, pixels_per_metre: float) -> list[MeshDraw]:
        """The renderer orders a sorting layer's runs by their boxes, so each is a little nearer than the last."""
        draws, margin, nearer, last = [], self._reach * self._stretch, 0.0, None
        for run, sorting_layer, layer, material in self._runs:
            low, high = self._boxes[sorting_layer]
            step = _NUDGE * (1 + max(map(abs, (*low, *high, *eye))))
            nearer, last = step + (nearer if sorting_layer == last else 0), sorting_layer
            x, y, z = (low + high) / 2 - forward * nearer
            wide, tall, deep = high - low + 2 * (margin + nearer)
            box: Floats = np.array([[(wide, 0, 0, x), (0, tall, 0, y), (0, 0, deep, z), (0, 0, 0, 1)]], np.float32)
            count = run.end - run.start
            tint: Floats = np.array((run.start, count, len(self._sorted), pixels_per_metre), np.float32)
            draws.append(MeshDraw(numbered_quads(_rounded_up(count)), material, box, tint, layer, False, False))
        return draws


def _rounded_up(count: int) -> int:
    """Round up to one of four sizes in each doubling, so that a count that varies needs few meshes and wastes few
    quads.
    """
    step = max(1 << count.bit_length() >> 3, 64)
    return -(-count // step) * step
