"""The package's commands. Each imports its work when it runs, since a game that lists no plugins loads this one."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ancon import AnconError, App, Commands, Plugin, hookimpl
from ancon_tools._errors import ToolError, explained


class ToolsPlugin(Plugin):
    """Adds commands, `--reload` and `--record`. Without those flags, it does nothing in an app."""

    name = "tools"
    api = 1
    after = ("renderer",)

    @hookimpl
    def ancon_run_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--reload", action="store_true", help="swap saved code and assets into the running game")
        parser.add_argument(
            "--record", type=_recording_path, metavar="FILE", help="save the run as a .gif, .webp or .mp4"
        )

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        if app.options.get("reload"):
            from ancon_tools._reload.reloader import Reloader

            Reloader(app)
        if path := app.options.get("record"):
            from ancon_tools._recording import Recording

            self._recording = Recording(app, path)

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        if app.options.get("record"):
            self._recording.close()

    @hookimpl
    def ancon_commands(self, commands: Commands) -> None:
        new = commands.add("new", _new, summary="Make a small game, or a plugin, to start from.")
        new.add_argument("folder", type=Path, metavar="NAME", help="the folder to make, which names the project")
        new.add_argument("--plugin", action="store_true", help="make a plugin instead of a game")
        commands.add("doctor", _doctor, summary="Try the kernel, graphics, sound, Assimp and XR, and give remedies.")
        build = commands.add("build", _build, summary="Make a folder that players run with no Python.")
        build.add_argument(
            "game", type=Path, nargs="?", default=Path(), help="the game's folder or main script; by default, here"
        )
        build.add_argument(
            "--target",
            action="append",
            choices=("linux", "windows", "macos"),
            help="by default, this system; and on Linux, Windows too",
        )
        build.add_argument("--output", type=Path, metavar="FOLDER", help="by default, builds/ in the game's project")


def _recording_path(word: str) -> Path:
    """Checked before the game runs, and made absolute before it can change directory."""
    if Path(word).suffix.lower() not in (".gif", ".webp", ".mp4"):
        raise ArgumentTypeError(f"{word!r} has no suffix of a recording; end it in .gif, .webp or .mp4")
    return Path(word).absolute()


def _new(arguments: Namespace) -> None:
    from ancon_tools._new import make_project

    missing = make_project(arguments.folder, "plugin" if arguments.plugin else "game")
    steps = "run its tests with: tox" if arguments.plugin else "play it with: ancon run main.py"
    print(f"Made {arguments.folder}. In that folder, {steps}")
    if missing:
        print(f"First install {', '.join(missing)}, from where you got Ancon. It is not on PyPI.")


def _doctor(_: Namespace) -> int:
    from ancon_tools._doctor import PROBES, examine

    states = set()
    for part in PROBES:
        state, text = examine(part)
        states.add(state)
        print(f"{part:9} {state:7} " + text.replace("\n", "\n" + " " * 18), flush=True)
    return int("failed" in states)


def _build(arguments: Namespace) -> int:
    from ancon_tools._builder.game import read_game
    from ancon_tools._builder.steps import build
    from ancon_tools._builder.targets import find_target, usual_targets

    try:
        game = read_game(arguments.game)
    except OSError as error:
        raise ToolError(f"The game cannot be read. {explained(error)}") from None
    status = 0
    for target in dict.fromkeys(arguments.target or usual_targets()):
        try:
            built = build(game, find_target(target), arguments.output or game.root / "builds", _say)
        except (AnconError, OSError) as error:  # One target's missing tool does not hold up the other.
            print(f"ancon: The {target} build failed, and any earlier one is kept. {explained(error)}", file=sys.stderr)
            status = 1
            continue
        for name, size in (*built.sizes.most_common(), ("in all", built.sizes.total())):
            print(f"{size / 1e6:9.1f} MB  {name}")
        print(f"Built {built.executable}")
    return status


def _say(text: str) -> None:
    print(text, flush=True)
