"""The component that gives renderers levels of detail."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from ancon import ArgumentError, Component, check, disallow_multiple, engine_hook
from ancon_scene._assets.mesh import Mesh
from ancon_scene._components.renderer import MeshRenderer
from ancon_scene._lod.table import MAX_LEVELS, USUAL_HEIGHT
from ancon_scene._tables.renderables import Renderables


def _listed(value: object, what: str) -> tuple[Any, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise ArgumentError(f"{what} must be a list, not {value!r}. Put it in square brackets.")
    return tuple(value)


def _levels(value: object) -> tuple[Any, ...]:
    levels = _listed(value, "Lod.levels")
    if not (all(isinstance(each, Mesh) for each in levels) or all(isinstance(each, str) for each in levels)):
        raise ArgumentError(f"Lod.levels must be all meshes, or all names of entities below it, not {value!r:.200}.")
    return levels


def _thresholds(value: object, what: str, count: int, *, falling: bool) -> tuple[float, ...]:
    numbers = tuple(check.number(each, f"Each of {what}", above=0) for each in _listed(value, what))
    if len(numbers) != count:
        raise ArgumentError(
            f"{what} has {len(numbers)} numbers, and needs {count}: one for each change to a coarser level. "
            "Levels that are made from the mesh take none: use `bias`."
        )
    if any((second > first) if falling else (second < first) for first, second in pairwise(numbers)):
        raise ArgumentError(f"{what} must {'fall' if falling else 'rise'} from each level to the next, not {numbers}.")
    return numbers


@disallow_multiple
class Lod(Component):
    """Draws simpler meshes as things get smaller on screen, for the renderers of its entity and of all below it.

    Args:
        levels: With none, they are made from each mesh. Or coarser meshes, to follow that of the entity's own
            renderer. Or the names of entities below it, from the finest, of which one is shown at a time.
        sizes: For each change of level, the diameter on screen below which it happens, as a part of the picture's
            height. By default 0.25, and then half as much each time.
        distances: In place of `sizes`: the metres at which a camera of 60 degrees sees the changes, at a scale of 1.
    """

    __slots__ = ("_bias", "_distances", "_hysteresis", "_levels", "_max_distance", "_sizes")

    max_distance = check.Field(check.optional(check.number), above=0, then="_changed")
    """Metres from the camera to a mesh's centre past which nothing is drawn, or None."""
    bias = check.Field(check.number, least=0.01, most=100, then="_changed")
    """Multiplies the size on screen: 2 keeps each level twice as far."""
    hysteresis = check.Field(check.number, least=0, most=0.5, then="_changed")
    """How far a size must pass a threshold, as a fraction of it, for the level to change. It stops flicker."""

    def __init__(
        self,
        levels: Sequence[Mesh] | Sequence[str] = (),
        *,
        sizes: Sequence[float] | None = None,
        distances: Sequence[float] | None = None,
        max_distance: float | None = None,
        bias: float = 1.0,
        hysteresis: float = 0.1,
    ) -> None:
        self.max_distance, self.bias, self.hysteresis = max_distance, bias, hysteresis
        self.set_levels(levels, sizes=sizes, distances=distances)

    @property
    def levels(self) -> tuple[Mesh, ...] | tuple[str, ...]:
        """The meshes or names that it was given."""
        return self._levels

    @property
    def sizes(self) -> tuple[float, ...] | None:
        """The `sizes` that it was given."""
        return self._sizes

    @property
    def distances(self) -> tuple[float, ...] | None:
        """The `distances` that it was given."""
        return self._distances

    def set_levels(
        self,
        levels: Sequence[Mesh] | Sequence[str] = (),
        *,
        sizes: Sequence[float] | None = None,
        distances: Sequence[float] | None = None,
    ) -> None:
        """Replace `levels`, `sizes` and `distances` together, since they must agree."""
        given = _levels(levels)
        changes = len(given) - (bool(given) and isinstance(given[0], str))
        if changes >= MAX_LEVELS:
            raise ArgumentError(f"A Lod has at most {MAX_LEVELS} levels, not {changes + 1}. Leave some out.")
        if sizes is not None and distances is not None:
            raise ArgumentError("A Lod takes `sizes` or `distances`, not both. Leave one out.")
        self._sizes, self._distances, self._levels = (
            None if sizes is None else _thresholds(sizes, "Lod.sizes", changes, falling=True),
            None if distances is None else _thresholds(distances, "Lod.distances", changes, falling=False),
            given,
        )
        self._changed()

    def load_state(self, state: Any) -> None:
        together = {name: getattr(self, name) for name in ("levels", "sizes", "distances")}
        if (wanted := {name: state.get(name, now) for name, now in together.items()}) != together:
            self.set_levels(**wanted)
        super().load_state({name: value for name, value in state.items() if name not in together})

    @engine_hook
    def on_enable(self) -> None:
        self.app[Renderables].lods._enter(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[Renderables].lods._leave(self)

    def _changed(self) -> None:
        if self.attached:
            self.app[Renderables].lods._touch(self)

    def _renderers(self, *, include_inactive: bool = False) -> list[MeshRenderer]:
        if not (self.attached and self.entity.alive):
            return []
        return self.entity.get_all_in_children(MeshRenderer, include_inactive=include_inactive)

    def _is_group(self) -> bool:
        return bool(self._levels) and isinstance(self._levels[0], str)

    def _sizes_for(self, diameter: float) -> Sequence[float]:
        """Of levels that were given."""
        if self._distances is not None:
            return [diameter / (USUAL_HEIGHT * distance) for distance in self._distances]
        return self._sizes or [math.ldexp(0.25, -change) for change in range(len(self._levels) - self._is_group())]
