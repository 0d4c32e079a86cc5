"""1,000 rocks of 4,000 triangles each, with levels made from the mesh."""

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import Camera, Draw, FreeFly, Light, Lod, Mesh, MeshRenderer, Skybox


class Counter(Behaviour):
    def on_gui(self):
        stats = self.app.stats
        text = f"{stats.get('render.triangles', 0):,.0f} triangles in {stats.get('render.objects', 0):,.0f} objects"
        self.app[Draw].text(text, (16, 16))


app = App("Levels of detail")
world = app.world
world.spawn(Camera.perspective(), FreeFly(), Counter(), position=(0, 2.5, 4), rotation=euler(pitch=-14))
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-35, yaw=60))
world.spawn(MeshRenderer(Mesh.plane(), tint="#b8a888"), scale=600)

ball, chance = Mesh.sphere(segments=64), np.random.default_rng(1)
bumps = sum(np.sin(ball.positions @ chance.normal(0, pitch, 3) + pitch) / pitch for pitch in range(4, 18))
rock = Mesh(ball.positions * (1 + 0.22 * bumps[:, None]), ball.indices, uvs=ball.uvs, name="Rock")

field = world.spawn("Field", Lod(max_distance=150))  # It serves every renderer below it.
for x, z, size, yaw in chance.uniform((-35, -90, 0.6, 0), (35, 0, 1.6, 360), (1000, 4)):
    stone = MeshRenderer(rock, tint="#8c8478")
    world.spawn(stone, parent=field, position=(x, size / 4, z), rotation=euler(yaw=yaw), scale=size)
app.run()
