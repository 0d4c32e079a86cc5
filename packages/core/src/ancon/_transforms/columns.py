"""The storage behind every transform."""

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm
from pyglm.glm import mat4, quat, vec3

from ancon._columns import ColumnStore, column
from ancon._kernel import StoreBase
from ancon._math.types import AnyArray, Floats, Rows

ROOT = 0  # The row above every top-level entity: an identity pose that is its own parent.
WRITTEN, NOTED = 1, 2  # Values of `dirty`. A write becomes NOTED once it is reported: see watch.py.
_FIRST_CAPACITY = 256
_FEW = 64  # Below this many rows, plain indexing beats the fixed cost of `scatter`'s views.
_GLM_TYPES: dict[str, Any] = {"positions": vec3, "rotations": quat, "scales": vec3, "worlds": mat4}


class WorldPose(NamedTuple):
    matrix: mat4
    rotation: quat
    signs: vec3  # The signs of the product of the scales.
    flat: bool  # Whether any scale is zero.


class Columns(StoreBase, ColumnStore[None]):
    """One row per entity.

    Each pose column exists twice over the same memory: as a `glm.array` (singular name), which
    makes one script's access a C call, and as a NumPy view (plural name) for the bulk passes.
    Growing replaces both, so hold on to neither across a spawn.
    """

    # `defer` swaps the object's class, which slows down attributes stored in a `__dict__`. Scripts read these
    # constantly, so they are slots.
    __slots__ = ("children", "dirty", "parent", "position", "rotation", "scale", "world")

    positions: Floats = column(np.float32, 3, fill=None)
    rotations: Floats = column(np.float32, 4, fill=None)
    scales: Floats = column(np.float32, 3, fill=None)
    worlds: Floats = column(np.float32, 4, 4, fill=None)  # By column, as GL and glm store a matrix.
    parents: Rows = column(np.intp, fill=None)
    dirty_flags: AnyArray = column(np.bool_, fill=None)  # Written since the last sync. `dirty` has them as bytes.
    stamps: AnyArray = column(np.int64, fill=None)  # The sync at which each world matrix last changed.
    stale: AnyArray = column(np.bool_, fill=None)  # Has changed, and its world matrix is not yet recomputed.
    position: Any  # The stubs of glm.array lose the element type.
    rotation: Any
    scale: Any
    world: Any

    def __init__(self) -> None:
        self.children: dict[int, dict[int, None]] = {}  # Only for rows that have some. Ordered sets.
        self.shape_version = 0  # Advances when any row gains or loses a parent other than ROOT.
        self.world_poses: dict[int, WorldPose] = {}  # A cache for distant ancestors of rows that were read.
        self.watches: list[Any] = []
        self.any_noted = False
        self._deferred: list[Callable[[], object]] = []
        ColumnStore.__init__(self)
        self.reserve(_FIRST_CAPACITY)
        self.add(vec3(), quat(), vec3(1))
        self.world[ROOT] = mat4()
        self.dirty[ROOT] = 0

    def add(self, position: vec3, rotation: quat, scale: vec3) -> int:
        """Take a row, at the top level."""
        row = heappop(self._free_rows) if self._free_rows else self.add_row()
        self.position[row] = position
        self.rotation[row] = rotation
        self.scale[row] = scale
        self.dirty[row] = WRITTEN
        return row

    def remove(self, row: int) -> None:
        """Free a row that has no children left. This counts as a write, so that plugins notice it."""
        if self.parent[row] != ROOT:
            self.set_parent(row, ROOT)
        self.dirty[row] = WRITTEN
        heappush(self._free_rows, row)  # All that `remove_row` would do, with no owners and no fills.

    def set_parent(self, row: int, parent: int) -> None:
        previous = self.parent[row]
        if previous != ROOT:
            siblings = self.children[previous]
            del siblings[row]
            if not siblings:
                del self.children[previous]
        if parent in self.children:
            self.children[parent][row] = None
        elif parent != ROOT:
            self.children[parent] = {row: None}
        self.parent[row] = parent
        self.dirty[row] = WRITTEN
        self.shape_version += 1

    def defer(self, write: Callable[[], object]) -> None:
        object.__getattribute__(self, "_deferred").append(write)
        self.__class__ = _Deferring

    def on_resize(self) -> None:
        self.parent = memoryview(self.parents)  # type: ignore[arg-type]  # Gives ints, which glm.array needs.
        self.bind(self.positions, self.rotations, self.scales, self.parents, self.dirty_flags)

    def _allocate(self, name: str, capacity: int) -> AnyArray:
        if name == "dirty_flags":
            self.dirty = bytearray(capacity)
            return np.frombuffer(self.dirty, np.bool_)
        if name not in _GLM_TYPES or not capacity:
            return super()._allocate(name, capacity)
        items = glm.array.zeros(capacity, _GLM_TYPES[name])
        setattr(self, name.removesuffix("s"), items)
        return np.asarray(items).transpose(0, 2, 1) if name == "worlds" else np.asarray(items)


class _Deferring(Columns):
    """The class that the store has while deferred writes are pending. Swapping classes spares normal reads a check."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name != "defer":
            self.__class__ = Columns  # type: ignore[assignment]
            while self._deferred:
                self._deferred.pop(0)()
        return object.__getattribute__(self, name)


@cache
def _opaque(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))


def scatter(array: AnyArray, rows: Rows, values: AnyArray) -> None:
    """`array[rows] = values`, several times faster, by moving each row as one opaque item."""
    if len(rows) >= _FEW:
        item = _opaque(array.strides[0])
        source = np.ascontiguousarray(values, array.dtype).reshape(len(rows), -1).view(item)
        array.reshape(len(array), -1).view(item).put(rows, source)
    elif len(rows):
        array[rows] = values
