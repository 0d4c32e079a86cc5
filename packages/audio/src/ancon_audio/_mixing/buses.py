"""Groups of sounds that share a volume."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ancon import ArgumentError, NotFoundError, check, suggest
from ancon_audio._mixing.table import MAX_VOLUME


class Bus:
    """A group of sounds, from `Audio.bus` or `Audio.add_bus`. What is set on it holds for the buses under it too."""

    __slots__ = ("_changed", "_index", "_muted", "_name", "_parent", "_paused", "_volume")

    volume = check.Field(check.number, least=0, most=MAX_VOLUME, then="_changed")
    """Multiplies the volume of its sounds: 1 at first."""
    muted = check.Field(check.flag, then="_changed")
    """While true, its sounds go on in silence."""
    paused = check.Field(check.flag, then="_changed")
    """While true, its sounds wait where they are: for a pause menu."""

    def __init__(self, name: str, parent: "Bus | None", index: int, changed: Callable[[], None]) -> None:
        self._name, self._parent, self._index, self._changed = name, parent, index, changed
        self._volume, self._muted, self._paused = 1.0, False, False

    def __repr__(self) -> str:
        return f"<Bus {self._name!r}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def name(self) -> str:
        """What `bus=` arguments call it."""
        return self._name

    @property
    def parent(self) -> "Bus | None":
        """The bus that it feeds, or None for the master."""
        return self._parent

    def _feeds(self, other: "Bus") -> bool:
        return self is other or (self._parent is not None and self._parent._feeds(other))


class Buses:
    """The tree of buses, flattened into arrays that a sound's bus index looks up."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.by_name: dict[str, Bus] = {}
        self._changed = changed
        master = self.add("master", None)
        self.add("music", master)
        self.add("effects", master)

    def add(self, name: str, parent: Bus | None) -> Bus:
        if check.text(name, "A bus's name") in self.by_name:
            raise ArgumentError(f"There is already a bus named {name!r}. Get it with bus({name!r}).")
        bus = self.by_name[name] = Bus(name, parent, len(self.by_name), self._flatten)
        self._flatten()
        return bus

    def find(self, name: str) -> Bus:
        if check.text(name, "A bus's name") not in self.by_name:
            raise NotFoundError(
                f"There is no bus named {name!r}. Make it first with app[Audio].add_bus({name!r})."
                + suggest(name, self.by_name)
            )
        return self.by_name[name]

    def _flatten(self) -> None:
        self.gains = np.ones(len(self.by_name))
        self.paused = np.zeros(len(self.by_name), np.bool_)
        for index, bus in enumerate(self.by_name.values()):  # Parents come first.
            above = (bus.parent or bus)._index
            self.gains[index] = 0 if bus.muted else bus.volume * self.gains[above]
            self.paused[index] = bus.paused or self.paused[above]
        self._changed()
