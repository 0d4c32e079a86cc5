"""Several sampled poses as one."""

from itertools import pairwise

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_models._animation.rig import Rig


def blend(rig: Rig, count: int, samples: Floats, owners: Rows, layers: Rows, weights: AnyArray, masks: Rows) -> Floats:
    """A pose for each of `count` characters, from samples that are sorted by layer and then by owner.

    What a layer's weights leave over goes to the layer below, and at the bottom to the rest pose.
    """
    if len(samples) == count and not layers.any() and (weights == 1).all():
        return samples  # Each plays one clip.
    poses = np.tile(rig.rest, (count, 1))
    edges = [0, *(np.flatnonzero(np.diff(layers)) + 1).tolist(), len(layers)] if len(layers) else []
    for start, end in pairwise(edges):
        shares = weights[start:end, None].astype(np.float32)
        if layers[start]:
            shares = shares * rig.masks[masks[start:end]]
            _normalise(rig, poses)
        _lay_over(rig, poses, samples[start:end], owners[start:end], shares)
    return poses


def _lay_over(rig: Rig, poses: Floats, samples: Floats, owners: Rows, shares: Floats) -> None:
    # A turn takes each character's next sample, so that no row is written twice in one assignment.
    ranks = np.arange(len(owners)) - owners.searchsorted(owners)
    turns = [np.flatnonzero(ranks == rank) for rank in range(ranks.max() + 1)]
    left = np.ones((len(poses), shares.shape[1]), np.float32)
    for turn in turns:
        left[owners[turn]] -= shares[turn]
    poses *= np.maximum(left, 0)
    for turn in turns:
        so_far, added = poses.take(owners[turn], 0), samples.take(turn, 0)
        rig.align(added, so_far)
        added *= shares[turn]
        so_far += added
        poses[owners[turn]] = so_far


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
