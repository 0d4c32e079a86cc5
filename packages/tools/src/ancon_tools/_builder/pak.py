"""Writes `assets.pak`. The same files always give the same bytes."""

import shutil
import unicodedata
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

from ancon_tools._errors import ToolError

COMMENT = b"ancon-pak 1"
MAX_ENTRY_BYTES = 2**31  # What `AssetFile.read` accepts.
# These are compressed already, or are streamed, where seeking in a deflated entry would inflate all before it.
_STORED = {".flac", ".jpeg", ".jpg", ".mp3", ".oga", ".ogg", ".opus", ".png", ".wav", ".webp", ".zip"}


def entries(game: Mapping[str, Path], engine: Mapping[str, Path]) -> dict[str, Path]:
    """Both sets of files by their paths in the pak. An engine file is dropped if a game file would shadow it."""
    chosen: dict[str, tuple[str, Path]] = {}
    for path, file in game.items():
        if (rival := chosen.setdefault(_folded(path), (path, file))[1]) != file:
            raise ToolError(
                f"{rival} and {file} have one path on systems that ignore case and accents' form. Rename one."
            )
    for path, file in engine.items():
        if _folded(f"assets/{path}") not in chosen:
            chosen.setdefault(_folded(path), (path, file))
    return {_normal(path): file for path, file in chosen.values()}


def write_pak(path: Path, files: Mapping[str, Path], convert: Callable[[Path], bytes | None]) -> None:
    """`convert` may give bytes to store in a file's place."""
    with zipfile.ZipFile(path, "w") as pak:
        pak.comment = COMMENT
        for name, file in sorted(files.items()):
            entry = _entry(name, file)
            if (converted := convert(file)) is not None:
                pak.writestr(entry, converted)
                continue
            with file.open("rb") as source, pak.open(entry, "w") as stored:
                shutil.copyfileobj(source, stored)


def _entry(name: str, file: Path) -> zipfile.ZipInfo:
    if ".." in name.split("/") or name.startswith("/"):
        raise ToolError(f"{name!r} would lead out of the pak. Rename {file}.")
    if any("\ud800" <= letter <= "\udfff" for letter in name):
        raise ToolError(f"The name of {str(file)!r} is not valid Unicode. Rename it.")
    entry = zipfile.ZipInfo(name)  # Its date is always 1 January 1980.
    entry.file_size = file.stat().st_size
    if entry.file_size > MAX_ENTRY_BYTES:
        raise ToolError(f"{file} holds {entry.file_size:,} bytes, and the limit is {MAX_ENTRY_BYTES:,}. Split it.")
    entry.create_system, entry.external_attr = 3, 0o100644 << 16  # A plain Unix file, wherever it is written.
    entry.compress_type = zipfile.ZIP_STORED if file.suffix.lower() in _STORED else zipfile.ZIP_DEFLATED
    return entry


def _normal(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def _folded(path: str) -> str:
    return _normal(path).casefold()
