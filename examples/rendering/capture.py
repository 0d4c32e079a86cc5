"""A robot's camera is read as arrays of colour and depth, which are shown in the corner."""

import numpy as np

from ancon import UP, App, Behaviour, euler
from ancon_scene import Camera, Display, Draw, FreeFly, Light, Mesh, MeshRenderer, Skybox, Texture


class Sensor(Behaviour):
    def start(self) -> None:
        self.color, self.depth = Texture([[0]]), Texture([[0]])

    def update(self, dt: float) -> None:
        self.transform.rotate(UP, 20 * dt)

    def on_gui(self) -> None:
        color, metres = self.app[Display].capture(self.entity[Camera], (320, 180), depth=True)
        self.color.update(color)
        self.depth.update(np.exp(-metres / 2))  # Where there is nothing, the depth is infinite.
        self.app[Draw].sprite(self.color, (16, 16))
        self.app[Draw].sprite(self.depth, (352, 16))


app = App("Capture")
world = app.world
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=-30))
world.spawn(Camera.perspective(), FreeFly(), position=(0, 3, 7), rotation=euler(pitch=-14))
world.spawn(MeshRenderer(Mesh.plane(), tint="#99907f"), scale=200)
world.spawn(MeshRenderer(Mesh.capsule(), tint="#303840"), Camera(auto_draw=False), Sensor(), position=(0, 0.5, 0))
for number in range(9):
    mesh, tint = [(Mesh.cone(), "#e8862a"), (Mesh.sphere(), "#2a9de8"), (Mesh.cube(), "#6cc332")][number % 3]
    world.spawn(MeshRenderer(mesh, tint=tint), position=euler(yaw=40 * number + 20) * (0, 0.5, 2.5 + number % 2))
app.run()
