"""Turning a view with the mouse or the right stick."""

import math

from ancon import App, ArgumentError, GamepadAxis, Input, Key, MouseButton, Transform, check, vec2

MAX_PITCH = 89.0  # Degrees. Straight up has no heading.
_STICK = 1000.0  # The mouse speed, in pixels a second, that a stick at full tilt is equivalent to.


def bind_look(controls: Input) -> None:
    """Bind the look axes, unless the game has already bound those names."""
    for name, stick in (("Look across", GamepadAxis.RIGHT_X), ("Look up", GamepadAxis.RIGHT_Y)):
        if name not in controls.axes:
            controls.bind_axis(name, positive=[stick])


def read_look(app: App, *, dragging: bool) -> vec2:
    """This frame's turn to the left and upwards, in pixels."""
    controls = app.input
    turn = vec2(-controls.axis("Look across"), controls.axis("Look up")) * (_STICK * app.time.unscaled_delta)
    return turn - controls.cursor_delta if dragging or controls.cursor_locked else turn


def manage_cursor(controls: Input) -> None:
    """Escape frees the cursor, and a click that no widget takes locks it again."""
    if controls.pressed(Key.ESCAPE):
        controls.cursor_locked = False
    elif controls.pressed(MouseButton.LEFT):
        controls.cursor_locked = True


def yaw_of(pose: Transform) -> float:
    right = pose.right
    return math.degrees(math.atan2(-right.z, right.x))


def pitch_of(pose: Transform) -> float:
    return math.degrees(math.asin(max(-1.0, min(pose.forward.y, 1.0))))


def check_range(value: object, what: str, *, least: float, most: float) -> tuple[float, float]:
    low, high = check.array(value, what, (2,), float).tolist()
    if not least <= low <= high <= most:
        raise ArgumentError(f"{what} must be a least and a greatest value, from {least:g} to {most:g}, not {value!r}.")
    return low, high


def clamp(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])
