"""The still cubes, under a camera that turns, so that what is in view changes every frame."""

import math

from ancon import Behaviour, euler
from scenes import static

PLUGINS = static.PLUGINS


class Nod(Behaviour):
    def update(self, dt):
        self.transform.rotation = euler(pitch=4 + 8 * self.app.time.elapsed, roll=5 * math.sin(self.app.time.elapsed))


def build(app, count):
    static.build(app, count).add(Nod())
