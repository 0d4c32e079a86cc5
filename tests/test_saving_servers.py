"""A server loads a client's level without the plugins that face the player, and writes those parts back."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ancon_ui as ui
from ancon import App, Behaviour, require
from ancon_audio import Audio, AudioClip, AudioListener, AudioSource
from ancon_physics import Collider, RigidBody
from ancon_save import Prefab, SaveError, Saves
from ancon_scene import Mesh, MeshRenderer, StandardMaterial, Texture

SHARED = """
from dataclasses import dataclass
from ancon import Behaviour

@dataclass
class Door(Behaviour):
    things: list
    def open(self): ...
"""
SERVER = """
import sys
for package in sys.argv[1:]:
    sys.modules[package] = None  # As if it were not installed.

from ancon import DOWN, App
from ancon_physics import Physics
from ancon_save import Saves
from doors import Door

with App(headless=True, plugins=["physics", "save"], assets=".") as app:
    saves = app[Saves]
    saves.load("level.json")
    assert app[Physics].raycast((0, 5, 0), DOWN).entity.name == "Floor"
    assert not any(app.world.single(Door).things)
    saves.restore(saves.snapshot())
    saves.save("same.json")
    app.world.find("Rock").destroy()
    saves.save("changed.json")
    assert not any(map(sys.modules.get, ["ancon_audio", "ancon_ui"]))
"""


@pytest.fixture
def client(tmp_path, monkeypatch):
    (tmp_path / "doors.py").write_text(SHARED)
    monkeypatch.syspath_prepend(tmp_path)
    Image.new("RGB", (2, 2)).save(tmp_path / "brick.png")
    with App(headless=True, plugins=["physics", "save", "audio", "ui"], assets=tmp_path) as app:
        yield app


def build_level(app):
    import doors

    spawn, brick, clip = app.world.spawn, app.assets.load("brick.png", Texture), AudioClip(np.zeros(99), 8000)
    spawn("Rock", MeshRenderer(Mesh.sphere()), AudioListener())
    label = spawn("Label", ui.RectTransform(), ui.Text("Hi"), ui.Image(brick), parent=spawn(ui.Canvas.overlay()))
    floor = spawn("Floor", AudioSource(clip), RigidBody.static(Collider.cube(10, 1, 10)))
    floor.add(MeshRenderer(Mesh.cube(), StandardMaterial(color_map=brick)))
    door = floor.add(doors.Door([label[ui.Text], clip, floor[AudioSource].play, app[Audio], ui.Theme()]))
    spawn("Open", ui.RectTransform(), ui.Button("Open", on_click=door.open), parent=label.parent)
    door.start_timer(3, floor[AudioSource].play)
    app[Saves].save("level.json")
    return doors.Door


@pytest.mark.parametrize("missing", [[], ["ancon_audio", "ancon_ui"]], ids=["installed", "not installed"])
def test_a_server_writes_back_what_it_cannot_use(client, tmp_path, missing):
    door, saves = build_level(client), client[Saves]
    subprocess.run([sys.executable, "-c", SERVER, *missing], cwd=tmp_path, check=True)
    assert (saves.folder / "same.json").read_text() == (saves.folder / "level.json").read_text()

    saves.load("changed.json")  # Every number in it has moved.
    world = client.world
    text, clip, play, audio, _ = world.single(door).things
    assert (text, play, audio) == (world.find("Label")[ui.Text], world.single(AudioSource).play, client[Audio])
    assert (clip, world.single(ui.Button).on_click) == (world.single(AudioSource).clip, world.single(door).open)


@require(AudioSource)
class Jukebox(Behaviour):
    def awake(self):
        self.entity[AudioSource].volume = 0.5


class BigButton(ui.Button):
    pass


def test_with_the_packages_imported_a_games_classes_that_need_them_are_kept_too(client, tmp_path, caplog):
    client.world.spawn("Bar", AudioSource(AudioClip(np.zeros(99), 8000)), Jukebox())
    client.world.spawn(ui.RectTransform(), BigButton("Go"), parent=client.world.spawn(ui.Canvas.overlay()))
    client[Saves].save("level.json")
    with App(headless=True, plugins=["save", "physics"]) as server, caplog.at_level("INFO"):
        bar, _ = server[Saves].load("level.json")
        assert not bar.has(Jukebox)
        server[Saves].save("same.json")
        Prefab(bar).spawn(server.world)
        server[Saves].save("two.json")
    assert "ancon_audio.AudioSource" in caplog.text
    folder = client[Saves].folder
    assert (folder / "same.json").read_text() == (folder / "level.json").read_text()
    client[Saves].load("two.json")
    assert len(client.world.components(Jukebox)) == 2


def test_every_built_in_component_of_format_1_passes_through_a_server():
    from tests.test_saving import ALL, outline

    old = Path(__file__).parent / "formats" / "world-1.json"
    with App(headless=True, plugins=["save", "physics", "models"]) as server:
        server[Saves].load(old)
        server[Saves].save("through.json")
    with App(headless=True, plugins=["save", *ALL]) as first, App(headless=True, plugins=["save", *ALL]) as second:
        first[Saves].load(old), second[Saves].load("through.json")
        assert outline(first) == outline(second)


def test_a_level_with_bodies_still_needs_physics(client):
    client.world.spawn(RigidBody.static(Collider.cube()))
    client[Saves].save("level.json")
    with App(headless=True, plugins=["save"]) as server, pytest.raises(SaveError, match="needs the plugin 'physics'"):
        server[Saves].load("level.json")
