"""A first-person level: WASD walks, the mouse looks, Space jumps, Shift sprints and Escape frees the cursor."""

from ancon import App, euler
from ancon_controls import FirstPersonMover
from ancon_physics import Collider, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox


def block(position, scale, tint, body=RigidBody.static, **pose):
    world.spawn(MeshRenderer(Mesh.cube(), tint=tint), body(Collider.cube()), position=position, scale=scale, **pose)


app = App("First person")
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=40))
block((0, -0.5, 0), (40, 1, 40), (0.4, 0.55, 0.35))
block((4, 0.9, -8), (3, 0.2, 6), (0.7, 0.7, 0.75), rotation=euler(pitch=20))
for step in range(8):
    block((-4, step / 8 + 0.125, -5 - step / 2), (3, step / 4 + 0.25, 0.5), (0.7, 0.7, 0.75))
for level in range(3):
    block((0, level + 0.5, -6), 1, (0.8, 0.5, 0.2), RigidBody.dynamic, rotation=euler(yaw=20 * level))
player = world.spawn("Player", FirstPersonMover(), position=(0, 1, 2))
world.spawn(Camera.perspective(70), parent=player, position=(0, 0.65, 0))
app.run()
