"""Times one of Ancon's scenes: one.py SCENE COUNT [PICTURE]. With no display, it runs headless."""

import importlib
import os
import sys

import protocol
from ancon import App
from ancon_gl import RenderSettings
from ancon_scene import Display

scene = importlib.import_module(f"scenes.{sys.argv[1]}")
options = {"size": protocol.SIZE, "vsync": False, "headless": "DISPLAY" not in os.environ}
settings = [RenderSettings(msaa=0), *getattr(scene, "SETTINGS", ())]
with App(plugins=scene.PLUGINS, settings=settings, **options) as app:
    scene.build(app, int(sys.argv[2]))
    protocol.measure(app.step, getattr(scene, "WARM", 10), getattr(scene, "FRAMES", 60))
    for picture in sys.argv[3:]:
        app[Display].save_screenshot(picture)
