"""What a game is made of, read from its folder without running it."""

import ast
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ancon import suggest
from ancon_tools._errors import ToolError

_OPTIONS = {"name": str, "main": str, "include": list, "loose": list}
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
    code: set[Path] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)  # Top-level names that are neither its own nor Python's.
    optional_imports: set[str] = field(default_factory=set)  # Those under a `try` or an `if`, or in a function.
    named_plugins: list[str] | None = None  # Those in `App(plugins=[...])`.
    strings: set[str] = field(default_factory=set)

    @property
    def home(self) -> Path:
        return self.main.parent

    def left_out(self) -> list[str]:
        """What its code names, and finds when run from source, that the build would not hold."""
        held = {*self.assets, *self.loose, *self.code}
        names = (name for name in self.strings if re.fullmatch(r"\w[^\0\n]{0,99}\.\w+", name))
        return sorted(name for name in names if (self.home / name).is_file() and self.home / name not in held)


def read_game(path: Path) -> Game:
    """`path` is the project's folder, or the main script."""
    path = path.resolve()
    if not path.exists():
        raise ToolError(f"There is no {path}. Name the game's folder, or its main script.")
    folder = path if path.is_dir() else path.parent
    root = next((each for each in (folder, *folder.parents) if (each / "pyproject.toml").is_file()), folder)
    document = _read_toml(root / "pyproject.toml")
    project, tools = document.get("project", {}), document.get("tool", {})
    table = tools.get("ancon", {}) if isinstance(tools, dict) else tools
    options = _checked(table, root / "pyproject.toml")
    usual = (root / options["main"]).resolve() if "main" in options else folder / "main.py"
    main = usual if path.is_dir() else path
    if not (main.is_file() and main.suffix == ".py"):
        raise ToolError(
            f"There is no script {main}. Name the game's main script, as in `ancon build game.py`, "
            "or set main under [tool.ancon.build]."
        )
    is_the_project = main == usual and ("main" in options or folder == root or bool(table))
    name = options.get("name", project.get("name", root.name)) if is_the_project else main.stem
    name = main.parent.name if name == "main" else name
    if not re.fullmatch(r'[^\0-\x1f<>:"/\\|?*]*[^\0-\x1f<>:"/\\|?*. ]', name) or _DEVICE_NAME.fullmatch(name):
        raise ToolError(f"{name!r} cannot name a file on every system. Set another name under [tool.ancon.build].")
    if name.casefold() in {*RESERVED, main.name}:
        raise ToolError(f"A build has another use for the name {name!r}. Set another under [tool.ancon.build].")
    home = main.parent
    included = _matches(home, options.get("include", []))
    assets = sorted({*_files(home / "assets"), *(file for file in included if file.suffix != ".py")})
    loose = _matches(home, options.get("loose", []))
    game = Game(name, root, main, table.get("plugins"), project.get("dependencies", []), assets, loose)
    _follow_imports(game, [main, *(file for file in included if file.suffix == ".py")])
    return game


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    data = path.read_bytes()
    try:
        return tomllib.loads(
            data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        )
    except tomllib.TOMLDecodeError as error:
        raise ToolError(f"{path} cannot be read: {error}. Correct that file.") from None


def _checked(table: Any, path: Path) -> dict[str, Any]:
    """The options under [tool.ancon.build]."""
    options = table.get("build", {}) if isinstance(table, dict) else None
    if not isinstance(options, dict):
        raise ToolError(f"tool.ancon and tool.ancon.build in {path} must be tables. Write [tool.ancon.build].")
    if unknown := next((key for key in options if key not in _OPTIONS), None):
        raise ToolError(
            f"[tool.ancon.build] in {path} has {unknown!r}, which nothing reads. "
            f"It takes {', '.join(_OPTIONS)}.{suggest(unknown, _OPTIONS)}"
        )
    for key, value in {"plugins": table.get("plugins", []), **options}.items():
        kind = _OPTIONS.get(key, list)
        if not (isinstance(value, kind) and all(isinstance(item, str) for item in value)):
            raise ToolError(
                f"{key} in {path} must be a {'string' if kind is str else 'list of strings'}, not {value!r}."
            )
    return options


def _matches(home: Path, patterns: list[str]) -> list[Path]:
    files = set()
    for pattern in (each.replace("\\", "/") for each in patterns):
        if re.match(r"/|\w:", pattern) or ".." in pattern.split("/") or not Path(pattern).parts:
            raise ToolError(f"The pattern {pattern!r} does not lie inside {home}. Move those files into that folder.")
        try:
            found = {file for match in home.glob(pattern) for file in _files(match)}
        except ValueError as error:
            raise ToolError(f"The pattern {pattern!r} cannot be used: {error}.") from None
        if not found:
            raise ToolError(f"The pattern {pattern!r} matches no file in {home}. Correct it, or take it out.")
        files |= found
    return sorted(files)


def _files(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The file, or those below the folder but for what systems and editors leave there. Links are followed."""
    if path.is_dir():
        if path.resolve() in above:
            raise ToolError(f"{path} is a link to a folder that holds it. Remove the link.")
        for child in path.iterdir():
            if not (child.name.startswith(".") or child.name in ("__pycache__", "Thumbs.db", "desktop.ini")):
                yield from _files(child, (*above, path.resolve()))
    elif path.is_file():
        yield path
    elif path.is_symlink():
        raise ToolError(f"{path} is a link to nothing. Mend it, or remove it.")


def _follow_imports(game: Game, unread: list[Path]) -> None:
    """Add the game's modules, each package whole, and note what they import and name."""
    while unread:
        file = unread.pop()
        if file in game.code:
            continue
        game.code.add(file)
        if file.suffix != ".py":
            continue
        try:
            tree = ast.parse(file.read_bytes(), file)
        except (SyntaxError, ValueError) as error:
            raise ToolError(f"{file} is not valid Python: {error}. Correct it.") from None
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                game.strings.add(node.value)
            elif isinstance(node, ast.Call) and (plugins := _plugins_of(node)) is not None:
                game.named_plugins = [*(game.named_plugins or ()), *plugins]
            for name in _imported(node):
                if own := _own_module(game.home, name):
                    unread += own
                elif name not in sys.stdlib_module_names:
                    (game.imports if node in tree.body else game.optional_imports).add(name)


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module.partition(".")[0]]
    return []


def _own_module(home: Path, name: str) -> list[Path]:
    if (home / f"{name}.py").is_file() and not (home / name / "__init__.py").is_file():
        return [home / f"{name}.py"]
    files = list(_files(home / name)) if (home / name).is_dir() else []
    return files if any(file.suffix == ".py" for file in files) else []


def _plugins_of(call: ast.Call) -> list[str] | None:
    """The names in `App(plugins=["a", "b"])`."""
    if ast.unparse(call.func).rpartition(".")[2] == "App":
        for keyword in call.keywords:
            if keyword.arg == "plugins" and isinstance(keyword.value, ast.List | ast.Tuple):
                return [str(item.value) for item in keyword.value.elts if isinstance(item, ast.Constant)]
    return None
