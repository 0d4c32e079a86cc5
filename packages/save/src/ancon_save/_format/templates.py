"""Filling built-in components by copying, since a level or a prefab's copies hold the same few many times."""

from collections.abc import Container
from typing import Any

from ancon import Component
from ancon_save._format.numbers import CONSTANT


def is_constant(value: object, lasting: Container[int]) -> bool:
    """Whether everything that is loaded with this value may share it. `lasting` holds the id()s of such objects."""
    if type(value) is tuple:
        return all(is_constant(item, lasting) for item in value)
    return type(value) in CONSTANT or id(value) in lasting


class Template:
    """What loading one record puts in a component's slots.

    It is ready once two loads have given the same constants. A constructor that makes a list, or numbers its objects,
    therefore runs for each of them.
    """

    __slots__ = ("_slots", "learning", "ready")

    def __init__(self, *, possible: bool) -> None:
        self._slots: dict[str, Any] | None = None
        self.learning, self.ready = possible, False

    def learn(self, loaded: Component, lasting: Container[int]) -> None:
        state: Any = object.__getstate__(loaded)
        slots = {name: value for name, value in state[1].items() if name not in Component.__slots__}
        if not is_constant(tuple(slots.values()), lasting):
            self.learning = False
        elif self._slots is None:
            self._slots = slots
        else:
            self.learning, self.ready = False, slots == self._slots

    def fill(self, empty: Component) -> None:
        assert self._slots is not None
        for name, value in self._slots.items():
            setattr(empty, name, value)
