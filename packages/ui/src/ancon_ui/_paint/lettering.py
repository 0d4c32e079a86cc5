"""Quads for lines of text."""

from collections.abc import Iterator
from struct import Struct
from typing import Any

from ancon_ui._paint.quads import GLYPH, KINDS, PICTURE, Picture, Quad, packed
from ancon_ui._text.atlas import GlyphAtlas, tier
from ancon_ui._text.font import SPREAD, CellFont, Font, Shaped
from ancon_ui._text.paragraph import Line
from ancon_ui._values import Color

_AROUND = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_INK_MARGIN = 1.5  # Pixels kept around a glyph's ink. Shading the rest of its distance field would be wasted.
_MAX_PENS = 256  # An animated colour or size makes a new pen every frame.
_PENS_PER_LINE = 4
_ALL_BUT_ORIGIN = Struct("16f")
_WITH_ORIGIN = Struct(f"{_ALL_BUT_ORIGIN.size}s4f")


class Pen:
    """Makes the quads of text of one size and colour.

    Args:
        swell: How far past its edge a glyph is filled, in ems.
        density: Pixels in a unit.
        trim: Whether that density is exact.
    """

    def __init__(
        self, atlas: GlyphAtlas, size: float, color: Color, dilation: float, density: float, trim: bool
    ) -> None:
        self._atlas, self._size, self._color = atlas, size, color
        self._swell, self._density, self._trim = dilation, density, trim
        self.templates: dict[Font, dict[int, bytes]] = {}  # By glyph: its record up to the origin, if it has ink.

    def letter(self, line: Line) -> list[tuple[bytes, Picture | None]]:
        """Runs of quads, from the start of the line's baseline."""
        runs = line.lettered.get(self)
        if runs is None:
            runs = []
            for shaped, first, end, x in line.runs:
                face = shaped.face
                if type(face) is CellFont:
                    records, picture = packed(self._cells(face, shaped, first, end, x)), face.font.texture
                else:
                    records, picture = self._outlines(face, shaped, first, end, x), None  # type: ignore[arg-type]
                if records:
                    runs.append((records, picture))
            if len(line.lettered) == _PENS_PER_LINE:
                line.lettered.clear()
            line.lettered[self] = runs
        return runs

    def _outlines(self, font: Font, shaped: Shaped, first: int, end: int, x: float) -> bytes:
        templates = self.templates.get(font) or self.templates.setdefault(font, {})
        numbers, pens, xs, ys, pack = shaped.numbers, shaped.pens, shaped.xs, shaped.ys, _WITH_ORIGIN.pack
        scale, link = self._size / shaped.em, float(GLYPH)
        x, up = x * self._size - pens[first] * scale, -scale
        parts: list[bytes] = []
        for at in range(first, end):
            try:
                template = templates[numbers[at]]
            except KeyError:
                template = templates[numbers[at]] = self._template(font, numbers[at])
            if template:
                link += KINDS
                parts.append(pack(template, x + (pens[at] + xs[at]) * scale, ys[at] * up, 1.0, link))
        return b"".join(parts)

    def _template(self, font: Font, number: int) -> bytes:
        size, dilation, texels = self._size, self._swell, tier(self._size * self._density)
        entry = self._atlas.entry(font, number, texels)
        if entry is None:
            return b""
        x0, y0, x1, y1, u0, v0, u1, v1 = entry
        spare = max(SPREAD - dilation - _INK_MARGIN / (size * self._density), 0) if self._trim else 0
        edges, cut = (
            ((x0 + spare) * size, (y0 + spare) * size, (x1 - spare) * size, (y1 - spare) * size),
            spare * texels,
        )
        shape = dilation * texels, round(texels * SPREAD), 0, 0
        return _ALL_BUT_ORIGIN.pack(*edges, u0 + cut, v0 + cut, u1 - cut, v1 - cut, *shape, *self._color)

    def _cells(self, face: CellFont, shaped: Shaped, first: int, end: int, start: float) -> Iterator[Quad]:
        size, dilation, (width, height) = self._size, self._swell * self._size, face.font.texture.size
        top = -face._ascent * size
        top = round(top * self._density) / self._density if self._trim else top  # Its texels must align with pixels.
        for number, pen in zip(shaped.numbers[first:end], shaped.pens[first:end], strict=True):
            left = start + (pen - shaped.pens[first]) / shaped.em
            region = face.font.region(chr(number))
            if region is not None and chr(number) != " ":
                u, v, across, down = region
                uvs = u / width, v / height, (u + across) / width, (v + down) / height
                quad = 0, 0, size * across / down, size, *uvs, *uvs, *self._color
                # A bitmap glyph has no distance field to expand, so it is repeated at offsets.
                for x, y in _AROUND if dilation else [(0, 0)]:
                    yield *quad, left * size + x * dilation, top + y * dilation, 1, PICTURE


class Pens:
    def __init__(self, atlas: GlyphAtlas) -> None:
        self._atlas = atlas
        self._pens: dict[tuple[float, Color, float, float, bool], Pen] = {}

    def get(self, *options: Any) -> Pen:
        """The options are those of `Pen`, after the atlas."""
        pen = self._pens.get(options)
        if pen is None:
            if len(self._pens) == _MAX_PENS:
                self.clear()
            pen = self._pens[options] = Pen(self._atlas, *options)
        return pen

    def clear(self) -> None:
        self._pens.clear()
