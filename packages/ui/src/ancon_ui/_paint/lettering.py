"""Quads for lines of text."""

from collections.abc import Iterator
from typing import NamedTuple

from ancon_ui._paint.quads import GLYPH, PICTURE, Quad, Quads
from ancon_ui._text.atlas import Atlas, tier
from ancon_ui._text.font import SPREAD, Cells, Font
from ancon_ui._text.paragraph import Line

_AROUND = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_SLIM = 1.5  # Pixels kept around a glyph's ink. The rest of its field would be shaded for nothing.


class Pen(NamedTuple):
    size: float
    color: tuple[float, ...]
    swell: float
    """How far past its edge a glyph is filled, in ems."""
    density: float
    """Pixels in a unit."""
    trim: bool
    """Whether that density is exact."""


def letter(quads: Quads, atlas: Atlas, line: Line, x: float, baseline: float, pen: Pen) -> None:
    size, texels = pen.size, tier(pen.size * pen.density)
    rest = (0, 0, GLYPH, pen.swell * texels, round(texels * SPREAD), 1, *pen.color)
    spare = max(SPREAD - pen.swell - _SLIM / (size * pen.density), 0) if pen.trim else 0
    inset, cut = spare * size, spare * texels
    outlines: list[Quad] = []
    for face, glyph, reach in line.glyphs:
        left, top = x + (reach + glyph.x) * size, baseline - glyph.y * size
        if not isinstance(face, Font):
            quads.add(list(_cell(face, chr(glyph.number), left, top, pen)), face.font.texture)
        elif entry := atlas.entry(face, glyph.number, texels):
            x0, y0, x1, y1, u0, v0, u1, v1 = entry
            edges = left + x0 * size + inset, top + y0 * size + inset, left + x1 * size - inset, top + y1 * size - inset
            outlines.append((*edges, u0 + cut, v0 + cut, u1 - cut, v1 - cut, *rest))
    quads.add(outlines)


def _cell(face: Cells, character: str, left: float, baseline: float, pen: Pen) -> Iterator[Quad]:
    region = face.font.region(character)
    if region is not None and character != " ":
        (u, v, across, down), (width, height) = tuple(region), face.font.texture.size
        uvs = u / width, v / height, (u + across) / width, (v + down) / height
        top = baseline - face._ascent * pen.size
        top = round(top * pen.density) / pen.density if pen.trim else top  # Its texels, not its baseline, meet pixels.
        for x, y in _AROUND if pen.swell else [(0, 0)]:  # A picture has no edge to swell, so it is repeated around.
            x0, y0 = left + x * pen.swell * pen.size, top + y * pen.swell * pen.size
            yield x0, y0, x0 + pen.size * across / down, y0 + pen.size, *uvs, 0, 0, PICTURE, 0, 0, 1, *pen.color
