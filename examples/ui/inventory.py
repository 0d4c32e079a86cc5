"""Drag gems from a list of 100,000 to a belt, and take notes with a keyboard, real or on the screen."""

import colorsys

from ancon import App, Entity
from ancon_scene import Camera, Environment
from ancon_ui import (
    Canvas,
    Column,
    DragSource,
    DropTarget,
    Grid,
    Image,
    ListView,
    Panel,
    RectTransform,
    Row,
    Text,
    TextArea,
    Tooltip,
)


def add(parent, *components, **box):
    return world.spawn(RectTransform(**box), *components, parent=parent)


def color_of(gem: int) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(gem * 0.618 % 1, 0.65, 0.9)


def make_row(row: Entity) -> None:
    row.add(Row(spacing=16))
    add(row, Image(radius=14), DragSource(), Tooltip("Drag it to the belt."), size=(48, 48))
    add(row, Text())


def fill_row(row: Entity, gem: int) -> None:
    icon, label = row.children
    icon[Image].color, icon[DragSource].data, label[Text].text = color_of(gem), gem, f"Gem {gem + 1:,}"


def add_slot(gem: int | None) -> None:
    def hold(gem: int) -> None:
        icon.active, icon[Image].color, tooltip.text = True, color_of(gem), f"Gem {gem + 1:,}"

    slot = add(belt, Image(color="#14171c", radius=8), DropTarget(hold), tooltip := Tooltip(), size=(None, 80))
    icon = world.spawn(RectTransform.center(size=(48, 48)), Image(radius=14), parent=slot, active=False)
    if gem is not None:
        hold(gem)


app = App("Inventory")
world = app.world
world.spawn(Camera.perspective())
app[Environment].clear_color = "#3d4c63"
canvas = world.spawn(Canvas.overlay(reference=(1280, 720), match=1))

left = world.spawn(RectTransform.left((60, 0), (380, 640)), Panel(), Column(padding=24, spacing=12), parent=canvas)
add(left, Text("Chest", size=36))
add(left, ListView(100_000, make_row=make_row, fill_row=fill_row, spacing=8), grow=1)[ListView].scroll_to(5000)

box = RectTransform.top_right((-60, -40), (720, None))
right = world.spawn(box, Panel(), Column(padding=24, spacing=12), parent=canvas)
add(right, Text("Belt", size=36))
belt = add(right, Grid(7))
for gem in (4, 20, None, 7, None, None, None):
    add_slot(gem)
notes = TextArea("The green ones are worth more in the harbour town, where nobody digs.\nKeep one of each.", lines=3)
add(right, notes)
notes.show_keyboard()
app.run()
