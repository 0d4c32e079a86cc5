"""A canvas in the world. The mouse works it through the camera's Pointer, as an XR controller's would."""

from ancon import App, euler
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Pointer, Skybox
from ancon_ui import Button, Canvas, Column, Panel, RectTransform, Slider, Text, Theme, Toggle

app = App("World panel")
world = app.world
world.spawn(Camera.perspective(), Pointer(), position=(0, 1.5, 3), rotation=euler(pitch=-12))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=50))
world.spawn(MeshRenderer(Mesh.plane(), tint="#b0a58c"), scale=400)
crate = world.spawn(MeshRenderer(Mesh.cube(), tint="#c8372d"), position=(1.2, 0.5, -0.5))

canvas = Canvas.world_space((360, 280), units_per_metre=220, theme=Theme(accent="#d9822b"))
board = world.spawn(canvas, position=(-0.8, 1.1, 0.6), rotation=euler(yaw=30))
panel = world.spawn(RectTransform.fullscreen(), Panel(), Column(padding=28, justify="center"), parent=board)
for part in (
    Text("Crane", size=40),
    Slider(0.5, 0.5, 2.5, on_change=lambda y: setattr(crate.transform, "position", (1.2, y, -0.5))),
    Toggle("Show the crate", True, on_change=lambda on: setattr(crate, "active", on)),
    Button("Turn", on_click=lambda: crate.transform.rotate((0, 1, 0), 15)),
):
    world.spawn(RectTransform(), part, parent=panel)
app.run()
