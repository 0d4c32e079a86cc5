"""What all widgets share."""

from collections.abc import Callable

from ancon import Input, StateError, Vec4Like, check, disallow_multiple, engine_hook, vec4
from ancon_scene import ColorLike, rgba
from ancon_ui._components.drawable import Drawable
from ancon_ui._input.events import CallbackQueue
from ancon_ui._input.focus import Focus
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._tree.popup import Popup
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Point, Watched

# The height of a button or a field. Like all widget measurements, it is in multiples of the theme's text size.
HEIGHT = 2.0


@disallow_multiple
class Widget(Drawable):
    """The base of the widgets. To restyle one, extend it and define `paint` from `hovered`, `held` and `focused`."""

    __slots__ = ("_hoverers", "_interactable", "_popup", "_pressed_by")
    blocks_pointer = True
    _takes_drags = True  # If not, a drag that begins on it goes to the scroll view around it.
    _takes_text = _multiline = False

    interactable = Watched(check.flag)
    """Without this it is greyed, and takes neither clicks nor the focus."""

    def __init__(self, interactable: bool) -> None:
        self.interactable = interactable
        self._hoverers = self._pressed_by = 0
        self._popup: Popup | None = None

    @property
    def hovered(self) -> bool:
        """Whether a pointer is over it."""
        return self._hoverers > 0

    @property
    def held(self) -> bool:
        """Whether a pointer pressed it and is still down."""
        return self._pressed_by > 0

    @property
    def focused(self) -> bool:
        """Whether the keyboard and gamepads control it."""
        return self.attached and self.app[Focus].widget is self

    def focus(self) -> None:
        """Give it the keyboard and gamepads, and scroll it into view."""
        if not (self.enabled and self.interactable and self.entity.active_in_hierarchy):
            raise StateError(f"{self.entity.name!r} cannot take the focus. Make it active and interactable first.")
        self.app[Focus].give(self)

    def blur(self) -> None:
        """Give the focus up, if it has it."""
        if self.focused:
            self.app[Focus].give(None)

    @engine_hook
    def on_disable(self) -> None:
        super().on_disable()
        self.app[Focus].lost(self)

    # Called by the input system. A point is in the widget's own units, from its top left.

    def _usable(self) -> bool:
        node = self._node if self.attached and self.enabled and self.interactable else None
        if node is None or not (node.opacity and any(node.matrix[:2])) or self.app[UiTree].is_covered(node):
            return False
        return not node.surface.is_overlay or self.app[UiTree].desktop.shows_overlays

    def _focusable(self) -> bool:
        return self._usable()

    def _press(self, point: Point) -> None:
        pass

    def _drag(self, point: Point) -> None:
        pass

    def _activate(self) -> None:
        """It was clicked, or Enter was pressed on it."""

    def _click(self) -> None:
        self._activate()

    def _activate_without_keys(self) -> None:
        """A gamepad's A was pressed on it."""
        self._activate()

    def _wheel(self, across: float, down: float) -> bool:
        """Returns whether it scrolled. If not, the enclosing scroll view does."""
        return False

    def _turn_page(self, by: int) -> bool:
        """A bumper was pressed in its menu. Returns whether it handled the press."""
        return False

    def _handle_pad(self, controls: Input) -> None:
        """Called each frame while its popup shows."""

    def _nudge(self, across: int, down: int) -> bool:
        """An arrow key was pressed on it. Returns whether it handled the key; if not, the focus moves."""
        return False

    def _type(self, controls: Input) -> bool:
        """Called each frame while it has the focus. Returns whether it takes the whole keyboard."""
        return False

    # For subclasses

    def _join(self, node: Node) -> None:
        super()._join(node)
        node.widget = self

    @property
    def _shown_popup(self) -> Popup | None:
        return self._popup if self._popup and self._popup.is_open else None

    def _open_popup(self, popup: Popup) -> None:
        """Open a popup, which takes the arrow keys, the pads and Escape until it closes or the focus leaves."""
        self._popup = popup
        popup.follow()

    def _close_popup(self) -> None:
        popup, self._popup = self._popup, None
        if popup is not None:
            popup.close()

    def _post_callback(self, listener: Callable[..., object] | None, *arguments: object) -> None:
        if listener is not None:
            self.app[CallbackQueue].post(self, listener, arguments)

    def _shade(self, color: ColorLike) -> vec4:
        """`color`, adjusted for the widget's state."""
        base, panel = rgba(color), rgba(self.theme.panel)
        if not self.interactable:
            toward, amount = panel, 0.6
        elif self.held:
            toward, amount = panel, 0.3
        else:
            toward, amount = rgba(self.theme.text), 0.12 * self.hovered
        return vec4(base.xyz + (toward.xyz - base.xyz) * amount, base.w)

    def _ink(self) -> ColorLike:
        return self.theme.text if self.interactable else self.theme.muted

    def _ring(self, painter: Painter, area: Vec4Like | None = None, radius: float | None = None) -> None:
        if self.focused:
            theme = painter.theme
            radius = theme.radius if radius is None else radius
            painter.rect(theme.focus, area, radius=radius, border=theme.text_size / 10)
