"""Finds a game's files, and skips those that operating systems, editors and tools leave among them."""

import re
from collections.abc import Iterator
from pathlib import Path

from ancon_tools._builder.targets import LINUX, MACOS
from ancon_tools._errors import ToolError


def is_build(folder: Path) -> bool:
    return any((folder / home / "runtime" / "boot.py").is_file() for home in (LINUX.resources, MACOS.resources))


def matches(home: Path, patterns: list[str]) -> list[Path]:
    files = set()
    for pattern in (each.replace("\\", "/") for each in patterns):
        spelt_out = pattern.split("/")
        if re.match(r"/|\w:", pattern) or ".." in spelt_out or not Path(pattern).parts:
            raise ToolError(f"The pattern {pattern!r} does not lie inside {home}. Move those files into that folder.")
        try:
            found = {
                file
                for match in home.glob(pattern)
                for steps in [(match, *match.parents)[: len(match.relative_to(home).parts)]]
                if all(step.name in spelt_out or not _is_clutter(step) for step in steps)
                for file in files_below(match)
            }
        except ValueError as error:
            raise ToolError(f"The pattern {pattern!r} cannot be used: {error}.") from None
        if not found:
            raise ToolError(f"The pattern {pattern!r} matches no file in {home}. Correct it, or take it out.")
        files |= found
    return sorted(files)


def files_below(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The file, or those below the folder. Links are followed."""
    if path.is_dir():
        if path.resolve() in above:
            raise ToolError(f"{path} is a link to a folder that holds it. Remove the link.")
        for child in path.iterdir():
            if not _is_clutter(child):
                yield from files_below(child, (*above, path.resolve()))
    elif path.is_file():
        yield path
    elif path.is_symlink():
        raise ToolError(f"{path} is a link to nothing. Mend it, or remove it.")


def _is_clutter(path: Path) -> bool:
    named = path.name.startswith(".") or path.name in ("__pycache__", "Thumbs.db", "desktop.ini")
    named = named or path.suffix == ".bak"  # Saving a level leaves one beside it.
    return named or (path.is_dir() and (is_build(path) or (path / "pyvenv.cfg").is_file()))
