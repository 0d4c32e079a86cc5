"""The errors that the engine raises, and the wording that they share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from ancon._world.component import Component

ErrorHandler: TypeAlias = Callable[[Exception], object]


class AnconError(Exception):
    """The base of every error that the engine and its plugins raise."""


class ArgumentError(AnconError, ValueError, TypeError):
    """A value has the wrong type, shape or range."""


class StateError(AnconError, RuntimeError):
    """The call is valid, but not at this moment."""


class CancelledError(StateError):
    """What was waited for has been cancelled."""


class NotFoundError(AnconError, LookupError):
    """There is no component, service or binding of the kind asked for."""


class FrozenError(AnconError, AttributeError, ValueError):
    """A value read from the engine was changed in place, which would have had no effect."""


class DeadEntityError(StateError):
    """An entity was used after it was destroyed."""


class ComponentError(AnconError, ValueError):
    """A component cannot be added to, or removed from, this entity."""


class PluginError(AnconError, RuntimeError):
    """A plugin is missing, broken, incompatible or cannot be ordered."""


class AssetError(AnconError, ValueError):
    """A file cannot be read as what it should hold."""


class AssetNotFoundError(AssetError, FileNotFoundError):
    """No asset has this path."""


def blame(error: BaseException, component: "Component", where: str) -> None:
    """Add a note to `error` that says whose code raised it."""
    error.add_note(f"Raised in {type(component).__name__}.{where} on the entity {component.entity.name!r}.")


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the closest name in `known`; or an empty string."""
    from difflib import get_close_matches  # Only errors pay for this import.

    by_folded = {str(candidate).casefold(): str(candidate) for candidate in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
