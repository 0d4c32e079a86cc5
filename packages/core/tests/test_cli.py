import subprocess
import sys

import pytest

from ancon import App, ArgumentError, PluginError
from ancon._cli import main

GAME = """
import sys
from ancon import App
from levels import FIRST

app = App(plugins=[])
title = app.assets.find("title.txt").read_text()
app.run()
print(__name__, FIRST, title, app.headless, app.time.frame, sys.argv[1:], *app.plugins, app.options.get("gusts"))
"""
FLAG = "@hookimpl\ndef ancon_run_options(self, parser):\n    parser.add_argument('--gusts', type=int)"
COMMAND = """@hookimpl
def ancon_commands(self, commands):
    commands.add('blow', self.blow, summary='Blow.', makes_app=True).add_argument('plugin')
def blow(self, arguments):
    with App(plugins=[arguments.plugin]) as app:
        while not app.quitting:
            app.step()
    return app.time.frame"""


@pytest.fixture
def path(tmp_path):
    folder = tmp_path / "my game é"
    (folder / "assets").mkdir(parents=True)
    (folder / "assets" / "title.txt").write_text("Title")
    (folder / "levels.py").write_text("FIRST = 'Cave'")
    (folder / "game.py").write_text(GAME)
    yield folder / "game.py"
    sys.modules.pop("levels", None)


def test_python_m_ancon_runs_a_game_unchanged_and_adds_no_output(path, tmp_path):
    command = [sys.executable, "-m", "ancon", "run", path, "--headless", "--frames", "3", "--", "--level", "2"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=60, check=True)
    assert (done.stdout, done.stderr) == ("__main__ Cave Title True 3 ['--level', '2'] None\n", "")


def test_a_plain_run_imports_no_plugin_and_leaves_the_process_as_it_was(install, path):
    install("wind", FLAG)
    before = sys.argv[:], sys.path[:]
    assert main(["run", str(path), "--headless", "--frames=1"]) == 0
    assert ("made_wind" in sys.modules, sys.argv, sys.path, App(plugins=[]).headless) == (False, *before, False)


def test_a_plugins_flag_loads_it_and_reaches_it(install, path, capsys):
    install("wind", FLAG), install("rain")
    assert main(["run", str(path), "--frames", "1", "--gusts", "7"]) == 0
    assert capsys.readouterr().out.endswith("[] wind 7\n")


def test_a_plugins_command_obeys_the_flags_and_its_errors_are_one_line(install, capsys):
    install("wind", COMMAND)
    assert main(["blow", "wind", "--frames", "4"]) == 4
    assert main(["blow", "gale"]) == 1
    assert capsys.readouterr().err.startswith("ancon: This game needs the plugin 'gale'")


@pytest.mark.parametrize(("body", "words"), [(FLAG, "'wind' cannot add its flags"), (COMMAND, "command 'blow'")])
def test_a_clash_of_flags_or_commands_is_explained(install, capsys, body, words):
    install("wind", body), install("rain", body)
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert words in capsys.readouterr().err


HOOK = "@hookimpl\ndef {}(self, {}):\n    {}"
BROKEN = {
    "exits": "raise SystemExit('No driver.')",
    "cannot be made": "def __init__(self, size): pass",
    "imports in a hook": HOOK.format("ancon_commands", "commands", "import absent"),
    "exits in a hook": HOOK.format("ancon_commands", "commands", "raise SystemExit(3)"),
    "half adds": HOOK.format("ancon_commands", "commands", "commands.add('half', print, summary=''), 1 / 0"),
    "takes a command": HOOK.format("ancon_commands", "commands", "commands.add('run', print, summary='')"),
    "fails in flags": HOOK.format("ancon_run_options", "parser", "1 / 0"),
    "wrong arguments": HOOK.format("ancon_setup", "game", "pass"),
    "unmarked hook": "def ancon_setup(self, app): pass",
    "no hooks in specs": "hookspecs = (int,)",
    "before itself": "after = ('bad',)",
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_plugin_takes_down_no_command(install, capsys, fault):
    install("bad", BROKEN[fault]), install("needy", "requires = ('bad',)")
    install("good", HOOK.format("ancon_commands", "commands", "commands.add('ok', lambda _: 7, summary='')"))
    assert main(["ok"]) == 7
    assert "bad" in capsys.readouterr().err
    assert main(["plugins"]) == 1
    assert capsys.readouterr().out == " 1. good  made_good 2.5\n"


@pytest.mark.parametrize("fault", ["exits", "cannot be made", "wrong arguments", "unmarked hook", "before itself"])
def test_a_game_that_lists_no_plugins_runs_without_a_broken_one(install, game, caplog, capsys, fault):
    install("bad", BROKEN[fault]), install("needy", "requires = ('bad',)")
    install("early", HOOK.format("on_gust", "speed", "pass"))
    install("wind", "class Hooks:\n    @hookspec\n    def on_gust(self, speed): ...\nhookspecs = (Hooks,)")
    (game / "main.py").write_text("from ancon import App\nprint(*App().plugins)")
    assert main(["run", str(game / "main.py")]) == 0
    assert capsys.readouterr().out == "early wind\n"
    assert [message.split("'")[1] for message in caplog.messages] == ["bad", "needy"]
    with pytest.raises(PluginError, match=r"bad|Made"):
        App(plugins=["bad"])


def test_a_plugin_that_needs_a_newer_sibling_says_so(install, tmp_path, capsys):
    install("air"), install("gale"), install("wind", "from made_air import Pressure")
    install("rain", HOOK.format("ancon_setup", "app", "app.plugins['air'].pressure"))
    for name in ("gale", "wind", "rain"):
        with (tmp_path / "site" / f"made_{name}-2.5.dist-info" / "METADATA").open("a") as metadata:
            metadata.write("Requires-Dist: made-air>=3\nRequires-Dist: absent\nRequires-Dist: pytest<1; extra == 'x'\n")
    words = "It needs made-air>=3, and 2.5 is installed. Upgrade made-air"
    with pytest.raises(PluginError, match=words):
        App(plugins=["wind"])
    with pytest.raises(AttributeError, match=words):
        App(plugins=["air", "rain"])
    assert main(["plugins"]) == 1
    err = capsys.readouterr().err
    assert (err.count(words), "pytest<" in err) == (3, False)


def test_a_games_error_keeps_its_traceback_and_an_interrupt_is_quiet(path):
    path.write_text("from ancon import App\nApp(size=0)")
    with pytest.raises(ArgumentError):
        main(["run", str(path)])
    path.write_text("raise KeyboardInterrupt")
    assert main(["run", str(path)]) == 130


def test_plugins_are_listed_in_order_and_a_broken_one_hides_no_other(install, capsys):
    assert (main(["plugins"]), capsys.readouterr().out) == (0, "No plugins are installed.\n")
    install("air", "requires = ('wind',)"), install("wind"), install("old", "api = 0")
    assert main(["plugins"]) == 1
    out, err = capsys.readouterr()
    assert out == " 1. wind  made_wind 2.5\n 2. air   made_air 2.5, requires wind\n"
    assert "'old' was written for plugin API 0" in err


@pytest.mark.parametrize(
    ("words", "message"), [(["run", "absent.py"], "no file 'absent.py'"), (["run", "--frames", "0"], "at least 1")]
)
def test_bad_arguments_are_explained(capsys, words, message):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert message in capsys.readouterr().err
