"""Text that the player edits."""

from collections.abc import Callable, Iterable

from ancon import GamepadButton, Input, Key, check, vec2
from ancon_ui._paint.painter import Painter
from ancon_ui._text import breaks
from ancon_ui._text.typesetter import check_string
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Point, Watched, callback
from ancon_ui._widgets.editor import Editor, chord
from ancon_ui._widgets.keyboard import QWERTY, Keyboard, check_keys
from ancon_ui._widgets.widget import HEIGHT, Widget

MARGIN, CARET = 0.5, (1 / 12, 1.2)
LONGEST = 10_000  # Each keystroke shapes the whole line again.
_BLINK_SECONDS = 0.5
Extents = list[tuple[float, float]]


class TextInput(Widget):
    """The base of `TextField` and `TextArea`."""

    __slots__ = ("_editor", "_idle", "_keyboard", "_max_length", "_on_change", "_on_submit", "_placeholder", "_scroll")
    _takes_text = True

    placeholder = Watched(check_string)
    """Shown while it is empty."""
    max_length = check.Field(check.integer, least=1, most=LONGEST)
    """The player cannot make it longer than this many characters."""
    keyboard = check.Field(check.optional(check_keys))
    """The rows of its on-screen keyboard, each a string with a character for each key; or None to have none."""
    on_change = check.Field(callback)
    """Called with the text after each edit by the player."""
    on_submit = check.Field(callback)
    """Called with the text when the player confirms it."""

    def __init__(
        self,
        text: str,
        placeholder: str,
        max_length: int,
        keyboard: Iterable[str] | None,
        on_change: Callable[[str], object] | None,
        on_submit: Callable[[str], object] | None,
        interactable: bool,
    ) -> None:
        super().__init__(interactable)
        self._editor, self._idle, self._scroll = Editor(multiline=self._multiline), 0.0, 0.0
        self.text, self.placeholder, self.max_length, self.keyboard = text, placeholder, max_length, keyboard
        self.on_change, self.on_submit = on_change, on_submit

    @property
    def text(self) -> str:
        """What it holds. Line ends become spaces in a `TextField`, and line feeds in a `TextArea`."""
        return self._editor.text

    @text.setter
    def text(self, value: str) -> None:
        text = self._editor.cleaned(check_string(value, f"{type(self).__name__}.text"))
        if text != self._editor.text:
            self._editor.reset(text)
            self.refresh()

    @property
    def keyboard_shown(self) -> bool:
        """Whether its on-screen keyboard shows. It closes when the field loses the focus."""
        return self._shown_popup is not None

    def show_keyboard(self) -> None:
        """Take the focus, and show the on-screen keyboard, as a gamepad's A or a controller's click on it does."""
        self.focus()
        tree = self.app[UiTree]
        if self.keyboard and not self.keyboard_shown and (node := tree.placed(self.entity)):
            self._open_popup(Keyboard(tree, node, self.keyboard, self._multiline, self._press_screen_key))

    def _paint_background(self, painter: Painter) -> None:
        theme = painter.theme
        painter.rect(theme.well, radius=theme.radius)
        painter.rect(self._shade(theme.control), radius=theme.radius, border=theme.text_size / 16)
        self._ring(painter)

    def _extents(self, line: str) -> Extents:
        theme, setter = self.theme, self.app[UiTree].resources.typesetter
        extents = setter.paragraph(line, setter.faces(theme.font)).extents()
        return [(start * theme.text_size, end * theme.text_size) for start, end in extents]

    def _caret_lit(self) -> bool:
        return self._idle // _BLINK_SECONDS % 2 == 0

    def _place_at(self, point: Point) -> int:
        raise NotImplementedError

    def _line_ends(self) -> tuple[int, int]:
        return 0, len(self.text)

    def _is_secret(self) -> bool:
        return False

    def _press(self, point: Point) -> None:
        select = self.focused and chord(self.app.input, Key.LEFT_SHIFT, Key.RIGHT_SHIFT)
        self.focus()
        self._point_at(point, select)

    def _drag(self, point: Point) -> None:
        self._point_at(point, True)

    def _point_at(self, point: Point, select: bool) -> None:
        self._editor.move(self._place_at(point), select=select)
        self._idle = 0.0
        self.refresh()

    def _activate_without_keys(self) -> None:
        self.show_keyboard()

    def _read_keys(self, controls: Input) -> None:
        desktop = self.app[UiTree].desktop
        self._editor.read(controls, desktop, self.max_length, self._line_ends, secret=self._is_secret())

    def _submits(self, controls: Input) -> bool:
        return controls.pressed(Key.ENTER) or controls.pressed(Key.KEYPAD_ENTER)

    def _type(self, controls: Input) -> bool:
        editor, lit = self._editor, self._caret_lit()
        before = editor.text, editor.caret, editor.anchor
        self._read_keys(controls)
        edited = before != (editor.text, editor.caret, editor.anchor)
        self._idle = 0.0 if edited else self._idle + self.app.time.unscaled_delta
        if edited or lit != self._caret_lit():
            self.refresh()
        if editor.text != before[0]:
            self._post_callback(self.on_change, editor.text)
        if self._submits(controls):
            self.blur()
            self._post_callback(self.on_submit, editor.text)
        return True

    def _handle_pad(self, controls: Input) -> None:
        if self.keyboard_shown:
            for button, key in ((GamepadButton.X, "erase"), (GamepadButton.Y, " "), (GamepadButton.START, "done")):
                if controls.pressed(button):
                    self._press_screen_key(key)
            for button, by in ((GamepadButton.LEFT_BUMPER, -1), (GamepadButton.RIGHT_BUMPER, 1)):
                if controls.pressed(button):
                    self._editor.move(breaks.step(self.text, self._editor.caret, by))
                    self._press_screen_key("")

    def _press_screen_key(self, key: str) -> None:
        """Handle a key of the on-screen keyboard."""
        editor, before = self._editor, self.text
        if key == "done":
            self._close_popup()
            self._post_callback(self.on_submit, before)
        elif key == "erase":
            editor.erase(breaks.step(before, editor.caret, -1))
        else:
            editor.replace(key, self.max_length)
        self._idle = 0.0
        self.refresh()
        if editor.text != before:
            self._post_callback(self.on_change, editor.text)


class TextField(TextInput):
    """A single line of editable text. While it has the focus, the game sees no keyboard input. Enter or Escape ends the
    editing.
    """

    __slots__ = ("_password",)

    password = Watched(check.flag)
    """Whether it shows dots, and refuses to be copied."""

    def __init__(
        self,
        text: str = "",
        *,
        placeholder: str = "",
        max_length: int = 1000,
        password: bool = False,
        keyboard: Iterable[str] | None = QWERTY,
        on_change: Callable[[str], object] | None = None,
        on_submit: Callable[[str], object] | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(text, placeholder, max_length, keyboard, on_change, on_submit, interactable)
        self.password = password

    def measure(self, width: float | None = None) -> vec2:
        """Room for a name, whatever it holds."""
        return vec2(12, HEIGHT) * self.theme.text_size

    def paint(self, painter: Painter) -> None:
        theme, (width, height), editor = painter.theme, tuple(painter.size), self._editor
        margin, thick, tall = (part * theme.text_size for part in (MARGIN, *CARET))
        extents, room, top = self._extents(self._shown()), width - 2 * margin, (height - tall) / 2
        caret, longest = caret_x(extents, editor.caret), max(map(max, extents), default=0)
        scroll = min(max(self._scroll, caret - room), caret) if self.focused else 0
        self._scroll = max(min(scroll, longest - room), 0)
        left = margin - self._scroll
        self._paint_background(painter)
        with painter.clipped((margin - thick, 0, room + 2 * thick, height)):
            for start, end in joined(extents[slice(*editor.selection)]) if self.focused else ():
                painter.rect(theme.accent, (left + start, top, end - start, tall))
            words, ink = (self._shown(), self._ink()) if self.text else (self.placeholder, theme.muted)
            painter.text(words, (left, 0, room, height), color=ink, align="left", vertical_align="middle")
            if self.focused and self._caret_lit():
                painter.rect(theme.text, (left + caret - thick / 2, top, thick, tall))

    def _shown(self) -> str:
        return "•" * len(self.text) if self.password else self.text

    def _is_secret(self) -> bool:
        return self.password

    def _place_at(self, point: Point) -> int:
        x, extents = point[0] - MARGIN * self.theme.text_size + self._scroll, self._extents(self._shown())
        places = (at for at in range(len(self.text) + 1) if not breaks.continues(self.text, at))
        return min(places, key=lambda at: abs(caret_x(extents, at) - x))


def caret_x(extents: Extents, at: int) -> float:
    """The caret's x: after the preceding character, which is where typing continues."""
    return extents[at - 1][1] if at else extents[0][0] if extents else 0.0


def joined(extents: Extents) -> Extents:
    """A selection in bidirectional text may have several pieces."""
    pieces: Extents = []
    for start, end in sorted((min(extent), max(extent)) for extent in extents):
        pieces.append((pieces.pop()[0] if pieces and start - pieces[-1][1] < 0.01 else start, end))
    return pieces
