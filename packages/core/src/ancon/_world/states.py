"""The state of components and services, copied so that a rollback can give it back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from itertools import chain, compress, count, repeat
from operator import is_, is_not
from typing import Any

from ancon._errors import ArgumentError
from ancon._math.frozen import FROZEN
from ancon._saveable import Saveable, fixed_fields, tuple_getter

# Values of these types are shared by copies, so they are not inspected.
_CONSTANT = frozenset((type(None), bool, int, float, str, bytes, *FROZEN.values()))
_all_constant = _CONSTANT.issuperset


class Attributes:
    """The same attributes of many objects. They are read and compared in C loops, since most never change."""

    def __init__(self, owners: Sequence[Any], read: Callable[[Any], tuple[Any, ...]]) -> None:
        self._owners, self._read = owners, read
        self.values = list(chain.from_iterable(map(read, owners)))
        self.width = len(self.values) // max(len(owners), 1)

    def of(self, index: int) -> list[Any]:
        return self.values[index * self.width : (index + 1) * self.width]

    def reassigned(self) -> list[int]:
        """The indices of the owners on which one is no longer the very object that was noted."""
        now = chain.from_iterable(map(self._read, self._owners))
        try:
            changed = list(compress(count(), map(is_not, now, self.values)))
        except AttributeError:  # One was deleted.
            return list(range(len(self._owners)))
        return list(dict.fromkeys([place // self.width for place in changed]))


class States:
    """`fields` gives, for classes whose other state a plugin rolls back, the values to note: each is in `_name`."""

    def __init__(self, owners: list[Saveable], shared: Iterable[object], fields: Mapping[type, Sequence[str]]) -> None:
        self._owners = owners
        self._shared = {id(thing): thing for thing in (*shared, *owners)}
        self._tables: list[tuple[list[int], Sequence[str], Attributes]] = []  # With the owners' indices and the keys.
        by_class: dict[type[Saveable], list[int]] = defaultdict(list)
        for index, cls in enumerate(map(type, owners)):
            by_class[cls].append(index)
        memo, others = self._shared.copy(), []
        for cls, indices in by_class.items():
            if not self._tabulate(cls, indices, fields.get(cls), memo):
                others += indices
        # The memo goes by id(), so the originals must outlive it.
        originals = {index: owners[index].save_state() for index in sorted(others)}
        self._states = {index: self._copy(index, state, memo) for index, state in originals.items()}

    def _tabulate(self, cls: type[Saveable], indices: list[int], names: Sequence[str] | None, memo: Any) -> bool:
        layout = (names, tuple_getter([f"_{name}" for name in names])) if names else fixed_fields(cls)
        if layout is None:
            return False
        try:
            table = Attributes([self._owners[index] for index in indices], layout[1])
        except AttributeError:  # One is not set yet.
            return False
        values, width = table.values, table.width
        for column in range(width):
            if not _all_shared(originals := values[column::width], memo):
                memo[id(originals)] = originals
                values[column::width] = [self._copy(*one, memo) for one in zip(indices, originals, strict=True)]
        self._tables.append((indices, layout[0], table))
        return True

    def load(self, chosen: Iterable[Saveable]) -> None:
        """Give these their state, whether or not it has changed."""
        if wanted := set(map(id, chosen)):
            states = {index: state for index, state in self._states.items() if id(self._owners[index]) in wanted}
            for indices, names, table in self._tables:
                for row, index in enumerate(indices):
                    if id(self._owners[index]) in wanted:
                        states[index] = dict(zip(names, table.of(row), strict=True))
            self._load(states, self._shared.copy())

    def load_changed(self) -> None:
        memo = self._shared.copy()
        states = self._states | self._reassigned()
        self._load(states, memo)
        # Loading one may change another, as a model's `cast_shadows` does its renderers.
        if states:
            self._load({index: state for index, state in self._reassigned().items() if index not in states}, memo)

    def _reassigned(self) -> dict[int, dict[str, Any]]:
        """Find the objects whose state has changed. A mutable value was copied, so it always counts as changed."""
        return {
            indices[row]: dict(zip(names, table.of(row), strict=True))
            for indices, names, table in self._tables
            for row in table.reassigned()
        }

    def _load(self, states: Mapping[int, dict[str, Any]], memo: dict[int, Any]) -> None:
        for index, state in [(index, self._copy(index, states[index], memo)) for index in sorted(states)]:
            self._owners[index].load_state(state)

    def _copy(self, index: int, value: Any, memo: dict[int, Any]) -> Any:
        try:
            return _copy(value, memo)
        except TypeError as error:
            raise ArgumentError(
                f"The state of {type(self._owners[index]).__name__} cannot be copied ({error}). "
                "Define save_state(), or make it a @dataclass, to leave that value out."
            ) from error


def _all_shared(values: list[Any], memo: dict[int, Any]) -> bool:
    """Whether a copy can share every value: each is a constant, an asset or the like, or a tuple of those."""
    kinds: set[Any] = set(map(type, values))
    for kind in kinds - _CONSTANT:
        alike = list(compress(values, map(is_, map(type, values), repeat(kind))))
        if kind is tuple:
            shared = _all_shared(list(chain.from_iterable(alike)), memo)
        else:
            try:
                shared = all(map(is_, alike, map(kind.__deepcopy__, alike, repeat(memo))))
            except (AttributeError, TypeError):  # Copying them one by one says which cannot be.
                shared = False
        if not shared:
            return False
    return True


def _copy(value: Any, memo: dict[int, Any]) -> Any:
    """`deepcopy`, which is slow to pass over numbers and text in the commonest containers."""
    kind = type(value)
    if kind in _CONSTANT:
        return value
    if id(value) in memo:
        return memo[id(value)]
    if kind is list:
        copy: Any = memo.setdefault(id(value), [])
        copy += value if _all_constant(map(type, value)) else [_copy(item, memo) for item in value]
    elif kind is dict and _all_constant(map(type, value)):
        copy = memo[id(value)] = value.copy()
        for key, item in value.items():
            if type(item) not in _CONSTANT:
                copy[key] = _copy(item, memo)
    elif kind is tuple:
        items = [_copy(item, memo) for item in value]
        copy = memo.setdefault(id(value), value if all(map(is_, items, value)) else tuple(items))
    else:
        copy = deepcopy(value, memo)
    return copy
