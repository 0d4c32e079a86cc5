"""Arithmetic on poses: rows of floats that start with the rotations of some nodes, every w, then every x, and so on."""

import numpy as np

from ancon import Floats, Rows, kernel


@kernel.twin
def sample_pieces(table: Floats, pieces: Rows, factors: Floats) -> Floats:
    """`table` is (pieces, 2, width): the pose at the start of each, and its change."""
    return _sampled(table, pieces, factors)


@kernel.twin
def add_pieces(
    poses: Floats,
    characters: Rows | None,
    table: Floats,
    pieces: Rows,
    factors: Floats,
    masks: Floats | None,
    nodes: int,
) -> None:
    """Add sampled pieces to poses. No character may appear twice."""
    below, samples = poses if characters is None else poses.take(characters, 0), _sampled(table, pieces, factors)
    if masks is not None:
        samples *= masks
    align(samples, below, nodes)
    below += samples
    if characters is not None:
        poses[characters] = below


@kernel.twin
def unit_rotations(poses: Floats, nodes: int) -> Floats:
    """(poses, nodes, 4)."""
    rotations, units = _rotations(poses, nodes), np.empty((len(poses), nodes, 4), np.float32)
    np.divide(rotations, np.sqrt(np.einsum("pcn,pcn->pn", rotations, rotations))[:, None], out=units.transpose(0, 2, 1))
    return units


def align(poses: Floats, references: Floats, nodes: int) -> None:
    """Negate the quaternions of `poses` that are in the opposite hemisphere from their references."""
    rotations = _rotations(poses, nodes)
    if np.count_nonzero(opposed := np.einsum("pcn,pcn->pn", rotations, _rotations(references, nodes)) < 0):
        rotations *= (1 - np.float32(2) * opposed)[:, None]


def _sampled(table: Floats, pieces: Rows, factors: Floats) -> Floats:
    poses: Floats = (factors @ table.take(pieces, 0))[:, 0]
    return poses


def _rotations(poses: Floats, nodes: int) -> Floats:
    return poses[:, : 4 * nodes].reshape(len(poses), 4, nodes)
