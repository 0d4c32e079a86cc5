"""Brings world matrices up to date with the local poses that changed."""

import numpy as np

from ancon._kernel import compiled_function
from ancon._math.types import AnyArray, Floats, Rows
from ancon._transforms.ancestry import local_matrix
from ancon._transforms.columns import ROOT, WRITTEN, Columns, scatter
from ancon._transforms.watch import report_writes

_FEW = 50  # Below this many rows, a glm loop beats the fixed cost of NumPy's calls.
_CHUNK = 8192  # A chunk's temporaries stay in the cache.
_PRODUCT_CHUNK = 1536  # Under the size at which BLAS would wake its threads.


def _rotation_terms() -> Floats:
    """(12, 13). Three columns of a rotation are linear in 1 and in the products of w, x, y and z with x, y and z."""
    terms = np.zeros((3, 4, 13), np.float32)
    products = terms[..., 1:].reshape(3, 4, 4, 3)  # A view: by column, row, first factor and second factor.
    for a, b, c in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        terms[a, a, 0], products[a, a, 1 + b, b], products[a, a, 1 + c, c] = 1, -2, -2
        products[a, b, 1 + a, b] = products[b, a, 1 + a, b] = products[a, b, 0, c] = 2
        products[b, a, 0, c] = -2
    return terms.reshape(12, 13)


_ROTATION_TERMS = _rotation_terms()


def local_matrices(positions: Floats, rotations: Floats, scales: Floats) -> Floats:
    """(4 columns, 4 rows, n). The arithmetic is component-major, so every operand is contiguous."""
    count, parts = len(rotations), rotations.T.copy()
    factors, out = np.empty((13, count), np.float32), np.empty((16, count), np.float32)
    factors[0] = out[15] = 1
    np.multiply(parts[:, None], parts[1:], factors[1:].reshape(4, 3, count))
    for start in range(0, count, _PRODUCT_CHUNK):
        span = slice(start, start + _PRODUCT_CHUNK)
        np.matmul(_ROTATION_TERMS, factors[:, span], out[:12, span])
    out[12:15], matrices = positions.T, out.reshape(4, 4, count)
    matrices[:3, :3] *= scales.T.copy()[:, None]
    return matrices


class _Forest:
    """Many dirty trees, such as a crowd's skeletons, sorted by depth. They are often the same frame after frame."""

    def __init__(self, columns: Columns, rows: Rows, depths: Rows) -> None:
        self.key = rows.tobytes()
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
        self._levels = [((..., level), above[level], moved[..., level]) for level in levels]

    def compute(self, columns: Columns) -> None:
        """Stays component-major throughout, where a product takes 20 ns; `@` on (n, 4, 4) takes 88."""
        rows, worlds, clean = self._sorted, self._worlds, len(self._clean)
        local = local_matrices(
            columns.positions.take(rows, 0), columns.rotations.take(rows, 0), columns.scales.take(rows, 0)
        )
        worlds[..., :clean] = columns.worlds.take(self._clean, 0).transpose(1, 2, 0)
        for level, places, moved in self._levels:
            np.einsum("ckn,krn->crn", local[level], worlds.take(places, 2)[:, :3], out=moved)
        scatter(columns.worlds, rows, worlds[..., clean:].transpose(2, 0, 1))


class Hierarchy:
    """Tracks changes eagerly, which is cheap and which physics asks for often, and computes matrices lazily."""

    def __init__(self, columns: Columns) -> None:
        self.version = 0
        self._columns = columns
        self._behind = False  # Whether any wanted row is stale.
        # In a world with parents: the rows whose matrices were ever asked for, and their ancestors. Most of a model's
        # nodes may be neither.
        self._wanted: AnyArray = np.zeros(0, np.bool_)
        self._partly = False  # Whether the last pass left out the other rows.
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
        if self._columns.children:
            self._want(rows)
        self._compute()
        return self._columns.worlds.take(rows, 0)

    def _stamp(self) -> None:
        columns = self._columns
        rows = columns.dirty_flags.nonzero()[0]
        if columns.children:
            rows = self._with_descendants(rows)
        columns.stamps[rows], columns.stale[rows], self._behind = self.version, True, True
        columns.dirty_flags.fill(False)

    def _want(self, rows: Rows) -> None:
        self._measure_shape()
        if np.count_nonzero(self._wanted.take(rows)) < rows.size:
            self._wanted[rows] = True
            self._want_ancestors()

    def _want_ancestors(self) -> None:
        linked = self._wanted.take(self._linked)
        for ancestors in self._ancestors:
            linked[ancestors[linked]] = True
        self._wanted[self._linked], self._behind = linked, True

    def _compute(self) -> None:
        columns = self._columns
        if self._behind or (self._partly and not columns.children):
            self._partly = bool(columns.children)
            rows = (columns.stale & self._wanted if self._partly else columns.stale).nonzero()[0]
            if len(rows) < _FEW:
                self._compute_few(rows.tolist())
            else:
                self._compute_many(rows)
            columns.stale[rows], self._behind = False, False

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
            ordered += found.intersection(columns.children.get(row, ()))

    def _compute_many(self, rows: Rows) -> None:
        columns = self._columns
        if columns.children and (forest := self._forest_of(rows)):
            forest.compute(columns)
            return
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            if chunk[-1] - chunk[0] == len(chunk) - 1:  # Consecutive rows, as entities spawned together have.
                span = slice(chunk[0], chunk[-1] + 1)
                local = local_matrices(columns.positions[span], columns.rotations[span], columns.scales[span])
                columns.worlds[span] = local.transpose(2, 0, 1)
            else:
                poses = (column.take(chunk, 0) for column in (columns.positions, columns.rotations, columns.scales))
                scatter(columns.worlds, chunk, local_matrices(*poses).transpose(2, 0, 1))
        if columns.children:
            self._apply_parents(rows[columns.parents.take(rows) != ROOT])

    def _forest_of(self, rows: Rows) -> _Forest | None:
        """None if the rows are mostly at the top level, are long thin chains, or would not fit in the cache."""
        if self._forest is None or rows.tobytes() != self._forest.key:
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
        self._wanted = np.concatenate((self._wanted, np.zeros(columns.capacity - len(self._wanted), np.bool_)))
        self._want_ancestors()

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
