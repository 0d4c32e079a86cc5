"""One build, step by step. It is made in a temporary folder, and replaces the previous build only when complete."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ancon import App, AssetError, Plugin
from ancon_tools._builder import frozen, kernel, macos, optional, packages, pak, windows
from ancon_tools._builder.choosing import choose_distributions, choose_plugins, with_back_ends
from ancon_tools._builder.files import files_below, is_build
from ancon_tools._builder.game import RESERVED, Game
from ancon_tools._builder.targets import Target
from ancon_tools._drafts import draft, replace
from ancon_tools._errors import ToolError
from ancon_tools._processes import finish

_FETCHED_RUNTIMES = {"windows": windows.add_runtime, "macos": macos.add_runtime}
_OPENALS = {"linux": frozen.add_openal, "macos": macos.add_openal}  # On Windows, its wheel holds the library.


class Built(NamedTuple):
    executable: Path
    sizes: Counter[str]


def build(game: Game, target: Target, output: Path, say: Callable[[str], None]) -> Built:
    final = output.absolute() / target.name / (game.name + target.suffix)
    if final.exists() and not is_build(final):
        raise ToolError(f"{final} exists, and is not a build. Move it away, or give another --output.")
    plugins = with_back_ends(choose_plugins(game, say), game, target)
    needs = choose_distributions(game, (package for _, package in plugins.values()), target)
    say(f"Building {game.name} for {target.name}, with the plugins: {', '.join(plugins) or 'none'}.")
    for warning in game.warnings():
        say(f"Warning: {warning}")

    with draft(final.parent) as scratch:
        whole = scratch / "new"
        folder = whole / target.resources
        site = folder / "runtime" / "packages"
        folder.mkdir(parents=True)
        say("[1/5] Packing assets")
        _pack(game, [plugin for plugin, _ in plugins.values()], folder, models="models" in plugins)
        say("[2/5] Adding Python")
        windowed = any("renderer" in plugin.provides for plugin, _ in plugins.values())
        add_runtime = _FETCHED_RUNTIMES[target.name] if target.cross else frozen.add_runtime
        executable = add_runtime(whole, game.name, windowed=windowed)
        if "pyopenal" in needs.installed and target.name in _OPENALS:
            _OPENALS[target.name](folder, say)
        say(f"[3/5] Adding {len(needs.installed) + len(needs.foreign)} packages")
        packages.install(needs, site, target)
        kernel.add(site, say, target)
        packages.trim(site, target)
        packages.copy_licences(site, folder / "licenses")
        say("[4/5] Compiling")
        _add_game(game, [name for name, (plugin, _) in plugins.items() if game.lists(plugin)], folder)
        packages.compile_modules(site)
        packages.compile_modules(folder / "runtime" / "game")
        optional.drop_unused(folder)
        say("[5/5] Checking")
        if not target.cross:
            _check(executable)
        sizes = _sizes(folder, site)
        replace(final, whole)
    return Built(final / executable.relative_to(whole), sizes)


def _pack(game: Game, plugins: Sequence[Plugin], folder: Path, *, models: bool) -> None:
    engine: dict[str, Path] = {}
    for assets in (Path(plugin.assets) for plugin in reversed(plugins) if plugin.assets):  # The last to load wins.
        for file in files_below(assets):
            engine.setdefault(file.relative_to(assets).as_posix(), file)
    loose = set(game.loose)  # A copy in the pak would hide a player's edits to these.
    files = pak.entries({file.relative_to(game.home).as_posix(): file for file in (*game.assets, *game.loose)}, engine)
    files = {path: file for path, file in files.items() if file not in loose}
    with App(headless=True, plugins=[], assets=game.home) as app:

        def convert(file: Path) -> bytes | None:
            if not models:
                return None
            from ancon_models import convert_model

            try:
                return convert_model(app.assets.find(file))
            except AssetError as error:
                raise ToolError(str(error)) from error

        pak.write_pak(folder / "assets.pak", files, convert)


def _add_game(game: Game, plugins: list[str], folder: Path) -> None:
    """The main script goes beside assets.pak, where the engine looks for that."""
    shutil.copyfile(Path(__file__).with_name("boot.py"), folder / "runtime" / "boot.py")
    shutil.copyfile(game.main, folder / game.main.name)
    taken = {*RESERVED, *(path.name.casefold() for path in folder.iterdir())}
    for file in game.loose:
        if file.relative_to(game.home).parts[0].casefold() in taken:
            raise ToolError(f"{file} cannot be loose, as the build has its own of that name. Rename it.")
    for files, home in ((game.code.files - {game.main}, folder / "runtime" / "game"), (game.loose, folder)):
        for file in files:
            copy = home / file.relative_to(game.home)
            copy.parent.mkdir(parents=True, exist_ok=True)
            packages.copy_file(file, copy)
    listed, name, main = (json.dumps(value, ensure_ascii=False) for value in (plugins, game.name, game.main.name))
    manifest = f"[tool.ancon]\nplugins = {listed}\n\n[tool.ancon.build]\nname = {name}\nmain = {main}\n"
    (folder / "pyproject.toml").write_text(manifest, "utf-8")


def _check(executable: Path) -> None:
    """Run the game with --help, which loads each plugin to list its flags, and reports any that fails."""
    done = finish([executable, "--help"])
    if done.returncode or any(line.startswith("ancon: ") for line in done.stderr.splitlines()):
        raise ToolError(f"It does not start. If a plugin lacks a package, add that to its dependencies.\n{done.stderr}")


def _sizes(folder: Path, site: Path) -> Counter[str]:
    sizes = packages.sizes(site)
    sizes["assets.pak"] = (folder / "assets.pak").stat().st_size
    total = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    sizes["Python, system libraries and the game"] = total - sizes.total()
    return sizes
