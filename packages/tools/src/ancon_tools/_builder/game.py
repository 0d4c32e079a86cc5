"""What a game is made of, read from its folder without running it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ancon import Plugin
from ancon_tools._builder.code import Code, read_code
from ancon_tools._builder.files import files_below, matches
from ancon_tools._builder.project import read_project
from ancon_tools._errors import ToolError

_FILE_NAME = re.compile(r'[^\0-\x1f\x7f<>:"/\\|?*\ud800-\udfff]+(?<![. ])')
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # No file on Windows may have one.
RESERVED = frozenset({"assets.pak", "crash.log", "licenses", "pyproject.toml", "runtime"})


@dataclass
class Game:
    name: str
    root: Path  # The project's folder, where builds/ goes.
    main: Path
    plugins: list[str] | None  # Those under [tool.ancon].
    requirements: list[str]
    assets: list[Path]
    loose: list[Path]
    code: Code

    @property
    def home(self) -> Path:
        return self.main.parent

    @property
    def loads_every_plugin(self) -> bool:
        return self.plugins is None and not all(self.code.lists_plugins or [False])

    def lists(self, plugin: Plugin) -> bool:
        """Whether an `App` that names no plugins loads this one."""
        return self.plugins is None or not {plugin.name, *plugin.provides}.isdisjoint(self.plugins)

    def warnings(self) -> Iterator[str]:
        """Warnings about things that work from source and may not work in a build."""
        if self.loads_every_plugin:
            yield "The game lists no plugins, so all that are installed go in. Set plugins under [tool.ancon]."
        if "tools" in self.code.plugins:
            yield "The code asks for the plugin 'tools', which no build holds. List it under [tool.ancon] instead."
        held = {*self.assets, *self.loose, *self.code.files}
        for name in sorted(self.code.strings):
            if re.fullmatch(r"\w[^\0\n]{0,60}\.\w{1,9}", name):
                file = self.home / name.replace("\\", "/")
                if file not in held and file.is_file() and file.name != "pyproject.toml":
                    yield f"The code names {name!r}, which is left out. Move it to assets/, or list it under include."
        for name in sorted(self.code.asset_folders):
            folder = (self.home / name).resolve()
            is_other = folder.is_dir() and folder not in (self.home, self.home / "assets")
            if is_other and not any(folder in file.parents for file in (*self.loose, *self.code.files)):
                yield f"App(assets=...) names {name!r}, a folder that the build lacks. List it under loose."
        for file, strings in sorted(self.code.file_readers.items()):
            moves = file != self.main and file.parent == self.home  # A package takes its data along.
            if moves or any(re.search(r"(^|[/\\])assets($|[/\\])", text) for text in strings):
                yield (
                    f"{file.relative_to(self.home)} uses __file__, but a build has no assets/ folder, and only the "
                    "main script lies beside the loose files. Give app.assets relative paths."
                )
        for file in sorted({*self.loose, *self.code.files}):
            if file.suffix.lower() in (".fbx", ".obj", ".dae"):
                yield f"{file.relative_to(self.home)} is not converted, so a build cannot load it. Put it in the pak."


def read_game(path: Path) -> Game:
    """`path` is the project's folder, or the main script."""
    path = path.resolve()
    if not path.exists():
        raise ToolError(f"There is no {path}. Name the game's folder, or its main script.")
    folder = path if path.is_dir() else path.parent
    root = next((each for each in (folder, *folder.parents) if (each / "pyproject.toml").is_file()), folder)
    project = read_project(root / "pyproject.toml")
    options = project.options
    usual = (root / options["main"].replace("\\", "/")).resolve() if "main" in options else folder / "main.py"
    main = usual if path.is_dir() else path
    if not (main.is_file() and main.suffix == ".py"):
        raise ToolError(
            f"There is no script {main}. Name the game's main script, as in `ancon build game.py`, "
            "or set main under [tool.ancon.build]."
        )
    is_the_project = main == usual and (folder == root or project.is_a_game)
    name = options.get("name", project.name or root.name) if is_the_project else main.stem
    name = main.parent.name if name == "main" else name
    if not _FILE_NAME.fullmatch(name) or _DEVICE_NAME.fullmatch(name):
        raise ToolError(f"{name!r} cannot name a file on every system. Set another name under [tool.ancon.build].")
    if name.casefold() in {*RESERVED, main.name.casefold()}:
        raise ToolError(f"A build has another use for the name {name!r}. Set another under [tool.ancon.build].")
    home = main.parent
    included, loose = (matches(home, options.get(key, [])) for key in ("include", "loose"))
    assets = {*files_below(home / "assets"), *(file for file in included if file.suffix != ".py")}
    # The window reads this file directly. It is left loose so that players can add their own gamepads to it.
    mappings = {file for file in home.iterdir() if file.name.casefold() == "gamecontrollerdb.txt" and file.is_file()}
    loose = sorted({*loose, *(mappings - assets)})
    code = read_code(home, [main, *(file for file in included if file.suffix == ".py")])
    return Game(name, root, main, project.plugins, project.dependencies, sorted(assets), loose, code)
