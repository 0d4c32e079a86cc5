"""All that a canvas draws is quads. They are packed as the bytes that `ui.vert` reads, so joining them costs little.

A buffer is a series of records of five vec4s. A *run* is a header record and the quads that follow it.

    quad    edges from its origin | UVs | shape | sRGB colour | origin x, y, sweep, link
    header  2 by 2 matrix | clip edges | translation x, y, opacity, scale | picture slot | offset x, y, 0, 0

A link is `KINDS` times the distance back to the header, plus the kind. Quads are in their element's units and the
header places them, so moving or fading an element paints nothing again, and a line of text can be reused anywhere.
"""

from collections.abc import Iterable
from struct import Struct
from typing import TypeAlias

from ancon_scene import RenderTexture, Texture
from ancon_ui._values import Box

BOX, LINE, GLYPH, PICTURE = range(4)
"""`ui.frag` says what each kind makes of its UVs and its shape."""
KINDS = 4
QUAD, VEC4 = Struct("20f"), Struct("4f")
PLACEMENT = Struct("12f")
"""The start of a header, which all the runs of an element share."""
Quad: TypeAlias = tuple[float, ...]
"""A record's numbers, with the kind in place of the link."""
Picture: TypeAlias = Texture | RenderTexture
_NO_OFFSET = VEC4.pack(0, 0, 0, 0)
_LONGEST_RUN = 64  # Adding a quad copies its run.


class Runs:
    """What one element painted."""

    __slots__ = ("_open", "crop", "data", "has_extras", "pictures")

    def __init__(self) -> None:
        self.data: list[bytes] = []
        """For each run: the offset that ends its header, and its quads."""
        self.pictures: dict[int, Picture] = {}
        """By run, for those that have one."""
        self.has_extras = False
        """Whether there is a line or a sweep, which the shader otherwise leaves out."""
        self.crop: Box | None = None
        self._open = 0  # The quads in the last run, or 0 if it takes no more.

    def add(self, quad: Quad, picture: Picture | None = None) -> None:
        if self.crop is not None and not (quad := _cropped(quad, self.crop)):
            return
        data, count = self.data, self._open
        if count and picture is not None and self.pictures.get(len(data) - 1, picture) is not picture:
            count = 0
        self._open = count % _LONGEST_RUN + 1
        record = QUAD.pack(*quad[:19], quad[19] + KINDS * self._open)
        if self._open > 1:
            data[-1] += record
        else:
            data.append(_NO_OFFSET + record)
        if picture is not None:
            self.pictures[len(data) - 1] = picture

    def add_run(self, records: bytes, x: float, y: float, picture: Picture | None) -> None:
        """Quads that are packed already, moved by (x, y)."""
        if self.crop is not None:
            for quad in QUAD.iter_unpack(records):
                self.add((*quad[:16], quad[16] + x, quad[17] + y, quad[18], quad[19] % KINDS), picture)
            return
        if picture is not None:
            self.pictures[len(self.data)] = picture
        self.data.append(VEC4.pack(x, y, 0, 0) + records)
        self._open = 0


def packed(quads: Iterable[Quad]) -> bytes:
    """For `Runs.add_run`."""
    return b"".join(QUAD.pack(*quad[:19], quad[19] + KINDS * back) for back, quad in enumerate(quads, 1))


def _cropped(quad: Quad, to: Box) -> Quad:
    """The part of `quad` within the edges `to`, or an empty tuple."""
    x0, y0, x1, y1, u0, v0, u1, v1 = quad[:8]
    x, y = quad[16], quad[17]
    left, top, right, bottom = to[0] - x, to[1] - y, to[2] - x, to[3] - y
    left, top = left if left > x0 else x0, top if top > y0 else y0
    right, bottom = right if right < x1 else x1, bottom if bottom < y1 else y1
    if left >= right or top >= bottom:
        return ()
    across, down = (u1 - u0) / (x1 - x0), (v1 - v0) / (y1 - y0)
    u1, v1, u0, v0 = (
        u0 + (right - x0) * across,
        v0 + (bottom - y0) * down,
        u0 + (left - x0) * across,
        v0 + (top - y0) * down,
    )
    return (left, top, right, bottom, u0, v0, u1, v1) + quad[8:]  # noqa: RUF005
