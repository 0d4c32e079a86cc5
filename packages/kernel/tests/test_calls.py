"""Replaying recorded calls, against ctypes itself."""

import ctypes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import kernel
from ancon_kernel import _native

KINDS = {ctypes.c_ubyte: (0, 255), ctypes.c_int: (-(2**31), 2**31 - 1), ctypes.c_uint64: (0, 2**64 - 1)}
arguments = st.sampled_from(list(KINDS)).flatmap(lambda kind: st.tuples(st.just(kind), st.integers(*KINDS[kind])))


def listener(heard, *kinds):
    return ctypes.CFUNCTYPE(None, *kinds)(lambda *given: heard.append(given))


@given(st.lists(st.lists(arguments, max_size=7), max_size=5), st.sampled_from([0, 2**40]), st.sampled_from([1, 30]))
def test_it_makes_the_calls_that_its_twin_does(signatures, handle, repeats):
    heard, first = [], [ctypes.c_void_p] * bool(handle)
    calls = [(listener(heard, *first, *(k for k, _ in each)), tuple(v for _, v in each)) for each in signatures]
    _native.replay_calls(calls * repeats, handle)
    ours, heard[:] = heard.copy(), []
    kernel._twins["replay_calls"](calls * repeats, handle)
    assert ours == heard == [(*[handle] * bool(handle), *values) for _, values in calls] * repeats


def test_floats_and_plain_functions_go_to_python_and_each_is_called_once():
    heard = []
    calls = [(listener(heard, ctypes.c_int), (1,)), (listener(heard, ctypes.c_float), (0.5,)), (heard.append, (3,))]
    _native.replay_calls(calls, 0)
    assert heard == [(1,), (0.5,), 3]


@pytest.mark.parametrize("calls", [None, [1], [(1, ())], [(bytes(8), ())], [(ctypes.c_void_p(8), ())], [(print, 1)]])
def test_what_is_not_a_call_raises(calls):
    with pytest.raises(TypeError):
        _native.replay_calls(calls, 0)
