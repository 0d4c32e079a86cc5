"""The focus: the widget that the keyboard and gamepads control."""

from typing import TYPE_CHECKING

from ancon import App, GamepadAxis, GamepadButton, Key
from ancon_ui._input import navigation
from ancon_ui._input.events import CallbackQueue
from ancon_ui._tree.node import Node
from ancon_ui._tree.tree import UiTree

if TYPE_CHECKING:
    from ancon_ui._components.menu_stack import MenuStack
    from ancon_ui._widgets.widget import Widget

_ARROWS = {Key.LEFT: (-1, 0), Key.RIGHT: (1, 0), Key.UP: (0, -1), Key.DOWN: (0, 1)}
_DPAD = {
    GamepadButton.DPAD_LEFT: (-1, 0),
    GamepadButton.DPAD_RIGHT: (1, 0),
    GamepadButton.DPAD_UP: (0, -1),
    GamepadButton.DPAD_DOWN: (0, 1),
}
_BUMPERS = {GamepadButton.LEFT_BUMPER: -1, GamepadButton.RIGHT_BUMPER: 1}
_SUBMIT = (Key.ENTER, Key.KEYPAD_ENTER, Key.SPACE)
_TILT = 0.5
_REPEAT_DELAY, _REPEAT_PERIOD = 0.4, 0.1  # Seconds, for pads. Keys repeat at the desktop's own rate.


class Focus:
    """With no focus, menu or modal canvas, it takes no key: a HUD's button must not steal the game's arrows."""

    def __init__(self, app: App, tree: UiTree, events: CallbackQueue) -> None:
        self.widget: Widget | None = None
        self.last: Widget | None = None  # Where navigation starts from.
        self.stacks: list[MenuStack] = []  # Ordered by when each last changed.
        self.led = False  # Whether keys or a pad moved it since the mouse last moved.
        self._controls, self._time, self._tree, self._events = app.input, app.time, tree, events
        self._unrevealed = False
        self._wanted = False  # The top menu is to have the focus, as soon as one of its widgets can take it.
        self._lean: tuple[int, int] | None = None
        self._until_repeat = 0.0

    def give(self, widget: "Widget | None") -> None:
        before, self._unrevealed = self.widget, widget is not None
        if widget is not before:
            self.widget, self.last = widget, widget or self.last
            for each in filter(None, (before, widget)):
                each.refresh()
            if before is not None:
                before._close_popup()

    def pointed_at(self, widget: "Widget | None") -> None:
        """Handle a click, which clears the focus. A text field then takes it for itself."""
        if widget is not self.widget:
            self.give(None)
        self.last, self._wanted = widget, False

    def lost(self, widget: "Widget") -> None:
        """The focused widget was disabled. In a menu another takes the focus, so that a gamepad always has something to
        press.
        """
        if widget is self.widget:
            self.give(None)
            self._wanted = self._stack() is not None

    def menus_changed(self, start: "Widget | None") -> None:
        self._tree.covered = {menu for stack in self.stacks for menu in stack.menus[:-1]}
        self._tree.uncovered = {top for stack in self.stacks if (top := stack.top)}
        if self._stack() is not None:
            self.give(None)
            self.last, self._wanted = start, True

    def reveal(self) -> None:
        """Lay the canvases out, with the focus scrolled into view if it has moved."""
        self._tree.lay_out(every=self._unrevealed)
        if self._wanted and (menu := self._menu()):
            self._tree.fill_lists()
            self._wanted = not self._land(self.widget or self._origin(menu) or navigation.next_in_order(menu, None, 1))
            self._tree.lay_out(every=True)
        if self._unrevealed:
            self._unrevealed = False
            node = self.widget and self.widget._node
            for above in node.lineage() if node else ():
                if node and above is not node and above.scroller:
                    above.scroller._reveal(node)
                    self._tree.lay_out(every=True)

    def prune_menus(self) -> None:
        for stack in self.stacks[:]:
            stack._prune()

    def process(self) -> None:
        self.prune_menus()
        widget = self.widget
        node = widget._node if widget and widget.interactable else None
        if widget and (node is None or self._tree.is_under_modal(node.surface) or self._tree.is_covered(node)):
            self.lost(widget)
        menu, modal = self._menu(), self._tree.modal()
        if node and self._input_target():
            scope: Node | None = menu if menu and menu in node.lineage() else node.surface.root
        else:
            scope = menu or (modal.root if modal else None)
        if scope is None:
            self._lean = None
            return
        if not self._controls.keyboard_captured:
            self._handle_keys(scope)
        if not self._controls.gamepad_captured:
            self._handle_pads(scope)

    def _stack(self) -> "MenuStack | None":
        return next((stack for stack in reversed(self.stacks) if stack.top), None) if self.stacks else None

    def _menu(self) -> Node | None:
        """The top menu, if it can take input."""
        stack, tree = self._stack(), self._tree
        node = tree.nodes.get(stack.top) if stack and stack.top else None
        if node is None or tree.is_under_modal(node.surface):
            return None
        return node if tree.desktop.shows_overlays or not node.surface.is_overlay else None

    def _input_target(self) -> "Widget | None":
        """The widget that takes input. A hidden one takes none but keeps the focus, so that a menu may fade in."""
        return self.widget if self.widget and self.widget._usable() else None

    def _handle_keys(self, scope: Node) -> None:
        controls, widget = self._controls, self._input_target()
        taken = typing = widget is not None and widget._type(controls)
        if controls.repeated(Key.TAB):
            back = any(controls.down(key) or controls.pressed(key) for key in (Key.LEFT_SHIFT, Key.RIGHT_SHIFT))
            taken |= self._land(navigation.next_in_order(scope, self._origin(scope), -1 if back else 1))
            self.led = True
        for key, way in _ARROWS.items():
            if controls.repeated(key) and not (widget and typing and (way[0] or widget._multiline)):
                taken |= self._go(scope, way)
        if not typing and any(map(controls.pressed, _SUBMIT)) and (widget := self._input_target()):
            (widget._shown_popup.submit if widget._shown_popup else widget._activate)()
            taken = True
        if controls.pressed(Key.ESCAPE):  # The game sees the key too, unless it ended some typing or closed something.
            if typing:
                self.give(None)
            else:
                taken |= self._go_back()
        controls.keyboard_captured = taken

    def _handle_pads(self, scope: Node) -> None:
        controls = self._controls
        if not controls.gamepads:
            return
        widget = self._input_target()
        popup = widget._shown_popup if widget else None
        if widget and popup:
            widget._handle_pad(controls)
        taken = popup is not None
        if (way := self._pad_direction()) is not None:
            taken |= self._go(scope, way)
        for button, by in _BUMPERS.items():
            if popup is None and controls.pressed(button):
                taken |= self._turn_page(scope, by)
        if controls.pressed(GamepadButton.A):
            if (widget := self._input_target()) is None:
                taken |= self._go(scope, (0, 0))
            else:
                (widget._shown_popup.submit if widget._shown_popup else widget._activate_without_keys)()
                taken = True
        if controls.pressed(GamepadButton.B):
            taken |= self._go_back()
        controls.gamepad_captured = taken

    def _go_back(self) -> bool:
        """Close a list or a keyboard, or else the top menu, or else drop the focus."""
        if self.widget and self.widget._shown_popup:
            self.widget._close_popup()
            return True
        stack = self._stack() if self._menu() else None
        if stack is None:
            self.give(None)
        elif stack._can_go_back():
            self._events.post(stack, stack.pop, ())
            return True
        return False

    def _turn_page(self, scope: Node, by: int) -> bool:
        """Switch tabs. If the focus was on the page that was hidden, it moves to the tabs."""
        for node in scope.subtree():
            if node.widget and node.widget._usable() and node.widget._turn_page(by):
                if self.widget is None:
                    self._wanted = False
                    self.give(node.widget)
                return True
        return False

    def _pad_direction(self) -> tuple[int, int] | None:
        """The direction in which a pad was pushed in this frame, or has been held long enough to repeat."""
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

    def _origin(self, scope: Node) -> "Widget | None":
        last = self.last
        node = last._node if last and last._focusable() else None
        return last if node and scope in node.lineage() else None

    def _go(self, scope: Node, way: tuple[int, int]) -> bool:
        widget, self.led = self._input_target(), True
        if widget is None:
            return self._land(self._origin(scope) or navigation.next_in_order(scope, None, 1))
        if widget._shown_popup:
            widget._shown_popup.nudge(*way)
        elif not widget._nudge(*way):
            self._tree.lay_out(every=True)
            self._land(navigation.next_toward(scope, widget, way))
        return True

    def _land(self, widget: "Widget | None") -> bool:
        if widget is not None:
            self.give(widget)
        return widget is not None


def _sign(value: float) -> int:
    return 1 if value > 0 else -1
