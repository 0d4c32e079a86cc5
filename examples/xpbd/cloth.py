"""Cloth: a grid of beads that collide as any body does, held by threads that are a compiled constraint."""

import numba
import numpy as np

from ancon import App, Behaviour, euler
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial
from ancon_xpbd import Constraint

SIZE, CUTS = 4, 24


@numba.njit
def stretch(positions, lengths):
    errors, gradients = np.empty(len(lengths)), np.empty(positions.shape)
    for thread, (a, b) in enumerate(positions):
        distance = np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
        errors[thread] = lengths[thread] - distance
        for axis in range(3):
            gradients[thread, 1, axis] = (a[axis] - b[axis]) / (distance + 1e-12)
            gradients[thread, 0, axis] = -gradients[thread, 1, axis]
    return errors, gradients


class Threads(Constraint):
    """One-sided, so they pull and never push."""

    def __init__(self, beads, places, pairs, compliance):
        super().__init__([(beads[a], beads[b]) for a, b in pairs], compliance=compliance, one_sided=True)
        self.lengths = np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1)

    def evaluate(self, positions, rotations):
        return *stretch(positions, self.lengths), None


class Drape(Behaviour):
    def late_update(self, dt):
        self.entity[MeshRenderer].mesh.update(positions=batch.positions)


app = App("Cloth", settings=[PhysicsSettings(solver="xpbd")])
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=25))
world.spawn(Camera.perspective(45), position=(2.5, 3.5, 5.5)).transform.look_at((0, 0.9, 0))
ground = MeshRenderer(Mesh.cube(), tint=(0.35, 0.37, 0.4)), RigidBody.static(Collider.cube())
world.spawn(*ground, position=(0, -0.5, 0), scale=(14, 1, 14))
for mesh, collider, x in ((Mesh.sphere(), Collider.sphere(), -0.8), (Mesh.cube(), Collider.cube(), 0.9)):
    looks = MeshRenderer(mesh, tint=(0.2, 0.5, 0.9))
    world.spawn(
        looks, RigidBody.dynamic(collider, mass=20), position=(x, 0.75, 0), scale=(1.5 if x < 0 else 1, 1.5, 1.5)
    )

sheet = Mesh.plane(segments=CUTS)
places = sheet.positions * SIZE + (0, 1.7, 0)
world.layers.set_collision("Cloth", "Cloth", False)
bead = RigidBody.dynamic(Collider.sphere(SIZE / CUTS), mass=0.005, lock_rotation=True, linear_damping=0.5)
beads = world.spawn_many(len(places), bead, positions=places, layer="Cloth")
batch, grid = app[Physics].bodies(beads), np.arange(len(places)).reshape(CUTS + 1, CUTS + 1)
pairs = np.vstack([np.stack((lines[:-1], lines[1:]), axis=-1).reshape(-1, 2) for lines in (grid, grid.T)])
fabric = MeshRenderer(Mesh(places, sheet.indices), StandardMaterial(color=(0.85, 0.2, 0.2), double_sided=True))
world.spawn("Cloth", fabric, Threads(beads, places, pairs, compliance=1e-4), Drape())
app.run()
