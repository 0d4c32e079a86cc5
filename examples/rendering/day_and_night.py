"""The procedural sky follows the sun. Fog with no colour of its own fades things into it."""

from ancon import RIGHT, App, Behaviour, euler
from ancon_scene import Camera, Environment, FreeFly, Light, Mesh, MeshRenderer, Skybox


class Sun(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotate(RIGHT, -4 * dt, space="self")
        height = -self.transform.forward.y
        self.entity[Light].intensity = 3 * min(max(height * 8, 1e-3), 1)  # At zero there would be no sun to follow.
        self.entity[Light].color = (1, min(0.7 + abs(height), 1), min(0.4 + abs(height) * 2, 1))


app = App("Day and night", seed=2)
world = app.world
app[Environment].fog_far = 220
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), Sun(), rotation=euler(pitch=-4, yaw=165))
world.spawn(Camera.perspective(), FreeFly(), position=(0, 4, 10))
world.spawn(MeshRenderer(Mesh.plane(), tint="#b08c62"), scale=1000)
for x, z, height in app.random.uniform((-90, -180, 2), (90, -10, 11), (90, 3)):
    world.spawn(MeshRenderer(Mesh.cube(), tint="#c9b49a"), position=(x, height / 2, z), scale=(2, height, 2))
app.run()
