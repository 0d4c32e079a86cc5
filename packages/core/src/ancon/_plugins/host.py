"""Calling the hooks of one ordered set of plugins."""

from collections.abc import Mapping

import pluggy

from ancon._errors import PluginError, suggest
from ancon._plugins.plugin import Hooks, Plugin


class Host:
    def __init__(self, plugins: Mapping[str, Plugin], *, partial: bool = False) -> None:
        """With `partial`, implementations of undeclared hooks are allowed, since the declaring plugin may be absent."""
        self._manager = manager = pluggy.PluginManager("ancon")
        manager.add_hookspecs(Hooks)
        for name, plugin in plugins.items():
            for specs in plugin.hookspecs:
                try:
                    manager.add_hookspecs(specs)
                except ValueError as error:
                    raise PluginError(
                        f"The plugin {name!r} cannot offer the hooks of {specs.__name__}: {error}. "
                        "Mark each with @hookspec, and give it a name that no other plugin's hook has."
                    ) from None
        declared = list(vars(manager.hook))
        for name, plugin in reversed(list(plugins.items())):  # Pluggy calls the last registered first.
            try:
                manager.register(plugin, name)
            except pluggy.PluginValidationError as error:
                raise PluginError(f"The plugin {name!r} has a hook with the wrong arguments. {error}") from None
            _refuse_unmarked(plugin, declared)
        for hook_name, hook in vars(manager.hook).items():
            for implementation in hook.get_hookimpls():
                if not (partial or hook.has_spec() or implementation.optionalhook):
                    raise PluginError(
                        f"The plugin {implementation.plugin_name!r} implements {hook_name!r}, which is not a hook of "
                        "core or of a loaded plugin. Require the plugin that offers it, or mark it "
                        f"@hookimpl(optionalhook=True).{suggest(hook_name, declared)}"
                    )

    @property
    def hooks(self) -> pluggy.HookRelay:
        return self._manager.hook

    def call(self, plugin: str, hook: str, **arguments: object) -> None:
        """Call one plugin's implementation of a hook, if it has one."""
        others = [other for name, other in self._manager.list_name_plugin() if name != plugin]
        try:
            self._manager.subset_hook_caller(hook, others)(**arguments)
        except (Exception, SystemExit) as error:
            error.add_note(f"Raised in {hook} of the plugin {plugin!r}.")
            raise


def _refuse_unmarked(plugin: Plugin, declared: list[str]) -> None:
    for hook in declared:
        if hasattr(plugin, hook) and not hasattr(getattr(plugin, hook), "ancon_impl"):
            raise PluginError(f"{type(plugin).__name__}.{hook} would never be called. Mark it with @hookimpl.")
