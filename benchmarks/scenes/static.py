"""Separate cubes that stay still."""

from ancon_scene import Mesh, MeshRenderer, StandardMaterial
from scenes.grid import slot, stage

PLUGINS = ["render-gl"]


def build(app, count):
    cube, material = Mesh.cube(), StandardMaterial()
    for number in range(count):
        app.world.spawn(MeshRenderer(cube, material), position=slot(number, count))
    return stage(app, count)
