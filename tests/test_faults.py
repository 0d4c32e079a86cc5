"""An exception in each kind of callback, Ctrl-C and a full disk lose nothing and leave nothing behind."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import psutil
import pytest
from PIL import Image

import ancon_ui as ui
from ancon import App, Behaviour, Key, MouseButton, Phase
from ancon_audio import Audio, AudioClip
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_physics import Collider, PhysicsSettings, RigidBody
from ancon_profiler import Profiler
from ancon_save import Saves, Unsaved
from ancon_scene import Camera, HitTester, HitTesters, Mesh, MeshRenderer, Pointer

PLUGINS = ["models", "physics", "audio", "ui", "interact", "profiler", "save"]
FRAMES = 24
MIDDLE = (50, 50)


class Fault:
    """Raises the first time that it is called."""

    def __init__(self, kind):
        self.kind, self.calls = kind, 0

    def __call__(self, *_):
        self.calls += 1
        if self.calls == 1:
            raise self.kind("The fault.")


def script(base=Behaviour, **methods):
    return type("Script", (base,), methods)()


def at_frame(app, frame, action):
    """So that what a game does by hand happens inside `run()`."""
    app.add_system(
        lambda dt: app.time.frame == frame and action(), Phase.UPDATE, name=f"deed {len(app.systems(Phase.UPDATE))}"
    )


# Each of these sets a scene in which `fault` is called, as the callback `name`, within a few frames.


def each_frame(app, fault, name):
    app.world.spawn("Culprit", script(**{name: fault}))


def lifecycle(app, fault, name):
    culprit = app.world.spawn("Culprit", script(**{name: fault}), active=False)
    at_frame(app, 2, lambda: setattr(culprit, "active", True))
    at_frame(app, 4, lambda: culprit.alive and culprit.destroy())


def coroutine(app, fault, name):
    def wait():
        yield
        fault()

    begin = {
        "coroutine": lambda self: self.start_coroutine(wait()),
        "timer": lambda self: self.start_timer(0.05, fault),
        "easing": lambda self: self.start_tween(self.transform, "position", (1, 0, 0), 1, ease=fault),
    }[name]
    app.world.spawn("Culprit", script(start=lambda self: begin(self) and None))


def contact(app, fault, name):
    z = app.world.entity_count * 10
    app.world.spawn(RigidBody.static(Collider.cube(4, 1, 4, sensor="trigger" in name)), position=(0, 0, z))
    ball = app.world.spawn(
        "Culprit", RigidBody.dynamic(Collider.sphere()), script(**{name: fault}), position=(0, 0.9, z)
    )
    at_frame(app, 8, lambda: ball[RigidBody].teleport((0, 9, z)))


def animation(app, fault, name):
    model = Model([ModelNode("Hip")], [Clip("Hop", [Track("Hip", "position", [0, 0.1], [(0, 0, 0), (0, 1, 0)])])])
    animator = app.world.spawn("Culprit", ModelInstance(model), script(**{name: fault}))[Animator]
    animator.add_event("Hop", 0.05, "land")
    animator.play("Hop", loop=False)


def use_the_mouse(app):
    """A click, a drag, some typing, and away."""
    controls, left = app.input, MouseButton.LEFT
    deeds = [
        *(lambda: controls.move_cursor(*MIDDLE), lambda: controls.press(left), lambda: controls.release(left)),
        *(lambda: controls.press(left), lambda: controls.move_cursor(58, 50), lambda: controls.move_cursor(60, 50)),
        *(lambda: controls.release(left), lambda: controls.type_text("a"), lambda: controls.press(Key.ENTER)),
        lambda: controls.move_cursor(1, 1),
    ]
    for frame, deed in enumerate(deeds, 1):
        app.add_system(lambda dt, at=frame, do=deed: app.time.frame == at and do(), Phase.INPUT, name=f"deed {frame}")


def gesture(app, fault, name):
    app.world.spawn(Camera(), Pointer(), position=(0, 0, 2))
    app.world.spawn("Culprit", MeshRenderer(Mesh.cube()), script(**{name: fault}))
    use_the_mouse(app)


def hit_tester(app, fault, name):
    gesture(app, lambda *_: None, "on_pointer_click")
    app[HitTesters].add(script(HitTester, hit=fault))


def element(app, fault, name):
    part = {
        "on_click": lambda: ui.Button("Go", on_click=fault),
        "toggle": lambda: ui.Toggle("On", on_change=fault),
        "slider": lambda: ui.Slider(0, on_change=fault),
        "typing": lambda: ui.TextField(on_change=fault),
        "on_submit": lambda: ui.TextField(on_submit=fault),
        "paint": lambda: script(ui.Drawable, paint=fault),
        "measure": lambda: script(ui.Drawable, measure=lambda self, width=None: fault() or (60, 30)),
    }[name]()
    parent = app.world.spawn(ui.Canvas.overlay())
    place = ui.RectTransform() if name == "measure" else ui.RectTransform.center((0, 0), (80, 40))
    app.world.spawn("Culprit", place, part, parent=parent)
    use_the_mouse(app)


def panel(app, fault, name):
    def on_gui(self):
        with ui.gui.window("Debug"):
            fault()

    app.world.spawn("Culprit", script(on_gui=on_gui))


def system(app, fault, name):
    app.add_system(fault, Phase.LATE_UPDATE, name="Culprit")


def load(app, fault, name):

    app.world.spawn("Culprit", script(on_world_loaded=fault), Unsaved())
    app[Saves].save("slot.json", skip=app.world.find_all())
    at_frame(app, 2, lambda: app[Saves].load("slot.json", keep=app.world.find_all()))


def constraint(app, fault, name):
    from ancon_xpbd import Constraint

    class Level(Constraint):
        def evaluate(self, positions, rotations):
            fault()
            return positions[:, 0, 1], np.array([[(0.0, 1, 0)]]), None

    ball = app.world.spawn("Culprit", RigidBody.dynamic(Collider.sphere()))
    ball.add(Level([(ball,)]))


SCENES = {
    each_frame: "start fixed_update update late_update render post_render on_gui",
    lifecycle: "awake on_enable on_disable on_destroy",
    coroutine: "coroutine timer easing",
    contact: " ".join(f"on_{what}_{when}" for what in ("collision", "trigger") for when in ("enter", "stay", "exit")),
    animation: "on_animation_event on_animation_finished",
    gesture: "on_pointer_enter on_pointer_exit on_pointer_down on_pointer_up on_pointer_click "
    "on_drag_start on_drag on_drag_end",
    hit_tester: "hit",
    element: "on_click toggle slider typing on_submit paint measure",
    panel: "window",
    system: "system",
    load: "on_world_loaded",
    constraint: "evaluate",
}
CASES = [
    pytest.param(scene, name, id=name, marks=[pytest.mark.slow] * (scene is constraint))
    for scene, names in SCENES.items()
    for name in names.split()
]


def stage(scene, name, fault, folder):
    """An app that is tracing and playing a sound, and a list of what a bystander hears."""
    settings = [PhysicsSettings(solver="xpbd")] if scene is constraint else []
    app, heard = App(headless=True, size=(100, 100), plugins=PLUGINS, settings=settings), []
    app[Profiler].start_trace(folder / "trace.json")
    app[Audio].play(AudioClip(np.zeros(800), 8000), loop=True)
    scene(app, fault, name)
    listens = {name: lambda self, *_, name=name: heard.append(name) for name in ("on_gui", "on_destroy")}
    app.world.spawn("Bystander", script(**listens))
    return app, heard


def frames_in(path):
    """Of a trace that must be whole."""
    events = json.loads(path.read_text())["traceEvents"]
    phases = [event["ph"] for event in events]
    assert phases.count("B") == phases.count("E")
    return sum(event["ph"] == "B" and event["name"] == "frame" for event in events)


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize(("scene", "name"), CASES)
def test_an_exception_reaches_the_caller_and_the_app_closes(scene, name, kind, tmp_path):
    app, heard = stage(scene, name, Fault(kind), tmp_path)
    with pytest.raises(kind, match="The fault") as caught:
        app.run(FRAMES)
    if kind is ZeroDivisionError:
        assert ("interact.pointers" if scene is hit_tester else "Culprit") in " ".join(caught.value.__notes__)
    assert (app.closed, app.world.entity_count, heard.count("on_destroy"), gc.isenabled()) == (True, 0, 1, True)
    assert frames_in(tmp_path / "trace.json") == app.time.frame
    assert os.listdir(tmp_path) == ["trace.json"]  # noqa: PTH208


@pytest.mark.parametrize(("scene", "name"), CASES)
def test_with_a_handler_the_game_goes_on(scene, name, tmp_path):
    app, heard = stage(scene, name, fault := Fault(ZeroDivisionError), tmp_path)
    app.on_error = (errors := []).append
    app.run(FRAMES)
    assert [type(error) for error in errors] == [ZeroDivisionError]
    assert heard == ["on_gui"] * FRAMES + ["on_destroy"]
    if name in ("update", "on_collision_stay", "on_trigger_stay", "hit", "window", "evaluate", "paint", "measure"):
        assert fault.calls > 1


@pytest.mark.parametrize(
    ("scene", "name"),
    [(scene, name) for scene in (lifecycle, coroutine, contact, animation) for name in SCENES[scene].split()],
)
def test_one_script_that_raises_costs_no_other_its_call(scene, name):
    with App(headless=True, plugins=PLUGINS) as app:
        app.on_error, faults = (errors := []).append, [Fault(ZeroDivisionError) for _ in range(3)]
        for fault in faults:
            scene(app, fault, name)
        app.run(FRAMES)
    assert errors
    assert all(fault.calls for fault in faults)


# In a real process

GAME = """
import signal, sys
from pathlib import Path
import numpy as np
from ancon import App, Behaviour
from ancon_audio import Audio, AudioClip
from ancon_render._renderer import Renderer
from ancon_models import ModelInstance
from ancon_scene import Camera, Mesh, MeshRenderer, StandardMaterial

class Game(Behaviour):
    def update(self, dt):
        if self.app.time.frame == 3:
            print("running", flush=True)
            if "import" in sys.argv:
                self.world.spawn(ModelInstance("large.obj"))
            if "mid-draw" in sys.argv:
                Renderer.draw_to_frame = lambda *given, draw=Renderer.draw_to_frame, **options: (
                    signal.raise_signal(signal.SIGINT), draw(*given, **options)
                )

    def on_destroy(self):
        Path("saved").write_text("whole")

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell that runs the tests in the background ignores it.
app = App(size=(64, 48), plugins=["render", "audio", "models"])
app.world.spawn(Camera(), Game(), position=(0, 0, 2))
app.world.spawn(MeshRenderer(Mesh.cube(), StandardMaterial(color="#ff0000", unlit=True)))
app[Audio].play_music(AudioClip(np.zeros(12 * 8000), 8000))
app.run()
"""


@pytest.fixture
def launch(tmp_path):
    """Starts the game in a process group of its own, as a terminal does, and waits for its third frame."""
    games = []

    def launch(*words, **variables):
        (tmp_path / "game.py").write_text(GAME)
        (tmp_path / "temporary").mkdir()
        variables |= {"ALSOFT_DRIVERS": "null", "ANCON_CACHE": "cache", "TMPDIR": str(tmp_path / "temporary")}
        flags = ["--frames", "1000000", "--profile", "trace.json", "--screenshot", "shot.png", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        command = [sys.executable, "-m", "ancon", "run", "game.py", *flags]
        games.append(game := subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables, **pipes))
        assert game.stdout.readline() == "running\n", game.stderr.read()
        return game

    yield launch
    for game in games:
        with game, suppress(ProcessLookupError):
            os.killpg(game.pid, signal.SIGKILL)


def assert_it_ends_cleanly(game, folder, *others):
    assert (game.communicate(timeout=60)[1], game.returncode) == ("", 130)
    with pytest.raises(ProcessLookupError):
        os.killpg(game.pid, 0)
    assert (folder / "saved").read_text() == "whole"
    assert frames_in(folder / "trace.json") >= 3
    with Image.open(folder / "shot.png") as picture:
        red, green, blue = picture.getpixel((32, 24))
    assert red > 150 > max(green, blue)
    files = {path.name for path in folder.rglob("*") if path.is_file()}
    assert (files, list((folder / "temporary").iterdir())) == (
        {"game.py", "saved", "trace.json", "shot.png", *others},
        [],
    )


@pytest.mark.slow
@pytest.mark.parametrize("where", ["headless", "window"])
def test_ctrl_c(where, launch, tmp_path, request):
    """With a window there is a sound device too, and a thread that feeds it."""
    game = launch("--headless") if where == "headless" else launch(DISPLAY=request.getfixturevalue("x_display"))
    time.sleep(0.05)
    os.killpg(game.pid, signal.SIGINT)
    assert_it_ends_cleanly(game, tmp_path)


@pytest.mark.slow
def test_ctrl_c_in_the_middle_of_drawing(launch, tmp_path):
    assert_it_ends_cleanly(launch("--headless", "--", "mid-draw"), tmp_path)


def importing(launch, folder):
    """A game, and the process that is converting a model for it."""
    if not find_spec("pyassimp"):
        pytest.skip("pyassimp is not installed.")
    (folder / "large.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\n" + "f 1 2 3\n" * 200_000)
    game, deadline = launch("--headless", "--", "import"), time.monotonic() + 60
    while not (workers := [one for one in psutil.Process(game.pid).children() if "-P" in one.cmdline()]):
        assert time.monotonic() < deadline, "No converter was started."
        time.sleep(0.005)
    return game, workers[0]


@pytest.mark.slow
@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_ctrl_c_during_an_import(send, launch, tmp_path):
    game, worker = importing(launch, tmp_path)
    worker.suspend()  # So that it cannot finish first.
    time.sleep(0.05)
    send(game.pid, signal.SIGINT)
    assert_it_ends_cleanly(game, tmp_path, "large.obj")


@pytest.mark.slow
def test_a_converter_does_not_outlive_a_game_that_is_killed(launch, tmp_path):
    game, worker = importing(launch, tmp_path)
    game.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE


FULL_DISK = """
import resource, sys
import numpy as np
from ancon import AnconError, App
from ancon_profiler import Profiler
from ancon_scene import Camera, Display, Mesh, MeshRenderer, StandardMaterial, Texture

with App(headless=True, size=(64, 48), plugins=["render", "profiler"]) as app:
    noise = Texture(np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8))
    app.world.spawn(MeshRenderer(Mesh.cube(), StandardMaterial(color_map=noise, unlit=True)))
    app.world.spawn(Camera(), position=(0, 0, 1))
    app.step()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    app[Profiler].start_trace("trace.json")
    app.run(20)
    names = [f"shot.{suffix}" for suffix in ("png", "jpg", "webp", "bmp", "tga", "tiff")]
    for write in (app[Profiler].stop_trace, *(lambda name=name: app[Display].save_screenshot(name) for name in names)):
        try:
            write()
        except AnconError as error:
            print(error)
"""


@pytest.mark.slow
def test_a_full_disk_keeps_the_earlier_trace_and_screenshots(tmp_path):
    names = ["trace.json", *(f"shot.{suffix}" for suffix in ("png", "jpg", "webp", "bmp", "tga", "tiff"))]
    for name in names:
        (tmp_path / name).write_text("earlier")
    run = subprocess.run(
        [sys.executable, "-B", "-c", FULL_DISK], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(names, b"earlier")
    for name, line in zip(names, run.stdout.splitlines(), strict=True):
        assert name in line
        assert "File too large" in line
