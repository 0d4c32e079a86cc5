"""Menus, HUDs and debug panels: canvases, text, widgets and Dear ImGui."""

from ancon_ui import gui
from ancon_ui._components.canvas import Canvas
from ancon_ui._components.drawable import Drawable
from ancon_ui._components.groups import Column, Grid, Row
from ancon_ui._components.image import Image, Panel
from ancon_ui._components.rect import RectTransform
from ancon_ui._components.text import Text
from ancon_ui._paint.painter import Painter
from ancon_ui._text.font import Font
from ancon_ui._theme import Theme
from ancon_ui._widgets.button import Button, Toggle
from ancon_ui._widgets.field import TextField
from ancon_ui._widgets.scroll import ScrollView
from ancon_ui._widgets.slider import Slider
from ancon_ui._widgets.widget import Widget

__all__ = [
    "Button",
    "Canvas",
    "Column",
    "Drawable",
    "Font",
    "Grid",
    "Image",
    "Painter",
    "Panel",
    "RectTransform",
    "Row",
    "ScrollView",
    "Slider",
    "Text",
    "TextField",
    "Theme",
    "Toggle",
    "Widget",
    "gui",
]
