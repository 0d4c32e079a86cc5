"""Layout for all canvases in one pass. It does only the work that the changes since the last pass require."""

from collections.abc import Iterable
from operator import attrgetter

from ancon_ui._tree import placing
from ancon_ui._tree.drawing import ONLY_TEXT, Drawing
from ancon_ui._tree.node import Node
from ancon_ui._tree.world import WorldCanvases
from ancon_ui._values import Box

_DEPTH = attrgetter("depth")


class Layout:
    """Its sets of nodes are dictionaries, so that the work is done in the same order in every run."""

    def __init__(self, drawing: Drawing, world: WorldCanvases) -> None:
        self.changed: dict[Node, None] = {}  # Nodes whose content changed.
        self.moved: dict[Node, None] = {}  # Nodes whose `RectTransform` changed.
        self._drawing, self._world = drawing, world
        # Nodes in a group that were rotated, scaled or faded within the same box.
        self._restyled: dict[Node, None] = {}
        self._unarranged: dict[Node, None] = {}
        self._lagging: dict[Node, None] = {}  # Scroll views whose far off-screen children have not been repositioned.
        self._every = False

    def content_changed(self, node: Node) -> None:
        if node._measurements or node.group or node.scroller:
            self.changed[node] = None
        else:  # No size depends on it.
            self._drawing.unpainted[node] = node.surface.found = None

    def text_changed(self, node: Node) -> None:
        """As `content_changed`, when that is only the string of its label."""
        if node._measurements or node.group or node.scroller:
            self.changed[node] = None
        else:
            self._drawing.unpainted.setdefault(node, ONLY_TEXT)

    def rect_changed(self, node: Node) -> None:
        if node.read_size() or node.parked or not (node.parent and node.parent.group):
            self.moved[node] = None
        else:
            self._restyled[node] = None

    def scrolled(self, node: Node) -> None:
        self._unarranged[node] = self._drawing.unpainted[node] = None

    def forget(self, node: Node) -> None:
        for nodes in (self.changed, self.moved, self._restyled, self._unarranged, self._lagging):
            nodes.pop(node, None)
        if node.parent is None:
            self._world.moved.pop(node.surface, None)

    def run(self, *, every: bool) -> None:
        """Lay out what changed. With `every`, also nodes far outside their scroll view, for a caller that needs their
        boxes.
        """
        self._every = every
        if every:
            self._unarranged |= self._lagging
            self._lagging.clear()
        if self.changed or self.moved or self._restyled or self._unarranged:
            self._remeasure()
            self._rearrange()

    def _remeasure(self) -> None:
        """From the leaves up, and only as far as sizes change."""
        changed = self.changed
        for node in self.moved:
            if (parent := _arranger(node)) and not node.gone:
                changed[parent] = None
        while changed:
            deepest = max(map(_DEPTH, changed))
            for node in [node for node in changed if node.depth == deepest]:
                if not node.gone:
                    self._drawing.unpainted[node] = node.surface.found = None
                    if node.group or node.scroller:
                        self._unarranged[node] = node.content = None
                    if node.remeasure():
                        self.moved[node] = None
                        if parent := _arranger(node):
                            changed[parent] = None
                del changed[node]

    def _rearrange(self) -> None:
        """From the top down, and only as far as boxes change."""
        moved, restyled, unarranged = self.moved, self._restyled, self._unarranged
        for node in sorted(moved | restyled | unarranged, key=_DEPTH):
            if not node.gone:
                parent = node.parent
                if node in moved and not _arranger(node):
                    box = placing.anchored(node, parent.width, parent.height) if parent else (0, 0, *node.surface.size)
                    self.place(node, box)
                elif node in restyled and node.box and not node.parked:
                    self.place(node, node.box)
                if node in unarranged:
                    self._arrange(node)
            moved.pop(node, None)
            restyled.pop(node, None)
            unarranged.pop(node, None)

    def place(self, node: Node, box: Box) -> None:
        paint_size, hidden, surface, drawing = node.paint_size, node.hidden, node.surface, self._drawing
        if placing.place(node, box):
            drawing.unpacked[node] = surface.found = None
            if node.hidden != hidden:
                drawing.restructure(surface)
            if node.paint_size != paint_size or node.scroller:
                drawing.unpainted[node] = None
            if node.children or node.scroller:
                self._unarranged[node] = None
            if not surface.is_overlay:
                self._world.moved[surface] = None
        self.moved.pop(node, None)

    def _arrange(self, top: Node) -> None:
        stack = [top]
        while stack:
            node = stack.pop()
            if node.scroller is None:
                boxes: Iterable[tuple[Node, Box]] = zip(node.children, placing.child_boxes(node), strict=True)
            else:
                boxes = list(placing.scrolled_boxes(node, node.scroller, every=self._every))
                if not self._every:
                    self._lagging[node] = None
            for child, box in boxes:
                self.place(child, box)
                if child in self._unarranged:
                    stack.append(child)
            self._unarranged.pop(node, None)


def _arranger(node: Node) -> Node | None:
    """The node's parent, if that lays out its children as a group."""
    parent = node.parent
    return parent if parent and (parent.group or parent.scroller) else None
