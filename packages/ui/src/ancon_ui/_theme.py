"""How a canvas's text and widgets look."""

from dataclasses import dataclass

from ancon import Saveable, check
from ancon_scene import ColorLike, rgba
from ancon_ui._text.typesetter import FontLike, check_font
from ancon_ui._values import length, text_size

_COLORS = ("text", "muted", "panel", "control", "well", "accent", "focus")


@dataclass(frozen=True, slots=True, kw_only=True)
class Theme(Saveable):
    """Give one to a `Canvas`; `dataclasses.replace` varies it. Widgets take their sizes from `text_size`."""

    font: FontLike | None = None
    """None is `Font.default()`."""
    text_size: float = 24.0
    """The height of an em, in canvas units."""
    radius: float = 8.0
    """The corner radius of widgets. A panel's is twice this."""
    text: ColorLike = "#eef1f6"
    """The colour of text: in sRGB, as all a theme's colours are."""
    muted: ColorLike = "#8d97a8"
    """Placeholders, scroll bars, and the text of widgets that are not interactable."""
    panel: ColorLike = "#1d222b"
    """The background of panels."""
    control: ColorLike = "#394354"
    """Buttons, and the tracks of toggles and sliders."""
    well: ColorLike = "#11141a"
    """The inside of text fields."""
    accent: ColorLike = "#3674d9"
    """What is switched on, filled or selected."""
    focus: ColorLike = "#9cc4ff"
    """The ring around the widget that has the focus."""

    def __post_init__(self) -> None:
        checked = {
            "font": check.optional(check_font)(self.font, "Theme.font"),
            "text_size": text_size(self.text_size, "Theme.text_size"),
            "radius": length(self.radius, "Theme.radius"),
            **{name: tuple(rgba(getattr(self, name), f"Theme.{name}")) for name in _COLORS},
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


DEFAULT_THEME = Theme()
