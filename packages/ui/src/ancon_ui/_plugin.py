"""Joins the UI to an app."""

from ancon import App, Phase, Plugin, hookimpl
from ancon_ui._desktop import Desktop
from ancon_ui._imgui.context import GuiContext


class UiPlugin(Plugin):
    """Runs Dear ImGui around `on_gui`."""

    name = "ui"
    api = 1
    after = ("render-gl",)

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        """Add the stages "ui.input", "ui.gui_begin" and "ui.gui_end"."""
        gui = self._gui = GuiContext(app, Desktop(app))
        app.add_system(gui.take_input, Phase.INPUT, name="ui.input", after="input.snapshot", before="input.publish")
        app.add_system(gui.begin, Phase.GUI, name="ui.gui_begin", before="behaviours.on_gui")
        app.add_system(gui.end, Phase.GUI, name="ui.gui_end", after="behaviours.on_gui", before="render.present")

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        """Free the ImGui context."""
        self._gui.close()
