"""What players and authors have stored must always open. If one of these fails, migrate: never edit a sample.

test_saving.py opens world-1.json, which holds every built-in component.
"""

import math
import shutil
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

from ancon import App, Behaviour, GamepadButton, Key, LayerMask, mat4, quat, vec2, vec3, vec4
from ancon_save import PlayerSettings, Prefab, Saves
from ancon_scene import LightProbes

SAMPLES = Path(__file__).parent / "formats"


class Rarity(Enum):
    RARE = 2


class Slot(NamedTuple):
    row: int


@dataclass
class Chest(Behaviour):
    slot: Slot
    values: list[Any] = field(default_factory=list)
    links: list[Any] = field(default_factory=list)


VALUES = [
    *(None, True, 10**20, 0.1, -math.inf, "Zoë", b"\0\xff", Path("a/b"), Rarity.RARE, Key.E, ~LayerMask("UI")),
    *((1,), {1}, frozenset({2}), deque([1], 3), {"a": [1]}, {1: 2, "$": 3}, Counter("aa"), defaultdict(list, a=[1])),
    *(vec2(0.1), vec3(0.1), vec4(0.1), quat(), mat4(2)),
]


@pytest.fixture
def app(tmp_path):
    shutil.copy(SAMPLES / "assets-1.pak", tmp_path / "assets.pak")
    with App(headless=True, plugins=["save"], assets=[tmp_path, SAMPLES]) as app:
        yield app


def test_a_pak_of_version_1(app):
    assert app.assets.find("STORIES\\cafe\u0301.txt").read_text() == "Deflated.\n" * 20
    assert app.assets.find("stored.png").read() == bytes(range(256))


def test_a_prefab_of_version_1_with_every_kind_of_value(app):
    player = app.world.spawn("Player")
    top = app.assets.load("prefab-1.json", Prefab).spawn(app.world)
    chest, (lid,) = top[Chest], top.children
    assert (top.name, top.tag, top.layer, top.transform.position, lid.active) == (
        "Chest",
        "Loot",
        "Props",
        (1, 2, 3),
        False,
    )
    *values, small, large, random = chest.values
    assert [(value, type(value)) for value in values] == [(value, type(value)) for value in VALUES]
    assert (small.tolist(), large.tolist(), large.dtype) == ([[0.5, 2]], list(range(99)), np.int16)
    assert random.bit_generator.state == np.random.default_rng(7).bit_generator.state
    *links, gone = chest.links
    assert links == [lid, lid.transform, lid[Chest], lid.destroy, player, app.world, app[Saves]]
    assert (gone.name, gone.alive, chest.slot, lid[Chest].slot is chest.slot) == ("Key", False, Slot(4), True)


@dataclass
class Lock(Behaviour):
    pins: int = 1

    def __post_init__(self):
        if self.pins < 1:
            raise ValueError("A lock is made with pins.")

    def on_attach(self):
        if not self.entity.has(Chest):
            self.entity.add(Chest(Slot(0)))

    def jam(self):
        self.pins += 9


def test_a_world_of_version_2(app):
    door, *chests = app[Saves].load(SAMPLES / "world-2.json")
    assert (door[Lock].pins, door.has(Chest), len(chests)) == (0, False, 33)
    assert [chest[Chest].values for chest in chests[1:]] == [["gold"]] * 32
    timer, tween = chests[0][Chest].links
    app.step(0.25), app.step(0.25)
    assert (door[Lock].pins, door.transform.position, timer.done, tween.done) == (9, (0, 3, 0), False, False)


def test_bindings_of_version_1(app):
    assert app[Saves].load_bindings(SAMPLES / "bindings-1.json")
    assert app.input.actions["Interact"] == (Key.E, GamepadButton.X, "xr/left/trigger")
    assert app.input.axes["Horizontal"] == ((Key.L,), (Key.H,))


def test_player_settings_of_version_1(app):
    player = app[PlayerSettings]
    player.path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLES / "settings-1.json", player.path)
    defaults = {"volume": 1.0, "name": "", "subtitles": False, "video_mode": (0, 0, 0)}
    assert [player.define(*each) for each in defaults.items()] == [0.25, "Zoë", True, (1920, 1080, 144)]
    assert player.define("max_fps", 60, options=[60, None]) is None


def test_light_probes_1():
    with App(headless=True, plugins=[]) as app:
        probes = app.assets.load(SAMPLES / "light-1.probes", LightProbes)
    assert probes.counts == (2, 1, 3)
    assert probes.texels[1, 0, 2, 4, 8].tolist() == [1, 0.5, 0.5, 1.25]  # Its light is half of 1 plus the direction.
    assert probes.texels[0, 0, 1, 0, 0].tolist() == [0.5, 0, 0.5, 0.25]
