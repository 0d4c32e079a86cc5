"""Menus, HUDs and debug panels: canvases, text, widgets and Dear ImGui."""

from ancon_ui import gui
from ancon_ui._components.canvas import Canvas
from ancon_ui._components.drag import DragSource, DropTarget
from ancon_ui._components.drawable import Drawable
from ancon_ui._components.groups import Column, Grid, Row
from ancon_ui._components.image import Image, Panel
from ancon_ui._components.menu_stack import MenuStack
from ancon_ui._components.rect import RectTransform
from ancon_ui._components.text import Text
from ancon_ui._components.tooltip import Tooltip
from ancon_ui._paint.painter import Painter
from ancon_ui._text.font import Font
from ancon_ui._theme import Theme
from ancon_ui._widgets.area import TextArea
from ancon_ui._widgets.button import Button, Toggle
from ancon_ui._widgets.dropdown import Dropdown
from ancon_ui._widgets.field import TextField
from ancon_ui._widgets.list_view import ListView
from ancon_ui._widgets.scroll import ScrollView
from ancon_ui._widgets.slider import Slider
from ancon_ui._widgets.tabs import Tabs
from ancon_ui._widgets.widget import Widget

__all__ = [
    "Button",
    "Canvas",
    "Column",
    "DragSource",
    "Drawable",
    "DropTarget",
    "Dropdown",
    "Font",
    "Grid",
    "Image",
    "ListView",
    "MenuStack",
    "Painter",
    "Panel",
    "RectTransform",
    "Row",
    "ScrollView",
    "Slider",
    "Tabs",
    "Text",
    "TextArea",
    "TextField",
    "Theme",
    "Toggle",
    "Tooltip",
    "Widget",
    "gui",
]
