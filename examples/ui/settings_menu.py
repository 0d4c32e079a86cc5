"""A settings menu for the mouse, the keyboard and a gamepad. Escape or Start opens and closes it."""

from ancon import UP, App, Behaviour, GamepadButton, Key, euler
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, Skybox
from ancon_ui import (
    Button,
    Canvas,
    Column,
    Font,
    Grid,
    Image,
    Panel,
    RectTransform,
    Row,
    ScrollView,
    Slider,
    Text,
    TextField,
    Toggle,
)

PAINTS = {"Red": "#c8372d", "Amber": "#b8741a", "Green": "#2f8a4c", "Teal": "#1d8585", "Blue": "#3674d9"}
PAINTS |= {"Violet": "#7a4fd1", "Pink": "#c2438f", "Slate": "#5b6779", "Coal": "#30343b"}


class Game(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotate(UP, 40 * dt)
        if self.app.input.action_pressed("Menu"):
            show_menu(not menu.active)


def show_menu(shown: bool) -> None:
    menu.active, app.time.scale = shown, 0 if shown else 1


def add(parent, *components, name=None, **box):
    return world.spawn(*filter(None, [name]), RectTransform(**box), *components, parent=parent)


def setting(label, widget):
    row = add(panel, Row())
    add(row, Text(label), size=(170, None))
    add(row, widget, name=label, grow=1)


app = App("Settings menu")
app.input.bind_action("Menu", Key.ESCAPE, GamepadButton.START)
world, display = app.world, app[Display]
camera = world.spawn(Camera.perspective(), position=(-1.5, 1.6, 4), rotation=euler(pitch=-15))[Camera]
sun = world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=50))[Light]
cube = world.spawn("Cube", MeshRenderer(Mesh.cube(), tint=PAINTS["Red"]), Game(), position=(0, 0.5, 0))[MeshRenderer]
world.spawn(MeshRenderer(Mesh.plane(), tint="#b0a58c"), scale=400)
world.spawn(Skybox())

menu = world.spawn("Menu", Canvas.overlay(reference=(1280, 720), match=1, modal=True))
world.spawn(RectTransform.fullscreen(), Image(color="#00000080"), parent=menu)
panel = world.spawn(RectTransform.left((60, 0), (560, None)), Panel(), Column(padding=32, spacing=18), parent=menu)
add(panel, Text("Settings", size=44, font=Font.default(bold=True)))
setting("Name", TextField(placeholder="Player", max_length=24, on_change=lambda name: setattr(display, "title", name)))
setting("Field of view", Slider(60, 30, 110, step=1, on_change=lambda fov: setattr(camera, "fov", fov)))
setting("Shadows", Toggle(value=True, on_change=lambda on: setattr(sun, "shadows", on)))
setting("V-sync", Toggle(value=display.vsync, on_change=lambda on: setattr(display, "vsync", on)))
paints = add(panel, ScrollView(), Grid(3), size=(None, 140))
for name, paint in PAINTS.items():
    add(paints, Button(name, color=paint, on_click=lambda paint=paint: setattr(cube, "tint", paint)), name=name)
buttons = add(panel, Row())
add(buttons, Button("Resume", on_click=lambda: show_menu(False)), name="Resume", grow=1)
add(buttons, Button("Quit", on_click=app.quit), name="Quit", grow=1)
show_menu(True)
app.run()
