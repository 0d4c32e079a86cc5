"""Runs the programs that a build needs, and keeps their slow results between builds."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from ancon import atomic_replace
from ancon_tools._drafts import draft
from ancon_tools._errors import ToolError
from ancon_tools._processes import finish


def run(doing: str, *command: str | Path, cwd: Path | None = None) -> str:
    done = finish(command, cwd=cwd)
    if done.returncode:
        said = "\n".join((done.stderr or done.stdout).splitlines()[-20:])
        raise ToolError(f"{Path(command[0]).name} could not {doing}. It said:\n{said}")
    return done.stdout


def cached(name: str, key: object, make: Callable[[Path, Path], None]) -> Path:
    """A folder that `make(folder, scratch)` fills once for each key."""
    cache = Path(os.environ.get("ANCON_CACHE") or platformdirs.user_cache_dir("ancon", False)).absolute() / "runtimes"
    folder = cache / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
    if not folder.exists():
        with draft(cache) as scratch:
            make(scratch / "made", scratch)
            try:
                atomic_replace(scratch / "made", folder)
            except OSError:
                if not folder.exists():  # Else another build has just made it.
                    raise
    return folder
