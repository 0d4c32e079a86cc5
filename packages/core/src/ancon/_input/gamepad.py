"""One gamepad among several."""

import math
from typing import Literal, Self

from pyglm.glm import vec2

from ancon._input.controls import GAMEPAD_CONTROLS, GamepadAxis, GamepadButton
from ancon._input.state import InputState
from ancon._math import check
from ancon._math.frozen import FrozenVec2

_STICKS = {"left": (GamepadAxis.LEFT_X, GamepadAxis.LEFT_Y), "right": (GamepadAxis.RIGHT_X, GamepadAxis.RIGHT_Y)}
_TRIGGERS = (GamepadAxis.LEFT_TRIGGER, GamepadAxis.RIGHT_TRIGGER)


class Gamepad:
    """An entry of `input.gamepads`, for games with a pad per player. Once unplugged, it reads as idle."""

    __slots__ = ("_connected", "_index", "_name", "_raw", "_rumble", "_state")

    def __init__(self, index: int, name: str, state: InputState) -> None:
        self._index = index
        self._name = name
        self._state = state
        self._connected = True
        self._raw: dict[str, float] = {}  # Before the dead zone.
        self._rumble: tuple[float, float, float] | None = None  # A pending request, until the device reads it.

    def __repr__(self) -> str:
        return f"<Gamepad {self._index}: {self._name}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def index(self) -> int:
        """Its slot, from 0. It keeps it while it stays plugged in."""
        return self._index

    @property
    def name(self) -> str:
        """What its driver calls it."""
        return self._name

    @property
    def connected(self) -> bool:
        """Whether it is still plugged in."""
        return self._connected

    def down(self, control: GamepadButton | GamepadAxis) -> bool:
        """Whether `control` is held."""
        return self._state.down(self._path(control))

    def pressed(self, control: GamepadButton | GamepadAxis) -> bool:
        """Whether `control` went down in this frame, or since the last fixed step."""
        return self._path(control) in self._state.shown.pressed

    def released(self, control: GamepadButton | GamepadAxis) -> bool:
        """Whether `control` came up in this frame, or since the last fixed step."""
        return self._path(control) in self._state.shown.released

    def value(self, control: GamepadButton | GamepadAxis) -> float:
        """How far `control` is pushed, after the dead zone."""
        return self._state.value(self._path(control))

    def stick(self, side: Literal["left", "right"]) -> vec2:
        """A stick's tilt, of length 0 to 1, after the dead zone."""
        x, y = _STICKS[check.choice(side, "The stick", _STICKS)]
        return FrozenVec2(self.value(x), self.value(y))

    def rumble(self, strength: float = 1.0, seconds: float = 0.2, *, high: float | None = None) -> None:
        """Run its motors, in place of any rumble so far. A strength of 0 stops them. A pad with none stays still.

        Args:
            strength: From 0 to 1.
            seconds: Up to 60, whatever `time.scale` is.
            high: The strength of the light, high-pitched motor, if that is to differ from the heavy one's.
        """
        low = check.number(strength, "A rumble's strength", least=0, most=1)
        high = low if high is None else check.number(high, "A rumble's `high`", least=0, most=1)
        self._rumble = low, high, check.number(seconds, "A rumble's seconds", least=0, most=60)

    def _path(self, control: str) -> str:
        if control not in GAMEPAD_CONTROLS:
            check.instance(control, "A gamepad's control", GamepadButton)
        return f"{control}/{self._index}"

    def _filtered(self, dead_zone: float) -> dict[str, float]:
        """Each control's value. The dead zone is round, and what is left is stretched to start at 0."""
        values = dict(self._raw)
        for axes in (*_STICKS.values(), *zip(_TRIGGERS, strict=True)):
            length = math.hypot(*(values.get(axis, 0.0) for axis in axes))
            gain = (min(length, 1.0) - dead_zone) / (1 - dead_zone) / length if length > dead_zone else 0.0
            values.update({axis: values.get(axis, 0.0) * gain for axis in axes})
        return values
