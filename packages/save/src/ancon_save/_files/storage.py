"""Where a player's files go, and how they are written atomically."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ancon import ArgumentError, atomic_write
from ancon_save._errors import SaveError

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*/\\]|[ .]$')  # Windows forbids these, so they are refused on every system.
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def user_folder(chosen: str | os.PathLike[str] | None, title: str) -> Path:
    if folder := chosen or os.environ.get("ANCON_USER_FOLDER"):
        return Path(folder).expanduser().absolute()
    from platformdirs import user_data_path  # Only a game that saves pays for this import.

    name = _FORBIDDEN.sub("_", title[:60]) or "_"
    return user_data_path(f"_{name}" if _DEVICE.fullmatch(name) else name, appauthor=False, roaming=True)


def locate(path: object, folder: Path) -> Path:
    """Resolve a path. A slot's name may come from a text field, so a relative path must stay inside `folder`."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name:
        raise ArgumentError(f"A save's path must be a string or a Path that is not empty, not {path!r}.")
    if Path(name).is_absolute():
        return Path(name)
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if not parts or any(_FORBIDDEN.search(part) or _DEVICE.fullmatch(part) for part in parts):
        raise SaveError(
            f"{name!r} cannot name a file in the player's folder on every system. "
            'Leave out < > : " | ? * and "..", end in no dot or space, and avoid names such as CON.'
        )
    return folder.joinpath(*parts)


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.bak")


def write(path: Path, data: bytes, *, back_up: Callable[[bytes], bool] | None = None) -> None:
    """Write a file. The file that it replaces becomes the backup, if `back_up` approves of it."""
    try:
        worth = back_up is not None and path.is_file() and back_up(path.read_bytes())
        atomic_write(path, data, backup=backup_of(path) if worth else None)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SaveError(
            f"{path} cannot be written: {reason}. Any earlier file there is whole. Free some space, or save elsewhere."
        ) from error
