"""What a game's code imports and asks for, read without running it."""

import ast
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ancon_tools._builder.files import files_below
from ancon_tools._errors import ToolError


@dataclass
class Code:
    files: set[Path] = field(default_factory=set)  # Its modules, and all that is in its packages.
    imports: set[str] = field(default_factory=set)  # Top-level names that are not its own.
    optional_imports: set[str] = field(default_factory=set)  # Those under a `try` or an `if`, or in a function.
    strings: set[str] = field(default_factory=set)
    plugins: list[str] = field(default_factory=list)  # Those in `App(plugins=["a", "b"])`.
    computes_plugins: bool = False  # Whether any such list holds more than literal names.
    lists_plugins: list[bool] = field(default_factory=list)  # For each `App()`, whether it has `plugins`.
    asset_folders: set[str] = field(default_factory=set)  # The strings in `App(assets=...)`.
    solvers: set[str] = field(default_factory=set)  # Those in `solver="name"`.
    file_readers: dict[Path, set[str]] = field(default_factory=dict)  # The strings of modules that read `__file__`.


def read_code(home: Path, scripts: list[Path]) -> Code:
    """Follow the imports of `scripts` through the folder `home`."""
    code, unread = Code(), list(scripts)
    while unread:
        file = unread.pop()
        if file not in code.files:
            code.files.add(file)
            if file.suffix == ".py":
                unread += _read_module(code, home, file)
    return code


def _read_module(code: Code, home: Path, file: Path) -> list[Path]:
    """Returns the game's own files that it imports."""
    try:
        tree = ast.parse(file.read_bytes(), file)
    except (SyntaxError, ValueError) as error:
        raise ToolError(f"{file} is not valid Python: {error}. Correct it.") from None
    own, strings = [], _strings(tree)
    code.strings |= strings
    handled: set[ast.AST] = set()  # In a build, the engine finds what `App(assets=...)` means.
    for node in ast.walk(tree):
        match node:
            case ast.Name(id="__file__") if node not in handled:
                code.file_readers[file] = strings
            case ast.keyword(arg="assets"):
                handled.update(ast.walk(node))
            case ast.keyword(arg="solver"):
                code.solvers |= _strings(node)
            case ast.Call(func=ast.Name(id="App") | ast.Attribute(attr="App")):
                _read_app(code, node)
        for name in _imported(node):
            if files := _own_module(home, name):
                own += files
            elif node in tree.body:
                code.imports.add(name)
            elif name not in sys.stdlib_module_names:
                code.optional_imports.add(name)
    return own


def _read_app(code: Code, call: ast.Call) -> None:
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if folders := keywords.get("assets"):
        code.asset_folders |= _strings(folders)
    listed = keywords.get("plugins")
    code.lists_plugins.append(listed is not None and not isinstance(listed, ast.Constant))
    items = listed.elts if isinstance(listed, ast.List | ast.Tuple) else [listed or keywords.get(None)]
    for item in filter(None, items):
        if not isinstance(item, ast.Constant):
            code.computes_plugins = True
        elif isinstance(item.value, str):
            code.plugins.append(item.value)


def _strings(tree: ast.AST) -> set[str]:
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module.partition(".")[0]]
    return []


def _own_module(home: Path, name: str) -> list[Path]:
    if (home / f"{name}.py").is_file() and not (home / name / "__init__.py").is_file():
        return [home / f"{name}.py"]
    files = list(files_below(home / name)) if (home / name).is_dir() else []
    return files if any(file.suffix == ".py" for file in files) else []
