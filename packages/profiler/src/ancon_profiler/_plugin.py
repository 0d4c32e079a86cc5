"""Joins the profiler to an app, and to `ancon run`."""

import logging
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from ancon import App, Key, Phase, Plugin, hookimpl
from ancon_profiler._profiler import Profiler
from ancon_profiler._report import table

if TYPE_CHECKING:
    from ancon_profiler._panel.panel import ProfilerPanel

_log = logging.getLogger("ancon.profiler")
_PANEL_PLUGINS = ("ui", "interact")


class ProfilerPlugin(Plugin):
    """Provides `app[Profiler]`, which records nothing until it is enabled."""

    name = "profiler"
    api = 1
    after = _PANEL_PLUGINS

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        """Add the action "Profiler", on F3, and the stage "profiler.panel"."""
        self._app, self._profiler = app, Profiler(app)
        self._panel: ProfilerPanel | None = None
        app.provide(self._profiler)
        app.input.bind_action("Profiler", Key.F3)
        app.add_system(
            self._show_panel, Phase.GUI, name="profiler.panel", after="behaviours.on_gui", before="ui.gui_end"
        )
        if path := app.options.get("profile"):
            self._profiler.start_trace(path)

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        """Finish a trace that is still open, and print its summary if `--profile` asked for it."""
        if self._profiler.tracing:
            scopes = self._profiler.stop_trace()
            if path := app.options.get("profile"):
                sys.stdout.write(f"{table(scopes)}\nThe trace is in {path}. Open it in Perfetto.\n")

    @hookimpl
    def ancon_run_options(self, parser: ArgumentParser) -> None:
        """Add `--profile`."""
        parser.add_argument(
            "--profile", type=Path, metavar="FILE", help="write a Chrome trace, and print the costliest scopes"
        )

    def _show_panel(self, dt: float) -> None:
        app, profiler = self._app, self._profiler
        if app.input.action_pressed("Profiler"):
            profiler.panel_open = not profiler.panel_open
        if profiler.panel_open and self._panel is None:
            if missing := [name for name in _PANEL_PLUGINS if name not in app.plugins]:
                profiler.panel_open = False
                _log.warning(
                    "The profiler's panel needs the plugins %s. Install ancon-profiler[panel], and load them.", missing
                )
                return
            from ancon_profiler._panel.panel import ProfilerPanel

            self._panel = ProfilerPanel(app, profiler)
        if self._panel is not None and profiler.panel_open:
            self._panel.show()
        elif self._panel is not None:
            self._panel.close()
            self._panel = None
