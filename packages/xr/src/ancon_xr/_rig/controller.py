"""Controllers."""

from collections import deque
from numbers import Integral
from typing import Literal, Self

from pyglm import glm

from ancon import ArgumentError, check, disallow_multiple, vec2, vec3
from ancon_xr._rig.origin import Tracked, TrackingRig
from ancon_xr._tracking import CONTROLS, SIDES, Side, Tracking, XrPose

_BUTTONS = tuple(name for name in CONTROLS if name not in ("stick_x", "stick_y"))
_SMOOTHING = 4  # Frames over which velocity is measured: a single frame is too noisy for throwing.


def _hand(value: object, what: str) -> Side | int:
    if isinstance(value, str) and value in SIDES:
        return value
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) in (0, 1):
        return int(value)
    raise ArgumentError(f"{what} must be 'left', 'right', or the index 0 or 1, not {value!r}.")


@disallow_multiple
class XrController(Tracked):
    """Moves its entity with a controller. A `Pointer` at or below it follows -Z, and is pressed by the trigger.

    Its inputs are also the controls "xr/left/trigger" and so on, which actions can bind.
    """

    __slots__ = ("_hand", "_pose", "_side", "_trail")

    hand = check.Field(_hand)
    """A side; or 0 for the first that is connected, counting from the left, and 1 for the second."""
    pose = check.Field(check.choice, options=("grip", "aim"))
    """Whether it lies in the palm, for things that are held, or points ahead, for rays."""

    def __init__(self, hand: Side | int, *, pose: Literal["grip", "aim"] = "grip") -> None:
        super().__init__()
        self.hand, self.pose = hand, pose
        self._side: Side | None = None
        # Recent poses, each with its frame's length.
        self._trail: deque[tuple[float, XrPose]] = deque(maxlen=_SMOOTHING + 1)

    @classmethod
    def left(cls, *, pose: Literal["grip", "aim"] = "grip") -> Self:
        """The one in the left hand."""
        return cls("left", pose=pose)

    @classmethod
    def right(cls, *, pose: Literal["grip", "aim"] = "grip") -> Self:
        """The one in the right hand."""
        return cls("right", pose=pose)

    @property
    def side(self) -> Side | None:
        """The hand that it stands for now; None for an index that nothing is connected at."""
        return self.hand if isinstance(self.hand, str) else self._side

    @property
    def trigger(self) -> float:
        """From 0 to 1."""
        return self._value("trigger")

    @property
    def grip(self) -> float:
        """How hard it is squeezed, from 0 to 1."""
        return self._value("grip")

    @property
    def stick(self) -> vec2:
        """The stick or the touch pad, from -1 to 1: right and forward are positive."""
        return vec2(self._value("stick_x"), self._value("stick_y"))

    @property
    def velocity(self) -> vec3:
        """Metres a second in the world, less any motion of the origin. Give it to what is thrown."""
        first, last, seconds = self._stretch()
        moved = glm.mat3(self._origin_matrix()) * (last.position - first.position)
        return vec3(moved / seconds)

    @property
    def angular_velocity(self) -> vec3:
        """Degrees a second about the world's axes."""
        first, last, seconds = self._stretch()
        turn = self._in_world(last)[1] * glm.conjugate(self._in_world(first)[1])
        turn = turn * -1 if turn.w < 0 else turn
        return glm.axis(turn) * glm.degrees(glm.angle(turn)) / seconds

    @property
    def trigger_control(self) -> str:
        """The control that presses its pointers."""
        return self.control("trigger")

    def control(self, name: str) -> str:
        """The path of "trigger", "grip", "stick_x", "stick_y", "stick_click", "primary", "secondary" or "menu"."""
        return f"xr/{self.side or 'none'}/{check.choice(name, 'The name of a control', CONTROLS)}"

    def down(self, button: str) -> bool:
        """Whether a button, the trigger or the grip is held."""
        return self.app.input.down(self._button(button))

    def pressed(self, button: str) -> bool:
        """Whether it went down in this frame."""
        return self.app.input.pressed(self._button(button))

    def released(self, button: str) -> bool:
        """Whether it came up in this frame."""
        return self.app.input.released(self._button(button))

    def vibrate(self, strength: float = 0.5, seconds: float = 0.05, hertz: float | None = None) -> None:
        """Vibrate with a strength from 0 to 1, replacing any current vibration. With no session it does nothing."""
        buzz = (
            check.number(strength, "A vibration's strength", least=0, most=1),
            check.number(seconds, "A vibration's seconds", least=0, most=3600),
            check.optional(check.number)(hertz, "A vibration's hertz", above=0, most=20_000),
        )
        if (source := self.app[TrackingRig].source) and self.side:
            source.vibrate(self.side, *buzz)

    def _button(self, name: str) -> str:
        return self.control(check.choice(name, "The name of a button", _BUTTONS))

    def _value(self, name: str) -> float:
        return self.app.input.value(self.control(name))

    def _stretch(self) -> tuple[XrPose, XrPose, float]:
        self._guard()
        seconds = sum(dt for dt, _ in self._trail) - (self._trail[0][0] if self._trail else 0)
        return (self._trail[0][1], self._trail[-1][1], seconds) if seconds > 0 else (XrPose(), XrPose(), 1.0)

    def _follow(self, tracking: Tracking, *, running: bool) -> None:
        connected = [*(side for side in SIDES if side in tracking.controllers), None, None]
        side = self.hand if isinstance(self.hand, str) else connected[self.hand]
        found = tracking.controllers.get(side) if side else None
        pose = found and (found.grip if self.pose == "grip" else found.aim)
        if pose is None or side != self._side:
            self._trail.clear()
        if pose is not None:
            self._trail.append((self.app.time.unscaled_delta, pose))
        self._side = side
        self._place(pose)
