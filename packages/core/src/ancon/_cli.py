"""The `ancon` command."""

import argparse
import runpy
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from ancon._errors import AnconError, PluginError
from ancon._launch import LAUNCH, Launch
from ancon._loop.signals import SIGNALS
from ancon._plugins.host import Host
from ancon._plugins.loading import Catalogue, package, survey
from ancon._plugins.plugin import Plugin


class Commands:
    """What the hook `ancon_commands` is given."""

    def __init__(self, plugins: dict[str, Plugin]) -> None:
        self._parser = ArgumentParser(prog="ancon", description="Run games made with Ancon.", allow_abbrev=False)
        self._commands = self._parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        self._plugins = plugins
        self._host = Host(plugins, partial=True)
        self._flag_owners: dict[str, tuple[str, object]] = {}  # By argparse name: the plugin and the default.

    def add(
        self, name: str, run: Callable[[Namespace], int | None], *, summary: str, makes_app: bool = False
    ) -> ArgumentParser:
        """Add `ancon NAME`, and return its parser for you to add arguments to.

        `run` gets the parsed arguments and may return an exit status; an `AnconError` from it is
        printed without a traceback. With `makes_app`, the command takes `--headless`, `--frames`
        and the plugins' flags, and every `App` that `run` makes obeys them.
        """
        if name in self._commands.choices:
            raise PluginError(f"Two plugins add the command {name!r}. Rename one, or uninstall one.")
        parser = self._commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.set_defaults(_run=run)
        if makes_app:
            parser.add_argument("--headless", action="store_true", help="open no window and no sound device")
            parser.add_argument("--frames", type=_frame_count, metavar="N", help="stop after N frames")
            for plugin in self._plugins:
                known = len(parser._actions)
                try:
                    self._host.call(plugin, "ancon_run_options", parser=parser)
                except argparse.ArgumentError as error:
                    raise PluginError(
                        f"The plugin {plugin!r} cannot add its flags: {error}. Rename that one, or uninstall a plugin."
                    ) from None
                self._flag_owners |= {flag.dest: (plugin, flag.default) for flag in parser._actions[known:]}
        return parser

    def _run(self, arguments: Namespace) -> int:
        options = {name: value for name, value in vars(arguments).items() if name != "_run"}
        given = [
            plugin for name, (plugin, default) in self._flag_owners.items() if options.get(name, default) != default
        ]
        token = LAUNCH.set(Launch(options, tuple(given)))
        try:
            return arguments._run(arguments) or 0
        finally:
            LAUNCH.reset(token)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    for_game: list[str] = []
    if words[:1] == ["run"] and "--" in words:
        words, for_game = words[: words.index("--")], words[words.index("--") + 1 :]
    arguments = None
    try:
        # A plain `ancon run` imports only the plugins that the game chooses.
        core_flags_only = all(word.partition("=")[0] in ("--headless", "--frames") for word in words if word[:1] == "-")
        commands = _gather({}) if words[:1] in (["run"], ["plugins"]) and core_flags_only else _usable_commands()
        arguments = commands._parser.parse_args(words)
        arguments.game_arguments = for_game
        return commands._run(arguments)
    except KeyboardInterrupt:
        return 130
    except AnconError as error:
        if arguments is not None and arguments._run is _run_game:
            raise  # The traceback shows the line of the game.
        print(f"ancon: {error}", file=sys.stderr)
        return 1


def _gather(plugins: dict[str, Plugin]) -> Commands:
    commands = Commands(plugins)
    run = commands.add("run", _run_game, summary="Run a game. Arguments after -- go to the game.", makes_app=True)
    run.add_argument("script", type=_script, help="the game's main .py file")
    commands.add("plugins", _list_plugins, summary="List the installed plugins, in the order in which they load.")
    for name in plugins:
        commands._host.call(name, "ancon_commands", commands=commands)
    return commands


def _usable_commands() -> Commands:
    gathered: list[Commands] = []
    _, faults = survey(Catalogue(), lambda plugins: gathered.append(_gather(plugins)))
    for fault in faults:
        print(f"ancon: {fault}", file=sys.stderr)
    return gathered[-1] if gathered else _gather({})


def _list_plugins(_: Namespace) -> int:
    catalogue = Catalogue()
    plugins, faults = survey(catalogue, _gather)
    faults += filter(None, map(catalogue.conflicts, plugins))
    width = max(map(len, plugins), default=0)
    for number, (name, plugin) in enumerate(plugins.items(), 1):
        requires = f", requires {', '.join(plugin.requires)}" if plugin.requires else ""
        print(f"{number:2}. {name:{width}}  {package(catalogue.entries[name][0])}{requires}")
    if not catalogue.entries:
        print("No plugins are installed.")
    for fault in faults:
        print(f"ancon: {fault}", file=sys.stderr)
    return 1 if faults else 0


def _run_game(arguments: Namespace) -> None:
    """Run the script as `python script` would."""
    script = arguments.script.resolve()
    argv, path = sys.argv, sys.path[:]
    sys.argv = [str(script), *arguments.game_arguments]
    sys.path.insert(0, str(script.parent))
    # Signals then wait for the end of the frame, even in a bare loop of `step` calls.
    handles_signals = SIGNALS.install()
    try:
        runpy.run_path(str(script), run_name="__main__")
    finally:
        if handles_signals:
            SIGNALS.uninstall()
        sys.argv, sys.path[:] = argv, path


def _script(word: str) -> Path:
    if not Path(word).is_file():
        raise ArgumentTypeError(f"there is no file {word!r}")
    return Path(word)


def _frame_count(word: str) -> int:
    if not (word.isascii() and word.isdigit() and int(word) > 0):
        raise ArgumentTypeError(f"must be a whole number of at least 1, not {word!r}")
    return int(word)
