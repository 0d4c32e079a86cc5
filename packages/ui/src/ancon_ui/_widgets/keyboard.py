"""The on-screen keyboard that a text field shows for a gamepad or a headset."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from unicode_segmentation_rs import graphemes

from ancon import ArgumentError
from ancon_ui._paint.painter import Painter
from ancon_ui._text.typesetter import check_string
from ancon_ui._tree.node import Node
from ancon_ui._tree.popup import Popup
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Box, Point

QWERTY = ("1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm,.-")
MAX_KEYS = 200  # More would be too small to read in a window.
_SHIFTED = dict(zip("1234567890',.-", '!@#$%&/+()"?:_', strict=True))
_KEY, _GAP, _NARROWEST = 1.9, 0.15, 6  # The first two in text sizes, and the last in keys.


def check_keys(value: object, what: str) -> tuple[str, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise ArgumentError(f'{what} must be rows of keys, such as ("123", "456", "789", "0"), or None; not {value!r}.')
    rows = tuple(check_string(row, f"Each row of {what}") for row in value)
    count = sum(len(graphemes(row, True)) for row in rows)
    if not (rows and all(rows)) or count > MAX_KEYS:
        raise ArgumentError(f"{what} must have 1 to {MAX_KEYS} keys and no empty row, not {count} in {len(rows)} rows.")
    return rows


class _Key(NamedTuple):
    name: str
    """What it types, or "shift", "erase" or "done"."""
    left: float
    width: float
    """In keys, as `left` is."""


class Keyboard(Popup):
    """Its last row has pictures for labels, so that it needs no translation."""

    def __init__(
        self, tree: UiTree, owner: Node, rows: tuple[str, ...], multiline: bool, strike: Callable[[str], None]
    ) -> None:
        super().__init__(tree, owner)
        letters = [graphemes(row, True) for row in rows]
        across = self._across = max(_NARROWEST, *map(len, letters))
        self._rows = [[_Key(key, (across - len(row)) / 2 + at, 1) for at, key in enumerate(row)] for row in letters]
        names, wide = ("shift", " ", "erase", *["\n"] * multiline, "done"), across / 6.5
        left, last = 0.0, []
        for name in names:
            last.append(_Key(name, left, across - wide * (len(names) - 1) if name == " " else wide))
            left += last[-1].width
        self._rows.append(last)
        self._press_screen_key, self._shifted = strike, False
        self._row, self._x = 0, self._rows[0][0].left + 0.5  # Going up and down keeps to one column.

    def box(self) -> Box:
        em, columns, rows = self.surface.theme.text_size, self._across + 2 * _GAP, len(self._rows) + 2 * _GAP
        key = _KEY * em
        if self.surface.is_overlay:  # It shrinks, rather than cover the text or leave the window.
            _, top, _, bottom = self.owner.outline(self.owner.width, self.owner.height)
            across, down = self.surface.size
            key = min(max(min(key, (max(top, down - bottom) - em / 2) / rows), key / 2), across / columns, down / rows)
        return self.beside_owner(key * columns, key * rows, em / 4)

    def paint(self, painter: Painter) -> None:
        super().paint(painter)
        theme, side, marked = painter.theme, self._side(), self._marked()
        for number, row in enumerate(self._rows):
            for key in row:
                x, y = (key.left + _GAP * 1.4) * side, (number + _GAP * 1.4) * side
                area = x, y, (key.width - _GAP * 0.8) * side, (1 - _GAP * 0.8) * side
                lit = key.name == "done" or (key.name == "shift" and self._shifted)
                painter.rect(theme.accent if lit else theme.control, area, radius=theme.radius / 2)
                if key is marked:
                    painter.rect(theme.focus, area, radius=theme.radius / 2, border=theme.text_size / 10)
                middle = x + area[2] / 2, y + area[3] / 2
                for stroke in _PICTURES.get(key.name, ()):
                    points = [(middle[0] + u * side / 10, middle[1] + v * side / 10) for u, v in stroke]
                    for start, end in zip(points, points[1:], strict=False):  # noqa: RUF007
                        painter.line(theme.text, start, end, width=side / 20)
                if key.name not in _PICTURES:
                    painter.text(self._typed(key), area, size=side / _KEY, align="center", vertical_align="middle")

    def point_at(self, point: Point, *, pressed: bool, down: bool) -> None:
        x, y = (part / self._side() - _GAP for part in point)
        before, self._row, self._x = self._marked(), min(max(int(y), 0), len(self._rows) - 1), x
        key = self._marked()
        if key is not before:
            self.refresh()
        if pressed and key.left <= x <= key.left + key.width:
            self.submit()

    def nudge(self, across: int, down: int) -> None:
        if across:
            row = self._rows[self._row]
            key = row[(row.index(self._marked()) + across) % len(row)]
            self._x = key.left + key.width / 2
        self._row = (self._row + down) % len(self._rows)
        self.refresh()

    def submit(self) -> None:
        key = self._marked()
        if key.name != "shift":
            self._press_screen_key(key.name if key.name in _PICTURES else self._typed(key))
        self._shifted = key.name == "shift" and not self._shifted
        self.refresh()

    def _side(self) -> float:
        return self.node.width / (self._across + 2 * _GAP) or 1.0

    def _marked(self) -> _Key:
        return min(self._rows[self._row], key=lambda key: max(key.left - self._x, self._x - key.left - key.width))

    def _typed(self, key: _Key) -> str:
        return _SHIFTED.get(key.name, key.name.upper()) if self._shifted else key.name


_PICTURES: dict[str, list[list[Point]]] = {  # Strokes, in tenths of a key from its middle.
    "shift": [[(0, -2.2), (2.2, 0.2), (1, 0.2), (1, 2), (-1, 2), (-1, 0.2), (-2.2, 0.2), (0, -2.2)]],
    " ": [[(-3, 0), (-3, 1.2), (3, 1.2), (3, 0)]],
    "erase": [
        [(-3, 0), (-1.4, -1.8), (2.8, -1.8), (2.8, 1.8), (-1.4, 1.8), (-3, 0)],
        [(-0.2, -0.7), (1.2, 0.7)],
        [(-0.2, 0.7), (1.2, -0.7)],
    ],
    "\n": [[(2.2, -1.8), (2.2, 0.6), (-2.2, 0.6)], [(-1, -0.6), (-2.2, 0.6), (-1, 1.8)]],
    "done": [[(-2.2, 0), (-0.7, 1.6), (2.2, -1.6)]],
}
