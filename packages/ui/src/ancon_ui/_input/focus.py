"""The widget that the keyboard and gamepads work."""

from typing import TYPE_CHECKING

from ancon import App, GamepadAxis, GamepadButton, Key
from ancon_ui._input import navigation
from ancon_ui._tree.surface import Surface
from ancon_ui._tree.tree import Tree

if TYPE_CHECKING:
    from ancon_ui._widgets.widget import Widget

_ARROWS = {Key.LEFT: (-1, 0), Key.RIGHT: (1, 0), Key.UP: (0, -1), Key.DOWN: (0, 1)}
_DPAD = {
    GamepadButton.DPAD_LEFT: (-1, 0),
    GamepadButton.DPAD_RIGHT: (1, 0),
    GamepadButton.DPAD_UP: (0, -1),
    GamepadButton.DPAD_DOWN: (0, 1),
}
_SUBMIT = (Key.ENTER, Key.KEYPAD_ENTER, Key.SPACE)
_TILT = 0.5
_REPEAT_DELAY, _REPEAT_PERIOD = 0.4, 0.1  # Seconds. Keys repeat as the desktop has them; pads do not.


class Focus:
    """With no focus and no modal canvas, it takes no key: a HUD's button must not steal the game's arrows."""

    def __init__(self, app: App, tree: Tree) -> None:
        self.widget: Widget | None = None
        self._controls, self._time, self._tree = app.input, app.time, tree
        self._last: Widget | None = None  # Where moving about starts from.
        self._unrevealed = False
        self._lean: tuple[int, int] | None = None
        self._until_repeat = 0.0

    def give(self, widget: "Widget | None") -> None:
        if widget is not self.widget:
            for each in filter(None, (self.widget, widget)):
                each.refresh()
            self.widget, self._last = widget, widget or self._last
        self._unrevealed = widget is not None

    def pointed_at(self, widget: "Widget | None") -> None:
        """A click takes the focus away. A text field then asks for it."""
        if widget is not self.widget:
            self.give(None)
        self._last = widget

    def reveal(self) -> None:
        """Lay the canvases out, with the focus scrolled into view if it has moved."""
        self._tree.lay_out(every=self._unrevealed)
        if self._unrevealed:
            self._unrevealed = False
            node = self.widget and self.widget._node
            for above in node.lineage() if node else ():
                if node and above is not node and above.scroller:
                    above.scroller._reveal(node)
                    self._tree.lay_out(every=True)

    def work(self) -> None:
        node = self.widget._node if self.widget and self.widget.interactable else None
        if node is None or self._tree.is_under_modal(node.surface):
            self.give(None)
        scope = node.surface if node and self._worked() else self._tree.modal()
        if scope is None:
            self._lean = None
            return
        if not self._controls.keyboard_captured:
            self._work_keys(scope)
        if not self._controls.gamepad_captured:
            self._work_pads(scope)

    def _worked(self) -> "Widget | None":
        """One that cannot be seen takes no input, but keeps the focus, so that a menu may fade in."""
        return self.widget if self.widget and self.widget._usable() else None

    def _work_keys(self, scope: Surface) -> None:
        controls, widget = self._controls, self._worked()
        taken = typing = widget is not None and widget._type(controls)
        if controls.repeated(Key.TAB):
            back = any(controls.down(key) or controls.pressed(key) for key in (Key.LEFT_SHIFT, Key.RIGHT_SHIFT))
            taken |= self._land(navigation.next_in_order(scope, self._origin(scope), -1 if back else 1))
        for key, way in _ARROWS.items():
            if controls.repeated(key) and not (typing and way[0]):
                taken |= self._go(scope, way)
        if not typing and any(map(controls.pressed, _SUBMIT)) and (widget := self._worked()):
            widget._activate()
            taken = True
        if controls.pressed(Key.ESCAPE):  # The game hears it too, unless it ended some typing.
            self.give(None)
        controls.keyboard_captured = taken

    def _work_pads(self, scope: Surface) -> None:
        controls = self._controls
        if not controls.gamepads:
            return
        if (way := self._pad_way()) is not None:
            controls.gamepad_captured = self._go(scope, way)
        if controls.pressed(GamepadButton.A):
            if (widget := self._worked()) is None:
                controls.gamepad_captured |= self._go(scope, (0, 0))
            else:
                widget._activate()
                controls.gamepad_captured = True
        if controls.pressed(GamepadButton.B):
            self.give(None)

    def _pad_way(self) -> tuple[int, int] | None:
        """The way that a pad was pushed in this frame, or has been held long enough to repeat."""
        controls = self._controls
        x, y = controls.value(GamepadAxis.LEFT_X), -controls.value(GamepadAxis.LEFT_Y)
        tilt = None if max(abs(x), abs(y)) < _TILT else (_sign(x), 0) if abs(x) > abs(y) else (0, _sign(y))
        tapped = next((way for button, way in _DPAD.items() if controls.pressed(button)), None)
        lean = tapped or next((way for button, way in _DPAD.items() if controls.down(button)), tilt)
        self._until_repeat -= self._time.unscaled_delta
        if tapped or lean != self._lean:
            self._lean, self._until_repeat = lean, _REPEAT_DELAY
        elif self._until_repeat <= 0:
            self._until_repeat = _REPEAT_PERIOD
        else:
            return None
        return lean

    def _origin(self, scope: Surface) -> "Widget | None":
        last = self._last
        node = last._node if last and last._focusable() else None
        return last if node and node.surface is scope else None

    def _go(self, scope: Surface, way: tuple[int, int]) -> bool:
        widget = self._worked()
        if widget is None:
            return self._land(self._origin(scope) or navigation.next_in_order(scope, None, 1))
        if not widget._nudge(*way):
            self._tree.lay_out(every=True)
            self._land(navigation.next_toward(scope, widget, way))
        return True

    def _land(self, widget: "Widget | None") -> bool:
        if widget is not None:
            self.give(widget)
        return widget is not None


def _sign(value: float) -> int:
    return 1 if value > 0 else -1
