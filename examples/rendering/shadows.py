"""Shadows from a sun, a spot and a point light, and through the holes of a masked material."""

import numpy as np

from ancon import App, euler, vec3
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, StandardMaterial, Texture

app = App("Shadows")
world = app.world
world.spawn(Camera.perspective(fov=45), FreeFly(), position=(0, 8, 10), rotation=euler(pitch=-38))
world.spawn(MeshRenderer(Mesh.plane(), tint=(0.8, 0.8, 0.8)), scale=60)
world.spawn(Light.directional(color="#8fb0ff", intensity=0.8, shadows=True), rotation=euler(pitch=-35, yaw=-150))

world.spawn(Light.point(color="#ffb060", intensity=12, shadows=True), position=(-3.5, 1.4, 0))
for yaw in range(0, 360, 45):
    post = euler(yaw=yaw) * vec3(1.3, 0.4, 0) + (-3.5, 0, 0)
    world.spawn(MeshRenderer(Mesh.cube()), position=post, scale=(0.25, 0.8, 0.25))

spot = world.spawn(Light.spot(color="#b0ffd0", intensity=120, angle=50, shadows=True), position=(5.5, 5, -4))
spot.transform.look_at((3.5, 0, 1))
down, across = np.mgrid[:128, :128] % 32 - 15.5
holes = Texture(np.dstack((np.full((128, 128), 255), (np.hypot(down, across) > 12) * 255)).astype(np.uint8))
lattice = StandardMaterial(color_map=holes, alpha_mode="mask", double_sided=True)
world.spawn(MeshRenderer(Mesh.quad(), lattice), position=(4, 1, -0.5), scale=2)
app.run()
