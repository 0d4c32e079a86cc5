"""One pointer's interaction with widgets, popups and drags."""

from collections.abc import Callable

from ancon_ui._input import hits
from ancon_ui._input.drag_drop import DragDrop
from ancon_ui._input.focus import Focus
from ancon_ui._tree.node import Node
from ancon_ui._tree.surface import CanvasState
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Point
from ancon_ui._widgets.widget import Widget

Aim = Callable[[CanvasState], Point | None]


class PointerState:
    def __init__(self, tree: UiTree, focus: Focus) -> None:
        self.resting: Node | None = None  # What it hovers over, while it is not pressed.
        self.has_keys = True  # Whether its player sits at a keyboard.
        self._tree, self._focus = tree, focus
        self._holding: Widget | None = None
        self._over: Widget | None = None
        self._carry: DragDrop | None = None
        self._began: Point = (0, 0)
        self._on_popup: Point | None = None

    @property
    def busy(self) -> bool:
        """Whether it has pressed something, and not let go."""
        return self._holding is not None or self._carry is not None

    @property
    def held(self) -> Node | None:
        if self._carry is not None:
            return self._carry.node
        return self._holding._node if self._holding and self._holding.attached else None

    def process(self, node: Node | None, aim: Aim, *, pressed: bool, down: bool) -> None:
        self.resting = None if down or pressed else node
        if node and node.popup and not self.busy:
            self._handle_popup(node, aim, pressed, down)
        elif not self._handle_drag_drop(node, aim, pressed, down):
            self._handle_widgets(node, aim, pressed, down)

    def withdraw(self) -> None:
        self.resting = None
        self._drop(dropped=False)
        self._hover(None)
        self._hold(None)

    def _handle_popup(self, node: Node, aim: Aim, pressed: bool, down: bool) -> None:
        """Send the pointer to a popup. A pointer that does not move must not undo the keys' selection."""
        self._hover(None)
        before, self._on_popup, popup = self._on_popup, aim(node.surface), node.popup
        if popup and self._on_popup and (pressed or self._on_popup != before):
            popup.point_at(popup.node.to_local(*self._on_popup), pressed=pressed, down=down)

    def _handle_drag_drop(self, node: Node | None, aim: Aim, pressed: bool, down: bool) -> bool:
        """Update a drag and drop. Returns whether one is under way, in which case widgets get no input."""
        if pressed:
            self._drop(dropped=False)
            self._carry = DragDrop.begin(self._tree, node, point) if node and (point := aim(node.surface)) else None
        carry = self._carry
        if carry is None:
            return False
        if carry.possible and (point := aim(carry.node.surface)):
            carry.move(point, node)
        if not (down and carry.possible):
            self._drop(dropped=carry.possible)
        if carry.lifted:
            self._hover(None)
            self._hold(None)
        return carry.lifted

    def _drop(self, *, dropped: bool) -> None:
        carry, self._carry = self._carry, None
        if carry is not None:
            carry.end(dropped=dropped)

    def _handle_widgets(self, node: Node | None, aim: Aim, pressed: bool, down: bool) -> None:
        widget = hits.owner(node).widget if node else None
        widget = widget if widget and widget._usable() else None
        self._hover(widget if self._holding in (None, widget) else None)
        if pressed:
            if node is not None:
                self._focus.pointed_at(widget)
            self._hold(widget)
        held = self._holding
        if held is None:
            return
        place = held._node if held._usable() else None
        if place is not None and (point := aim(place.surface)):
            if pressed:
                self._began = point
                held._press(place.to_local(*point))
            elif self._carry is None:
                self._drag(held, place, point)
        if place is None or not down:
            clicked = self._holding is held is widget
            self._hold(None)
            if clicked:
                held._click()
                if not self.has_keys and held._takes_text:
                    held._activate_without_keys()

    def _drag(self, held: Widget, place: Node, point: Point) -> None:
        for each in () if held._takes_drags else place.lineage():
            if each.scroller and each.scroller._take_over(self._began, point):
                held, place = each.scroller, each
                self._hold(held)
                break
        held._drag(place.to_local(*point))

    def _hover(self, widget: Widget | None) -> None:
        if widget is not self._over:
            for each, change in ((self._over, -1), (widget, 1)):
                if each is not None:
                    each._hoverers += change
                    each.refresh()
            self._over = widget

    def _hold(self, widget: Widget | None) -> None:
        for each, change in ((self._holding, -1), (widget, 1)):
            if each is not None:
                each._pressed_by += change
                each.refresh()
        self._holding = widget
