"""What an element draws with."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeAlias, get_args

from ancon import Vec2Like, Vec4Like, check, vec2
from ancon_scene import ColorLike, Sprite, Texture
from ancon_ui import _values
from ancon_ui._library import AssetCache
from ancon_ui._paint.block import TextBlock
from ancon_ui._paint.label import Label
from ancon_ui._paint.lettering import Pens
from ancon_ui._paint.quads import BOX, LINE, PICTURE, Runs
from ancon_ui._text.atlas import GlyphAtlas
from ancon_ui._text.typesetter import FontLike, Typesetter, check_font, check_string
from ancon_ui._theme import Theme
from ancon_ui._values import Box, Color, EdgesLike, PictureLike, color_parts

Align: TypeAlias = Literal["auto", "left", "center", "right"]
VerticalAlign: TypeAlias = Literal["top", "middle", "bottom"]
MAX_OUTLINE = 0.12  # Ems. A glyph's distance field reaches a sixth of one, and the edge needs some to fade in.
_ALIGNS, _VERTICAL_ALIGNS = get_args(Align), get_args(VerticalAlign)
_SHARES = {"left": 0.0, "top": 0.0, "center": 0.5, "middle": 0.5, "right": 1.0, "bottom": 1.0}


class PaintResources(NamedTuple):
    """The resources that an app's painters share."""

    library: AssetCache
    typesetter: Typesetter
    atlas: GlyphAtlas
    pens: Pens

    def sprite(self, picture: PictureLike) -> Sprite:
        source = self.library.load(picture, Texture) if isinstance(picture, str) else picture
        return source if isinstance(source, Sprite) else Sprite(source)


class Painter:
    """Given to `Drawable.paint`. Places are in canvas units from the element's top left, with y down.

    An `area` is (x, y, width, height), and by default the whole element. Later calls draw over earlier ones.
    """

    __slots__ = ("_density", "_last_label", "_layout_width", "_runs", "_snaps", "_supplies", "size", "theme")

    def __init__(
        self, resources: PaintResources, theme: Theme, size: vec2, layout_width: float, density: float, *, snaps: bool
    ) -> None:
        self.size = size
        """The element's width and height."""
        self.theme = theme
        """The theme of its canvas."""
        self._supplies, self._layout_width, self._density, self._snaps = resources, layout_width, density, snaps
        self._runs = Runs()
        self._last_label: Label | None = None  # From the element's last painting.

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
        edges, radius, border = self._edges(area), _values.length(radius, "radius"), _values.length(border, "border")
        self._box(color_parts(color), edges, radius, border, check.number(sweep, "sweep", least=0, most=1))

    def line(self, color: ColorLike, start: Vec2Like, end: Vec2Like, *, width: float = 1.0) -> None:
        """A stroke with round ends."""
        (x0, y0), (x1, y1) = tuple(check.vec2(start, "The start")), tuple(check.vec2(end, "The end"))
        radius, across, down = _values.length(width, "width") / 2, (x1 - x0) / 2, (y1 - y0) / 2
        x, y = abs(across) + radius + 1 / self._density, abs(down) + radius + 1 / self._density
        shape = across, down, across, down, radius, 0, 0, 0
        self._runs.add((-x, -y, x, y, *shape, *color_parts(color), x0 + across, y0 + down, 1, LINE))
        self._runs.has_extras = True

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
        edges, cuts = self._edges(area), _values.edges(slices, "slices")
        scale, sweep = check.number(slice_scale, "slice_scale", above=0), check.number(sweep, "sweep", least=0, most=1)
        self._image(sprite, color_parts(color), edges, cuts, scale, sweep)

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
        text = check_string(text, "The text")
        block = self._block(
            area,
            None if size is None else _values.text_size(size, "size"),
            color,
            None if font is None else check_font(font, "font"),
            check.choice(align, "align", _ALIGNS),
            check.choice(vertical_align, "vertical_align", _VERTICAL_ALIGNS),
            wrap,
            check.number(line_spacing, "line_spacing", above=0),
            check.number(outline, "outline", least=0, most=MAX_OUTLINE),
            outline_color,
        )
        block.add_to(self._runs, text)

    @contextmanager
    def clipped(self, area: Vec4Like) -> Iterator[None]:
        """Within the block, draw only inside `area`."""
        outer = self._runs.crop
        self._runs.start(_values.overlap(outer, self._edges(area)))
        try:
            yield
        finally:
            self._runs.start(outer)

    def _edges(self, area: Vec4Like | None) -> Box:
        if area is None:
            return 0.0, 0.0, self.size.x, self.size.y
        x, y, width, height = check.vec4(area, "An area")
        return x, y, x + max(width, 0), y + max(height, 0)

    # These take values that are checked already, as the fields of `Image` and `Text` are.

    def _box(self, color: Color, edges: Box, radius: float, border: float, sweep: float) -> None:
        left, top, right, bottom = edges
        across, down, rim = (right - left) / 2, (bottom - top) / 2, 1 / self._density  # The edge fades over a pixel.
        if across > 0 and down > 0 and sweep:
            x, y, (red, green, blue, alpha) = across + rim, down + rim, color
            radius = radius and min(radius, across, down)
            self._runs.add((
                -x, -y, x, y, across, down, across, down, radius, border, 0.0, 0.0,
                red, green, blue, alpha, left + across, top + down, sweep, BOX,
            ))  # fmt: skip
            if sweep < 1:
                self._runs.has_extras = True

    def _image(self, sprite: Sprite, color: Color, edges: Box, cuts: Box, scale: float, sweep: float) -> None:
        (left, top, right, bottom), (u, v, across, down), (wide, tall) = edges, sprite.region, sprite.texture.size
        x, y = (right - left) / 2, (bottom - top) / 2
        rest = *color, left + x, top + y, sweep, PICTURE
        columns = _sliced(-x, x, u, across, cuts[0], cuts[2], scale)
        for y0, y1, v0, v1 in _sliced(-y, y, v, down, cuts[1], cuts[3], scale) if sweep else ():
            for x0, x1, u0, u1 in columns:
                uvs = u0 / wide, v0 / tall, u1 / wide, v1 / tall
                # Each slice reads only its own texels, or a border would be stretched far into the middle.
                within = uvs if min(uvs) >= 0 and max(uvs) <= 1 else [min(max(part, 0), 1) for part in uvs]
                self._runs.add((x0, y0, x1, y1, *uvs, *within, *rest), sprite.texture)
        self._runs.has_extras |= sweep < 1

    def _block(
        self,
        area: Vec4Like | None,
        size: float | None,
        color: ColorLike | None,
        font: FontLike | None,
        align: Align,
        vertical_align: VerticalAlign,
        wrap: bool,
        spacing: float,
        outline: float,
        outline_color: ColorLike,
    ) -> TextBlock:
        theme, (_, setter, _, pens), density, snaps = self.theme, self._supplies, self._density, self._snaps
        edges, size = self._edges(area), size or theme.text_size
        width = self._layout_width if area is None else edges[2] - edges[0]  # As it was measured, before any snapping.
        used = [pens.get(size, theme.text if color is None else color_parts(color), 0.0, density, snaps)]
        if outline:
            used.insert(0, pens.get(size, color_parts(outline_color), outline, density, snaps))
        faces, room = setter.faces(theme.font if font is None else font), width / size if wrap else math.inf
        across, down = _SHARES.get(align), _SHARES[vertical_align]
        return TextBlock(setter, faces, used, size, spacing, room, edges, across, down, density if snaps else 0.0)


def _sliced(start: float, end: float, first: float, count: float, head: float, tail: float, scale: float) -> list[Box]:
    """Nine-slice along one axis: up to three spans with their texels. Ends that do not fit shrink together."""
    if not head + tail:
        return [(start, end, first, first + count)] if start < end else []
    scale = min(scale, (end - start) / (head + tail))
    places = start, start + head * scale, end - tail * scale, end
    texels = first, first + head, first + count - tail, first + count
    return [(places[n], places[n + 1], texels[n], texels[n + 1]) for n in range(3) if places[n] < places[n + 1]]
