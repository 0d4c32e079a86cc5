"""A wrecking ball of 100 kg, on twenty links of 1 kg, swings into a wall."""

from ancon import App, euler, vec3
from ancon_physics import Collider, Joint, PhysicsSettings, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox
from ancon_xpbd import XpbdSettings

app = App("Chain", settings=[PhysicsSettings(solver="xpbd"), XpbdSettings(substeps=10)])
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=25))
world.spawn(Camera.perspective(45), position=(-1, 5, 14)).transform.look_at((-1.5, 3.8, 0))
ground = MeshRenderer(Mesh.cube(), tint=(0.35, 0.37, 0.4)), RigidBody.static(Collider.cube())
world.spawn(*ground, position=(0, -0.5, 0), scale=(60, 1, 40))
brick = MeshRenderer(Mesh.cube(), tint=(0.75, 0.35, 0.25)), RigidBody.dynamic(Collider.cube(), mass=5)
world.spawn_many(20, *brick, positions=[(2, y + 0.5, z - 1.5) for y in range(5) for z in range(4)])

lean, link, top = euler(roll=-70), None, vec3(0, 8, 0)  # The first link hangs from the world.
down, shape = lean * vec3(0, -1, 0), Mesh.capsule(height=0.3, diameter=0.16)
for number in range(20):
    parts = RigidBody.dynamic(Collider.capsule(0.3, 0.16)), Joint.spherical(link, anchor=(0, 0.15, 0))
    looks = MeshRenderer(shape, tint=(0.9, 0.8, 0.2))
    link = world.spawn(looks, *parts, position=top + down * (0.15 + 0.3 * number), rotation=lean)
parts = RigidBody.dynamic(Collider.sphere(), mass=100), Joint.spherical(link, anchor=(0, 0.5, 0))
world.spawn(MeshRenderer(Mesh.sphere(), tint=(0.2, 0.2, 0.25)), *parts, position=top + down * 6.5, rotation=lean)
app.run()
