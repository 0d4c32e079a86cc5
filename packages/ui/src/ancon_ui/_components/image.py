"""Pictures and plain shapes on a canvas."""

from contextlib import nullcontext
from typing import Literal, TypeAlias, get_args

from ancon import check, vec2
from ancon_scene import ColorLike, rgba
from ancon_ui._components.drawable import Drawable
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.tree import Tree
from ancon_ui._values import EdgesLike, PictureLike, Watched, edges, length, picture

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
    """Canvas units in one of those texels."""
    keep_aspect = Watched(check.flag)
    """Whether the picture keeps its shape, centred in its box."""
    fill = Watched(check.number, least=0, most=1)
    """The part that shows, as of a health bar."""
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

    def on_attach(self) -> None:
        self._load()

    def _load(self) -> None:
        """So that a wrong path raises where it was given."""
        if self.attached and self.picture is not None:
            self.app[Tree].supplies.sprite(self.picture)

    def measure(self, width: float | None = None) -> vec2:
        """The picture's size in texels, scaled to `width`. A sliced one needs only room for its edges."""
        if self.picture is None:
            return vec2()
        _, _, across, down = self.app[Tree].supplies.sprite(self.picture).region
        if any(self.slices):
            left, top, right, bottom = self.slices
            return vec2(left + right, top + bottom) * self.slice_scale
        return vec2(across, down) if width is None or not across else vec2(width, width * down / across)

    def paint(self, painter: Painter) -> None:
        (width, height), x, y = tuple(painter.size), 0.0, 0.0
        across, down = tuple(self.measure()) if self.keep_aspect and not any(self.slices) else (0, 0)
        if across > 0 and down > 0:
            fit = min(width / across, height / down)
            x, y, width, height = (width - across * fit) / 2, (height - down * fit) / 2, across * fit, down * fit
        area, fill = (x, y, width, height), self.fill
        shown = {
            "left": (x, y, width * fill, height),
            "right": (x + width * (1 - fill), y, width * fill, height),
            "top": (x, y, width, height * fill),
            "bottom": (x, y + height * (1 - fill), width, height * fill),
        }.get(self.fill_from)
        sweep = 1.0 if shown else fill
        with painter.clipped(shown) if shown and fill < 1 else nullcontext():
            if self.picture is None:
                painter.rect(self.color, area, radius=self.radius, border=self.border, sweep=sweep)
            else:
                painter.image(
                    self.picture, area, color=self.color, slices=self.slices, slice_scale=self.slice_scale, sweep=sweep
                )


class Panel(Drawable):
    """A background in the theme's colours, which pointers stop at."""

    __slots__ = ()
    blocks_pointer = True

    def paint(self, painter: Painter) -> None:
        theme = painter.theme
        painter.rect(theme.panel, radius=2 * theme.radius)
        painter.rect(theme.control, radius=2 * theme.radius, border=theme.text_size / 16)
