"""HiDPI on X11, and Wayland under Weston. GLFW picks its desktop once, so each game has a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PRELUDE = """
import os, subprocess, sys, time
import numpy as np
from PIL import ImageGrab
from ancon import App, Key
from ancon_scene import Camera, Display

def start(size=(160, 100), **options):
    global app, display
    app = App("Game", size=size, plugins=["render"], **options)
    app.world.spawn(Camera(clear_color=(1, 0, 1), post="off"))
    display = app[Display]

def until(condition):
    deadline = time.monotonic() + 20
    while app.step() or not condition():
        assert time.monotonic() < deadline, (display.size, display.pixel_size, display.minimized, shown())

def shown():
    "The width and height of the game's colour on the X server's screen."
    screen = np.array(ImageGrab.grab(xdisplay=os.environ["SCREEN"]))
    ours = (screen == (255, 0, 255)).all(axis=2)
    return int(ours.any(axis=0).sum()), int(ours.any(axis=1).sum())

def xdotool(*words):
    subprocess.run(["xdotool", *words], env={**os.environ, "DISPLAY": os.environ["SCREEN"]}, check=True)
"""


@pytest.fixture
def play(x_display):
    def play(script, status=0, **variables):
        unset = ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE", "PYGLFW_LIBRARY_VARIANT")
        env = {name: value for name, value in os.environ.items() if name not in unset}
        done = subprocess.run(
            [sys.executable, "-c", PRELUDE + textwrap.dedent(script)],
            env={**env, "SCREEN": x_display, **variables},
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    return play


@pytest.fixture
def dpi_192(x_display):
    """Sets the X server's Xft.dpi, as a desktop at scale 2 does."""
    if not shutil.which("xprop"):
        pytest.skip("The desktop's scale cannot be set without xprop.")
    xprop = ["xprop", "-display", x_display, "-root"]
    subprocess.run([*xprop, "-f", "RESOURCE_MANAGER", "8s", "-set", "RESOURCE_MANAGER", "Xft.dpi: 192"], check=True)
    yield {"DISPLAY": x_display}
    subprocess.run([*xprop, "-remove", "RESOURCE_MANAGER"], check=True)


@contextmanager
def weston(backend, x_display):
    """A compositor of 320 by 240 at scale 2. Yields what a game on it finds in its environment."""
    if not shutil.which("weston"):
        pytest.skip("Wayland cannot be tested without weston.")
    with tempfile.TemporaryDirectory() as folder:  # Short, for the socket's sake.
        Path(folder, "weston.ini").write_text("[shell]\npanel-position=none\nstartup-animation=none\nlocking=false\n")
        options = (f"--backend={backend}-backend.so", "--use-pixman", "--width=320", "--height=240", "--scale=2")
        command = ["weston", f"--config={folder}/weston.ini", "--socket=wayland", "--idle-time=0", *options]
        env = {"PATH": os.environ["PATH"], "DISPLAY": x_display, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                deadline = time.monotonic() + 60
                while not Path(folder, "wayland").exists():
                    assert server.poll() is None, "Weston ended."
                    assert time.monotonic() < deadline, "Weston did not start."
                    time.sleep(0.05)
                yield {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": "wayland", "XDG_SESSION_TYPE": "wayland"}
            finally:
                server.terminate()


@pytest.fixture
def wayland(x_display):
    """Weston in a window of the X server, which gives it a keyboard and lets the test see its screen."""
    with weston("x11", x_display) as variables:
        yield variables


def test_on_hidpi_x11_the_window_grows_with_the_scale_but_stays_on_the_screen(play, dpi_192):
    script = """
    for asked, expected in (((160, 100), (320, 200)), ((600, 300), (720, 360)), ((780, 300), (780, 300))):
        start(asked)
        until(lambda: shown() == expected)
        assert (display.size, display.pixel_size, display.scale) == (expected, expected, 2)
        assert display.switch_api("egl") and display.size == expected
        app.close()

    for remembered in ((300, 150), (160, 100)):  # The second is the app's own.
        start()
        display.size = remembered  # Before the window opens.
        until(lambda: shown() == remembered)
        assert display.size == remembered
        app.close()
    """
    assert play(script, **dpi_192) == ""


def test_a_window_that_windows_cuts_down_to_the_desktop_knows_its_size(play, x_display):
    """X11 stands in, with Windows' limit on each size that is asked for."""
    script = """
    from ancon_render._window import window
    from ancon_render._window.glfw_library import glfw

    class OnWindows:
        __getattr__ = lambda self, name: getattr(glfw, name)
        get_platform = lambda self: glfw.PLATFORM_WIN32
        set_window_size = lambda self, handle, width, height: glfw.set_window_size(handle, width, min(height, 80))

    create = glfw.create_window
    glfw.create_window = lambda width, height, *rest: create(width, min(height, 80), *rest)
    window.glfw = OnWindows()
    start()
    assert (display.pixel_size, display.size, display.scale) == ((160, 80), (160, 80), 1), display.pixel_size
    until(lambda: shown() == (160, 80))
    """
    assert play(script, DISPLAY=x_display) == ""


def test_on_wayland_each_mode_has_the_right_size(play, wayland, backend):
    script = """
    start()
    for mode in "windowed borderless windowed fullscreen borderless windowed fullscreen windowed".split():
        display.mode = mode
        size, pixels = ((160, 100), (320, 200)) if mode == "windowed" else ((320, 240), (640, 480))
        until(lambda: (display.size, display.pixel_size, shown()) == (size, pixels, pixels))
        for _ in range(10):
            app.step()
        assert (display.size, display.pixel_size, display.scale) == (size, pixels, 1), (mode, display.size)
    display.size = (120, 80)
    until(lambda: display.pixel_size == shown() == (240, 160))

    display.mode = "fullscreen"
    until(lambda: display.size == (320, 240))
    display.size = (140, 90)
    app.step()
    display.mode = "windowed"
    until(lambda: display.pixel_size == shown() == (280, 180))
    for _ in range(10):
        app.step()
    assert display.size == (140, 90), display.size
    assert display.backend != "gl" or display.native_handles()["api"] == "egl"
    app.close()
    """
    assert play(script, ANCON_RENDERER=backend, **wayland) == ""


@pytest.mark.parametrize("vsync", [True, False])
def test_on_wayland_a_minimised_game_goes_on_and_comes_back(play, wayland, backend, vsync):
    script = f"""
    start(vsync={vsync})
    until(lambda: shown() == (320, 200))
    sys.modules["glfw"].iconify_window(display._window._handle)
    until(lambda: display.minimized and shown() == (0, 0))
    for _ in range(200):
        app.step()
    xdotool("key", "super+Tab")
    until(lambda: not display.minimized and shown() == (320, 200))
    xdotool("key", "w")
    until(lambda: app.input.released(Key.W))
    app.close()
    """
    assert play(script, ANCON_RENDERER=backend, **wayland) == ""


def test_on_wayland_vsync_gives_one_frame_for_each_of_the_compositors(play, wayland):
    script = """
    from ancon_render._window import wayland
    wayland._LONGEST_WAIT = 30  # A busy machine may keep the compositor waiting.
    start()
    for _ in range(20):
        app.step()
    """
    said = play(script, WAYLAND_DEBUG="client", **wayland)
    asked, shown = said.count(".frame(new id"), said.count(".attach(wl_buffer")
    assert 20 <= asked <= shown


def test_a_game_falls_back_to_x11_when_wayland_does_not_answer_or_has_no_seat(play, x_display, tmp_path):
    script = """
    start()
    until(lambda: shown() == (160, 100))
    assert display.native_handles()["api"] == "glx"
    """
    absent = {"XDG_RUNTIME_DIR": str(tmp_path), "WAYLAND_DISPLAY": "absent", "XDG_SESSION_TYPE": "wayland"}
    assert play(script, DISPLAY=x_display, **absent) == ""
    with weston("headless", x_display) as seatless:
        assert play(script, DISPLAY=x_display, **seatless) == ""
        assert "has no keyboard or pointer" in play(script, status=1, **seatless)


def test_a_game_finds_wayland_with_no_session_type_and_can_be_sent_to_x11(play, wayland, x_display):
    script = "start()\nassert display.native_handles()['api'] == {!r}"
    play(script.format("egl"), **{**wayland, "XDG_SESSION_TYPE": "tty"})
    play(script.format("glx"), DISPLAY=x_display, PYGLFW_LIBRARY_VARIANT="x11", **wayland)
