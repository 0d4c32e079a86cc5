"""One paragraph: cut into runs of one font, script and direction, shaped, and wrapped. Lengths are in ems."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate, groupby
from typing import NamedTuple

from ancon_ui._text import bidi, breaks
from ancon_ui._text.font import Face, Glyph

_SLACK = 1e-4  # Text that is given its own width back must not wrap for a rounding error.


class Line(NamedTuple):
    glyphs: list[tuple[Face, Glyph, float]]
    """From left to right, each with the pen's place."""
    width: float
    backwards: bool


class Paragraph:
    def __init__(self, text: str, faces: tuple[Face, ...]) -> None:
        self._text, self._codes = text, list(map(ord, text))
        self._backwards = bidi.is_backwards(text)
        self._levels = bidi.levels(text, backwards=self._backwards)
        self._styles = _styles(text, faces)
        self.whole = self._line(0, len(text))

    def wrapped(self, width: float) -> list[Line]:
        """Lines no wider than `width`, unless one character is. Spaces at a break are dropped."""
        text, width = self._text, width + _SLACK
        if self.whole.width <= width:
            return [self.whole]
        advances = [0.0] * len(text)
        for _, glyph, _ in self.whole.glyphs:
            advances[glyph.cluster] += glyph.advance
        reach, places = [0.0, *accumulate(advances)], breaks.line_breaks(text)
        lines, start = [], 0
        while start < len(text):
            limit = max(bisect_right(reach, reach[start] + width) - 1, start)
            while True:  # A line shaped alone may come out wider: it loses the kerning and ligatures at its ends.
                end = self._break_before(start, limit, places)
                ink = start + len(text[start:end].rstrip(breaks.SPACES))
                line = self._line(start, ink)
                if line.width <= width or ink <= breaks.step(text, start, 1):
                    break
                limit = ink - 1
            lines.append(line)
            start = end
        return lines

    def extents(self) -> list[tuple[float, float]]:
        """For each character of the unwrapped line, the x of the edge that it starts at and of the one it ends at."""
        spans: dict[int, tuple[float, float]] = {}
        for _, glyph, pen in self.whole.glyphs:
            spans[glyph.cluster] = spans.get(glyph.cluster, (pen, pen))[0], pen + glyph.advance
        starts, result = sorted(spans), []
        for start, end in zip(starts, [*starts[1:], len(self._text)], strict=False):
            first, last = spans[start][:: -1 if self._levels[start] % 2 else 1]
            share = (last - first) / (end - start)  # The letters of a ligature share it evenly.
            result += [(first + share * part, first + share * (part + 1)) for part in range(end - start)]
        return result

    def _break_before(self, start: int, limit: int, places: list[int]) -> int:
        """The last break whose line has no ink past `limit`; failing that, a cut within the word."""
        text = self._text
        while limit < len(text) and text[limit] in breaks.SPACES:
            limit += 1
        last = bisect_right(places, limit) - 1
        if last >= 0 and places[last] > start:
            return places[last]
        end = max(breaks.step(text, limit + 1, -1), breaks.step(text, start, 1))
        while end < len(text) and text[end] in breaks.SPACES:
            end += 1
        return end

    def _line(self, start: int, end: int) -> Line:
        runs, at = [], start
        for (level, (face, _)), run in groupby(zip(self._levels[start:end], self._styles[start:end], strict=True)):
            count = len(list(run))
            runs.append((level, (face, at, at + count)))
            at += count
        glyphs, pen = [], 0.0
        for level, (face, first, last) in bidi.reordered(runs):
            for glyph in face._shape(self._codes, first, last, backwards=level % 2 == 1):
                glyphs.append((face, glyph, pen))
                pen += glyph.advance
        return Line(glyphs, pen + glyphs[-1][0]._overhang if glyphs else 0.0, self._backwards)


def _styles(text: str, faces: tuple[Face, ...]) -> list[tuple[Face, str]]:
    """Each character's font and script."""
    if text.isascii() and all(map(faces[0]._covers, set(text))):
        return [(faces[0], "")] * len(text)
    styles: list[tuple[Face, str]] = []
    face, script = faces[0], ""
    for at, character in enumerate(text):
        unseen = unicodedata.category(character) == "Cf"  # Such as a joiner, which fonts need not have.
        stays = (character == " " or breaks.continues(text, at)) and face._covers(character)
        if not (unseen or stays):
            face = next((each for each in faces if each._covers(character)), faces[0])
        if unicodedata.category(character) in ("Lu", "Ll", "Lo"):  # Python has no script table, but names start so.
            script = unicodedata.name(character, "").partition(" ")[0]
        styles.append((face, script))
    return styles
