"""Finding OpenAL Soft."""

import os
import sys
from typing import Any

from ancon import AnconError

# Homebrew keeps it off every search path, where Apple's own OpenAL would be found, which lacks the extensions.
_HOMEBREW = ("/opt/homebrew/opt/openal-soft/lib", "/usr/local/opt/openal-soft/lib")
INSTALL = "Install OpenAL Soft 1.19 or later: libopenal1 on Debian and Ubuntu, or `brew install openal-soft` on macOS."


class NoDeviceError(AnconError, OSError):
    """There is no way to make sound. It never reaches a game, which gets a warning and runs silent."""


def load() -> tuple[Any, Any, Any]:
    """The modules `al` and `alc` of pyopenal, and the library under them."""
    kept = {name: os.environ.get(name) for name in ("PATH", "DYLD_LIBRARY_PATH")}
    os.environ.setdefault("PATH", "")  # pyopenal needs one, and appends to it in Windows' form on every system.
    if sys.platform == "darwin":  # ctypes reads this as it searches.
        os.environ["DYLD_LIBRARY_PATH"] = ":".join(filter(None, (kept["DYLD_LIBRARY_PATH"], *_HOMEBREW)))
    try:
        from openal import al, al_lib, alc  # type: ignore[import-untyped]
    except Exception as error:  # Its own class of error cannot be imported when this fails.
        raise NoDeviceError(f"OpenAL cannot be loaded ({error}). {INSTALL}") from error
    finally:
        for name, value in kept.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
    return al, alc, al_lib.lib
