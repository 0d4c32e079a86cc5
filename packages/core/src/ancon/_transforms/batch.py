"""The poses of a fixed group of entities, as arrays."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from ancon._errors import ArgumentError, DeadEntityError
from ancon._kernel import twin
from ancon._math import check
from ancon._math import rotations as quaternions
from ancon._math.frozen import freeze
from ancon._math.types import AnyArray, ArrayLike, Floats, QuatLike, Rows, Vec3Like
from ancon._transforms.columns import scatter

if TYPE_CHECKING:
    from ancon._world.entity import Entity
    from ancon._world.world import World

_CHUNK = 8192  # A chunk's temporaries stay in the cache.


class TransformBatch:
    """What `world.transforms(entities)` gives: make it once, and use it every frame.

    Arrays are float32 with one row per entity, in the order given. They are frozen copies: assign
    a whole array or one value for all, or use `+=`. Using a batch after one of its entities was
    freed raises.
    """

    __slots__ = ("_distinct", "_entities", "_freed", "_rows", "_serials", "_world")

    def __init__(self, world: "World", entities: Iterable["Entity"]) -> None:
        self._world = world
        self._entities = tuple(world._own(entity, "Each item of world.transforms()") for entity in entities)
        self._rows: Rows = np.array([entity._row for entity in self._entities], np.intp)
        self._distinct = _last_places(self._rows) if len(set(self._entities)) < len(self) else None
        self._serials = world._registry.serials_of(self._rows)
        self._freed = world._registry.freed

    def __len__(self) -> int:
        return len(self._entities)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def entities(self) -> tuple["Entity", ...]:
        """The entity of each row."""
        return self._entities

    @property
    def positions(self) -> Floats:
        """(n, 3), in metres from each parent."""
        return freeze(self._world._columns.positions.take(self._live_rows(), 0))

    @positions.setter
    def positions(self, values: ArrayLike | Vec3Like) -> None:
        self._world.table.set_local(self._live_rows(), positions=per_entity(values, "positions", len(self), 3))

    @property
    def rotations(self) -> Floats:
        """(n, 4): unit quaternions in the order w, x, y, z."""
        return freeze(self._world._columns.rotations.take(self._live_rows(), 0))

    @rotations.setter
    def rotations(self, values: ArrayLike | QuatLike) -> None:
        self._world.table.set_local(self._live_rows(), rotations=rotations_per_entity(values, len(self)))

    @property
    def scales(self) -> Floats:
        """(n, 3)."""
        return freeze(self._world._columns.scales.take(self._live_rows(), 0))

    @scales.setter
    def scales(self, values: ArrayLike | Vec3Like | float) -> None:
        self._world.table.set_local(self._live_rows(), scales=scales_per_entity(values, len(self)))

    @property
    def world_positions(self) -> Floats:
        """(n, 3), in metres from the world's origin."""
        return freeze(np.ascontiguousarray(self.world_matrices[:, :3, 3]))

    @world_positions.setter
    def world_positions(self, values: ArrayLike | Vec3Like) -> None:
        self._world.table.set_world(self._live_rows(), positions=per_entity(values, "world_positions", len(self), 3))

    @property
    def world_matrices(self) -> Floats:
        """(n, 4, 4), indexed by row and then column, so `[:, :3, 3]` are the positions."""
        return freeze(self._world.table.world_matrices(self._live_rows()))

    def rotate(
        self, axis: ArrayLike | Vec3Like, degrees: ArrayLike | float, space: Literal["parent", "self"] = "parent"
    ) -> None:
        """Turn each entity. `axis` and `degrees` are each one for all, or one per entity."""
        rows = self._live_rows()
        check.choice(space, "space", ("parent", "self"))
        columns, turns = self._world._columns, _turns(axis, degrees, len(self))
        if self._distinct is not None:  # An entity that comes twice turns once, by its last value.
            rows, turns = rows[self._distinct], turns if len(turns) == 1 else turns[self._distinct]
        rotate_rows(columns.rotations, columns.dirty_flags, rows, turns, space == "self")

    def _live_rows(self) -> Rows:
        registry = self._world._registry
        if self._freed != registry.freed:
            gone = np.flatnonzero(registry.serials_of(self._rows) != self._serials)
            if len(gone):
                raise DeadEntityError(
                    f"{self._entities[gone[0]].name!r} in this batch was destroyed. "
                    "Make a new batch: world.transforms(e for e in batch.entities if e.alive)."
                )
            self._freed = registry.freed
        return self._rows


@twin
def rotate_rows(rotations: Floats, dirty: AnyArray, rows: Rows, turns: Floats, own_space: bool) -> None:
    """`turns` has one quaternion for all, or one for each row. No row may come twice."""
    for start in range(0, len(rows), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        current, turn = rotations.take(rows[chunk], 0), turns if len(turns) == 1 else turns[chunk]
        turned = quaternions.multiply(current, turn) if own_space else quaternions.multiply(turn, current)
        quaternions.renormalise(turned)
        scatter(rotations, rows[chunk], turned)
    dirty[rows] = True


def _last_places(rows: Rows) -> Rows:
    return np.array(list({row: place for place, row in enumerate(rows.tolist())}.values()))


def _dimensions(values: object) -> int:
    try:
        return int(np.ndim(values))  # type: ignore[arg-type]
    except ValueError:  # Ragged, which the array check then reports.
        return 2


def _one_or_each(values: object, what: str, count: int, width: int) -> Floats:
    if _dimensions(values) == 1 and (count or np.size(values)):  # type: ignore[arg-type]
        return check.array(values, what, (width,))[None]
    return check.array(values, what, (count, width))


def per_entity(values: object, what: str, count: int, width: int) -> Floats:
    """(count, width), from as many rows or from one for all."""
    return np.broadcast_to(_one_or_each(values, what, count, width), (count, width))


def scales_per_entity(values: object, count: int) -> Floats:
    return per_entity(check.scale(values, "scales") if _dimensions(values) == 0 else values, "scales", count, 3)


def rotations_per_entity(values: object, count: int) -> Floats:
    rotations = _one_or_each(values, "rotations", count, 4)
    _refuse_zero_rows(rotations, "rotations")
    quaternions.renormalise(rotations)
    return np.broadcast_to(rotations, (count, 4))


def _refuse_zero_rows(vectors: Floats, what: str) -> Floats:
    """Returns the rows' squared lengths."""
    squares: Floats = np.einsum("ij,ij->i", vectors, vectors)
    bad = np.flatnonzero((squares == 0) | np.isinf(squares))
    if len(bad):
        raise ArgumentError(f"Row {bad[0]} of {what} is {vectors[bad[0]].tolist()}, which cannot be given unit length.")
    return squares


def _turns(axis: object, degrees: object, count: int) -> Floats:
    """One quaternion, or one per entity."""
    axes = _one_or_each(axis, "The axis", count, 3)
    axes /= np.sqrt(_refuse_zero_rows(axes, "the axis"))[:, None]
    halves = check.array(degrees, "degrees", (count,) if _dimensions(degrees) else ()).reshape(-1, 1)
    halves *= np.float32(np.pi / 360)
    vectors = axes * np.sin(halves)
    turns = np.empty((len(vectors), 4), np.float32)
    turns[:, :1], turns[:, 1:] = np.cos(halves), vectors
    return turns
