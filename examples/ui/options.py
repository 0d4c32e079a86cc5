"""A pause menu and its options, on a menu stack, with settings that persist. Escape or Start opens it."""

from functools import partial

from ancon import UP, App, Behaviour, GamepadButton, Key, euler
from ancon_audio import Audio
from ancon_save import PlayerSettings
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, Skybox
from ancon_ui import Button, Canvas, Column, Dropdown, MenuStack, Panel, RectTransform, Row, Slider, Tabs, Text, Tooltip


class Game(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotate(UP, 40 * dt)
        if self.app.input.action_pressed("Menu") and stack.top is None:
            stack.push(pause)


def add(parent, *components, **box):
    return world.spawn(RectTransform(**box), *components, parent=parent)


def menu(title, width):
    box = RectTransform.left((60, 0), (width, None))
    panel = world.spawn(title, box, Panel(), Column(padding=32, spacing=18), parent=canvas, active=False)
    add(panel, Text(title, size=44))
    return panel


def setting(page, label, widget, tip=""):
    row = add(page, Row(), Tooltip(tip))
    add(row, Text(label), size=(170, None))
    add(row, widget, grow=1)


def choice(name, labels):
    """A dropdown for the display's attribute `name`. The first of `labels` is the default."""
    values = list(labels)
    chosen = settings.define(name, values[0], partial(setattr, display, name), options=values)
    return Dropdown(labels.values(), values.index(chosen), on_change=lambda index: settings.set(name, values[index]))


def volume(bus):
    level = settings.define(f"{bus}_volume", 1.0, partial(setattr, app[Audio].bus(bus), "volume"))
    return Slider(min(level, 1), on_change=partial(settings.set, f"{bus}_volume"))


app = App("Options")
app.input.bind_action("Menu", Key.ESCAPE, GamepadButton.START)
world, display, settings = app.world, app[Display], app[PlayerSettings]
world.spawn(Camera.perspective(), position=(-1.7, 1.6, 4), rotation=euler(pitch=-15))
world.spawn(Light.directional(), rotation=euler(pitch=-50, yaw=30))
world.spawn(MeshRenderer(Mesh.cube(), tint="#2f8a4c"), Game(), position=(0, 0.5, 0))
world.spawn(Skybox())

canvas = world.spawn(Canvas.overlay(reference=(1280, 720), match=1))
stack = canvas.add(MenuStack(on_change=lambda top: setattr(app.time, "scale", 0 if top else 1)))
pause, options = menu("Paused", 360), menu("Options", 620)
add(pause, Button("Resume", on_click=stack.pop))
add(pause, Button("Options", on_click=lambda: stack.push(options)))
add(pause, Button("Quit", on_click=app.quit))

tabs = add(options, Tabs(["Video", "Sound"]))[Tabs]
video, sound = tabs.pages = [add(options, Column(spacing=12), size=(None, 240)) for _ in tabs.options]
monitors = {index: monitor.name for index, monitor in enumerate(display.monitors)}
modes = {mode: str(mode) for monitor in display.monitors for mode in monitor.modes}
setting(video, "Window", choice("mode", {mode: mode.title() for mode in ("windowed", "borderless", "fullscreen")}))
setting(video, "Monitor", choice("monitor", {None: "The window's own", **monitors}))
setting(video, "Resolution", choice("video_mode", {None: "The desktop's", **modes}), "Applies in fullscreen.")
setting(video, "Frame limit", choice("max_fps", {None: "None", 30: "30", 60: "60", 120: "120"}), "Saves the battery.")
setting(sound, "Music", volume("music"))
setting(sound, "Effects", volume("effects"))
add(options, Button("Back", on_click=stack.pop))

stack.push(pause)
stack.push(options)
app.run()
