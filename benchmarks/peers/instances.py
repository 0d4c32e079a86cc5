"""The cube scenes as an expert writes them in Python: matrices kept by hand, with no scene and no culling."""

import math
from collections import deque
from itertools import count

import numpy as np

import protocol


def mover(scene, floats):
    """Fills `floats` with a matrix for each cube, by rows, and returns what to do to them each frame."""
    table, numbers = floats.reshape(-1, 4, 4), count()
    total, cells, angles = len(table), memoryview(floats), np.zeros(len(table), np.float32)
    table[:] = np.identity(4)

    class Cube:
        def __init__(self, number):
            self.at, self.angle = number % total * 16, 0.0
            cells[self.at + 3], cells[self.at + 7] = protocol.slot(number, total)

        def update(self, dt):
            at, angle = self.at, self.angle + math.pi / 2 * dt
            self.angle, sine = angle, math.sin(angle)
            cells[at] = cells[at + 10] = math.cos(angle)
            cells[at + 2], cells[at + 8] = sine, -sine

    def spin():
        for cube in cubes:
            cube.update(1 / 60)

    def churn():
        for _ in range(protocol.CHURN):
            cubes.popleft()
            cubes.append(Cube(next(numbers)))

    def swarm():
        angles[:] += math.pi / 120
        table[:, 0, 0] = table[:, 2, 2] = np.cos(angles)
        table[:, 0, 2] = np.sin(angles)
        table[:, 2, 0] = -table[:, 0, 2]

    cubes = deque(Cube(next(numbers)) for _ in range(total))
    return {"spin": spin, "churn": churn, "swarm": swarm}.get(scene, lambda: None)
