import copy
import operator
import pickle
import sys

import numpy as np
import pytest
from pyglm import glm

from ancon import UP, ArgumentError, FrozenError, euler, freeze, mat4, quat, vec2, vec3, vec4

TURN = euler(10, 20, 30)
VALUES = [vec2(1, 2), vec3(1, 2, 3), vec4(1, 2, 3, 4), TURN, glm.translate(vec3(1, 2, 3)) * mat4(TURN)]


@pytest.mark.parametrize("name", ["position", "rotation", "scale", "world_position", "world_rotation", "forward"])
def test_part_of_a_transforms_value_cannot_be_set(world, name):
    with pytest.raises(FrozenError, match="Assign a whole new value"):
        getattr(world.spawn().transform, name).x = 5


@pytest.mark.parametrize("plain", VALUES)
@pytest.mark.parametrize("in_place", [operator.iadd, operator.isub, operator.imul])
def test_an_operator_in_place_gives_a_new_value_as_the_plain_type_would(plain, in_place):
    frozen = freeze(plain)
    expected = in_place(copy.copy(plain), plain)
    assert in_place(frozen, frozen) == in_place(frozen, plain) == in_place(copy.copy(plain), frozen) == expected
    assert frozen == plain


@pytest.mark.parametrize("plain", VALUES)
def test_it_prints_pickles_and_copies_as_a_value(plain):
    frozen = freeze(plain)
    assert repr(frozen) == repr(plain)
    for twin in (pickle.loads(pickle.dumps(frozen)), copy.deepcopy(frozen)):
        assert twin == plain
        with pytest.raises(FrozenError):
            twin[0] = twin[1]


def test_a_constant_survives_being_added_to():
    way = UP
    way += (1, 0, 0)
    way.z = 5
    assert (way, UP) == ((1, 1, 5), (0, 1, 0))


def test_the_columns_of_a_matrix_are_frozen_too():
    matrix = freeze(mat4())
    for column in (matrix[3], *matrix):
        with pytest.raises(FrozenError):
            column.x = 5


def test_a_frozen_rotation_multiplies_and_slerps_as_a_quaternion():
    frozen, other = freeze(TURN), euler(yaw=90)
    assert (frozen * other, other * frozen, frozen * UP) == (TURN * other, other * TURN, TURN * vec3(UP))
    assert glm.slerp(frozen, other, 0.3) == glm.slerp(TURN, other, 0.3)


def test_what_glm_makes_of_a_frozen_rotation_that_it_took_for_a_vec4_is_refused(world):
    pose = world.spawn().transform
    with pytest.raises(ArgumentError, match=r"give it quat\(rotation\)"):
        pose.rotation = glm.rotate(pose.rotation, 1.0, UP)
    pose.rotation = glm.rotate(quat(pose.rotation), np.pi / 2, UP)
    assert pose.forward.x == pytest.approx(-1)


def test_a_frozen_arrays_copies_and_results_are_writable():
    frozen = grown = freeze(np.zeros((2, 3)))
    grown += 1
    for result in (grown, frozen.copy(), frozen * 2, frozen[[0, 1]]):
        result[0] = 7
    assert (frozen.sum(), grown.sum()) == (0, 24)
    with pytest.raises(FrozenError):
        frozen[0][1] = 7


@pytest.mark.parametrize("value", VALUES)
def test_copies_and_tuples_leak_nothing(value):
    frozen, before = freeze(value), sys.getallocatedblocks()
    for _ in range(2000):
        twin = copy.deepcopy(value)
        assert (twin == value, twin is value, type(twin)) == (True, False, type(value))
        assert len(frozen.to_tuple()) == len(value)
    assert sys.getallocatedblocks() - before < 1000
