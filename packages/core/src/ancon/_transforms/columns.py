"""The storage behind every transform."""

from typing import Any

import numpy as np
from pyglm import glm
from pyglm.glm import mat4, quat, vec3

from ancon._math.types import AnyArray, Floats, Rows

ROOT = 0  # The row above every top-level entity: an identity pose that is its own parent.
_FIRST_CAPACITY = 256
_FEW = 64  # Below this many rows, plain indexing beats the fixed cost of `scatter`'s views.


class Columns:
    """One row per entity.

    Each pose column exists twice over the same memory: as a `glm.array` (singular name), which
    makes one script's access a C call, and as a NumPy view (plural name) for the bulk passes.
    Growing replaces both, so hold on to neither across a spawn.
    """

    __slots__ = (
        "capacity",
        "children",
        "count",
        "dirty",
        "dirty_flags",
        "free",
        "parent",
        "parents",
        "position",
        "positions",
        "rotation",
        "rotations",
        "scale",
        "scales",
        "shape_version",
        "stale",
        "stamps",
        "watches",
        "world",
        "worlds",
    )
    position: Any  # The stubs of glm.array lose the element type.
    rotation: Any
    scale: Any
    world: Any
    positions: Floats
    rotations: Floats
    scales: Floats
    worlds: Floats  # (n, 4, 4) by column, as GL and glm store a matrix.

    def __init__(self) -> None:
        self.count = 0  # Rows in use or in `free`.
        self.capacity = 0
        self.free: list[int] = []
        self.children: dict[int, dict[int, None]] = {}  # Only for rows that have some. Ordered sets.
        self.shape_version = 0  # Advances when any row gains or loses a parent other than ROOT.
        self.dirty = bytearray()  # 1 once a row is written, and 2 once the watches have been told.
        self.watches: list[Any] = []
        self.parents: Rows = np.zeros(0, np.intp)
        self.stamps: AnyArray = np.zeros(0, np.int64)  # The sync at which each world matrix last changed.
        self.stale: AnyArray = np.zeros(0, np.bool_)  # Stamped, with its world matrix still to be worked out.
        self._grow(_FIRST_CAPACITY)
        self.add(vec3(), quat(), vec3(1))
        self.world[ROOT] = mat4()
        self.dirty[ROOT] = 0

    def add(self, position: vec3, rotation: quat, scale: vec3) -> int:
        """Take a row, at the top level."""
        if self.free:
            row = self.free.pop()
        else:
            row = self.count
            if row == self.capacity:
                self._grow(row + row // 2)
            self.count = row + 1
        self.position[row] = position
        self.rotation[row] = rotation
        self.scale[row] = scale
        self.dirty[row] = 1
        return row

    def remove(self, row: int) -> None:
        """Give back a row whose children are gone."""
        if self.parent[row] != ROOT:
            self.set_parent(row, ROOT)
        self.dirty[row] = 0
        self.free.append(row)

    def set_parent(self, row: int, parent: int) -> None:
        previous = self.parent[row]
        if previous != ROOT:
            siblings = self.children[previous]
            del siblings[row]
            if not siblings:
                del self.children[previous]
        if parent != ROOT:
            self.children.setdefault(parent, {})[row] = None
        self.parent[row] = parent
        self.dirty[row] = 1
        self.shape_version += 1

    def _grow(self, capacity: int) -> None:
        for name, kind in (("position", vec3), ("rotation", quat), ("scale", vec3), ("world", mat4)):
            column = glm.array.zeros(capacity, kind)  # type: ignore[type-var]
            view = np.asarray(column).transpose(0, 2, 1) if kind is mat4 else np.asarray(column)
            if self.count:
                view[: self.count] = getattr(self, f"{name}s")[: self.count]
            setattr(self, name, column)
            setattr(self, f"{name}s", view)
        extra = capacity - self.capacity
        self.dirty = self.dirty + bytes(extra)
        self.dirty_flags = np.frombuffer(self.dirty, np.bool_)
        self.parents = np.concatenate((self.parents, np.zeros(extra, np.intp)))
        self.parent = memoryview(self.parents)  # type: ignore[arg-type]  # Gives ints, which glm.array needs.
        self.stamps = np.concatenate((self.stamps, np.zeros(extra, np.int64)))
        self.stale = np.concatenate((self.stale, np.zeros(extra, np.bool_)))
        self.capacity = capacity
        self.shape_version += 1


def scatter(column: AnyArray, rows: Rows, values: AnyArray) -> None:
    """`column[rows] = values`, several times faster, by moving each row as one opaque item."""
    if len(rows) >= _FEW:
        item = np.dtype((np.void, column.strides[0]))
        source = np.ascontiguousarray(values, column.dtype).reshape(len(rows), -1).view(item)
        column.reshape(len(column), -1).view(item).put(rows, source)
    elif len(rows):
        column[rows] = values
