"""A number in a range."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ancon import ArgumentError, check, vec2
from ancon_ui._paint.painter import Painter
from ancon_ui._values import Point, Watched, callback
from ancon_ui._widgets.widget import Widget

_KNOB, _TRACK = 1.1, 0.3
_NUDGES = 20  # Key presses from end to end, when it has no step.


def _range(value: object, what: str) -> tuple[float, float]:
    low, high = check.array(value, what, (2,), float).tolist()
    if not check.number(low, what) < check.number(high, what):
        raise ArgumentError(f"{what} must run from a lower number to a higher, not from {low:g} to {high:g}.")
    return low, high


class Slider(Widget):
    """Dragged, or moved by left and right while it has the focus."""

    __slots__ = ("_on_change", "_range", "_step", "_value")

    range = Watched(_range)
    """The lowest and highest values."""
    step = Watched(check.optional(check.number), above=0)
    """The player's values are this far apart, counted from the lowest; or None."""
    on_change = check.Field(callback)
    """Called with the new value whenever the player changes it."""

    def __init__(
        self,
        value: float = 0.0,
        low: float = 0.0,
        high: float = 1.0,
        *,
        step: float | None = None,
        on_change: Callable[[float], object] | None = None,
        interactable: bool = True,
    ) -> None:
        super().__init__(interactable)
        self.range, self.step, self.on_change = (low, high), step, on_change
        self._value = check.number(value, "Slider.value")

    @property
    def value(self) -> float:
        """Always within its range."""
        return min(max(self._value, self.range[0]), self.range[1])

    @value.setter
    def value(self, value: float) -> None:
        before, self._value = self.value, check.number(value, "Slider.value")
        if self.value != before:
            self.refresh()

    def load_state(self, state: Mapping[str, Any]) -> None:
        # The value must be set after the range.
        super().load_state(dict(sorted(state.items(), key=lambda item: item[0] == "value")))

    def measure(self, width: float | None = None) -> vec2:
        """Long enough to drag with some care."""
        return vec2(10, 1.5) * self.theme.text_size

    def paint(self, painter: Painter) -> None:
        theme, (width, height), (low, high) = painter.theme, tuple(painter.size), self.range
        knob, thick = _KNOB * theme.text_size, _TRACK * theme.text_size
        x, y = (width - knob) * (self.value - low) / (high - low), (height - thick) / 2
        painter.rect(self._shade(theme.control), (0, y, width, thick), radius=thick)
        painter.rect(self._shade(theme.accent), (0, y, x + knob / 2, thick), radius=thick)
        area = x, (height - knob) / 2, knob, knob
        painter.rect(theme.accent if self.focused else self._ink(), area, radius=knob)
        self._ring(painter, area, knob)

    def _press(self, point: Point) -> None:
        node, knob, (low, high) = self._node, _KNOB * self.theme.text_size, self.range
        if node is not None and node.width > knob:
            self._choose(low + (high - low) * (point[0] - knob / 2) / (node.width - knob))

    _drag = _press

    def _nudge(self, across: int, down: int) -> bool:
        if across:
            (low, high), step = self.range, self.step
            past = math.remainder(self.value - low, step) if step else 0.0
            # The value is between steps: move to the nearest one in that direction, and do not skip it.
            between = step and past * across < -step * 1e-6
            self._choose(self.value - past + (0 if between else across * (step or (high - low) / _NUDGES)))
        return bool(across)

    def _choose(self, value: float) -> None:
        before, (low, high) = self.value, self.range
        if self.step is not None and low < value < high:
            value -= math.remainder(value - low, self.step)
        digits = 12 - math.ceil(math.log10(high - low))  # So that three steps of 0.1 make 0.3.
        self.value = min(max(round(value, digits) + 0.0, low), high)
        if self.value != before:
            self._post_callback(self.on_change, self.value)
