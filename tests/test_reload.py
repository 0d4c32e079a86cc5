"""Hot reload of shaders, textures and models, judged by the picture."""

import logging
import subprocess
import sys
import time

import pytest
from PIL import Image

from ancon import App
from ancon_models import ModelInstance
from ancon_render import RenderSettings
from ancon_scene import Camera, Display, Light, Material, Mesh, MeshRenderer, Shader, StandardMaterial, Texture
from ancon_tools._reload.reloader import Reloader

pytestmark = pytest.mark.slow
SHADER = '#include <ancon/surface.glsl>\n#include "paint.glsl"\nvoid main() { ancon_output(vec4(PAINT.rgb, 1)); }\n'
QUAD = "mtllib quad.mtl\nusemtl paint\nv {0} -1 0\nv {1} -1 0\nv {1} 1 0\nv {0} 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\n"


@pytest.fixture
def app(tmp_path, renderer):
    options = {"plugins": ["render", "models"], "settings": [RenderSettings(msaa=0)], "assets": tmp_path}
    with App(headless=True, size=(32, 32), **options) as app:
        Reloader(app)
        app.time.scale = 0
        app.world.spawn(Camera.perspective(fov=90), Light.directional(), position=(0, 0, 2))
        yield app


def hue(pixel):
    """The letter of the channel that stands out, or "-"."""
    ordered = sorted(map(int, pixel[:3]))
    return "rgb"[list(pixel[:3]).index(ordered[2])] if ordered[2] > ordered[1] + 80 else "-"


def seen(app):
    """The hues left and right of the middle."""
    app.step()
    row = app[Display].screenshot()[16]
    return hue(row[12]) + hue(row[20])


def until(condition):
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_shader_and_its_include_change_and_a_broken_one_keeps_the_last(app, tmp_path, caplog):
    shader, include = tmp_path / "flat.frag", tmp_path / "paint.glsl"
    shader.write_text(SHADER)
    include.write_text("const vec3 PAINT = vec3(1, 0, 0);\n")
    app.world.spawn(MeshRenderer(Mesh.cube(), Material(app.assets.load("flat.frag", Shader))))
    assert seen(app) == "rr"
    shader.write_text(SHADER.replace(".rgb", ".gbr"))
    until(lambda: seen(app) == "bb")
    include.write_bytes(b"\xef\xbb\xbfconst vec3 PAINT = vec3(0, 0, 1);\r\n")
    until(lambda: seen(app) == "gg")

    with caplog.at_level(logging.WARNING):
        include.write_text("\nconst vec3 PAINT = nothing;\n")
        until(lambda: seen(app) and caplog.records)
        assert [seen(app), seen(app), len(caplog.records)] == ["gg", "gg", 1]
    assert "paint.glsl, line 2" in caplog.text

    include.write_text('#include "later.glsl"\n')
    until(lambda: seen(app) and time.time() > include.stat().st_mtime + 0.6)
    (tmp_path / "later.glsl").write_text("const vec3 PAINT = vec3(0, 1, 0);\n")
    until(lambda: seen(app) == "rr")


def test_a_texture_changes_in_size_too_and_a_cut_file_keeps_the_last(app, tmp_path, capsys):
    path = tmp_path / "paint.png"
    Image.new("RGB", (4, 4), "red").save(path)
    texture = app.assets.load("paint.png", Texture)
    app.world.spawn(MeshRenderer(Mesh.cube(), StandardMaterial(color_map=texture, unlit=True)))
    assert seen(app) == "rr"
    path.write_bytes(path.read_bytes()[:30])
    until(lambda: seen(app) and "paint.png was not reloaded" in capsys.readouterr().err)
    assert seen(app) == "rr"
    Image.new("RGB", (16, 8), "blue").save(tmp_path / "new.png")
    (tmp_path / "new.png").replace(path)
    until(lambda: seen(app) == "bb")


def test_a_model_and_its_side_files_change_in_a_live_instance(app, tmp_path):
    (tmp_path / "quad.obj").write_text(QUAD.format(-1, 0))
    (tmp_path / "quad.mtl").write_text("newmtl paint\nKd 1 0 0\n")
    Image.new("RGB", (4, 4), "blue").save(tmp_path / "paint.png")
    entity = app.world.spawn(ModelInstance("quad.obj"))
    assert seen(app) == "r-"
    (tmp_path / "quad.obj").write_text(QUAD.format(0, 1))
    until(lambda: seen(app) == "-r")
    (tmp_path / "quad.mtl").write_text("newmtl paint\nKd 1 1 1\nmap_Kd paint.png\n")
    until(lambda: seen(app) == "-b")
    Image.new("RGB", (4, 4), "lime").save(tmp_path / "paint.png")
    until(lambda: seen(app) == "-g")
    entity.transform.position = (-1, 0, 0)
    assert seen(app) == "g-"


GAME = """
from PIL import Image
from ancon import App, Behaviour
from ancon_scene import Camera, Display, Mesh, MeshRenderer, StandardMaterial, Texture

class Painter(Behaviour):
    def update(self, dt):
        if self.app.time.frame == 3:
            Image.new("RGB", (4, 4), "blue").save("paint.png")
        if self.app.time.frame > 3 and self.app[Display].screenshot()[16, 16, 2] > 150:
            self.app.quit()

app = App(size=(32, 32), plugins=["render"])
paint = StandardMaterial(color_map=app.assets.load("paint.png", Texture), unlit=True)
app.world.spawn(Camera.perspective(), position=(0, 0, 2))
app.world.spawn(MeshRenderer(Mesh.cube(), paint), Painter())
app.run()
"""


def test_the_command_reloads_a_texture(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    Image.new("RGB", (4, 4), "red").save(tmp_path / "paint.png")
    command = [sys.executable, "-m", "ancon", "run", "--reload", "--headless", "game.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, result.stderr) == (0, "ancon: Reloaded paint.png.\n")
