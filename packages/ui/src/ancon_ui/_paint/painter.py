"""What an element draws with."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeAlias, get_args

from ancon import Vec2Like, Vec4Like, check, vec2
from ancon_scene import ColorLike, Sprite, Texture, rgba
from ancon_ui import _values
from ancon_ui._library import Library
from ancon_ui._paint.lettering import Pen, letter
from ancon_ui._paint.quads import BOX, LINE, PICTURE, Quad, Quads
from ancon_ui._text.atlas import Atlas
from ancon_ui._text.typesetter import FontLike, Typesetter, check_font, check_string
from ancon_ui._theme import Theme
from ancon_ui._values import Box, EdgesLike, PictureLike

Align: TypeAlias = Literal["auto", "left", "center", "right"]
VerticalAlign: TypeAlias = Literal["top", "middle", "bottom"]
MAX_OUTLINE = 0.12  # Ems. A glyph's distance field reaches a sixth of one, and the edge needs some to fade in.
_SHARES = {"left": 0.0, "top": 0.0, "center": 0.5, "middle": 0.5, "right": 1.0, "bottom": 1.0}


class Supplies(NamedTuple):
    """What an app's painters share."""

    library: Library
    typesetter: Typesetter
    atlas: Atlas

    def sprite(self, picture: PictureLike) -> Sprite:
        source = self.library.load(picture, Texture) if isinstance(picture, str) else picture
        return source if isinstance(source, Sprite) else Sprite(source)


class Painter:
    """Given to `Drawable.paint`. Places are in canvas units from the element's top left, with y down.

    An `area` is (x, y, width, height), and by default the whole element. Later calls draw over earlier ones.
    """

    __slots__ = ("_density", "_layout_width", "_quads", "_snaps", "_supplies", "size", "theme")

    def __init__(
        self, supplies: Supplies, theme: Theme, size: vec2, layout_width: float, density: float, *, snaps: bool
    ) -> None:
        self.size = size
        """The element's width and height."""
        self.theme = theme
        """Its canvas's."""
        self._supplies, self._layout_width, self._density, self._snaps = supplies, layout_width, density, snaps
        self._quads = Quads()

    def rect(
        self,
        color: ColorLike,
        area: Vec4Like | None = None,
        *,
        radius: float = 0.0,
        border: float = 0.0,
        sweep: float = 1.0,
    ) -> None:
        """A box with corners of `radius`, which may make it a circle. With a `border`, only a frame that thick.

        `sweep` is the part of a turn that shows, clockwise from the top.
        """
        left, top, right, bottom = self._edges(area)
        across, down, rim = (right - left) / 2, (bottom - top) / 2, 1 / self._density  # The edge fades over a pixel.
        shape = BOX, min(_values.length(radius, "radius"), across, down), _values.length(border, "border")
        rest = *shape, check.number(sweep, "sweep", least=0, most=1), *rgba(color)
        if across > 0 and down > 0 and sweep:
            edges = left - rim, top - rim, right + rim, bottom + rim
            self._quads.add([(*edges, across, down, across, down, left + across, top + down, *rest)])

    def line(self, color: ColorLike, start: Vec2Like, end: Vec2Like, *, width: float = 1.0) -> None:
        """A stroke with round ends."""
        (x0, y0), (x1, y1) = tuple(check.vec2(start, "The start")), tuple(check.vec2(end, "The end"))
        radius, reach = _values.length(width, "width") / 2, ((x1 - x0) / 2, (y1 - y0) / 2)
        rim = radius + 1 / self._density
        edges = min(x0, x1) - rim, min(y0, y1) - rim, max(x0, x1) + rim, max(y0, y1) + rim
        middle = (x0 + x1) / 2, (y0 + y1) / 2
        self._quads.add([(*edges, *reach, *reach, *middle, LINE, radius, 0, 1, *rgba(color))])

    def image(
        self,
        picture: PictureLike,
        area: Vec4Like | None = None,
        *,
        color: ColorLike = (1, 1, 1),
        slices: EdgesLike = 0.0,
        slice_scale: float = 1.0,
        sweep: float = 1.0,
    ) -> None:
        """A picture, stretched. `slices` are the texels at each edge that keep their size, times `slice_scale`."""
        sprite = self._supplies.sprite(_values.picture(picture, "The picture"))
        (left, top, right, bottom), (u, v, across, down) = self._edges(area), tuple(sprite.region)
        cuts, scale = _values.edges(slices, "slices"), check.number(slice_scale, "slice_scale", above=0)
        middle, (width, height) = ((left + right) / 2, (top + bottom) / 2), sprite.texture.size
        rest = *middle, PICTURE, 0, 0, check.number(sweep, "sweep", least=0, most=1), *rgba(color)
        quads: list[Quad] = [
            (x0, y0, x1, y1, u0 / width, v0 / height, u1 / width, v1 / height, *rest)
            for y0, y1, v0, v1 in _sliced(top, bottom, v, down, cuts[1], cuts[3], scale)
            for x0, x1, u0, u1 in _sliced(left, right, u, across, cuts[0], cuts[2], scale)
        ]
        self._quads.add(quads if sweep else [], sprite.texture)

    def text(
        self,
        text: str,
        area: Vec4Like | None = None,
        *,
        size: float | None = None,
        color: ColorLike | None = None,
        font: FontLike | None = None,
        align: Align = "auto",
        vertical_align: VerticalAlign = "top",
        wrap: bool = False,
        line_spacing: float = 1.0,
        outline: float = 0.0,
        outline_color: ColorLike = (0, 0, 0),
    ) -> None:
        """Text, with the options of `Text`."""
        left, top, right, bottom = self._edges(area)
        size = self.theme.text_size if size is None else _values.text_size(size, "size")
        setter = self._supplies.typesetter
        faces = setter.faces(self.theme.font if font is None else check_font(font, "font"))
        room = self._layout_width if area is None else right - left  # As it was measured, before any snapping.
        block = setter.block(check_string(text, "The text"), faces, room / size if wrap else math.inf)
        spacing = check.number(line_spacing, "line_spacing", above=0)
        check.choice(align, "align", get_args(Align))
        drop = _SHARES[check.choice(vertical_align, "vertical_align", get_args(VerticalAlign))]
        first = top + (bottom - top - block.height(spacing) * size) * drop + block.ascent * size
        inks = [(self.theme.text if color is None else color, 0.0)]
        if check.number(outline, "outline", least=0, most=MAX_OUTLINE):
            inks.insert(0, (outline_color, outline))
        for ink, swell in inks:
            pen = Pen(size, tuple(rgba(ink)), swell, self._density, self._snaps)
            for number, line in enumerate(block.lines):
                x = left + (right - left - line.width * size) * _SHARES.get(align, float(line.backwards))
                y = first + number * block.line_height * spacing * size
                letter(self._quads, self._supplies.atlas, line, self._snap(x), self._snap(y), pen)

    @contextmanager
    def clipped(self, area: Vec4Like) -> Iterator[None]:
        """Within the block, draw only inside `area`."""
        outer, inner = self._quads.crop, self._edges(area)
        self._quads.crop = inner if outer is None else _values.overlap(outer, inner)
        try:
            yield
        finally:
            self._quads.crop = outer

    def _edges(self, area: Vec4Like | None) -> Box:
        if area is None:
            return 0.0, 0.0, self.size.x, self.size.y
        x, y, width, height = check.vec4(area, "An area")
        return x, y, x + max(width, 0), y + max(height, 0)

    def _snap(self, place: float) -> float:
        return round(place * self._density) / self._density if self._snaps else place


def _sliced(start: float, end: float, first: float, count: float, head: float, tail: float, scale: float) -> list[Box]:
    """Along one axis, up to three stretches with their texels. Ends that do not fit shrink together."""
    if head + tail:
        scale = min(scale, (end - start) / (head + tail))
    places = start, start + head * scale, end - tail * scale, end
    texels = first, first + head, first + count - tail, first + count
    return [(places[n], places[n + 1], texels[n], texels[n + 1]) for n in range(3) if places[n] < places[n + 1]]
