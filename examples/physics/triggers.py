"""Balls turn green inside a trigger volume, and a second volume under the floor sends them back to the top."""

from ancon import App, Behaviour, euler
from ancon_physics import Collider, ColliderHit, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

RED, GREEN = (0.9, 0.2, 0.15), (0.2, 0.9, 0.3)


class Paint(Behaviour):
    def on_trigger_enter(self, hit: ColliderHit) -> None:
        hit.other[MeshRenderer].tint = GREEN

    def on_trigger_exit(self, hit: ColliderHit) -> None:
        hit.other[MeshRenderer].tint = RED


class Recycle(Behaviour):
    def on_trigger_enter(self, hit: ColliderHit) -> None:
        body = hit.other[RigidBody]
        body.position = (-5, 4, self.app.random.uniform(-1, 1))
        body.velocity = body.angular_velocity = (0, 0, 0)


app = App("Triggers", seed=1)
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-55, yaw=25))
world.spawn(Camera.perspective(45), position=(0, 5, 11)).transform.look_at((0, 0.5, 0))

slope = MeshRenderer(Mesh.cube(), tint=(0.55, 0.55, 0.6)), RigidBody.static(Collider.cube())
world.spawn("Slope", *slope, rotation=euler(roll=-10), scale=(12, 0.3, 4))
glass = MeshRenderer(Mesh.cube(), StandardMaterial(color=(0.4, 0.8, 1.0, 0.25)))
world.spawn("Gate", glass, RigidBody.static(Collider.cube(sensor=True)), Paint(), position=(0, 1, 0), scale=(3, 3, 4.2))
world.spawn("Pit", RigidBody.static(Collider.cube(100, 4, 100, sensor=True)), Recycle(), position=(0, -7, 0))

ball = MeshRenderer(Mesh.sphere(), tint=RED), RigidBody.dynamic(Collider.sphere(restitution=0.4))
world.spawn_many(10, *ball, positions=[(x - 5, 2, x % 3 - 1) for x in range(10)], scales=0.7)
app.run()
