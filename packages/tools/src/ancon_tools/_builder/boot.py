"""Starts a built game. This file is copied to runtime/boot.py, and imports nothing from ancon_tools."""

import atexit
import contextlib
import ctypes
import ctypes.util
import faulthandler
import os
import platform
import runpy
import site
import sys
import tempfile
import time
import tomllib
import traceback
from pathlib import Path
from typing import IO

RUNTIME = Path(__file__).resolve().parent
HOME = RUNTIME.parent


def add_paths() -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(RUNTIME / "game"))
    site.addsitedir(str(RUNTIME / "packages"))
    if sys.platform == "linux":
        # The executable points this at its own libraries, which would break programs that the game starts.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original


def main() -> None:
    options = tomllib.loads((HOME / "pyproject.toml").read_text("utf-8"))["tool"]["ancon"]["build"]
    log = _open_log(options["name"])
    has_console = sys.stderr is not None
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    if sys.platform == "darwin":  # ctypes reads this as it searches, though the system's loader read it long ago.
        os.environ["DYLD_LIBRARY_PATH"] = str(RUNTIME / "openal")
    elif (RUNTIME / "openal").is_dir():
        _patch_openal_search()
    sys.argv = [options["name"], "run", str(HOME / options["main"]), *sys.argv[1:]]
    try:
        runpy.run_module("ancon", run_name="__main__")
    except Exception:
        system = f"{platform.platform()}, Python {platform.python_version()}"
        heading = f"{options['name']} crashed at {time.strftime('%Y-%m-%d %H:%M:%S')} on {system}."
        # Opened again, since another copy of the game may have ended, and removed it while it was empty.
        with (
            contextlib.suppress(OSError),
            Path(log.name).open("a", encoding="utf-8", errors="backslashreplace") as file,
        ):
            file.write(f"{heading}\n{traceback.format_exc()}\n")
        traceback.print_exc()
        notice = f"{options['name']} has crashed. The details are in {log.name}"
        sys.stderr.write(f"{notice}\n")
        if sys.platform == "win32" and not has_console and "--headless" not in sys.argv:
            ctypes.windll.user32.MessageBoxW(None, notice, options["name"], 0x10)
        sys.exit(1)


def _open_log(name: str) -> IO[str]:
    """Opened at the start, since a crash in a driver leaves no chance later. It is removed if it stays empty."""
    state = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_STATE_HOME")
    folders = [HOME, Path(state or os.path.expanduser("~/.local/state"), name)]  # noqa: PTH111
    for folder in [Path.home() / "Library" / "Logs" / name] if sys.platform == "darwin" else folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            log: IO[str] = (folder / "crash.log").open("a", encoding="utf-8", errors="backslashreplace")
            break
    else:
        log = tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix=name, suffix=".log", delete=False)  # noqa: SIM115
    faulthandler.enable(log)
    atexit.register(_close_log, log)
    return log


def _close_log(log: IO[str]) -> None:
    faulthandler.disable()
    log.close()
    with contextlib.suppress(OSError):
        if not Path(log.name).stat().st_size:
            Path(log.name).unlink()


def _patch_openal_search() -> None:
    """Make pyopenal's search find the player's OpenAL, which suits their sound system, or else the build's."""
    find = ctypes.util.find_library

    def find_library(name: str) -> str | None:
        # These are Windows' names, and each failed search is slow.
        if name in ("soft_oal", "libsoft_oal", "OpenAL32", "libOpenAL32"):
            return None
        if name != "openal":
            return find(name)
        if not _loads("libopenal.so.1"):
            waiting = sorted((RUNTIME / "openal").iterdir())
            for _ in range(len(waiting)):  # Each library loads only after those that it links to.
                waiting = [file for file in waiting if not (_loads(file.name) or _loads(str(file)))]
        return "libopenal.so.1"

    ctypes.util.find_library = find_library


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    add_paths()
    main()
