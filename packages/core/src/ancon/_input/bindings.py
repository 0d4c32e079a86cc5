"""Named actions and axes, and the controls that drive them."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from ancon._errors import NotFoundError, suggest
from ancon._input.controls import GamepadAxis, GamepadButton, Key, MouseButton, check_control

_T = TypeVar("_T")


class Axis(NamedTuple):
    """The value is the sum of the positive controls less the negative ones, kept within -1 to 1."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]


def default_actions() -> dict[str, tuple[str, ...]]:
    return {
        "Jump": (Key.SPACE, GamepadButton.A),
        "Fire": (MouseButton.LEFT, GamepadAxis.RIGHT_TRIGGER),
        "Submit": (Key.ENTER, Key.KEYPAD_ENTER, GamepadButton.A),
        "Cancel": (Key.ESCAPE, GamepadButton.B),
    }


def default_axes() -> dict[str, Axis]:
    return {
        "Horizontal": Axis(
            (Key.D, Key.RIGHT, GamepadButton.DPAD_RIGHT, GamepadAxis.LEFT_X), (Key.A, Key.LEFT, GamepadButton.DPAD_LEFT)
        ),
        "Vertical": Axis(
            (Key.W, Key.UP, GamepadButton.DPAD_UP, GamepadAxis.LEFT_Y), (Key.S, Key.DOWN, GamepadButton.DPAD_DOWN)
        ),
    }


def controls(given: str | Iterable[str]) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(check_control(control) for control in (given if several else [given]))


def look_up(bindings: dict[str, _T], name: str, kind: str) -> _T:
    try:
        return bindings[name]
    except (KeyError, TypeError):
        raise NotFoundError(
            f"There is no {kind} named {name!r}. Make it with input.bind_{kind}().{suggest(name, bindings)}"
        ) from None
