"""A line of text that the player edits."""

from collections.abc import Callable

from ancon import Input, Key, check, vec2
from ancon_ui._paint.painter import Painter
from ancon_ui._text import breaks
from ancon_ui._text.typesetter import check_string, one_line
from ancon_ui._tree.tree import Tree
from ancon_ui._values import Watched, callback
from ancon_ui._widgets.editor import Editor, chord
from ancon_ui._widgets.widget import HEIGHT, Point, Widget

_MARGIN, _CARET = 0.5, (1 / 12, 1.2)
_BLINK_SECONDS = 0.5
_LONGEST = 10_000  # Each keystroke shapes the whole line again.


class TextField(Widget):
    """Edited while it has the focus, when the game sees nothing of the keyboard. Enter or Escape ends that."""

    __slots__ = ("_editor", "_idle", "_max_length", "_on_change", "_on_submit", "_password", "_placeholder", "_scroll")

    placeholder = Watched(check_string)
    """Shown while it is empty."""
    max_length = check.Field(check.integer, least=1, most=_LONGEST)
    """The player cannot make it longer than this many characters."""
    password = Watched(check.flag)
    """Whether it shows dots, and refuses to be copied."""
    on_change = check.Field(callback)
    """Called with the text after each edit by the player."""
    on_submit = check.Field(callback)
    """Called with the text when the player presses Enter."""

    def __init__(
        self,
        text: str = "",
        *,
        placeholder: str = "",
        max_length: int = 1000,
        password: bool = False,
        on_change: Callable[[str], object] | None = None,
        on_submit: Callable[[str], object] | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(interactable)
        self._editor, self._idle, self._scroll = Editor(), 0.0, 0.0
        self.text, self.placeholder, self.max_length, self.password = text, placeholder, max_length, password
        self.on_change, self.on_submit = on_change, on_submit

    @property
    def text(self) -> str:
        """What it holds. Line ends become spaces."""
        return self._editor.text

    @text.setter
    def text(self, value: str) -> None:
        text = one_line(check_string(value, "TextField.text"))
        if text != self._editor.text:
            self._editor.reset(text)
            self.refresh()

    def measure(self, width: float | None = None) -> vec2:
        """Room for a name, whatever it holds."""
        return vec2(12, HEIGHT) * self.theme.text_size

    def paint(self, painter: Painter) -> None:
        theme, (width, height), editor = painter.theme, tuple(painter.size), self._editor
        margin, thick, tall = (part * theme.text_size for part in (_MARGIN, *_CARET))
        extents, room, top = self._extents(), width - 2 * margin, (height - tall) / 2
        caret, longest = _caret(extents, editor.caret), max(map(max, extents), default=0)
        scroll = min(max(self._scroll, caret - room), caret) if self.focused else 0
        self._scroll = max(min(scroll, longest - room), 0)
        left = margin - self._scroll
        painter.rect(theme.well, radius=theme.radius)
        painter.rect(self._shade(theme.control), radius=theme.radius, border=theme.text_size / 16)
        self._ring(painter)
        with painter.clipped((margin - thick, 0, room + 2 * thick, height)):
            for start, end in _joined(extents[slice(*editor.selection)]) if self.focused else ():
                painter.rect(theme.accent, (left + start, top, end - start, tall))
            words, ink = (self._shown(), self._ink()) if self.text else (self.placeholder, theme.muted)
            painter.text(words, (left, 0, room, height), color=ink, align="left", vertical_align="middle")
            if self.focused and self._caret_lit():
                painter.rect(theme.text, (left + caret - thick / 2, top, thick, tall))

    def _shown(self) -> str:
        return "•" * len(self.text) if self.password else self.text

    def _extents(self) -> list[tuple[float, float]]:
        theme, setter = self.theme, self.app[Tree].supplies.typesetter
        extents = setter.paragraph(self._shown(), setter.faces(theme.font)).extents()
        return [(start * theme.text_size, end * theme.text_size) for start, end in extents]

    def _caret_lit(self) -> bool:
        return self._idle // _BLINK_SECONDS % 2 == 0

    def _press(self, point: Point) -> None:
        select = self.focused and chord(self.app.input, Key.LEFT_SHIFT, Key.RIGHT_SHIFT)
        self.focus()
        self._point_at(point, select)

    def _drag(self, point: Point) -> None:
        self._point_at(point, True)

    def _point_at(self, point: Point, select: bool) -> None:
        x, extents = point[0] - _MARGIN * self.theme.text_size + self._scroll, self._extents()
        places = (at for at in range(len(self.text) + 1) if not breaks.continues(self.text, at))
        self._editor.move(min(places, key=lambda at: abs(_caret(extents, at) - x)), select=select)
        self._idle = 0.0
        self.refresh()

    def _type(self, controls: Input) -> bool:
        editor, lit = self._editor, self._caret_lit()
        before = editor.text, editor.caret, editor.anchor
        editor.read(controls, self.app[Tree].desktop, self.max_length, secret=self.password)
        edited = before != (editor.text, editor.caret, editor.anchor)
        self._idle = 0.0 if edited else self._idle + self.app.time.unscaled_delta
        if edited or lit != self._caret_lit():
            self.refresh()
        if editor.text != before[0]:
            self._tell(self.on_change, editor.text)
        if controls.pressed(Key.ENTER) or controls.pressed(Key.KEYPAD_ENTER):
            self.blur()
            self._tell(self.on_submit, editor.text)
        return True


def _caret(extents: list[tuple[float, float]], at: int) -> float:
    """After the character before it, which is where typing has got to."""
    return extents[at - 1][1] if at else extents[0][0] if extents else 0.0


def _joined(extents: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Text in both directions is selected in pieces."""
    pieces: list[tuple[float, float]] = []
    for start, end in sorted((min(extent), max(extent)) for extent in extents):
        pieces.append((pieces.pop()[0] if pieces and start - pieces[-1][1] < 0.01 else start, end))
    return pieces
