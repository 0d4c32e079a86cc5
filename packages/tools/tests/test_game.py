from importlib import metadata

import pytest

from ancon import Plugin, PluginError
from ancon_tools._builder.choosing import choose_distributions, choose_plugins
from ancon_tools._builder.game import read_game
from ancon_tools._builder.targets import LINUX, WINDOWS
from ancon_tools._errors import ToolError


def names(game, files):
    return {file.relative_to(game.home).as_posix() for file in files}


def test_code_is_what_the_script_imports_and_assets_are_what_is_in_assets(write):
    files = {
        "main.py": "import json, numpy\nfrom rules import score\nimport levels.one\ntry:\n import absent\nexcept: 0",
        "rules.py": "import main, pluggy",
        "levels/one.py": "from . import two",
        "levels/two.py": "",
        "levels/map.txt": "",
        "scratch.py": "import nothing",
        "tests/test_it.py": "",
        ".env": "",
        "assets/a/b.png": "",
        "assets/.DS_Store": "",
        "assets/Thumbs.db": "",
        "assets/level.json.bak": "",
    }
    game = read_game(write(files))
    assert names(game, game.code.files) == {"main.py", "rules.py", "levels/one.py", "levels/two.py", "levels/map.txt"}
    assert names(game, game.assets) == {"assets/a/b.png"}
    assert (game.code.imports, game.code.optional_imports) == ({"json", "numpy", "pluggy"}, {"absent"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_project_names_the_game_and_adds_files(write, encoding):
    options = 'name = "Café Run"\nmain = "src\\\\go.py"\ninclude = ["*.txt", "mods"]\nloose = ["saves\\\\one"]'
    project = f'[project]\nname = "other"\n[tool.ancon]\nplugins = []\n[tool.ancon.build]\n{options}'
    files = dict.fromkeys(("src/go.py", "src/a.txt", "src/mods/b.py", "src/saves/one"), "")
    game = read_game(write({**files, "pyproject.toml": project.replace("\n", "\r\n").encode(encoding)}))
    assert (game.name, game.plugins) == ("Café Run", [])
    assert [names(game, each) for each in (game.code.files, game.assets, game.loose)] == [
        {"go.py", "mods/b.py"},
        {"a.txt"},
        {"saves/one"},
    ]


@pytest.mark.parametrize("name", ["gamecontrollerdb.txt", "GameControllerDB.txt"])
def test_gamepad_mappings_beside_the_script_go_in_unasked(write, name):
    game = read_game(write({"main.py": "", name: ""}))
    assert names(game, game.loose) == {name}


def test_another_script_of_a_project_is_named_for_itself(write):
    folder = write({"pyproject.toml": '[project]\nname = "racer"', "main.py": "", "server.py": ""})
    assert [read_game(folder / each).name for each in ("", "main.py", "server.py")] == ["racer", "racer", "server"]


def test_a_wildcard_passes_over_earlier_builds_environments_and_hidden_files(write):
    clutter = ("builds/linux/g/runtime/boot.py", "builds/linux/g/a.json", "env/pyvenv.cfg", "env/b.json", ".git/c.json")
    files = dict.fromkeys(("main.py", "maps/one.json", ".secret.json", ".config/d.txt", *clutter), "")
    project = '[tool.ancon.build]\ninclude = ["**/*.json", "b*", ".config/*"]'
    game = read_game(write({**files, "pyproject.toml": project, "bonus": ""}))
    assert names(game, game.assets) == {"maps/one.json", "bonus", ".config/d.txt"}


@pytest.mark.parametrize(
    ("main", "warning"),
    [
        ("a = 'b.png', 'gone.png', __file__; import pack", None),
        ("App(plugins=[], assets=Path(__file__).parent / 'assets')", None),
        ("a = 'level.glb'", "names 'level.glb', which is left out"),
        ("a = Path(__file__).parent / 'assets/b.png'", "main.py uses __file__"),
        ("import helper", "helper.py uses __file__"),
        ("import ships", "hull.fbx is not converted"),
        ("App(plugins=[], assets=['ships', 'assets', '.'])", "names 'ships', a folder that the build lacks"),
        ("App()", "lists no plugins"),
        ("App(plugins=['tools'])", "'tools', which no build holds"),
    ],
)
def test_what_would_work_only_from_source_gets_a_warning(write, main, warning):
    files = dict.fromkeys(("level.glb", "assets/b.png", "ships/__init__.py", "ships/hull.fbx"), "")
    files |= dict.fromkeys(("helper.py", "pack/__init__.py"), "__file__")
    game = read_game(write({**files, "main.py": f"App(plugins=[])\n{main}"}))
    assert [warning in said for said in game.warnings()] == [True] * bool(warning)


class Wind(Plugin):
    name, api, requires = "wind", 1, ("zephyr",)


class Zephyr(Plugin):
    name, api, provides = "zephyr", 1, ("weather",)


class Rain(Plugin):
    name, api, provides = "rain", 1, ("weather",)


@pytest.fixture
def weather(monkeypatch):
    """Three plugins, and a solver that distlib is made to stand for, are all that is installed."""

    def entry_points(group):
        made = {"ancon.plugins": (Wind, Zephyr, Rain), "ancon.solvers": (Rain,)}[group]
        return [type("Entry", (), {"name": c.name, "dist": dist, "load": lambda _, c=c: c})() for c in made]

    dist = metadata.distribution("distlib")
    monkeypatch.setattr(metadata, "entry_points", entry_points)


@pytest.mark.parametrize(
    ("listed", "main", "chosen"),
    [
        (None, "ancon.App(plugins=['wind']); Other(plugins=['rain'])", "zephyr wind"),
        (None, "NAMES = ['zephyr']; App(plugins=[*NAMES, 'rain'])", "rain zephyr"),
        ([], "NAMES = ['zephyr']; App(plugins=NAMES)", "zephyr"),
        ([], "App(**{'plugins': ['rain']})", "rain"),
        (None, "class Own(Plugin): requires = ('rain',)\nApp(plugins=[Own()])", "rain"),
        (None, "App(plugins=['rain']) if server else App()", "rain zephyr wind"),
        (None, "", "rain zephyr wind"),
        (["rain", "tools"], "App(); word = 'wind'", "rain"),
        (["weather"], "App()", "rain"),
        (["weather", "wind"], "App()", "zephyr wind"),
    ],
)
def test_a_build_has_each_plugin_that_the_game_may_load_in_their_order(write, weather, listed, main, chosen):
    project = "" if listed is None else f"[tool.ancon]\nplugins = {listed}"
    assert list(choose_plugins(read_game(write({"main.py": main, "pyproject.toml": project})))) == chosen.split()


def test_a_missing_or_incompatible_plugin_stops_the_build(write, weather, monkeypatch):
    with pytest.raises(ToolError, match=r"'wnid' is not installed.*Did you mean 'wind'"):
        choose_plugins(read_game(write({"main.py": "App(plugins=['wnid'])"})))
    monkeypatch.setattr(Rain, "api", 99)
    with pytest.raises(PluginError, match="'rain' was written for plugin API 99"):
        choose_plugins(read_game(write({"main.py": ""})))


@pytest.mark.parametrize(
    ("main", "dependencies", "shipped"),
    [("Settings(solver='rain')", [], True), ("", ["ancon[desktop,rain]"], True), ("tag = 'rain'", ["ancon"], False)],
)
def test_a_build_has_the_solver_that_the_game_names(write, weather, main, dependencies, shipped):
    game = read_game(write({"main.py": main, "pyproject.toml": f"[project]\ndependencies = {dependencies}"}))
    assert ("distlib" in choose_distributions(game, [], LINUX).installed) == shipped


@pytest.mark.parametrize(
    ("project", "message"),
    [
        ("[tool.ancon", "cannot be read"),
        ("project = 1", "must be a table"),
        ("[project]\nname = 1", "must be a string"),
        ("[project]\ndependencies = 'numpy'", "must be a list of strings"),
        ("[tool.ancon]\nplugin = []", "Did you mean 'plugins'"),
        ("[tool.ancon]\ninclude = []", r"Put it in \[tool.ancon.build]"),
        ("[tool.ancon]\nbuild = 1", "must be a table"),
        ("[tool.ancon]\nplugins = 'audio'", "must be a list of names"),
        ("[tool.ancon.build]\ninclued = []", "Did you mean 'include'"),
        ("[tool.ancon.build]\nname = 3", "must be a string"),
        ("[tool.ancon.build]\nname = '../x'", "cannot name a file"),
        ("[tool.ancon.build]\nname = '..'", "cannot name a file"),
        ("[tool.ancon.build]\nname = 'NUL'", "cannot name a file"),
        ("[tool.ancon.build]\nname = 'Runtime'", "another use"),
        ("[tool.ancon.build]\nmain = 'gone.py'", "There is no script"),
        ("[tool.ancon.build]\ninclude = ['../*']", "does not lie inside"),
        ("[tool.ancon.build]\nloose = ['/x']", "does not lie inside"),
        ("[tool.ancon.build]\ninclude = ['*.glb']", "matches no file"),
    ],
)
def test_a_wrong_project_is_explained(write, project, message):
    with pytest.raises(ToolError, match=message):
        read_game(write({"pyproject.toml": project, "main.py": ""}))


def test_bad_code_and_bad_links_are_explained(write):
    folder = write({"main.py": "def", "assets/a": ""})
    with pytest.raises(ToolError, match=r"main\.py is not valid Python"):
        read_game(folder)
    (folder / "assets/loop").symlink_to(folder / "assets")
    with pytest.raises(ToolError, match="link to a folder that holds it"):
        read_game(folder)


def test_a_build_takes_what_is_imported_or_listed_and_never_the_tools(write):
    project = '[project]\ndependencies = ["ancon[all]", "ancon-tools", "distlib", "colorama; os_name == \'nt\'"]'
    game = read_game(write({"pyproject.toml": project, "main.py": "import platformdirs, ancon\nif 0: import absent"}))
    here, windows = (choose_distributions(game, [], target) for target in (LINUX, WINDOWS))
    assert {"ancon-core", "numpy", "zipp", "distlib", "platformdirs"} <= set(here.installed)
    assert not {"ancon-tools", "pyinstaller", "uv", "pytest", "colorama"} & set(here.installed)
    assert "colorama" in {*windows.installed, *windows.foreign}


@pytest.mark.parametrize(
    ("module", "fault"),
    [("absent", "is not installed"), ("tkinter", "no build holds"), ("ancon_tools", "no build holds")],
)
def test_an_import_that_would_fail_for_players_stops_the_build(write, module, fault):
    with pytest.raises(ToolError, match=f"imports '{module}', which {fault}"):
        choose_distributions(read_game(write({"main.py": f"import {module}"})), [], LINUX)


def test_a_broken_plugin_stops_only_the_build_of_a_game_that_uses_it(write, tmp_path, monkeypatch):
    about = tmp_path / "site/wind-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: wind\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[ancon.plugins]\nwind = wind:Wind\n")
    (tmp_path / "site/wind.py").write_text("raise OSError('damaged')")
    monkeypatch.syspath_prepend(tmp_path / "site")
    said = []
    assert "wind" not in choose_plugins(read_game(write({"main.py": "import ancon\nancon.App()"})), said.append)
    assert ["'wind'" in line and "damaged" in line for line in said] == [True]
    for code in ("import ancon, wind\nancon.App()", "import ancon\nancon.App(plugins=['wind'])"):
        with pytest.raises(ToolError, match="damaged"):
            choose_plugins(read_game(write({"main.py": code})))
