"""The README's program, and the spellings that users are promised across packages, run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ancon import UP, App, Behaviour, Key, Phase, Plugin, euler, hookimpl
from ancon_audio import Audio, AudioClip, AudioListener, AudioSource
from ancon_models import ModelInstance
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody
from ancon_render import RenderSettings
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, Pointer, Skybox, StandardMaterial
from ancon_ui import Button, Canvas, RectTransform, Text, gui
from ancon_xr import Xr, XrController, XrHead, XrOrigin, XrSimulator

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.slow


def test_the_readmes_game_draws_its_ball(tmp_path):
    (tmp_path / "game.py").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    )
    command = [sys.executable, "-m", "ancon", "run", "game.py", "--headless", "--frames", "3", "--screenshot", "a.png"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    with Image.open(tmp_path / "a.png") as picture:
        red, green, blue = np.asarray(picture, int).transpose(2, 0, 1)
    assert np.count_nonzero(red > 2 * np.maximum(green, blue)) > 1000


def test_a_level_from_a_file_holds_a_crate_up(data):
    with App(headless=True, size=(64, 36), assets=data / "gltf/Box/glTF-Binary") as app:
        world = app.world
        world.spawn("Sky", Skybox())
        world.spawn("Sun", Light.directional(shadows=True), position=(2, 3, 1)).transform.look_at((0, 0, 0))
        world.spawn("Lamp", Light.point(color=(1, 0.9, 0.8), intensity=5, range=20), position=(2, 3, 1))
        world.spawn("Camera", Camera.perspective(fov=60, near=0.1, far=1000), position=(0, 1.5, 6))
        world.spawn("Level", ModelInstance("Box.glb"), RigidBody.static(Collider.trimesh()))
        red = StandardMaterial(color=(0.8, 0.1, 0.1), metallic=0.0, roughness=0.4)
        crate = world.spawn(
            MeshRenderer(Mesh.cube(), red), RigidBody.dynamic(Collider.cube(1, 1, 1)), position=(0, 5, 0)
        )
        app.step(3)
        assert crate.transform.position.y == pytest.approx(1, abs=0.02)
        assert app[Physics].raycast((0, 10, 0), (0, -1, 0), 100).entity is crate


def test_a_headless_app_with_a_plugin_of_its_own():
    class WindField:
        strength = 0

        def blow(self, dt):
            self.strength += 1

    class Wind(Plugin):
        name = "wind"
        api = 1
        requires = ("physics",)

        @hookimpl
        def ancon_setup(self, app):
            field = WindField()
            app.provide(field)
            app.add_system(field.blow, Phase.FIXED_UPDATE, name="wind.blow", before="physics.step")

    settings = [PhysicsSettings(solver="rapier"), RenderSettings(msaa=0)]
    with App(headless=True, size=(320, 180), plugins=["render", Wind()], settings=settings) as app:
        app.input.press(Key.SPACE)
        app.step(1 / 60)
        pixels = app[Display].screenshot()
        assert (pixels.shape, pixels.dtype, app.input.action_pressed("Jump")) == ((180, 320, 3), np.uint8, True)
        assert app[WindField].strength == 1
        assert app.systems(Phase.FIXED_UPDATE)[-2:] == ("wind.blow", "physics.step")


def test_canvas_and_imgui_beside_the_renderer():
    class Panel(Behaviour):
        speed = 1.0

        def on_gui(self):
            with gui.window("Debug"):
                self.speed = gui.slider("Speed", self.speed, 0.0, 10.0)
            self.transform.rotate(UP, self.speed)

    with App(headless=True, size=(640, 360)) as app:
        canvas = app.world.spawn(Canvas.overlay(reference=(1920, 1080)), Panel())
        app.world.spawn(RectTransform.top_left((16, -16), (600, 48)), Text("Hello", size=32), parent=canvas)
        app.world.spawn(RectTransform.center((0, 0), (300, 64)), Button("Quit", on_click=app.quit), parent=canvas)
        app.input.move_cursor(320, 180)
        for change in (app.input.release, app.input.press, app.input.release):
            change("mouse/left")
            app.step()
        assert app.quitting
        assert app[Display].screenshot()[5:20, 5:40].max() > 200


def test_the_ears_follow_the_headset():
    with App(headless=True, plugins=["audio", "xr"]) as app:
        origin = app.world.spawn(XrOrigin(tracking="floor"))
        app.world.spawn("Head", Camera.perspective(), XrHead(), AudioListener(), parent=origin)
        app.world.spawn(XrController.left(pose="aim"), Pointer(), parent=origin)
        hum = AudioClip(np.sin(np.arange(48_000) * 0.06) * 0.5, 48_000)
        app.world.spawn(AudioSource(hum, spatial=True, loop=True, play_on_start=True), position=(0, 1.6, -2))
        app[Xr].start(headset := XrSimulator())
        for yaw, louder in ((90, 1), (-90, 0)):
            headset.head_rotation = euler(yaw=yaw)
            app.step()
            levels = np.abs(app[Audio].mix(0.2)[-2000:]).mean(axis=0)
            assert levels[louder] > 2 * levels[1 - louder]
