"""Imports the glfw binding, with the library that came in its wheel. On Linux there is one each for Wayland and X11."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from ancon_scene import DisplayError


def _bundled() -> list[Path]:
    """The libraries worth trying, best first."""
    spec = importlib.util.find_spec("glfw")
    if spec is None or spec.origin is None or "PYGLFW_LIBRARY" in os.environ:
        return []
    x11, wayland = os.environ.get("DISPLAY"), os.environ.get("WAYLAND_DISPLAY")
    if chosen := os.environ.get("PYGLFW_LIBRARY_VARIANT"):
        variants = [chosen.lower()]
    elif os.environ.get("XDG_SESSION_TYPE") == "wayland" or (wayland and not x11):
        variants = ["wayland", *["x11"] * bool(x11)]
    else:
        variants = ["x11", *["wayland"] * bool(wayland)]
    libraries = (Path(spec.origin).parent / variant / "libglfw.so" for variant in variants)
    return [library for library in libraries if library.is_file()]


def _import(*, again: bool = False) -> Any:
    # Left to itself, the binding looks in the working directory too, and tries each find in a subprocess.
    library = _untried.pop(0) if _untried else None
    if library:
        os.environ["PYGLFW_LIBRARY"] = str(library)
    # If cffi is installed, the binding starts its C parser, for Vulkan's sake. That is a tenth of a game's imports.
    hide_cffi = "cffi" not in sys.modules
    if hide_cffi:
        sys.modules["cffi"] = None  # type: ignore[assignment]
    try:
        module: Any = importlib.import_module("glfw")
        if again:  # The module stays the same object, so those that hold it get the new library.
            importlib.reload(sys.modules["glfw.library"])
            importlib.reload(module)
    except ImportError as error:
        raise DisplayError(f"GLFW cannot be loaded: {error} Reinstall the package glfw, or run headless.") from error
    finally:
        if hide_cffi:
            del sys.modules["cffi"]
        if library:
            del os.environ["PYGLFW_LIBRARY"]
    module.ERROR_REPORTING = "log"  # Else it warns on stderr. Failures that matter are read from `get_error`.
    return module


_untried = [] if "glfw" in sys.modules else _bundled()  # A game that imported it first has chosen.
glfw = _import()
"""The `glfw` module, loaded with the library that suits this desktop."""


def try_the_other_library() -> bool:
    """Change between Wayland and X11, if the desktop offers both and no window has worked yet."""
    if not _untried:
        return False
    glfw.terminate()
    _import(again=True)
    return True


def keep_this_library() -> None:
    _untried.clear()


def last_error() -> str:
    text = glfw.get_error()[1] or b"no reason was given"
    return str(text.decode(errors="replace")).rstrip(".")


def printable(text: str) -> str:
    """What C can take: a NUL would end it, and a lone surrogate has no UTF-8."""
    return text.replace("\0", "").encode(errors="replace").decode()
