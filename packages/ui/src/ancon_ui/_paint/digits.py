"""A fast path for scores and timers, which change every frame: if digits share one width, only their glyphs are
replaced.
"""

from ancon_ui._paint.block import TextBlock
from ancon_ui._paint.quads import QUAD, RUN_START, Runs
from ancon_ui._text.font import Font, Shaped
from ancon_ui._text.paragraph import Line

LONGEST = 64  # Characters. The glyphs are kept, which would be wasteful for a page of text.
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_Place = tuple[int, int, dict[int, bytes]]  # A run, where a glyph's record starts in it, and its pen's templates.


def pattern(text: str) -> bytes:
    """A key that is equal for texts that differ only in their digits."""
    return text.encode("utf-8", "surrogatepass").translate(_ZEROED)


class Digits:
    """How `text` was painted, from the run `first_run` on."""

    __slots__ = ("_block", "_first_run", "_lines", "_numbers", "_places", "_text")

    def __init__(self, block: TextBlock, text: str, first_run: int, lines: list[Line]) -> None:
        self._block, self._text, self._first_run, self._lines = block, text, first_run, lines
        self._numbers: list[int] = []  # The glyphs that show now.
        self._places: dict[int, list[_Place]] | None = None  # By glyph, for those with ink.

    def replace(self, runs: Runs, text: str) -> bool:
        """Make `runs` show `text`, which has the same pattern. If that would move any glyph it returns False."""
        font, lines = self._block.faces[0], self._lines
        if not (type(font) is Font and font._tabular and font._is_one_run(text) and lines[0].runs):
            return False
        old = lines[0].runs[0][0]
        if self._places is None:
            self._numbers, self._places = old.numbers, self._find_places(font, old)
        new = font._shape(text, 0, len(text), False)
        if not self._places or new.pens != old.pens or new.xs != old.xs or new.ys != old.ys:
            return False
        data, shown, self._numbers = runs.data, self._numbers, new.numbers
        for at, number in enumerate(new.numbers):
            if number != shown[at]:
                if at not in self._places:
                    return False
                for run, start, templates in self._places[at]:
                    if not (template := templates.get(number)):  # Only painting may add to the atlas.
                        return False
                    data[run] = data[run][:start] + template + data[run][start + len(template) :]
        return True

    def _find_places(self, font: Font, shaped: Shaped) -> dict[int, list[_Place]]:
        """Locate the glyphs. Finds none unless every line is a slice of `shaped`,
        and that is the whole text in `font`.
        """
        stretches = [stretch for line in self._lines for stretch in line.runs]
        whole = shaped.face is font and len(shaped.numbers) == len(self._text)
        if not whole or any(stretch[0] is not shaped for stretch in stretches):
            return {}
        places: dict[int, list[_Place]] = {}
        run = self._first_run
        for pen in self._block.pens:
            templates = pen.templates[font]
            for _, first, end, _ in stretches:
                inked = [at for at in range(first, end) if templates[shaped.numbers[at]]]
                for count, at in enumerate(inked):
                    places.setdefault(at, []).append((run, RUN_START + count * QUAD.size, templates))
                run += bool(inked)
        return places
