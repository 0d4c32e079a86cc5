"""Clips as changes to a pose, for additive layers."""

from collections.abc import Mapping

import numpy as np

from ancon import AnyArray, Floats
from ancon_models._animation.clip import Clip, Track
from ancon_models._animation.curves import Curves
from ancon_models._animation.quaternions import conjugate, multiply, unit
from ancon_models._animation.rig import Rig, fits
from ancon_models._model import ModelNode


def difference(clip: Clip, reference: Clip | None, nodes: Mapping[str, ModelNode]) -> Clip:
    """A clip that differs from the rest pose as `clip` differs from the first pose of `reference`, or else from its
    own.

    It is baked, masked and faded like any other. A clip that is a single pose cannot be its own reference.
    """
    if reference is None and not clip.length_seconds:
        return clip
    starts = {(track.node, track.channel): track for track in (reference or clip).tracks if fits(track, nodes)}
    tracks = []
    for track in clip.tracks:
        if fits(track, nodes) and (start := starts.get((track.node, track.channel))):
            node, zero = nodes[track.node], Curves([start]).at(np.zeros(1))[0, 0]
            rest = np.array(tuple(node.blend_weights if track.channel == "weights" else getattr(node, track.channel)))
            tracks.append(track._sibling(track.node, track.channel, _rebased(track, zero, rest).astype(np.float32)))
        else:
            tracks.append(track)
    return Clip(clip.name, tracks, length_seconds=clip.length_seconds)


def _rebased(track: Track, zero: AnyArray, rest: AnyArray) -> AnyArray:
    values = track._values.astype(np.float64)
    if track.channel == "rotation":  # A product is linear, so it serves for a cubic track's slopes too.
        return multiply(multiply(rest[:, None], conjugate(unit(zero[:, None]))), values.T).T
    values[slice(1, None, 3) if track.interpolation == "cubic" else slice(None)] += rest - zero
    return values


def add_changes(rig: Rig, poses: Floats, changed: Floats) -> Floats:
    """Apply to each of `poses` the difference between that row of `changed` and the rest pose. Bones rotate in their
    own spaces.
    """
    count, turns, rest = len(poses), rig.spans["rotation"].stop, rig.rest[None, : rig.width]
    own, undo, change = (rig.rotations(each).transpose(1, 0, 2) for each in (poses, rest.repeat(count, 0), changed))
    turned = multiply(own.reshape(4, -1), multiply(conjugate(undo.reshape(4, -1)), change.reshape(4, -1)))
    own[:] = turned.reshape(own.shape)
    poses[:, turns:] += changed[:, turns:] - rest[:, turns:]
    return poses
