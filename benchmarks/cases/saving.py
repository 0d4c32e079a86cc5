"""Saves, snapshots and prefabs."""

from dataclasses import dataclass

from ancon import Behaviour
from ancon_physics import Collider, RigidBody
from ancon_save import Prefab, Saves
from ancon_scene import Mesh, MeshRenderer
from cases import case, grid

SAVE = ("save", "physics")


@dataclass
class Health(Behaviour):
    points: int = 3


def crate(app, body, **pose):
    return app.world.spawn(MeshRenderer(Mesh.cube()), Health(), body(Collider.cube()), **pose)


@case(1000, SAVE, frames=1)
def saveload(app, count):
    """The world is saved to a file, and loaded again."""
    for spot in grid(count):
        crate(app, RigidBody.static, position=spot)

    def frame():
        app[Saves].save("growth.json")
        app[Saves].load("growth.json")

    return frame


@case(1000, SAVE, frames=1)
def snaprestore(app, count):
    """A snapshot is taken and restored."""
    for spot in grid(count):
        crate(app, RigidBody.dynamic, position=spot)
    return lambda: app[Saves].restore(app[Saves].snapshot())


@case(1000, SAVE)
def prefab10_in_world(app, count):
    """Ten copies of a prefab come into a large world."""
    for spot in grid(count):
        app.world.spawn(Health(), position=spot)
    prefab = Prefab(crate(app, RigidBody.dynamic))
    return lambda: [prefab.spawn(app.world, position=(x * 2, app.time.frame * 2, 0)) for x in range(10)]
