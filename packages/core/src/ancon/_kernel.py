"""Chooses, once, between the compiled functions of ancon-kernel and their twins in NumPy. Public as `ancon.kernel`."""

import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from pyglm.glm import quat, vec3

from ancon._math.frozen import FrozenQuat, FrozenVec3

__all__ = ["reason_unused", "twin"]

_F = TypeVar("_F", bound=Callable[..., Any])
_T = TypeVar("_T")
_INTERFACE = 1  # The version of the kernel's classes. A function that changes gets a new name, so functions need none.
_MAX_THREADS = 4  # The kernel's long passes are limited by memory bandwidth, so more threads would not help.


def _load() -> tuple[Any, str | None]:
    if os.environ.get("ANCON_KERNEL") == "0":
        return None, "ANCON_KERNEL is 0."
    try:
        module = importlib.import_module("ancon_kernel._native")
    except ImportError as error:
        if error.name == "ancon_kernel":
            return None, "ancon-kernel is not installed."
        return None, f"ancon-kernel is installed, but its compiled part does not load ({error}). Reinstall it."
    if module.INTERFACE != _INTERFACE:
        return None, "ancon-kernel was made for another version of ancon-core. Upgrade both."
    if not module.learn_values(vec3(1, 2, 3), FrozenVec3(1, 2, 3), quat(1, 2, 3, 4), FrozenQuat(1, 2, 3, 4)):
        return None, "ancon-kernel does not know how this version of PyGLM stores its values. Upgrade ancon-kernel."
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    module.set_threads(min(cores, _MAX_THREADS))
    return module, None


_native, _reason = _load()
_twins: dict[str, Callable[..., Any]] = {}  # By name, for the tests that compare the two.


def reason_unused() -> str | None:
    """None if the kernel is in use, or else a sentence on why it is not."""
    return _reason


def twin(function: _F) -> _F:
    """For Ancon's own packages: a decorator that gives the kernel's function of the same name, if there is one."""
    _twins[function.__name__] = function
    if not hasattr(_native, function.__name__):
        return function
    _native.register_twin(function.__name__, function)
    compiled: _F = getattr(_native, function.__name__)
    compiled.__module__ = function.__module__  # So that a pickle of it opens where there is no kernel.
    return compiled


def choose(compiled: _T, fallback: _T) -> _T:
    return fallback if _native is None else compiled


def compiled_function(name: str) -> Any:
    """A kernel function whose NumPy fallback has a different signature, for use with `choose`."""
    return getattr(_native, name, None)


class _Store:
    __slots__ = ()

    def bind(self, *columns: object) -> None:
        """Tell `Pose` where the arrays now are."""


class _Pose:
    __slots__ = ("_columns", "_row")


if TYPE_CHECKING or _native is None:
    StoreBase = _Store
    PoseBase = _Pose
else:
    StoreBase, PoseBase = _native.Store, _native.Pose


def use_compiled_accessors(transform: type, columns: type) -> None:
    """Give `transform` the kernel's properties and methods. The Python ones remain as fallbacks for unusual input."""
    if _native is not None:
        for name in vars(PoseBase).keys() & vars(transform).keys():
            if not name.startswith("_"):
                _native.register_twin(f"Transform.{name}", vars(transform)[name])
                setattr(transform, name, vars(PoseBase)[name])
        _native.learn_classes(columns, transform)
