"""The error of saving and loading, and how it comes to say where."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ancon import AnconError


class SaveError(AnconError, ValueError):
    """Something cannot be saved, or a file cannot be loaded. The world and the file are as they were."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Whatever a file's values make a class raise is a fault of the file, found at `place`."""
    try:
        yield
    except Exception as error:
        raise_within(place, error)


def raise_within(place: str, error: Exception) -> NoReturn:
    """As `within`, for loops that would spend more on the context than on their work."""
    reason = str(error) if isinstance(error, AnconError) else f"{type(error).__name__}: {error}"
    raise SaveError(f"{place}: {reason}") from (error.__cause__ if isinstance(error, SaveError) else error)
