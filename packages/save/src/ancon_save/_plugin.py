"""The plugin, and the hook by which others join a snapshot."""

from collections.abc import Callable, Mapping, Sequence

from ancon import App, Plugin, hookimpl, hookspec
from ancon_save._levels import LOADED
from ancon_save._player_settings import PlayerSettings
from ancon_save._saves import Saves, SaveSettings


class Hooks:
    @hookspec
    def ancon_snapshot(self, app: App) -> Callable[[], object] | None:
        """Record state that no component or service saves, and return a function that restores it, or None.

        That function may be called many times, each after the world has been rolled back.
        """

    @hookspec
    def ancon_snapshot_fields(self, app: App) -> Mapping[type, Sequence[str]] | None:
        """Let snapshots skip `save_state` for classes whose running state `ancon_snapshot` restores.

        For each class, name the values of its state that are kept in attributes of the same name with a leading
        underscore. `load_state` gets those alone, and only if one was reassigned or the component was removed.
        """


class SavePlugin(Plugin):
    """Provides `app[Saves]` and `app[PlayerSettings]`."""

    name = "save"
    api = 1
    hookspecs = (Hooks,)
    messages = (LOADED,)

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        app.provide(Saves(app, app.settings(SaveSettings)))
        app.provide(PlayerSettings(app))

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        app[PlayerSettings]._flush()
