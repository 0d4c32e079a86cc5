"""A growing array of records whose rows are lent out."""

from typing import Generic, TypeVar

import numpy as np

from ancon import AnyArray

_T = TypeVar("_T")


class Records(Generic[_T]):
    """A column per field, and an owner per row. A free row is all zeros. Growing replaces the columns."""

    def __init__(self, **fields: type | tuple[type, int]) -> None:
        """Each field is a type, or a type and a width."""
        self.owners: dict[int, _T] = {}
        self._columns: dict[str, AnyArray] = {
            name: np.zeros((0, kind[1]), kind[0]) if isinstance(kind, tuple) else np.zeros(0, kind)
            for name, kind in fields.items()
        }
        self._free: list[int] = []

    def __getitem__(self, field: str) -> AnyArray:
        return self._columns[field]

    def take(self, owner: _T) -> int:
        if not self._free:
            count = len(self.owners)
            extra = count // 2 + 1
            for name, column in self._columns.items():
                self._columns[name] = np.concatenate((column, np.zeros((extra, *column.shape[1:]), column.dtype)))
            self._free = list(reversed(range(count, count + extra)))
        row = self._free.pop()
        self.owners[row] = owner
        return row

    def give_back(self, row: int) -> None:
        del self.owners[row]
        for column in self._columns.values():
            column[row] = 0
        self._free.append(row)

    def read(self, row: int) -> dict[str, object]:
        return {name: column[row] for name, column in self._columns.items()}

    def write(self, row: int, **values: object) -> None:
        for name, value in values.items():
            self._columns[name][row] = value
