"""Imports the glfw binding, with the library that came in its wheel."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from ancon_scene import DisplayError


def _bundled() -> Path | None:
    spec = importlib.util.find_spec("glfw")
    if spec is None or spec.origin is None:
        return None
    wayland = os.environ.get("XDG_SESSION_TYPE") == "wayland"
    variant = os.environ.get("PYGLFW_LIBRARY_VARIANT") or ("wayland" if wayland else "x11")
    library = Path(spec.origin).parent / variant / "libglfw.so"
    return library if library.is_file() else None


def _import() -> Any:
    # Left to itself, the binding looks in the working directory too, and tries each find in a subprocess.
    library = None if "PYGLFW_LIBRARY" in os.environ else _bundled()
    if library:
        os.environ["PYGLFW_LIBRARY"] = str(library)
    # If cffi is installed, the binding starts its C parser, for Vulkan's sake. That is a tenth of a game's imports.
    hide_cffi = "cffi" not in sys.modules
    if hide_cffi:
        sys.modules["cffi"] = None  # type: ignore[assignment]
    try:
        module: Any = importlib.import_module("glfw")
    except ImportError as error:
        raise DisplayError(f"GLFW cannot be loaded: {error} Reinstall the package glfw, or run headless.") from error
    finally:
        if hide_cffi:
            del sys.modules["cffi"]
        if library:
            del os.environ["PYGLFW_LIBRARY"]
    module.ERROR_REPORTING = "log"  # Else it warns on stderr. Failures that matter are read from `get_error`.
    return module


glfw = _import()


def last_error() -> str:
    text = glfw.get_error()[1] or b"no reason was given"
    return str(text.decode(errors="replace")).rstrip(".")
