"""Feeds GLFW's keyboard and mouse to `app.input`."""

import ctypes
import sys
from typing import Any

from ancon import Input, Key, MouseButton
from ancon_render._window.glfw_library import glfw

_KEYS = {getattr(glfw, "KEY_" + key.name.removeprefix("DIGIT_").replace("KEYPAD_", "KP_")): key for key in Key}
_MOUSE_BUTTONS = dict(enumerate(MouseButton))
_IACE_DEFAULT = 0x10  # Gives a window back the thread's own input context.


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


def allow_input_method(window: Any, allowed: bool) -> None:
    """On Windows, one for Chinese, Japanese or Korean takes the letter keys of a window that allows it."""
    if sys.platform == "win32":
        handle = ctypes.c_void_p(glfw.get_win32_window(window))
        ctypes.WinDLL("imm32").ImmAssociateContextEx(handle, None, _IACE_DEFAULT if allowed else 0)
