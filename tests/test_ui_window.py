"""The settings menu and the debug panel in a real window, driven by xdotool."""

import runpy
import subprocess
import time
from pathlib import Path

import pytest

from ancon import App, MouseButton
from ancon_scene import Display
from ancon_ui import RectTransform, ScrollView, Slider, TextField, Toggle

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parent.parent / "examples" / "ui"


def xdotool(*words):
    return subprocess.run(["xdotool", *map(str, words)], check=True, capture_output=True, text=True, timeout=30).stdout


class Player:
    def __init__(self, app):
        self.app = app
        self.until(lambda: app.input.focused and app.time.frame > 3)
        self.window = int(xdotool("search", "--sync", "--onlyvisible", "--name", f"^{app.title}$"))
        xdotool("windowactivate", "--sync", self.window)

    def until(self, condition):
        deadline = time.monotonic() + 30
        while self.app.step() or not condition():
            assert time.monotonic() < deadline, "The window never saw it."
            time.sleep(0.005)

    def do(self, *words, then):
        xdotool(*words)
        self.until(then)

    def move(self, x, y):
        self.do("mousemove", "--window", self.window, x, y, then=lambda: self.app.input.cursor == (x, y))

    def point(self, name, across=0.5):
        x, y, width, height = self.app.world.find(name)[RectTransform].screen_rect
        self.move(round(x + width * across), round(y + height / 2))


@pytest.fixture
def play(x_display, monkeypatch):
    monkeypatch.setenv("DISPLAY", x_display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    xdotool("mousemove", 0, 0)
    make, apps = App.__init__, []
    options = {"size": (640, 360), "vsync": False, "plugins": ["render", "ui"]}
    monkeypatch.setattr(App, "__init__", lambda app, title: make(app, title, **options))
    monkeypatch.setattr(App, "run", lambda app, frames=None: apps.append(app))

    def start(example):
        names = runpy.run_path(str(EXAMPLES / example))
        return Player(apps[-1]), names

    yield start
    for app in apps:
        app.close()


def test_the_settings_menu(play):
    player, names = play("settings_menu.py")
    app, find = player.app, player.app.world.find
    field, slider, shadows = find("Name")[TextField], find("Field of view")[Slider], find("Shadows")[Toggle]
    player.point("Name")
    player.do("click", 1, then=lambda: field.focused)
    player.do("type", "Ada 100%", then=lambda: field.text == "Ada 100%")
    player.do("key", "ctrl+a", "ctrl+x", then=lambda: field.text == "")
    assert app[Display].clipboard == "Ada 100%"
    player.do("key", "ctrl+v", then=lambda: field.text == "Ada 100%")

    player.do("key", "Tab", then=lambda: slider.focused)
    player.do("key", "Right", then=lambda: names["camera"].fov == 61)
    player.do("key", "Down", then=lambda: shadows.focused)
    player.do("key", "space", then=lambda: not names["sun"].shadows)
    assert not app.input.action_pressed("Jump")

    player.point("Field of view")
    player.do("mousedown", 1, then=lambda: slider.held)
    assert not app.input.down(MouseButton.LEFT)
    player.move(600, 20)
    player.do("mouseup", 1, then=lambda: not slider.held)
    assert names["camera"].fov == 110

    player.point("Amber")
    player.do("click", 5, then=lambda: names["paints"][ScrollView].offset > 0)
    player.point("Resume")
    player.do("click", 1, then=lambda: not names["menu"].active)
    player.do("click", 1, then=lambda: app.input.pressed(MouseButton.LEFT))
    player.do("key", "Escape", then=lambda: names["menu"].active)
    player.point("Quit")
    player.do("click", 1, then=lambda: app.quitting)


def test_the_debug_panel(play):
    player, _ = play("debug_panel.py")
    toy = player.app.world.find("Toy")
    player.move(200, 62)
    player.do("click", 1, then=lambda: player.app.input.keyboard_captured)
    player.do("type", " ##2", then=lambda: toy.name == "Toy ##2")
    player.do("key", "ctrl+a", "ctrl+x", then=lambda: player.app[Display].clipboard == "Toy ##2")
    assert toy.name == ""
