"""Several lines of text that the player edits."""

from bisect import bisect_right
from collections.abc import Callable, Iterable

from ancon import Input, Key, check, vec2
from ancon_ui._paint.painter import Painter
from ancon_ui._text import breaks
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Point, Watched
from ancon_ui._widgets.editor import chord, command
from ancon_ui._widgets.field import CARET, LONGEST, MARGIN, TextInput, caret_x, joined
from ancon_ui._widgets.keyboard import QWERTY

_BAR, _NOTCH = 0.2, 3


class TextArea(TextInput):
    """A text field that wraps and scrolls. Enter starts a new line, and Ctrl+Enter or Escape ends the editing."""

    __slots__ = ("_column", "_cuts", "_lines", "_revealed", "_starts", "_wrapped")
    _multiline = True

    lines = Watched(check.integer, least=1, most=1000)
    """How many lines tall it is, where its `RectTransform` gives no height."""

    def __init__(
        self,
        text: str = "",
        *,
        placeholder: str = "",
        lines: int = 4,
        max_length: int = LONGEST,
        keyboard: Iterable[str] | None = QWERTY,
        on_change: Callable[[str], object] | None = None,
        on_submit: Callable[[str], object] | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(text, placeholder, max_length, keyboard, on_change, on_submit, interactable)
        self.lines = lines
        self._wrapped: tuple[object, str] = None, ""  # The style and the text that `_starts` is for.
        self._starts = [0]  # The index in the text at which each line starts.
        # The line starts of each paragraph, so that a keystroke rewraps only its own paragraph.
        self._cuts: dict[str, list[int]] = {}
        self._column = (-1, 0.0)  # A caret index, and the x that it keeps to while moving up or down.
        self._revealed: object = None

    def measure(self, width: float | None = None) -> vec2:
        """Room for its `lines`, whatever it holds."""
        em = self.theme.text_size
        return vec2(16 * em, self.lines * self._pitch() + 2 * MARGIN * em)

    def paint(self, painter: Painter) -> None:
        theme, (width, height), editor = painter.theme, tuple(painter.size), self._editor
        margin, thick, bar = (part * theme.text_size for part in (MARGIN, CARET[0], _BAR))
        pitch, count, room, at = self._pitch(), len(self._wrap()), height - 2 * margin, self._line_of(editor.caret)
        # Only when asked, since the player may have scrolled away with the wheel.
        if self.focused and self._revealed != (editor.text, editor.caret):
            self._revealed = editor.text, editor.caret
            self._scroll = min(max(self._scroll, (at + 1) * pitch - room), at * pitch)
        travel = max(count * pitch - room, 0)
        scroll = self._scroll = min(self._scroll, travel)
        self._paint_background(painter)
        with painter.clipped((margin - thick, margin / 2, width - 2 * (margin - thick), height - margin)):
            if not editor.text:
                area = margin, margin, width - 2 * margin, room
                painter.text(self.placeholder, area, color=theme.muted, align="left", wrap=True)
            for line in range(max(int((scroll - margin) / pitch), 0), min(int((scroll + height) / pitch) + 1, count)):
                (start, words), top = self._line(line), margin + line * pitch - scroll
                low, high = (max(end - start, 0) for end in editor.selection)
                for left, right in joined(self._extents(words)[low:high]) if self.focused and low < high else ():
                    painter.rect(theme.accent, (margin + left, top, right - left, pitch))
                painter.text(words, (margin, top, width, pitch), color=self._ink(), align="left")
                if line == at and self.focused and self._caret_lit():
                    x = min(caret_x(self._extents(words), editor.caret - start), width - 2 * margin)
                    painter.rect(theme.text, (margin + x - thick / 2, top, thick, pitch))
        if travel and room > 0:
            length = max(room * room / (count * pitch), 3 * bar)
            top = margin + (room - length) * scroll / travel
            painter.rect(theme.muted, (width - (margin + bar) / 2, top, bar, length), radius=bar)

    def _pitch(self) -> float:
        return self.app[UiTree].resources.typesetter.faces(self.theme.font)[0]._height * self.theme.text_size

    def _room(self) -> float:
        node = self._node
        return node.height - 2 * MARGIN * self.theme.text_size if node else 0

    def _wrap(self) -> list[int]:
        node, theme, text = self._node, self.theme, self.text
        ems = max(node.width / theme.text_size - 2 * MARGIN, 1) if node else 1
        if ((ems, theme.font), text) != self._wrapped:
            setter = self.app[UiTree].resources.typesetter
            known, faces = self._cuts if (ems, theme.font) == self._wrapped[0] else {}, setter.faces(theme.font)
            self._wrapped, self._cuts, self._starts, at = ((ems, theme.font), text), {}, [], 0
            for paragraph in text.split("\n"):
                cuts = self._cuts[paragraph] = known.get(paragraph) or setter.paragraph(paragraph, faces).starts(ems)
                self._starts += [at + cut for cut in cuts]
                at += len(paragraph) + 1
        return self._starts

    def _line_of(self, at: int) -> int:
        return bisect_right(self._wrap(), at) - 1

    def _line(self, line: int) -> tuple[int, str]:
        """A line's start index and its text."""
        start, end = [*self._wrap()[line : line + 2], len(self.text)][:2]
        return start, self.text[start:end].removesuffix("\n")

    def _span(self, line: int) -> tuple[int, int]:
        """The first and last caret positions on a line. The very end of a wrapped line is the next line's start."""
        start, words = self._line(line)
        end = start + len(words)
        return start, end if self._line_of(end) == line else max(breaks.step(self.text, end, -1), start)

    def _nearest(self, line: int, x: float) -> int:
        if not 0 <= line < len(self._wrap()):
            return 0 if line < 0 else len(self.text)
        (start, end), extents = self._span(line), self._extents(self._line(line)[1])
        places = (at for at in range(start, end + 1) if not breaks.continues(self.text, at))
        return min(places, key=lambda at: abs(caret_x(extents, at - start) - x), default=start)

    def _place_at(self, point: Point) -> int:
        x, y = (part - MARGIN * self.theme.text_size for part in point)
        return self._nearest(int((y + self._scroll) // self._pitch()), x)

    def _line_ends(self) -> tuple[int, int]:
        return self._span(self._line_of(self._editor.caret))

    def _read_keys(self, controls: Input) -> None:
        super()._read_keys(controls)
        editor = self._editor
        page = max(int(self._room() / self._pitch()) - 1, 1)
        for key, by in ((Key.UP, -1), (Key.DOWN, 1), (Key.PAGE_UP, -page), (Key.PAGE_DOWN, page)):
            if controls.repeated(key):
                line = self._line_of(editor.caret)
                (start, words), (caret, x) = self._line(line), self._column
                x = x if caret == editor.caret else caret_x(self._extents(words), editor.caret - start)
                editor.move(self._nearest(line + by, x), select=chord(controls, Key.LEFT_SHIFT, Key.RIGHT_SHIFT))
                self._column = editor.caret, x
        if (controls.repeated(Key.ENTER) or controls.repeated(Key.KEYPAD_ENTER)) and not self._submits(controls):
            editor.replace("\n", self.max_length)

    def _submits(self, controls: Input) -> bool:
        return super()._submits(controls) and command(controls)

    def _wheel(self, across: float, down: float) -> bool:
        before, pitch, room = self._scroll, self._pitch(), self._room()
        self._scroll = max(min(before + down * _NOTCH * pitch, len(self._wrap()) * pitch - room), 0)
        self.refresh()
        return self._scroll != before
