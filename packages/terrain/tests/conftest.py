import numpy as np
import pytest

from ancon import App, euler
from ancon_render import RenderSettings
from ancon_scene import Camera, Display, Environment


@pytest.fixture
def hills():
    def make(rows, columns, seed=0, rough=0.3):
        z, x = np.indices((rows, columns))
        waves = 6 * np.sin(x / 17 + seed) * np.cos(z / 23) + 2 * np.sin(x / 5 + z / 7)
        return (waves + np.random.default_rng(seed).normal(0, rough, waves.shape)).astype(np.float32)

    return make


class Stage:
    """White light from all around, and a camera 100 m up that sees 64 m, a pixel to the metre, with -Z at the top."""

    def __init__(self, app):
        self.app, self.world, self.display = app, app.world, app[Display]
        app[Environment].ambient_color, app[Environment].clear_color = (1, 1, 1), (0, 0, 0)
        self.camera = Camera.orthographic(64, post="off")
        self.eye = app.world.spawn(self.camera, position=(0, 100, 0), rotation=euler(pitch=-90))

    def shot(self):
        return self.display.capture(self.camera, (64, 64)).astype(int)

    def heights(self):
        """What is drawn at the middle of each pixel, or NaN."""
        depth = self.display.capture(self.camera, (64, 64), depth=True)[1]
        return np.where(depth < 500, 100 - depth, np.nan)


@pytest.fixture(scope="session")
def renderer():
    """One for all tests, so that each shader is compiled once."""
    sharp = RenderSettings(sun_shadow_resolution=8192)  # A capture of 64 pixels gets a sixteenth of that.
    with App(headless=True, size=(8, 8), plugins=["render"], settings=[sharp]) as app:
        yield app


@pytest.fixture
def stage(renderer):
    yield Stage(renderer)
    renderer.world.clear()
