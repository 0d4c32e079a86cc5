"""Under scripts/sanitize, the other tests would notice a fault."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ancon_kernel import _native

pytestmark = pytest.mark.skipif(not os.environ.get("ANCON_TEST_SANITIZED"), reason="It runs under scripts/sanitize.")

OVERRUN = """
import numpy as np
from ancon_kernel import _native

poses = np.lib.stride_tricks.as_strided(np.ones((100, 7), np.float32), shape=(101, 7))  # It claims a row too many.
_native.interpolate_poses(poses, poses, np.array([100]), 0.5)
"""


def test_a_read_just_past_an_array_is_caught():
    done = subprocess.run([sys.executable, "-c", OVERRUN], capture_output=True, text=True, check=False)
    assert done.returncode
    assert "AddressSanitizer: heap-buffer-overflow" in done.stderr
    assert " in interpolate_poses " in done.stderr


def test_undefined_behaviour_ends_the_process():
    library = Path(_native.__file__).read_bytes()
    assert b"__ubsan_handle_add_overflow_abort" in library
    assert b"__ubsan_handle_type_mismatch_v1_abort" in library
