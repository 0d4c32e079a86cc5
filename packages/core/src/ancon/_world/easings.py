"""Easing curves, which map a tween's fraction of time to its fraction of distance, for scalars and for arrays."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

Easing: TypeAlias = Callable[[Any], Any]
# A ball that falls from 1 and bounces three times, each to a quarter of the height: each arc's middle and half width.
_BOUNCES = ((0, 1), (1.5, 0.5), (2.25, 0.25), (2.625, 0.125))


def _easings(cos: Easing, greatest: Easing, in_out: Callable[[Easing], Easing]) -> dict[str, Easing]:
    starts: dict[str, Easing] = {
        "quad": lambda t: t**2,
        "cubic": lambda t: t**3,
        "sine": lambda t: 1 - cos(t * math.pi / 2),
        "expo": lambda t: (1024**t - 1) / 1023,
        "back": lambda t: t**2 * (2.70158 * t - 1.70158),  # It overshoots backwards by a tenth.
        "elastic": lambda t: (1024**t - 1) / 1023 * cos((1 - t) * 2 * math.pi / 0.3),
        "bounce": lambda t: greatest([half**2 - ((1 - t) * 2.75 - middle) ** 2 for middle, half in _BOUNCES]),
    }
    curves: dict[str, Easing] = {"linear": lambda t: t}
    for name, start in starts.items():
        curves |= {f"in_{name}": start, f"out_{name}": _out(start), f"in_out_{name}": in_out(start)}
    return curves


def _out(start: Easing) -> Easing:
    return lambda t: 1 - start(1 - t)


def _in_out(start: Easing) -> Easing:
    return lambda t: start(2 * t) / 2 if t < 0.5 else 1 - start(2 - 2 * t) / 2


def _in_out_of_arrays(start: Easing) -> Easing:
    def curve(t: Any) -> Any:
        half = start(2 * np.minimum(t, 1 - t)) / 2
        return np.where(t < 0.5, half, 1 - half)

    return curve


EASINGS = _easings(math.cos, max, _in_out)
ARRAY_EASINGS = _easings(np.cos, partial(reduce, np.maximum), _in_out_of_arrays)
