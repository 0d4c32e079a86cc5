"""What distance, direction and speed do to a sound. Each function takes n sounds at once."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from ancon import AnyArray, ArgumentError, check

Rolloff: TypeAlias = Literal["inverse", "linear", "none"]
ROLLOFFS: tuple[Rolloff, ...] = get_args(Rolloff)
SPEED_OF_SOUND = 343.0  # Metres per second.
_EDGE = 0.2  # The last part of a sound's range, over which it is faded so that it does not cut out.
_HEAD_RADIUS = 0.1  # Metres. Inside it a sound drifts to the centre, or rounding would throw it from ear to ear.


class Attenuation(NamedTuple):
    """A sound's spatial attenuation settings. The default is not spatial: the same everywhere."""

    spatial: bool = False
    min_distance: float = 1.0
    max_distance: float = 100.0
    rolloff: int = 0  # An index into ROLLOFFS.
    cone_inner: float = 360.0
    cone_outer: float = 360.0
    cone_volume: float = 0.0
    doppler: float = 1.0


def check_distances(least: object, most: object) -> tuple[float, float]:
    near, far = check.number(least, "min_distance", above=0), check.number(most, "max_distance", above=0)
    if near >= far:
        raise ArgumentError(
            f"min_distance is {near:g} and max_distance is {far:g}, but the first must be the smaller. "
            "To change both, first set the one that widens the range."
        )
    return near, far


def dot(a: AnyArray, b: AnyArray) -> AnyArray:
    product: AnyArray = np.einsum("...i,...i->...", a, b)
    return product


def distance_gain(reach: AnyArray, distance: AnyArray) -> AnyArray:
    """1 within `min_distance`, and 0 from `max_distance` on."""
    near, far = reach["min_distance"], reach["max_distance"]
    distance = np.minimum(np.maximum(distance, near), far)
    remaining = (far - distance) / (far - near)
    edge = np.minimum(remaining / _EDGE, 1)
    gain: AnyArray = np.choose(reach["rolloff"], (edge * near / distance, remaining, edge))
    return gain


def cone_gain(reach: AnyArray, forward: AnyArray, to_listener: AnyArray) -> AnyArray:
    """1 inside the inner cone, and `cone_volume` outside the outer one. `forward` may have any length."""
    length = np.sqrt(dot(forward, forward) * dot(to_listener, to_listener))
    cosine = np.divide(dot(forward, to_listener), length, out=np.ones_like(length), where=length > 0)
    # The angle of the narrowest cone that contains the listener.
    width = 2 * np.degrees(np.arccos(np.clip(cosine, -1, 1)))
    inner, outer = reach["cone_inner"], reach["cone_outer"]
    outside = np.clip((width - inner) / np.maximum(outer - inner, 1e-6), 0, 1)
    gain: AnyArray = 1 + outside * (reach["cone_volume"] - 1)
    return gain


def doppler_shift(reach: AnyArray, to_sound: AnyArray, velocity: AnyArray, listener_velocity: AnyArray) -> AnyArray:
    """The factor on pitch, from 1/3 to 3. `to_sound` holds unit vectors."""
    limit = SPEED_OF_SOUND / 2  # The true shift has no bound at the speed of sound.
    receding, chasing = (
        np.clip(dot(to_sound, moving) * reach["doppler"], -limit, limit) for moving in (velocity, listener_velocity)
    )
    shift: AnyArray = (SPEED_OF_SOUND + chasing) / (SPEED_OF_SOUND + receding)
    return shift


def bearing(offset: AnyArray, distance: AnyArray, axes: AnyArray) -> AnyArray:
    """Where each sound lies for a listener whose right, up and back are the columns of `axes`."""
    local: AnyArray = offset @ axes
    local[:, 2] -= np.maximum(_HEAD_RADIUS - distance, 0)
    return local
