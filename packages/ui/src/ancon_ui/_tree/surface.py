"""A running canvas. It does only the work that the changes since the last frame demand."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ancon import vec2
from ancon_ui._paint.album import Album
from ancon_ui._paint.painter import Painter
from ancon_ui._paint.sheet import Span
from ancon_ui._tree import placing
from ancon_ui._tree.node import Node
from ancon_ui._values import Box

if TYPE_CHECKING:
    from ancon_ui._components.canvas import Canvas
    from ancon_ui._tree.tree import Tree

_WORLD_DENSITY = 2.0  # Glyph texels in a unit. How near the eye will come is not known.


class Surface:
    def __init__(self, canvas: "Canvas", tree: "Tree") -> None:
        self.canvas, self.is_overlay = canvas, canvas.space == "overlay"
        self.size = (0.0, 0.0)
        self.scale = self.density = 1.0  # The window's pixels in a unit, and real pixels.
        self.root = Node(canvas.entity, self, None)
        self.nodes = [self.root]  # In drawing order.
        self.stale = {self.root}  # Their components or their children are not what they were.
        self.changed: set[Node] = set()  # Their content.
        self.moved: set[Node] = set()  # Their `RectTransform`s.
        self._tree = tree
        self._album = Album(tree.supplies.atlas.texture, in_world=not self.is_overlay)
        self._fitted: object = None
        self._unarranged: set[Node] = set()
        self._unpainted: set[Node] = set()
        self._unbatched: set[Node] = set()
        self._lagging: set[Node] = set()  # Scroll views whose far children have not been moved along.
        self._reordered, self._every = True, False
        self._found: tuple[tuple[float, float], Node | None] | None = None

    def refresh(self) -> None:
        """The canvas's own settings changed."""
        self._fitted = None
        self.changed.update(self.root.subtree())
        self.moved.update(self.changed)

    def release(self) -> None:
        """Its canvas no longer shows. Let go of every node, each of which refers back to it."""
        del self.root
        self.nodes, self._found = [], None
        waiting = self.stale, self.changed, self.moved, self._unarranged, self._unpainted, self._unbatched
        for nodes in (*waiting, self._lagging):
            nodes.clear()

    def repaint(self) -> None:
        self._unpainted.update(self.nodes)

    def scroll(self, node: Node) -> None:
        self._unarranged.add(node)
        self._unpainted.add(node)

    def lay_out(self, *, every: bool = False) -> None:
        """With `every`, also what lies far outside its scroll view, for a caller that wants its place."""
        self._fit()
        self._every = every
        if every:
            self._unarranged.update(self._lagging)
            self._lagging.clear()
        if self.stale or self.changed or self.moved or self._unarranged:
            self._found = None
            self._restructure()
            self._remeasure()
            self._rearrange()

    def paint(self) -> None:
        """Those that are out of sight wait until they come into it."""
        theme, supplies = self.canvas.theme, self._tree.supplies
        # In a set's order, glyphs would lie elsewhere in the atlas in each run, and their pixels would round otherwise.
        for node in sorted(self._unpainted, key=lambda node: node.entity.row if node.entity.alive else 0):
            if node.hidden:
                node.strokes, node.easel = [], (0, 0, -1, 1, False)
            elif not node.gone:
                width, height, layout_width, density, snaps = node.easel
                painter = Painter(supplies, theme, vec2(width, height), layout_width, density, snaps=snaps)
                for drawable in node.drawables:
                    drawable._paint(painter)
                node.strokes = painter._quads.strokes()
                self._unbatched.add(node)
            self._unpainted.discard(node)

    def spans(self) -> list[Span]:
        """Called once a frame, after `paint`."""
        if self._reordered:
            self._album.rebuild(self.nodes, self.scale)
        else:
            self._album.update(self.nodes, self.scale, [node.index for node in self._unbatched])
        self._reordered = False
        self._unbatched.clear()
        return self._album.spans

    def node_at(self, x: float, y: float) -> Node | None:
        """The topmost that stops a pointer there."""
        if self._found is None or self._found[0] != (x, y):
            self._found = (x, y), next(self._blockers(x, y), None)
        return self._found[1]

    def _blockers(self, x: float, y: float) -> Iterator[Node]:
        for node in reversed(self.nodes):
            left, top, right, bottom = node.bounds
            within = left <= x < right and top <= y < bottom and not node.hidden
            if within and any(part.blocks_pointer for part in node.drawables) and node.contains(x, y):
                yield node

    def _fit(self) -> None:
        desktop = self._tree.desktop
        window = (desktop.size, desktop.density, desktop.scale) if self.is_overlay else ()
        if window != self._fitted:
            self._fitted, self._reordered = window, True
            self.size, self.scale = self.canvas._fit(desktop)
            self.density = self.scale * desktop.density if self.is_overlay else _WORLD_DENSITY
            self.moved.add(self.root)

    def _restructure(self) -> None:
        if self.stale:
            while self.stale:
                node = self.stale.pop()
                if not node.gone:
                    self.stale.update(self._tree.read(node))
                    self.changed.add(node)
                    self.moved.add(node)
            self.nodes, self._reordered = list(self.root.subtree()), True
            self._lagging = {node for node in self._lagging if not node.gone}
            for index, node in enumerate(self.nodes):
                node.index = index

    def _remeasure(self) -> None:
        """From the leaves up, and only as far as sizes change."""
        self.changed.update(parent for node in self.moved if (parent := _arranger(node)) and not node.gone)
        while self.changed:
            deepest = max(node.depth for node in self.changed)
            for node in [node for node in self.changed if node.depth == deepest]:
                if not node.gone:
                    self._unpainted.add(node)
                    if node.group or node.scroller:
                        node.layout = None
                        self._unarranged.add(node)
                    if node.remeasure():
                        self.moved.add(node)
                        self.changed.update(filter(None, [_arranger(node)]))
                self.changed.discard(node)

    def _rearrange(self) -> None:
        """From the top down, and only as far as boxes change."""
        for node in sorted(self.moved | self._unarranged, key=lambda node: node.depth):
            parent = node.parent
            if not node.gone and node in self.moved and not _arranger(node):
                box = placing.anchored(node, parent.width, parent.height) if parent else (0, 0, *self.size)
                self._place(node, box)
            if not node.gone and node in self._unarranged:
                self._arrange(node)
            self.moved.discard(node)
            self._unarranged.discard(node)

    def _place(self, node: Node, box: Box) -> None:
        easel = node.easel
        if placing.place(node, box):
            self._unbatched.add(node)
            if node.easel != easel or node.scroller:
                self._unpainted.add(node)
            if node.children or node.scroller:
                self._unarranged.add(node)
        self.moved.discard(node)

    def _arrange(self, top: Node) -> None:
        stack = [top]
        while stack:
            node = stack.pop()
            if node.scroller is None:
                boxes: Iterator[tuple[Node, Box]] = zip(node.children, placing.child_boxes(node), strict=True)
            else:
                boxes = placing.scrolled_boxes(node, node.scroller, every=self._every)
                if not self._every:
                    self._lagging.add(node)
            for child, box in boxes:
                self._place(child, box)
                if child in self._unarranged:
                    stack.append(child)
            self._unarranged.discard(node)


def _arranger(node: Node) -> Node | None:
    """Its parent, if that lays its children out together."""
    parent = node.parent
    return parent if parent and (parent.group or parent.scroller) else None
