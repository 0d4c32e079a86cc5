"""Ancon as a user gets it: built as wheels and installed, beside someone else's plugin, far from this checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

pytestmark = pytest.mark.slow
PACKAGES = Path(__file__).parents[1] / "packages"

PLUGIN_PROJECT = """
[project]
name = "afterglow"
version = "2.5"
dependencies = ["ancon-render-gl"]

[project.entry-points."ancon.plugins"]
afterglow = "afterglow:Afterglow"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""
PLUGIN = """
from ancon import Phase, Plugin, hookimpl
from ancon_scene import Display, Environment


class Afterglow(Plugin):
    name = "afterglow"  # By name alone it would load first.
    api = 1
    requires = ("render-gl",)

    @hookimpl
    def ancon_setup(self, app):
        assert app[Display].size == app.size

        def paint(dt):
            app[Environment].clear_color = (0, 0, 1)

        app.add_system(paint, Phase.RENDER, name="afterglow.paint", before="render.draw")
"""
GAME = """
import sys

import ancon
from ancon_scene import Camera, Mesh, MeshRenderer, StandardMaterial

assert ancon.__file__.startswith(sys.prefix)
app = ancon.App(size=(80, 40))
print(*app.plugins, *app.systems(ancon.Phase.RENDER)[-2:])
app.world.spawn(Camera.orthographic(height=2, post="off"), position=(0, 0, 5))
app.world.spawn(MeshRenderer(Mesh.cube(), StandardMaterial(color=(1, 0, 0), unlit=True)))
app.run()
"""


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with the wheels in `dist`, installed in `venv`."""
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    if uv is None:
        pytest.skip("Wheels cannot be built without uv.")
    home = tmp_path_factory.mktemp("wheels")
    (home / "plugin").mkdir()
    (home / "plugin" / "pyproject.toml").write_text(PLUGIN_PROJECT)
    (home / "plugin" / "afterglow.py").write_text(PLUGIN)
    for project in (*(PACKAGES / name for name in ("core", "scene", "render", "render-gl")), home / "plugin"):
        run(uv, "build", "--wheel", "--no-sources", "--python", sys.executable, "--out-dir", "dist", project, cwd=home)
    run(uv, "venv", "--python", sys.executable, "venv", cwd=home)
    run(uv, "pip", "install", "--python", "venv", *(home / "dist").glob("*.whl"), cwd=home)
    return home


@pytest.fixture
def ancon(home):
    command = home / "venv" / ("Scripts" if os.name == "nt" else "bin") / "ancon"
    return lambda *words: run(command, *words, cwd=home)


def test_the_wheels_are_pure_and_typed_and_hold_no_tests(home):
    wheels = list((home / "dist").glob("ancon_*-py3-none-any.whl"))
    assert len(wheels) == 4
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            parts = {part for name in archive.namelist() for part in name.split("/")}
        assert ("py.typed" in parts, "tests" in parts) == (True, False)


def test_a_third_party_plugin_is_discovered_and_ordered(ancon):
    first, second, third = (line.split() for line in ancon("plugins").stdout.splitlines())
    assert first[:3] + second[:3] == ["1.", "render", "ancon-render", "2.", "render-gl", "ancon-render-gl"]
    assert third == ["3.", "afterglow", "afterglow", "2.5,", "requires", "render-gl"]


def test_a_game_draws_a_picture_with_the_plugins_help(home, ancon):
    (home / "game.py").write_text(GAME)
    done = ancon("run", "game.py", "--headless", "--screenshot", "shot.png")
    assert done.stdout.split() == ["render", "render-gl", "afterglow", "afterglow.paint", "render.draw"]
    assert done.stderr == ""
    with Image.open(home / "shot.png") as picture:
        # The view is 2 metres to 40 pixels, so the cube covers 20 by 20 of them.
        assert sorted(picture.getcolors()) == [(400, (255, 0, 0)), (80 * 40 - 400, (0, 0, 255))]
