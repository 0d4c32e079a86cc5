"""A workaround for SteamVR for Linux, whose library deadlocks in its own destructors (SteamVR-for-Linux, issue 422).

Those run when `xrDestroyInstance` or a failed `xrCreateInstance` unloads it, or else when the process exits.
"""

import atexit
import ctypes
import os
import re
import sys
from pathlib import Path


def keep_loaded() -> None:
    """If that library is in this process, see that its destructors never run."""
    if sys.platform == "linux" and (found := re.search(rb"/.*/vrclient\.so$", _mapped_files(), re.MULTILINE)):
        ctypes.CDLL(os.fsdecode(found[0]), os.RTLD_NOLOAD | os.RTLD_NODELETE)
        # C's exit handlers run after all of Python's, newest first, and this one passes the status to `_exit`.
        libc = ctypes.CDLL(None)
        atexit.register(libc.on_exit, libc._exit, None)


def _mapped_files() -> bytes:
    maps = Path("/proc/self/maps")
    return maps.read_bytes() if maps.exists() else b""
