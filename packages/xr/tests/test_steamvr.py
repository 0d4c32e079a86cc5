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
REFUSED_GAME = """
import _ctypes, atexit, sys
from ancon import App
from ancon_xr import Xr
from ancon_xr._openxr.session import xr
loaded = []

def refuse(_):
    _ctypes.dlclose(loaded.pop())  # As the loader does when xrCreateInstance fails.
    atexit.register(print, "saved")
    raise xr.RuntimeFailureError

xr.enumerate_instance_extension_properties = lambda: loaded.append(_ctypes.dlopen(sys.argv[1])) or []
xr.create_instance = refuse
App(headless=True, plugins=["xr"])[Xr].probe()
sys.exit(3)
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="It needs Linux, and a C compiler.")
@pytest.mark.parametrize("game", [GAME, REFUSED_GAME], ids=["played", "refused"])
def test_a_game_ends_with_its_own_status_and_output(tmp_path, game):
    library = tmp_path / "Steam Library" / "vrclient.so"
    library.parent.mkdir()
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=LIBRARY, text=True, check=True)
    done = subprocess.run([sys.executable, "-c", game, library], capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"saved\n", b"")
