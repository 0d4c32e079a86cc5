"""Times one of Ancon's scenes: one.py SCENE COUNT [PICTURE]. With no display, it runs headless."""

import importlib
import os
import sys

import protocol
from ancon import App
from ancon_gl import RenderSettings
from ancon_scene import Display


def make_app(name, count):
    scene = importlib.import_module(f"scenes.{name}")
    settings = [RenderSettings(msaa=0), *getattr(scene, "SETTINGS", ())]
    options = {"size": protocol.SIZE, "vsync": False, "headless": "DISPLAY" not in os.environ, "seed": 1}
    app = App(plugins=scene.PLUGINS, settings=settings, assets=getattr(scene, "ASSETS", None), **options)
    scene.build(app, count)
    return app


class TimedFrames:
    """A frame source for `App.run`, which then collects garbage as it does in a game. Each frame is 1/60 s."""

    def __init__(self, app, scene):
        self.app, self.stopwatch = app, protocol.Stopwatch(scene)

    def wait(self):
        protocol.gl_finish()()
        if self.stopwatch.tick():
            self.app.quit()
        return 1 / 60


def main(scene, count, picture=protocol.PICTURE):
    with make_app(scene, int(count)) as app:
        app.frame_source = TimedFrames(app, scene)
        app.run()
        if picture:
            app[Display].save_screenshot(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
