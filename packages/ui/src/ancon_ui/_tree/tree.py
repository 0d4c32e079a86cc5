"""An app's canvases, and the node of each entity on them."""

import logging
from itertools import chain, count
from typing import TYPE_CHECKING, NamedTuple

from ancon import App, Entity, StateError
from ancon_scene import Draw
from ancon_ui._desktop import Desktop
from ancon_ui._library import AssetCache
from ancon_ui._paint.lettering import Pens
from ancon_ui._paint.materials import QuadMaterials
from ancon_ui._paint.painter import PaintResources
from ancon_ui._text.atlas import GlyphAtlas
from ancon_ui._text.typesetter import Typesetter
from ancon_ui._tree.drawing import Drawing
from ancon_ui._tree.layout import Layout
from ancon_ui._tree.node import Node
from ancon_ui._tree.surface import CanvasState
from ancon_ui._tree.world import WorldCanvases

if TYPE_CHECKING:
    from ancon_ui._components.canvas import Canvas
    from ancon_ui._components.drawable import Element
    from ancon_ui._components.rect import RectTransform
    from ancon_ui._tree.popup import Popup
    from ancon_ui._widgets.list_view import ListView

_log = logging.getLogger("ancon.ui")
# The deepest nesting below a canvas. Measuring recurses, using up to nine of Python's 1,000 stack frames a level.
MAX_DEPTH = 64


class ComponentClasses(NamedTuple):
    """The component classes that a tree looks for. They import the tree, so it cannot import them."""

    canvas: type["Canvas"]
    rect: type["RectTransform"]
    element: type["Element"]


class UiTree:
    """Components report changes here, which is cheap. The work is deferred to `lay_out` and `draw`."""

    plugin = "ui"

    def __init__(self, app: App, desktop: Desktop, kinds: ComponentClasses) -> None:
        self.desktop = desktop
        library, atlas = AssetCache(app.assets), GlyphAtlas()
        materials = QuadMaterials(atlas.texture)
        self.resources = PaintResources(library, Typesetter(library, app.time), atlas, Pens(atlas))
        self.overlays: list[CanvasState] = []  # Bottom first.
        self.world = WorldCanvases(app.world.table, materials)
        self.nodes: dict[Entity, Node] = {}
        self.popups: dict[Popup, None] = {}
        self.lists: dict[int, ListView] = {}  # By their ids.
        self.covered: set[Entity] = set()  # Menus that have another above them.
        self.uncovered: set[Entity] = set()  # The top menus, which may be nested inside covered ones.
        self.drawing = Drawing(self.resources, materials, self.world)
        self.layout = Layout(self.drawing, self.world)
        self._draw, self._kinds, self._serials = app[Draw], kinds, count()
        self._window: object = None  # What the overlays were last fitted to.
        self._stale: dict[Node, None] = {}  # Nodes whose components or children have changed.
        self._orphans: dict[Entity, None] = {}  # Elements that were under no canvas when they were enabled.
        self._dropped: list[Node] = []  # Disposed of later, since a layout may be iterating over them.
        self._too_deep: str | None = None  # The name of an element that the current layout skipped for being too deep.
        self._busy = False

    # What components report

    def show(self, canvas: "Canvas") -> None:
        self.hierarchy_changed(canvas.entity)
        surface = CanvasState(canvas, next(self._serials))
        self.nodes[canvas.entity], self._stale[surface.root] = surface.root, None
        if surface.is_overlay:
            self.overlays.append(surface)
        else:
            self.world.add(surface)
        self.refresh(surface)

    def hide(self, canvas: "Canvas") -> None:
        root = self.nodes[canvas.entity]
        if root.surface.is_overlay:
            self.overlays.remove(root.surface)
        else:
            self.world.remove(root.surface)
        self._drop(root)

    def refresh(self, surface: CanvasState) -> None:
        """Its canvas's own settings changed."""
        surface.fit(self.desktop)
        if surface.is_overlay:
            self.overlays.sort(key=lambda each: each.rank[0])
            self._window = None
        else:
            self.world.fit(surface)
        self.drawing.restructure(surface)
        for node in surface.root.subtree():
            self.layout.changed[node] = self.layout.moved[node] = None

    def hierarchy_changed(self, entity: Entity) -> None:
        """Record that an element was added, removed or reparented."""
        node = self.nodes.get(entity)
        if node is not None:
            self._stale[node.parent or node] = None
            if node.parent is None:
                return
            self._drop(node)
        if entity.alive:
            parent = entity.parent and self.nodes.get(entity.parent)
            if parent:
                self._stale[parent] = None
            else:
                self._orphans[entity] = None

    def components_changed(self, entity: Entity) -> None:
        """Record that one of an entity's UI components was added or removed."""
        if node := self.nodes.get(entity):
            self._stale[node] = None

    # The frame

    def lay_out(self, *, every: bool = False) -> None:
        if self._busy:  # An element may read a place while it is measured or painted.
            return
        if self._dropped:
            self._dispose_dropped()
        if self.overlays:
            self._fit_window()
        self._busy = True
        try:
            while self._stale:
                self._read(self._stale.popitem()[0])
            self.layout.run(every=every)
        finally:
            self._busy = False
        if self._too_deep is not None:
            name, self._too_deep = self._too_deep, None
            raise StateError(
                f"{name!r} is not drawn, since elements may nest only {MAX_DEPTH} deep below a canvas. "
                "Give it a parent nearer the canvas."
            )

    def draw(self, dt: float) -> None:
        if not self.nodes:
            return
        self.lay_out()
        for popup in list(self.popups):
            popup.follow()
        if self.drawing.unpainted:
            self._busy = True
            try:
                self.drawing.paint(chain(self.nodes.values(), *(popup.nodes for popup in self.popups)))
            finally:
                self._busy = False
        self.drawing.draw(self._draw, self.overlays)

    def fill_lists(self) -> None:
        for view in list(self.lists.values()):
            if id(view) in self.lists:  # An earlier one's callback may have ended it.
                view._fill()
                self.lay_out()

    def is_covered(self, node: Node) -> bool:
        """Whether it is in a menu that another has opened over."""
        for each in node.lineage() if self.covered else ():
            if each.entity in self.uncovered or each.entity in self.covered:
                return each.entity in self.covered
        return False

    def modal(self) -> CanvasState | None:
        """The topmost modal overlay that shows."""
        for surface in reversed(self.overlays):
            if surface.canvas.modal:
                return surface if self.desktop.shows_overlays else None
        return None

    def is_under_modal(self, surface: CanvasState) -> bool:
        modal = self.modal()
        return modal is not None and surface not in self.overlays[self.overlays.index(modal) :]

    def placed(self, entity: Entity) -> Node | None:
        """Its node, with the layout brought up to date."""
        self.lay_out(every=True)
        return self.nodes.get(entity)

    def warn_of_orphans(self) -> None:
        if not self._orphans:
            return
        strays, self._orphans, (canvas, rect, _) = self._orphans, {}, self._kinds
        for entity in strays:
            if entity.alive and entity.active_in_hierarchy and entity.has(rect) and not entity.has(canvas):
                parent = entity.parent
                if parent is None or not (parent.has(rect) or parent.has(canvas)):
                    _log.warning("%r is not drawn. Give it a parent that has a Canvas or a RectTransform.", entity.name)

    def _fit_window(self) -> None:
        desktop = self.desktop
        if (window := desktop.metrics) != self._window:
            self._window = window
            for surface in self.overlays:
                surface.fit(desktop)
                self.layout.moved[surface.root] = None

    def _read(self, node: Node) -> None:
        """Update a node's components and children from its entity's."""
        if node.gone:
            return
        arranged = node.group, node.scroller
        node.rect, node.drawables = node.entity.get(self._kinds.rect), []
        node.group = node.scroller = node.widget = node.tooltip = node.drag_source = node.drop_target = None
        for element in node.entity.get_all(self._kinds.element):
            if element.enabled:
                element._join(node)
        node.read_size()
        nodes = self.nodes
        found = [nodes.get(entity) or self._adopt(entity, node) for entity in node.entity.children]
        node.set_children([child for child in found if child and child.parent is node])
        if arranged != (node.group, node.scroller):
            for child in node.children:
                self.layout.moved[child], child.parked = None, False
        self.layout.changed[node] = self.layout.moved[node] = node.content = None
        self.drawing.restructure(node.surface)

    def _adopt(self, entity: Entity, parent: Node) -> Node | None:
        rect = entity.get(self._kinds.rect) if entity.active else None
        if rect is None or not rect.enabled or entity.has(self._kinds.canvas):
            return None
        if parent.depth == MAX_DEPTH:
            self._too_deep = entity.name
            return None
        child = self.nodes[entity] = Node(entity, parent.surface, parent)
        self._stale[child] = None
        return child

    def _drop(self, top: Node) -> None:
        for node in top.subtree():
            if not node.gone:
                node.gone = True
                del self.nodes[node.entity]
                self._dropped.append(node)

    def _dispose_dropped(self) -> None:
        """Release the dropped nodes and break their cycles, so that a closed menu's buffers are freed without a
        collection.
        """
        dropped, self._dropped = self._dropped, []
        for popup in [popup for popup in self.popups if popup.owner.gone]:
            popup.close()
        for node in dropped:
            node.set_children([])
            self.layout.forget(node)
            self.drawing.forget(node)
            if node.parent is None:
                node.surface.forget_visible()
                del node.surface.root
