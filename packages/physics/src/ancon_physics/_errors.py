"""Physics errors, and how they are given an entity's name."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar, cast

from pyglm.glm import length

from ancon import AnconError, ArgumentError, Component, check, vec3

_T = TypeVar("_T")
# Solvers square and multiply their inputs in float32, which these keep finite.
LARGEST = 1e12
FARTHEST = 1e9  # Metres.
_CONSTANT = frozenset((type(None), bool, float, str))


class PhysicsError(AnconError, ValueError):
    """A body, collider or joint cannot be simulated as it is."""


class UnsupportedError(PhysicsError):
    """The app's solver lacks a feature that another one has."""


class NamingEntity:
    """A context in which a bad argument's error gains the name of the component's entity."""

    __slots__ = ("_component",)

    def __init__(self, component: Component) -> None:
        self._component = component

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, ArgumentError) and self._component.entity:
            raise ArgumentError(f"On {self._component.entity.name!r}: {error}") from None


class Setting(check.Field[_T]):
    """A field of a component that names its entity when refused, and keeps its value if `then` raises."""

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self._stored_as = f"_{name}"
        self._passed: object = self  # The last constant that `recheck` left as it was. Most are defaults, and recur.

    def __set__(self, holder: object, value: object) -> None:
        before = getattr(holder, self._stored_as)
        try:
            super().__set__(holder, value)
        except AnconError:
            setattr(holder, self._stored_as, before)
            with NamingEntity(cast("Component", holder)):
                raise

    def recheck(self, holder: object) -> None:
        value = getattr(holder, self._stored_as)
        if value is not self._passed:
            super().__set__(holder, value)
            if type(value) in _CONSTANT and getattr(holder, self._stored_as) is value:
                self._passed = value
        elif self._then is not None:
            getattr(holder, self._then)()


def recheck(component: Component, names: Iterable[str]) -> None:
    """Check the values that a constructor stored unchecked. This is deferred so that an error can name the entity."""
    kind: type = type(component)
    with NamingEntity(component):
        for name in names:
            _setting(kind, name).recheck(component)


@lru_cache(maxsize=256)
def _setting(kind: type, name: str) -> "Setting[Any]":
    return next(found for base in kind.__mro__ if isinstance(found := vars(base).get(name), Setting))


def amount(value: Any, what: str, *, above: float | None = None) -> float:
    """A number that is not negative, and that a solver can work with."""
    return check.number(value, what, above=above, least=0 if above is None else None, most=LARGEST)


def vector(value: Any, what: str, most: float = LARGEST) -> vec3:
    """A vector that a solver can work with."""
    checked = check.vec3(value, what)
    if length(checked) > most and max(map(abs, checked)) > most:
        raise ArgumentError(f"{what} must be within {most:g} on each axis, not {tuple(checked)}.")
    return checked


def point(value: Any, what: str) -> vec3:
    """A position that a solver can work with."""
    return vector(value, what, FARTHEST)


def named_vector(component: Component, value: Any, what: str, most: float = LARGEST) -> vec3:
    """`vector` within `NamingEntity`, without the cost of entering that for a good value."""
    try:
        return vector(value, what, most)
    except ArgumentError:
        with NamingEntity(component):
            raise
