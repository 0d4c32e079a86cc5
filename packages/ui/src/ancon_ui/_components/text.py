"""Text on a canvas."""

from operator import attrgetter
from typing import TYPE_CHECKING, get_args

from ancon import check, engine_hook, vec2
from ancon_scene import ColorLike, rgba
from ancon_ui._components.drawable import Drawable
from ancon_ui._paint.label import Label
from ancon_ui._paint.painter import MAX_OUTLINE, Align, Painter, VerticalAlign
from ancon_ui._text.typesetter import FontLike, check_font, check_string
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Watched, text_size

_OPTIONS = "size color font align vertical_align wrap line_spacing outline outline_color".split()  # noqa: SIM905
# In the order of `Painter._block`. The slots are quicker to read, but a subclass may have replaced a field.
_FIELDS, _SLOTS = attrgetter(*_OPTIONS), attrgetter(*(f"_{name}" for name in _OPTIONS))


class Text(Drawable):
    """Shows a string as it is: there is no markup. Options left as None come from the theme."""

    __slots__ = (
        "_align",
        "_color",
        "_font",
        "_line_spacing",
        "_outline",
        "_outline_color",
        "_size",
        "_text",
        "_vertical_align",
        "_wrap",
    )
    if TYPE_CHECKING:
        _text: str

    text = Watched(check_string, changed="_retype")
    """The string to show."""
    size = Watched(check.optional(text_size))
    """The font's em in canvas units; for a bitmap font, a cell's height."""
    color = Watched(check.optional(rgba))
    """sRGB and alpha."""
    font = Watched(check.optional(check_font), then="_load")
    """A font or its path; or a list of them, tried in turn for each character. The default font is tried last."""
    align = Watched(check.choice, options=get_args(Align))
    """Horizontal alignment. "auto" is left, or right for a paragraph that runs right to left."""
    vertical_align = Watched(check.choice, options=get_args(VerticalAlign))
    """Vertical alignment."""
    wrap = Watched(check.flag)
    """Whether lines break at the box's width."""
    line_spacing = Watched(check.number, above=0, most=100)
    """Multiplies the font's distance between lines."""
    outline = Watched(check.number, least=0, most=MAX_OUTLINE)
    """The width of an outline around the letters, as a fraction of `size`: try 0.06."""
    outline_color = Watched(rgba)
    """The outline's colour."""

    def __init__(
        self,
        text: str = "",
        *,
        size: float | None = None,
        color: ColorLike | None = None,
        font: FontLike | None = None,
        align: Align = "auto",
        vertical_align: VerticalAlign = "top",
        wrap: bool = True,
        line_spacing: float = 1.0,
        outline: float = 0.0,
        outline_color: ColorLike = (0, 0, 0),
    ) -> None:
        self.text, self.size, self.color, self.font = text, size, color, font
        self.align, self.vertical_align, self.wrap, self.line_spacing = align, vertical_align, wrap, line_spacing
        self.outline, self.outline_color = outline, outline_color

    @engine_hook
    def on_attach(self) -> None:
        self._load()

    def _load(self) -> None:
        if self.attached:
            self.app[UiTree].resources.typesetter.preload(self.font)

    def measure(self, width: float | None = None) -> vec2:
        """The size of its lines, wrapped at `width` if that is given. An outline lies outside this."""
        width = check.optional(check.number)(width, "The width")
        return self._text_extent(self.text, self.size, self.font, width if self.wrap else None, self.line_spacing)

    def paint(self, painter: Painter) -> None:
        runs = painter._runs
        if type(self) is Text:
            runs.label = Label(self, painter._block(None, *_SLOTS(self)), runs, painter._last_label)
        else:
            painter._block(None, *_FIELDS(self)).add_to(runs, self.text)

    def _retype(self) -> None:
        node = (tree := self.app[UiTree]).nodes.get(self.entity) if self.attached else None
        if not (node and (label := node.runs.label) and label.owner is self):
            self.refresh()
        elif node not in tree.drawing.unpainted and label.replace_digits(node.runs):
            tree.drawing.unpacked[node] = None
        else:
            tree.layout.text_changed(node)
