"""The window's settings, changed with the keys that are shown."""

from ancon import App, Behaviour, Key, euler
from ancon_scene import Camera, Display, Draw, Light, Mesh, MeshRenderer, Skybox

CHOICES = {
    Key.M: ("mode", ["windowed", "borderless", "fullscreen"]),
    Key.V: ("vsync", [True, False]),
    Key.F: ("max_fps", [None, 30]),
    Key.R: ("resolution", [(160, 90), None]),
}


class Options(Behaviour):
    def on_gui(self) -> None:
        display = self.app[Display]
        for line, (key, (name, values)) in enumerate(CHOICES.items()):
            if self.app.input.pressed(key):
                setattr(display, name, values[values.index(getattr(display, name)) - 1])
            self.app[Draw].text(f"{key.name}: {name} = {getattr(display, name)}", (24, 20 + 38 * line), scale=3)


app = App("Window")
app[Display].resolution = (160, 90)
app.world.spawn(Skybox())
app.world.spawn(Light.directional(), rotation=euler(pitch=-40, yaw=30))
app.world.spawn(MeshRenderer(Mesh.cube(), tint="#d86a2e"), position=(0.8, -0.2, -3), rotation=euler(25, 35, 0))
app.world.spawn(Camera.perspective(), Options())
app.run()
