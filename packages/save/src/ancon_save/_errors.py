"""The error raised by saving and loading, and how it is given a location in the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ancon import AnconError


class SaveError(AnconError, ValueError):
    """Something cannot be saved, or a file cannot be loaded. The world and the file are unchanged."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Report any error that a file's values make a class raise as an error in the file, located at `place`."""
    try:
        yield
    except Exception as error:
        raise_within(place, error)


def raise_within(place: str, error: Exception) -> NoReturn:
    """Like `within`, for loops in which a context manager would cost more than the work."""
    reason = str(error) if isinstance(error, AnconError) else f"{type(error).__name__}: {error}"
    raise SaveError(f"{place}: {reason}") from (error.__cause__ if isinstance(error, SaveError) else error)
