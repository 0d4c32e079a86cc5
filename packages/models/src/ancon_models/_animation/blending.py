"""Several sampled poses as one."""

from itertools import pairwise

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_models._animation.rig import Rig

_WHOLE = 1 - 1e-6


def blend(rig: Rig, count: int, samples: Floats, owners: Rows, layers: Rows, weights: AnyArray, masks: Rows) -> Floats:
    """A pose for each of `count` characters, from samples that are sorted by layer and then by owner.

    What a layer's weights leave over goes to the layer below, and at the bottom to the rest pose.
    """
    if len(layers) and not layers[-1]:
        if len(samples) == count and (weights == 1).all():
            return samples  # Each plays one clip.
        if np.bincount(owners, weights, count).min() > _WHOLE:
            first, *others = _turns(owners)  # Each has clips for all of its weight, so the rest pose has no part.
            shares = weights.astype(np.float32)[:, None]
            poses = samples.take(first, 0)
            poses *= shares[first]
            return _add(rig, poses, samples, owners, shares, others)
    poses = np.tile(rig.rest, (count, 1))
    edges = [0, *(np.flatnonzero(np.diff(layers)) + 1).tolist(), len(layers)] if len(layers) else []
    for start, end in pairwise(edges):
        shares, turns = weights[start:end, None].astype(np.float32), _turns(owners[start:end])
        if layers[start]:
            shares = shares * rig.masks[masks[start:end]]
            _normalise(rig, poses)
        left = np.ones((count, shares.shape[1]), np.float32)
        for turn in turns:
            left[owners[start:end][turn]] -= shares[turn]
        poses = _add(rig, poses * np.maximum(left, 0), samples[start:end], owners[start:end], shares, turns)
    return poses


def _turns(owners: Rows) -> list[Rows]:
    """Each character's first sample, then each one's second, and so on, so that no turn writes a row twice."""
    ranks = np.arange(len(owners)) - owners.searchsorted(owners)
    return [(ranks == rank).nonzero()[0] for rank in range(ranks.max() + 1)]


def _add(rig: Rig, poses: Floats, samples: Floats, owners: Rows, shares: Floats, turns: list[Rows]) -> Floats:
    for turn in turns:
        rows = slice(None) if len(turn) == len(poses) else owners[turn]
        added = samples.take(turn, 0)
        rig.align(added, poses[rows])
        added *= shares[turn]
        poses[rows] += added
    return poses


def _normalise(rig: Rig, poses: Floats) -> None:
    turns = rig.rotations(poses)
    turns /= np.sqrt(np.einsum("pcn,pcn->pn", turns, turns))[:, None]


def split(rig: Rig, poses: Floats) -> tuple[Floats, Floats, Floats]:
    """The positions, unit rotations and scales in `poses`, each (poses, nodes, width)."""
    _normalise(rig, poses)
    positions, scales = (
        poses[:, rig.spans[channel]].reshape(len(poses), len(rig.driven[channel]), 3)
        for channel in ("position", "scale")
    )
    return positions, rig.rotations(poses).transpose(0, 2, 1), scales
