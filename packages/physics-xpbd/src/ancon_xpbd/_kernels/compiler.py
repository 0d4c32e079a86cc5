"""How kernels are compiled, and the log message that says so."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_F = TypeVar("_F", bound=Callable[..., Any])
_numba: Any = numba
_event: Any = event
# Without reference counts, code compiles and runs faster. Division by zero gives NaN, which the engine reports.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HERE = Path(__file__).parent
_SOURCES = sorted((*_HERE.glob("*.py"), *_HERE.parent.glob("_layout.py")))
_EDITION = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]


def kernel(function: _F) -> _F:
    """Compile a function that Python calls, and cache it on disk."""
    # Numba watches only a kernel's own file, so after an upgrade it would run old copies of what the kernel calls.
    function.__qualname__ += f"_{_EDITION}"
    try:
        return cast("_F", _numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # There is no folder that it may write to.
        return cast("_F", _numba.njit(**_OPTIONS)(function))


def routine(function: _F) -> _F:
    """Compile a function that only compiled code calls."""
    return cast("_F", _numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: _F) -> _F:
    """A routine so small that a call would cost more than its work."""
    return cast("_F", _numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _Notice(event.Listener):
    said = False

    def on_start(self, event: object) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("ancon.xpbd").warning(
                "Compiling the XPBD solver, which can take a minute. Later runs load it from Numba's cache."
            )

    def on_end(self, event: object) -> None:
        pass


@contextmanager
def log_compilation() -> Iterator[None]:
    """Log once if anything inside has to be compiled."""
    with _event.install_listener("numba:compile", _Notice()):
        yield
