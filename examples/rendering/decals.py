"""Paint that lands on whatever is there, tiles with a normal map, a glowing ring, and a ball that flashes."""

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import Bloom, Camera, Decal, Light, Mesh, MeshRenderer, PostVolume, Skybox, Texture

y, x = np.mgrid[-1:1:256j, -1:1:256j]
radius, angle, white = np.hypot(x, y), np.arctan2(y, x), np.ones_like(x)
edge = 0.62 + 0.16 * np.sin(5 * angle) * np.cos(3 * angle + 1) + 0.1 * np.sin(11 * angle)
SPLAT = Texture(np.dstack([white, np.clip((edge - radius) * 40, 0, 1)]))
RING = Texture(np.dstack([white, np.clip(4 - abs(radius - 0.85) * 70, 0, 1) * (np.sin(12 * angle) > -0.7)]))
slopes = [0.5 + 0.35 * np.sin(4 * np.pi * way) ** 9 for way in (x, -y)]
BUMPS = Texture(np.dstack([*slopes, white]))


class Painter(Behaviour):
    def start(self):
        for _ in range(40):
            self.splash()
        self.start_timer(0.2, self.splash, repeat=True)

    def splash(self):
        random = self.app.random
        color = random.choice(["#e03030", "#f0b020", "#30a0e0"])
        paint = Decal(SPLAT, tint=color, roughness=0.25, layers="Level", lifetime=random.uniform(6, 10))
        spot, size = (random.uniform(-4, 4), 0.5, random.uniform(-3, 2)), random.uniform(0.6, 1.5)
        self.world.spawn(paint, position=spot, rotation=euler(30, random.uniform(0, 360)), scale=(size, 4, size))


class Hurt(Behaviour):
    def start(self):
        while True:
            self.entity[MeshRenderer].flash = (1, 0.2, 0.1, 1)
            yield from self.start_tween(self.entity[MeshRenderer], "flash", (1, 0.2, 0.1, 0), 1.5)


app = App("Decals", seed=4)
world = app.world
world.spawn(Camera.perspective(fov=40), position=(0, 5, 8)).transform.look_at((0, 0, 0))
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-40, yaw=-60))
world.spawn(Skybox(), PostVolume(Bloom()), Painter())
world.spawn(MeshRenderer(Mesh.plane(), tint="#909090"), scale=60, layer="Level")
world.spawn(MeshRenderer(Mesh.sphere(), tint="#b0b0b0"), position=(2.4, 0.3, -1), scale=2.4, layer="Level")
for step in range(4):
    place, size = (-2.6, 0, -0.5 * step - 0.5), (3, 0.6 * step + 0.6, 0.5)
    world.spawn(MeshRenderer(Mesh.cube(), tint="#b0b0b0"), position=place, scale=size, layer="Level")

world.spawn(Decal(tint="#406858", normal_map=BUMPS, roughness=0.3, order=-1), position=(-2.4, 0, 1.8), scale=2)
world.spawn(Decal(RING, tint="#40ffc0", emission=3, order=1), position=(0.4, 0, 1.8), scale=(2.2, 0.2, 2.2))
world.spawn(MeshRenderer(Mesh.sphere()), Hurt(), position=(0.4, 0.5, 1.8))  # Not on "Level", so it stays clean.
app.run()
