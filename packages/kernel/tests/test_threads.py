"""Long passes give the same bits on any number of threads."""

import numpy as np
import pytest

from ancon_kernel import _native

SHARED = ["cull_boxes", "fit_boxes", "gather_world_matrices", "rotate_rows"]
ROWS = 70_001


@pytest.fixture(autouse=True)
def two_threads_afterwards():
    yield
    _native.set_threads(2)


def outcome(name, given, threads):
    _native.set_threads(threads)
    return [np.asarray(value).tobytes() for value in (getattr(_native, name)(*given), *given) if value is not None]


@pytest.mark.parametrize("name", SHARED)
def test_threads_change_no_result(cases, name):
    alone, shared = (outcome(name, getattr(cases(3, ROWS), name)(), threads) for threads in (1, 4))
    assert alone == shared


@pytest.mark.parametrize("place", [0, ROWS // 2, ROWS - 1])
def test_a_wrong_row_raises_whichever_thread_meets_it(cases, place):
    given = cases(4, ROWS).rotate_rows()
    given[2][place] = -1
    with pytest.raises(IndexError):
        outcome("rotate_rows", given, 4)


@pytest.mark.parametrize("place", [0, ROWS // 2, ROWS - 1])
def test_one_mirrored_matrix_is_reported_whichever_thread_meets_it(cases, place):
    given = cases(5, ROWS).fit_boxes()
    _native.set_threads(4)
    given[1][:] = np.identity(4)
    _native.fit_boxes(*given)
    assert not _native.fit_boxes(*given)
    given[1][place, 0, 0] = -1
    assert _native.fit_boxes(*given)
