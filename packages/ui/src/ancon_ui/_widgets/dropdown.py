"""One of many options, from a list that opens."""

import math
from collections.abc import Callable, Iterable

from ancon import vec2
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._tree.popup import Popup
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Box, Point
from ancon_ui._widgets.choice import Choice
from ancon_ui._widgets.widget import HEIGHT

_MARGIN, _ARROW, _ROW, _RIM, _BAR = 0.5, 1.5, 1.6, 0.2, 0.3
_MAX_ROWS = 8


class Dropdown(Choice):
    """Shows the chosen option, and opens a list of them all over the rest of its canvas."""

    __slots__ = ()
    _takes_drags = False

    def __init__(
        self,
        options: Iterable[str] = (),
        value: int = 0,
        *,
        on_change: Callable[[int], object] | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(options, value, on_change, interactable)

    @property
    def is_open(self) -> bool:
        """Whether its list shows."""
        return self._shown_popup is not None

    def measure(self, width: float | None = None) -> vec2:
        """Room for the widest option."""
        em = self.theme.text_size
        widest = max((self._text_extent(option).x for option in self.options), default=0)
        return vec2(widest + (_MARGIN + _ARROW) * em, HEIGHT * em)

    def refresh(self) -> None:
        """Repaint it without measuring: its size depends only on its options, which may be many."""
        if self.attached and (node := self._node):
            self.app[UiTree].drawing.unpainted[node] = None

    def paint(self, painter: Painter) -> None:
        theme, (width, height) = painter.theme, tuple(painter.size)
        em, ink = theme.text_size, self._ink()
        painter.rect(self._shade(theme.control), radius=theme.radius)
        with painter.clipped(area := (_MARGIN * em, 0, width - (_MARGIN + _ARROW / 1.2) * em, height)):
            painter.text(self.text, area, color=ink, align="left", vertical_align="middle")
        x, y, arm = width - _ARROW * em / 2, height / 2, em / 4
        for side in (-arm, arm):
            painter.line(ink, (x + side, y - arm / 2), (x, y + arm / 2), width=em / 10)
        self._ring(painter)

    def _changed(self) -> None:
        self._close_popup()
        super().refresh()

    def _activate(self) -> None:
        if self.options and (node := self._node):
            by_pointer = not self.focused
            self.focus()
            self._open_popup(_List(self, node, by_pointer))


class _ClickBlocker:
    """Covers the canvas, so that the click which closes the list does nothing else."""

    blocks_pointer = True

    def paint(self, painter: Painter) -> None:
        pass


class _List(Popup):
    def __init__(self, dropdown: Dropdown, owner: Node, by_pointer: bool) -> None:
        super().__init__(dropdown.app[UiTree], owner)
        self._dropdown, self._by_pointer, self._em = dropdown, by_pointer, owner.surface.theme.text_size
        self._shield, self.node = self.node, self.add_node([self])
        self._shield.drawables = [_ClickBlocker()]  # type: ignore[list-item]
        self._width = dropdown.measure().x
        self._marked, self._rows = dropdown.value, self._rows_that_fit()
        self._first = 0
        self._scroll_to(self._marked - self._rows // 2)

    def follow(self) -> None:
        if self.owner.hidden:
            self.close()
        if self.is_open:
            self.tree.layout.place(self._shield, (0, 0, *self.surface.size))
            super().follow()

    def close(self) -> None:
        """Close the list. If a click opened it, the focus is dropped, since a HUD must not take the game's keys."""
        was_open = self.is_open
        super().close()
        if was_open and self._by_pointer:
            self._dropdown.blur()

    def box(self) -> Box:
        left, _, right, _ = self.owner.outline(self.owner.width, self.owner.height)
        height = (self._rows * _ROW + 2 * _RIM) * self._em
        return self.beside_owner(max(right - left, self._width), height, _RIM * self._em)

    def paint(self, painter: Painter) -> None:
        super().paint(painter)
        theme, (width, height), options = painter.theme, tuple(painter.size), self._dropdown.options
        margin, row, rim, bar = (part * self._em for part in (_MARGIN, _ROW, _RIM, _BAR))
        scrolls = len(options) > self._rows
        for place, index in enumerate(range(self._first, self._first + self._rows)):
            top = rim + place * row
            if index in (self._marked, self._dropdown.value):
                area = rim, top, width - 2 * rim - (bar + rim) * scrolls, row
                painter.rect(theme.accent if index == self._marked else theme.panel, area, radius=theme.radius / 2)
            painter.text(options[index], (margin, top, width - margin, row), align="left", vertical_align="middle")
        if scrolls:
            room = height - 2 * rim
            length = max(room * self._rows / len(options), 2 * bar)
            top = rim + (room - length) * self._first / (len(options) - self._rows)
            painter.rect(theme.muted, (width - rim - bar, top, bar, length), radius=bar)

    def point_at(self, point: Point, *, pressed: bool, down: bool) -> None:
        (x, y), node, count = point, self.node, len(self._dropdown.options)
        if not (0 <= x < node.width and 0 <= y < node.height):
            if pressed:
                self.close()
        elif count > self._rows and x > node.width - self._em:
            if down or pressed:
                self._scroll_to(round(y / node.height * count - self._rows / 2))
        else:
            self._marked = self._first + min(max(int((y / self._em - _RIM) / _ROW), 0), self._rows - 1)
            self.refresh()
            if pressed:
                self.submit()

    def wheel(self, notches: float) -> None:
        self._scroll_to(self._first + int(math.copysign(math.ceil(abs(notches)), notches)))

    def nudge(self, across: int, down: int) -> None:
        """Left and right go by a page."""
        self._marked = min(max(self._marked + down + across * self._rows, 0), len(self._dropdown.options) - 1)
        self._scroll_to(min(max(self._first, self._marked - self._rows + 1), self._marked))

    def submit(self) -> None:
        self.close()
        self._dropdown._choose(self._marked)

    def _scroll_to(self, first: int) -> None:
        self._first = min(max(first, 0), len(self._dropdown.options) - self._rows)
        self.refresh()

    def _rows_that_fit(self) -> int:
        _, top, _, bottom = self.owner.outline(self.owner.width, self.owner.height)
        room = max(top, self.surface.size[1] - bottom) / self._em - 3 * _RIM
        fit = max(int(room / _ROW), 1) if self.surface.is_overlay else _MAX_ROWS
        return min(len(self._dropdown.options), _MAX_ROWS, fit)
