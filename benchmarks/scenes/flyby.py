"""The still cubes, under a camera that turns, so that what is in view changes every frame."""

import protocol
from ancon import Behaviour, euler
from scenes import static

PLUGINS = static.PLUGINS


class Nod(Behaviour):
    def update(self, dt):
        pitch, roll = protocol.nod(self.app.time.frame)
        self.transform.rotation = euler(pitch=pitch, roll=roll)


def build(app, count):
    static.build(app, count).add(Nod())
