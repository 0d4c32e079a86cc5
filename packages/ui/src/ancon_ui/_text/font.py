"""Typefaces: HarfBuzz shapes them, and gives their outlines."""

import string
import struct
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import font_roboto  # type: ignore[import-untyped]

from ancon import App, ArgumentError, Asset, AssetError, AssetFile, Floats, check
from ancon_scene import BitmapFont
from ancon_ui._text.distance import OutlinePen

SPREAD = 1 / 6  # How far from a glyph's edge its distance field reaches, in ems.
_UNSAFE_TO_BREAK = 1  # HarfBuzz's flag.
_NO_SCRIPT = (*range(0x20, 0x41), *range(0x5B, 0x61), *range(0x7B, 0x7F), *range(0x2010, 0x2028), 0xAB, 0xB0, 0xBB)
# The letters of Latin, Greek and Cyrillic. They run left to right, and each is a whole grapheme cluster.
_SCRIPTS = ((*range(0x20, 0x7F), *range(0xC0, 0x250)), range(0x386, 0x3CF), range(0x400, 0x482))
Position: TypeAlias = tuple[float, float, float, float]  # A glyph's offset and its advance, each as x and y.
_GLYPH, _POSITION = attrgetter("codepoint"), attrgetter("position")
_SIGNATURES = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")


class Shaped:
    """A run of glyphs, from left to right. Lengths are in its font's units, and y is up."""

    __slots__ = ("_first", "_notes", "em", "face", "numbers", "pens", "xs", "ys")

    def __init__(
        self, face: "Face", em: float, notes: Sequence[Any], first: int, positions: Iterable[Position]
    ) -> None:
        """`notes` are HarfBuzz's, whose clusters count from the character `first`."""
        self.face, self.em, self._notes, self._first = face, em, notes, first
        self.numbers: list[int] = [*map(_GLYPH, notes)]
        self.xs, self.ys, advances, _ = zip(*positions) if notes else [()] * 4  # noqa: B905
        self.pens: list[float] = [0, *accumulate(advances)]  # Before each glyph, and after the last.

    def clusters(self, first: int, end: int) -> list[int]:
        """For each of those glyphs, the index of the first character that it stands for."""
        return [note.cluster + self._first for note in self._notes[first:end]]

    def can_cut(self, at: int) -> bool:
        """Whether that glyph starts that character, and each side of it would be shaped alone as it was together."""
        note = self._notes[at]
        return bool(note.cluster + self._first == at and not int(note.flags) & _UNSAFE_TO_BREAK)


class _CellNote(NamedTuple):
    codepoint: int
    cluster: int
    flags: int = 0


class Font(Asset):
    """A TrueType or OpenType font. Load one with `app.assets.load("title.ttf", Font)`.

    Args:
        index: Which font of a collection (.ttc).
    """

    __slots__ = ("_ascent", "_covered", "_em", "_height", "_scripts", "_shaper", "_tabular", "name")
    _overhang = 0.0

    def __init__(self, data: bytes, *, index: int = 0, name: str = "Font") -> None:
        uharfbuzz = _harfbuzz()
        self.name = check.text(name, "A font's name")
        """What errors call it."""
        if not isinstance(data, bytes):
            raise ArgumentError(f"Font() takes a file's bytes, not {data!r}. Use app.assets.load(path, Font).")
        if not data.startswith(_SIGNATURES):
            fix = "Convert it to .ttf." if data.startswith(b"wOF") else "For a picture of glyphs, use BitmapFont."
            raise AssetError(f"{name!r} is not a TrueType or OpenType font. {fix}")
        face = uharfbuzz.Face(data, check.integer(index, "A font's index", least=0, most=2**16 - 1))
        tables = _tables(data, index)
        if not (tables and face.glyph_count):
            raise AssetError(f"{name!r} is damaged, or holds no font number {index}. Export it again.")
        self._shaper, self._em, self._covered = uharfbuzz.Font(face), face.upem, face.unicodes
        if not (tables & {b"glyf", b"CFF ", b"CFF2"} and self._covered):
            raise AssetError(f"{name!r} has no outlines for Unicode characters. Colour emoji fonts cannot be drawn.")
        self._scripts = [frozenset(filter(self._covers, map(chr, (*_NO_SCRIPT, *script)))) for script in _SCRIPTS]
        digits = [self._shaper.get_nominal_glyph(ord(digit)) or 0 for digit in string.digits]
        self._tabular = len({self._shaper.get_glyph_h_advance(digit) for digit in digits}) == 1
        extents = self._shaper.get_font_extents("ltr")
        if extents.ascender <= extents.descender:
            extents = uharfbuzz.FontExtents(self._em * 0.8, self._em * -0.2, 0)
        self._ascent: float = (extents.ascender + extents.line_gap / 2) / self._em
        self._height: float = (extents.ascender - extents.descender + extents.line_gap) / self._em

    def __repr__(self) -> str:
        return f"<Font {self.name!r}>"

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *, index: int = 0) -> Self:
        """Read a .ttf, .otf or .ttc file."""
        return cls(file.read(), index=index, name=file.path)

    def save_state(self) -> dict[str, Any]:
        if self.name in ("Roboto", "RobotoBold") and self is _roboto(self.name):
            return {"default": "bold" if self.name == "RobotoBold" else "regular"}
        return {"name": self.name, "data": self._shaper.face.blob.data, "index": self._shaper.face.index}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Any:
        return Font.default(bold=state["default"] == "bold") if "default" in state else cls(**state)

    @staticmethod
    def default(*, bold: bool = False) -> "Font":
        """Roboto, which has Latin, Greek and Cyrillic."""
        return _roboto("RobotoBold" if bold else "Roboto")

    def _covers(self, character: str) -> bool:
        return ord(character) in self._covered

    def _is_one_run(self, text: str) -> bool:
        """A quick test for text that is a single run. It has false negatives."""
        latin, greek, cyrillic = self._scripts
        return latin.issuperset(text) or cyrillic.issuperset(text) or greek.issuperset(text)

    def _shape(self, text: str, start: int, end: int, backwards: bool) -> Shaped:
        """Shape a run. The characters around it decide how its ends join."""
        harfbuzz = _harfbuzz()
        buffer = harfbuzz.Buffer()
        first = start - 5 if start > 5 else 0  # HarfBuzz reads five characters of context.
        buffer.add_str(text[first : end + 5], start - first, end - start)
        buffer.direction = "rtl" if backwards else "ltr"
        buffer.guess_segment_properties()
        harfbuzz.shape(self._shaper, buffer)
        return Shaped(self, self._em, buffer.glyph_infos, first, map(_POSITION, buffer.glyph_positions or ()))

    def _distance_field(self, number: int, texels: int) -> tuple[Floats, int, int]:
        """A glyph at `texels` to the em; and its left and top from the pen, with y down."""
        outline = OutlinePen(texels, self._em)
        self._shaper.draw_glyph_with_pen(number, outline)
        return outline.field(round(texels * SPREAD))


@cache
def _harfbuzz() -> Any:
    import uharfbuzz  # type: ignore[import-untyped]  # A game with no text skips this.

    return uharfbuzz


def _tables(data: bytes, index: int) -> set[bytes]:
    """The tags of a font's tables, or none if the file is cut short. HarfBuzz would just draw blanks."""
    try:
        fonts, *starts = struct.unpack_from(f">{index + 2}I", data, 8) if data.startswith(b"ttcf") else (1, 0)
        start = starts[-1]
        (tables,) = struct.unpack_from(">H", data, start + 4)
        entries = [struct.unpack_from(">4s4xII", data, start + 12 + 16 * number) for number in range(tables)]
    except struct.error:
        return set()
    whole = index < fonts and all(offset + length <= len(data) for _, offset, length in entries)
    return {tag for tag, _, _ in entries} if whole else set()


@cache
def _roboto(name: str) -> Font:
    return Font(Path(font_roboto.font_files[name]).read_bytes(), name=name)


class CellFont(NamedTuple):
    """A bitmap font, with a `Font`'s methods. An em is a cell's height, and a glyph's number is its character's."""

    font: BitmapFont

    @property
    def _ascent(self) -> float:
        return 0.8  # This assumed baseline matters only for aligning a fallback font's glyphs.

    @property
    def _height(self) -> float:
        return 1.0

    @property
    def _overhang(self) -> float:
        """How far the last cell of a line reaches past its advance."""
        return (self.font.cell.x - self.font.advance) / self.font.cell.y

    def _covers(self, character: str) -> bool:
        region = self.font.region(character)  # A missing character shows as a question mark.
        return character == " " or (region is not None and (character == "?" or region != self.font.region("?")))

    def _is_one_run(self, text: str) -> bool:
        return text.isascii() and all(map(self._covers, set(text)))

    def _shape(self, text: str, start: int, end: int, backwards: bool) -> Shaped:
        notes = [_CellNote(ord(text[at]), at) for at in range(start, end)[:: -1 if backwards else 1]]
        return Shaped(self, self.font.cell.y, notes, 0, [(0, 0, self.font.advance, 0)] * len(notes))


Face = Font | CellFont
