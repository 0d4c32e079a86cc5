"""A panorama as the sky and the only light. For a photograph, use `app.assets.load("studio.hdr", Texture)`."""

import numpy as np

from ancon import App
from ancon_scene import Camera, FreeFly, Mesh, MeshRenderer, Skybox, StandardMaterial, Texture

studio = np.linspace(0.12, 0.02, 256, dtype=np.float32)[:, None, None] * np.ones((512, 3), np.float32)
studio[50:110, 60:130] = (9, 7.5, 6)  # Floats are linear light, and may be far above white.
studio[80:140, 350:375] = (2, 4, 9)

app = App("Panorama")
app.world.spawn(Skybox(Texture(studio)))
app.world.spawn(Camera.perspective(fov=35), FreeFly(), position=(0, 0, 6))
for x, (metallic, roughness) in enumerate(((1, 0), (1, 0.35), (0, 0.1), (0, 1))):
    material = StandardMaterial(color=(0.9, 0.9, 0.9), metallic=metallic, roughness=roughness)
    app.world.spawn(MeshRenderer(Mesh.sphere(segments=64), material), position=(x * 1.5 - 2.25, 0, 0), scale=1.3)
app.run()
