"""Where a player's files go, and writing them so that a crash never leaves half of one."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from ancon import ArgumentError
from ancon_save._errors import SaveError

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*/\\]|[ .]$')  # On Windows, and so everywhere.
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_ABANDONED = 3600  # Seconds after which a draft was surely left by a process that was killed.


def user_folder(chosen: str | os.PathLike[str] | None, title: str) -> Path:
    if folder := chosen or os.environ.get("ANCON_USER_FOLDER"):
        return Path(folder).expanduser().absolute()
    from platformdirs import user_data_path  # Only a game that saves pays for this import.

    name = _FORBIDDEN.sub("_", title[:60]) or "_"
    return user_data_path(f"_{name}" if _DEVICE.fullmatch(name) else name, appauthor=False, roaming=True)


def locate(path: object, folder: Path) -> Path:
    """A slot's name may come from a text field, so a relative path is held to `folder`."""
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


def write(path: Path, data: bytes) -> None:
    """The new file takes the old one's place in one step, and only once it is whole on the disk."""
    try:
        path = path.resolve()
        draft = path.with_name(f".{os.urandom(8).hex()}.ancon-draft")
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path.parent)
        try:
            with draft.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SaveError(
            f"{path} cannot be written: {reason}. Any earlier file there is whole. Free some space, or save elsewhere."
        ) from error
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _sweep(folder: Path) -> None:
    for draft in folder.glob(".*.ancon-draft"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED:
                draft.unlink()
