"""Hands a frame's input to ImGui."""

from slimgui import imgui

from ancon import GamepadButton, Input, Key, MouseButton
from ancon_ui._imgui.strings import sendable

_NOWHERE = -imgui.FLT_MAX
_BUTTONS = tuple(enumerate(MouseButton))  # ImGui numbers them in the same order.
_RENAMED = {"DIGIT_": "", "KEYPAD_": "KEYPAD", "CONTROL": "CTRL"}
_MODIFIERS = {
    imgui.Key.MOD_CTRL: (Key.LEFT_CONTROL, Key.RIGHT_CONTROL),
    imgui.Key.MOD_SHIFT: (Key.LEFT_SHIFT, Key.RIGHT_SHIFT),
    imgui.Key.MOD_ALT: (Key.LEFT_ALT, Key.RIGHT_ALT),
    imgui.Key.MOD_SUPER: (Key.LEFT_SUPER, Key.RIGHT_SUPER),
}
_PAD = {
    "A": "FACE_DOWN",
    "B": "FACE_RIGHT",
    "X": "FACE_LEFT",
    "Y": "FACE_UP",
    "LEFT_BUMPER": "L1",
    "RIGHT_BUMPER": "R1",
} | {name: name for name in ("START", "BACK", "DPAD_UP", "DPAD_RIGHT", "DPAD_DOWN", "DPAD_LEFT")}


def _imgui_key(key: Key) -> imgui.Key:
    names = (key.name, f"{key.name}_ARROW", *(key.name.replace(*pair) for pair in _RENAMED.items()))
    return next(imgui.Key[f"KEY_{name}"] for name in names if hasattr(imgui.Key, f"KEY_{name}"))


_KEYS: dict[str, imgui.Key] = {key: _imgui_key(key) for key in Key} | {
    GamepadButton[ours]: getattr(imgui.Key, f"KEY_GAMEPAD_{theirs}") for ours, theirs in _PAD.items()
}


class ImguiInput:
    def __init__(self, io: imgui.IO, controls: Input) -> None:
        self._io, self._controls = io, controls
        self._held: set[str] = set()  # The keys that ImGui believes are held.
        self._resting = True

    def send(self) -> None:
        io, controls = self._io, self._controls
        self._resting = False
        if controls.cursor_locked:
            io.add_mouse_pos_event(_NOWHERE, _NOWHERE)
        else:
            io.add_mouse_pos_event(*controls.cursor)
        for modifier, keys in _MODIFIERS.items():  # A whole chord may be tapped within one frame.
            io.add_key_event(modifier, any(controls.down(key) or controls.pressed(key) for key in keys))
        for number, button in _BUTTONS:
            for down in self._edges(button):
                io.add_mouse_button_event(number, down)
        wanted = controls.text_wanted or io.want_text_input
        # Sent even if ImGui has not asked for text: it reports a field's focus only two frames after the click.
        if controls.text:
            io.add_input_characters_utf8(sendable(controls.text))
        controls.text_wanted = wanted
        for key in [key for key in _KEYS if key in self._held or controls.pressed(key)]:
            for down in self._edges(key):
                io.add_key_event(_KEYS[key], down)
        across, up = controls.wheel
        io.add_mouse_wheel_event(-across, up)

    def rest(self) -> None:
        """While ImGui shows nothing it is sent no input, which saves polling every key."""
        if not self._resting:
            self._resting = True
            self._held.clear()
            self._io.clear_events_queue()
            self._io.clear_input_keys()
            self._io.clear_input_mouse()

    def _edges(self, control: str) -> list[bool]:
        pressed, edges = self._controls.pressed(control), []
        if pressed:
            edges = [False, True] if control in self._held else [True]
            self._held.add(control)
        if control in self._held and not self._controls.down(control):
            edges.append(False)
            self._held.discard(control)
        return edges
