"""What a dropdown and tabs share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ancon import ArgumentError, check
from ancon_ui._text.typesetter import check_string, one_line
from ancon_ui._values import Watched, callback
from ancon_ui._widgets.widget import Widget

MAX_OPTIONS = 1000  # Each is shaped, to find the widest.


def _options(value: object, what: str) -> tuple[str, ...]:
    if isinstance(value, str | set | frozenset) or not isinstance(value, Iterable):
        raise ArgumentError(f"{what} must be a list of strings, not {value!r:.100}.")
    options = tuple(value)
    if len(options) > MAX_OPTIONS:
        raise ArgumentError(f"{what} has {len(options):,} strings, and the most is {MAX_OPTIONS:,}. Use a ListView.")
    return tuple(one_line(check_string(option, f"Each of {what}")) for option in options)


class Choice(Widget):
    """The base of `Dropdown` and `Tabs`: one of several strings."""

    __slots__ = ("_on_change", "_options", "_value")

    options = Watched(_options, changed="_changed")
    """What there is to choose from."""
    on_change = check.Field(callback)
    """Called with the new `value` when the player changes it."""

    def __init__(
        self, options: Iterable[str], value: int, on_change: Callable[[int], object] | None, interactable: bool
    ) -> None:
        super().__init__(interactable)
        self._value = 0
        self.options, self.on_change = options, on_change
        self.value = value

    @property
    def value(self) -> int:
        """The index of the chosen option. If the options become fewer, it is the last; with none, 0."""
        return max(min(self._value, len(self.options) - 1), 0)

    @value.setter
    def value(self, value: int) -> None:
        value = check.integer(value, f"{type(self).__name__}.value", least=0, most=max(len(self.options) - 1, 0))
        if value != self._value:
            self._value = value
            self._changed()

    @property
    def text(self) -> str:
        """The chosen option, or "" if there are none."""
        return self.options[self.value] if self.options else ""

    def load_state(self, state: Mapping[str, Any]) -> None:
        # The value must be set after the options.
        super().load_state(dict(sorted(state.items(), key=lambda item: item[0] == "value")))

    def _changed(self) -> None:
        self.refresh()

    def _choose(self, value: int) -> None:
        if value != self.value:
            self.value = value
            self._post_callback(self.on_change, value)
