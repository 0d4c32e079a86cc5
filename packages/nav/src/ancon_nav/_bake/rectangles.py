"""Merges cells into polygons."""

import numpy as np

from ancon import AnyArray
from ancon_nav._arrays import roots_of


def merge(x: AnyArray, z: AnyArray, west: AnyArray, north: AnyArray) -> tuple[AnyArray, AnyArray, AnyArray]:
    """Join cells into runs along X, and runs of the same extent along Z.

    `west` and `north` give the neighbour that a cell may join, or else itself. Returns the rectangles as
    (x0, z0, x1, z1), the first cell of each, and each cell's rectangle.
    """
    each, run = np.arange(len(x)), roots_of(west)
    length = np.bincount(run, minlength=len(x))  # Zero except at the start of a run.
    rectangle = roots_of(np.where(length.take(north) == length, north, each)).take(run)
    is_first = rectangle == each
    first = np.flatnonzero(is_first)
    owners = (np.cumsum(is_first) - 1).take(rectangle)
    x0, z0, width = x.take(first), z.take(first), length.take(first)
    return np.stack((x0, z0, x0 + width, z0 + np.bincount(owners) // width), axis=1), first, owners
