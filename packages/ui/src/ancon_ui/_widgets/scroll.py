"""A scrolling viewport."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from ancon import check
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Point, Watched
from ancon_ui._widgets.widget import Widget

Direction: TypeAlias = Literal["vertical", "horizontal"]
_GUTTER, _BAR, _SHORTEST_THUMB, _NOTCH = 0.75, 0.3, 1.5, 3.0
_DRAG_THRESHOLD = {"overlay": 1.0, "world": 2.0}  # Pulling a trigger jerks a ray more than a click does a mouse.


class ScrollView(Widget):
    """Clips its entity's children, and scrolls them by wheel, drag, bar and focus. Put a group on the same entity."""

    __slots__ = ("_content", "_direction", "_grip", "_offset", "_room")
    _reuses_children = False  # If true, the children's order in the hierarchy is not their order on the screen.

    direction = Watched(check.choice, options=get_args(Direction))
    """The way that it scrolls."""

    def __init__(self, direction: Direction = "vertical", *, interactable: bool = True) -> None:
        super().__init__(interactable)
        self.direction = direction
        self._offset = self._content = self._room = 0.0
        self._grip = (0.0, 0.0, 0.0)  # Where a drag began, the offset then, and the offset for each unit dragged.

    @property
    def offset(self) -> float:
        """How far it has scrolled from the top or left, in canvas units. It is kept from 0 to `max_offset`."""
        if self.attached:
            self.app[UiTree].lay_out()
        return self._offset

    @offset.setter
    def offset(self, value: float) -> None:
        value = max(check.number(value, "ScrollView.offset"), 0)
        if value != self._offset:
            self._offset = value
            if self.attached and (node := self._node):
                self.app[UiTree].layout.scrolled(node)

    @property
    def max_offset(self) -> float:
        """The offset that shows the end."""
        self.app[UiTree].lay_out()
        return self._travel

    def save_state(self) -> dict[str, Any]:
        return super().save_state() | {"offset": self._offset}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        self.offset = settings.pop("offset", self._offset)
        super().load_state(settings)

    def refresh(self) -> None:
        """Lay its children out again."""
        super().refresh()
        if self.attached and (node := self._node) and node.inner_size != self._view(node.width, node.height):
            self.app[UiTree].layout.moved[node] = None

    def paint(self, painter: Painter) -> None:
        theme, thick = painter.theme, _BAR * painter.theme.text_size
        if self._travel:
            edge, ink = painter.size[1 - self._axis] - thick, theme.focus if self.focused else self._shade(theme.muted)
            for color, (start, length) in ((theme.well, (0.0, self._room)), (ink, self._thumb())):
                area = (edge, start, thick, length) if self._axis else (start, edge, length, thick)
                painter.rect(color, area, radius=thick)

    @property
    def _axis(self) -> int:
        return int(self.direction == "vertical")

    @property
    def _travel(self) -> float:
        return max(self._content - self._room, 0)

    def _thumb(self) -> tuple[float, float]:
        length = min(max(self._room**2 / self._content, _SHORTEST_THUMB * self.theme.text_size), self._room / 1.05)
        return (self._room - length) * self._offset / self._travel, length

    # Called by layout

    def _join(self, node: Node) -> None:
        super()._join(node)
        node.scroller = self

    def _gutter(self) -> tuple[float, float]:
        """The space reserved for the bar, even when that is hidden, so that content does not jump as it grows."""
        gutter = _GUTTER * self.theme.text_size
        return (gutter, 0) if self._axis else (0, gutter)

    def _view(self, width: float, height: float) -> tuple[float, float]:
        across, down = self._gutter()
        return max(width - across, 0), max(height - down, 0)

    def _shift(self, node: Node, *content: float) -> tuple[float, float]:
        """Record the content's size, and return its offset, in whole pixels so that nothing is repainted."""
        self._content, self._room = content[self._axis], (node.width, node.height)[self._axis]
        self._offset = min(self._offset, self._travel)
        shift = round(self._offset * node.surface.density) / node.surface.density
        return (0, shift) if self._axis else (shift, 0)

    # Called by the input system

    def _focusable(self) -> bool:
        """Focusable only so that keys can scroll plain text. If it holds widgets, it follows the focus instead."""
        node = self._node
        inside = () if node is None else (each.widget for each in node.subtree() if each is not node)
        return self._usable() and self._travel > 0 and not any(widget and widget._usable() for widget in inside)

    def _scroll(self, notches: float) -> bool:
        before = self._offset
        self.offset = min(before + notches * _NOTCH * self.theme.text_size, self._travel)
        return self._offset != before

    def _wheel(self, across: float, down: float) -> bool:
        return self._scroll(down if self._axis else across or down)

    def _nudge(self, across: int, down: int) -> bool:
        return self._scroll((across, down)[self._axis])

    def _reveal(self, inner: Node) -> None:
        if node := self._node:
            left, top, right, bottom = inner.outline(inner.width, inner.height)
            start, end = sorted(node.to_local(*corner)[self._axis] for corner in ((left, top), (right, bottom)))
            self.offset = self._offset + min(max(end - self._room, 0), start)

    def _press(self, point: Point) -> None:
        node, along, rate = self._node, point[self._axis], -1.0
        if node and self._travel and point[1 - self._axis] >= self._view(node.width, node.height)[1 - self._axis]:
            start, length = self._thumb()
            rate = self._travel / (self._room - length)
            if not start <= along <= start + length:
                self.offset = min((along - length / 2) * rate, self._travel)
        self._grip = along, self._offset, rate

    def _take_over(self, began: Point, point: Point) -> bool:
        """Whether a drag on a widget inside it, in canvas units,
        has gone far enough along its axis to become a scroll.
        """
        node = self._node
        if node is None or not (self._travel and self._usable()):
            return False
        start, end = (node.to_local(*each)[self._axis] for each in (began, point))
        self._grip = start, self._offset, -1.0
        return abs(end - start) > _DRAG_THRESHOLD[node.surface.canvas.space] * self.theme.text_size

    def _drag(self, point: Point) -> None:
        began, offset, rate = self._grip
        self.offset = min(offset + (point[self._axis] - began) * rate, self._travel)
