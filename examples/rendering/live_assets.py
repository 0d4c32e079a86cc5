"""A mesh and a texture that change every frame: the Game of Life on a flag."""

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial, Texture

COLORS = np.array([(245, 238, 220), (190, 40, 40)], np.uint8)


class Flag(Behaviour):
    def awake(self) -> None:
        self.cells = self.app.random.random((32, 48)) < 0.3
        self.texture, self.mesh = Texture(COLORS[self.cells * 1], filter="nearest"), Mesh.plane(segments=48).copy()
        self.entity.add(MeshRenderer(self.mesh, StandardMaterial(color_map=self.texture, double_sided=True)))

    def fixed_update(self, dt: float) -> None:
        around = sum(np.roll(self.cells, (x, y), (0, 1)) * 1 for x in (-1, 0, 1) for y in (-1, 0, 1))
        self.cells = (around == 3) | (self.cells & (around == 4))
        self.texture.update(COLORS[self.cells * 1])

    def update(self, dt: float) -> None:
        x, _, z = self.mesh.positions.T
        wave = np.sin(x * 11 + z * 3 - self.app.time.elapsed * 4) * (x + 0.5) * 0.25
        self.mesh.update(positions=np.column_stack((x, wave, z)), normals=None)


app = App("Live assets", seed=4)
app.time.fixed_delta = 0.1
app.world.spawn(Skybox())
app.world.spawn(Light.directional(), rotation=euler(pitch=-25, yaw=45))
app.world.spawn(Camera.perspective(fov=40), position=(0, 0, 4))
app.world.spawn(Flag(), rotation=euler(pitch=80, yaw=-15), scale=(3, 1, 2))
app.run()
