"""One paragraph: cut into runs of one font, script and direction, shaped, and wrapped. Lengths are in ems."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate, groupby
from typing import Any

from ancon_ui._text import bidi, breaks
from ancon_ui._text.font import Face, Glyph

_SLACK = 1e-4  # Text that is given its own width back must not wrap for a rounding error.


class Line:
    __slots__ = ("backwards", "lettered", "runs", "width")

    def __init__(self, runs: list[tuple[Face, list[Glyph]]], backwards: bool) -> None:
        self.runs, self.backwards = runs, backwards  # From left to right.
        self.width = _end(runs) + runs[-1][0]._overhang if runs else 0.0
        self.lettered: dict[object, Any] = {}  # Its quads, by the pen that made them.

    @property
    def glyphs(self) -> list[Glyph]:
        return [glyph for _, glyphs in self.runs for glyph in glyphs]


class Paragraph:
    __slots__ = ("_backwards", "_face", "_levels", "_styles", "_text", "_wrapped", "whole")

    def __init__(self, text: str, faces: tuple[Face, ...]) -> None:
        self._text, self._face = text, faces[0]
        self._wrapped: tuple[float, list[Line]] | None = None  # The last width that it did not fit in.
        self._backwards = False
        self._levels: list[int] = []  # These two stay empty for ASCII in one font, which is one run.
        self._styles: list[tuple[Face, str]] = []
        if not (text.isascii() and faces[0]._covers_all(text)):
            self._backwards = bidi.is_backwards(text)
            self._levels, self._styles = bidi.levels(text, backwards=self._backwards), _styles(text, faces)
        self.whole = self._line(0, len(text))

    def wrapped(self, width: float) -> list[Line]:
        """Lines no wider than `width`, unless one character is. Spaces at a break are dropped."""
        if self.whole.width <= width + _SLACK:
            return [self.whole]
        if self._wrapped is None or self._wrapped[0] != width:
            self._wrapped = width, self._wrap(width + _SLACK)
        return self._wrapped[1]

    def extents(self) -> list[tuple[float, float]]:
        """For each character of the unwrapped line, the x of the edge that it starts at and of the one it ends at."""
        spans: dict[int, tuple[float, float]] = {}
        for _, cluster, pen, advance, _, _ in self.whole.glyphs:
            spans[cluster] = spans.get(cluster, (pen, pen))[0], pen + advance
        starts, result = sorted(spans), []
        for start, end in zip(starts, [*starts[1:], len(self._text)], strict=False):
            first, last = spans[start][:: -1 if self._levels and self._levels[start] % 2 else 1]
            share = (last - first) / (end - start)  # The letters of a ligature share it evenly.
            result += [(first + share * part, first + share * (part + 1)) for part in range(end - start)]
        return result

    def _wrap(self, width: float) -> list[Line]:
        text = self._text
        advances = [0.0] * len(text)
        for _, cluster, _, advance, _, _ in self.whole.glyphs:
            advances[cluster] += advance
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
        if not self._levels:
            glyphs = self._face._shape(self._text, start, end, backwards=False)
            return Line([(self._face, glyphs)] if glyphs else [], False)
        spans, at = [], start
        for (level, (face, _)), run in groupby(zip(self._levels[start:end], self._styles[start:end], strict=True)):
            count = len(list(run))
            spans.append((level, (face, at, at + count)))
            at += count
        runs: list[tuple[Face, list[Glyph]]] = []
        for level, (face, first, last) in bidi.reordered(spans):
            if glyphs := face._shape(self._text, first, last, _end(runs) if runs else 0.0, backwards=level % 2 == 1):
                runs.append((face, glyphs))
        return Line(runs, self._backwards)


def _end(runs: list[tuple[Face, list[Glyph]]]) -> float:
    """Where they leave the pen."""
    last = runs[-1][1][-1]
    return last[2] + last[3]


def _styles(text: str, faces: tuple[Face, ...]) -> list[tuple[Face, str]]:
    """Each character's font and script."""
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
