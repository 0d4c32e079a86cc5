"""Pictures and plain shapes on a canvas."""

from typing import Literal, TypeAlias, get_args

from ancon import check, engine_hook, vec2
from ancon_scene import ColorLike, rgba
from ancon_ui._components.drawable import Drawable
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Box, EdgesLike, PictureLike, Watched, color_parts, edges, length, overlap, picture

FillFrom: TypeAlias = Literal["left", "right", "top", "bottom", "radial"]


class Image(Drawable):
    """A picture stretched over its box or, with no picture, a plain colour."""

    __slots__ = (
        "_blocks_pointer",
        "_border",
        "_color",
        "_fill",
        "_fill_from",
        "_keep_aspect",
        "_picture",
        "_radius",
        "_slice_scale",
        "_slices",
    )

    picture: Watched[PictureLike | None] = Watched(check.optional(picture), then="_load")
    """A `Texture`, a `RenderTexture`, a `Sprite`, an image's path, or None."""
    color = Watched(rgba)
    """Multiplies the picture."""
    radius = Watched(length)
    """With no picture, rounds its corners by so many canvas units."""
    border = Watched(length)
    """With no picture, makes it a frame so many canvas units thick."""
    slices = Watched(edges)
    """Nine-slice: the texels at the picture's left, top, right and bottom that do not stretch."""
    slice_scale = Watched(check.number, above=0)
    """Canvas units per texel of the nine-slice borders."""
    keep_aspect = Watched(check.flag)
    """Whether the picture keeps its aspect ratio, centred in its box."""
    fill = Watched(check.number, least=0, most=1, changed="_refill")
    """The fraction that shows, as in a health bar."""
    fill_from = Watched(check.choice, options=get_args(FillFrom))
    """The edge that `fill` starts at; "radial" goes clockwise from the top."""
    blocks_pointer = Watched(check.flag)

    def __init__(
        self,
        picture: PictureLike | None = None,
        *,
        color: ColorLike = (1, 1, 1),
        radius: float = 0.0,
        border: float = 0.0,
        slices: EdgesLike = 0.0,
        slice_scale: float = 1.0,
        keep_aspect: bool = False,
        fill: float = 1.0,
        fill_from: FillFrom = "left",
        blocks_pointer: bool = True,
    ) -> None:
        self.picture, self.color, self.radius, self.border = picture, color, radius, border
        self.slices, self.slice_scale, self.keep_aspect = slices, slice_scale, keep_aspect
        self.fill, self.fill_from, self.blocks_pointer = fill, fill_from, blocks_pointer

    @engine_hook
    def on_attach(self) -> None:
        self._load()

    def _load(self) -> None:
        """Load the picture now, so that a wrong path raises where it was given."""
        if self.attached and self.picture is not None:
            self.app[UiTree].resources.sprite(self.picture)

    def measure(self, width: float | None = None) -> vec2:
        """The picture's size in texels, scaled to `width`. A sliced one needs only room for its edges."""
        if self.picture is None:
            return vec2()
        _, _, across, down = self.app[UiTree].resources.sprite(self.picture).region
        if any(self.slices):
            left, top, right, bottom = self.slices
            return vec2(left + right, top + bottom) * self.slice_scale
        return vec2(across, down) if width is None or not across else vec2(width, width * down / across)

    def paint(self, painter: Painter) -> None:
        size, shown, runs, color = painter.size, self.picture, painter._runs, color_parts(self.color)
        box = self._aspect_fit(size) if self.keep_aspect else (0.0, 0.0, size.x, size.y)
        sprite = None if shown is None else painter._supplies.sprite(shown)
        fill, edge, outer, run = self.fill, self.fill_from, runs.crop, len(runs.data)
        crop, sweep = _filled(box, fill, edge), fill if edge == "radial" else 1.0
        runs.start(overlap(outer, crop) if crop else outer)
        if sprite is None:
            painter._box(color, box, self.radius, self.border, sweep)
        else:
            painter._image(sprite, color, box, self.slices, self.slice_scale, sweep)
        runs.start(outer)
        if type(self) is Image and edge != "radial" and len(runs.data) > run:
            runs.fill = self, run, box

    def _refill(self) -> None:
        """Update only the crop of what was painted, since bars change every frame. A subclass may paint differently."""
        node = (tree := self.app[UiTree]).nodes.get(self.entity) if self.attached else None
        if node and node.runs.fill and node.runs.fill[0] is self:
            _, run, box = node.runs.fill
            node.runs.recrop(run, _filled(box, self.fill, self.fill_from))
            tree.drawing.unpacked[node] = None
        else:
            self.refresh()

    def _aspect_fit(self, size: vec2) -> Box:
        """The edges of the largest box that fits and has the picture's aspect ratio."""
        (width, height), (across, down) = tuple(size), (0, 0) if any(self.slices) else tuple(self.measure())
        if not (across > 0 and down > 0):
            return 0.0, 0.0, width, height
        fit = min(width / across, height / down)
        x, y = (width - across * fit) / 2, (height - down * fit) / 2
        return x, y, width - x, height - y


def _filled(box: Box, fill: float, edge: FillFrom) -> Box | None:
    """The part of `box` to crop to, if any."""
    left, top, right, bottom = box
    if fill >= 1 or edge == "radial":
        return None
    if edge == "left":
        return left, top, left + (right - left) * fill, bottom
    if edge == "right":
        return right - (right - left) * fill, top, right, bottom
    if edge == "top":
        return left, top, right, top + (bottom - top) * fill
    return left, bottom - (bottom - top) * fill, right, bottom


class Panel(Drawable):
    """A background in the theme's colours, which blocks pointers."""

    __slots__ = ()
    blocks_pointer = True

    def paint(self, painter: Painter) -> None:
        theme = painter.theme
        painter.rect(theme.panel, radius=2 * theme.radius)
        painter.rect(theme.control, radius=2 * theme.radius, border=theme.text_size / 16)
