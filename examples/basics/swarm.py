"""40,000 entities moved with arrays, and drawn in one call."""

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial


class Waves(Behaviour):
    def awake(self) -> None:
        x, z = np.mgrid[-100:100, -100:100].reshape(2, -1) * 0.5
        self.rest, self.reach = np.column_stack((x, 0 * x, z)), np.hypot(x, z)
        cube = MeshRenderer(Mesh.cube(), StandardMaterial(color="#3d9bd1"))
        self.batch = self.world.transforms(self.world.spawn_many(len(x), cube, scales=0.42))

    def update(self, dt: float) -> None:
        heights = np.sin(self.reach / 2 - self.app.time.elapsed * 2) * 25 / (self.reach + 8)
        self.batch.positions = self.rest + np.outer(heights, (0, 1, 0))


app = App("Swarm")
app.world.spawn(Skybox())
app.world.spawn(Light.directional(), rotation=euler(pitch=-35, yaw=70))
app.world.spawn(Camera.perspective(), position=(0, 16, 30), rotation=euler(pitch=-28))
app.world.spawn(Waves())
app.run()
