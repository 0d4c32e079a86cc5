"""A structure-of-arrays store, which lets a system process all instances of a type in one pass."""

import copy
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

import numpy as np

from ancon._errors import ArgumentError, StateError
from ancon._math.types import AnyArray, Rows

_T = TypeVar("_T")
_MIN_CAPACITY = 16


class _Column(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    fill: Any
    order: Literal["C", "F"]


def column(dtype: Any, *shape: int, fill: Any = 0, order: Literal["C", "F"] = "C") -> Any:
    """Declare an array of a `ColumnStore`, with `shape` for each row: `positions: Floats = column(np.float32, 3)`.

    A row that is not in use holds `fill`; with None it keeps what it had, which makes removing cheaper.
    With the order "F", each component is contiguous over the rows, which suits arithmetic on `array.T`.
    """
    if np.dtype(dtype).hasobject:
        raise ArgumentError(
            "A column cannot hold Python objects, since the garbage collector does not look into arrays. "
            "Give the object to add_row(), which keeps it in `owners`."
        )
    return _Column(np.dtype(dtype), shape, fill, order)


class ColumnStore(Generic[_T]):
    """A table with an array for each `column` that its subclass declares, and an owner for each row.

    Growing replaces the arrays, so read them from the store after adding rows. Row numbers are not checked.
    """

    _declared: ClassVar[dict[str, _Column]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._declared = cls._declared | {name: one for name, one in vars(cls).items() if isinstance(one, _Column)}

    def __init__(self) -> None:
        self.count = 0
        """Every row in use is below this, so a pass works on `array[:count]`. Removed rows may lie among them."""
        self.capacity = 0
        """The length of the arrays."""
        self.owners: list[_T | None] = []
        """What `add_row` was given, for each row below `count`; None where the row was removed."""
        self._free_rows: list[
            int
        ] = []  # A heap. Taking the lowest keeps the rows dense, whatever the order of removal.
        self._resize(0)

    @property
    def used(self) -> int:
        """How many rows are in use."""
        return self.count - len(self._free_rows)

    def add_row(self, owner: _T | None = None) -> int:
        """Take the lowest row that is free."""
        if self._free_rows:
            row = heappop(self._free_rows)
            self.owners[row] = owner
            return row
        row = self.count
        if row == self.capacity:
            self.reserve(row + 1)
        self.count = row + 1
        self.owners.append(owner)
        return row

    def remove_row(self, row: int) -> None:
        """Free a row. The others keep their numbers."""
        for array, blank in self._blanks:
            array[row] = blank
        self.owners[row] = None
        heappush(self._free_rows, row)

    def remove_rows(self, rows: Sequence[int] | Rows) -> None:
        """Free many rows, with one write to each column."""
        numbers = np.asarray(rows, np.intp)
        for array, blank in self._blanks:
            array[numbers] = blank
        for row in numbers.tolist():
            self.owners[row] = None
            heappush(self._free_rows, row)

    def swap_remove(self, row: int) -> _T | None:
        """Free a row by moving the last one into it, so that there are no gaps. Returns the owner that moved."""
        if self._free_rows:
            raise StateError(
                f"This {type(self).__name__} has gaps from remove_row(), so swap_remove() cannot keep it dense. "
                "Use only one of the two on a store."
            )
        last = self.count = self.count - 1
        moved = self.owners.pop()
        if row != last:
            self.owners[row] = moved
            for array in self._arrays:
                array[row] = array[last]
        for array, blank in self._blanks:
            array[last] = blank
        return None if row == last else moved

    def compact(self) -> None:
        """Close the gaps, and free the spare memory. Rows keep their order, so `owners` gives their new numbers."""
        kept = np.delete(np.arange(self.count), self._free_rows)
        for array in self._arrays:
            array[: len(kept)] = array[kept]
        self.count, self.owners, self._free_rows = len(kept), [self.owners[row] for row in kept.tolist()], []
        self._resize(self.count)

    def reserve(self, rows: int) -> None:
        """Make the arrays at least this long. They grow by a quarter or more, so adding rows stays cheap."""
        if rows > self.capacity:
            self._resize(max(rows, self.capacity + self.capacity // 4, _MIN_CAPACITY))

    def clear(self) -> None:
        """Free every row, and the arrays' memory."""
        self.count, self.owners, self._free_rows = 0, [], []
        self._resize(0)

    def copy(self) -> Self:
        """A store with its own arrays and rows, for a snapshot. Owners and a subclass's attributes are shared."""
        twin = copy.copy(self)
        twin.owners, twin._free_rows = self.owners.copy(), self._free_rows.copy()
        for name in self._declared:
            setattr(twin, name, getattr(self, name).copy("K"))
        twin._arrays = [_opaque(getattr(twin, name)) for name in self._declared]
        twins = dict(zip(map(id, self._arrays), twin._arrays, strict=True))
        twin._blanks = [(twins[id(array)], blank) for array, blank in self._blanks]
        twin.on_resize()
        return twin

    def on_resize(self) -> None:
        """Called whenever the arrays have been replaced, `__init__` included: the place to renew views of them."""

    def _allocate(self, name: str, capacity: int) -> AnyArray:
        declared = self._declared[name]
        return np.zeros((capacity, *declared.shape), declared.dtype, declared.order)

    def _resize(self, capacity: int) -> None:
        kept, arrays, blanks = min(capacity, self.capacity), [], []
        for name, declared in self._declared.items():
            array = self._allocate(name, capacity)
            arrays.append(_opaque(array))
            if kept:
                arrays[-1][:kept] = _opaque(getattr(self, name))[:kept]
            if declared.fill is not None:
                blank = _opaque(np.full((1, *declared.shape), declared.fill, declared.dtype))[0]
                blanks.append((arrays[-1], blank))
                # Otherwise the system hands out pages as they are used.
                if np.frombuffer(blank.tobytes(), np.uint8).any():
                    arrays[-1][kept:] = blank
            setattr(self, name, array)
        self.capacity, self._arrays, self._blanks = capacity, arrays, blanks
        self.on_resize()


def _opaque(array: AnyArray) -> AnyArray:
    """View a structured array as plain bytes. NumPy would otherwise copy it field by field."""
    return array.view(f"V{array.itemsize}") if array.dtype.names else array
