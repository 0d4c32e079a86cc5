"""Clear, frosted and tinted glass, in front of a clear coat, velvet, brushed metal and a thin film."""

import numpy as np

from ancon import App, euler
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, Skybox, StandardMaterial, Texture, TextureMap

app = App("Finishes")
world = app.world
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=35))
world.spawn(Camera.perspective(fov=30), FreeFly(), position=(0, 4.2, 5.4), rotation=euler(pitch=-36))

squares = TextureMap(Texture(np.uint8([[90, 190], [190, 90]]), filter="nearest", min_filter="linear"), scale=(120, 120))
world.spawn(MeshRenderer(Mesh.plane(), StandardMaterial(color_map=squares)), scale=40)

front = [
    StandardMaterial(transmission=1, roughness=0, thickness=0.4, dispersion=1),
    StandardMaterial(transmission=1, roughness=0.22, thickness=0.4),
    StandardMaterial(transmission=1, roughness=0, thickness=0.4, attenuation_color="#f09a20", attenuation_distance=0.4),
    StandardMaterial(transmission=1, roughness=0, iridescence=1, iridescence_ior=2, iridescence_thickness=380),
]
back = [
    StandardMaterial(color="#a01010", metallic=0.8, roughness=0.5, clearcoat=1),
    StandardMaterial(color="#1c0a38", roughness=1, specular=0, sheen_color="#d090ff", sheen_roughness=0.5),
    StandardMaterial(color="#f5c09a", metallic=1, roughness=0.25, anisotropy=0.9),
    StandardMaterial(color="#808080", metallic=1, roughness=0.2, iridescence=1, iridescence_ior=1.8),
]
for z, row in ((0.9, front), (-0.9, back)):
    for column, material in enumerate(row):
        world.spawn(MeshRenderer(Mesh.sphere(), material), position=(column * 1.3 - 1.95, 0.5, z))
app.run()
