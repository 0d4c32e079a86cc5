"""An app's canvases, and the node of each entity on them."""

import logging
from typing import TYPE_CHECKING

from ancon import App, Entity, StateError
from ancon_scene import Draw
from ancon_ui._desktop import Desktop
from ancon_ui._library import Library
from ancon_ui._paint.painter import Supplies
from ancon_ui._text.atlas import Atlas, AtlasFullError
from ancon_ui._text.typesetter import Typesetter
from ancon_ui._tree.node import Node
from ancon_ui._tree.surface import Surface

if TYPE_CHECKING:
    from ancon_ui._components.canvas import Canvas

_log = logging.getLogger("ancon.ui")
MAX_DEPTH = 64  # Of elements below a canvas. Measuring recurses, at up to nine of Python's 1,000 calls a level.


class Tree:
    """Components report here, which is cheap. The work waits for `lay_out` and `draw`."""

    plugin = "ui"

    def __init__(self, app: App, desktop: Desktop) -> None:
        self.desktop = desktop
        library = Library(app.assets)
        self.supplies = Supplies(library, Typesetter(library, app.time), Atlas())
        self.surfaces: list[Surface] = []  # Bottom first.
        self.nodes: dict[Entity, Node] = {}
        self._draw = app[Draw]
        self._strays: dict[Entity, None] = {}  # Elements that had no place when they came.
        self._dropped: list[Node] = []  # Taken apart later, since a layout may be going through them.
        self._too_deep: str | None = None  # The name of one that the layout in progress has left out.
        self._busy = False

    # What components report

    def show(self, canvas: "Canvas") -> None:
        self.rehome(canvas.entity)
        surface = Surface(canvas, self)
        self.nodes[canvas.entity] = surface.root
        self.surfaces.append(surface)
        self.sort()

    def hide(self, canvas: "Canvas") -> None:
        root = self.nodes[canvas.entity]
        self.surfaces.remove(root.surface)
        self._drop(root)

    def sort(self) -> None:
        self.surfaces.sort(key=lambda surface: surface.canvas.order)

    def rehome(self, entity: Entity) -> None:
        """It came, went, or has another parent."""
        node = self.nodes.get(entity)
        if node is not None and node.parent is None:
            node.surface.stale.add(node)
            return
        if node is not None and node.parent is not None:
            node.surface.stale.add(node.parent)
            self._drop(node)
        if entity.alive:
            parent = entity.parent and self.nodes.get(entity.parent)
            if parent:
                parent.surface.stale.add(parent)
            else:
                self._strays[entity] = None

    def restock(self, entity: Entity) -> None:
        """One of its elements came or went."""
        if node := self.nodes.get(entity):
            node.surface.stale.add(node)

    # The frame

    def lay_out(self, *, every: bool = False) -> None:
        if self._dropped and not self._busy:
            self._take_apart()
        if self.surfaces and not self._busy:  # An element may read a place while it is measured or painted.
            self._busy = True
            try:
                for surface in tuple(self.surfaces):
                    surface.lay_out(every=every)
            finally:
                self._busy = False
            name, self._too_deep = self._too_deep, None
            if name is not None:
                raise StateError(
                    f"{name!r} is not drawn, since elements may nest only {MAX_DEPTH} deep below a canvas. "
                    "Give it a parent nearer the canvas."
                )

    def draw(self, dt: float) -> None:
        if self._strays:
            self._warn_of_strays()
        if not self.surfaces:
            return
        self.lay_out()
        try:
            self._paint()
        except AtlasFullError:  # Most of it is text that has gone.
            self.supplies.atlas.clear()
            for surface in self.surfaces:
                surface.repaint()
            self._paint()
        self.supplies.atlas.flush()
        for surface in self.surfaces:
            canvas = surface.canvas
            for mesh, material, span in surface.spans():
                if surface.is_overlay:
                    self._draw.overlay(mesh, material, span=span, order=canvas.order)
                else:
                    layer, matrix = canvas.entity.layer, canvas._matrix()
                    self._draw.mesh(mesh, material, matrix, layer=layer, cast_shadows=False, receive_shadows=False)

    def modal(self) -> Surface | None:
        """The topmost modal overlay that shows."""
        modal = next((each for each in reversed(self.surfaces) if each.canvas.modal and each.is_overlay), None)
        return modal if modal and self.desktop.shows_overlays else None

    def is_under_modal(self, surface: Surface) -> bool:
        modal = self.modal()
        return modal is not None and not (surface.is_overlay and surface in self.surfaces[self.surfaces.index(modal) :])

    def placed(self, entity: Entity) -> Node | None:
        """Its node, with the layout brought up to date."""
        self.lay_out(every=True)
        return self.nodes.get(entity)

    def read(self, node: Node) -> list[Node]:
        """Bring a node's components and children into line with its entity's. Returns the children to read next."""
        from ancon_ui._components.canvas import Canvas  # These import this module.
        from ancon_ui._components.drawable import Element
        from ancon_ui._components.rect import RectTransform

        arranged = node.group, node.scroller
        node.rect, node.drawables = node.entity.get(RectTransform), []
        node.group = node.scroller = node.widget = None
        for element in node.entity.get_all(Element):
            if element.enabled:
                element._join(node)
        node.children, new = [], []
        for entity in node.entity.children:
            child = self.nodes.get(entity)
            if child is None:
                rect = entity.get(RectTransform)
                if rect is None or not (rect.enabled and entity.active) or entity.has(Canvas):
                    continue
                if node.depth == MAX_DEPTH:
                    self._too_deep = entity.name
                    continue
                child = self.nodes[entity] = Node(entity, node.surface, node)
                new.append(child)
            if child.parent is node:
                node.children.append(child)
        if arranged != (node.group, node.scroller):
            node.surface.moved.update(node.children)
            for child in node.children:
                child.parked = False
        return new

    def _paint(self) -> None:
        self._busy = True
        try:
            for surface in tuple(self.surfaces):
                surface.paint()
        finally:
            self._busy = False

    def _drop(self, top: Node) -> None:
        for node in top.subtree():
            if not node.gone:
                node.gone = True
                del self.nodes[node.entity]
                self._dropped.append(node)

    def _take_apart(self) -> None:
        """Break their cycles, so that a closed menu's meshes need not wait for a full collection."""
        dropped, self._dropped = self._dropped, []
        for node in dropped:
            node.children, node.layout = [], None
            if node.parent is None:
                node.surface.release()

    def _warn_of_strays(self) -> None:
        from ancon_ui._components.canvas import Canvas
        from ancon_ui._components.rect import RectTransform

        strays, self._strays = self._strays, {}
        for entity in strays:
            if entity.alive and entity.active_in_hierarchy and entity.has(RectTransform) and not entity.has(Canvas):
                parent = entity.parent
                if parent is None or not (parent.has(RectTransform) or parent.has(Canvas)):
                    _log.warning("%r is not drawn. Give it a parent that has a Canvas or a RectTransform.", entity.name)
