"""The forces that wait for the next step."""

from itertools import repeat

from ancon import ZERO, Floats, Phase, Rows, vec3
from ancon_physics.solver import Solver

EACH_FRAME = (Phase.UPDATE, Phase.LATE_UPDATE)  # A push in these lasts the frame's time, and not a fixed step's.


class Forces:
    """A force and a torque for each slot. A batch's forces stay an array for as long as nothing else pushes."""

    __slots__ = ("_batch", "_each")

    def __init__(self) -> None:
        self._each: dict[int, tuple[vec3, vec3]] = {}
        self._batch: tuple[Rows, Floats] | None = None

    def copy(self) -> "Forces":
        twin = Forces()
        twin._each, twin._batch = self._each.copy(), self._batch
        return twin

    def each(self) -> dict[int, tuple[vec3, vec3]]:
        """By slot, to read or change."""
        if self._batch is not None:
            (slots, forces), self._batch = self._batch, None
            self._each.update(zip(slots.tolist(), zip(map(vec3, *forces.T.tolist()), repeat(ZERO)), strict=True))
        return self._each

    def add(self, slot: int, force: vec3, torque: vec3) -> None:
        before = self.each().get(slot)
        self._each[slot] = (force, torque) if before is None else (before[0] + force, before[1] + torque)

    def add_many(self, slots: Rows, forces: Floats) -> None:
        """No slot may come twice, and neither array may change afterwards."""
        if self._batch is None and not self._each:
            self._batch = slots, forces
            return
        for slot, force in zip(slots.tolist(), map(vec3, *forces.T.tolist()), strict=True):
            self.add(slot, force, ZERO)

    def send(self, solver: Solver) -> None:
        if self._batch is not None:
            solver.set_forces(*self._batch)
            self._batch = None
        for slot, (force, torque) in self._each.items():
            solver.set_force(slot, force, torque)
        self._each.clear()
