"""The oldest cubes are destroyed, and as many made, one by one, every frame."""

from collections import deque
from itertools import count as numbers

import protocol
from ancon import Behaviour
from ancon_scene import Mesh, MeshRenderer, StandardMaterial
from scenes.grid import slot, stage

PLUGINS = ["render-gl"]


class Churn(Behaviour):
    def __init__(self, count):
        self.count, self.numbers = count, numbers()
        self.cube, self.material = Mesh.cube(), StandardMaterial()

    def awake(self):
        self.cubes = deque(self.spawn() for _ in range(self.count))

    def spawn(self):
        return self.world.spawn(MeshRenderer(self.cube, self.material), position=slot(next(self.numbers), self.count))

    def update(self, dt):
        for _ in range(protocol.CHURN):
            self.cubes.popleft().destroy()
            self.cubes.append(self.spawn())


def build(app, count):
    stage(app, count)
    app.world.spawn(Churn(count))
