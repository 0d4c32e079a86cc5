"""Fog that lies low in a wood, and shafts of sunlight between the trees."""

import random

from ancon import App, euler
from ancon_scene import Camera, FreeFly, HeightFog, Light, Mesh, MeshRenderer, Skybox

app = App("Height fog")
world = app.world
world.spawn(Camera.perspective(), FreeFly(), position=(0, 1.7, 10), rotation=euler(pitch=8))
world.spawn(Skybox(lighting=0.5))
world.spawn(Light.directional(color="#ffe0b0", intensity=6, shadows=True), rotation=euler(pitch=-36, yaw=148))
world.spawn(HeightFog(0.04, falloff=8, ambient=0.4, shafts=True))

world.spawn(MeshRenderer(Mesh.plane(), tint="#44552c"), scale=400)
chance = random.Random(4)
for _ in range(90):
    x, z, height = chance.uniform(-30, 30), chance.uniform(-40, 6), chance.uniform(8, 12)
    world.spawn(MeshRenderer(Mesh.cylinder(), tint="#4a3626"), position=(x, height / 2, z), scale=(0.5, height, 0.5))
    for _ in range(9):
        place = chance.gauss(x, 1.8), chance.gauss(height, 1), chance.gauss(z, 1.8)
        world.spawn(MeshRenderer(Mesh.sphere(segments=10), tint="#28481e"), position=place, scale=(2.6, 1.4, 2.6))
app.run()
