"""Joins the UI to an app."""

from ancon import App, Phase, Plugin, hookimpl
from ancon_scene import HitTesters
from ancon_ui._components.canvas import Canvas
from ancon_ui._components.drawable import Element
from ancon_ui._components.rect import RectTransform
from ancon_ui._desktop import Desktop
from ancon_ui._imgui.context import GuiContext
from ancon_ui._input.events import CallbackQueue
from ancon_ui._input.focus import Focus
from ancon_ui._input.hits import CanvasTester
from ancon_ui._input.pointers import Pointers
from ancon_ui._input.tooltips import Tooltips
from ancon_ui._tree.tree import ComponentClasses, UiTree


class UiPlugin(Plugin):
    """Runs canvases, and Dear ImGui around `on_gui`. It needs no renderer."""

    name = "ui"
    api = 1
    after = ("renderer",)

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        """Add the stages "ui.input", "ui.events", "ui.layout", "ui.draw", "ui.gui_begin" and "ui.gui_end"."""
        desktop, events = Desktop(app), CallbackQueue(app)
        gui = self._gui = GuiContext(app, desktop)
        tree = self._tree = UiTree(app, desktop, ComponentClasses(Canvas, RectTransform, Element))
        focus = self._focus = Focus(app, tree, events)
        self._tooltips, self._time = Tooltips(tree), app.time
        self._pointers = Pointers(app, tree, focus)
        for service in (tree, focus, events):
            app.provide(service)
        app[HitTesters].add(CanvasTester(tree))
        for name, system, phase, after, before in (
            ("ui.input", self._take_input, Phase.INPUT, "input.snapshot", "input.publish"),
            ("ui.events", events.deliver, Phase.INPUT, "input.publish", "behaviours.start"),
            ("ui.layout", self._lay_out, Phase.LATE_UPDATE, "behaviours.late_update", ()),
            ("ui.draw", tree.draw, Phase.RENDER, "behaviours.render", "behaviours.post_render"),
            ("ui.gui_begin", gui.begin, Phase.GUI, (), "behaviours.on_gui"),
            ("ui.gui_end", gui.end, Phase.GUI, "behaviours.on_gui", "render.present"),
        ):
            app.add_system(system, phase, name=name, after=after, before=before)

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        """Free the ImGui context."""
        self._gui.close()

    def _lay_out(self, dt: float) -> None:
        self._focus.reveal()
        self._tree.fill_lists()
        self._tree.warn_of_orphans()

    def _take_input(self, dt: float) -> None:
        """Give input to the UI layers from the top down. Each consumes what it uses, and the game gets the rest."""
        self._gui.take_input()
        self._tree.lay_out()
        if self._tree.nodes:
            self._pointers.process()
            self._focus.process()
            self._tooltips.process(self._pointers.resting(), self._time.unscaled_delta)
        else:
            self._pointers.withdraw()
            self._focus.prune_menus()
