"""A custom joint: nuts that wind down their bolts, because a rule ties each one's height to its turn."""

import numpy as np

from ancon import App, euler
from ancon_physics import Collider, PhysicsSettings, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox
from ancon_xpbd import Constraint, rotate

X, Y, Z = np.eye(3)


class Screw(Constraint):
    """Five rules on one body leave it one way to move: up by `pitch` metres for each turn about Y."""

    def __init__(self, nut, pitch):
        super().__init__([(nut,)] * 5)
        self.start, self.lead = np.array(nut.transform.position), pitch / (2 * np.pi)

    def evaluate(self, positions, rotations):
        x, y, z = positions[0, 0] - self.start
        right, up = rotate(rotations[0, 0], (X, Y))
        behind = (y / self.lead - np.arctan2(-right[2], right[0]) + np.pi) % (2 * np.pi) - np.pi
        errors = x, z, up[0], up[2], behind * self.lead
        moving = X, Z, 0 * X, 0 * X, Y
        turning = 0 * X, 0 * X, (0, up[2], -up[1]), (up[1], -up[0], 0), -self.lead * Y
        return errors, moving, turning


app = App("Screws", settings=[PhysicsSettings(solver="xpbd")])
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=25))
world.spawn(Camera.perspective(45), position=(0, 4, 7.5)).transform.look_at((0, 2, 0))
ground = MeshRenderer(Mesh.cube(), tint=(0.35, 0.37, 0.4)), RigidBody.static(Collider.cube())
world.spawn(*ground, position=(0, -0.5, 0), scale=(12, 1, 6))
for x, pitch in ((-2.5, 0.5), (0, 2), (2.5, 6)):
    world.spawn(MeshRenderer(Mesh.cylinder(), tint=(0.7, 0.7, 0.75)), position=(x, 2, 0), scale=(0.4, 4, 0.4))
    looks = MeshRenderer(Mesh.cube(), tint=(0.9, 0.6, 0.2))
    nut = world.spawn(looks, RigidBody.dynamic(Collider.cube()), position=(x, 3.5, 0), scale=(1.2, 0.4, 1.2))
    nut.add(Screw(nut, pitch))
app.run()
