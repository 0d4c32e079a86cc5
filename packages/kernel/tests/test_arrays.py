"""Each array function against its NumPy twin, and against arguments that are wrong in every way."""

import ast
import copy
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import kernel
from ancon_kernel import _native

VALUES = {"euler", "number", "quat", "scale", "vec3"}
LEARNING = {"learn_classes", "learn_values", "register_twin", "set_threads"}
HIERARCHY = {"gather_world_matrices", "stamp_changes"}  # test_transforms.py compares these, as a pair.
FUNCTIONS = {name for name, value in vars(_native).items() if type(value) is type(len)}
ARRAYS = sorted(FUNCTIONS - VALUES - LEARNING - {"replay_calls"})
NAVIGATION = [name for name in ARRAYS if name.startswith("nav_")]
seeds = st.integers(0, 2**32)


def assert_alike(first, second):
    if isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_alike(*pair)
    elif isinstance(first, np.ndarray):
        assert (first.dtype, first.shape) == (second.dtype, second.shape)
        if first.dtype.kind == "f":
            np.testing.assert_allclose(first, second, rtol=1e-4, atol=1e-4)
        else:
            np.testing.assert_array_equal(first, second)
    else:
        assert first == second


def test_every_function_has_a_twin_and_a_stub_and_every_twin_a_function():
    assert set(kernel._twins) == FUNCTIONS - LEARNING - HIERARCHY
    stub = ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text())
    assert {node.name for node in stub.body if isinstance(node, ast.FunctionDef)} == FUNCTIONS


@pytest.mark.parametrize("name", sorted(set(ARRAYS) - HIERARCHY))
@settings(max_examples=30)
@given(seed=seeds, size=st.sampled_from([0, 1, 2, 9, 70, 300]))
def test_it_gives_and_writes_what_its_twin_does(cases, name, seed, size):
    ours, theirs = (getattr(cases(seed, size), name)() for _ in range(2))
    assert_alike(getattr(_native, name)(*ours), kernel._twins[name](*theirs))
    assert_alike(ours, theirs)


@pytest.mark.parametrize("name", NAVIGATION)
@settings(max_examples=60)
@given(seed=seeds, size=st.sampled_from([2, 9, 70]))
def test_navigation_gives_the_same_bits(cases, name, seed, size):
    ours, theirs = (getattr(cases(seed, size), name)() for _ in range(2))
    assert getattr(_native, name)(*ours) == kernel._twins[name](*theirs)
    assert all(map(np.array_equal, ours, theirs))


@pytest.mark.parametrize("name", sorted(set(ARRAYS) - HIERARCHY - {"mark_clusters"}))
def test_a_long_pass_agrees_too(cases, name):
    ours, theirs = (getattr(cases(1, 9000), name)() for _ in range(2))
    assert_alike((getattr(_native, name)(*ours), ours), (kernel._twins[name](*theirs), theirs))


def misshapen(array):
    yield np.zeros(array.shape, np.float16)
    yield array.astype(array.dtype.newbyteorder()) if array.itemsize > 1 else array.astype(np.int8)
    yield array[None]
    yield array.tolist()
    yield "rows"


@pytest.mark.parametrize("name", ARRAYS)
def test_a_wrong_type_or_number_of_arguments_raises(cases, name):
    function, given = getattr(_native, name), getattr(cases(2, 9), name)()
    counts = [sys.getrefcount(each) for each in given if isinstance(each, np.ndarray)]
    wrong = [given[:-1], (*given, 1), ()]
    for place, value in enumerate(given):
        options = misshapen(value) if isinstance(value, np.ndarray) else ["text", object()]
        wrong += [(*given[:place], option, *given[place + 1 :]) for option in options]
    while wrong:
        with pytest.raises((TypeError, ValueError)):
            function(*wrong.pop())
    del value, options
    assert [sys.getrefcount(each) for each in given if isinstance(each, np.ndarray)] == counts


def unaligned(array):
    moved = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    moved[...] = array
    return moved


LAYOUTS = {
    "unaligned": unaligned,
    "backwards": lambda array: np.flip(np.flip(array).copy()),
    "by column": lambda array: array.copy("F"),
    "with gaps": lambda array: array.repeat(2, -1)[..., ::2],
    "with its order of bytes spelled out": lambda array: array.astype(array.dtype.newbyteorder().newbyteorder()),
}


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_reads_any_layout_and_refuses_to_write_one_that_it_cannot(cases, name, layout):
    function, wanted = getattr(_native, name), getattr(cases(7, 9), name)()
    result = function(*wanted)
    for place in (place for place, value in enumerate(wanted) if isinstance(value, np.ndarray)):
        given = list(getattr(cases(7, 9), name)())
        given[place] = LAYOUTS[layout](given[place])
        try:
            assert_alike((function(*given), tuple(given)), (result, wanted))
        except ValueError:
            given[place].setflags(write=False)
            with pytest.raises(ValueError, match="read-only"):
                function(*given)


def spoilt(value, random):
    """Of the right type, and of any size, stride or content."""
    if not isinstance(value, np.ndarray):
        return random.choice([-1, 0, 1, 10**6, 2**62, -(2**63)]).item() if value is not None else None
    value, axis = value.copy(), random.integers(value.ndim)
    match random.integers(6):
        case 0:
            return value.take(np.arange(random.integers(value.shape[axis] + 1)), axis)
        case 1:
            return np.concatenate((value, value), axis)
        case 2:
            return np.flip(value, axis)
        case 3:
            value.setflags(write=False)
        case 4:
            return None
        case _:
            bits = value.reshape(-1).view(np.uint8)
            chosen = random.random(len(bits)) < random.choice([0.02, 0.3])
            bits[chosen] = random.choice([0, 1, 3, 127, 128, 255], np.count_nonzero(chosen))
    return value


@pytest.mark.parametrize("name", ARRAYS)
def test_no_shape_stride_or_index_can_crash_it(cases, name):
    """Under AddressSanitizer, this also shows that nothing outside an array is touched."""
    random, refused = np.random.default_rng(3), 0
    for seed in range(300):
        given = list(getattr(cases(seed, random.choice([1, 9, 70])), name)())
        for place in random.integers(len(given), size=random.integers(1, 3)):
            given[place] = spoilt(given[place], random)
        try:
            getattr(_native, name)(*given)
        except (TypeError, ValueError, IndexError, MemoryError):
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("index", [-1, 10**9])
def test_an_index_out_of_range_raises(cases, name, index):
    given = getattr(cases(4, 9), name)()
    not_indices = {"fit_boxes": {7}, "batch_for_view": {4}, "batch_for_masks": {4}}
    not_indices |= {"stamp_changes": {2}, "batch_for_views": {4, 6}, "locate_pieces": {1}}
    not_indices |= dict.fromkeys(NAVIGATION, range(7))  # Their tables mix indices with coordinates.
    if name in ("advance_particles", "make_particles"):
        options = (getattr(cases(seed, 9), name)() for seed in range(99))
        given = next(each for each in options if all(one is not None for one in each))
    for place, value in enumerate(given):
        if getattr(value, "dtype", None) == np.intp and place not in not_indices.get(name, ()):
            wrong = list(copy.deepcopy(given))
            wrong[place][...] = index * 1000
            if name == "stamp_changes":
                wrong[0][:] = False
            with pytest.raises(IndexError):
                getattr(_native, name)(*wrong)


@pytest.mark.parametrize(("table", "columns"), [(0, [4]), (0, [5]), (0, [8, 9]), (0, [10, 11]), (1, [5])])
def test_a_search_of_a_damaged_navigation_mesh_raises(cases, table, columns):
    given = (*cases(4, 9).nav_find_path()[:8], -8, 0, -8, 8, 0, 8)
    given[table][:, columns] = 10**12 + np.arange(len(columns))
    with pytest.raises(IndexError):
        _native.nav_find_path(*given)


def test_a_cycle_of_parents_raises(cases):
    dirty, parents, *rest = cases(5, 200).stamp_changes()
    dirty[:], parents[1:] = False, np.roll(np.arange(1, len(parents)), -1)
    with pytest.raises(IndexError):
        _native.stamp_changes(dirty, parents, *rest)
    given = cases(5, 200).gather_world_matrices()
    with pytest.raises(IndexError):
        _native.gather_world_matrices(*given[:3], parents, ~dirty, *given[5:])


def test_a_long_pass_lets_other_threads_run_and_survives_what_they_write(cases):
    given, stop, turns = cases(6, 50_000).fit_boxes(), threading.Event(), []

    def meddle():
        while not stop.wait(0.0001):
            given[0][-1] = 10**12 * (len(turns) % 2)
            turns.append(None)

    thread, interval = threading.Thread(target=meddle), sys.getswitchinterval()
    thread.start()
    sys.setswitchinterval(1000)  # Only a pass that lets go of the GIL gives the other thread a turn.
    try:
        turns.clear()
        for _ in range(2000):
            with suppress(IndexError):
                _native.fit_boxes(*given)
            if len(turns) > 5:
                break
        assert len(turns) > 5
    finally:
        sys.setswitchinterval(interval)
        stop.set()
        thread.join()
