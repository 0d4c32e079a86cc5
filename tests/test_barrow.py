"""Barrow, played with injected input. The tests of single rules first put the knight where the rule applies."""

import ast
import json
import math
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

from ancon import App, GamepadButton, Key, MouseButton, vec3
from ancon_audio import Audio
from ancon_controls import Ragdoll
from ancon_models import FootIK, ModelInstance, StateMachine
from ancon_net import LinkSimulator, Network, Replicated
from ancon_save import Saves, Unsaved
from ancon_scene import Decal, Display
from ancon_terrain import Terrain
from ancon_ui import Button, Dropdown, Slider, Text, TextField

GAME = Path(__file__).parent.parent / "examples" / "barrow"
sys.path.append(str(GAME))

import play  # noqa: E402
from bot import Bot  # noqa: E402
from fighters import Actor, Enemy  # noqa: E402
from figures import Figure  # noqa: E402
from stage import SETTINGS, Stage  # noqa: E402

pytestmark = pytest.mark.slow
SOURCES = [path for path in GAME.glob("*.py") if path.name != "bot.py"]
GRAPHICS = ("ancon_render", "ancon_gl", "ancon_wgpu", "ancon_ui", "ancon_audio", "glfw", "OpenGL", "wgpu")
FRAME = 1 / 10  # Seconds. Nothing is drawn unless a test looks.


@pytest.fixture
def new_app():
    apps = []

    def make(plugins=play.PLUGINS):
        apps.append(
            App("Barrow", plugins=plugins, settings=[SETTINGS], headless=True, size=(192, 108), assets=GAME, seed=1)
        )
        return apps[-1]

    yield make
    for app in apps:
        app.close()


@pytest.fixture
def new_game(new_app):
    def make():
        game = play.add_game(new_app())
        until(lambda: game.stage.level and not game.cover.active, game)
        return game

    return make


@pytest.fixture
def game(new_game):
    game = new_game()
    click(game, "New game")
    return game


def wait(frames, *games):
    for _ in range(frames):
        for game in games:
            game.app.step(FRAME, render=False)


def until(done, *games, most=600):
    assert any(wait(1, *games) or done() for _ in range(most))


def tap(game, *controls):
    for control in controls:
        game.app.input.press(control)
        wait(1, game)
        game.app.input.release(control)
        wait(1, game)


def showing(game, kind):
    return [one for one in game.world.components(kind) if one.entity.active_in_hierarchy]


def words(game):
    return "\n".join(text.text for text in showing(game, Text))


def click(game, label):
    next(button for button in showing(game, Button) if button.label == label).focus()
    tap(game, GamepadButton.A)


def join(game, invite, name):
    game.settings["name"] = name
    click(game, "Join friends")
    game.app.input.type_text(f" {invite} ")
    wait(1, game)
    click(game, "Join")


def go_under(game):
    game.hero.entity[Replicated].teleport(game.world.find("Exit").transform.position + vec3(0, 0.5, 2))
    until(lambda: game.stage.level == "barrow" and game.stage.quest().stocked, game)
    wait(2, game)


def stand_before(hero, actor, metres):
    hero.entity[Replicated].teleport(actor.transform.position + vec3(0, 0.3, metres))


def first(game, kind):
    return next(actor for actor in game.world.components(Actor) if actor.kind == kind)


def standing(game):
    return sum(enemy.health > 0 for enemy in game.world.components(Enemy))


def test_it_is_at_most_600_lines_and_imports_only_public_names():
    texts = [path.read_text(encoding="utf-8") for path in SOURCES]
    assert sum(text.count("\n") for text in texts) <= 600
    for node in (node for text in texts for node in ast.walk(ast.parse(text))):
        names = [getattr(node, field, None) or "" for field in ("attr", "module")]
        names += [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        assert not any(name.startswith("_") or "._" in name for name in names)


def test_a_gamepad_plays_it_alone_from_the_title_to_the_ending_and_a_new_app_continues(game, new_game):
    bot, seen, most_enemies = Bot(game.app), set(), 0
    for _ in range(3000):
        bot.act()
        wait(1, game)
        most_enemies = max(most_enemies, standing(game))
        seen |= {machine.state for machine in game.world.components(StateMachine)}
        seen |= {kind for kind in (Ragdoll, Decal) if game.world.components(kind)}
        seen |= {"loading"} if game.cover.active else set()
        if game.menus.top:
            break
    assert f"Knight: {game.hero.pack['gold']} gold" in words(game)
    assert game.hero.pack["gold"] > 5
    assert most_enemies == 30
    assert seen >= {"loading", "rest", "move", "swing", "backswing", "chop", "reel", "ember", Ragdoll, Decal}
    assert not game.world.components(Terrain)

    later = new_game()
    click(later, "Continue")
    until(lambda: later.stage.level == "barrow" and later.hero.health, later)
    assert standing(later) == 30
    assert 0 < later.hero.pack["gold"] < game.hero.pack["gold"]
    assert math.dist(later.hero.transform.position, later.world.find("Entrance").transform.position) < 2


def test_two_clients_play_it_to_the_end_on_a_server_with_no_graphics(new_app, new_game):
    server = new_app(["models", "physics", "terrain", "nav", "save", "net"]).world.spawn(Unsaved(), Stage())[Stage]
    server.begin(resume=False)
    invite, games = server.network.host(), [new_game(), new_game()]
    games[1].network.link = LinkSimulator(delay=0.05, jitter=0.01, loss=0.05)
    for game, name in zip(games, ("Wren", "Ægir"), strict=True):
        join(game, invite, name)
    bots = [Bot(game.app) for game in games]
    for _ in range(3000):
        for bot in bots:
            bot.act()
        wait(1, server, *games)
        if all(game.menus.top for game in games):
            break
    assert server.quest().won
    tally = [f"{hero.entity.name}: {hero.pack['gold']} gold" for hero in server.heroes()]
    assert {line.split(":")[0] for line in tally} == {"Wren", "Ægir"}
    for game in games:
        assert all(line in words(game) for line in tally)
        assert (game.stage.level, standing(game)) == ("barrow", standing(server))

    for game in games:
        click(game, "Leave")
    until(lambda: server.level == "wood" and standing(server) == 7, server)  # It is ready for the next party.


def test_a_host_invites_a_friend_who_raises_them_and_keeps_a_pack_between_visits(game, new_game, monkeypatch):
    monkeypatch.setattr(play, "PORT", 0)
    host = game.hero
    tap(game, Key.ESCAPE)
    for label in ("Invite friends", "Host", "Play"):
        click(game, label)
    friend = new_game()
    join(friend, game.app[Display].clipboard, "Knight")  # The host's name too.
    until(lambda: friend.hero and friend.hero.health, game, friend)
    (guest,) = (hero for hero in game.stage.heroes() if hero is not host)
    assert (game.hero, guest.seat) == (host, 1)

    stand_before(guest, host, 5)
    host.hurt(99)
    wait(5, game, friend)
    figures = [figure for figure in friend.world.components(Figure) if figure.knight]
    assert {figure.fighter.seat: figure.machine.state for figure in figures} == {0: "rest", 1: "move"}
    friend.app.input.press(Key.W)
    until(lambda: host.health, game, friend, most=30)
    assert host.health == 6

    guest.pack["gold"] = 7
    tap(friend, Key.ESCAPE)
    click(friend, "Leave")
    until(lambda: game.stage.heroes() == [host], game, friend)
    join(friend, game.app[Display].clipboard, "Knight")
    until(lambda: friend.hero, game, friend)
    assert friend.hero.pack["gold"] == 7

    game.network.leave()
    until(lambda: "The server has stopped." in words(friend), friend)


def test_a_friend_who_joins_late_leaves_the_key_behind_and_outlasts_the_host(game, new_game, monkeypatch):
    monkeypatch.setattr(play, "PORT", 0)
    go_under(game)
    for labels in (("Invite friends", "Host", "Play"), ("Invite friends", "Play")):  # The second copies it again.
        game.app[Display].clipboard = ""
        tap(game, Key.ESCAPE)
        for label in labels:
            click(game, label)
    friend = new_game()

    def visit():
        join(friend, game.app[Display].clipboard, "Wren")
        until(lambda: friend.hero and friend.stage.level == "barrow" and not friend.cover.active, game, friend)

    visit()
    assert standing(friend) == 30
    guest = game.stage.heroes()[1]
    stand_before(guest, first(game, "key"), 0)
    until(lambda: guest.pack["key"], game, friend, most=10)
    guest.entity[Replicated].teleport(game.hero.transform.position + vec3(0, 0, -4))
    tap(friend, Key.ESCAPE)
    click(friend, "Leave")
    until(lambda: not guest.pack["key"], game, friend, most=20)
    stand_before(game.hero, first(game, "key"), 0)
    until(lambda: game.hero.pack["key"], game, most=10)

    visit()
    assert friend.hero.pack["key"] == 0
    tap(friend, Key.TAB)
    game.network.leave()
    until(lambda: not friend.hero, friend)
    click(friend, "Ember × 1")
    until(lambda: "The server has stopped." in words(friend), friend)


def test_the_server_script_loads_no_graphics_lets_a_player_in_and_saves_as_it_stops(new_game, user_folder):
    command = [sys.executable, "-X", "importtime", GAME / "server.py", "127.0.0.1", "0"]
    user_folder.mkdir(parents=True)
    with (user_folder / "imports").open("w") as log:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
    with server:
        try:
            game = new_game()
            join(game, server.stdout.readline().split()[-1], "Wren")
            deadline = time.monotonic() + 60
            while not (game.hero and game.hero.health):
                assert time.monotonic() < deadline, game.network.reason
                game.app.step(1 / 60, render=False)
                time.sleep(1 / 30)
        finally:
            server.send_signal(signal.SIGTERM)
    imported = {line.split("|")[-1].strip() for line in (user_folder / "imports").read_text().splitlines()}
    assert (server.returncode, "ancon_nav" in imported, imported & set(GRAPHICS)) == (0, True, set())
    assert '"Wren"' in (user_folder / "quest.json").read_text(encoding="utf-8")


def test_the_servers_dependencies_bring_no_graphics():
    def needs(project):
        listed = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
        names = {
            name.replace("[", ">").replace("<", ">").replace("=", ">").split(">")[0].strip("~ ") for name in listed
        }
        ours = (GAME.parents[1] / "packages" / name[6:] for name in names if name.startswith("ancon-"))
        return names.union(*map(needs, ours))

    assert "ancon-scene" in needs(GAME)
    assert not needs(GAME) & {"ancon-render", "ancon-ui", "ancon-audio", "glfw", "pyopengl", "wgpu"}


def test_a_fight(game):
    hero, wight, terrain = game.hero, first(game, "wight"), game.world.single(Terrain)
    figure = wight.entity.get_in_children(Figure)
    assert (wight.action, figure.bar.active) == ("rest", False)
    stand_before(hero, wight, 6)
    until(lambda: hero.health == 11, game, most=60)  # It has woken, come and struck.
    assert figure.entity[FootIK].enabled
    for bone in ("Foot_L", "Foot_R"):
        x, y, z = hero.entity.get_in_children(ModelInstance).nodes[bone].transform.world_position
        assert y - terrain.height_at(x, z) == pytest.approx(0.1, abs=0.06)  # The ankle's height.

    hero.action, hero.busy = "roll", 0.5
    hero.hurt(5)
    assert hero.health == 11
    hero.busy = 0
    game.app.input.press(MouseButton.LEFT)
    until(lambda: wight.health == 2, game, most=15)
    wait(1, game)
    assert (figure.bar.active, figure.fill.fill) == (True, pytest.approx(2 / 3))
    until(lambda: not wight.health, game, most=30)
    game.app.input.release(MouseButton.LEFT)
    wait(20, game)
    x, y, z = figure.model.nodes["Head"].transform.world_position
    assert y - terrain.height_at(x, z) < 0.7  # Standing, its neck is at 1.16.
    assert len(game.world.components(Decal)) >= 4

    hero.health = 3
    tap(game, Key.TAB)
    assert game.app.time.scale == 0
    click(game, "Potion × 1")
    assert (hero.health, hero.pack["potion"], game.menus.top) == (12, 0, None)
    hero.hurt(99)
    until(lambda: hero.health, game, most=130)
    assert math.dist(hero.transform.position, game.world.find("Entrance").transform.position) < 2


def test_the_gate_needs_the_key_and_a_save_in_a_fight_goes_on(game):
    go_under(game)
    hero = game.hero
    stand_before(hero, first(game, "door"), 3)
    game.app.input.press(Key.W)
    wait(15, game)
    assert hero.transform.position.z > first(game, "door").transform.position.z
    game.app.input.release(Key.W)
    stand_before(hero, first(game, "key"), 0)
    wait(2, game)
    tap(game, Key.E, Key.ESCAPE)
    before = hero.pack, [enemy.health for enemy in game.world.components(Enemy)]
    click(game, "Save")
    tap(game, Key.ESCAPE)
    click(game, "Leave")
    until(lambda: game.stage.level == "wood", game)
    click(game, "Continue")
    assert (game.hero.pack, [enemy.health for enemy in game.world.components(Enemy)]) == before
    until(lambda: game.stage.level == "barrow", game)
    wait(3, game)
    assert game.hero.pack["key"] == 1
    assert 3 in [enemy.health for enemy in game.world.components(Enemy) if enemy.kind == "brute"]  # By the ember.
    assert game.hero.transform.position.y == pytest.approx(0, abs=0.05)

    door = first(game, "door")
    stand_before(game.hero, door, 1.5)
    wait(2, game)
    assert (door.attached, game.hero.pack["key"]) == (False, 0)


def test_settings_persist_and_bad_input_is_explained(new_game, user_folder):
    game = new_game()
    assert np.abs(game.app[Audio].mix(0.5)).max() > 0.001
    click(game, "Settings")
    tap(game, Key.ENTER, Key.DOWN, Key.ENTER)
    showing(game, Slider)[0].focus()
    tap(game, Key.LEFT)
    assert (showing(game, Dropdown)[0].text, len(showing(game, TextField))) == ("medium", 1)
    click(game, "Back")
    join(game, "nonsense", "Wren")
    assert "invite" in words(game)
    assert game.app[Network].state == "offline"
    volume, folder = game.app[Audio].bus("music").volume, game.app[Saves].folder
    game.app.close()

    (folder / "quest.json").write_text('{"cut')
    later = new_game()
    assert (later.app[Display].quality, later.app[Audio].bus("music").volume < 0.8) == ("medium", True)
    assert later.app[Audio].bus("music").volume == volume
    click(later, "Continue")
    assert "quest.json" in words(later)
    click(later, "Back")
    click(later, "New game")
    assert later.hero.entity.name == "Wren"


def test_it_looks_the_same_on_both_back_ends(new_game, monkeypatch, differences):
    pictures = []
    for renderer in ("gl", "wgpu"):
        monkeypatch.setenv("ANCON_RENDERER", renderer)
        game = new_game()
        click(game, "New game")
        wait(4, game)
        game.app.step()
        wood = game.app[Display].screenshot()
        go_under(game)
        wait(5, game)
        game.app.step()
        pictures.append(np.vstack((wood, game.app[Display].screenshot())))
    apart = differences(*pictures, 8)
    assert apart.mean() < 1.5
    assert min(half.std() for half in np.split(pictures[0], 2)) > 20


def test_the_assets_are_what_the_scripts_make(tmp_path):
    subprocess.run([sys.executable, "-m", "barrow_art", tmp_path], cwd=GAME, check=True)
    made, kept = ({path.name: path for path in folder.rglob("*.*")} for folder in (tmp_path, GAME / "assets"))
    assert made.keys() == kept.keys()
    for name, path in made.items():
        if path.suffix == ".glb":
            assert path.read_bytes() == kept[name].read_bytes(), name
        elif name in ("wood.json", "barrow.json"):  # The last bits of their numbers depend on the machine.
            ours, theirs = (
                [one.get("name") for one in json.loads(p.read_bytes())["entities"]] for p in (path, kept[name])
            )
            assert ours == theirs
