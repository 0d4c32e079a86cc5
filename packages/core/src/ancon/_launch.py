"""How an app learns where its game lies, and what the command line asked of it."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ancon._errors import ArgumentError, PluginError, suggest


@dataclass(frozen=True)
class Launch:
    """What `ancon run` imposes on the apps of a game that it runs unchanged."""

    options: Mapping[str, Any] = field(default_factory=dict)
    plugins: tuple[str, ...] = ()  # Those whose flags were given.


LAUNCH: ContextVar[Launch | None] = ContextVar("ancon_launch", default=None)


def script_folder() -> Path | None:
    """The folder of the main script, or None at an interactive prompt."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(script).resolve().parent if script and Path(script).is_file() else None


def asset_homes(given: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None) -> list[Path]:
    script = script_folder()
    if given is None:
        return [script] if script else []
    homes = []
    for folder in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not isinstance(folder, str | os.PathLike):
            raise ArgumentError(f"assets must be a folder's path or a list of them, not {given!r}.")
        home = _as_built(((script or Path()) / folder).resolve())
        if not home.is_dir():
            raise ArgumentError(f"The assets folder {home} does not exist. A relative one starts at the main script.")
        homes.append(home)
    return homes


def _as_built(folder: Path) -> Path:
    """A build packs assets/, and moves the game's modules to runtime/game, so a path from `__file__` needs mending."""
    home = folder.parent if folder.name == "assets" and not folder.exists() else folder
    home = home.parents[1] if home.parts[-2:] == ("runtime", "game") else home
    return home if (home / "assets.pak").is_file() else folder


def listed_plugins(folder: Path | None) -> list[str] | None:
    """`[tool.ancon] plugins` from the nearest pyproject.toml at or above `folder`, if it has that."""
    candidates = (parent / "pyproject.toml" for parent in ((folder, *folder.parents) if folder else ()))
    path = next((candidate for candidate in candidates if candidate.is_file()), None)
    if path is None:
        return None
    import tomllib  # Apps that name their plugins skip this import.

    try:
        data = path.read_bytes()
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        tools = tomllib.loads(data.decode(encoding, "replace")).get("tool")
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise PluginError(f"The game's plugins cannot be read from {path}: {error}. Correct that file.") from None
    table = tools.get("ancon", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise PluginError(f"tool.ancon in {path} must be a table. Write [tool.ancon], and plugins = [...] below it.")
    plugins = table.get("plugins")
    if plugins is None and (slip := next((key for key in table if suggest(key, ["plugins"])), None)):
        raise PluginError(f"[tool.ancon] in {path} has {slip!r}, which nothing reads. Did you mean 'plugins'?")
    if plugins is not None and not (isinstance(plugins, list) and all(isinstance(name, str) for name in plugins)):
        raise PluginError(f'[tool.ancon] plugins in {path} must be a list of names, as ["render-gl"], not {plugins!r}.')
    return plugins
