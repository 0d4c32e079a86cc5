"""Two-bone IK: the rotations that take a limb's end to a point. Arrays are laid out as in `quaternions`, all in one
space.
"""

from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_models._animation.quaternions import TINY, about, between, cross, dot, length, multiply, rotate, unit

_STRAIGHT = 1e-3  # The sine of a bend that is only rounding, and says nothing of the joint's axis.


class TwoBoneSolution(NamedTuple):
    bend: AnyArray
    """The rotation of the lower bone about its joint."""
    swing: AnyArray
    """The rotation of the whole limb about its top, applied second."""
    end: AnyArray
    """Where the end arrives: at the target, or as near as it can."""


def reach(
    joints: tuple[AnyArray, AnyArray, AnyArray],
    target: AnyArray,
    hinge: AnyArray,
    pole: tuple[AnyArray, AnyArray] | None = None,
) -> TwoBoneSolution:
    """`hinge` is the axis to fold about if the limb is straight. `pole` is a point for its joint to face, and a weight.

    Without that, it folds in the plane that it is already bent in, and so keeps the look of its clip.
    """
    top, middle, end = joints
    upper, lower, wanted = middle - top, end - middle, target - top
    first, second, distance = length(upper), length(lower), length(wanted)
    both, axis = np.maximum(first * second, TINY), cross(upper, lower)
    sine = length(axis)
    axis /= np.maximum(sine, TINY)
    if np.count_nonzero(straight := sine < _STRAIGHT * both):
        along = unit(upper)
        axis = np.where(straight, unit(hinge - along * dot(hinge, along)), axis)
    # The law of cosines. Clamping it leaves the limb straight, or folded, where the target is out of reach.
    cosine = np.minimum(np.maximum((distance * distance - first * first - second * second) / (2 * both), -1), 1)
    bend = about(axis, np.arccos(cosine) - np.arctan2(sine, dot(upper, lower)))
    span = upper + rotate(bend, lower)
    reached = length(span)
    aim = span / np.maximum(reached, TINY)
    way = np.where(distance > TINY, wanted / np.maximum(distance, TINY), aim)
    swing = between(aim, way, axis)
    if pole is not None:
        faces, towards = cross(way, rotate(swing, axis)), pole[0] - top
        angle = np.arctan2(dot(cross(faces, towards), way), dot(faces, towards))
        swing = multiply(about(way, angle * pole[1]), swing)
    return TwoBoneSolution(bend, swing, top + way * reached)
