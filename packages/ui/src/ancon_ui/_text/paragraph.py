"""One paragraph: cut into runs of one font, script and direction, shaped, and wrapped. Lengths are in ems."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate, groupby
from typing import Any

from unicode_segmentation_rs import line_break_units

from ancon_ui._text import bidi, breaks
from ancon_ui._text.font import Face, Shaped

_SLACK = 1e-4  # Text laid out at its own measured width must not wrap because of a rounding error.
Run = tuple[Shaped, int, int, float]
"""A range of glyphs, and the pen position of the first one on its line."""


class Line:
    __slots__ = ("backwards", "lettered", "runs", "start", "width")

    def __init__(self, runs: list[Run], width: float, backwards: bool) -> None:
        self.runs, self.width, self.backwards = runs, width, backwards  # From left to right.
        self.start = 0  # The index of its first character in its paragraph.
        self.lettered: dict[object, Any] = {}  # Its quads, by the pen that made them.

    def glyphs(self) -> list[tuple[int, float, float]]:
        """For each, the index of its first character, and the pen's place before it and after it."""
        found: list[tuple[int, float, float]] = []
        for shaped, first, end, x in self.runs:
            pens = [x + (pen - shaped.pens[first]) / shaped.em for pen in shaped.pens[first : end + 1]]
            found += zip(shaped.clusters(first, end), pens, pens[1:], strict=False)
        return found


class Paragraph:
    __slots__ = ("_levels", "_plain", "_styles", "_text", "_wrapped", "whole")

    def __init__(self, text: str, faces: tuple[Face, ...]) -> None:
        self._text, face = text, faces[0]
        self._wrapped: tuple[float, list[Line]] | None = None  # For the last width that it did not fit in.
        self._plain: Shaped | None = None  # All of it, if it is one run with a glyph for each character.
        if face._is_one_run(text):
            shaped, count = face._shape(text, 0, len(text), False), len(text)
            if count and len(shaped.numbers) == count:
                self._plain = shaped
                self.whole = Line([(shaped, 0, count, 0.0)], shaped.pens[-1] / shaped.em + face._overhang, False)
            else:
                self.whole = _joined([shaped], False)
            self._levels, self._styles = [0] * count, [(face, "")] * count
        else:
            backwards = bidi.is_right_to_left(text)
            self._levels, self._styles = bidi.levels(text, backwards=backwards), _styles(text, faces)
            self.whole = _joined(self._shaped(text, 0, len(text)), backwards)

    def wrapped(self, width: float) -> list[Line]:
        """Lines no wider than `width`, unless one character is. Spaces at a break are dropped."""
        if self.whole.width <= width + _SLACK:
            return [self.whole]
        if self._wrapped is None or self._wrapped[0] != width:
            self._wrapped = width, self._wrap_plain(width + _SLACK) or self._wrap(width + _SLACK)
        return self._wrapped[1]

    def starts(self, width: float) -> list[int]:
        """The index at which each of those lines starts."""
        return [line.start for line in self.wrapped(width)]

    def extents(self) -> list[tuple[float, float]]:
        """For each character of the unwrapped line, the x of the edge that it starts at and of the one it ends at."""
        spans: dict[int, tuple[float, float]] = {}
        for cluster, before, after in self.whole.glyphs():
            spans[cluster] = spans.get(cluster, (before, before))[0], after
        starts, result = sorted(spans), []
        for start, end in zip(starts, [*starts[1:], len(self._text)], strict=False):
            first, last = spans[start][:: -1 if self._levels[start] % 2 else 1]
            share = (last - first) / (end - start)  # The letters of a ligature share it evenly.
            result += [(first + share * part, first + share * (part + 1)) for part in range(end - start)]
        return result

    def _wrap_plain(self, width: float) -> list[Line] | None:
        """A fast `_wrap` that slices the already shaped glyphs. None if a word is too long, or must be shaped again."""
        shaped = self._plain
        if shaped is None or shaped.face._overhang:
            return None
        pens, em, room, lines = shaped.pens, shaped.em, width * shaped.em, []
        start = end = ink = 0
        for word in line_break_units(self._text):
            reach = end + len(word.rstrip(" "))
            if pens[reach] - pens[start] > room:
                if pens[reach] - pens[end] > room or not (shaped.can_cut(ink) and shaped.can_cut(end)):
                    return None
                lines.append(Line([(shaped, start, ink, 0.0)], (pens[ink] - pens[start]) / em, False))
                lines[-1].start, start = start, end
            ink, end = reach, end + len(word)
        lines.append(Line([(shaped, start, ink, 0.0)], (pens[ink] - pens[start]) / em, False))
        lines[-1].start = start
        return lines if ink == end or shaped.can_cut(ink) else None

    def _wrap(self, width: float) -> list[Line]:
        text = self._text
        advances = [0.0] * len(text)
        for cluster, before, after in self.whole.glyphs():
            advances[cluster] += after - before
        reach, places = [0.0, *accumulate(advances)], breaks.line_breaks(text)
        lines, start = [], 0
        while start < len(text):
            limit = max(bisect_right(reach, reach[start] + width) - 1, start)
            while True:  # A line shaped alone may come out wider: it loses the kerning and ligatures at its ends.
                end = self._break_before(start, limit, places)
                ink = start + len(text[start:end].rstrip(breaks.SPACES))
                hyphen = start < end - 1 < len(text) - 1 and text[end - 1] == breaks.SOFT_HYPHEN
                line = _joined(
                    self._shaped(text[: end - 1] + "-" if hyphen else text, start, ink), self.whole.backwards
                )
                if line.width <= width or ink <= breaks.step(text, start, 1):
                    break
                limit = ink - 1
            lines.append(line)
            line.start, start = start, end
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

    def _shaped(self, text: str, start: int, end: int) -> list[Shaped]:
        """From left to right."""
        spans, at = [], start
        for (level, (face, _)), run in groupby(zip(self._levels[start:end], self._styles[start:end], strict=True)):
            count = len(list(run))
            spans.append((level, (face, at, at + count)))
            at += count
        ordered = bidi.reordered(spans) if len(spans) > 1 else spans
        return [face._shape(text, first, last, level % 2 == 1) for level, (face, first, last) in ordered]


def _joined(parts: list[Shaped], backwards: bool) -> Line:
    runs: list[Run] = []
    pen = 0.0
    for shaped in parts:
        if shaped.numbers:
            runs.append((shaped, 0, len(shaped.numbers), pen))
            pen += shaped.pens[-1] / shaped.em
    return Line(runs, pen + runs[-1][0].face._overhang if runs else 0.0, backwards)


def _styles(text: str, faces: tuple[Face, ...]) -> list[tuple[Face, str]]:
    """Each character's font and script."""
    styles: list[tuple[Face, str]] = []
    face, script = faces[0], ""
    for at, character in enumerate(text):
        unseen = unicodedata.category(character) == "Cf"  # Such as a joiner, which fonts need not have.
        stays = (character == " " or breaks.continues(text, at)) and face._covers(character)
        if not (unseen or stays):
            face = next((each for each in faces if each._covers(character)), faces[0])
        # Python has no table of scripts, but a character's name starts with its script.
        if unicodedata.category(character) in ("Lu", "Ll", "Lo"):
            script = unicodedata.name(character, "").partition(" ")[0]
        styles.append((face, script))
    return styles
