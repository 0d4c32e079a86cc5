"""SteamVR cannot run here, so a library of the same name with a destructor that never returns stands in for it."""

import shutil
import subprocess
import sys

import pytest

LIBRARY = """
#include <stdlib.h>
#include <unistd.h>
static void deadlock(void) { pause(); }
__attribute__((constructor)) static void start(void) { atexit(deadlock); }
"""
GAME = """
import _ctypes, atexit, sys
from ancon_xr._openxr.steamvr import keep_loaded
atexit.register(print, "saved")
runtime = _ctypes.dlopen(sys.argv[1])
keep_loaded()
_ctypes.dlclose(runtime)  # As the OpenXR loader does in xrDestroyInstance.
sys.exit(3)
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="It needs Linux, and a C compiler.")
def test_a_game_ends_with_its_own_status_and_output(tmp_path):
    library = tmp_path / "Steam Library" / "vrclient.so"
    library.parent.mkdir()
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=LIBRARY, text=True, check=True)
    done = subprocess.run([sys.executable, "-c", GAME, library], capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"saved\n", b"")
