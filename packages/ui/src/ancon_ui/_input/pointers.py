"""The mouse on overlays, and each `Pointer` on world canvases."""

from collections.abc import Callable
from functools import partial

from ancon import App, Input, MouseButton
from ancon_scene import Pointer, PointerSample, Scene
from ancon_ui._input import hits
from ancon_ui._input.focus import Focus
from ancon_ui._tree.node import Node
from ancon_ui._tree.surface import Surface
from ancon_ui._tree.tree import Tree
from ancon_ui._widgets.widget import Point, Widget

Aim = Callable[[Surface], Point | None]


class Hand:
    """One pointer's dealings with widgets."""

    def __init__(self, focus: Focus) -> None:
        self.holding: Widget | None = None
        self._over: Widget | None = None
        self._began: Point = (0, 0)
        self._focus = focus

    def work(self, node: Node | None, aim: Aim, *, pressed: bool, down: bool) -> None:
        widget = node and hits.owner(node).widget
        widget = widget if widget and widget._usable() else None
        self._hover(widget if self.holding in (None, widget) else None)
        if pressed:
            if node is not None:
                self._focus.pointed_at(widget)
            self._hold(widget)
        held = self.holding
        if held is None:
            return
        place = held._node if held._usable() else None
        if place is not None and (point := aim(place.surface)):
            if pressed:
                self._began = point
                held._press(place.to_local(*point))
            else:
                self._drag(held, place, point)
        if place is None or not down:
            clicked = self.holding is held is widget
            self._hold(None)
            if clicked:
                held._activate()

    def withdraw(self) -> None:
        self._hover(None)
        self._hold(None)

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
        for each, change in ((self.holding, -1), (widget, 1)):
            if each is not None:
                each._holders += change
                each.refresh()
        self.holding = widget


class Pointers:
    def __init__(self, app: App, tree: Tree, focus: Focus) -> None:
        self._controls, self._scene, self._tree, self._focus = app.input, app[Scene], tree, focus
        self._mouse = Hand(focus)
        self._hands: dict[int, tuple[Pointer, Hand]] = {}

    def work(self) -> None:
        self._work_mouse()
        in_world = self._tree.world.used
        if not (in_world or self._hands):
            return
        running = {id(pointer): pointer for pointer in self._scene.running(Pointer)} if in_world else {}
        for key in self._hands.keys() - running.keys():
            self._hands.pop(key)[1].withdraw()
        mouse_is_taken = self._controls.pointer_captured
        for key, pointer in running.items():
            if key not in self._hands:
                self._hands[key] = pointer, Hand(self._focus)
            self._work_pointer(pointer, self._hands[key][1], mouse_is_taken)

    def withdraw(self) -> None:
        self._mouse.withdraw()
        while self._hands:
            self._hands.popitem()[1][1].withdraw()

    def _work_mouse(self) -> None:
        controls, hand = self._controls, self._mouse
        held = hand.holding._node if hand.holding and hand.holding.attached else None
        if controls.cursor_locked or (held and (not controls.focused or self._tree.is_under_modal(held.surface))):
            hand.withdraw()
        if controls.cursor_locked:
            return
        cursor = controls.cursor
        x, y, pressed = cursor.x, cursor.y, controls.pressed(MouseButton.LEFT)
        node = None if controls.pointer_captured else hits.under_cursor(self._tree, x, y)
        if pressed and node is None:
            self._focus.pointed_at(None)
        if node is None and hand.holding is None:
            hand.withdraw()
            return
        controls.pointer_captured, down = True, controls.down(MouseButton.LEFT)
        _turn_wheel(node, controls)
        hand.work(node, lambda surface: (x / surface.scale, y / surface.scale), pressed=pressed, down=down)

    def _work_pointer(self, pointer: Pointer, hand: Hand, mouse_is_taken: bool) -> None:
        aim = pointer.aim() if mouse_is_taken and hand.holding is None else None
        if aim is not None and (aim.control or "").startswith("mouse/"):
            hand.withdraw()  # Sampled now, it would keep a press that is about to be hidden from the game.
            return
        sample = pointer.sample()
        node = self._tree.nodes.get(sample.hit.entity) if sample.hit and not sample.hit.overlay else None
        node = node if node and not node.surface.is_overlay else None
        if sample.aim is not None and (node is not None or hand.holding is not None):
            _capture(self._controls, sample.aim.control or "", sample.pressed)
            if sample.aim.screen is not None or (sample.aim.control or "").startswith("mouse/"):
                _turn_wheel(node, self._controls)
        hand.work(node, partial(_on_plane, sample), pressed=sample.pressed, down=sample.down)


def _on_plane(sample: PointerSample, surface: Surface) -> Point | None:
    met = sample.aim and hits.crossing(surface, sample.aim.ray)
    return (met[0], met[1]) if met else None


def _turn_wheel(node: Node | None, controls: Input) -> None:
    """The innermost scroll view that can still go that way does."""
    across, up = controls.wheel
    for each in node.lineage() if node and (across or up) else ():
        view = each.scroller
        if view and view.interactable and view._scroll(-up if view.direction == "vertical" else across or -up):
            return


def _capture(controls: Input, control: str, pressed: bool) -> None:
    if control.startswith("mouse/"):
        controls.pointer_captured = True
    elif pressed and control.startswith("key/"):
        controls.keyboard_captured = True
    elif pressed and control.startswith("gamepad/"):
        controls.gamepad_captured = True
    elif control:
        controls.capture(control)
