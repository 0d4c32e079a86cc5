"""1,000 point lights. A pixel pays only for those that reach it."""

import colorsys

from ancon import App, euler
from ancon_scene import Camera, Environment, FreeFly, Light, Mesh, MeshRenderer, StandardMaterial

app = App("Many lights", seed=1)
world, bulb = app.world, StandardMaterial(unlit=True)
app[Environment].clear_color = app[Environment].ambient_color = (0.02, 0.02, 0.05)
world.spawn(Camera.perspective(), FreeFly(), position=(0, 9, 30), rotation=euler(pitch=-28))
world.spawn(MeshRenderer(Mesh.plane()), scale=90)
pillars = [(x, 1, z) for x in range(-30, 31, 4) for z in range(-30, 31, 4)]
world.spawn_many(len(pillars), MeshRenderer(Mesh.cylinder()), positions=pillars, scales=(0.8, 2, 0.8))
for position in app.random.uniform((-32, 0.3, -32), (32, 0.9, 32), (1000, 3)):
    color = colorsys.hsv_to_rgb(app.random.random(), 0.8, 1)
    renderer = MeshRenderer(Mesh.sphere(segments=8), bulb, tint=color)
    world.spawn(Light.point(color=color, intensity=1, range=2.5), renderer, position=position, scale=0.1)
app.run()
