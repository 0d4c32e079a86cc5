"""Brings world matrices up to date with the local poses that changed."""

import numpy as np

from ancon._kernel import compiled_function
from ancon._math.types import Floats, Rows
from ancon._transforms.ancestry import local_matrix
from ancon._transforms.columns import ROOT, WRITTEN, Columns, scatter
from ancon._transforms.watch import report_writes

_FEW = 50  # Below this many rows, a glm loop beats the fixed cost of NumPy's calls.
_CHUNK = 8192  # A chunk's temporaries stay in the cache.


def local_matrices(positions: Floats, rotations: Floats, scales: Floats) -> Floats:
    """(4 columns, 3 rows, n). The arithmetic is component-major, so every operand is contiguous."""
    parts = np.ascontiguousarray(rotations.T)
    doubled = parts[1:] + parts[1:]
    wx, wy, wz = doubled * parts[0]
    xx, yy, zz = doubled * parts[1:]
    (xy, xz), yz = doubled[1:] * parts[1], doubled[2] * parts[2]
    out = np.empty((4, 3, len(rotations)), np.float32)
    out[0, 0], out[0, 1], out[0, 2] = 1 - yy - zz, xy + wz, xz - wy
    out[1, 0], out[1, 1], out[1, 2] = xy - wz, 1 - xx - zz, yz + wx
    out[2, 0], out[2, 1], out[2, 2] = xz + wy, yz - wx, 1 - xx - yy
    out[:3] *= np.ascontiguousarray(scales.T)[:, None]
    out[3] = positions.T
    return out


def _stored(matrices: Floats) -> Floats:
    """From (4 columns, 3 rows, n) to (n, 4, 4) by column."""
    out = np.empty((4, 4, matrices.shape[2]), np.float32)
    out[:, :3], out[:3, 3], out[3, 3] = matrices, 0, 1
    return out.transpose(2, 0, 1)


class _Forest:
    """Many dirty trees, such as a crowd's skeletons, sorted by depth. They are often the same frame after frame."""

    def __init__(self, columns: Columns, rows: Rows, depths: Rows) -> None:
        self.rows = rows
        self._sorted = rows.take(depths.astype(np.uint16).argsort(kind="stable"))  # NumPy radix-sorts 16 bits.
        sizes = np.bincount(depths)
        ends = sizes[sizes > 0].cumsum().tolist()
        levels = map(slice, (0, *ends), ends)
        parents = columns.parents.take(self._sorted)
        needed = np.zeros(columns.count, np.bool_)
        needed[parents] = True
        self._clean = (needed > columns.stale[: columns.count]).nonzero()[0]
        places = np.empty(columns.count, np.intp)
        places[np.concatenate((self._clean, self._sorted))] = np.arange(len(self._clean) + len(rows))
        above = places.take(parents)
        self._worlds = np.empty((4, 4, len(self._clean) + len(rows)), np.float32)  # By column, row and place.
        self._worlds[:, 3] = ((0,), (0,), (0,), (1,))
        moved = self._worlds[:, :3, len(self._clean) :]
        self._levels = [(level, above[level], moved[..., level], moved[3, :, level]) for level in levels]

    def compute(self, columns: Columns) -> None:
        """Stays component-major throughout, where a product takes 20 ns; `@` on (n, 4, 4) takes 88."""
        rows, worlds, clean = self._sorted, self._worlds, len(self._clean)
        local = local_matrices(
            columns.positions.take(rows, 0), columns.rotations.take(rows, 0), columns.scales.take(rows, 0)
        )
        worlds[..., :clean] = columns.worlds.take(self._clean, 0).transpose(1, 2, 0)
        for level, places, moved, origins in self._levels:
            above = worlds.take(places, 2)
            np.einsum("ckn,krn->crn", local[..., level], above[:3, :3], out=moved)
            np.add(origins, above[3, :3], origins)
        scatter(columns.worlds, rows, worlds[..., clean:].transpose(2, 0, 1))


class Hierarchy:
    """Tracks changes eagerly, which is cheap and which physics asks for often, and computes matrices lazily."""

    def __init__(self, columns: Columns) -> None:
        self.version = 0
        self._columns = columns
        self._behind = False  # Whether any row is stale.
        self._shape_version = -1
        self._linked: Rows = np.zeros(0, np.intp)  # ROOT, and the rows that have a parent or a child.
        self._ancestors: list[Rows] = []  # Indices into `_linked` of the ancestors 1, 2, 4, 8... levels up.
        self._depths: Rows = np.zeros(0, np.intp)
        self._forest: _Forest | None = None

    def sync(self) -> int:
        """Stamp the written rows and their descendants as changed. Their matrices are computed when next read."""
        columns = self._columns
        if columns.any_noted or columns.dirty.find(WRITTEN) >= 0:
            self.version += 1
            if columns.watches:
                report_writes(columns)
            columns.world_poses.clear()
            columns.any_noted = False
            self._stamp()
        return self.version

    def world_matrices(self, rows: Rows) -> Floats:
        """(n, 4, 4), by column."""
        self.sync()
        self._compute()
        return self._columns.worlds.take(rows, 0)

    def _stamp(self) -> None:
        columns = self._columns
        rows = columns.dirty_flags.nonzero()[0]
        if columns.children:
            rows = self._with_descendants(rows)
        columns.stamps[rows], columns.stale[rows], self._behind = self.version, True, True
        columns.dirty_flags.fill(False)

    def _compute(self) -> None:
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
        return self._propagate_dirty()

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
            if chunk[-1] - chunk[0] == len(chunk) - 1:  # Consecutive rows, as entities spawned together have.
                span = slice(chunk[0], chunk[-1] + 1)
                local = local_matrices(columns.positions[span], columns.rotations[span], columns.scales[span])
                columns.worlds[span] = _stored(local)
            else:
                poses = (column.take(chunk, 0) for column in (columns.positions, columns.rotations, columns.scales))
                scatter(columns.worlds, chunk, _stored(local_matrices(*poses)))
        if columns.children:
            self._apply_parents(rows[columns.parents.take(rows) != ROOT])

    def _forest_of(self, rows: Rows) -> _Forest | None:
        """None if the rows are mostly at the top level, are long thin chains, or would not fit in the cache."""
        if self._forest is None or not np.array_equal(rows, self._forest.rows):
            depths = self._depths.take(rows)
            depths_below_top = depths - depths.min()
            broad = _FEW // 4 * (depths_below_top.max() + 1) <= len(rows) <= 8 * _CHUNK
            suits = broad and 2 * np.count_nonzero(depths) >= len(rows)
            self._forest = _Forest(self._columns, rows, depths_below_top) if suits else None
        return self._forest

    def _propagate_dirty(self) -> Rows:
        """Mark every descendant of a dirty row, in log(depth) passes."""
        self._measure_shape()
        dirty = self._columns.dirty_flags
        linked = dirty.take(self._linked)
        for ancestors in self._ancestors:
            linked |= linked.take(ancestors)
        dirty[self._linked] = linked
        return dirty.nonzero()[0]

    def _measure_shape(self) -> None:
        """Find depths and ancestors by pointer doubling, if the hierarchy has changed."""
        columns = self._columns
        if self._shape_version == columns.shape_version and len(self._depths) == columns.capacity:
            return
        is_linked = columns.parents != ROOT
        is_linked[columns.parents[is_linked]] = is_linked[ROOT] = True
        self._linked = is_linked.nonzero()[0]
        places = np.empty(columns.capacity, np.intp)
        places[self._linked] = np.arange(len(self._linked))
        up = places.take(columns.parents.take(self._linked))
        depths = (up != ROOT).astype(np.intp)
        self._ancestors, self._forest = [], None
        while np.count_nonzero(up):
            self._ancestors.append(up)
            depths += depths.take(up)
            up = up.take(up)
        self._depths = np.zeros(columns.capacity, np.intp)
        self._depths[self._linked], self._shape_version = depths, columns.shape_version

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


class CompiledHierarchy(Hierarchy):
    """The kernel's version. Its C loop needs no depth sort, and computes only the matrices that are asked for."""

    _stamp_changes = staticmethod(compiled_function("stamp_changes"))
    _gather = staticmethod(compiled_function("gather_world_matrices"))

    def world_matrices(self, rows: Rows) -> Floats:
        self.sync()
        c = self._columns
        matrices: Floats = self._gather(c.positions, c.rotations, c.scales, c.parents, c.stale, c.worlds, rows)
        return matrices

    def _stamp(self) -> None:
        c = self._columns
        self._stamp_changes(c.dirty_flags, c.parents if c.children else None, c.stamps, c.stale, self.version)
