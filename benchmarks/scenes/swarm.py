"""Every cube is turned each frame, by one call."""

from ancon import UP, Phase
from ancon_scene import Mesh, MeshRenderer, StandardMaterial
from scenes.grid import slot, stage

PLUGINS = ["render-gl"]


def build(app, count):
    stage(app, count)
    positions = [slot(number, count) for number in range(count)]
    cubes = app.world.spawn_many(count, MeshRenderer(Mesh.cube(), StandardMaterial()), positions=positions)
    batch = app.world.transforms(cubes)
    app.add_system(lambda dt: batch.rotate(UP, 90 * dt), Phase.UPDATE, name="swarm.turn")
