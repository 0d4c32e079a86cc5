"""`horde`, with a second camera that shows the whole hall from above in a corner."""

from ancon import euler
from ancon_scene import Camera
from scenes import horde

PLUGINS, ASSETS = horde.PLUGINS, horde.ASSETS


def build(app, count):
    horde.build(app, count)
    minimap = Camera.orthographic(44, 0.1, 100, viewport=(0.75, 0, 0.25, 0.4), priority=1)
    app.world.spawn(minimap, position=(0, 30, 0), rotation=euler(pitch=-90))
