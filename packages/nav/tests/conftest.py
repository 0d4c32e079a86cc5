"""Levels made of boxes, baked from their renderers, so that no other plugin is needed."""

import numpy as np
import pytest

from ancon import App, euler
from ancon_nav import Navigation
from ancon_scene import Mesh, MeshRenderer


class Level:
    def __init__(self, app):
        self.app, self.world, self.navigation = app, app.world, app[Navigation]
        self.root = app.world.spawn("Level")

    def box(self, position, size, yaw=0.0, roll=0.0):
        pose = {"position": position, "scale": size, "rotation": euler(0, yaw, roll)}
        return self.world.spawn(MeshRenderer(Mesh.cube()), parent=self.root, **pose)

    def floor(self, width=20.0, depth=20.0, at=(0, 0, 0)):
        return self.box((at[0], at[1] - 0.1, at[2]), (width, 0.2, depth))

    def doorway(self, width):
        """A wall along Z through the origin, with a gap in its middle."""
        for side in (-1, 1):
            self.box((0, 1.5, side * (width / 2 + 10)), (0.4, 3, 20))

    def clutter(self, seed, count=12, turned=True):
        """Returns each wall as x, z, width, depth and yaw."""
        random = np.random.default_rng(seed)
        walls = random.uniform((-8, -8, 0.2, 0.5, 0), (8, 8, 1.5, 6, 180), (count, 5))
        if not turned:  # On whole metres, so that many corners are in line.
            walls = np.ceil(walls / (1, 1, 1, 1, 90)) * (1, 1, 1, 1, 90)
        for x, z, width, depth, yaw in walls.tolist():
            self.box((x, 1.5, z), (width, 3, depth), yaw)
        return walls

    def bake(self, **options):
        self.navigation.bake(meshes=self.root, **options)
        return self.navigation

    def run(self, seconds, until=lambda: False):
        for _ in range(round(seconds * 60)):
            self.app.step(1 / 60)
            if until():
                break


@pytest.fixture(scope="session")
def new_level():
    """For property tests, which need a level for each example. Close its `app`."""
    return lambda *plugins, **options: Level(App(headless=True, plugins=["nav", *plugins], seed=1, **options))


@pytest.fixture
def level(new_level, tmp_path):
    level = new_level(assets=tmp_path)
    with level.app:
        yield level
