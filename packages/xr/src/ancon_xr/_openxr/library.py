"""Loads pyopenxr, and converts its results to the engine's types."""

import ctypes
import importlib
import os
from typing import Any

from ancon import quat, vec3
from ancon_xr._tracking import XrError, XrPose

VALID, TRACKED = 0x3, 0xC  # Bits of a location's flags, for its orientation and its position together.


def load() -> Any:
    # Otherwise the loader repeats on stderr the errors that the engine reports more clearly.
    os.environ.setdefault("XR_LOADER_DEBUG", "none")
    try:
        return importlib.import_module("xr")
    except Exception as error:  # It loads native libraries as it is imported, and each fails in its own way.
        raise XrError(
            f"The OpenXR loader cannot be loaded: {error}. Reinstall the package pyopenxr, which holds it."
        ) from error


def extension(instance: Any, name: str) -> Any:
    """An extension's raw function. pyopenxr's wrappers for those that are needed here fail to import, or pass null."""
    xr = load()
    return ctypes.cast(xr.get_instance_proc_addr(instance, name), getattr(xr, f"PFN_{name}"))


def succeed(result: int) -> int:
    """Raises for a raw call's error. Unlike the wrappers, it lets results such as "not focused" pass."""
    if result < 0:
        xr = load()
        raise xr.check_result(xr.Result(result))
    return result


def pose_of(pose: Any) -> XrPose:
    x, y, z, w, *position = memoryview(pose).cast("B").cast("f")
    return XrPose(vec3(*position), quat(w, x, y, z))


def reason(error: Exception) -> str:
    result = getattr(error, "get_result_enum", lambda: None)()
    return str(error).rstrip(".") if result is None else f"XR_{result.name}"
