"""The column store, against a dictionary that does the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import ArgumentError, ColumnStore, StateError, column

RECORD = np.dtype([("mass", np.float64), ("kind", np.uint8)], align=True)


class Sparks(ColumnStore):
    positions = column(np.float32, 3)
    boxes = column(np.float32, 2, fill=(1, 2), order="F")
    records = column(RECORD, fill=np.array((0.5, 7), RECORD))
    scratch = column(np.int64, fill=None)

    def on_resize(self):
        self.by_component = self.boxes.T

    def put(self, number):
        row = self.add_row(number)
        self.positions[row] = self.boxes[row] = self.scratch[row] = number
        self.records[row] = number, 1
        return row


def assert_holds(store, expected):
    assert store.used == len(expected)
    assert store.owners == [expected.get(row) for row in range(store.count)]
    assert store.by_component.flags.c_contiguous
    for row in range(store.capacity):
        number = expected.get(row)
        found = store.positions[row].tolist(), store.by_component[:, row].tolist(), store.records[row].item()
        blank = [0, 0, 0], [1, 2], (0.5, 7)
        assert found == (blank if number is None else ([number] * 3, [number] * 2, (number, 1)))
        assert number is None or store.scratch[row] == number


@given(st.lists(st.tuples(st.integers(0, 30), st.sets(st.integers(0, 60), max_size=20), st.booleans()), max_size=6))
def test_rows_keep_their_values_and_the_lowest_free_one_is_taken(steps):
    store, expected, number = Sparks(), {}, 0
    for adds, removals, in_bulk in steps:
        for _ in range(adds):
            number += 1
            lowest = min(set(range(len(expected) + 1)) - expected.keys())
            assert store.put(number) == lowest
            expected[lowest] = number
        rows = [row for row in removals if expected.pop(row, None)]
        if in_bulk:
            store.remove_rows(rows)
        else:
            for row in rows:
                store.remove_row(row)
        assert_holds(store, expected)
    store.compact()
    assert_holds(store, {new: expected[old] for new, old in enumerate(sorted(expected))})
    assert store.put(7) == len(expected)


@given(st.integers(1, 40), st.lists(st.integers(0, 100), max_size=40))
def test_swap_remove_leaves_no_gaps(count, picks):
    store, numbers = Sparks(), list(range(1, count + 1))
    for number in numbers:
        store.put(number)
    for pick in picks[:count]:
        row, last = pick % len(numbers), numbers.pop()
        numbers[row : row + 1] = [last] * (row < len(numbers))
        assert store.swap_remove(row) == (last if row < len(numbers) else None)
    assert_holds(store, dict(enumerate(numbers)))


def test_a_copy_goes_its_own_way():
    store = Sparks()
    for number in (1, 2, 3):
        store.put(number)
    store.remove_row(1)
    twin = store.copy()
    store.clear()
    assert twin.put(9) == 1
    assert_holds(store, {})
    assert_holds(twin, {0: 1, 1: 9, 2: 3})


def test_a_subclass_adds_columns_to_those_of_its_base():
    class Embers(Sparks):
        heat = column(np.float32, fill=20)

    embers = Embers()
    row = embers.put(4)
    assert (embers.heat[row], embers.scratch[row]) == (20, 4)
    assert not hasattr(Sparks(), "heat")


def test_misuse_is_refused():
    with pytest.raises(ArgumentError, match="owners"):
        column(object)
    store = Sparks()
    store.remove_row(store.put(1))
    with pytest.raises(StateError, match="only one of the two"):
        store.swap_remove(0)
