"""The reading side of input."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from pyglm.glm import vec2

from ancon._input import bindings
from ancon._input.controls import MouseButton, check_control
from ancon._input.feed import InputFeed
from ancon._input.gamepad import Gamepad
from ancon._math import check
from ancon._math.frozen import FrozenVec2


class Input(InputFeed):
    """`app.input`: a snapshot that holds still for the whole frame.

    In `fixed_update`, edges, movement and text are those since the last fixed step, so that none
    is lost or seen twice. A gamepad's control here means that control on any pad.
    """

    __slots__ = ("_actions", "_axes", "_cursor_locked")

    def __init__(self) -> None:
        super().__init__()
        self._actions = bindings.default_actions()
        self._axes = bindings.default_axes()
        self._cursor_locked = False

    # Controls

    def down(self, control: str) -> bool:
        """Whether `control` is held."""
        return self._state.down(check_control(control))

    def pressed(self, control: str) -> bool:
        """Whether `control` went down. A tap within one frame is both pressed and released."""
        return check_control(control) in self._state.shown.pressed

    def released(self, control: str) -> bool:
        """Whether `control` came up."""
        return check_control(control) in self._state.shown.released

    def repeated(self, control: str) -> bool:
        """Whether `control` went down or, being held, repeated as it would in a text field."""
        return self.pressed(control) or control in self._state.shown.repeated

    def value(self, control: str) -> float:
        """How far `control` is pushed: 0 to 1, or -1 to 1 for a stick, after the dead zone."""
        return self._state.value(check_control(control))

    @property
    def text(self) -> str:
        """The characters that were typed. Read it only while the player is to type: see `text_wanted`."""
        self._state.shown.text_read = True
        return self._state.shown.text

    @property
    def text_wanted(self) -> bool:
        """Whether `text` was read in this frame or the last fixed step. If not, a window turns input methods off.

        Set it to False after reading `text`, to keep them off.
        """
        return self._state.frame.text_read or self._state.text_read_in_step

    @text_wanted.setter
    def text_wanted(self, wanted: bool) -> None:
        self._state.shown.text_read = check.flag(wanted, "text_wanted")
        self._state.text_read_in_step &= wanted

    @property
    def focused(self) -> bool:
        """Whether the window has the keyboard's focus."""
        return self._focused

    @property
    def gamepads(self) -> tuple[Gamepad, ...]:
        """The pads that are plugged in, by slot."""
        return tuple(self._gamepads[index] for index in sorted(self._gamepads))

    # The mouse

    @property
    def cursor(self) -> vec2:
        """Where the cursor is, in pixels from the window's top left."""
        return FrozenVec2(self._cursor)

    @property
    def cursor_delta(self) -> vec2:
        """How far the cursor moved, in pixels. The first move, and the first after a lock or focus change, is zero."""
        return FrozenVec2(self._state.shown.cursor)

    @property
    def wheel(self) -> vec2:
        """Notches that the wheel turned: right and away from the user are positive."""
        return FrozenVec2(self._state.shown.wheel)

    @property
    def cursor_locked(self) -> bool:
        """Whether the cursor is hidden and held in the window, so that `cursor_delta` has no bounds."""
        return self._cursor_locked

    @cursor_locked.setter
    def cursor_locked(self, value: bool) -> None:
        if check.flag(value, "cursor_locked") != self._cursor_locked:
            self._cursor_locked = not self._cursor_locked
            self._events.append(self._forget_cursor)

    def drag(self, button: MouseButton = MouseButton.LEFT) -> vec2 | None:
        """Pixels moved since `button` went down, up to the frame of its release. None for under 3 pixels."""
        check.instance(button, "The button", MouseButton)
        seen = self._state.down(button) or button in self._state.frame.released
        return FrozenVec2(self._drag_offsets[button]) if seen and button in self._drags else None

    # Actions and axes

    @property
    def actions(self) -> Mapping[str, tuple[str, ...]]:
        """The controls of each action. Jump, Fire, Submit and Cancel are bound at first."""
        return MappingProxyType(self._actions)

    @property
    def axes(self) -> Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]]:
        """The positive and negative controls of each axis. Horizontal and Vertical are bound at first."""
        return MappingProxyType(self._axes)

    def bind_action(self, name: str, *controls: str) -> None:
        """Make `controls` drive the action `name`, in place of any that did."""
        self._actions[check.text(name, "An action's name")] = bindings.controls(controls)

    def bind_axis(self, name: str, *, positive: str | Iterable[str] = (), negative: str | Iterable[str] = ()) -> None:
        """Make the axis `name` the `positive` controls less the `negative` ones. A stick works on either side."""
        axis = bindings.Axis(bindings.controls(positive), bindings.controls(negative))
        self._axes[check.text(name, "An axis's name")] = axis

    def axis(self, name: str) -> float:
        """The value of an axis, from -1 to 1."""
        positive, negative = bindings.look_up(self._axes, name, "axis")
        value = self._state.value
        forward = min(sum(map(value, positive)), 1.0)  # Two keys for one way do not outweigh one for the other.
        return max(-1.0, min(forward - min(sum(map(value, negative)), 1.0), 1.0))

    def action_down(self, name: str) -> bool:
        """Whether any of the action's controls is held."""
        return any(map(self._state.down, bindings.look_up(self._actions, name, "action")))

    def action_pressed(self, name: str) -> bool:
        """Whether one of the action's controls went down."""
        return not self._state.shown.pressed.isdisjoint(bindings.look_up(self._actions, name, "action"))

    def action_released(self, name: str) -> bool:
        """Whether one of the action's controls came up, and no other still holds it."""
        controls = bindings.look_up(self._actions, name, "action")
        released = self._state.shown.released
        return not released.isdisjoint(controls) and not any(self._state.down(c) for c in controls if c not in released)
