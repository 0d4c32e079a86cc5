"""The living particles of one system."""

import math

import numpy as np

from ancon import AnyArray, Floats, vec3

POSITION, VELOCITY = slice(0, 3), slice(3, 6)
AGE, PACE, SIZE, TURN, SPIN = range(6, 11)  # Age runs from 0 to 1, by `PACE` a second.
FIELDS = 11


class Cloud:
    """A row per field, so that every operand is contiguous. The order of particles means nothing."""

    def __init__(self) -> None:
        self._rows: Floats = np.zeros((FIELDS, 0), np.float32)
        self.count = 0

    @property
    def rows(self) -> Floats:
        return self._rows[:, : self.count]

    def add(self, born: Floats) -> None:
        end = self.count + born.shape[1]
        if end > self._rows.shape[1]:
            self._rows = np.concatenate(
                (self.rows, np.zeros((FIELDS, end + end // 4 - self.count), np.float32)), axis=1
            )
        self._rows[:, self.count : end], self.count = born, end

    def bury(self) -> None:
        """The last living particles fill the places of the dead."""
        dead = self.rows[AGE] >= 1
        left = self.count - int(np.count_nonzero(dead))
        if left < self.count:
            self._rows[:, np.flatnonzero(dead[:left])] = self._rows[:, left + np.flatnonzero(~dead[left:])]
            self.count = left


def advance(rows: Floats, seconds: float | AnyArray, gravity: vec3, drag: float) -> None:
    """By the exact solution, so that paths are the same at any frame rate."""
    pull = np.array(gravity, np.float32)[:, None]
    coast = -np.expm1(-drag * np.asarray(seconds, float)) / drag if drag > 1e-6 else np.asarray(seconds, float)
    fall = (seconds - coast) / drag if drag > 1e-6 else coast**2 / 2
    rows[POSITION] += rows[VELOCITY] * coast.astype(np.float32)
    if drag > 1e-6:
        rows[VELOCITY] *= (1 - drag * coast).astype(np.float32)
    if math.hypot(*gravity):
        rows[POSITION] += pull * np.asarray(fall, np.float32)
        rows[VELOCITY] += pull * coast.astype(np.float32)
    rows[AGE] += rows[PACE] * seconds
    rows[TURN] += rows[SPIN] * seconds
