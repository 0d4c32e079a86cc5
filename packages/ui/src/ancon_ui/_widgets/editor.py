"""Text, with a caret, a selection and undo."""

import sys
from collections.abc import Callable

from ancon import Input, Key
from ancon_ui._desktop import Desktop
from ancon_ui._text import breaks
from ancon_ui._text.typesetter import one_line, several_lines

_UNDOS = 100


def chord(controls: Input, *keys: Key) -> bool:
    """Whether one of these modifiers is down, or was within the frame."""
    return any(controls.down(key) or controls.pressed(key) for key in keys)


def command(controls: Input) -> bool:
    """Whether the key for shortcuts is down: Command on a Mac, and elsewhere Control."""
    if _on_a_mac():
        return chord(controls, Key.LEFT_SUPER, Key.RIGHT_SUPER)
    # Windows reports AltGr, which types characters, as Control and Alt.
    return chord(controls, Key.LEFT_CONTROL, Key.RIGHT_CONTROL) and not chord(controls, Key.RIGHT_ALT)


def _on_a_mac() -> bool:
    return sys.platform == "darwin"


class Editor:
    def __init__(self, *, multiline: bool) -> None:
        self.cleaned = several_lines if multiline else one_line
        self.text = ""
        self.caret = self.anchor = 0
        self._history: list[tuple[str, int, int]] = []

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.caret, self.anchor), max(self.caret, self.anchor)

    def reset(self, text: str) -> None:
        self.text, self._history = text, []
        self.move(len(text))

    def move(self, to: int, *, select: bool = False) -> None:
        self.caret = to
        if not select:
            self.anchor = to

    def read(
        self, controls: Input, desktop: Desktop, most: int, line: Callable[[], tuple[int, int]], *, secret: bool
    ) -> None:
        """Apply a frame's keys, and then its characters. `line` gives the ends of the caret's line."""
        select = chord(controls, Key.LEFT_SHIFT, Key.RIGHT_SHIFT)
        control, mac = command(controls), _on_a_mac()
        by_words = chord(controls, Key.LEFT_ALT, Key.RIGHT_ALT) if mac else control
        step = breaks.step_word if by_words else breaks.step

        def goal(by: int) -> int:
            return line()[by > 0] if mac and control else step(self.text, self.caret, by)

        for by, arrow, jump, erase in ((-1, Key.LEFT, Key.HOME, Key.BACKSPACE), (1, Key.RIGHT, Key.END, Key.DELETE)):
            if controls.repeated(arrow):
                collapses = self.caret != self.anchor and not select and not (mac and control)
                self.move(self.selection[by > 0] if collapses else goal(by), select=select)
            if controls.pressed(jump):
                self.move(len(self.text) * (by > 0) if control else line()[by > 0], select=select)
            if controls.repeated(erase):
                self.erase(goal(by))
        if control:
            self._shortcuts(controls, desktop, most, secret)
        if controls.text:
            self.replace(controls.text, most)

    def erase(self, to: int) -> None:
        """Delete the selection or, if there is none, the text from the caret to the given position."""
        if self.caret == self.anchor:
            self.anchor = to
        self.replace("", 0)

    def _shortcuts(self, controls: Input, desktop: Desktop, most: int, secret: bool) -> None:
        if controls.pressed(Key.A):
            self.anchor, self.caret = 0, len(self.text)
        start, end = self.selection
        if (controls.pressed(Key.C) or controls.pressed(Key.X)) and start < end and not secret:
            desktop.clipboard = self.text[start:end]
            if controls.pressed(Key.X):
                self.replace("", most)
        if controls.repeated(Key.V):
            self.replace(desktop.clipboard[: 2 * most], most)
        if controls.repeated(Key.Z) and self._history:
            self.text, self.caret, self.anchor = self._history.pop()

    def replace(self, typed: str, most: int) -> None:
        (start, end), typed = self.selection, self.cleaned(typed)
        room = max(most - len(self.text) + end - start, 0)
        if len(typed) > room:
            typed = typed[: breaks.step(typed, room + 1, -1)]
        if typed or start < end:
            self._history = [*self._history[1 - _UNDOS :], (self.text, self.caret, self.anchor)]
            self.text = self.text[:start] + typed + self.text[end:]
            self.move(start + len(typed))
