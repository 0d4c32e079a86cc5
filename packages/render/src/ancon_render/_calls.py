"""Replays a recorded list of calls to a C library."""

from collections.abc import Callable
from typing import TypeAlias

from ancon import kernel

Calls: TypeAlias = list[tuple[Callable[..., object], tuple[float, ...]]]
"""ctypes functions, each with its arguments. A parameter that is a float must be given as one, and not as an int."""


@kernel.twin
def replay_calls(calls: Calls, handle: int) -> None:
    """Make each call, with `handle` before its arguments unless that is 0."""
    if handle:
        for function, arguments in calls:
            function(handle, *arguments)
    else:
        for function, arguments in calls:
            function(*arguments)
