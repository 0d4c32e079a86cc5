"""Sparks that stretch and bounce, lit and soft smoke from a flipbook, a trail, a beam, and billboards."""

import math

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import (
    Billboard,
    Bloom,
    Camera,
    Draw,
    Emitter,
    Environment,
    Light,
    LineRenderer,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    PostVolume,
    Texture,
    TrailRenderer,
)


def puff(age):
    """One frame of the flipbook: a cloud that grows more ragged."""
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    ragged = 0.3 * age * np.sin(7 * x + 3 * age) * np.cos(6 * y - 4 * age)
    return np.dstack([np.ones_like(x), np.clip(1.6 * (0.9 - np.hypot(x, y)) * (1 + 2 * ragged), 0, 1)])


class Wisp(Behaviour):
    def update(self, dt):
        turn = 6 * self.app.time.elapsed
        self.transform.position = 2.6 + math.cos(turn), 1.3 + 0.4 * math.sin(1.5 * turn), math.sin(turn)
        self.app[Draw].box((2.6, 0.2, 0), (0.8, 0.4, 0.8), "#ffd040", width=3)


class Welder(Behaviour):
    def update(self, dt):
        sparks.burst(4, at=(-0.6, 0.7, 0.6), direction=(1, -0.2, 0.8))
        along = np.linspace(0, 1, 16)[:, None]
        jitter = self.app.random.normal(0, 0.06, (16, 3)) * np.sin(np.pi * along)
        self.entity[LineRenderer].points = (0.6, 3.4, 0) + along * (-1.2, -2.7, 0.6) + jitter


app = App("Effects", seed=1)
world = app.world
app[Environment].clear_color, app[Environment].ambient_color = (0.04, 0.05, 0.09), (0.2, 0.22, 0.3)
world.spawn(Camera.perspective(fov=40), position=(0, 2.4, 7)).transform.look_at((0, 1, 0))
world.spawn(PostVolume(Bloom()))
world.spawn(MeshRenderer(Mesh.plane(), tint="#707070"), scale=60)
world.spawn(Light.point(color="#ffb060", intensity=12), position=(-0.6, 0.9, 1.2))

sheet = Texture(np.vstack([np.hstack([puff((4 * row + column) / 15) for column in range(4)]) for row in range(4)]))
cloud = {"texture": sheet, "flipbook": (4, 4), "lit": True, "softness": 0.4, "colors": ["#fffc", "#fff8", "#fff0"]}
smoke = ParticleSystem(Emitter.cone(30, 1), rate=24, lifetime=2, speed=(1, 2), size=1, sizes=(1, 1.8), spin=20, **cloud)
world.spawn(smoke, position=(-2.6, 0.1, 0))

glow = {"additive": True, "intensity": 6}
fall = {"gravity": (0, -9.81, 0), "plane": 0, "restitution": 0.6, "stretch": 0.04, "colors": ["#fd9", "#f60", "#a200"]}
sparks = ParticleSystem(Emitter.cone(70), rate=0, speed=(1, 4), size=0.03, **fall, **glow)
world.spawn(sparks, LineRenderer(width=0.04, widths=(1, 0.4), colors=["#80b0ff"], **glow), Welder())
world.spawn(
    TrailRenderer(0.8, width=0.25, colors=["#60ffd0", "#2060ff00"], intensity=2), Wisp(), position=(3.6, 1.3, 0)
)
for x in (-3, 0, 3):  # However they start, they turn to the camera.
    sign = MeshRenderer(Mesh.quad(), tint="#e05070", emission=0.6)
    world.spawn(sign, Billboard(upright=True), position=(x, 0.5, -4), rotation=euler(yaw=90))
app.run()
