import sys
import types

import pytest

from ancon import App, Behaviour, Component

CALLBACKS = ("on_attach", "awake", "on_enable", "start", "on_disable", "on_destroy", "on_detach")
FRAME_CALLBACKS = ("fixed_update", "update", "late_update", "render", "post_render", "on_gui")


@pytest.fixture
def app():
    with App(headless=True, plugins=[]) as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


@pytest.fixture
def log():
    return []


@pytest.fixture
def script():
    """`script(update=lambda self, dt: ...)` makes a behaviour with those methods."""
    return lambda **methods: type("Script", (Behaviour,), methods)()


@pytest.fixture
def probe(log):
    """`probe("a")` makes a behaviour that logs "a.awake" and so on, then runs any action given for that callback."""

    def make(label, *, frames=False, plain=False, **actions):
        def method(name):
            def callback(self, *_):
                log.append(f"{label}.{name}")
                if name in actions:
                    actions[name](self)

            return callback

        names = [name for name in CALLBACKS if not plain or hasattr(Component, name)]
        names += [*(FRAME_CALLBACKS if frames else ()), *actions]
        return type("Probe", (Component if plain else Behaviour,), {name: method(name) for name in names})()

    return make


@pytest.fixture
def fail():
    """A callback that raises ZeroDivisionError."""
    return lambda *_: 1 / 0


@pytest.fixture
def game(tmp_path, monkeypatch):
    """The folder of a main script."""
    folder = tmp_path / "game"
    folder.mkdir()
    main = types.ModuleType("__main__")
    main.__file__ = str(folder / "main.py")
    (folder / "main.py").touch()
    monkeypatch.setitem(sys.modules, "__main__", main)
    return folder


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install("wind", source)` installs a distribution whose class `Made` is a plugin. No other is found."""
    import importlib_metadata

    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    discover = importlib_metadata.Distribution.discover
    monkeypatch.setattr(importlib_metadata, "distributions", lambda: discover(path=[str(site)]))
    modules = []

    def add(name, body="", *, package=None, source=None):
        module = package or f"made_{name}"
        header = f"from ancon import *\nclass Made(Plugin):\n    name = {name!r}\n    api = 1\n"
        (site / f"{module}.py").write_text(source or header + "".join(f"    {line}\n" for line in body.splitlines()))
        info = site / f"{module}-2.5.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 2.5\n")
        (info / "entry_points.txt").write_text(f"[ancon.plugins]\n{name} = {module}:Made\n")
        modules.append(module)

    yield add
    for module in modules:
        sys.modules.pop(module, None)
