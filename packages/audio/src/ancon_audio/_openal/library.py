"""Finding OpenAL Soft."""

import os
from typing import Any

from ancon import AnconError


class NoDeviceError(AnconError, OSError):
    """There is no way to make sound. It never reaches a game, which gets a warning and runs silent."""


def load() -> tuple[Any, Any, Any]:
    """The modules `al` and `alc` of pyopenal, and the library under them."""
    path = os.environ.get("PATH")
    os.environ.setdefault("PATH", "")  # pyopenal needs one, and appends to it in Windows' form on every system.
    try:
        from openal import al, al_lib, alc  # type: ignore[import-untyped]
    except Exception as error:  # Its own class of error cannot be imported when this fails.
        raise NoDeviceError(
            f"OpenAL cannot be loaded ({error}). Install OpenAL Soft, which is libopenal1 on Debian and Ubuntu."
        ) from error
    finally:
        if path is None:
            del os.environ["PATH"]
        else:
            os.environ["PATH"] = path
    return al, alc, al_lib.lib
