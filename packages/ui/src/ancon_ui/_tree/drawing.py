"""From nodes that changed to draws, for all canvases in one pass."""

import math
from collections.abc import Iterable

from ancon import vec2
from ancon_scene import Draw
from ancon_ui._paint import overlay
from ancon_ui._paint.batch import NOTHING, QuadBatch, batched
from ancon_ui._paint.materials import QuadMaterials
from ancon_ui._paint.painter import Painter, PaintResources
from ancon_ui._text.atlas import AtlasFullError
from ancon_ui._tree.node import NOT_PAINTED, Node
from ancon_ui._tree.surface import CanvasState
from ancon_ui._tree.world import WorldCanvases

ONLY_TEXT = True


class Drawing:
    def __init__(self, resources: PaintResources, materials: QuadMaterials, world: WorldCanvases) -> None:
        self.unpainted: dict[Node, bool | None] = {}  # With `ONLY_TEXT`, until any other change writes None over it.
        self.unpacked: dict[Node, None] = {}  # Nodes whose records in their batches are out of date.
        self._supplies, self._materials, self._world = resources, materials, world
        self._unbatched: dict[CanvasState, None] = {}
        self._overlays: dict[CanvasState, overlay.Overlay] = {}

    def restructure(self, surface: CanvasState) -> None:
        """Record that the canvas's visible nodes, or their order, have changed."""
        surface.forget_visible()
        self._unbatched[surface] = None

    def forget(self, node: Node) -> None:
        self.unpainted.pop(node, None)
        self.unpacked.pop(node, None)
        if node.parent is None:
            self._unbatched.pop(node.surface, None)
            self._overlays.pop(node.surface, None)

    def paint(self, nodes: Iterable[Node]) -> None:
        """Paint what changed. `nodes` lists every node, in case the atlas must be rebuilt."""
        try:
            self._paint()
        except AtlasFullError:  # Most of a full atlas is text that is no longer shown.
            self._supplies.atlas.clear()
            self._supplies.pens.clear()
            self.unpainted |= dict.fromkeys(nodes)
            self._paint()
        self._supplies.atlas.flush()

    def draw(self, draw: Draw, overlays: list[CanvasState]) -> None:
        if self.unpacked:
            self._repack()
        if self._unbatched:
            self._rebatch()
        for surface in overlays:
            if surface in self._overlays:
                self._overlays[surface].draw(draw, surface.rank[0])
        self._world.draw(draw)

    def _paint(self) -> None:
        """Paint the visible nodes; hidden ones wait until they show. A node that refreshes itself waits for the next
        frame.
        """
        waiting, self.unpainted = self.unpainted, {}
        for done, (node, only_text) in enumerate(waiting.items()):
            try:
                if node.hidden:
                    node.runs, node.paint_size = NOTHING, NOT_PAINTED
                elif node.gone or (only_text and self._letter(node)):
                    continue
                elif node.drawables or node.runs.data:
                    self._paint_one(node)
            except BaseException:
                self.unpainted |= dict.fromkeys(list(waiting)[done:])
                raise

    def _letter(self, node: Node) -> bool:
        """Replace its label's quads, if that leaves the rest as it is. Returns whether it did."""
        label = node.runs.label
        last: object = node.drawables[-1] if node.drawables else None
        if label is None or label.has_pictures or label.owner is not last:
            return False
        label.letter(node.runs)
        self.unpacked[node] = None
        return True

    def _paint_one(self, node: Node) -> None:
        width, height, layout_width, density, snaps = node.paint_size
        painter = Painter(self._supplies, node.surface.theme, vec2(width, height), layout_width, density, snaps=snaps)
        before, runs = node.runs, painter._runs
        painter._last_label = before.label
        before.fill = before.label = None  # Changes made during painting must not be patched into the old runs.
        for drawable in node.drawables:
            try:
                drawable.paint(painter)
            except Exception as error:
                error.add_note(f"Raised in {type(drawable).__name__}.paint on the entity {node.entity.name!r}.")
                raise
        node.runs, self.unpacked[node] = runs, None
        if runs.pictures != before.pictures or runs.has_extras != before.has_extras:
            self._unbatched[node.surface] = None

    def _repack(self) -> None:
        touched: dict[QuadBatch, CanvasState] = {}
        for node in self.unpacked:
            batch, surface = node.batch, node.surface
            if node.hidden or node.gone or surface in self._unbatched:
                continue
            if batch is not None:
                batch.parts[node.part], touched[batch] = batch.records(node), surface
            elif node.runs.data:
                self._unbatched[surface] = None
        self.unpacked.clear()
        for batch, surface in touched.items():
            if not (self._overlays[surface] if surface.is_overlay else self._world).update(batch):
                self._unbatched[surface] = None

    def _rebatch(self) -> None:
        for surface in self._unbatched:
            if surface.root.gone:
                continue
            if surface.is_overlay:
                if surface not in self._overlays:
                    self._overlays[surface] = overlay.Overlay(self._materials)
                self._overlays[surface].replace(batched(surface.visible(), overlay.MAX_BATCH_BYTES))
            else:
                self._world.replace(surface, batched(surface.visible(), math.inf))
        self._unbatched.clear()
