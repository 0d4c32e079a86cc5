"""A real window under Xvfb, driven by xdotool."""

import ctypes
import gc
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ImageGrab

from ancon import App, Key, MouseButton
from ancon_scene import Camera, Display, Draw, Environment, Texture

pytestmark = pytest.mark.slow


def xdotool(*words):
    return subprocess.run(["xdotool", *map(str, words)], check=True, capture_output=True, text=True, timeout=30).stdout


class Game:
    def __init__(self, app):
        self.app, self.input, self.display = app, app.input, app[Display]
        self.until(lambda: self.input.focused and app.time.frame > 3)
        self.id = int(xdotool("search", "--sync", "--onlyvisible", "--name", f"^{app.title}$"))
        self.activate()

    def activate(self):
        xdotool("windowactivate", "--sync", self.id)
        self.settle()

    def settle(self):
        for _ in range(10):
            time.sleep(0.005)
            self.app.step()

    def until(self, condition):
        """Step to the first frame in which `condition` holds."""
        deadline = time.monotonic() + 20
        while self.app.step() or not condition():
            assert time.monotonic() < deadline, "The window never saw it."
            time.sleep(0.005)

    def move(self, x, y):
        xdotool("mousemove", "--window", self.id, x, y)
        self.until(lambda: self.input.cursor == (x, y))


@pytest.fixture
def open_game(x_display, monkeypatch):
    monkeypatch.setenv("DISPLAY", x_display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    xdotool("mousemove", 0, 0)
    apps = []

    def make(title="Game", backend="gl"):
        apps.append(App(title, size=(200, 120), vsync=False, plugins=[f"render-{backend}"]))
        return Game(apps[-1])

    yield make
    for app in apps:
        app.close()


@pytest.fixture
def game(open_game):
    return open_game()


def test_the_screen_shows_what_a_screenshot_does_beside_a_headless_app(open_game, stage, backend):
    game = open_game(backend=backend)
    game.app[Environment].clear_color = (0.2, 0.4, 0.6)
    game.app.world.spawn(Camera())
    stage.add((0.8, 0, 0))
    for _ in range(5):
        game.app[Draw].sprite(Texture(np.full((10, 20, 3), (255, 0, 0), np.uint8)), (0, 0))
        game.app.step()
        assert stage.at(stage.shot(), 0, 0) == [204, 0, 0]
        time.sleep(0.02)
    screen = np.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))
    left, top, _, _ = stage.extent((screen == (255, 0, 0)).all(axis=2))
    assert np.array_equal(screen[top : top + 120, left : left + 200], game.display.screenshot())
    assert screen[top + 60, left + 100].tolist() == [51, 102, 153]
    assert backend != "gl" or game.display.native_handles()["api"] == "glx"


def test_keys_text_buttons_and_the_wheel_arrive(game):
    xdotool("keydown", "d")
    game.until(lambda: game.input.pressed(Key.D))
    assert (game.input.axis("Horizontal"), game.input.text) == (1, "d")
    xdotool("keyup", "d")
    game.until(lambda: game.input.released(Key.D))
    game.move(20, 20)
    for button, control in (
        (1, MouseButton.LEFT),
        (2, MouseButton.MIDDLE),
        (3, MouseButton.RIGHT),
        (8, MouseButton.BACK),
    ):
        xdotool("click", button)
        game.until(lambda control=control: game.input.released(control))
    for button, turn in ((4, (0, 1)), (7, (1, 0))):
        xdotool("click", button)
        game.until(lambda turn=turn: game.input.wheel == turn)


def test_the_first_move_and_the_first_after_a_lock_have_no_delta(game):
    game.move(50, 40)
    assert game.input.cursor_delta == (0, 0)
    game.move(60, 45)
    assert game.input.cursor_delta == (10, 5)
    for locked in (True, False):
        game.input.cursor_locked, deltas = locked, []
        for _ in range(3):
            game.app.step()
            deltas.append(game.input.cursor_delta)
        for _ in range(3):
            before = game.input.cursor
            xdotool("mousemove_relative", 7, 0)
            game.until(
                lambda before=before, seen=deltas: seen.append(game.input.cursor_delta) or game.input.cursor != before
            )
        moves = [delta.to_tuple() for delta in deltas if delta != (0, 0)]
        assert moves in ([(7, 0)] * 2, [(7, 0)] * 3)  # Three if the pointer's return was the first move.


def test_losing_focus_releases_keys_and_the_next_move_has_no_delta(open_game):
    other, game = open_game("Other"), open_game()
    game.move(50, 40)
    xdotool("keydown", "w")
    try:
        game.until(lambda: game.input.down(Key.W))
        xdotool("windowactivate", "--sync", other.id)
        game.until(lambda: not game.input.focused)
        assert not game.input.down(Key.W)
    finally:
        xdotool("keyup", "w")
    xdotool("mousemove", 0, 0)
    game.activate()
    game.move(150, 100)
    assert game.input.cursor_delta == (0, 0)


def test_the_player_and_the_game_can_resize_and_the_game_can_retitle(open_game, backend):
    game = open_game(backend=backend)
    xdotool("windowsize", game.id, 300, 150)
    game.until(lambda: game.display.size == (300, 150))
    assert game.display.screenshot().shape == (150, 300, 3)
    game.display.size, game.display.title = (120, 90), "Żółw 100% \0$(x)"
    game.until(lambda: game.display.pixel_size == (120, 90))
    assert "Geometry: 120x90" in xdotool("getwindowgeometry", game.id)
    assert xdotool("getwindowname", game.id).strip() == "Żółw 100% $(x)"
    assert game.display.scale > 0


@pytest.mark.parametrize("mode", ["borderless", "fullscreen"])
def test_the_window_fills_the_screen_and_comes_back(open_game, backend, mode):
    game = open_game(backend=backend)
    game.display.mode = mode
    game.until(lambda: game.display.size == game.display.pixel_size == (800, 600))
    game.display.mode = "windowed"
    game.until(lambda: game.display.size == game.display.pixel_size == (200, 120))


def test_the_monitor_is_listed_and_a_window_goes_to_its_middle(game):
    (monitor,) = game.display.monitors
    assert (monitor.position, monitor.mode[:2], monitor.modes[0]) == ((0, 0), (800, 600), monitor.mode)
    xdotool("windowmove", "--sync", game.id, 30, 40)
    game.display.monitor, game.display.video_mode = 7, (1920, 1080, 60)  # As settings from another desk might be.
    game.settle()
    glfw, handle = sys.modules["glfw"], game.display._window._handle
    assert max(glfw.get_window_pos(handle)) < 100
    game.display.monitor = 0
    game.until(lambda: glfw.get_window_pos(handle)[0] == pytest.approx(300, abs=5))
    game.display.mode = "fullscreen"
    game.until(lambda: game.display.size == (800, 600))
    game.display.mode = "windowed"
    game.until(lambda: game.display.size == (200, 120))


@pytest.mark.skipif(not shutil.which("xrandr"), reason="A second video mode cannot be made without xrandr.")
def test_fullscreen_switches_the_video_mode_and_borderless_has_the_desktops(game):
    display = game.display
    assert [mode[:2] for mode in display.monitors[0].modes] == [(800, 600), (640, 480)]
    display.mode, display.video_mode = "fullscreen", (640, 480, 60)
    game.until(lambda: display.size == (640, 480))
    assert str(display.monitors[0].mode) == "640 \N{MULTIPLICATION SIGN} 480, 60 Hz"
    display.mode = "borderless"
    game.until(lambda: display.size == display.monitors[0].mode[:2] == (800, 600))


def test_minimised_it_draws_nothing_and_goes_on(open_game, backend):
    game = open_game(backend=backend)
    game.settle()
    before = game.display.screenshot()
    xdotool("windowminimize", game.id)
    game.until(lambda: game.display.minimized)
    game.app[Environment].clear_color = (1, 0, 0)
    game.settle()
    assert np.array_equal(game.display.screenshot(), before)
    xdotool("windowactivate", game.id)
    game.until(lambda: not game.display.minimized)
    assert game.display.screenshot()[0, 0].tolist() == [255, 0, 0]


def test_closing_the_window_ends_the_game(game):
    xdotool("key", "alt+F4")
    game.until(lambda: game.app.quitting)


def test_the_clipboard_is_the_desktops(open_game):
    first, second = open_game("First"), open_game("Second")
    first.display.clipboard = "héllo"
    assert second.display.clipboard == "héllo"


def test_a_frame_cap_sleeps_for_what_is_left_of_each_frame(game, monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(time, "perf_counter", lambda: clock.now)
    monkeypatch.setattr(time, "sleep", lambda seconds: setattr(clock, "now", clock.now + seconds))
    game.display.max_fps, deltas = 50, []
    for work in (0.005, 0.005, 0.05, 0.005):
        deltas.append(game.app.frame_source.wait())
        clock.now += work
    assert [*deltas[1:], game.app.frame_source.wait()] == pytest.approx([0.02, 0.02, 0.05, 0.02])


def test_a_library_in_the_working_directory_is_not_loaded(tmp_path):
    (tmp_path / "libglfw.so.3.9").write_text("not a library")
    code = "from ancon_render._window.glfw_library import glfw\nimport os\n"
    code += "print(glfw._glfw._name, 'PYGLFW_LIBRARY' in os.environ)"
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert said.split()[0].endswith("glfw/x11/libglfw.so")
    assert said.split()[1] == "False"


def test_a_window_opens_after_a_headless_app_and_may_switch_its_api(stage, open_game):
    stage.shot()
    game = open_game()
    game.app[Environment].clear_color = (0.2, 0.4, 0.6)
    for api in ("egl", "glx"):
        assert game.display.switch_api(api)
        game.app.step()
        assert (game.display.native_handles()["api"], game.display.screenshot()[0, 0].tolist()) == (api, [51, 102, 153])


def test_a_window_on_egl_gives_the_config_of_its_context(game):
    assert game.display.switch_api("egl")
    handles, egl = game.display.native_handles(), ctypes.CDLL("libEGL.so.1")
    display, config, context = (ctypes.c_void_p(handles[name]) for name in ("display", "config", "context"))
    of_config, of_context, config_id = ctypes.c_int(), ctypes.c_int(), 0x3028
    assert egl.eglGetConfigAttrib(display, config, config_id, ctypes.byref(of_config))
    assert egl.eglQueryContext(display, context, config_id, ctypes.byref(of_context))
    assert of_config.value == of_context.value > 0


@pytest.mark.parametrize("collector", ["this thread", "another thread", "a callback"])
def test_the_window_of_a_dropped_app_closes(game, collector):
    def is_open():
        return subprocess.run(["xdotool", "search", "--name", "^Dropped$"], capture_output=True, check=False).stdout

    gc.disable()
    try:
        App("Dropped", size=(50, 50), plugins=["render"]).step()
        assert is_open()
        if collector == "this thread":
            gc.collect()
        elif collector == "another thread":
            with ThreadPoolExecutor(1) as pool:
                pool.submit(gc.collect).result()
        else:
            sys.modules["glfw"].set_window_pos_callback(game.display._window._handle, lambda *_: gc.collect())
            xdotool("windowmove", game.id, 30, 40)
        game.until(lambda: not is_open())
    finally:
        gc.enable()
    assert game.display.screenshot().shape == (120, 200, 3)
