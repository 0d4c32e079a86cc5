"""A simulated bad link, for tests."""

import random
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Any

from ancon import check

_REORDER_DELAY = 0.05  # Seconds for which a reordered packet is held: longer than the gap between two updates.
_MAX_HELD = 16_384


@dataclass(frozen=True, kw_only=True)
class LinkSimulator:
    """Assign one to `Network.link`. It acts on all that the app sends and receives, on the game's own clock."""

    delay: float = 0.0
    """Seconds in each direction, so a round trip takes twice as long."""
    jitter: float = 0.0
    """Up to this many more seconds for each packet, at random."""
    loss: float = 0.0
    """The fraction of packets that never arrive, 0 to 1."""
    reorder: float = 0.0
    """The share that are held for 50 ms more, so that later ones overtake them."""
    seed: int = 0
    """Seeds its choices."""

    def __post_init__(self) -> None:
        for name, most in (("delay", 60), ("jitter", 60), ("loss", 1), ("reorder", 1)):
            check.number(getattr(self, name), f"LinkSimulator.{name}", least=0, most=most)
        check.integer(self.seed, "LinkSimulator.seed")


class DelayLine:
    """The packets that are on their way in one direction."""

    def __init__(self, direction: str) -> None:
        self.held: list[tuple[float, int, bytes, Any]] = []
        self._direction, self._order = direction, count()
        self._seed: int | None = None
        self._random = random.Random()

    def put(self, link: LinkSimulator, now: float, data: bytes, address: Any) -> None:
        if link.seed != self._seed:
            self._seed = link.seed
            self._random.seed(f"{link.seed} {self._direction}")
        draw = self._random.random
        if draw() >= link.loss and len(self.held) < _MAX_HELD:
            due = now + link.delay + link.jitter * draw() + _REORDER_DELAY * (draw() < link.reorder)
            heappush(self.held, (due, next(self._order), data, address))

    def take(self, now: float) -> list[tuple[bytes, Any]]:
        due = []
        while self.held and self.held[0][0] <= now + 1e-9:
            due.append(heappop(self.held)[2:])
        return due
