"""Atomic writes, so that neither a crash nor a concurrent reader sees a partly written file."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_SUFFIX = ".ancon-draft"
_ABANDONED = 3600  # Seconds after which a temporary file is assumed to be left by a killed process.
# Seconds between tries. Windows cannot replace a file that a virus scanner, an indexer or a reader has open.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3) if sys.platform == "win32" else ()


def atomic_write(path: str | os.PathLike[str], data: bytes, *, backup: str | os.PathLike[str] | None = None) -> None:
    """Write `data` to `path` atomically, replacing the file once the data is on disk. Missing folders are created.

    A file that is replaced is first copied to `backup`, if that is given. On an `OSError`, `path` is as it was.
    """
    target = Path(path).resolve()  # A link keeps pointing at the file.
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_stale_temporaries(target.parent)
    temporary = target.with_name(f".{os.urandom(8).hex()}{_SUFFIX}")
    try:
        with temporary.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if backup is not None and target.is_file():
            atomic_write(backup, target.read_bytes())
        atomic_replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def atomic_replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Rename a file or folder, as `os.replace` does. On Windows it waits up to a second for a lock on it."""
    for pause in _PAUSES:
        try:
            Path(source).replace(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    Path(source).replace(target)


def _remove_stale_temporaries(folder: Path) -> None:
    for temporary in folder.glob(f".*{_SUFFIX}"):
        with suppress(OSError):
            if time.time() - temporary.stat().st_mtime > _ABANDONED:
                temporary.unlink()
