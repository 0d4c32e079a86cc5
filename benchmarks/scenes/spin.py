"""Each cube has its own script that turns it."""

from dataclasses import dataclass

from ancon import UP, Behaviour
from ancon_scene import Mesh, MeshRenderer, StandardMaterial
from scenes.grid import slot, stage

PLUGINS = ["render-gl"]


@dataclass
class Spinner(Behaviour):
    speed: float = 90.0

    def update(self, dt):
        self.transform.rotate(UP, self.speed * dt)


def build(app, count):
    stage(app, count)
    cube, material = Mesh.cube(), StandardMaterial()
    for number in range(count):
        app.world.spawn(MeshRenderer(cube, material), Spinner(), position=slot(number, count))
