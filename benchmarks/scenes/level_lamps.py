"""The level, with 200 point lights that a script each moves."""

import math
from dataclasses import dataclass

from ancon import Behaviour
from ancon_scene import Light
from scenes import level

PLUGINS = level.PLUGINS


@dataclass
class Wander(Behaviour):
    x: float
    z: float

    def update(self, dt):
        turn = self.app.time.elapsed + self.x
        self.transform.position = (self.x + 3 * math.sin(turn), 5, self.z + 3 * math.cos(turn))


def build(app, count):
    level.build(app, count)
    for x, z in app.random.uniform(-90, 90, (200, 2)).tolist():
        app.world.spawn(Light.point(color=app.random.uniform(0.3, 1, 3), intensity=60, range=12), Wander(x, z))
