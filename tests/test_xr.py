"""XR with the renderer: on the simulator here, and on Monado in a process of its own."""

import os
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from ancon import App, Behaviour, euler
from ancon_physics import RigidBody
from ancon_scene import Camera, Display, Draw, Environment, Mesh, MeshRenderer, StandardMaterial, Texture
from ancon_xr import Xr, XrHead, XrOrigin, XrSimulator

ROOT = Path(__file__).parent.parent
MONADO = ROOT / "build" / "monado"
pytestmark = pytest.mark.slow


@pytest.fixture
def app(renderer):
    with App(headless=True, size=(128, 64), plugins=["render", "xr"]) as app:
        app[Environment].clear_color = (0, 0, 0.2)
        app.origin = app.world.spawn(XrOrigin())
        app.head = app.world.spawn(Camera(), XrHead(), parent=app.origin)
        app.simulator = XrSimulator(size=(128, 128))
        app[Xr].start(app.simulator)
        yield app


def ball(app, position, size=0.2, color=(0.8, 0, 0), **options):
    renderer = MeshRenderer(Mesh.sphere(), StandardMaterial(color=color, unlit=True))
    return app.world.spawn(renderer, position=position, scale=size, **options)


def eyes(app):
    app.step()
    return [app[Display].read(eye)[..., :3] for eye in app.simulator.eyes]


def middle(picture):
    rows, columns = np.nonzero(picture[..., 0] > 100)
    return (columns.mean() + 0.5, rows.mean() + 0.5) if len(rows) else None


@pytest.mark.parametrize(("yaw", "scale"), [(0, 1), (90, 5)])
def test_each_eye_sees_a_ball_where_its_own_lens_puts_it(app, yaw, scale):
    app.origin.transform.position, app.origin.transform.rotation, app.origin.transform.scale = (
        (3, 0, 7),
        euler(yaw=yaw),
        scale,
    )
    ball(app, (0, 1.6, -0.5), 0.05, parent=app.origin)
    inner, outer = np.tan(np.radians((42, 50)))
    column = (outer + 0.0315 / 0.5) / (inner + outer) * 128
    assert np.allclose([middle(eye) for eye in eyes(app)], [(column, 64), (128 - column, 64)], atol=0.5)


def test_a_head_may_draw_one_eye_and_a_second_head_the_other(app):
    ball(app, (0, 1.6, -1))
    app.head[XrHead].target_eye = "right"
    left, right = eyes(app)
    assert (left.any(), middle(right) is None) == (False, False)
    app.world.spawn(Camera(clear_color=(0, 0.8, 0), culling_mask=[]), XrHead(target_eye="left"), parent=app.origin)
    assert (eyes(app)[0] == (0, 204, 0)).all()


@pytest.mark.parametrize(("mirror", "balls"), [("left", [75]), ("right", [53]), ("both", [37, 90]), ("none", [])])
def test_the_window_mirrors_the_eyes_with_no_overlay(app, mirror, balls):
    app.head[XrHead].mirror = mirror
    ball(app, (0, 1.6, -1))
    app[Draw].sprite(Texture(np.full((4, 4, 3), (0, 255, 0), np.uint8)), (0, 0))
    assert not any(eye[..., 1].any() for eye in eyes(app))
    window = app[Display].screenshot()
    edges = np.flatnonzero(np.diff(window[32, :, 0] > 100))
    assert edges.reshape(-1, 2).mean(axis=1).tolist() == pytest.approx(balls, abs=2)
    assert window[0, 0, 1] == (255 if mirror == "none" else 0)


def test_overlays_may_be_asked_for_on_the_mirror_and_still_miss_the_eyes(app):
    app.head[XrHead].mirror_overlays = True
    app[Draw].sprite(Texture(np.full((4, 4, 3), (0, 255, 0), np.uint8)), (0, 0))
    assert not any(eye[..., 1].any() for eye in eyes(app))
    assert app[Display].screenshot()[0, 0, 1] == 255


def test_a_window_camera_is_drawn_in_place_of_the_mirror_or_over_it(app):
    ball(app, (0, 1.6, -1))
    camera = app.world.spawn(Camera(clear_color=(0, 0.8, 0)), position=(50, 0, 0))[Camera]
    app.step()
    assert (app[Display].screenshot() == (0, 204, 0)).all()
    camera.viewport = (0, 0, 0.25, 0.25)
    app.step()
    assert (app[Display].screenshot()[0, 0, 1], middle(app[Display].screenshot()) is None) == (204, False)
    app[Xr].stop()
    assert app[Display].show_overlays


def test_a_level_that_loads_mid_frame_shows_in_that_frame(app):
    class Loader(Behaviour):
        def update(self, dt):
            app.world.clear()
            app.world.spawn(Camera(clear_color=(0, 0.8, 0), post="off"), XrHead())

    app.world.spawn(Loader())
    assert all((eye == (0, 204, 0)).all() for eye in eyes(app))


def test_overlays_that_the_game_hid_stay_hidden_after_a_session(app):
    app[Display].show_overlays = False
    app.step()
    app[Xr].stop()
    assert not app[Display].show_overlays


def test_a_ball_is_picked_up_and_thrown_in_the_example(monkeypatch):
    monkeypatch.setattr(App, "run", lambda _: None)
    monkeypatch.setattr("ancon.App", partial(App, headless=True, plugins=["xr", "physics"]))
    with runpy.run_path(ROOT / "examples/xr/throwing_room.py")["app"] as app:
        app[Xr].stop()
        app[Xr].start(simulator := XrSimulator())
        hand, ball = simulator.right, app.world.find_all(layer="Toy")[1]
        hand.position, hand.grip = (ball.transform.position.x, 1.1, -0.6), 1
        for _ in range(8):
            hand.position += (0, 0.01, -0.05)
            app.step(0.01)
        assert np.allclose(ball.transform.position, hand.position + (0, 0, -0.15), atol=0.06)  # noqa: RUF005
        hand.position, hand.grip = hand.position + (0, 0.01, -0.05), 0  # noqa: RUF005
        app.step(0.01)
        assert np.allclose(ball[RigidBody].velocity, (0, 1, -5), atol=0.01)


def test_on_monado():
    """Runs monado_checks.py in a network of its own, since Monado's scripted driver listens on every address."""
    if not (MONADO / "complete").exists():
        pytest.skip(f"Monado is not at {MONADO}. Run scripts/monado {MONADO}.")
    # With process ids of its own too, a crash leaves no server behind.
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", *["--map-root-user"] * bool(os.geteuid())]
    isolated += ["--mount-proc", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    if (refusal := subprocess.run([*isolated, "true"], capture_output=True, text=True, check=False)).returncode:
        pytest.skip(f"No loopback-only network can be made for Monado: {refusal.stderr.strip()}")
    libraries = MONADO / "root/usr/lib/x86_64-linux-gnu"
    folders = ":".join(str(libraries / each) for each in (".", "pulseaudio", "blas", "lapack", ".."))
    loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", folders]
    checks = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        str(Path(__file__).with_name("monado_checks.py")),
    ]
    env = {**os.environ, "MONADO_ROOT": str(MONADO / "root"), "MONADO_LOADER": "\n".join(loader)}
    result = subprocess.run(
        [*isolated, *loader, *checks], env=env, capture_output=True, text=True, timeout=900, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "skipped" not in result.stdout
