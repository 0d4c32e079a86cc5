import math
import pickle

import numpy as np
import pytest

from ancon import ArgumentError, FrozenError, check


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e39, 10**400, "1", None, 0, 2.5])
def test_a_number_must_be_finite_and_within_its_limits(value):
    with pytest.raises(ArgumentError, match="mass must be a finite number above 0 and of at most 2, not"):
        check.number(value, "mass", above=0, most=2)


def test_numpy_scalars_become_plain_values():
    values = check.number(np.float32(1), ""), check.integer(np.int8(2), ""), check.flag(np.True_, "")
    assert [(type(value), value) for value in values] == [(float, 1), (int, 2), (bool, True)]


@pytest.mark.parametrize(("convert", "value"), [(check.integer, 1.0), (check.flag, "no"), (check.text, b"x")])
def test_look_alikes_are_refused(convert, value):
    with pytest.raises(ArgumentError):
        convert(value, "It")


@pytest.mark.parametrize("values", [[-1], [2**32], [0.5]])
def test_whole_numbers_are_never_wrapped_or_cut(values):
    with pytest.raises(ArgumentError):
        check.array(values, "Indices", (None,), np.uint32)


@pytest.mark.parametrize("empty", [[], np.zeros((0, 3))])
def test_an_empty_array_of_any_type_passes(empty):
    assert check.array(empty, "Indices", (None, 3), np.uint32).shape == (0, 3)


def test_a_matrix_is_indexed_by_row_and_then_column():
    rows = np.eye(4)
    rows[:3, 3] = 1, 2, 3
    assert check.mat4(rows, "")[3] == (1, 2, 3, 1)


def test_a_field_checks_freezes_and_reports():
    class Wind:
        way = check.Field(check.direction, then="changed")
        changes = 0

        def changed(self):
            self.changes += 1

    wind = Wind()
    wind.way = (0, 0, 5)
    with pytest.raises(ArgumentError, match=r"Wind\.way must be a direction"):
        wind.way = (0, 0, 0)
    with pytest.raises(FrozenError):
        wind.way.x = 1
    assert (wind.way, wind.changes) == ((0, 0, 1), 1)


@pytest.mark.parametrize(("convert", "count"), [(check.vec2, 2), (check.vec3, 3), (check.vec4, 4)])
def test_a_huge_whole_number_in_a_vector_is_kept_or_refused_and_never_wrapped(convert, count):
    assert convert((2**70,) * count, "It").x == 2.0**70
    with pytest.raises(ArgumentError, match="finite numbers"):
        convert([10**400] * count, "It")


def test_a_field_can_be_pickled_with_its_class_as_cloudpickle_does():
    class Ship:
        mass = check.Field(check.number, above=0)

    Ship.mass = pickle.loads(pickle.dumps(Ship.mass))
    ship = Ship()
    ship.mass = 3
    assert ship.mass == 3
    with pytest.raises(ArgumentError, match=r"Ship\.mass"):
        ship.mass = 0
