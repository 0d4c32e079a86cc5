"""Popups, which show temporarily over the rest of a canvas."""

from typing import TYPE_CHECKING, Any

from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._values import Box, Point

if TYPE_CHECKING:
    from ancon_ui._tree.tree import UiTree


class Popup:
    """A popup is not an entity, so that no scroll view clips it, and no save or snapshot holds it."""

    blocks_pointer = True

    def __init__(self, tree: "UiTree", owner: Node) -> None:
        self.tree, self.owner, self.surface = tree, owner, owner.surface
        self.nodes: list[Node] = []
        self.node = self.add_node([self])
        tree.popups[self] = None

    @property
    def is_open(self) -> bool:
        return self in self.tree.popups

    def add_node(self, drawables: list[Any], parent: Node | None = None) -> Node:
        node = Node(self.owner.entity, self.surface, parent or self.surface.root)
        node.drawables, node.popup = drawables, self
        self.nodes.append(node)
        self.surface.popups.append(node)
        self.tree.drawing.restructure(self.surface)
        return node

    def follow(self) -> None:
        """Keep up with the element that it belongs to."""
        if self.owner.gone:
            self.close()
        else:
            self.tree.layout.place(self.node, self.box())

    def refresh(self) -> None:
        if self.is_open:
            self.tree.drawing.unpainted[self.node] = None

    def close(self) -> None:
        if self.is_open:
            del self.tree.popups[self]
            for node in self.nodes:
                node.gone, node.popup, node.drawables = True, None, []
                self.surface.popups.remove(node)
                self.tree.drawing.forget(node)
            if self.node.parent and not self.node.parent.gone:
                self.tree.drawing.restructure(self.surface)

    def beside_owner(self, width: float, height: float, gap: float) -> Box:
        """Below it, or above if only that fits; and within the window."""
        left, top, _, bottom = self.owner.outline(self.owner.width, self.owner.height)
        if not self.surface.is_overlay:
            return left, bottom + gap, width, height
        across, down = self.surface.size
        y = top - gap - height if bottom + gap + height > down and top > down - bottom else bottom + gap
        return max(min(left, across - width), 0), max(min(y, down - height), 0), width, height

    def box(self) -> Box:
        raise NotImplementedError

    def paint(self, painter: Painter) -> None:
        theme = painter.theme
        painter.rect(theme.well, radius=theme.radius)
        painter.rect(theme.control, radius=theme.radius, border=theme.text_size / 16)

    # Called by the input system

    def point_at(self, point: Point, *, pressed: bool, down: bool) -> None:
        """A pointer moved or pressed on it. `point` is in its own units."""

    def wheel(self, notches: float) -> None:
        pass

    def nudge(self, across: int, down: int) -> None:
        pass

    def submit(self) -> None:
        pass
