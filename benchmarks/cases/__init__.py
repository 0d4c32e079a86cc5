"""The cases of growth.py, by topic. They use only what the first release offered, so that they run on it too."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ancon import Behaviour, euler
from ancon_scene import Camera, Light

RENDER = ("render-gl",)


class Case(NamedTuple):
    build: Callable  # From an app and a size to None, or to what the game does before each frame.
    size: int  # The smaller of its two.
    plugins: tuple[str, ...]
    frames: int
    needs: Path | None  # A file of the public data.


CASES = {}


def case(size, plugins=(), *, frames=25, needs=None):
    def register(build):
        CASES[build.__name__] = Case(build, size, plugins, frames, needs)
        return build

    return register


def place(number, count, spacing=2, y=0):
    """A spot in a square grid on the ground."""
    side = math.ceil(math.sqrt(count))
    row, column = divmod(number, side)
    return (column - side / 2) * spacing, y, (row - side / 2) * spacing


def grid(count, spacing=2, y=0):
    return [place(number, count, spacing, y) for number in range(count)]


class Orbit(Behaviour):
    def __init__(self, radius):
        self.radius = radius

    def update(self, dt):
        angle = self.app.time.frame / 100
        self.transform.position = (self.radius * math.sin(angle), self.radius, self.radius * math.cos(angle))
        self.transform.look_at((0, 0, 0))


def stage(app, count, *, shadows=True):
    """A sun, and a camera that circles a grid of `count` things."""
    app.world.spawn(Light.directional(shadows=shadows), rotation=euler(pitch=-50, yaw=-25))
    app.world.spawn(Camera.perspective(60, 1, 2000), Orbit(2.2 * math.sqrt(count) + 5))
