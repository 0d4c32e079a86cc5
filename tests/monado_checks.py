"""XR on a real runtime, with the core validation layer on. test_xr.py runs this, under Monado's own libraries."""

import ctypes
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import xr
from PIL import ImageGrab
from pyglm import glm

from ancon import App, Phase, euler, vec3
from ancon_gl import RenderSettings
from ancon_interact import Draggable
from ancon_scene import (
    Camera,
    Display,
    Environment,
    Light,
    Material,
    Mesh,
    MeshRenderer,
    Pointer,
    PostVolume,
    Shader,
    ShaderError,
    Skybox,
    StandardMaterial,
    Tonemap,
)
from ancon_ui import Button, Canvas, RectTransform
from ancon_xr import Xr, XrController, XrHand, XrHead, XrOrigin

ROOT = Path(os.environ["MONADO_ROOT"])
EYE = (480, 540)  # Pixels of each eye in the compositor's window.
PACKET, HEAD, RIGHT = 376, 104, 256  # The scripted driver's packet, and where two poses start in it.


@pytest.fixture(scope="session", autouse=True)
def screen(tmp_path_factory):
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-nolisten",
        "unix",
        "-noreset",
        "-screen",
        "0",
        "1280x720x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        os.environ.pop("WAYLAND_DISPLAY", None)
        os.environ.update(
            DISPLAY=f":{int(server.stdout.readline())}",
            XR_RUNTIME_JSON=str(ROOT / "usr/share/openxr/1/openxr_monado.json"),
            VK_DRIVER_FILES=str(ROOT / "usr/share/vulkan/icd.d/lvp_icd.json"),
            XR_ENABLE_API_LAYERS="XR_APILAYER_LUNARG_core_validation",
        )
        yield
        if glfw := sys.modules.get("glfw"):
            glfw.terminate()
        server.terminate()


class Monado:
    """The service, and the line to its scripted devices."""

    def __init__(self, folder):
        settings = {"XRT_NO_STDIN": "1", "XRT_COMPOSITOR_FORCE_XCB": "1", "P_OVERRIDE_ACTIVE_CONFIG": "remote"}
        env = {**os.environ, **settings, "XRT_COMPOSITOR_SCALE_PERCENTAGE": "50"}
        command = [*os.environ["MONADO_LOADER"].split("\n"), ROOT / "usr/bin/monado-service"]
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        deadline, self.line = time.monotonic() + 60, None
        while self.line is None:
            assert time.monotonic() < deadline, "Monado did not start."
            try:
                self.line = (
                    socket.create_connection(("127.0.0.1", 4242)) if (folder / "monado_comp_ipc").exists() else None
                )
            except ConnectionRefusedError:
                continue
            time.sleep(0.05)
        self.line.recv(PACKET, socket.MSG_WAITALL)
        self.packet = bytearray(b"mndrmt3\0" + self.line.recv(PACKET, socket.MSG_WAITALL)[8:])

    def send(self, offset, layout, *values):
        struct.pack_into(layout, self.packet, offset, *values)
        self.line.sendall(self.packet)

    def place(self, offset, position, rotation=None):
        turn = rotation or glm.quat()
        self.send(offset, "7f", turn.x, turn.y, turn.z, turn.w, *position)

    def end(self):
        self.process.kill()
        self.process.wait()
        self.line.close()


@pytest.fixture
def monado(tmp_path_factory, monkeypatch, capfd):
    folder = tmp_path_factory.mktemp("run")
    for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(folder))
    service = Monado(folder)
    yield service
    service.end()
    ctypes.CDLL(None).fflush(None)
    said = "".join(capfd.readouterr())
    assert [line for line in said.splitlines() if "VALID_" in line and "VALID_DEBUG" not in line] == []


class Game:
    def __init__(self, headless):
        settings = [RenderSettings(sun_shadow_resolution=512)]
        app = self.app = App(
            size=(64, 64), headless=headless, plugins=["render-gl", "xr", "interact", "ui"], settings=settings
        )
        self.xr, self.world = app[Xr], app.world
        self.origin = app.world.spawn(XrOrigin(tracking="floor"))
        self.head = app.world.spawn("Head", Camera.perspective(), XrHead(), parent=self.origin)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while self.app.step() or not condition():
            assert time.monotonic() < deadline, (self.xr.state, self.xr.last_error)

    def start(self):
        assert self.xr.start(), self.xr.last_error
        self.until(lambda: self.xr.is_focused)

    def compositor(self, shows):
        """Each eye, as the compositor's window has it once it `shows` what is waited for."""

        def look():
            screen = np.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]), int)[: EYE[1], : 2 * EYE[0]]
            self.eyes = np.hsplit(screen, 2)
            return all(map(shows, self.eyes))

        self.until(look)
        return self.eyes


@pytest.fixture
def make_game(monado):
    games = []

    def make(headless=True):
        games.append(Game(headless))
        return games[-1]

    yield make
    for game in games:
        game.app.close()


@pytest.fixture
def game(make_game):
    return make_game()


def red(picture):
    return (picture[..., 0] > 150) & (picture[..., 2] < 60)


def expected_pixel(point, eye):
    """The compositor maps whatever an eye was drawn with onto its own symmetric screen."""
    left, right, up, down = np.tan(np.radians((-42.5, 42.5, 44.62, -44.62)))
    x, y, z = np.subtract(point, eye)
    return (x / -z - left) / (right - left) * EYE[0], (up - y / -z) / (up - down) * EYE[1]


@pytest.mark.parametrize(("headless", "api"), [(True, "egl"), (False, "glx")])
def test_the_compositor_shows_a_ball_where_each_eye_should_see_it(monado, make_game, headless, api):
    game, place = make_game(headless), (0.25, 1.8, -1)
    game.app[Environment].clear_color = (0.2, 0.4, 0.6)
    game.origin.transform.position, game.origin.transform.rotation, game.origin.transform.scale = (
        (5, 1, 2),
        euler(yaw=70),
        3,
    )
    ball = MeshRenderer(Mesh.sphere(), StandardMaterial(color=(0.8, 0.1, 0), unlit=True))
    game.world.spawn(ball, parent=game.origin, position=place, scale=0.06)
    game.start()
    assert (game.app[Display].native_handles()["api"], game.xr.notes) == (api, ())

    def check(eyes):
        def shows(picture):
            rows, columns = np.nonzero(red(picture))
            side = int(picture is not game.eyes[0])
            return len(rows) and np.allclose((columns.mean(), rows.mean()), expected_pixel(place, eyes[side]), atol=2)

        for picture in game.compositor(shows):
            assert np.abs(picture[400, 300] - (51, 102, 153)).max() <= 2  # Encoded to sRGB exactly once.

    check([(-0.0315, 1.6, 0), (0.0315, 1.6, 0)])
    lenses = [(-0.9, 0.6, 0.7, -0.8), (-0.6, 0.9, 0.7, -0.8)]
    for side, lens in enumerate(lenses):
        monado.send(8 + 48 * side, "11f", *lens, 0, 0, 0, 1, (side - 0.5) * 0.07, 0, 0)
    monado.send(132, "B", 1)
    monado.place(HEAD, (0.1, 1.7, 0.2))
    check([(0.065, 1.7, 0.2), (0.135, 1.7, 0.2)])
    assert not np.any([game.eyes[0][300, 440], game.eyes[1][300, 40]])  # Beyond the narrow sides.
    assert glm.distance(game.head.transform.position, vec3(0.1, 1.7, 0.2)) < 1e-3


def test_the_eyes_have_sky_shadows_and_post_and_share_the_shadow_maps(game):
    world = game.world
    world.spawn(Skybox())
    world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-90))
    world.spawn(MeshRenderer(Mesh.plane()), scale=30)
    box = world.spawn(MeshRenderer(Mesh.cube()), position=(0, 1.2, -3))
    game.start()
    x, y = map(int, expected_pixel((0, 0, -3), (0, 1.6, 0)))
    for picture in game.compositor(lambda picture: picture[y, x + 150, 0] > 200):
        assert picture[y, x, 0] < 160
        assert picture[20, 240, 2] > picture[20, 240, 0] + 50
    box.transform.translate((0.01, 0, 0))
    game.app.step()
    assert 0 < game.app.stats["render.shadow_maps"] <= 4
    world.spawn(PostVolume(Tonemap(exposure=0.1)))
    game.compositor(lambda picture: 60 < picture[y, x + 150, 0] < 130)


def test_a_controller_drags_a_cube_and_presses_a_button(monado, game):
    world, clicks = game.world, []
    grip = world.spawn(XrController.right(), parent=game.origin)
    hand = world.spawn(XrController.right(pose="aim"), Pointer(), parent=game.origin)
    controller = hand[XrController]
    game.start()

    def move(*position):
        monado.place(RIGHT, position)
        game.until(lambda: glm.distance(grip.transform.position, vec3(position)) < 1e-3)

    def pull(trigger):
        monado.send(RIGHT + 72, "f", trigger)
        game.until(lambda: controller.trigger == trigger)
        game.app.step()

    move(0, 1, 0)
    cube = world.spawn(
        MeshRenderer(Mesh.cube()), Draggable(), position=hand.transform.transform_point((0, 0, -2)), scale=0.4
    )
    start = cube.transform.position
    pull(0.75)
    move(0.5, 1, 0)
    pull(0)
    assert glm.distance(cube.transform.position, start + vec3(0.5, 0, 0)) < 0.01

    pose = {"position": hand.transform.transform_point((0, 0, -1)), "rotation": hand.transform.rotation}
    canvas = world.spawn(Canvas.world_space((400, 200)), **pose)
    world.spawn(
        RectTransform.center((0, 0), (300, 100)), Button("Go", on_click=lambda: clicks.append(1)), parent=canvas
    )
    game.until(lambda: (hit := hand[Pointer].sample().hit) and hit.entity is not cube)
    for trigger in (1, 0):
        monado.send(RIGHT + 72, "f", trigger)
        for _ in range(15):
            game.app.step()
    assert clicks == [1]

    monado.send(RIGHT + 84, "2f", 0.5, -1)
    monado.send(RIGHT + 108, "B", 1)
    game.until(lambda: controller.down("primary") and controller.stick == (0.5, -1))
    controller.vibrate(1, 0.1, 160)
    game.app.step()
    assert game.xr.is_running


def test_a_hand_pinches(monado, game):
    hand = game.world.spawn(XrHand.right(), parent=game.origin)[XrHand]
    game.start()
    game.until(lambda: hand.tracked)
    assert 0.15 < glm.distance(hand.joint("wrist").position, hand.joint("index_tip").position) < 0.2
    assert (hand.pinching, all(hand.joint(name).tracked for name in XrHand.JOINTS)) == (False, True)
    monado.send(RIGHT + 52, "5f", 0, 0, 0, 1, 1)  # How far each finger curls, from the little one to the thumb.
    game.until(lambda: hand.pinching)


def test_run_follows_the_sessions_clock_and_stopping_gives_the_windows_back(make_game, monkeypatch):
    def watching(session, info, frame, wait=xr.raw_functions.xrWaitFrame):
        result = wait(session, info, frame)
        promised.append(frame._obj.predicted_display_time)
        return result

    game, deltas, promised = make_game(headless=False), [], []
    monkeypatch.setattr(xr.raw_functions, "xrWaitFrame", watching)
    pacing, display = game.app.frame_source, game.app[Display]
    game.app.add_system(deltas.append, Phase.UPDATE, name="deltas")
    with game.app:
        for _ in range(2):
            game.start()
            assert (game.app.frame_source is pacing, display.vsync) == (False, False)
            deltas.clear()
            game.app.run(frames=10)
            game.app.step(render=False)
            game.app.step(render=False)
            assert deltas[1:10] == pytest.approx((np.diff(promised[-12:-2]) / 1e9).clip(max=0.25))
            game.xr.stop()
            assert (game.app.frame_source, display.vsync, game.xr.last_error) == (pacing, True, None)
            game.app.run(frames=2)


def test_an_error_while_the_eyes_are_drawn_leaves_the_session_running(game):
    game.start()
    broken = game.world.spawn(
        MeshRenderer(Mesh.cube(), Material(Shader("void main() { oops; }"))), position=(0, 1.6, -2)
    )
    with pytest.raises(ShaderError):
        game.app.step()
    broken.destroy()
    for _ in range(5):
        game.app.step()
    assert game.xr.is_running


def test_a_frame_that_the_runtime_does_not_want_is_not_drawn(game, monkeypatch):
    def unwanted(session, info, frame, wait=xr.raw_functions.xrWaitFrame):
        result = wait(session, info, frame)
        frame._obj.should_render = False
        return result

    game.world.spawn(MeshRenderer(Mesh.cube()), position=(0, 1.6, -2))
    game.start()
    assert game.app.stats["render.draws"] == 2
    monkeypatch.setattr(xr.raw_functions, "xrWaitFrame", unwanted)
    game.app.step()
    assert (game.app.stats["render.draws"], game.xr.is_running) == (0, True)


def test_the_runtime_may_end_the_session(game):
    game.start()
    xr.request_exit_session(game.xr._source._session)  # As its own menu would.
    game.until(lambda: game.xr.state == "stopped")
    assert "ended from the headset" in game.xr.last_error
    game.start()


def test_the_game_goes_on_flat_when_the_service_dies(monado, game):
    game.app[Environment].clear_color = (0, 0.8, 0)
    game.start()
    monado.end()
    game.until(lambda: game.xr.state == "stopped")
    assert "was lost" in game.xr.last_error
    game.app.step()
    assert (game.app[Display].screenshot() == (0, 204, 0)).all()
    assert not game.xr.start()
    assert game.xr.last_error.startswith("No OpenXR runtime answers")


def test_probing_opens_and_closes_and_wrong_bindings_are_named(game):
    support = game.xr.probe()
    assert (bool(support), "Monado" in support.name, support.notes, game.xr.state) == (True, True, (), "stopped")
    game.xr.suggest_bindings("valve/index_controller", {"trigger": "input/nonsense/value"})
    assert not game.xr.start()
    assert "suggest_bindings" in game.xr.last_error


def test_a_game_may_rebind_a_profile(monado, game):
    right = game.world.spawn(XrController.right())[XrController]
    game.xr.suggest_bindings("/interaction_profiles/valve/index_controller", {"right/menu": "input/a/click"})
    game.start()
    monado.send(RIGHT + 108, "B", 1)
    game.until(lambda: right.down("menu"))
    assert not right.down("primary")


# Monado refuses none of what follows, so one call at a time is made to.


def refuse(monkeypatch, function, error, when=lambda *_: True):
    real = getattr(xr, function)

    def refusing(*arguments):
        if when(*arguments):
            raise error
        return real(*arguments)

    monkeypatch.setattr(xr, function, refusing)


@pytest.mark.parametrize(
    ("function", "error", "sentence"),
    [
        ("get_system", xr.FormFactorUnavailableError, "No headset was found"),
        ("create_session", xr.GraphicsDeviceInvalidError, "The OpenXR runtime refused the game's EGL graphics context"),
        ("create_reference_space", xr.ReferenceSpaceUnsupportedError, "The OpenXR runtime declined a space"),
    ],
)
def test_each_refusal_has_its_own_sentence_and_leaves_nothing_open(game, function, error, sentence):
    with pytest.MonkeyPatch.context() as patch:
        refuse(patch, function, error)
        assert game.xr.probe().error.startswith(sentence)
    game.start()


def test_with_no_stage_the_floor_is_guessed(game, monkeypatch):
    stage = xr.ReferenceSpaceType.STAGE
    refuse(
        monkeypatch,
        "create_reference_space",
        xr.ReferenceSpaceUnsupportedError,
        lambda _, info: info.reference_space_type == stage,
    )
    game.start()
    assert "knows no floor" in game.xr.notes[0]
    assert game.head.transform.position.y == pytest.approx(1.6, abs=0.01)
    game.origin[XrOrigin].tracking = "device"
    game.until(lambda: abs(game.head.transform.position.y) < 0.01)


@pytest.mark.parametrize(("headless", "other"), [(True, "glx"), (False, "egl")])
def test_a_refused_binding_falls_back_to_the_other(make_game, monkeypatch, headless, other):
    game, refusals = make_game(headless), iter([True])
    game.app[Environment].clear_color = (0.8, 0, 0)
    game.app.step()
    refuse(monkeypatch, "create_session", xr.GraphicsDeviceInvalidError, lambda *_: next(refusals, False))
    game.start()
    assert game.app[Display].native_handles()["api"] == other
    assert game.xr.notes[0].endswith(f"so {other.upper()} is used.")
    game.compositor(lambda picture: red(picture)[300, 300])


def test_a_runtime_without_opengl_is_named_and_costs_the_game_no_context(game, monkeypatch):
    offered = [each for each in xr.enumerate_instance_extension_properties() if b"opengl" not in each.extension_name]
    monkeypatch.setattr(xr, "enumerate_instance_extension_properties", lambda: offered)
    handles = game.app[Display].native_handles()
    assert "SteamVR, the active runtime" in game.xr.probe().error
    assert game.app[Display].native_handles() == handles


def test_a_session_goes_on_without_hands_if_those_are_refused(game, monkeypatch):
    refuse(monkeypatch, "create_hand_tracker_ext", xr.RuntimeFailureError)
    game.start()
    assert "refused to track hands (XR_ERROR_RUNTIME_FAILURE)" in game.xr.notes[0]
