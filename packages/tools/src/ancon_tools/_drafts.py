"""Folders that appear complete or not at all, even if the process that makes them is killed."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ancon import atomic_replace

PREFIX = ".ancon-draft-"


@contextmanager
def draft(parent: Path) -> Iterator[Path]:
    """A scratch folder in `parent`. If this process is killed, the next draft there clears it."""
    parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    try:
        with FileLock(folder / "lock"):
            (folder / "work").mkdir()
            yield folder / "work"
    finally:
        _clear(folder)


def replace(final: Path, new: Path) -> None:
    """Put `new`, which lies directly in a draft beside `final`, in its place."""
    if final.exists():
        replaced = new.parents[1] / "replaced"
        replaced.mkdir()
        atomic_replace(final, replaced / final.name)
    atomic_replace(new, final)


def _clear_abandoned(parent: Path) -> None:
    """Clear the drafts that no living process holds."""
    for work in parent.glob(f"{PREFIX}*/work"):  # A draft with no work folder is still being locked.
        with suppress(OSError):  # Timeout is one.
            if sys.platform != "win32" and work.parent.lstat().st_uid != os.getuid():
                continue
            with FileLock(work.parent / "lock", timeout=0):
                pass
            _clear(work.parent)


def _clear(folder: Path) -> None:
    for old in list(folder.glob("replaced/*")):
        if not (folder.parent / old.name).exists():  # Its process ended between the two renames.
            atomic_replace(old, folder.parent / old.name)
    if (folder / "replaced").exists():  # Rename it first, so that a half-deleted folder is never restored.
        atomic_replace(folder / "replaced", folder / "work" / ".spent")
    shutil.rmtree(folder, ignore_errors=True)
