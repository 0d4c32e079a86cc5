"""The joints of many articulations as flat arrays."""

from collections.abc import Callable, Iterable
from itertools import chain, compress
from operator import is_, methodcaller
from typing import Any, Self

import numpy as np

from ancon import AnyArray, App, ArrayLike, Rows, check
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import LARGEST
from ancon_physics.articulation._tree import Articulation, place_links

_RIGID = 1e9  # The damping of a motor that reaches its speed at once, if its force allows.
_positions, _velocities = map(methodcaller, ("generalized_position", "generalized_velocity"))


class ArticulationBatch:
    """Arrays are float64, with an item for each joint that moves, one articulation after another."""

    __slots__ = ("_articulations", "_motors", "_places", "_sent", "_simulation", "_size", "_version", "_views")

    def __init__(self, app: App, articulations: Iterable[Articulation]) -> None:
        self._simulation, self._articulations = app[Simulation], tuple(articulations)
        places, self._size = list[int](), 0
        for one in self._articulations:
            places += range(self._size + one._first, self._size + one._first + len(one._moving))
            self._size += one._first + len(one._moving)
        self._places: Rows = np.array(places, np.intp)  # Among all coordinates, which include those of free roots.
        self._version = -1
        self._views: list[Any] = []
        self._motors: list[tuple[Any, int, Any]] = []
        self._sent = np.full((2, len(places)), np.nan)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def positions(self) -> AnyArray:
        """Radians or metres. Assigning teleports the links."""
        return self._read(_positions).take(self._places)

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        wanted = self._checked(values, "positions")
        self._simulation.pull()
        changes = np.zeros(self._size)
        for change in (-self.positions, wanted):  # By way of 0, so that no rounding is carried over.
            changes[self._places] = change
            for view, part in self._split(changes):
                view.apply_displacements(part)
        for one, (_, part) in zip(self._articulations, self._split(changes), strict=True):
            one._detached._positions = part  # The positions that it restarts from if it blows up.
        if joined := [one for one in self._articulations if one._joined]:
            place_links(self._simulation, joined)

    @property
    def velocities(self) -> AnyArray:
        """Radians or metres a second."""
        return self._read(_velocities).take(self._places)

    @velocities.setter
    def velocities(self, values: ArrayLike) -> None:
        whole = self._read(_velocities)
        whole[self._places] = self._checked(values, "velocities")
        for view, part in self._split(whole):
            view.set_generalized_velocity(part)

    def stop_runaways(self, max_speed: float) -> list[Articulation]:
        """Stop the articulations that have a joint faster than this, where their joints were last put. Returns them."""
        parts = zip(self._articulations, self._split(self._read(_velocities)), strict=True)
        lost = [one for one, (_, rates) in parts if one._joined and not all(abs(rate) <= max_speed for rate in rates)]
        for one in lost:
            one._restart()
        return lost

    def drive(self, speeds: AnyArray, forces: AnyArray) -> None:
        """From now on, each motor aims for its speed with no more than its force. Drive each from one batch."""
        self._current()
        motors, (sent_speeds, sent_forces) = self._motors, self._sent
        changed = (speeds != sent_speeds).tolist()
        for (view, link, axis), speed in compress(zip(motors, speeds.tolist(), strict=True), changed):
            view.set_link_motor(link, axis, 0.0, speed, 0.0, _RIGID)
        for at in (forces != sent_forces).nonzero()[0].tolist():
            view, link, axis = motors[at]
            view.set_link_motor_max_force(link, axis, forces.item(at))
        sent_speeds[:], sent_forces[:] = speeds, forces

    def _current(self) -> list[Any]:
        simulation = self._simulation
        simulation.app.refuse_if_other_thread()
        if self._version != simulation.version or simulation.space().removals:
            views = [one._multibody() for one in self._articulations]
            if len(views) != len(self._views) or not all(map(is_, views, self._views)):
                pairs = zip(views, self._articulations, strict=True)
                self._views, self._motors = views, [(view, *motor) for view, one in pairs for motor in one._moving]
                self._sent.fill(np.nan)
            self._version = simulation.version
        return self._views

    def _read(self, read: Callable[[Any], list[float]]) -> AnyArray:
        return np.fromiter(chain.from_iterable(map(read, self._current())), np.float64, self._size)

    def _split(self, whole: AnyArray) -> Iterable[tuple[Any, list[float]]]:
        numbers, start = whole.tolist(), 0
        for view, one in zip(self._views, self._articulations, strict=True):
            end = start + one._first + len(one._moving)
            yield view, numbers[start:end]
            start = end

    def _checked(self, values: ArrayLike, what: str) -> AnyArray:
        return check.array(values, what, (len(self._places),), np.float64).clip(-LARGEST, LARGEST)
