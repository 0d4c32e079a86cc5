"""Checking the lists that models and clips are made from."""

from collections.abc import Iterable
from typing import TypeVar

from ancon import ArgumentError, check

_T = TypeVar("_T")


def listed(values: object, plural: str, kind: type[_T]) -> tuple[_T, ...]:
    """`plural` names them for an error, such as "tracks of 'Walk'"."""
    if not isinstance(values, Iterable) or isinstance(values, str):
        raise ArgumentError(f"The {plural} must be a list, not {values!r:.200}. Put even one in brackets.")
    each = f"Each of the {plural}"
    return tuple(check.instance(value, each, kind) for value in values)
