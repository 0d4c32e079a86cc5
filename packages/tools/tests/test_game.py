import pytest

from ancon_tools._builder.choosing import choose_distributions, choose_plugins
from ancon_tools._builder.game import read_game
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
    }
    game = read_game(write(files))
    assert names(game, game.code) == {"main.py", "rules.py", "levels/one.py", "levels/two.py", "levels/map.txt"}
    assert names(game, game.assets) == {"assets/a/b.png"}
    assert (game.name, game.imports, game.optional_imports) == ("game", {"numpy", "pluggy"}, {"absent"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_project_names_the_game_and_adds_files(write, encoding):
    options = 'name = "Café Run"\nmain = "src/go.py"\ninclude = ["*.txt", "mods"]\nloose = ["saves\\\\one"]'
    project = f'[project]\nname = "other"\n[tool.ancon]\nplugins = []\n[tool.ancon.build]\n{options}'
    files = dict.fromkeys(("src/go.py", "src/a.txt", "src/mods/b.py", "src/saves/one"), "")
    game = read_game(write({**files, "pyproject.toml": project.replace("\n", "\r\n").encode(encoding)}))
    assert (game.name, game.plugins) == ("Café Run", [])
    assert [names(game, each) for each in (game.code, game.assets, game.loose)] == [
        {"go.py", "mods/b.py"},
        {"a.txt"},
        {"saves/one"},
    ]


def test_another_script_of_a_project_is_named_for_itself(write):
    folder = write({"pyproject.toml": '[project]\nname = "racer"', "main.py": "", "server.py": ""})
    assert [read_game(folder / each).name for each in ("", "main.py", "server.py")] == ["racer", "racer", "server"]


def test_a_file_that_the_code_names_is_not_left_out_silently(write):
    game = read_game(write({"main.py": "a = 'level.glb', 'b.png', 'gone.png'", "level.glb": "", "assets/b.png": ""}))
    assert game.left_out() == ["level.glb"]


def test_plugins_are_read_from_the_calls_that_make_apps(write):
    game = read_game(write({"main.py": "import ancon\nancon.App(plugins=['tools', 'a', B()])\nOther(plugins=['c'])"}))
    assert game.named_plugins == ["tools", "a"]
    with pytest.raises(ToolError, match="The plugin 'a' is not installed"):
        choose_plugins(game)


@pytest.mark.parametrize(
    ("project", "message"),
    [
        ("[tool.ancon", "cannot be read"),
        ("tool = 1", "must be tables"),
        ("[tool.ancon]\nbuild = 1", "must be tables"),
        ("[tool.ancon]\nplugins = 'audio'", "must be a list of strings"),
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
    here, windows = (choose_distributions(game, [], cross=cross) for cross in (False, True))
    assert {"ancon-core", "numpy", "zipp", "distlib", "platformdirs"} <= set(here.installed)
    assert not {"ancon-tools", "pyinstaller", "uv", "pytest", "colorama"} & set(here.installed)
    assert "colorama" in {*windows.installed, *windows.foreign}


def test_a_missing_import_stops_the_build(write):
    with pytest.raises(ToolError, match="imports 'absent', which is not installed"):
        choose_distributions(read_game(write({"main.py": "import absent"})), [], cross=False)
