"""Living particles, and how they move."""

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, Rows, column, kernel

SIZE, POSITION, AGE, TURN = 0, slice(1, 4), 4, 5  # Age runs from 0 to 1, by `PACE` a second.
VELOCITY, PACE, SPIN = slice(6, 9), 9, 10
FIELDS = 11
DRAWN = 6  # The shader reads the fields up to here.
LARGE = 8192  # From this many particles, looking up each one's system costs more than a pass and a draw of their own.
_CHANGING, _RATES = slice(1, 6), slice(6, 11)
_MIN_DRAG = 1e-6  # Below this, dividing by it would lose more than ignoring it does.


class ParticlePool(ColumnStore[None]):
    """The particles of many systems, or of the one in the row `only`. They are in no particular order."""

    values: Floats = column(np.float32, FIELDS, fill=None, order="F")
    systems: Rows = column(np.intp, fill=None)  # Each one's row in the table of systems.

    def __init__(self, only: int | None = None) -> None:
        super().__init__()
        self.only = only

    @property
    def fields(self) -> Floats:
        """(FIELDS, count), so that every operand is contiguous."""
        return self.values.T[:, : self.count]

    def add(self, fields: Floats, systems: Rows | int) -> None:
        start, end = self.count, self.count + fields.shape[1]
        self.reserve(end)
        self.values.T[:, start:end], self.systems[start:end], self.count = fields, systems, end

    def remove(self, gone: AnyArray) -> Rows:
        """Remove the particles in the mask `gone`, by swapping the last ones into their places. Returns the system of
        each.
        """
        places = gone.nonzero()[0]
        systems = self.systems.take(places)
        if len(places):
            left = self.count = self.count - len(places)
            last = (~gone[left:]).nonzero()[0] + left
            holes, fields = places[: len(last)], self.values.T
            fields[:, holes], self.systems[holes] = fields.take(last, 1), self.systems.take(last)
        return systems


@kernel.twin
def advance_particles(
    fields: Floats, count: int, systems: Rows | None, forces: AnyArray | None, seconds: float
) -> None:
    """Move the first `count`. `forces` is (n, 4) by system, or None; with no `systems`, its one row serves all."""
    if forces is None:
        drift(fields[:, :count], seconds)
    else:
        responses = response(forces.T, seconds)
        accelerate(fields[:, :count], seconds, responses if systems is None else responses.take(systems[:count], 1))


def drift(fields: Floats, seconds: float | AnyArray) -> None:
    """Advance particles on which no force acts."""
    fields[_CHANGING] += fields[_RATES] * seconds


def response(forces: AnyArray, seconds: float | AnyArray) -> Floats:
    """What gravity and drag, (4, n), do in `seconds`: (8, n), for `accelerate`.

    It is the exact solution, so that paths are the same at any frame rate.
    """
    gravity, drag = forces[:3], forces[3]
    dragged = drag > _MIN_DRAG
    divisor = np.where(dragged, drag, 1)
    coast = np.where(dragged, np.expm1(divisor * -seconds) / -divisor, seconds)
    fall = np.where(dragged, (seconds - coast) / divisor, coast * coast / 2)
    result = np.empty((8, len(coast)), np.float32)
    result[0], result[1], result[2:5], result[5:] = coast, 1 - drag * coast, gravity * fall, gravity * coast
    return result


def accelerate(fields: Floats, seconds: float | AnyArray, responses: Floats) -> None:
    """Advance particles by a `response` for each, or one for all."""
    position, velocity = fields[POSITION], fields[VELOCITY]
    position += velocity * responses[0]
    position += responses[2:5]
    velocity *= responses[1]
    velocity += responses[5:]
    fields[AGE : TURN + 1] += fields[PACE : SPIN + 1] * seconds
