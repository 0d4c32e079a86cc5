"""Models, shaders and settings read the same however an editor saved them."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image

from ancon import App
from ancon_models import Model
from ancon_scene import Shader

GEM = json.loads((Path(__file__).parents[1] / "examples/models/assets/gem.gltf").read_text("utf-8"))
# A mark, an encoding and a line end.
WAYS = {
    "utf-8": ("", "utf-8", "\n"),
    "notepad": ("\ufeff", "utf-8", "\r\n"),
    "powershell": ("\ufeff", "utf-16-le", "\r\n"),
    "big-endian": ("\ufeff", "utf-16-be", "\n"),
    "ansi": ("", "cp1252", "\r\n"),
}


@pytest.fixture(params=WAYS)
def save(request, tmp_path):
    mark, encoding, end = WAYS[request.param]
    return lambda name, text: (tmp_path / name).write_bytes((mark + text.replace("\n", end)).encode(encoding))


@pytest.fixture
def load(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ANCON_CACHE", str(tmp_path / "cache"))
    with App(headless=True, plugins=["models"], assets=tmp_path) as app:
        yield app.assets.load
    assert caplog.get_records("call") == []


def test_gltf(save, load):
    save("GEM.GLTF", json.dumps(GEM | {"nodes": [{"name": "Pierre taillée", "mesh": 0}]}, indent=1, ensure_ascii=False))
    model = load("gem.gltf", Model)
    [(mesh, material)] = model.nodes["Pierre taillée"].parts
    assert (len(mesh.indices), material.name, list(model.clips)) == (24, "Ruby", ["Spin"])


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("pyassimp"), reason="pyassimp is not installed.")
def test_obj_with_its_materials(save, load, tmp_path):
    triangle = "v 0 0 0\nv 1.5 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl Doré\nf 1/1 2/2 3/3"
    save("TUILE.OBJ", f"mtllib matériaux.mtl\no Carré\n{triangle}")
    save("MATÉRIAUX.MTL", "newmtl Doré\nd 0.5\nmap_kd lumière.png")
    Image.new("RGB", (2, 2), (255, 0, 0)).save(tmp_path / "LUMIÈRE.PNG")
    [(mesh, material)] = load("tuile.obj", Model).nodes["Carré"].parts
    assert (mesh.positions.sum(), material.name, material.color.a) == (2.5, "Doré", 0.5)
    assert material.color_map.texture.pixels[0, 0, :3].tolist() == [255, 0, 0]


def test_a_shader_with_its_include(save, load):
    save(
        "EAU.FRAG", '#version 450\n// Écume\n#include "marée.glsl"\nuniform float gain; /* déjà\nvu */\nvoid main() {}'
    )
    save("MARÉE.GLSL", "uniform vec3 tint; // Été\n")
    shader = load("eau.frag", Shader)
    assert {name: uniform.type for name, uniform in shader.uniforms.items()} == {"tint": "vec3", "gain": "float"}
    assert shader.fragment[-1][::2] == ("void main() {}", 6)


def test_the_plugins_in_pyproject(save, tmp_path, monkeypatch):
    save("pyproject.toml", '[project]\ndescription = "Café"\n\n[tool.ancon]\nplugins = ["save"]  # Sauvegardé\n')
    save("main.py", "")
    monkeypatch.setattr(sys.modules["__main__"], "__file__", str(tmp_path / "main.py"), raising=False)
    with App(headless=True) as app:
        assert list(app.plugins) == ["save"]
