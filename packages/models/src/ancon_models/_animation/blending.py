"""Many characters' clips and layers, mixed into one pose each."""

from typing import NamedTuple

import numpy as np

from ancon import Floats, Rows
from ancon_models._animation.additive import add_changes
from ancon_models._animation.rig import Rig

_NOTHING = 1e-6  # The rounding error that weights which sum to 1 may leave.


class Run(NamedTuple):
    """The nth clip of each character on a layer. No character appears twice in a run."""

    samples: slice
    """Its place in the arrays that `blend` is given."""
    characters: Rows | slice
    """Its index among the runs of its layer."""
    masks: Rows


class Layer(NamedTuple):
    number: int
    """Twice its index, and 1 more if it is additive."""
    characters: Rows | slice
    """The characters with a clip on it; a slice if that is all of them."""
    runs: list[Run]


def blend(rig: Rig, count: int, layers: list[Layer], pieces: Rows, factors: Floats) -> Floats:
    """A pose for each of `count` characters. `pieces` and `factors` are what `Rig.locate` gave.

    Any weight that a layer's clips leave unused goes to the layer below, and at the bottom to the rest pose.
    """
    poses = None
    for layer in layers:
        if not layer.number:
            mixed = _base(rig, layer.runs, pieces, factors)
        else:
            poses = _resting(rig, count) if poses is None else poses
            below = poses[layer.characters]
            if layer.number % 2:
                mixed = add_changes(rig, below, _overlay(rig, _resting(rig, len(below)), layer.runs, pieces, factors))
            else:
                mixed = _overlay(rig, below, layer.runs, pieces, factors)
        if isinstance(layer.characters, slice):
            poses = mixed
        else:
            poses = _resting(rig, count) if poses is None else poses
            poses[layer.characters] = mixed
    return _resting(rig, count) if poses is None else poses


def _resting(rig: Rig, count: int) -> Floats:
    return rig.rest[None, : rig.width].repeat(count, 0)


def _base(rig: Rig, runs: list[Run], pieces: Rows, factors: Floats) -> Floats:
    first, *others = runs
    left = 1 - factors[first.samples, 0, 0]
    for run in others:
        left[run.characters] -= factors[run.samples, 0, 0]
    if np.count_nonzero(partial := left > _NOTHING):
        poses, others = (left * partial)[:, None] * rig.rest[: rig.width], runs
    else:
        poses = rig.sample(pieces[first.samples], factors[first.samples])
    for run in others:
        rig.add(poses, run.characters, pieces[run.samples], factors[run.samples])
    return poses


def _overlay(rig: Rig, poses: Floats, runs: list[Run], pieces: Rows, factors: Floats) -> Floats:
    masks = [rig.masks.take(run.masks, 0) for run in runs]
    left = masks[0] * -factors[runs[0].samples, 0, :1]
    left += 1
    for run, mask in zip(runs[1:], masks[1:], strict=True):
        left[run.characters] -= mask * factors[run.samples, 0, :1]
    rotations = rig.rotations(poses)
    rotations /= rig.norms(rotations)
    poses *= left
    for run, mask in zip(runs, masks, strict=True):
        rig.add(poses, run.characters, pieces[run.samples], factors[run.samples], mask)
    return poses
