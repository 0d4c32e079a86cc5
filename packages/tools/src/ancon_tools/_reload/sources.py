"""The game's own modules, and the text that each is running."""

import ast
import linecache
import sys
import sysconfig
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from weakref import WeakKeyDictionary

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_ENGINE = Path(__file__).resolve().parents[4]  # In a clone, the folder of all the packages.


@dataclass
class Version:
    """One version of a file's text."""

    data: bytes
    filename: str

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.data, self.filename)

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """The statements of a running module.

        There are none if it was saved with an error between its import and our first read.
        """
        try:
            return self.tree.body
        except (SyntaxError, ValueError):
            return []

    @cached_property
    def code(self) -> CodeType:
        return compile(self.data, self.filename, "exec", dont_inherit=True)

    def show_in_tracebacks(self) -> None:
        """Make tracebacks quote this text, whatever is on disk."""
        try:
            lines = [line + "\n" for line in decode_source(self.data).split("\n")]
        except (SyntaxError, UnicodeError):
            return
        linecache.cache[self.filename] = (len(self.data), None, lines, self.filename)


@dataclass(eq=False)
class Source:
    path: Path
    running: Version
    retired: list[ast.stmt] = field(default_factory=list)
    """Statements that were cut from the file. What they made lives on, in case they are pasted back."""


# Apps share their process's modules, so they must agree on what each is running.
_SOURCES: WeakKeyDictionary[ModuleType, Source | None] = WeakKeyDictionary()


def game_modules() -> dict[ModuleType, Source]:
    """The main script, and every imported .py file that is not Python's, the engine's or an installed library's."""
    found = {}
    for module in list(sys.modules.values()):
        if type(module) is ModuleType:
            if module not in _SOURCES:
                _SOURCES[module] = _read(module)
            if source := _SOURCES[module]:
                found[module] = source
    return found


def _read(module: ModuleType) -> Source | None:
    filename = vars(module).get("__file__")
    if not isinstance(filename, str) or {"site-packages", "dist-packages"} & {*Path(filename).parts}:
        return None
    path, name = Path(filename).absolute(), vars(module).get("__name__", "")
    if name != "__main__" and (
        path.suffix != ".py"
        or path.resolve().is_relative_to(_STANDARD_LIBRARY)
        or (name.startswith("ancon") and path.resolve().is_relative_to(_ENGINE))
    ):
        return None
    try:
        version = Version(path.read_bytes(), filename)
    except OSError:
        return None
    version.show_in_tracebacks()
    return Source(path, version)


def imported_from(node: ast.ImportFrom, importer: ModuleType) -> ModuleType | None:
    try:
        return sys.modules.get(resolve_name("." * node.level + (node.module or ""), importer.__package__))
    except ImportError:
        return None


def in_import_order(modules: dict[ModuleType, Source]) -> list[ModuleType]:
    """The modules, each after those that it imports, as far as cycles allow."""
    seen: set[ModuleType] = set()
    order: list[ModuleType] = []

    def visit(module: ModuleType | None) -> None:
        if module is None or module in seen or module not in modules:
            return
        seen.add(module)
        for value in list(vars(module).values()):
            if type(value) is ModuleType:
                visit(value)
        for node in modules[module].running.statements:
            if isinstance(node, ast.ImportFrom):
                visit(imported_from(node, module))
        order.append(module)

    for module in modules:
        visit(module)
    return order
