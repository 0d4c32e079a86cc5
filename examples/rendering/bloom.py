"""Bloom, film tone mapping and FXAA everywhere, and a box in which the glow is stronger. Fly forward into it."""

from ancon import App, euler
from ancon_scene import (
    Bloom,
    Camera,
    Environment,
    FreeFly,
    Fxaa,
    Mesh,
    MeshRenderer,
    PostVolume,
    StandardMaterial,
    Tonemap,
)

app = App("Bloom")
world = app.world
app[Environment].clear_color = (0.03, 0.03, 0.06)
world.spawn(Camera.perspective(), FreeFly(), position=(0, 0, 6))
world.spawn(PostVolume(Bloom(threshold=1.0, intensity=0.4), Tonemap.aces(), Fxaa()))
world.spawn(PostVolume(Bloom(intensity=1.5), size=(12, 6, 4), blend_distance=3, priority=10))
for column in range(6):
    for y, color in ((1, "#ff5a2a"), (-1, "#2ab4ff")):
        glow = StandardMaterial(color=(0, 0, 0), emissive=color, emissive_intensity=0.4 * 2**column)
        world.spawn(
            MeshRenderer(Mesh.cube(), glow), position=(column * 1.7 - 4.25, y, 0), rotation=euler(roll=30), scale=0.6
        )
app.run()
