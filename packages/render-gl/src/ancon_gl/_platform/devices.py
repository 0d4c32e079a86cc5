"""Feeds GLFW's keyboard, mouse and gamepads to `app.input`."""

from typing import Any

from ancon import GamepadAxis, GamepadButton, Input, Key, MouseButton
from ancon_gl._platform.glfw_library import glfw

_KEYS = {getattr(glfw, "KEY_" + key.name.removeprefix("DIGIT_").replace("KEYPAD_", "KP_")): key for key in Key}
_MOUSE_BUTTONS = dict(enumerate(MouseButton))
# In GLFW's order, which is the enums' own.
_PAD_CONTROLS = (*GamepadButton, *GamepadAxis)


def listen(window: Any, feed: Input) -> None:
    def button(controls: dict[int, Any], code: int, action: int) -> None:
        if code in controls:
            feed.set_control(controls[code], float(action != glfw.RELEASE))

    glfw.set_key_callback(window, lambda _, code, scancode, action, mods: button(_KEYS, code, action))
    glfw.set_mouse_button_callback(window, lambda _, code, action, mods: button(_MOUSE_BUTTONS, code, action))
    glfw.set_char_callback(window, lambda _, character: feed.type_text(chr(character)))
    glfw.set_cursor_pos_callback(window, lambda _, x, y: feed.move_cursor(x, y))
    glfw.set_scroll_callback(window, lambda _, x, y: feed.scroll(-x, y))  # GLFW counts leftwards.
    glfw.set_window_focus_callback(window, lambda _, focused: feed.set_focus(bool(focused)))


class Gamepads:
    """Polls, since GLFW has one joystick callback for the whole process."""

    def __init__(self, feed: Input) -> None:
        self._feed = feed
        self._values: dict[int, tuple[float, ...]] = {}  # By slot, as last reported.

    def poll(self) -> None:
        for slot in range(glfw.JOYSTICK_LAST + 1):
            state = glfw.get_gamepad_state(slot) if glfw.joystick_is_gamepad(slot) else None
            if state is not None:
                self._report(slot, state)
            elif self._values.pop(slot, None) is not None:
                self._feed.disconnect_gamepad(slot)

    def _report(self, slot: int, state: Any) -> None:
        if slot not in self._values:
            name = glfw.get_gamepad_name(slot) or "Gamepad"
            self._feed.connect_gamepad(slot, name.decode(errors="replace") if isinstance(name, bytes) else name)
        left_x, left_y, right_x, right_y, *triggers = state.axes
        values = (*map(float, state.buttons), left_x, -left_y, right_x, -right_y, *((t + 1) / 2 for t in triggers))
        before = self._values.get(slot, (0.0,) * len(values))
        self._values[slot] = values
        for control, value, old in zip(_PAD_CONTROLS, values, before, strict=True):
            if value != old:
                self._feed.set_control(control, value, gamepad=slot)
