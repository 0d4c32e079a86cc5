"""The game in examples/barrow at its busiest, to set beside `horde`.

A knight stands in the great hall and swings. All thirty enemies are awake and make for it, and those that it fells
become ragdolls. The picture has the game's default for a GPU, "high", or the preset in BENCHMARK_QUALITY.
"""

import os
import sys
import tempfile
from pathlib import Path

from ancon import Behaviour, MouseButton
from ancon_net import Replicated
from ancon_scene import Display

ASSETS = Path(__file__).parents[2] / "examples" / "barrow"
sys.path.append(str(ASSETS))

from fighters import Enemy, Hero  # noqa: E402
from play import PLUGINS, add_game  # noqa: E402
from stage import Stage  # noqa: E402

PLUGINS = ["render-gl", *PLUGINS[1:]]
FOLDER = tempfile.TemporaryDirectory()  # The game saves, and the player's own quest and settings must stay.
os.environ["ANCON_USER_FOLDER"] = FOLDER.name


class Unkillable(Behaviour):
    def update(self, dt):
        self.entity[Hero].health = max(self.entity[Hero].health, 6)
        self.app.input.set_focus(True)


def build(app, count):
    game = add_game(app)
    app[Display].quality = os.environ.get("BENCHMARK_QUALITY", "high")
    game.begin(resume=False)
    quest = app.world.single(Stage).quest()
    quest.level = "barrow"
    while not quest.stocked:
        app.step(render=False)
    hero = app.world.single(Hero).entity
    hero.add(Unkillable())
    hero[Replicated].teleport((0, 0.1, 1.5))
    for door in (one for one in app.world.components(Replicated) if one.prefab == "door"):  # For the king to come.
        door.entity.destroy()
    for number, enemy in enumerate(app.world.components(Enemy)):
        enemy.action = "move"
        if number >= count:
            enemy.entity.destroy()
    app.input.press(MouseButton.LEFT)
