"""A painted `Text`, whose string can be replaced without painting the rest of its element."""

from typing import Protocol

from ancon_ui._paint.block import TextBlock
from ancon_ui._paint.digits import LONGEST, Digits, pattern
from ancon_ui._paint.quads import Runs
from ancon_ui._text.font import CellFont


class _Owner(Protocol):
    _text: str


class Label:
    """Making one adds its owner's text to `runs`. `before` is the element's label from its last painting."""

    __slots__ = ("_block", "_digits", "_first_run", "_pattern", "has_pictures", "owner")

    def __init__(self, owner: _Owner, block: TextBlock, runs: Runs, before: "Label | None") -> None:
        self.owner, self._block, self._first_run = owner, block, len(runs.data)
        self._pattern: bytes | None = before._pattern if before else None
        self._digits: Digits | None = None
        self.has_pictures = CellFont in map(type, block.faces)  # Another string may then change the element's.
        self.letter(runs)

    def letter(self, runs: Runs) -> None:
        """Replace the runs from its first on with those of its owner's text."""
        del runs.data[self._first_run :]
        text, before = self.owner._text, self._pattern
        lines = self._block.add_to(runs, text)
        self._pattern = pattern(text) if len(text) <= LONGEST else None
        # Glyphs are worth keeping only once a label has changed in its digits alone.
        alike = before is not None and self._pattern == before
        self._digits = Digits(self._block, text, self._first_run, lines) if alike else None

    def replace_digits(self, runs: Runs) -> bool:
        """Returns False if more than digits has changed, and `runs` must be lettered or painted again."""
        if self._digits is not None:
            text = self.owner._text
            if pattern(text) == self._pattern and self._digits.replace(runs, text):
                return True
            self._digits = None
        return False
