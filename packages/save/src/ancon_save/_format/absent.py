"""Placeholders for saved data whose plugins this app lacks, as a server lacks sound and a UI.

Each keeps its JSON, with references resolved to live objects, so that the next save writes it back.
"""

import sys
from collections.abc import Callable
from typing import Any, NoReturn, Self

from ancon import App, Component, Saveable
from ancon_save._errors import SaveError
from ancon_save._format.names import ClassRegistry, full_name

# These plugins only present the game to the player. Without any other, such as physics, the world would behave
# differently.
_OPTIONAL = frozenset(("audio", "interact", "ui", "xr"))


class _Placeholder:
    __slots__ = ()

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"This has no {name!r}, since it only stands in for something of a plugin that the app has not loaded. "
            "It is false, so ask first, as in `if self.label:`."
        )


class AbsentValue(_Placeholder):
    __slots__ = ("shared", "tree")

    def __init__(self, tree: dict[str, Any], *, shared: bool = False) -> None:
        self.tree, self.shared = tree, shared

    def __deepcopy__(self, memo: object) -> Self:
        return self


class AbsentComponent(_Placeholder, Component):
    __slots__ = ("_record", "_timers")
    _record: dict[str, Any]
    _timers: list[dict[str, Any]]  # Those that it owns, or that call or move it.

    def __new__(cls, name: str = "") -> Self:
        self = super().__new__(cls)
        self._record, self._timers = {"type": name or full_name(cls)}, []
        return self

    def __init__(self, name: str = "") -> None:
        pass

    def __repr__(self) -> str:
        return f"<{self._record['type']}, whose plugin is not loaded>"


class AbsentTypes:
    """Decides which of a file's types need placeholders in this app."""

    def __init__(self, plugins: frozenset[str], names: ClassRegistry) -> None:
        self.plugins = plugins
        self._packages = {f"ancon_{plugin}" for plugin in self.plugins}
        self._names = names
        self._classes: dict[str, type[Any]] = {}

    def owns(self, name: object) -> bool:
        return isinstance(name, str) and name.partition(".")[0] in self._packages

    def unknown(self, name: object) -> bool:
        """Handle an unknown class name. If its package is imported and lacks the name, the file is in error."""
        return self.owns(name) and sys.modules.get(str(name).partition(".")[0]) is None

    def component(self, name: Any) -> type[Any]:
        """The class of that name, or `AbsentComponent`."""
        if name not in self._classes:
            cls = AbsentComponent if self.unknown(name) else self._names.find(name, Saveable)
            if not issubclass(cls, Component):
                raise SaveError(f"{cls.__name__} is not a kind of Component, so it cannot stand there.")
            absent = any(kind.plugin in self.plugins for kind in with_required(cls))
            self._classes[name] = AbsentComponent if absent else cls
        return self._classes[name]


def absent_plugins(app: App) -> frozenset[str]:
    return _OPTIONAL.difference(app.plugins)


def saved_type(component: Component) -> object:
    """What distinguishes a component from its entity's others: its class, or for a placeholder the saved name."""
    return component._record["type"] if type(component) is AbsentComponent else type(component)


def with_required(cls: type[Component]) -> list[type[Component]]:
    """The class, then all that it requires."""
    kinds = [cls]
    for kind in kinds:
        kinds += [one for base in kind.__mro__ for one in vars(base).get("_ancon_requires", ()) if one not in kinds]
    return kinds


def rebuilt(tree: Any, leaf: Callable[[Any], Any]) -> Any:
    """A copy of nested lists and dicts, with `leaf` applied to every other value."""
    if type(tree) is list:
        return [rebuilt(item, leaf) for item in tree]
    return {key: rebuilt(item, leaf) for key, item in tree.items()} if type(tree) is dict else leaf(tree)
