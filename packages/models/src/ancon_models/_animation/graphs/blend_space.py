"""Clips laid out along one parameter, or over two."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from ancon import AnyArray, ArgumentError, Saveable, check
from ancon_models._lists import listed

MAX_CLIPS = 32  # A state machine's row has a cell for each.
_ROUNDING = 1e-9  # A weight below this counts as zero, so that a clip whose position is matched exactly plays alone.


class BlendSpace(Saveable):
    """Mixes clips by where one or two parameters lie among their places: `BlendSpace("speed", {"Idle": 0, "Run": 4})`.

    Args:
        parameters: The name of one parameter, or the names of two.
        clips: The place of each clip: a number, or for two parameters a pair.
    """

    __slots__ = ("_clips", "_intercepts", "_parameters", "_slopes")

    def __init__(self, parameters: str | Sequence[str], clips: Mapping[str, float | Sequence[float]]) -> None:
        names = (parameters,) if isinstance(parameters, str) else listed(parameters, "parameters of a blend space", str)
        if len(names) not in (1, 2):
            raise ArgumentError(f"A blend space has one parameter or two, not {names!r}.")
        check.instance(clips, "The clips of a blend space", Mapping)  # type: ignore[type-abstract]
        if not 0 < len(clips) <= MAX_CLIPS:
            raise ArgumentError(f"A blend space has from 1 to {MAX_CLIPS} clips, not {len(clips):,}.")
        self._parameters = names
        self._clips = {check.text(clip, "A clip's name"): self._place(clip, place) for clip, place in clips.items()}
        places = np.array(list(self._clips.values())).reshape(len(clips), -1)
        # Gradient band interpolation: a clip's influence falls from 1 at its position to 0 at each other clip's, and
        # the least of those values counts. That needs no triangulation, is continuous, and along one axis is plain
        # interpolation between neighbours.
        apart = places[:, None] - places  # (others, clips, axes)
        squares = (apart * apart).sum(axis=2) + np.eye(len(places))
        for first, second in np.argwhere(squares < _ROUNDING**2)[:1].tolist():
            one, other = list(clips)[first], list(clips)[second]
            raise ArgumentError(f"{one!r} and {other!r} are both at {clips[one]!r} in a blend space. Move one.")
        self._slopes = (-apart / squares[..., None]).reshape(-1, len(names))
        self._intercepts = (1 + (apart * places).sum(axis=2) / squares).reshape(-1, 1)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _place(self, clip: str, place: object) -> float | tuple[float, ...]:
        what = f"The place of {clip!r} in a blend space over {' and '.join(map(repr, self._parameters))}"
        if len(self._parameters) == 1:
            return check.number(place, what)
        return tuple(check.number(part, what) for part in check.array(place, what, (2,), float).tolist())

    @property
    def parameters(self) -> tuple[str, ...]:
        """The name of the parameter along each axis."""
        return self._parameters

    @property
    def clips(self) -> Mapping[str, float | tuple[float, ...]]:
        """The place of each clip."""
        return MappingProxyType(self._clips)

    def weights(self, *values: float) -> dict[str, float]:
        """The weight of each clip that contributes at that position, in the form that `Animator.blend` takes."""
        point = check.array(values, f"The values of {self._parameters}", (len(self._parameters),), float)
        shares = self._shares(point[:, None])[:, 0].tolist()
        return {clip: share for clip, share in zip(self._clips, shares, strict=True) if share}

    def save_state(self) -> dict[str, Any]:
        return {"parameters": self._parameters, "clips": dict(self._clips)}

    def _shares(self, points: AnyArray) -> AnyArray:
        """Weights (clips, n) from positions (axes, n). The nearest clip's influence is at least a half, so the sum is
        never 0.
        """
        count = len(self._clips)
        pulls = np.minimum.reduce((self._slopes @ points + self._intercepts).reshape(count, count, -1))
        pulls *= pulls > _ROUNDING
        shares: AnyArray = pulls / np.add.reduce(pulls)
        return shares
