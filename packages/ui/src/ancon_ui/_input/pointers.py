"""The mouse on overlays, and each `Pointer` on world canvases."""

from functools import partial

from ancon import App, Component, Input, MouseButton
from ancon_scene import Camera, Pointer, PointerSample, Scene
from ancon_ui._input import hits
from ancon_ui._input.focus import Focus
from ancon_ui._input.pointer_state import PointerState
from ancon_ui._tree.node import Node
from ancon_ui._tree.surface import CanvasState
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Point

_PRESS_MESSAGES = ("on_pointer_down", "on_pointer_up", "on_pointer_click", "on_drag_start", "on_drag", "on_drag_end")


class Pointers:
    def __init__(self, app: App, tree: UiTree, focus: Focus) -> None:
        self._controls, self._scene, self._tree, self._focus = app.input, app[Scene], tree, focus
        self._mouse = PointerState(tree, focus)
        self._sharing = False  # Whether `Pointer`s that follow the mouse can see its current press.
        self._hands: dict[int, tuple[Pointer, PointerState]] = {}

    def process(self) -> None:
        self._handle_mouse()
        in_world = self._tree.world.used
        if not (in_world or self._hands):
            return
        running = {id(pointer): pointer for pointer in self._scene.running(Pointer)} if in_world else {}
        for key in self._hands.keys() - running.keys():
            self._hands.pop(key)[1].withdraw()
        mouse_is_taken = self._controls.pointer_captured
        for key, pointer in running.items():
            if key not in self._hands:
                self._hands[key] = pointer, PointerState(self._tree, self._focus)
            self._handle_pointer(pointer, self._hands[key][1], mouse_is_taken)

    def resting(self) -> Node | None:
        """The element under the player's attention: the focus if keys or a pad moved it last, or else what a pointer is
        over.
        """
        focus, hands = self._focus, (self._mouse, *(hand for _, hand in self._hands.values()))
        if focus.led and any(self._controls.cursor_delta):
            focus.led = False
        if focus.widget and (focus.led or focus.widget._shown_popup):
            return None if focus.widget._shown_popup else focus.widget._node
        return next((hand.resting for hand in hands if hand.resting), None)

    def withdraw(self) -> None:
        self._mouse.withdraw()
        while self._hands:
            self._hands.popitem()[1][1].withdraw()

    def _handle_mouse(self) -> None:
        controls, hand = self._controls, self._mouse
        held = hand.held
        if controls.cursor_locked or (held and (not controls.focused or self._tree.is_under_modal(held.surface))):
            hand.withdraw()
        if controls.cursor_locked:
            return
        cursor = controls.cursor
        x, y, pressed = cursor.x, cursor.y, controls.pressed(MouseButton.LEFT)
        node = None if controls.pointer_captured else hits.under_cursor(self._tree, x, y)
        if pressed and node is None:
            self._focus.pointed_at(None)
        if pressed:
            self._sharing = node is not None and node.popup is None and _listens(node)
        if self._sharing:
            self._share_press(node if pressed else None)
        if node is None and not hand.busy:
            hand.withdraw()
            return
        controls.pointer_captured, down = True, controls.down(MouseButton.LEFT)
        _turn_wheel(node, controls)
        hand.process(node, lambda surface: (x / surface.scale, y / surface.scale), pressed=pressed, down=down)

    def _share_press(self, pressed: Node | None) -> None:
        """Sample the mouse's `Pointer`s now, before the press is hidden from the game, so that they still send their
        messages.
        """
        self._sharing = self._controls.down(MouseButton.LEFT)
        for pointer in self._scene.running(Pointer):
            aim, camera = pointer.aim(), pointer.entity.get_in_parent(Camera)
            if aim and aim.screen is not None and aim.control == MouseButton.LEFT and camera:
                if pressed is None or pressed.surface.canvas.entity.layer in pointer.layers & camera.culling_mask:
                    pointer.sample()
                else:  # It would press what lies behind the overlay.
                    self._sharing = False
                    return

    def _handle_pointer(self, pointer: Pointer, hand: PointerState, mouse_is_taken: bool) -> None:
        aim = pointer.aim() if mouse_is_taken and not hand.busy else None
        if aim is not None and (aim.control or "").startswith("mouse/"):
            hand.withdraw()  # Sampled now, it would keep a press that is about to be hidden from the game.
            return
        sample = pointer.sample()
        node = self._tree.nodes.get(sample.hit.entity) if sample.hit and not sample.hit.overlay else None
        node = node if node and not node.surface.is_overlay else None
        if node and (point := _on_plane(sample, node.surface)):  # A hit names a whole widget, and no popup.
            node = node.surface.node_at(*point) or node
        if sample.aim is not None and (node is not None or hand.busy):
            hand.has_keys = (sample.aim.control or "").startswith(("mouse/", "key/"))
            _capture(self._controls, sample.aim.control or "", sample.pressed)
            if sample.aim.screen is not None or (sample.aim.control or "").startswith("mouse/"):
                _turn_wheel(node, self._controls)
        hand.process(node, partial(_on_plane, sample), pressed=sample.pressed, down=sample.down)


def _listens(node: Node) -> bool:
    components = (component for each in node.lineage() for component in each.entity.get_all(Component))
    return any(hasattr(component, message) for component in components for message in _PRESS_MESSAGES)


def _on_plane(sample: PointerSample, surface: CanvasState) -> Point | None:
    met = sample.aim and hits.crossing(surface, sample.aim.ray)
    return (met[0], met[1]) if met else None


def _turn_wheel(node: Node | None, controls: Input) -> None:
    """Scroll the innermost widget that can still go that way."""
    across, up = controls.wheel
    for each in node.lineage() if node and (across or up) else ():
        if each.popup:
            each.popup.wheel(-up)
        elif each.widget and each.widget.interactable and each.widget._wheel(across, -up):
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
