"""Groups of sounds that share a volume, a filter and a reverb."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from ancon import ArgumentError, NotFoundError, check, suggest
from ancon_audio._mixing.table import MAX_VOLUME
from ancon_audio._reverb import Reverb, blend

MAX_REVERBS = 16  # Each is computed for as long as the device is open.
_LOWEST, _HIGHEST = 200, 5000  # Hertz. OpenAL's filter goes no lower, and hardly cuts above.


class Route(NamedTuple):
    """The filter and reverb that a bus's sounds go through."""

    cutoff: float | None
    reverb_bus: int | None
    """The index of the bus whose reverb they feed."""


DRY = Route(None, None)


class Bus:
    """A group of sounds, from `Audio.bus` or `Audio.add_bus`. What is set on it holds for the buses under it too."""

    __slots__ = ("_buses", "_index", "_low_pass", "_muted", "_name", "_parent", "_paused", "_reverb", "_volume")

    volume = check.Field(check.number, least=0, most=MAX_VOLUME, then="_changed")
    """Multiplies the volume of its sounds: 1 at first."""
    muted = check.Field(check.flag, then="_changed")
    """While true, its sounds keep playing silently."""
    paused = check.Field(check.flag, then="_changed")
    """While true, its sounds are paused, as for a pause menu."""
    low_pass = check.Field(check.optional(check.number), least=_LOWEST, most=_HIGHEST, then="_changed")
    """Muffles its sounds above this many hertz, from 200 to 5,000; or None. Of nested buses, the lowest counts."""

    def __init__(self, name: str, parent: "Bus | None", index: int, buses: "Buses") -> None:
        self._name, self._parent, self._index, self._buses = name, parent, index, buses
        self._low_pass: float | None = None
        self._reverb: Reverb | None = None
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

    @property
    def reverb(self) -> Reverb | None:
        """Added to its sounds, and to those of the buses under it that have none. A `ReverbZone` replaces it."""
        return self._reverb

    @reverb.setter
    def reverb(self, value: Reverb | None) -> None:
        if value is not None:
            check.instance(value, "Bus.reverb", Reverb)
            self._claim_reverb()
        self._reverb = value
        self._changed()

    def _changed(self) -> None:
        self._buses.flatten()

    def _claim_reverb(self) -> None:
        claimed = self._buses.reverberant
        if self not in claimed and len(claimed) == MAX_REVERBS:
            raise ArgumentError(
                f"The bus {self._name!r} cannot have a reverb, since {MAX_REVERBS} buses have had one, which is the "
                "most. Put it under one of those."
            )
        claimed.add(self)

    def _feeds(self, other: "Bus") -> bool:
        return self is other or (self._parent is not None and self._parent._feeds(other))


class Buses:
    """The tree of buses, flattened into arrays that a sound's bus index looks up."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.by_name: dict[str, Bus] = {}
        self.reverberant: set[Bus] = set()
        self._zones: list[tuple[str, Reverb | None, float]] = []
        self._changed = changed
        master = self.add("master", None)
        self.add("music", master)
        self.add("effects", master)

    def add(self, name: str, parent: Bus | None) -> Bus:
        if check.text(name, "A bus's name") in self.by_name:
            raise ArgumentError(f"There is already a bus named {name!r}. Get it with bus({name!r}).")
        bus = self.by_name[name] = Bus(name, parent, len(self.by_name), self)
        self.flatten()
        return bus

    def find(self, name: str) -> Bus:
        if check.text(name, "A bus's name") not in self.by_name:
            raise NotFoundError(
                f"There is no bus named {name!r}. Make it first with app[Audio].add_bus({name!r})."
                + suggest(name, self.by_name)
            )
        return self.by_name[name]

    def set_zones(self, zones: list[tuple[str, Reverb | None, float]]) -> None:
        """The bus, reverb and weight of each zone that the listener is in, with the one that wins last."""
        if zones != self._zones:
            self._zones = zones
            self.flatten()

    def flatten(self) -> None:
        self.gains = np.ones(len(self.by_name))
        self.paused = np.zeros(len(self.by_name), np.bool_)
        self.routes: list[Route] = []
        self.reverbs: dict[int, Reverb] = {}
        for index, bus in enumerate(self.by_name.values()):  # Parents come first.
            above = (bus.parent or bus)._index
            self.gains[index] = 0 if bus.muted else bus.volume * self.gains[above]
            self.paused[index] = bus.paused or self.paused[above]
            self.routes.append(self._route(bus, self.routes[above] if bus.parent else DRY))
        self._changed()

    def _route(self, bus: Bus, above: Route) -> Route:
        zones = [(reverb, weight) for name, reverb, weight in self._zones if name == bus.name]
        cutoff = min(filter(None, (bus.low_pass, above.cutoff)), default=None)
        if not (zones or bus.reverb):
            return Route(cutoff, above.reverb_bus)
        reverb = bus.reverb or (None if above.reverb_bus is None else self.reverbs[above.reverb_bus])
        for over, weight in zones:
            reverb = blend(reverb, over, weight)
        if reverb is None:
            return Route(cutoff, None)
        self.reverbs[bus._index] = reverb
        return Route(cutoff, bus._index)
