"""New particles, for any number of systems at once."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows, kernel
from ancon_scene._particles import cloud, shapes

# The random values that follow those of the shape.
_SPEED, _LIFETIME, _SIZE, _TURN, _SPIN = range(shapes.VALUES, shapes.VALUES + 5)
VALUES = _SPIN + 1
UNMOVED = np.array([np.eye(3, 4)] * 2, np.float32)  # The frames of a system in local space.
Pair = tuple[float, float]


class Distribution(NamedTuple):
    """How a system turns random numbers into particles: a `Shape`, extended by its own ranges."""

    ranges: AnyArray  # (2, VALUES)
    runs: Rows  # (VALUES,)
    draws: int

    @classmethod
    def of(cls, shape: shapes.Shape, speed: Pair, lifetime: Pair, size: Pair, spin: Pair) -> "Distribution":
        pairs = speed, lifetime, size, (0, math.tau * any(spin)), (math.radians(spin[0]), math.radians(spin[1]))
        draws = shape.draws + (5 if any(spin) else 3)
        runs = (*shape.runs, *range(shape.draws, draws), 0, 0)[:VALUES]
        ranges = *shape.ranges, *((least, most - least) for least, most in pairs)
        return cls(np.array(tuple(zip(*ranges, strict=True)), float), np.array(runs), draws)


class Request(NamedTuple):
    """Particles that one system has asked for, with all that decides them. They are made later, in bulk."""

    total: int
    distribution: Distribution
    random: AnyArray
    frames: Floats  # (2, 3, 4): from the emitter's space to the system's, for places and for directions.
    sampled: tuple[Floats, Floats] | None  # What a function of the user's gave.
    timing: Sequence[float] = (0, math.inf, 0, 0, 0, 0)  # As in `Births`. A burst's particles have no initial age.


class Births(NamedTuple):
    """Groups of new particles, with an entry for each group in all but the last two."""

    systems: Rows
    counts: Rows
    ranges: AnyArray
    runs: Rows
    frames: Floats
    # (n, 6): the leftover fraction of a particle, the rate, dt, and the vector to the emitter's last position.
    timing: AnyArray
    starts: Rows  # Where its part of `random` begins.
    random: AnyArray
    sampled: Sequence[tuple[int, tuple[Floats, Floats]]] = ()  # By the number of its first particle.

    @classmethod
    def of(cls, systems: Sequence[int], requests: Sequence[Request]) -> "Births":
        counts, distributions, random, frames, sampled, timing = zip(*requests, strict=True)
        ranges, runs, _ = zip(*distributions, strict=True)
        firsts, starts = np.cumsum([(0, *counts), (0, *map(len, random))], 1)[:, :-1]
        own = [(first, given) for first, given in zip(firsts.tolist(), sampled, strict=True) if given]
        columns = map(np.array, (systems, counts, ranges, runs, frames, timing))
        return cls._make((*columns, starts, np.concatenate(random), own))

    def make(self, forces: AnyArray | None) -> tuple[Floats, Rows]:
        """The fields of the particles, and the system of each. `forces` is (n, 4) by system, or None for none."""
        total = int(self.counts.sum())
        fields = self._new_fields(forces, total) if self.sampled else make_particles(*self[:-1], forces, total)
        return fields, self.systems if len(self.counts) == 1 else self.systems.repeat(self.counts)

    def _new_fields(self, forces: AnyArray | None, total: int) -> Floats:
        counts, numbers = self.counts, np.arange(total)  # Each one's place in its group.
        if len(counts) == total:
            each, numbers = self, np.zeros(total, np.intp)
        elif len(counts) == 1:
            each = self  # It broadcasts.
        else:
            each = self._replace(**{name: getattr(self, name).repeat(counts, 0) for name in self._fields[:-2]})
            numbers -= (counts.cumsum() - counts).repeat(counts)
        fields = each._at_birth(numbers)
        each._age(fields, numbers, forces)
        return fields

    def _at_birth(self, numbers: Rows) -> Floats:
        offsets = shapes.offsets(self.runs, self.counts[:, None], numbers)
        offsets += self.starts[:, None]
        values = self.random.take(offsets)
        values *= self.ranges[:, 1]
        values += self.ranges[:, 0]
        local = np.ones((len(values), 2, 4), np.float32)
        places, ways = local[:, 0, :3], local[:, 1, :3]
        shapes.place(values, places, ways)
        for first, (own_places, own_ways) in self.sampled:
            places[first : first + len(own_places)], ways[first : first + len(own_ways)] = own_places, own_ways
        ways *= values[:, _SPEED, None]
        fields = np.empty((cloud.FIELDS, len(values)), np.float32)
        if len(self.frames) == 1:
            fields[cloud.POSITION], fields[cloud.VELOCITY] = self.frames[0] @ local.transpose(1, 2, 0)
        else:
            fields[cloud.POSITION], fields[cloud.VELOCITY] = (self.frames @ local[..., None]).transpose(3, 1, 2, 0)[0]
        fields[cloud.SIZE], fields[cloud.AGE], fields[cloud.PACE] = values[:, _SIZE], 0, 1 / values[:, _LIFETIME]
        fields[cloud.TURN], fields[cloud.SPIN] = values[:, _TURN], values[:, _SPIN]
        return fields

    def _age(self, fields: Floats, numbers: Rows, forces: AnyArray | None) -> None:
        """Age new particles. Each is born at its own moment in the frame, where the entity was then, so a stream has no
        clumps.
        """
        timing = self.timing.T
        ages = (numbers + timing[0]) / timing[1]
        if not np.count_nonzero(ages):
            return
        if np.count_nonzero(timing[3:]):
            fields[cloud.POSITION] += timing[3:] * np.minimum(ages / np.maximum(timing[2], 1e-30), 1)
        if forces is None:
            cloud.drift(fields, ages)
        else:
            cloud.accelerate(fields, ages, cloud.response(forces.take(self.systems, 0).T, ages))


@kernel.twin
def make_particles(*arguments: Any) -> Floats:
    """For built-in emitters. It takes the arrays of `Births`, then the forces and the sum of the counts."""
    return Births(*arguments[:-2])._new_fields(*arguments[-2:])
