import importlib
import subprocess
import sys
import textwrap

import pytest

from ancon import Phase
from ancon_tools._reload.reloader import Reloader


@pytest.fixture
def write(tmp_path):
    """`write({"a/b.txt": "text"})` fills the folder "game", and returns it."""

    def make(files):
        for name, content in files.items():
            file = tmp_path / "game" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "game"

    return make


@pytest.fixture
def ancon(tmp_path):
    def run(*words, cwd=tmp_path):
        command = [sys.executable, "-m", "ancon", *words]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300, check=False)

    return run


class Game:
    """A small game on disk, to start and edit."""

    HEAD = "import functools; from dataclasses import dataclass, field; from ancon import *\n"

    def __init__(self, folder, app, capsys):
        self.folder, self.app, self._capsys = folder, app, capsys

    def start(self, main, **others):
        for name, text in {"game": main, **others}.items():
            self.write(name, text)
        importlib.invalidate_caches()
        module = importlib.import_module("game")
        self.reloader = Reloader(self.app)
        return module

    def write(self, name, text):
        path = self.folder / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.HEAD + textwrap.dedent(text).lstrip("\n"))
        return path

    def edit(self, *changes, name="game"):
        """Replace each old text with the new one after it, and return what the programmer is told."""
        path = self.folder / f"{name}.py"
        text = path.read_text()
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        path.write_text(text)
        return self.saved(path)

    def saved(self, *paths):
        if "tools.reload" in self.app.systems(Phase.INPUT):  # On a slow machine, the watcher would report them again.
            self.app.remove_system("tools.reload")
        self.reloader.reload(list(paths))
        return self.said()

    def said(self):
        return self._capsys.readouterr().err.replace(f"{self.folder}/", "")

    def spawn(self, behaviour):
        self.app.world.spawn("Thing", behaviour)
        self.app.step()
        return behaviour


@pytest.fixture
def game(tmp_path, make_app, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield Game(tmp_path, make_app(plugins=[]), capsys)
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__file__", None) or getattr(module, "__path__", "")):
            del sys.modules[name]
