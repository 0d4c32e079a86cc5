"""Physics with the renderer and models, its examples, and its manual."""

import re
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ancon import DOWN, App, Key
from ancon_models import ModelInstance
from ancon_physics import Collider, Physics, RigidBody
from ancon_physics.conformance import SolverConformance
from ancon_physics.solver import FEATURES
from ancon_scene import Camera, Display, Environment, MeshRenderer

ROOT = Path(__file__).parent.parent
MANUAL = (ROOT / "docs/physics.md").read_text(encoding="utf-8")
EXAMPLES = ROOT / "examples/physics"


def run(example, *flags):
    command = [sys.executable, "-m", "ancon", "run", EXAMPLES / example, "--headless", *flags]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_table_of_features_is_what_the_suite_checks():
    rows = re.findall(r"^\| `(\w+)` \|.*\| (yes|no) \| (yes|no) \|$", MANUAL, re.MULTILINE)
    tested = {getattr(getattr(SolverConformance, name), "feature", None) for name in dir(SolverConformance)}
    assert {feature for feature, *_ in rows} == set(FEATURES) == tested - {None}
    for column, name in enumerate(("rapier", "bullet"), 1):
        solver = entry_points(group="ancon.solvers")[name].load()
        assert {row[0] for row in rows if row[column] == "yes"} == solver.features


def test_a_model_is_solid_where_it_is_drawn(data):
    with App(headless=True, plugins=["models", "physics"], assets=data) as app:
        model = RigidBody.static(Collider.trimesh()), ModelInstance("gltf/Fox/glTF-Binary/Fox.glb")
        fox = app.world.spawn(*model, position=(3, 0, 0), scale=0.02)
        top = max(fox.get_in_children(MeshRenderer).world_vertices(), key=lambda vertex: vertex[1])
        hit = app[Physics].cube_cast((3, 10, 0), DOWN, size=(8, 1, 8))
        assert hit.entity is fox
        assert tuple(hit.point)[1] == pytest.approx(top[1], abs=0.005)


def test_the_server_example_runs():
    assert "of 20 crates were moved" in run("server.py")


def test_the_first_person_level_can_be_walked_and_climbed(monkeypatch):
    monkeypatch.setattr("ancon.App", lambda title: App(title, headless=True, plugins=["physics"]))
    monkeypatch.setattr(App, "run", lambda self: None)
    game = {}
    exec((EXAMPLES / "first_person.py").read_text(encoding="utf-8"), game)
    with game["app"] as app:
        for key, frames in ((Key.A, 50), (Key.W, 128)):  # Across to the stairs, and up them.
            app.input.press(key)
            for _ in range(frames):
                app.step()
            app.input.release(key)
        assert tuple(game["player"].transform.position) == pytest.approx((-4, 2.85, -8.4), abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "color"), [("first_person.py", "orange"), ("joints.py", "blue"), ("triggers.py", "red")]
)
def test_an_example_draws(tmp_path, example, color):
    run(example, "--frames", "30", "--screenshot", tmp_path / "frame.png")
    with Image.open(tmp_path / "frame.png") as picture:
        r, g, b = np.asarray(picture.convert("RGB"), float).transpose(2, 0, 1)
    found = {"orange": (r > 1.3 * g) & (g > 1.3 * b), "blue": (b > 3 * r) & (b > 150), "red": (r > 2 * g) & (r > 2 * b)}
    assert 0.0005 < found[color].mean() < 0.1


@pytest.mark.slow
def test_debug_lines_are_drawn_around_the_collider():
    with App(headless=True, size=(100, 100), plugins=["render", "physics"]) as app:
        app[Environment].clear_color, app[Physics].debug = (0, 0, 0), True
        app.world.spawn(Camera.orthographic(10), position=(0, 0, 10))
        app.world.spawn(RigidBody.dynamic(Collider.cube(4, 2, 1), gravity_scale=0), position=(1, 2, 0))
        app.step()
        rows, columns = np.nonzero(app[Display].screenshot()[..., 1] > 40)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == pytest.approx((40, 80, 20, 40), abs=1)


def test_the_car_snaps_the_gate_and_drives_on(monkeypatch):
    monkeypatch.setattr("ancon.App", lambda title: App(title, headless=True, plugins=["physics"]))
    monkeypatch.setattr(App, "run", lambda self: None)
    game = {}
    exec((EXAMPLES / "vehicle.py").read_text(encoding="utf-8"), game)
    with game["app"] as app:
        app.input.press(Key.W)
        joints = app.world.components(game["Joint"])
        app.step(1.5)
        assert not any(joint.broken for joint in joints)
        app.step(2)
        assert all(joint.broken for joint in joints)
        assert game["car"].transform.position.z < -16
