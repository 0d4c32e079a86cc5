"""A sky, a sun, a camera, and a behaviour that turns a cube."""

from dataclasses import dataclass

from ancon import UP, App, Behaviour
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial


@dataclass
class Spinner(Behaviour):
    speed: float = 90.0

    def update(self, dt: float) -> None:
        self.transform.rotate(UP, self.speed * dt)


app = App("Spinner")
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), position=(2, 3, 1)).transform.look_at((0, 0, 0))
world.spawn("Camera", Camera.perspective(), position=(0, 1.6, 3)).transform.look_at((0, 0.5, 0))
world.spawn("Ground", MeshRenderer(Mesh.plane(), StandardMaterial(color="#8a9478")), scale=200)
world.spawn("Cube", MeshRenderer(Mesh.cube(), StandardMaterial(color="#c8402e")), Spinner(), position=(0, 0.5, 0))
app.run()
