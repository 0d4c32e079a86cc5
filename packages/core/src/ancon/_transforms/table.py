"""Poses by row number, for plugins that track changing sets of entities."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ancon._errors import StateError
from ancon._kernel import choose, twin
from ancon._math import rotations as quaternions
from ancon._math.types import AnyArray, Floats, Rows
from ancon._transforms.columns import ROOT, Columns, scatter
from ancon._transforms.hierarchy import CompiledHierarchy, Hierarchy
from ancon._transforms.watch import TransformWatch
from ancon._world.registry import EntityRegistry

if TYPE_CHECKING:
    from ancon._world.entity import Entity


class TransformTable:
    """Reads and writes many poses at once, by `Entity.row`.

    Nothing is validated here: give rows of entities that have not been freed, finite values and
    unit quaternions (w, x, y, z). Results are new arrays. Games should use `world.transforms`.
    """

    def __init__(self, columns: Columns, registry: EntityRegistry) -> None:
        self._columns = columns
        self._registry = registry
        self._hierarchy = choose(CompiledHierarchy, Hierarchy)(columns)

    def sync(self) -> int:
        """A version for `changed`. It advances when any pose was written, or any entity freed, since the last call."""
        return self._hierarchy.sync()

    def changed(self, rows: Rows, since: int) -> AnyArray:
        """For each row, whether it or an ancestor was written after the version `since`."""
        if self.sync() == since:
            return np.zeros(np.shape(rows), np.bool_)
        result: AnyArray = self._columns.stamps.take(rows) > since
        return result

    def watch(self) -> TransformWatch:
        """An empty set of rows to watch for moves, for a plugin that asks more often than once a frame."""
        return TransformWatch(self._columns)

    def occupants(self, rows: Rows) -> AnyArray:
        """For each row, a number that changes when its entity is freed. Any row that was ever used may be asked."""
        return self._registry.serials_of(rows)

    @property
    def frees(self) -> int:
        """Advances when an entity is freed. While it stays, rows that had the expected `occupants` still have them."""
        return self._registry.freed

    def ids(self, rows: Rows) -> AnyArray:
        """The `Entity.id` in each row, or 0 where there is none."""
        ids = np.frombuffer(self._registry.ids, np.int64)
        return np.where(rows < len(ids), ids.take(rows, mode="clip"), 0)

    def rows(self) -> Rows:
        """The rows of every entity that has not been freed, oldest first."""
        return self._registry.rows()

    def entity(self, row: int) -> "Entity | None":
        """The living entity in a row, if there is one."""
        entity = self._registry.by_row[row]
        return entity if entity is not None and entity.alive else None

    def parents(self, rows: Rows) -> Rows:
        """The row of each row's parent: 0, which no entity has, at the top level."""
        return self._columns.parents.take(rows)

    def world_matrices(self, rows: Rows) -> Floats:
        """(n, 4, 4), indexed by row and then column. In memory each is by column, as GL takes it."""
        return self._hierarchy.world_matrices(np.ascontiguousarray(rows, np.intp)).transpose(0, 2, 1)

    def local_poses(self, rows: Rows) -> tuple[Floats, Floats, Floats]:
        """Positions (n, 3), rotations (n, 4) and scales (n, 3), relative to the parents."""
        columns = self._columns
        return columns.positions.take(rows, 0), columns.rotations.take(rows, 0), columns.scales.take(rows, 0)

    def world_poses(self, rows: Rows) -> tuple[Floats, Floats, Floats]:
        """Positions, rotations and scales, as `Transform.world_position` and its like give them."""
        positions, rotations, scales = self.local_poses(rows)
        nested = np.flatnonzero(self.parents(rows))
        if len(nested):
            turned = rotations[nested]
            for among, above in self._ancestors(rows[nested]):
                turned[among] = quaternions.multiply(
                    self._columns.rotations[above],
                    quaternions.mirrored_many(turned[among], self._columns.scales[above]),
                )
            quaternions.renormalise(turned)
            matrices = self.world_matrices(rows[nested])
            positions[nested], rotations[nested] = matrices[:, :3, 3], turned
            scales[nested] = _scales_along(matrices, turned)
        return positions, rotations, scales

    def set_local(
        self, rows: Rows, positions: Floats | None = None, rotations: Floats | None = None, scales: Floats | None = None
    ) -> None:
        """Write the parts that are given, relative to the parents."""
        c, rows = self._columns, np.ascontiguousarray(rows, np.intp)
        parts = _part(positions, len(rows), 3), _part(rotations, len(rows), 4), _part(scales, len(rows), 3)
        write_poses(c.positions, c.rotations, c.scales, c.dirty_flags, rows, *parts)

    def set_world(self, rows: Rows, positions: Floats | None = None, rotations: Floats | None = None) -> None:
        """Write the parts that are given, in world space. Some rows may be ancestors of others."""
        if not self.parents(rows).any():
            self.set_local(rows, positions, rotations)
            return
        depths = np.zeros(len(rows), np.intp)
        for among, above in self._ancestors(rows):
            depths[among] += 1
            if not self._columns.scales[above].all():
                raise StateError("A world pose cannot be set under a scale of zero. Give the ancestors a scale.")
        for depth in np.unique(depths):
            level = np.flatnonzero(depths == depth)
            self.set_local(
                rows[level],
                None if positions is None else self._points_to_local(rows[level], positions[level]),
                None if rotations is None else self._rotations_to_local(rows[level], rotations[level]),
            )

    def defer(self, write: Callable[[], object]) -> None:
        """Call `write` once, just before any pose is next read or written, so that many changes can share one pass."""
        self._columns.defer(write)

    def _ancestors(self, rows: Rows) -> list[tuple[Rows, Rows]]:
        """For each level going up, yield which of `rows` have an ancestor at that level, and those ancestors' rows."""
        levels = []
        among, above = np.arange(len(rows)), self.parents(rows)
        while (nested := above != ROOT).any():
            among, above = among[nested], above[nested]
            levels.append((among, above))
            above = self.parents(above)
        return levels

    def _points_to_local(self, rows: Rows, points: Floats) -> Floats:
        columns = self._columns
        for among, above in reversed(self._ancestors(rows)):
            inverse = quaternions.conjugate(columns.rotations[above])
            points[among] = _rotated(inverse, points[among] - columns.positions[above]) / columns.scales[above]
        return points

    def _rotations_to_local(self, rows: Rows, rotations: Floats) -> Floats:
        columns = self._columns
        for among, above in reversed(self._ancestors(rows)):
            unturned = quaternions.multiply(quaternions.conjugate(columns.rotations[above]), rotations[among])
            rotations[among] = quaternions.mirrored_many(unturned, columns.scales[above])
        quaternions.renormalise(rotations)
        return rotations


def _part(values: Floats | None, count: int, width: int) -> Floats | None:
    if values is None:
        return None
    values = np.asarray(values, np.float32)
    return values if values.shape == (count, width) else np.broadcast_to(values, (count, width))


@twin
def write_poses(
    all_positions: Floats, all_rotations: Floats, all_scales: Floats, dirty: AnyArray, rows: Rows, *parts: Floats | None
) -> None:
    """`parts` are the positions, rotations and scales of `rows`, or None for those that stay."""
    for column, values in zip((all_positions, all_rotations, all_scales), parts, strict=True):
        if values is not None:
            scatter(column, rows, values)
    dirty[rows] = True


def _rotated(rotations: Floats, vectors: Floats) -> Floats:
    twice = 2 * np.cross(rotations[:, 1:], vectors)
    result: Floats = vectors + rotations[:, :1] * twice + np.cross(rotations[:, 1:], twice)
    return result


def _scales_along(matrices: Floats, rotations: Floats) -> Floats:
    inverse = quaternions.conjugate(rotations)
    return np.stack([_rotated(inverse, matrices[:, :3, axis])[:, axis] for axis in range(3)], axis=1)
