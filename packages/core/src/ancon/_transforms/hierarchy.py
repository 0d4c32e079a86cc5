"""Brings world matrices up to date with the local poses that changed."""

import numpy as np
from pyglm import glm
from pyglm.glm import mat4

from ancon._math.types import Floats, Rows
from ancon._transforms.columns import ROOT, Columns, scatter
from ancon._transforms.watch import report_writes

_FEW = 50  # Below this many rows, a glm loop beats the fixed cost of NumPy's calls.
_CHUNK = 8192  # A chunk's temporaries stay in the cache.


def local_matrix(columns: Columns, row: int) -> mat4:
    matrix: mat4 = glm.scale(glm.mat4_cast(columns.rotation[row]), columns.scale[row])
    matrix[3] = glm.vec4(columns.position[row], 1)
    return matrix


def local_matrices(positions: Floats, rotations: Floats, scales: Floats) -> Floats:
    """(n, 4, 4) by column. The arithmetic is component-major, so every operand is contiguous."""
    w, x, y, z = np.ascontiguousarray(rotations.T)
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz, wx, wy, wz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2, w * x2, w * y2, w * z2
    out = np.empty((4, 4, len(w)), np.float32)
    out[0, 0], out[0, 1], out[0, 2] = 1 - yy - zz, xy + wz, xz - wy
    out[1, 0], out[1, 1], out[1, 2] = xy - wz, 1 - xx - zz, yz + wx
    out[2, 0], out[2, 1], out[2, 2] = xz + wy, yz - wx, 1 - xx - yy
    out[:3, :3] *= np.ascontiguousarray(scales.T)[:, None]
    out[3, :3] = positions.T
    out[:3, 3], out[3, 3] = 0, 1
    return out.transpose(2, 0, 1)


class _Forest:
    """Many dirty trees, such as a crowd's skeletons, sorted by depth. They are the same rows frame after frame."""

    def __init__(self, columns: Columns, rows: Rows, depths: Rows) -> None:
        self.rows = rows
        self._sorted = rows[np.argsort(depths, kind="stable")]
        self._ends = np.cumsum(np.unique(depths, return_counts=True)[1]).tolist()
        parents = columns.parents[self._sorted]
        self._clean = np.unique(parents[~columns.stale[parents]])
        places = np.empty(columns.capacity, np.intp)
        places[np.concatenate((self._clean, self._sorted))] = np.arange(len(self._clean) + len(rows))
        self._above = places[parents]

    def compute(self, columns: Columns) -> None:
        """Stays component-major throughout, where a product takes 20 ns; `@` on (n, 4, 4) takes 88."""
        poses = (column.take(self._sorted, 0) for column in (columns.positions, columns.rotations, columns.scales))
        local = local_matrices(*poses).transpose(1, 2, 0)
        worlds = np.empty((4, 4, len(self._clean) + len(self.rows)), np.float32)
        worlds[..., : len(self._clean)] = columns.worlds.take(self._clean, 0).transpose(1, 2, 0)
        moved = worlds[..., len(self._clean) :]
        for level in map(slice, (0, *self._ends), self._ends):
            np.einsum("ckn,krn->crn", local[..., level], worlds.take(self._above[level], 2), out=moved[..., level])
        scatter(columns.worlds, self._sorted, moved.transpose(2, 0, 1))


class Hierarchy:
    """Learning what moved is cheap, and physics asks often. Matrices are worked out only when they are read."""

    def __init__(self, columns: Columns) -> None:
        self.version = 0
        self._columns = columns
        self._behind = False  # Whether any row is stale.
        self._shape_version = -1
        self._nested: Rows = np.zeros(0, np.intp)  # The rows that have a parent.
        self._ancestors: list[Rows] = []  # Of `_nested`: 1, 2, 4, 8... levels up.
        self._depths: Rows = np.zeros(0, np.intp)
        self._forest: _Forest | None = None

    def sync(self) -> int:
        """Stamp the rows that were written, and all below them. Their matrices wait for `compute`."""
        columns = self._columns
        if columns.watches:
            report_writes(columns)
        if columns.dirty.find(1) >= 0 or columns.dirty.find(2) >= 0:
            self.version += 1
            rows = columns.dirty_flags.nonzero()[0]
            if columns.children:
                rows = self._with_descendants(rows)
            columns.stamps[rows], columns.stale[rows], self._behind = self.version, True, True
            columns.dirty_flags.fill(False)
        return self.version

    def compute(self) -> None:
        self.sync()
        if self._behind:
            rows = self._columns.stale.nonzero()[0]
            if len(rows) < _FEW:
                self._compute_few(rows.tolist())
            else:
                self._compute_many(rows)
            self._columns.stale.fill(False)
            self._behind = False

    def _with_descendants(self, rows: Rows) -> Rows:
        """A walk down from a few rows touches nothing else. It gives up if their subtrees are large."""
        if len(rows) < _FEW:
            found = rows.tolist()
            for row in found:
                children = self._columns.children.get(row, ())
                if len(found) + len(children) >= _FEW:
                    break
                found += [child for child in children if not self._columns.dirty[child]]
            else:
                return np.array(found, np.intp)
        return self._spread_dirt()

    def _compute_few(self, rows: list[int]) -> None:
        columns, found = self._columns, set(rows)
        ordered = [row for row in rows if columns.parent[row] not in found]
        for row in ordered:
            columns.world[row] = columns.world[columns.parent[row]] * local_matrix(columns, row)
            ordered += columns.children.get(row, ())

    def _compute_many(self, rows: Rows) -> None:
        columns = self._columns
        if columns.children:
            self._measure_shape()
            if forest := self._forest_of(rows):
                forest.compute(columns)
                return
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            if chunk[-1] - chunk[0] == len(chunk) - 1:  # Neighbours, as things spawned together are.
                span = slice(chunk[0], chunk[-1] + 1)
                local = local_matrices(columns.positions[span], columns.rotations[span], columns.scales[span])
                columns.worlds[span] = local
            else:
                poses = (column.take(chunk, 0) for column in (columns.positions, columns.rotations, columns.scales))
                scatter(columns.worlds, chunk, local_matrices(*poses))
        if columns.children:
            self._apply_parents(rows[self._depths[rows] > 0])

    def _forest_of(self, rows: Rows) -> _Forest | None:
        """None if the rows are mostly at the top level, are long thin chains, or would not fit in the cache."""
        if self._forest is None or not np.array_equal(rows, self._forest.rows):
            depths = self._depths[rows]
            broad = _FEW // 4 * (depths.max() - depths.min() + 1) <= len(rows) <= 8 * _CHUNK
            suits = broad and 2 * np.count_nonzero(depths) >= len(rows)
            self._forest = _Forest(self._columns, rows, depths) if suits else None
        return self._forest

    def _spread_dirt(self) -> Rows:
        """Mark every descendant of a dirty row, in log(depth) passes."""
        self._measure_shape()
        dirty = self._columns.dirty_flags
        for ancestors in self._ancestors:
            dirty[self._nested] |= dirty[ancestors]
        return np.flatnonzero(dirty)

    def _measure_shape(self) -> None:
        """Find depths and ancestors by pointer doubling, if the hierarchy has changed."""
        if self._shape_version == self._columns.shape_version:
            return
        up = self._columns.parents.copy()
        nested = np.flatnonzero(up)
        depths = (up != ROOT).astype(np.intp)
        self._ancestors, self._forest = [], None
        while (ancestors := up[nested]).any():
            self._ancestors.append(ancestors)
            depths[nested] += depths[ancestors]
            up[nested] = up[ancestors]
        self._nested, self._depths, self._shape_version = nested, depths, self._columns.shape_version

    def _apply_parents(self, rows: Rows) -> None:
        """Turn the local matrices of nested `rows` into world matrices, parents first."""
        worlds, parents = self._columns.worlds, self._columns.parents
        depths = self._depths[rows]
        rows = rows[np.argsort(depths, kind="stable")]
        sizes = np.bincount(depths)
        ends = np.cumsum(sizes)
        done = 0
        for depth in np.flatnonzero(sizes >= _FEW):
            start = ends[depth] - sizes[depth]
            self._apply_one_by_one(rows[done:start])
            done = ends[depth]
            level = rows[start:done]
            # Stored by column, so the product reads child first.
            scatter(worlds, level, worlds.take(level, 0) @ worlds.take(parents[level], 0))
        self._apply_one_by_one(rows[done:])

    def _apply_one_by_one(self, rows: Rows) -> None:
        world, parent = self._columns.world, self._columns.parent
        for row in rows.tolist():
            world[row] = world[parent[row]] * world[row]
