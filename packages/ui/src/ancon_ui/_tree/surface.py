"""A running canvas."""

from typing import TYPE_CHECKING

from ancon_ui._desktop import Desktop
from ancon_ui._paint.batch import QuadBatch
from ancon_ui._tree.node import Node

if TYPE_CHECKING:
    from ancon_ui._components.canvas import Canvas

_WORLD_DENSITY = 2.0  # Glyph texels per unit. It is fixed, since the viewing distance is not known.


class CanvasState:
    def __init__(self, canvas: "Canvas", serial: int) -> None:
        self.canvas, self.is_overlay = canvas, canvas.space == "overlay"
        self.theme = canvas.theme
        self.rank = canvas.order, serial  # Higher is on top.
        self.size = (0.0, 0.0)
        self.scale = self.density = 1.0  # Window pixels per unit, and framebuffer pixels per unit.
        self.root = Node(canvas.entity, self, None)
        self.popups: list[Node] = []  # Drawn after all of the root's.
        self.batches: list[QuadBatch] = []
        self.row = 0  # In `WorldCanvases`.
        self.found: tuple[float, float, Node | None] | None = None  # The cached result of `node_at`.
        self._visible: list[Node] | None = None

    def fit(self, desktop: Desktop) -> None:
        """Update from the window's size and the canvas's settings."""
        canvas = self.canvas
        self.theme, self.rank = canvas.theme, (canvas.order, self.rank[1])
        self.size, self.scale = canvas._fit(desktop)
        self.density = self.scale * desktop.density if self.is_overlay else _WORLD_DENSITY

    def visible(self) -> list[Node]:
        """In drawing order."""
        if self._visible is None:
            self._visible = [node for node in self.root.subtree() + self.popups if not node.hidden]
        return self._visible

    def forget_visible(self) -> None:
        self._visible = self.found = None

    def node_at(self, x: float, y: float) -> Node | None:
        """The topmost node that blocks pointers at that point."""
        if self.found is None or self.found[:2] != (x, y):
            self.found = x, y, self._blocker(x, y)
        return self.found[2]

    def _blocker(self, x: float, y: float) -> Node | None:
        for node in reversed(self.visible()):
            left, top, right, bottom = node.bounds
            within = top <= y < bottom and left <= x < right
            if within and any(part.blocks_pointer for part in node.drawables) and node.contains(x, y):
                return node
        return None
