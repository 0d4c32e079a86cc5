"""All that a canvas draws is quads. They are packed as the bytes that `ui.vert` reads, so joining them costs little.

A buffer is a series of records of five vec4s. A *run* is a header record and the quads that follow it.

    quad    edges from its origin | UVs | shape | sRGB colour | origin x, y, sweep, link
    header  2 by 2 matrix | clip edges | translation x, y, opacity, picture slot | crop edges | offset x, y, 0, 0

A link is `KINDS` times the distance back to the header, plus the kind. Quads are in their element's units and the
header places them, so moving, fading or filling an element paints nothing again, and lines of text are reused.
"""

from collections.abc import Iterable
from struct import Struct
from typing import TYPE_CHECKING, TypeAlias

from ancon_scene import RenderTexture, Texture
from ancon_ui._values import Box

if TYPE_CHECKING:
    from ancon_ui._paint.label import Label

BOX, LINE, GLYPH, PICTURE = range(4)
"""`ui.frag` says what each kind makes of its UVs and its shape."""
KINDS = 4
QUAD, VEC4 = Struct("20f"), Struct("4f")
PLACEMENT = Struct("11f")
"""The start of a header, which all the runs of an element share."""
Quad: TypeAlias = tuple[float, ...]
"""A record's numbers, with the kind in place of the link."""
Picture: TypeAlias = Texture | RenderTexture
_CROP_AND_OFFSET = Struct("6f8x")
RUN_START = _CROP_AND_OFFSET.size
"""Where the quads start in each of `Runs.data`."""
_UNCROPPED: Box = (-1e30, -1e30, 1e30, 1e30)
_LONGEST_RUN = 64  # Adding a quad copies its run.


class Runs:
    """What one element painted."""

    __slots__ = ("_open", "crop", "data", "fill", "has_extras", "label", "pictures")

    def __init__(self) -> None:
        self.data: list[bytes] = []
        """For each run: the crop and offset that end its header, and its quads."""
        self.pictures: dict[int, Picture] = {}
        """By run, for those that have one."""
        self.has_extras = False
        """Whether there is a line or a sweep, which the shader otherwise leaves out."""
        self.fill: tuple[object, int, Box] | None = None
        """An image that `recrop` can fill, with its run and its edges."""
        self.label: Label | None = None
        """The last `Text` that was painted."""
        self.crop = _UNCROPPED
        self._open = 0  # The quads in the last run, or 0 if it takes no more.

    def start(self, crop: Box) -> None:
        """What is added from now on shows only within these edges."""
        self.crop, self._open = crop, 0

    def add(self, quad: Quad, picture: Picture | None = None) -> None:
        data, count = self.data, self._open
        if count and picture is not None and self.pictures.get(len(data) - 1, picture) is not picture:
            count = 0
        self._open = count % _LONGEST_RUN + 1
        record = QUAD.pack(*quad[:19], quad[19] + KINDS * self._open)
        if self._open > 1:
            data[-1] += record
        else:
            data.append(_CROP_AND_OFFSET.pack(*self.crop, 0.0, 0.0) + record)
        if picture is not None:
            self.pictures[len(data) - 1] = picture

    def add_run(self, records: bytes, x: float, y: float, picture: Picture | None) -> None:
        """Quads that are packed already, moved by (x, y)."""
        if picture is not None:
            self.pictures[len(self.data)] = picture
        left, top, right, bottom = self.crop
        self.data.append(_CROP_AND_OFFSET.pack(left, top, right, bottom, x, y) + records)
        self._open = 0

    def recrop(self, run: int, crop: Box | None) -> None:
        self.data[run] = VEC4.pack(*(crop or _UNCROPPED)) + self.data[run][VEC4.size :]


def packed(quads: Iterable[Quad]) -> bytes:
    """For `Runs.add_run`."""
    return b"".join(QUAD.pack(*quad[:19], quad[19] + KINDS * back) for back, quad in enumerate(quads, 1))
