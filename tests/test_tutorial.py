"""The tutorial's game, put together from the page's own blocks, does what each step says.

After a change that is meant, run with ANCON_ACCEPT_PICTURES=1, and look at what changed in docs/images.
"""

import importlib
import os
import re
import sys
import textwrap
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ancon import Key
from ancon_audio import Audio
from ancon_render import RenderSettings
from ancon_scene import Display, ParticleSystem
from ancon_tools._reload.reloader import Reloader
from ancon_ui import Text

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "tutorial.md").read_text("utf-8")
STEPS = re.split(r"^## \d+\. ", PAGE, flags=re.MULTILINE)
PLUGINS = tomllib.loads(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])["tool"]["ancon"]["plugins"]


def files_after(step):
    """Each block's first line says where it goes."""
    files = {}
    for place, code in re.findall(r"```python\n(.*?)\n(.*?)```", "".join(STEPS[: step + 1]), re.DOTALL):
        if place == "# Above build":
            files["main.py"] = files["main.py"].replace("def build(", f"{code}\n\ndef build(")
        elif place == "# At the end of build":
            end = "\n\nif __name__"
            files["main.py"] = files["main.py"].replace(end, textwrap.indent(code, "    ") + end)
        else:
            assert place in ("# main.py", "# tests/test_game.py")
            files[place[2:]] = code
    return files


@pytest.fixture
def follow(tmp_path, monkeypatch, make_app):
    """Writes main.py as it is after a step, and gives that module and an empty app."""

    def follow(step=None, **options):
        (tmp_path / "main.py").write_text(files_after(step or len(STEPS))["main.py"], "utf-8")
        return importlib.import_module("main"), make_app(plugins=PLUGINS, assets=tmp_path, **options)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "main", raising=False)
    yield follow
    sys.modules.pop("main", None)


@pytest.fixture
def start(follow):
    """The game after a step, once the player has landed."""

    def start(step):
        main, app = follow(step)
        main.build(app)
        play(app, 0.5)
        return app

    return start


def play(app, seconds):
    for _ in range(round(seconds * 60)):
        app.step(1 / 60, render=False)


def tap(app, key):
    app.input.press(key)
    app.input.release(key)
    play(app, 1 / 60)


def take_a_gem(app):
    app.world.find("Player").transform.position = app.world.find(tag="Gem").transform.position
    play(app, 0.05)


def jump_height(app):
    player = app.world.find("Player").transform
    ground, heights = player.position.y, []
    tap(app, Key.SPACE)
    for _ in range(90):
        play(app, 1 / 60)
        heights.append(player.position.y - ground)
    return max(heights)


def play_its_own_test(app):
    names = {}
    exec(files_after(len(STEPS))["tests/test_game.py"], names)
    names["test_the_game_can_be_won"](app)


def test_1_the_scene_has_islands_and_clouds(start):
    world = start(1).world
    assert len(world.find_all("Island")) == 6
    assert world.entity_count > 600


def test_2_gems_turn_and_bob(start):
    gems = start(2).world.find_all(tag="Gem")
    assert len(gems) == 5
    look = gems[0].children[0].transform
    assert tuple(look.forward) == pytest.approx((-(0.5**0.5), 0, -(0.5**0.5)), abs=1e-4)
    assert look.position.y == pytest.approx(0.15 * np.sin(1))


def test_3_the_player_jumps_runs_falls_and_comes_back_with_the_camera(start):
    app = start(3)
    player, camera = (app.world.find(name).transform for name in ("Player", "Camera"))
    assert jump_height(app) == pytest.approx(8**2 / 40, abs=0.1)
    app.input.press(Key.A)
    play(app, 1.2)
    assert player.position.x < -5
    assert player.position.y < -1
    assert camera.position.x < -3
    app.input.release(Key.A)
    play(app, 1.5)
    assert tuple(player.position) == pytest.approx((0, 0.6, 0), abs=0.02)


def test_4_crates_stand_until_they_are_pushed(start):
    app = start(4)
    low, _, top = (crate.transform for crate in app.world.find_all("Crate")[:3])
    was = low.position
    assert top.position.y == pytest.approx(was.y + 0.7, abs=0.01)
    app.world.find("Player").transform.position = (was.x + 0.4, was.y + 0.3, was.z + 1)
    app.input.press(Key.W)
    play(app, 0.6)
    assert low.position.z < was.z - 0.3


def test_5_a_gem_bursts_and_is_gone(start):
    app = start(5)
    take_a_gem(app)
    assert (len(app.world.find_all(tag="Gem")), app.world.single(ParticleSystem).count) == (4, 60)


def test_6_the_hud_counts(start):
    app = start(6)
    take_a_gem(app)
    assert app.world.single(Text).text == "Gems: 1 of 5"


def test_7_each_gem_chimes_a_tone_higher(start):
    app = start(7)
    for tones in (1, 2):
        take_a_gem(app)
        spectrum = np.abs(np.fft.rfft(app[Audio].mix(1)[:, 0]))
        assert spectrum.argmax() == pytest.approx(660 * 2 ** (tones / 6), abs=2)
        play(app, 1)


def test_8_a_load_goes_back_to_the_save_and_the_game_goes_on(start):
    app = start(8)
    tap(app, Key.F9)
    take_a_gem(app)
    tap(app, Key.F5)
    take_a_gem(app)
    tap(app, Key.F9)
    play(app, 0.1)
    assert app.world.single(Text).text == "Gems: 1 of 5"
    for _ in range(4):
        take_a_gem(app)
    play(app, 2)
    assert app.world.single(Text).text == "You win!"
    assert app.world.find("Camera").transform.position.z == pytest.approx(-20 + 7.5, abs=0.1)


def test_9_a_higher_jump_is_swapped_in(start, tmp_path):
    app, script = start(9), tmp_path / "main.py"
    reloader = Reloader(app)
    take_a_gem(app)
    play(app, 0.5)
    script.write_text(re.sub(r"(?m)^JUMP = 8", "JUMP = 12", script.read_text("utf-8")), "utf-8")
    reloader.reload([script])
    assert jump_height(app) == pytest.approx(12**2 / 40, abs=0.15)
    assert app.world.single(Text).text == "Gems: 1 of 5"


def test_10_its_own_test_plays_to_a_win_with_no_fall(follow):
    _, app = follow()
    play_its_own_test(app)
    assert app.time.elapsed < 9


@pytest.mark.slow
def test_the_picture_is_the_game(follow, monkeypatch):
    _, app = follow(size=(960, 540), settings=[RenderSettings(msaa=4)])
    step, pictures = type(app).step, []

    def step_and_look(app, dt, render):
        step(app, dt, render=app.time.frame == 115)
        if app.time.frame == 116:
            pictures.append(Image.fromarray(app[Display].screenshot()))

    monkeypatch.setattr(type(app), "step", step_and_look)
    play_its_own_test(app)
    reference = DOCS / "images" / "tutorial.jpg"
    if os.environ.get("ANCON_ACCEPT_PICTURES"):
        pictures[0].resize((800, 450), Image.LANCZOS).save(reference, quality=88, subsampling=0)
    with Image.open(reference) as accepted:
        ours, theirs = (np.asarray(image.resize((64, 36), Image.BOX), float) for image in (pictures[0], accepted))
    assert np.abs(ours - theirs).mean() < 2
