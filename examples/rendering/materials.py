"""Paint and metal from smooth to rough, a normal map, glass and a glow."""

import numpy as np

from ancon import App, euler
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, Skybox, StandardMaterial, Texture, TextureMap

app = App("Materials")
world = app.world
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=35))
world.spawn(Camera.perspective(fov=40), FreeFly(), position=(0, 4, 7), rotation=euler(pitch=-28))

down, across = np.mgrid[:64, :64] * (2 * np.pi / 64)
slopes = np.dstack((np.sin(across) * 0.25, np.sin(down) * -0.25, np.ones_like(down)))
quilt = TextureMap(Texture(((slopes + 1) * 127.5).astype(np.uint8)), scale=(60, 60))
world.spawn(MeshRenderer(Mesh.plane(), StandardMaterial(color="#8d8d92", normal_map=quilt)), scale=40)

for column in range(6):
    for z, material in (
        (-1.4, StandardMaterial(color="#ffd27f", metallic=1, roughness=column / 5)),
        (0, StandardMaterial(color="#b8241c", roughness=column / 5)),
        (1.4, StandardMaterial(color=(0.1, 0.4, 0.8, 0.2 + column * 0.16), roughness=0.1, emissive=(0, column / 9, 0))),
    ):
        world.spawn(MeshRenderer(Mesh.sphere(), material), position=(column * 1.2 - 3, 0.5, z))
app.run()
