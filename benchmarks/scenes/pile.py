"""Boxes that fall into a heap and never sleep, with one physics step a frame."""

import random

import protocol
from ancon_physics import Collider, RigidBody
from ancon_scene import Mesh, MeshRenderer, StandardMaterial
from scenes.grid import stage

PLUGINS = ["render-gl", "physics"]
WARM, FRAMES = protocol.warm_frames("pile"), 120  # For the scripts that compare solvers.


def places(count):
    """Ten by ten to a layer, each a little out of line."""
    chance = random.Random(1)
    for number in range(count):
        x = (number % 10 - 4.5) * 1.2 + chance.uniform(-0.1, 0.1)
        z = (number // 10 % 10 - 4.5) * 1.2 + chance.uniform(-0.1, 0.1)
        yield x, 1 + number // 100 * 1.2, z


def build(app, count):
    stage(app, count)
    app.world.spawn(RigidBody.static(Collider.cube(400, 1, 400)), position=(0, -0.5, 0))
    box = MeshRenderer(Mesh.cube(), StandardMaterial()), RigidBody.dynamic(Collider.cube(), can_sleep=False)
    return app.world.spawn_many(count, *box, positions=list(places(count)))
