"""`horde`, with what a fight would add to it.

There are 200 decals: one comes and one fades away every three frames. Each knight has a ring under him and a trail,
and flashes for 0.2 s in every 2. His bar is a billboard, where `horde` turns it in his script. Four torches
give lit, soft smoke, sparks are thrown and bounce, and four beams follow knights.
"""

import numpy as np

from ancon import UP, Behaviour, euler, vec3
from ancon_models import ModelInstance
from ancon_scene import Billboard, Decal, Emitter, LineRenderer, ParticleSystem, Texture, TrailRenderer
from scenes import horde

PLUGINS, ASSETS = horde.PLUGINS, horde.ASSETS
RADIUS = np.hypot(*np.mgrid[-1:1:64j, -1:1:64j])
SPOT = Texture(np.dstack([np.ones_like(RADIUS), np.clip(4 - 4 * RADIUS, 0, 1)]))
SHEET = Texture(np.tile(SPOT.pixels, (4, 4, 1)))


class Knight(horde.Knight):
    def late_update(self, dt):
        self.bar.scale = (1.2 * self.health, 0.15, 1)


class Fight(Behaviour):
    def __init__(self, knights):
        self.knights, self.models = knights, [each.entity.get_in_children(ModelInstance) for each in knights]

    def awake(self):
        fall = {"gravity": (0, -9.81, 0), "plane": 0, "stretch": 0.04, "additive": True}
        self.sparks = self.entity.add(ParticleSystem(Emitter.cone(60), rate=0, speed=(2, 5), size=0.05, **fall))
        self.beams = [self.entity.add(LineRenderer(width=0.05, additive=True)) for _ in self.knights[:4]]
        for number in range(200):
            self.stain(number / 20)

    def stain(self, age):
        spot = self.app.random.uniform(-18, 18, 3) * (1, 0, 1)
        self.world.spawn(Decal(SPOT, tint="#600", layers="Level", lifetime=10, age=age), position=spot)

    def update(self, dt):
        frame = self.app.time.frame
        if frame % 3 == 0:
            self.stain(0)
        for number in range(frame % 120 // 4, len(self.knights), 30) if frame % 4 == 0 else ():
            self.models[number].flash = (1, 1, 1, 1)
            self.start_tween(self.models[number], "flash", (1, 1, 1, 0), 0.2)
            self.sparks.burst(20, at=self.knights[number].transform.position + UP, direction=(1, 1, 0))
        for beam, knight in zip(self.beams, self.knights, strict=False):
            beam.points = (0, 6, 0), tuple(knight.transform.position)


def build(app, count):
    world = app.world
    horde.build(app, count, Knight)
    knights = world.components(Knight)
    for knight in knights:
        knight.bar.entity.add(Billboard())
        world.spawn(Decal(SPOT, tint="#0f08", layers="Level"), parent=knight.entity, scale=(2, 1, 2))
        world.spawn(TrailRenderer(0.3, additive=True), parent=knight.entity, position=(0.7, 1.2, 0))
    for side in range(4):
        smoke = ParticleSystem(rate=15, lifetime=2, size=1, texture=SHEET, flipbook=(4, 4), lit=True, softness=0.5)
        world.spawn(smoke, position=euler(yaw=90 * side) * vec3(3, 3, -19))
    world.spawn(Fight(knights))
