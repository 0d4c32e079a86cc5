"""Arithmetic on many bodies' poses, each a position and then a rotation as w, x, y, z."""

import numpy as np

from ancon import AnyArray, Floats, Rows, kernel


@kernel.twin
def store_motion(
    poses: Floats, moving: AnyArray, slots: Rows, positions: Floats, rotations: Floats, farthest: float
) -> AnyArray:
    """Store new poses for `slots` and mark them as moving, except those that blew up. Returns which are valid."""
    moved = np.concatenate((positions, rotations), axis=1)
    sound: AnyArray = np.ones(len(slots), np.bool_)
    if not np.abs(moved).max(initial=0) <= farthest:
        sound = np.logical_and.reduce(np.abs(moved) <= farthest, axis=1)
        slots, moved = slots[sound], moved[sound]
    poses[slots], moving[slots] = moved, True
    return sound


@kernel.twin
def interpolate_poses(starts: Floats, ends: Floats, slots: Rows, alpha: float) -> Floats:
    start, end = starts.take(slots, 0), ends.take(slots, 0)
    start[np.einsum("ij,ij->i", start[:, 3:], end[:, 3:]) < 0, 3:] *= -1  # Turn the short way round.
    poses: Floats = start + (end - start) * np.float32(alpha)
    poses[:, 3:] /= np.sqrt(np.einsum("ij,ij->i", poses[:, 3:], poses[:, 3:]))[:, None]
    return poses
