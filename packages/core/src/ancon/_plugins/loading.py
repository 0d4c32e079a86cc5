"""From names to plugin objects, checked and in order."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ancon._errors import AnconError, PluginError, suggest
from ancon._ordering import in_order
from ancon._plugins.plugin import API_VERSION, Plugin, providers
from ancon._plugins.siblings import version_conflicts

if TYPE_CHECKING:
    from importlib_metadata import EntryPoint

GROUP = "ancon.plugins"
_TUPLES = dict.fromkeys(("requires", "after", "former_names", "provides", "messages"), str) | {"hookspecs": type}


class Catalogue:
    """The plugins that are installed. None is imported until it is asked for."""

    @cached_property
    def entries(self) -> dict[str, list["EntryPoint"]]:
        from importlib_metadata import entry_points  # An app that names no plugin skips this import.

        found: dict[str, list[EntryPoint]] = {}
        for entry in entry_points(group=GROUP):
            found.setdefault(entry.name, []).append(entry)
        return dict(sorted(found.items()))

    def make(self, name: str, wanted_by: str = "This game") -> Plugin:
        entries = self.entries.get(name)
        if not entries:
            if provider := next((plugin for plugin in self._loadable() if name in plugin.provides), None):
                return provider
            raise PluginError(
                f"{wanted_by} needs the plugin {name!r}, which is not installed. Install its package, which for "
                f"Ancon's own is ancon-{name}. Installed: {', '.join(self.entries) or 'none'}."
                f"{suggest(name, self.entries)}"
            )
        entry = entries[0]
        if rival := next((other for other in entries if other.value != entry.value), None):
            raise PluginError(f"Both {package(entry)} and {package(rival)} provide the plugin {name!r}. Uninstall one.")
        try:
            plugin = entry.load()()
        except (Exception, SystemExit) as error:  # Some libraries exit when they find no driver.
            advice = version_conflicts(entry) or "Reinstall it, or leave it out."
            raise PluginError(
                f"The plugin {name!r} from {package(entry)} cannot be loaded: {error!r}. {advice}"
            ) from error
        if checked(plugin).name != name:
            raise PluginError(
                f"{package(entry)} publishes the plugin {plugin.name!r} as {name!r}. Make the names agree."
            )
        return checked(plugin)

    def conflicts(self, name: str) -> str:
        """What is wrong with the versions of the packages that this plugin builds on; or nothing."""
        entries = self.entries.get(name)
        if entries and (found := version_conflicts(entries[0])):
            return f"The plugin {name!r} from {package(entries[0])} may not work. {found}"
        return ""

    def _loadable(self) -> Iterator[Plugin]:
        for name in self.entries:
            with suppress(PluginError):
                yield self.make(name)


def package(entry: "EntryPoint") -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value


def checked(plugin: object) -> Plugin:
    if not isinstance(plugin, Plugin):
        raise PluginError(f"{plugin!r} is not a plugin. Give a plugin's name, or an instance of a subclass of Plugin.")
    cls = type(plugin).__name__
    if not isinstance(getattr(plugin, "name", None), str):
        raise PluginError(f"The plugin class {cls} has no name. Give it one: name = {cls.lower()!r}.")
    api = getattr(plugin, "api", None)
    if api is None:
        raise PluginError(f"The plugin {plugin.name!r} does not say which API it is for. Give it api = {API_VERSION}.")
    if api != API_VERSION:
        newer = isinstance(api, int) and api > API_VERSION
        raise PluginError(
            f"The plugin {plugin.name!r} was written for plugin API {api!r}, and ancon-core has API {API_VERSION}. "
            f"Upgrade {'ancon-core' if newer else 'the plugin'}."
        )
    for field, kind in _TUPLES.items():
        items = getattr(plugin, field)
        if isinstance(items, kind):
            raise PluginError(f"{cls}.{field} must be a tuple. Write ({getattr(items, '__name__', repr(items))},).")
        if not (isinstance(items, Collection) and all(isinstance(item, kind) for item in items)):
            raise PluginError(
                f"{cls}.{field} must be a tuple of {'names' if kind is str else 'classes'}, not {items!r}."
            )
    return plugin


def resolve(wanted: Iterable[str | Plugin], catalogue: Catalogue) -> dict[str, Plugin]:
    """The plugins wanted and all that they require, in the order in which to set them up."""
    wanted = list(wanted)
    chosen: dict[str, Plugin] = {}
    for plugin in (checked(item) for item in wanted if not isinstance(item, str)):
        if chosen.setdefault(plugin.name, plugin) is not plugin:
            raise PluginError(f"Two of the plugins given are named {plugin.name!r}. Keep one.")
    # Names come before what plugins provide, since a plugin that is named may be the provider.
    needs = [(name, "This game") for name in wanted if isinstance(name, str)]
    needs += [(name, f"The plugin {plugin.name!r}") for plugin in chosen.values() for name in plugin.requires]
    while needs := [need for need in needs if not providers(need[0], chosen)]:
        plugin = catalogue.make(*next((need for need in needs if need[0] in catalogue.entries), needs[0]))
        chosen[plugin.name] = plugin
        needs += [(name, f"The plugin {plugin.name!r}") for name in plugin.requires]

    renamed = {old: name for name, plugin in chosen.items() for old in plugin.former_names if old not in chosen}

    def earlier(plugin: Plugin, word: str) -> list[str]:
        return [] if renamed.get(word) == plugin.name else providers(renamed.get(word, word), chosen)

    waits_for = {
        name: [other for word in (*plugin.requires, *plugin.after) for other in earlier(plugin, word)]
        for name, plugin in sorted(chosen.items())
    }
    return {name: chosen[name] for name in in_order(waits_for, "plugins", PluginError)}


def survey(catalogue: Catalogue, trial: Callable[[dict[str, Plugin]], object]) -> tuple[dict[str, Plugin], list[str]]:
    """The installed plugins that load and that pass `trial`, in order; and the errors of the rest."""
    loaded, faults = {}, {}
    for name in catalogue.entries:
        try:
            loaded[name] = catalogue.make(name)
        except PluginError as error:
            faults[name] = str(error)
    with suppress(Exception, SystemExit):
        trial(working := resolve(loaded.values(), catalogue))
        return working, list(faults.values())
    working = {}
    for name in [*loaded] * 2:  # One at a time, to find the culprits. Twice, as one may use a later one's hooks.
        try:
            trial(more := resolve([*working.values(), name], catalogue))
        except (Exception, SystemExit) as error:
            reason = str(error) if isinstance(error, AnconError) else f"It raised {error!r}."
            sentences = [f"The plugin {name!r} is left out.", reason, *getattr(error, "__notes__", ())]
            faults[name] = " ".join([*sentences, version_conflicts(catalogue.entries[name][0])]).rstrip()
        else:
            working = more
    return working, [fault for name, fault in faults.items() if name not in working]
