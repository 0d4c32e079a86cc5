"""Which tooltip shows."""

from typing import TYPE_CHECKING

from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._tree.popup import Popup
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Box

if TYPE_CHECKING:
    from ancon_ui._components.tooltip import Tooltip

_SIZE, _WIDEST, _MARGIN, _GAP = 0.8, 16.0, 0.4, 0.25  # In the theme's text sizes.


class Tooltips:
    def __init__(self, tree: UiTree) -> None:
        self._tree = tree
        self._tooltip: Tooltip | None = None
        self._waited = 0.0
        self._bubble: _Bubble | None = None

    def process(self, resting: Node | None, seconds: float) -> None:
        """`resting` is what a pointer or the focus is on."""
        node = next((each for each in resting.lineage() if each.tooltip), None) if resting else None
        tooltip = node.tooltip if node and not (node.gone or node.hidden) else None
        self._waited = self._waited + seconds if tooltip is self._tooltip else 0.0
        self._tooltip, bubble = tooltip, self._bubble
        if bubble and not (tooltip and bubble.is_open and bubble.owner is node and bubble.text == tooltip.text):
            bubble.close()
            self._bubble = None
        if node and tooltip and tooltip.text and self._bubble is None and self._waited >= tooltip.delay:
            self._bubble = _Bubble(self._tree, node, tooltip)


class _Bubble(Popup):
    blocks_pointer = False

    def __init__(self, tree: UiTree, owner: Node, tooltip: "Tooltip") -> None:
        super().__init__(tree, owner)
        em = self._em = self.surface.theme.text_size
        widest = min(_WIDEST * em, self.surface.size[0] - 2 * _MARGIN * em) if self.surface.is_overlay else _WIDEST * em
        self.text, self._widest = tooltip.text, max(widest, em)
        self._size = tooltip._text_extent(self.text, _SIZE * em, width=self._widest) + 2 * _MARGIN * em

    def box(self) -> Box:
        return self.beside_owner(self._size.x, self._size.y, _GAP * self._em)

    def paint(self, painter: Painter) -> None:
        super().paint(painter)
        margin = _MARGIN * self._em
        area = margin, margin, self._widest, self._size.y
        painter.text(self.text, area, size=_SIZE * self._em, align="left", wrap=True)
