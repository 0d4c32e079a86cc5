"""The showcase, played with injected input. The tests of single rules first put the keeper where the rule applies."""

import gzip
import math
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ancon import GamepadAxis, GamepadButton, Key, MouseButton, vec3
from ancon_audio import Audio
from ancon_models import Animator
from ancon_physics import Physics, RigidBody
from ancon_save import Saves
from ancon_scene import Display
from ancon_ui import Button, RectTransform, Text

GAME = Path(__file__).parent.parent / "examples" / "showcase"
sys.path.append(str(GAME))

from autopilot import Autopilot  # noqa: E402
from lamplighter.game import make_app  # noqa: E402
from lamplighter.keeper import Keeper  # noqa: E402
from lamplighter.things import Crab, Lamp, Spark  # noqa: E402

PLUGINS = ["render", "models", "physics", "audio", "ui", "save"]


def new_app():
    return make_app(headless=True, size=(320, 180), assets=GAME, plugins=PLUGINS)


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("ANCON_USER_FOLDER", str(tmp_path))
    with new_app() as app:
        wait(app, 2)
        yield app


@pytest.fixture
def keeper(app):
    tap(app, Key.ENTER)
    app.step(1.6, render=False)  # The camera glides in.
    return app.world.single(Keeper)


def wait(app, frames):
    for _ in range(frames):
        app.step(render=False)


def wait_until(app, done):
    assert any(wait(app, 1) or done() for _ in range(600))


def tap(app, *controls):
    for control in controls:
        app.input.press(control)
        wait(app, 1)
        app.input.release(control)
        wait(app, 1)


def play_until(app, done, most):
    for _ in islice(Autopilot(app).play(), most):
        app.step(1 / 30, render=False)
        if done():
            app.input.disconnect_gamepad(0)  # Which lets go of everything.
            return
    pytest.fail(f"The autopilot got no further than {app.world.single(Keeper).transform.position}.")


def heights(app, keeper, frames):
    return [wait(app, 1) or keeper.transform.position.y for _ in range(frames)]


def buttons(app):
    return [button.label for button in app.world.components(Button)]


def shown(app):
    return "\n".join(text.text for text in app.world.components(Text) if text.entity.active_in_hierarchy)


def lit(app):
    return [lamp.flame.active for lamp in app.world.components(Lamp)]


def picture(app):
    app.step()
    return app[Display].screenshot().astype(float)


@pytest.mark.slow
def test_it_looks_the_same_on_both_back_ends(monkeypatch, tmp_path, differences):
    pictures = []
    for renderer in ("gl", "wgpu"):
        monkeypatch.setenv("ANCON_RENDERER", renderer)
        monkeypatch.setenv("ANCON_USER_FOLDER", str(tmp_path / renderer))  # Lighting a lamp saves the game.
        with new_app() as app:
            wait(app, 2)
            tap(app, GamepadButton.A)
            play_until(app, lambda app=app: lit(app)[0], most=2000)
            pictures.append(picture(app))
    apart = differences(*pictures, 4)
    assert apart.mean() < 0.5
    assert apart.max() < 24


@pytest.mark.slow
def test_a_gamepad_plays_it_from_the_title_to_the_ending_and_back(app):
    assert buttons(app) == ["New game", "Quit"]
    sparks, day = len(app.world.components(Spark)), picture(app)
    tap(app, GamepadButton.A)
    keeper = app.world.single(Keeper)
    play_until(app, lambda: keeper.won, most=6000)
    assert lit(app) == [True] * 6
    assert keeper.sparks > sparks / 2
    assert keeper.seconds > 200 / 6  # The course's length over the keeper's speed.

    for _ in range(28):
        app.step(0.25, render=False)
    assert keeper.entity.get_in_children(Animator).current == "Cheer"
    assert f"Sparks {keeper.sparks} / {sparks}" in shown(app)
    assert picture(app)[:, 120:].mean() < day[:, 120:].mean() * 0.6  # Night has fallen, beside the menu.

    tap(app, GamepadButton.A)
    assert buttons(app) == ["Continue", "New game", "Quit"]
    assert (any(lit(app)), len(app.world.components(Spark))) == (False, sparks)


@pytest.mark.slow
def test_a_new_app_continues_from_the_last_lamp(app, keeper):
    play_until(app, lambda: any(lit(app)), most=900)
    left = len(app.world.components(Spark))
    with new_app() as later:
        wait(later, 2)
        assert buttons(later)[0] == "Continue"
        tap(later, Key.ENTER)
        loaded = later.world.single(Keeper)
        assert (loaded.sparks, len(later.world.components(Spark))) == (keeper.sparks, left)
        assert loaded.sparks > 0
        assert math.dist(loaded.transform.position, later.world.find("Lamp").transform.position) < 1.5
        assert "Lamps 1 / 6" in shown(later)
        play_until(later, lambda: sum(lit(later)) == 3, most=2500)  # By loaded rafts, bridge and mines.


@pytest.mark.slow
def test_a_checkpoint_of_the_first_release_goes_on(app):
    sample = Path(__file__).parent / "formats" / "lamplighter-checkpoint.json.gz"
    (app[Saves].folder / "checkpoint.json").write_bytes(gzip.decompress(sample.read_bytes()))
    with new_app() as later:
        wait(later, 2)
        tap(later, Key.ENTER)
        assert "Lamps 2 / 6" in shown(later)
        assert later.world.single(Keeper).sparks == 9
        play_until(later, lambda: sum(lit(later)) == 3, most=1500)


def test_a_damaged_checkpoint_is_explained_and_a_new_game_still_starts(app):
    (app[Saves].folder / "checkpoint.json").write_text('{"cut')
    tap(app, Key.ENTER, Key.ESCAPE, Key.DOWN, Key.DOWN, Key.DOWN, Key.ENTER)  # Play, pause, and go back to the title.
    tap(app, Key.ENTER)
    assert "checkpoint.json" in shown(app)
    tap(app, Key.DOWN, Key.ENTER)
    assert buttons(app) == []


def test_the_mouse_works_the_title_which_has_music_and_holds_the_keeper_still(app):
    keeper = app.world.single(Keeper)
    start = keeper.transform.position
    app.input.press(Key.W)
    wait(app, 10)
    assert keeper.transform.position == start
    assert np.abs(app[Audio].mix(0.5)).max() > 0.01
    x, y, width, height = app.world.components(Button)[1].entity[RectTransform].screen_rect
    app.input.move_cursor(x + width / 2, y + height / 2)
    tap(app, MouseButton.LEFT)
    assert app.quitting


@pytest.mark.parametrize(("pause", "resume"), [(Key.ESCAPE, Key.ESCAPE), (GamepadButton.START, GamepadButton.A)])
def test_pause_holds_the_world_and_frees_the_cursor(app, keeper, pause, resume):
    def state():
        return keeper.seconds, keeper.transform.position, app.world.find("Mine")[RigidBody].position

    app.input.press(Key.W)
    tap(app, pause)
    before = state()
    wait(app, 10)
    assert (state(), app.input.cursor_locked, "Paused" in shown(app)) == (before, False, True)
    tap(app, resume)
    assert all(now != then for now, then in zip(state(), before, strict=True))
    assert (buttons(app), app.input.cursor_locked, keeper.legs.air_time) == ([], True, 0)


@pytest.mark.slow
def test_low_detail_draws_the_same_view_with_no_shadow_maps(app, keeper):
    tap(app, Key.ESCAPE)
    high = picture(app)
    assert app.stats["render.shadow_maps"] > 0
    tap(app, Key.DOWN, Key.ENTER)
    assert 0 < np.abs(picture(app) - high).mean() < 8
    assert (app[Display].resolution, app.stats["render.shadow_maps"]) == ((512, 288), 0)


def test_losing_the_focus_pauses(app, keeper):
    app.input.set_focus(False)
    wait(app, 3)
    assert app.time.scale == 0


def test_a_held_jump_rises_two_metres_and_a_tap_half_as_far(app, keeper):
    app.input.press(Key.SPACE)
    assert max(heights(app, keeper, 55)) - 2 == pytest.approx(10**2 / (2 * 24), abs=0.12)
    app.input.release(Key.SPACE)
    tap(app, Key.SPACE)
    assert 0.5 < max(heights(app, keeper, 25)) - 2 < 1.05


@pytest.mark.parametrize(("late", "jumps"), [(4, True), (10, False)])
def test_a_jump_works_just_after_an_edge(app, keeper, late, jumps):
    app.input.press(Key.S)
    wait_until(app, lambda: keeper.legs.air_time)
    wait(app, late)
    tap(app, Key.SPACE)
    assert (keeper.legs.velocity.y > 0) == jumps


@pytest.mark.parametrize(("height", "jumps"), [(0.6, True), (2.5, False)])
def test_a_jump_pressed_just_before_landing_is_kept(app, keeper, height, jumps):
    keeper.transform.translate((0, 3, 0))
    wait_until(app, lambda: keeper.transform.position.y < 2 + height)
    tap(app, Key.SPACE)
    assert (np.diff(heights(app, keeper, 25)).max() > 0.1) == jumps


def test_a_jump_on_a_moving_raft_lands_on_the_same_boards(app, keeper):
    raft = app.world.find("Raft")
    keeper.transform.position = raft.transform.position + vec3(0, 0.02, 0)
    wait(app, 10)
    start, offset = raft.transform.position, keeper.transform.position - raft.transform.position
    app.input.press(Key.SPACE)
    wait(app, 55)
    assert math.dist(start, raft.transform.position) > 3
    assert math.dist(offset, keeper.transform.position - raft.transform.position) < 0.6


def test_the_sea_sends_the_keeper_back_with_the_sparks_gathered(app, keeper):
    app.input.press(Key.W)
    wait_until(app, lambda: keeper.falls)
    app.input.release(Key.W)
    assert keeper.hearts == 0
    wait(app, 60)
    assert (keeper.hearts, keeper.sparks, keeper.falls) == (3, 3, 1)
    assert math.dist(keeper.transform.position, (1, 2, 3)) < 0.05


def test_three_pinches_are_fatal_and_a_crab_can_be_landed_on(app, keeper):
    crab = app.world.find("Crab")
    for hearts in (2, 1, 0):
        keeper.transform.position = crab.transform.position + vec3(0, 0.01, 0.3)
        wait(app, 3)
        assert keeper.hearts == hearts
        keeper.transform.position = (1, 2, 3)
        app.step(1.3, render=False)
    assert (keeper.hearts, keeper.falls) == (3, 1)
    keeper.transform.position = crab.transform.position + vec3(0, 0.9, 0)
    wait(app, 10)
    assert (crab.alive, len(app.world.components(Crab)), keeper.hearts) == (False, 1, 3)
    assert keeper.legs.velocity.y > 0


@pytest.mark.parametrize("place", [(3.8, 6.5, -64), (-5.5, 2.4, -86)], ids=["mine", "boom"])
def test_standing_in_the_way_of_a_machine_hurts(app, keeper, place):
    keeper.transform.position = place
    wait_until(app, lambda: keeper.hearts < 3)
    assert (keeper.hearts, keeper.legs.velocity.y > 0) == (2, True)


def test_a_buoy_sinks_under_the_keeper_and_comes_up_again(app, keeper):
    buoy = app.world.find("Buoy").transform
    keeper.transform.position = buoy.position + vec3(0, 0.02, 0)
    wait_until(app, lambda: keeper.falls)
    assert buoy.position.y < 0
    wait_until(app, lambda: buoy.position.y > 0.95)


def test_the_camera_goes_round_the_keeper_and_never_into_the_cottage(app, keeper):
    keeper.transform.position = (-1.8, 2, 1.8)
    app.input.set_control(GamepadAxis.RIGHT_X, 1)
    distances = []
    for _ in range(75):
        app.step(1 / 30, render=False)
        head, eye = keeper.transform.position + vec3(0, 1.7, 0), keeper.camera.transform.position
        distances.append(math.dist(head, eye))
        assert not app[Physics].raycast(head, eye - head, distances[-1] + 0.2, layers="Land")
    assert min(distances) < 3 < 6 < max(distances)


@pytest.mark.slow
def test_the_assets_are_what_the_scripts_make(tmp_path):
    subprocess.run([sys.executable, "-m", "art", tmp_path], cwd=GAME, check=True)
    made, kept = ({path.name: path for path in folder.glob("*/*")} for folder in (tmp_path, GAME / "assets"))
    assert made.keys() == kept.keys()
    for name, path in made.items():
        if path.suffix == ".glb":
            assert path.read_bytes() == kept[name].read_bytes(), name
        else:  # An Ogg file has a random serial number, and encoders differ.
            assert np.corrcoef(soundfile.read(path)[0], soundfile.read(kept[name])[0])[0, 1] > 0.9, name
