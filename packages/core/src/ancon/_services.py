"""The objects that an app shares by class: services and settings."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypeVar

from ancon._errors import ArgumentError, NotFoundError, StateError
from ancon._math import check
from ancon._saveable import Saveable

if TYPE_CHECKING:
    from ancon._app import App

_T = TypeVar("_T")


class Service:
    """A service that needs no plugin: `app[Kind]` makes `Kind(app)` the first time that it is asked for."""

    __slots__ = ()

    def __init__(self, app: "App") -> None:
        pass


class Services:
    def __init__(self, app: "App", settings: Iterable[object]) -> None:
        self.provided: dict[type, Any] = {}
        self._app = app
        self._settings: dict[type, Any] = {}
        # The initial states of the saveable services that were made on demand.
        self._first_states: dict[type, dict[str, Any]] = {}
        if isinstance(settings, str | Mapping):
            raise ArgumentError(f"settings must be a list of instances of plugins' settings classes, not {settings!r}.")
        if not isinstance(settings, Iterable):
            raise ArgumentError(f"settings must be a list. Write settings=[{type(settings).__name__}(...)].")
        for item in settings:
            if isinstance(item, type):
                raise ArgumentError(f"{item.__name__} in settings is a class. Give an instance: {item.__name__}().")
            if self._settings.setdefault(type(item), item) is not item:
                raise ArgumentError(f"settings has two of {type(item).__name__}. Merge them into one.")

    def provide(self, service: object, kind: type | None) -> None:
        if isinstance(service, type):
            raise ArgumentError(f"{service.__name__} is a class. Provide an instance: {service.__name__}().")
        kind = type(service) if kind is None else check.instance(kind, "The kind of service", type)
        check.instance(service, "The service", kind)
        if kind in self.provided:
            raise StateError(f"This app already has a {kind.__name__}. Load only one of the plugins that provide it.")
        self.provided[kind] = service

    def get(self, kind: type[_T]) -> _T | None:
        if check.instance(kind, "The kind of service", type) not in self.provided and issubclass(kind, Service):
            made = self.provided[kind] = kind(self._app)
            if isinstance(made, Saveable):
                with suppress(TypeError):  # It cannot be copied. Saving it will say so.
                    self._first_states[kind] = self._copied(made.save_state())
        return self.provided.get(kind)

    def first_state(self, kind: type) -> dict[str, Any] | None:
        return self._copied(self._first_states[kind]) if kind in self._first_states else None

    def _copied(self, state: dict[str, Any]) -> dict[str, Any]:
        return deepcopy(state, {id(thing): thing for thing in self._app._shared()})

    def require(self, kind: type[_T]) -> _T:
        service = self.get(kind)
        if service is None:
            plugin = getattr(kind, "plugin", None)
            source = (
                f"Install ancon-{plugin} and load the plugin {plugin!r}"
                if plugin
                else "Load the plugin that provides it"
            )
            raise NotFoundError(f"This app has no {kind.__name__}. {source}, or use app.get(), which gives None.")
        return service

    def settings(self, kind: type[_T]) -> _T:
        found = next((item for item in self._settings.values() if isinstance(item, kind)), None)
        return self._settings.setdefault(kind, kind()) if found is None else found
