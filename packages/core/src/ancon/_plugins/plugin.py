"""The base class of plugins, and the hooks that core offers them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from argparse import ArgumentParser

    from ancon._app import App
    from ancon._cli import Commands

API_VERSION = 1
hookspec = pluggy.HookspecMarker("ancon")
"""Marks a method that declares a hook."""
hookimpl = pluggy.HookimplMarker("ancon")
"""Marks a plugin's method that implements a hook."""


class Plugin:
    """Extends an app through methods marked `@hookimpl`. Each app makes its own, with no arguments.

    Publish the class as an entry point in the group `ancon.plugins`, under its `name`.
    """

    name: str
    """What users write in `App(plugins=[...])`."""
    api: int
    """The version of the plugin API that it was written for: 1."""
    requires: Sequence[str] = ()
    """Plugins that are loaded with it, and set up before it."""
    after: Sequence[str] = ()
    """Plugins that are set up before it, if they are loaded at all."""
    former_names: Sequence[str] = ()
    """Names that it once went by. In another plugin's `after`, such a name means it, unless a loaded plugin has it."""
    provides: Sequence[str] = ()
    """The roles that it fills, which another plugin could fill instead, such as "renderer". A role can be used in place
    of its name.
    """
    hookspecs: Sequence[type] = ()
    """Classes of `@hookspec` methods that it offers to other plugins. Call them through `app.hooks`."""
    assets: Path | None = None
    """A folder of its files, which `app.assets` searches after the game's. A build merges them into the pak."""
    messages: Sequence[str] = ()
    """Methods that it calls with `app.dispatcher.send`, so that a behaviour that misspells one is warned."""


def providers(name: str, plugins: Mapping[str, Plugin]) -> list[str]:
    """The names of those of `plugins` that `name` stands for."""
    return [name] if name in plugins else [plugin.name for plugin in plugins.values() if name in plugin.provides]


class Hooks:
    """Core's hooks. Each is called for the plugins in their order, unless it says otherwise."""

    @hookspec
    def ancon_setup(self, app: "App") -> None:
        """Provide services and add systems. Called once per app. Open no device until it is used.

        If this raises, the plugins before it are shut down, and `App()` raises.
        """

    @hookspec
    def ancon_shutdown(self, app: "App") -> None:
        """Release what the plugin holds. Called once, in reverse order, after every entity is freed.

        It is called only if the plugin's setup returned, and even if another's shutdown raises.
        """

    @hookspec
    def ancon_commands(self, commands: "Commands") -> None:
        """Add subcommands to the `ancon` command. There is no app, and setup has not run."""

    @hookspec
    def ancon_run_options(self, parser: "ArgumentParser") -> None:
        """Add flags to `ancon run` and the other commands that make an app.

        Their values reach the plugin in `app.options`. Giving one loads the plugin, even in a game
        that does not list it.
        """
