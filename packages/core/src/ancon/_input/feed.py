"""The writing side of input: devices and tests queue events, and each frame applies them."""

from collections.abc import Callable
from functools import partial

from pyglm.glm import vec2

from ancon._input.controls import GAMEPAD_CONTROLS, KEYS, MOUSE_BUTTONS, check_control
from ancon._input.gamepad import Gamepad
from ancon._input.state import Changes, InputState
from ancon._math import check

_DRAG_THRESHOLD = 3.0  # Pixels. A click with a slightly unsteady hand is not a drag.


class InputFeed:
    """The methods of `Input` that devices and tests call. Their events take effect in the next frame."""

    __slots__ = (
        "_captured",
        "_cursor",
        "_cursor_known",
        "_dead_zone",
        "_drag_offsets",
        "_drags",
        "_events",
        "_focused",
        "_gamepads",
        "_state",
        "gamepad_captured",
        "keyboard_captured",
        "pointer_captured",
    )

    dead_zone = check.Field(check.number, least=0, most=0.9, then="_refilter")
    """The part of a stick's or trigger's travel that reads as zero: 0.15 at first."""

    def __init__(self) -> None:
        self._state = InputState()
        self._events: list[Callable[[], object]] = []
        self._gamepads: dict[int, Gamepad] = {}
        self._cursor = vec2()
        self._cursor_known = False
        self._drag_offsets: dict[str, vec2] = {}  # How far the cursor has gone since each held mouse button went down.
        self._drags: set[str] = set()
        self._focused = True
        self._captured: set[str] = set()
        self.dead_zone = 0.15
        self.pointer_captured = False
        """A UI sets this, after `input.snapshot` and before `input.publish`, to take the frame's clicks and wheel."""
        self.keyboard_captured = False
        """Like `pointer_captured`, for key presses and typed text."""
        self.gamepad_captured = False
        """Like `pointer_captured`, for gamepad presses."""

    def press(self, control: str, *, gamepad: int = 0) -> None:
        """Put a key or button down. Pressing a held key again is a key repeat."""
        self.set_control(control, 1.0, gamepad=gamepad)

    def release(self, control: str, *, gamepad: int = 0) -> None:
        """Let a key or button up."""
        self.set_control(control, 0.0, gamepad=gamepad)

    def set_control(self, control: str, value: float, *, gamepad: int = 0) -> None:
        """Give any control a value from -1 to 1. A gamepad's control plugs that pad in if need be."""
        control, value = check_control(control), check.number(value, f"The value of {control}", least=-1, most=1)
        if control in GAMEPAD_CONTROLS:
            self._events.append(partial(self._set_on_pad, _slot(gamepad), control, value))
        else:
            self._events.append(partial(self._set, control, value))

    def move_cursor(self, x: float, y: float) -> None:
        """Put the cursor at a place in the window, in pixels from the top left."""
        self._events.append(partial(self._move, check.vec2((x, y), "The cursor's position")))

    def scroll(self, dx: float, dy: float) -> None:
        """Turn the wheel by so many notches: right and away from the user are positive."""
        self._events.append(partial(self._scroll, check.vec2((dx, dy), "The wheel's turn")))

    def type_text(self, text: str) -> None:
        """Type characters, as the keyboard layout and the input method produce them."""
        self._events.append(partial(self._type, check.text(text, "Typed text")))

    def set_focus(self, focused: bool) -> None:
        """Say that the window gained or lost the focus. Losing it releases keys and mouse buttons."""
        self._events.append(partial(self._focus, check.flag(focused, "focused")))

    def connect_gamepad(self, index: int, name: str = "Gamepad") -> None:
        """Plug a pad into slot `index`."""
        self._events.append(partial(self._connect, _slot(index), check.text(name, "A gamepad's name")))

    def disconnect_gamepad(self, index: int) -> None:
        """Unplug the pad in slot `index`, which releases all that it holds."""
        self._events.append(partial(self._disconnect, _slot(index)))

    def take_rumble(self, index: int) -> tuple[float, float, float] | None:
        """Return and clear the pad's latest rumble request: (heavy motor, light motor, seconds), or None."""
        pad = self._gamepads.get(_slot(index))
        if pad is None:
            return None
        asked, pad._rumble = pad._rumble, None
        return asked

    def capture(self, control: str) -> None:
        """Like `pointer_captured`, but take the frame's press of just one control, such as an XR trigger."""
        self._captured.add(check_control(control))

    # The frame's side

    def _take_snapshot(self) -> None:
        state = self._state
        state.begin_frame()
        self._captured.clear()
        self.pointer_captured = self.keyboard_captured = self.gamepad_captured = False
        for button in self._drag_offsets.keys() - state.values.keys():
            del self._drag_offsets[button]
            self._drags.discard(button)
        events, self._events = self._events, []
        for event in events:
            event()

    def _publish(self, *, paused: bool) -> None:
        state = self._state
        devices = (
            ("mouse/",) * bool(self.pointer_captured)
            + ("key/",) * bool(self.keyboard_captured)
            + ("gamepad/",) * bool(self.gamepad_captured)
        )
        if devices or self._captured or state.taken:
            state.hide_presses(devices, self._captured)
        if self.pointer_captured:
            state.frame.wheel = vec2()
        if self.keyboard_captured:
            state.frame.text = ""
        if paused:  # A tap in the pause menu must not fire in the first step after it, but an earlier hold must end.
            state.unstepped = Changes(released=(state.unstepped.released | state.frame.released) & state.stepped)
        elif state.frame:
            state.unstepped.absorb(state.frame)

    def _begin_fixed_step(self) -> None:
        self._state.shown = self._state.unstepped

    def _end_fixed_step(self) -> None:
        state = self._state
        state.text_read_in_step = state.unstepped.text_read
        state.shown, state.unstepped, state.stepped = state.frame, state.unstepped.renewed(), state.held()

    # Events

    def _set(self, control: str, value: float) -> None:
        if value and control in KEYS and control in self._state.values:
            self._state.frame.repeated.add(control)
        if value and control in MOUSE_BUTTONS and control not in self._state.values:
            self._drag_offsets[control] = vec2()
            self._drags.discard(control)
        self._state.set(control, value)

    def _move(self, position: vec2) -> None:
        if self._cursor_known:
            step = position - self._cursor
            self._state.frame.cursor += step
            for button in self._drag_offsets.keys() & self._state.values.keys():
                travel = self._drag_offsets[button] = self._drag_offsets[button] + step
                if travel.x**2 + travel.y**2 >= _DRAG_THRESHOLD**2:
                    self._drags.add(button)
        self._cursor, self._cursor_known = position, True

    def _forget_cursor(self) -> None:
        self._cursor_known = False

    def _scroll(self, turn: vec2) -> None:
        self._state.frame.wheel += turn

    def _type(self, text: str) -> None:
        self._state.frame.text += text

    def _focus(self, focused: bool) -> None:
        self._focused = focused
        self._forget_cursor()
        if not focused:
            for control in self._state.values.keys() & (KEYS | MOUSE_BUTTONS):
                self._state.set(control, 0.0)

    def _connect(self, index: int, name: str) -> None:
        self._disconnect(index)
        self._gamepads[index] = Gamepad(index, name, self._state)

    def _disconnect(self, index: int) -> None:
        pad = self._gamepads.get(index)
        if pad is not None:
            pad._raw = dict.fromkeys(pad._raw, 0.0)
            self._read_pads()
            pad._connected, pad._state = False, InputState()
            del self._gamepads[index]

    def _set_on_pad(self, index: int, control: str, value: float) -> None:
        if index not in self._gamepads:
            self._connect(index, "Gamepad")
        self._gamepads[index]._raw[control] = value
        self._read_pads()

    def _refilter(self) -> None:
        self._events.append(self._read_pads)

    def _read_pads(self) -> None:
        """Each pad has its own paths; the plain path follows whichever pad pushes furthest."""
        merged: dict[str, float] = {}
        for pad in self._gamepads.values():
            for control, value in pad._filtered(self.dead_zone).items():
                self._state.set(pad._path(control), value)
                merged[control] = max(merged.get(control, 0.0), value, key=abs)
        for control, value in merged.items():
            self._state.set(control, value)


def _slot(index: object) -> int:
    return check.integer(index, "A gamepad's index", least=0)
