"""Widgets that are clicked."""

from collections.abc import Callable

from ancon import check, vec2
from ancon_scene import ColorLike, rgba
from ancon_ui._paint.painter import Painter
from ancon_ui._text.typesetter import check_string
from ancon_ui._values import Watched, callback
from ancon_ui._widgets.widget import HEIGHT, Widget

_SWITCH = (2.0, 1.15)
_SWITCH_GAP = 0.5


class Button(Widget):
    """Calls `on_click()` when it is pressed and released. Its children, such as an icon, count as part of it."""

    __slots__ = ("_color", "_label", "_on_click")
    _takes_drags = False

    label = Watched(check_string)
    """Its label."""
    color = Watched(check.optional(rgba))
    """Its background, or None for the theme's."""
    on_click = check.Field(callback)
    """Called with no arguments."""

    def __init__(
        self,
        label: str = "",
        *,
        on_click: Callable[[], object] | None = None,
        color: ColorLike | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(interactable)
        self.label, self.on_click, self.color = label, on_click, color

    def measure(self, width: float | None = None) -> vec2:
        """Its label, with a margin."""
        em, label = self.theme.text_size, self._text_extent(self.label)
        return vec2(label.x + 2 * em, max(HEIGHT * em, label.y + em / 2))

    def paint(self, painter: Painter) -> None:
        theme = painter.theme
        painter.rect(self._shade(theme.control if self.color is None else self.color), radius=theme.radius)
        painter.text(self.label, color=self._ink(), align="center", vertical_align="middle")
        self._ring(painter)

    def _activate(self) -> None:
        self._post_callback(self.on_click)


class Toggle(Widget):
    """A switch, with its label to the right."""

    __slots__ = ("_label", "_on_change", "_value")
    _takes_drags = False

    label = Watched(check_string)
    """Its label."""
    value = Watched(check.flag)
    """Whether it is on."""
    on_change = check.Field(callback)
    """Called with the new value when the player changes it."""

    def __init__(
        self,
        label: str = "",
        value: bool = False,
        *,
        on_change: Callable[[bool], object] | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(interactable)
        self.label, self.value, self.on_change = label, value, on_change

    def measure(self, width: float | None = None) -> vec2:
        """The switch and its label."""
        em, label = self.theme.text_size, self._text_extent(self.label)
        return vec2((_SWITCH[0] + _SWITCH_GAP * bool(self.label)) * em + label.x, max(1.5 * em, label.y))

    def paint(self, painter: Painter) -> None:
        theme, (width, height) = painter.theme, tuple(painter.size)
        across, down, gap = (part * theme.text_size for part in (*_SWITCH, _SWITCH_GAP))
        top, rim = (height - down) / 2, down / 6
        painter.rect(self._shade(theme.accent if self.value else theme.control), (0, top, across, down), radius=down)
        knob = (across - down) * self.value + rim, top + rim, down - 2 * rim, down - 2 * rim
        painter.rect(self._ink(), knob, radius=down)
        self._ring(painter, (0, top, across, down), down)
        label = across + gap, 0, width - across - gap, height
        painter.text(self.label, label, color=self._ink(), align="left", vertical_align="middle")

    def _activate(self) -> None:
        self.value = not self.value
        self._post_callback(self.on_change, self.value)
