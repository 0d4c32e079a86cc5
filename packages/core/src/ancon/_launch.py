"""How an app learns where its game lies, and what the command line asked of it."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ancon._errors import ArgumentError
from ancon._files.pyproject import PyProject


@dataclass(frozen=True)
class Launch:
    """What `ancon run` imposes on the apps of a game that it runs unchanged."""

    options: Mapping[str, Any] = field(default_factory=dict)
    plugins: tuple[str, ...] = ()  # The plugins whose flags were given.


LAUNCH: ContextVar[Launch | None] = ContextVar("ancon_launch", default=None)


def script_folder() -> Path | None:
    """The folder of the main script, or None at an interactive prompt."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(script).resolve().parent if script and Path(script).is_file() else None


def asset_roots(given: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None) -> list[Path]:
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
    """Map a path from `__file__` to its place in a build, which packs assets/ and moves modules to runtime/game."""
    home = folder.parent if folder.name == "assets" and not folder.exists() else folder
    home = home.parents[1] if home.parts[-2:] == ("runtime", "game") else home
    return home if (home / "assets.pak").is_file() else folder


def listed_plugins(folder: Path | None) -> list[str] | None:
    """`[tool.ancon] plugins` from the nearest pyproject.toml at or above `folder`, if it has that."""
    candidates = (parent / "pyproject.toml" for parent in ((folder, *folder.parents) if folder else ()))
    path = next((candidate for candidate in candidates if candidate.is_file()), None)
    return None if path is None else PyProject(path).plugins
