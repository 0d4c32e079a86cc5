"""The names of keys, buttons and sticks.

A control is a path of the form "device/name" whose value runs from 0 to 1, or from -1 to 1. The
enums here are such strings; plugins bring their own, such as "xr/left/trigger".
"""

from enum import StrEnum

from ancon._errors import ArgumentError, suggest


class Key(StrEnum):
    """A key, named for its place on a US keyboard whatever the layout. For characters, read `input.text`."""

    A = "key/a"
    B = "key/b"
    C = "key/c"
    D = "key/d"
    E = "key/e"
    F = "key/f"
    G = "key/g"
    H = "key/h"
    I = "key/i"  # noqa: E741
    J = "key/j"
    K = "key/k"
    L = "key/l"
    M = "key/m"
    N = "key/n"
    O = "key/o"  # noqa: E741
    P = "key/p"
    Q = "key/q"
    R = "key/r"
    S = "key/s"
    T = "key/t"
    U = "key/u"
    V = "key/v"
    W = "key/w"
    X = "key/x"
    Y = "key/y"
    Z = "key/z"
    DIGIT_0 = "key/0"
    DIGIT_1 = "key/1"
    DIGIT_2 = "key/2"
    DIGIT_3 = "key/3"
    DIGIT_4 = "key/4"
    DIGIT_5 = "key/5"
    DIGIT_6 = "key/6"
    DIGIT_7 = "key/7"
    DIGIT_8 = "key/8"
    DIGIT_9 = "key/9"
    F1 = "key/f1"
    F2 = "key/f2"
    F3 = "key/f3"
    F4 = "key/f4"
    F5 = "key/f5"
    F6 = "key/f6"
    F7 = "key/f7"
    F8 = "key/f8"
    F9 = "key/f9"
    F10 = "key/f10"
    F11 = "key/f11"
    F12 = "key/f12"
    SPACE = "key/space"
    ENTER = "key/enter"
    ESCAPE = "key/escape"
    TAB = "key/tab"
    BACKSPACE = "key/backspace"
    INSERT = "key/insert"
    DELETE = "key/delete"
    HOME = "key/home"
    END = "key/end"
    PAGE_UP = "key/page_up"
    PAGE_DOWN = "key/page_down"
    LEFT = "key/left"
    RIGHT = "key/right"
    UP = "key/up"
    DOWN = "key/down"
    LEFT_SHIFT = "key/left_shift"
    RIGHT_SHIFT = "key/right_shift"
    LEFT_CONTROL = "key/left_control"
    RIGHT_CONTROL = "key/right_control"
    LEFT_ALT = "key/left_alt"
    RIGHT_ALT = "key/right_alt"
    LEFT_SUPER = "key/left_super"
    RIGHT_SUPER = "key/right_super"
    MENU = "key/menu"
    CAPS_LOCK = "key/caps_lock"
    SCROLL_LOCK = "key/scroll_lock"
    NUM_LOCK = "key/num_lock"
    PRINT_SCREEN = "key/print_screen"
    PAUSE = "key/pause"
    APOSTROPHE = "key/apostrophe"
    COMMA = "key/comma"
    MINUS = "key/minus"
    PERIOD = "key/period"
    SLASH = "key/slash"
    SEMICOLON = "key/semicolon"
    EQUAL = "key/equal"
    LEFT_BRACKET = "key/left_bracket"
    RIGHT_BRACKET = "key/right_bracket"
    BACKSLASH = "key/backslash"
    GRAVE_ACCENT = "key/grave_accent"
    KEYPAD_0 = "key/keypad_0"
    KEYPAD_1 = "key/keypad_1"
    KEYPAD_2 = "key/keypad_2"
    KEYPAD_3 = "key/keypad_3"
    KEYPAD_4 = "key/keypad_4"
    KEYPAD_5 = "key/keypad_5"
    KEYPAD_6 = "key/keypad_6"
    KEYPAD_7 = "key/keypad_7"
    KEYPAD_8 = "key/keypad_8"
    KEYPAD_9 = "key/keypad_9"
    KEYPAD_DECIMAL = "key/keypad_decimal"
    KEYPAD_DIVIDE = "key/keypad_divide"
    KEYPAD_MULTIPLY = "key/keypad_multiply"
    KEYPAD_SUBTRACT = "key/keypad_subtract"
    KEYPAD_ADD = "key/keypad_add"
    KEYPAD_ENTER = "key/keypad_enter"
    KEYPAD_EQUAL = "key/keypad_equal"


class MouseButton(StrEnum):
    """A mouse button."""

    LEFT = "mouse/left"
    RIGHT = "mouse/right"
    MIDDLE = "mouse/middle"
    BACK = "mouse/back"
    FORWARD = "mouse/forward"


class GamepadButton(StrEnum):
    """A gamepad button, named for its place on an Xbox pad."""

    A = "gamepad/a"
    B = "gamepad/b"
    X = "gamepad/x"
    Y = "gamepad/y"
    LEFT_BUMPER = "gamepad/left_bumper"
    RIGHT_BUMPER = "gamepad/right_bumper"
    BACK = "gamepad/back"
    START = "gamepad/start"
    GUIDE = "gamepad/guide"
    LEFT_THUMB = "gamepad/left_thumb"
    RIGHT_THUMB = "gamepad/right_thumb"
    DPAD_UP = "gamepad/dpad_up"
    DPAD_RIGHT = "gamepad/dpad_right"
    DPAD_DOWN = "gamepad/dpad_down"
    DPAD_LEFT = "gamepad/dpad_left"


class GamepadAxis(StrEnum):
    """Sticks run from -1 to 1, right and up being positive. Triggers run from 0 to 1."""

    LEFT_X = "gamepad/left_x"
    LEFT_Y = "gamepad/left_y"
    RIGHT_X = "gamepad/right_x"
    RIGHT_Y = "gamepad/right_y"
    LEFT_TRIGGER = "gamepad/left_trigger"
    RIGHT_TRIGGER = "gamepad/right_trigger"


KEYS, MOUSE_BUTTONS = frozenset(Key), frozenset(MouseButton)
GAMEPAD_CONTROLS = frozenset((*GamepadButton, *GamepadAxis))
_BUILT_IN: frozenset[str] = KEYS | MOUSE_BUTTONS | GAMEPAD_CONTROLS


def check_control(control: object) -> str:
    """Reject names that would otherwise silently read as never pressed, such as "space" or "key/spcae"."""
    if isinstance(control, str):
        device, _, name = control.partition("/")
        if control in _BUILT_IN or (name and device.lower() not in ("", "key", "keyboard", "mouse", "gamepad")):
            return control
    hint = suggest(control if "/" in str(control) else f"key/{control}", _BUILT_IN) if isinstance(control, str) else ""
    raise ArgumentError(
        f"{control!r} is not a control. Use a Key, MouseButton, GamepadButton or GamepadAxis, "
        f"or a plugin's path such as 'xr/left/trigger'.{hint}"
    )
