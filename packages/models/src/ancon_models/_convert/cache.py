"""Converting a model in a process of its own, once."""

import hashlib
import json
import logging
import os
import posixpath
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import platformdirs

from ancon import AssetError, AssetFile, atomic_write
from ancon_models._convert import messages

_log = logging.getLogger("ancon.models")
_VERSION = 7  # Raise it when the converter's results change, so that older ones are not used.
_SECONDS = 30  # The time allowed to any file, and then to each of its megabytes.
_SECONDS_PER_MEGABYTE = 3
_MAX_SIDE_FILES = 20_000


def convert(file: AssetFile) -> bytes:
    """The GLB of an FBX, OBJ or DAE file: from the cache, unless it or a file that it refers to has changed."""
    data = file.read()
    if data.startswith(b"glTF"):  # A build has converted it already, and kept its name.
        return data
    if not data or data.startswith(b"version https://git-lfs"):
        fault = "a Git LFS pointer, not the model. Run git lfs pull" if data else "empty. Export it again"
        raise AssetError(f"{file.path!r} cannot be read: it is {fault}.")
    stem, suffix = posixpath.splitext(posixpath.basename(file.path))
    name = (stem + suffix.lower()).encode(errors="replace")
    key = _digest(repr((_VERSION, os.environ.get("ANCON_ASSIMP"), name, _digest(data))).encode())
    entry = Path(os.environ.get("ANCON_CACHE") or platformdirs.user_cache_dir("ancon", False)) / "models" / f"{key}.glb"
    glb = _cached(entry, file)
    if glb is None:
        glb, sources = _run_worker(file, name, data)
        try:
            atomic_write(entry, glb)
            atomic_write(entry.with_suffix(".json"), json.dumps({"glb": _digest(glb), "sources": sources}).encode())
        except OSError as error:
            _log.warning(
                "%r will be converted on every run, as %s. Set ANCON_CACHE to another folder.", file.path, error
            )
    return glb


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _cached(entry: Path, file: AssetFile) -> bytes | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # A damaged entry is rebuilt.
        facts, glb = json.loads(entry.with_suffix(".json").read_bytes()), entry.read_bytes()
        sources = facts["sources"].items()
        if facts["glb"] == _digest(glb) and all(_digest(_side_file(file, name)) == was for name, was in sources):
            return glb
    return None


def _side_file(model: AssetFile, relative: str) -> bytes | None:
    if PureWindowsPath(relative).anchor:  # A path on the artist's disk is never opened as it is written.
        return None
    try:
        return model.sibling(relative or ".").read()
    except AssetError:
        return None


def _run_worker(file: AssetFile, name: bytes, data: bytes) -> tuple[bytes, dict[str, str | None]]:
    """The GLB, and the digest of each side file that was asked for."""
    refusal = f"{file.path!r} cannot be read"
    if getattr(sys, "frozen", False) or not sys.executable:
        raise AssetError(f"{refusal}: a built game cannot convert models. Run ancon convert on it, and load the .glb.")
    seconds = _SECONDS + _SECONDS_PER_MEGABYTE * len(data) / 1e6
    sources: dict[str, str | None] = {}
    with tempfile.TemporaryDirectory() as empty, _start(empty) as worker:
        assert worker.stdin is not None
        assert worker.stdout is not None
        timer = threading.Timer(seconds, worker.kill)
        timer.start()
        try:
            for body in (name, data):
                messages.send(worker.stdin, messages.FILE, body)
            while (message := messages.receive(worker.stdout))[0] == messages.WANT and len(sources) < _MAX_SIDE_FILES:
                relative = message[1].decode(errors="replace")
                sources[relative] = _digest(side := _side_file(file, relative))
                messages.send(worker.stdin, messages.ABSENT if side is None else messages.FILE, side or b"")
        except (EOFError, OSError):
            worker.wait()
            timer.join(0.05)
            fate = "crashed on it" if timer.is_alive() else f"did not finish it in {seconds:.0f} seconds"
            raise AssetError(f"{refusal}: the converter {fate}, so it is likely damaged. Export it again.") from None
        finally:
            timer.cancel()
            worker.kill()
            with suppress(OSError):
                worker.stdin.close()
    if message[0] != messages.DONE:
        reason = message[1].decode(errors="replace") if message[0] == messages.REFUSED else "it names too many files."
        raise AssetError(f"{refusal}: {reason}")
    return message[1], sources


def _start(folder: str) -> "subprocess.Popen[bytes]":
    """It runs in an empty folder, so that no search for a module or a library can find one in the game's."""
    inherited = (str(Path(entry).absolute()) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "ancon_models._convert.worker"],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(inherited), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
