"""CPU time per frame for a UI of 1,000 elements: ui.py [COUNT]. GALLIUM_NOOP=1 leaves out the driver's drawing."""

import ctypes
import itertools
import statistics
import sys
import time

from ancon import App, Behaviour
from ancon_render import RenderSettings
from ancon_scene import Camera
from ancon_ui import Button, Canvas, Column, Grid, Image, RectTransform, ScrollView, Text, gui

COUNT = int(sys.argv[1]) if sys.argv[1:] else 1_000
SIZE = (1280, 720)
ROUNDS, FRAMES = 7, 40


def nothing():
    pass


def empty(app):
    return nothing


def board(app, scrolls=False):
    """Labels, pictures and buttons in a grid, all in sight; or in a list, of which a part is."""
    groups = (ScrollView(), Column(spacing=2)) if scrolls else (Grid(25, spacing=2),)
    parent = app.world.spawn(RectTransform.fullscreen(), *groups, parent=app.world.spawn(Canvas.overlay()))
    kinds = (lambda n: Text(f"No. {n}", size=11), lambda n: Image(color="#3674d9", radius=4), lambda n: Button())
    for number in range(COUNT):
        app.world.spawn(RectTransform(size=(None, 15)), kinds[number % 3](number), parent=parent)
    return parent


def unchanged(app):
    board(app)
    return nothing


def one_label(app):
    label, numbers = board(app).children[COUNT // 6 * 3][Text], itertools.count()
    return lambda: setattr(label, "text", f"No. {next(numbers)}")


def every_label(app):
    labels, numbers = board(app).get_all_in_children(Text), itertools.count()
    return lambda: [setattr(label, "text", f"No. {next(numbers) % 9973}") for label in labels]


def cursor(app):
    board(app)
    places = itertools.count(step=7)
    return lambda: app.input.move_cursor(next(places) % SIZE[0], 300)


def scrolling(app):
    view = board(app, scrolls=True)[ScrollView]
    return lambda: setattr(view, "offset", (view.offset + 9) % view.max_offset)


def debug_panel(app):
    class Sliders(Behaviour):
        def on_gui(self):
            with gui.window("Debug"):
                gui.text(self.app.time.frame)
                for number in range(10):
                    gui.slider(f"Value {number}", 0.5, 0.0, 1.0)

    app.world.spawn(Sliders())
    return nothing


def main():
    cases = {"empty, without the plugin": (empty, [])}
    for build in (empty, unchanged, one_label, cursor, scrolling, every_label, debug_panel):
        cases[build.__name__.replace("_", " ")] = build, ["ui"]
    running, times = {}, {name: [] for name in cases}
    for name, (build, plugins) in cases.items():
        app = App(headless=True, size=SIZE, plugins=["render", *plugins], settings=[RenderSettings(msaa=0)])
        app.world.spawn(Camera.perspective())
        running[name] = app, build(app)
    finish = ctypes.CDLL("libGL.so.1").glFinish
    for _, name in itertools.product(range(ROUNDS), cases):  # In turns, so that a busy spell slows all alike.
        app, change = running[name]
        for _ in range(FRAMES):
            start = time.process_time()
            change()
            app.step()
            finish()
            times[name].append(time.process_time() - start)
    least = statistics.median(times["empty, without the plugin"])
    for name, (app, _) in running.items():
        median = statistics.median(times[name])
        print(f"{name:28}{median * 1000:8.3f} ms {median / least:7.2f}x")
        app.close()


main()
