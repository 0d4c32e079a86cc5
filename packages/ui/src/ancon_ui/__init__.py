"""Menus, HUDs and debug panels: canvases, text, widgets and Dear ImGui."""

from ancon_ui import gui
from ancon_ui._plugin import UiPlugin

__all__ = ["UiPlugin", "gui"]
