"""From Python 3.14, an annotation may name with no quotes what is imported only for type checkers."""

import importlib
import sys

import pytest

from ancon import App
from ancon_save import Saves

pytestmark = pytest.mark.skipif(sys.version_info < (3, 14), reason="Until then, Python itself refuses such names.")
GAME = """
from dataclasses import dataclass
from ancon import Behaviour

@dataclass
class Guard(Behaviour):
    health: int = 3
    target: Player | None = None

    def update(self, dt: Seconds) -> None:
        self.health += 1

class Door(Behaviour):
    def __init__(self, key: Key = "brass") -> None:
        self.key = key
"""


def test_such_behaviours_run_save_and_load(tmp_path, monkeypatch):
    (tmp_path / "lazy_game.py").write_text(GAME)
    monkeypatch.syspath_prepend(tmp_path)
    game = importlib.import_module("lazy_game")
    with App(headless=True, plugins=["save"]) as app:
        app.world.spawn("Gate", game.Guard(), game.Door("iron"))
        app.step()
        app[Saves].save("slot.json")
        app.step()
        app[Saves].load("slot.json")
        gate = app.world.find("Gate")
        assert (gate[game.Guard].health, gate[game.Door].key) == (4, "iron")
