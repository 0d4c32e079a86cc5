"""Boxes that lie asleep on a floor."""

import protocol
from ancon_physics import Collider, RigidBody
from ancon_scene import Mesh, MeshRenderer, StandardMaterial
from scenes.grid import stage

PLUGINS = ["render-gl", "physics"]
WARM, FRAMES = protocol.warm_frames("sleeping"), 120  # For physics.py.


def places(count):
    return [(x, 0.5, z) for x, z in (protocol.slot(number, count) for number in range(count))]


def build(app, count):
    camera = stage(app, count).transform
    camera.position = (0, protocol.distance(count), 0)
    camera.look_at((0, 0, 0))
    app.world.spawn(RigidBody.static(Collider.cube(400, 1, 400)), position=(0, -0.5, 0))
    box = MeshRenderer(Mesh.cube(), StandardMaterial()), RigidBody.dynamic(Collider.cube())
    return app.world.spawn_many(count, *box, positions=places(count))
