"""Colours and sizes that change over a particle's life or along a line."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ancon import AnyArray, ArgumentError, Floats, Rows
from ancon_scene._color import to_linear

STEPS = 32  # In the shaders' curves.


def several(convert: Callable[..., Any], span: str = "from birth to death") -> Callable[..., tuple[Any, ...]]:
    def each(values: object, what: str, **limits: float) -> tuple[Any, ...]:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise ArgumentError(f"{what} must be a list of one or more, {span}, not {values!r}.")
        return tuple(convert(value, f"Each of {what}", **limits) for value in values)

    return each


@lru_cache(maxsize=256)
def curves(sizes: tuple[float, ...], colors: tuple[tuple[float, ...], ...]) -> Floats:
    """(STEPS, 6): the linear colour, the size, and the next step's size."""
    steps, factors = np.zeros((STEPS, 6), np.float32), _resampled(np.array([sizes]).T)[:, 0]
    steps[:, :4], steps[:, 4], steps[:-1, 5] = to_linear(_resampled(np.array(colors))), factors, factors[1:]
    return steps


def _resampled(points: AnyArray) -> AnyArray:
    """From evenly spaced points, (n, parts), to the shader's steps."""
    below, above, share = _neighbours(len(points))
    first = points.take(below, 0)
    result: AnyArray = first + (points.take(above, 0) - first) * share
    return result


@lru_cache(maxsize=16)
def _neighbours(points: int) -> tuple[Rows, Rows, AnyArray]:
    steps = np.linspace(0, points - 1, STEPS)
    return np.floor(steps).astype(np.intp), np.ceil(steps).astype(np.intp), steps[:, None] % 1
