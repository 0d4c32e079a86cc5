"""Reading `assets.pak`: a zip file whose comment gives the format's version."""

import posixpath
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from ancon._assets.files import folded
from ancon._errors import AssetError

VERSION = 1  # The comment is "ancon-pak 1". A plain zip, with no such comment, is read as version 1.
_UTF8_FLAG = 0x800


class Pak:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._zip = zipfile.ZipFile(path)
        except Exception as error:  # Each of zipfile's codecs has errors of its own.
            raise self._damaged(error) from error
        version = re.match(rb"ancon-pak (\d{1,9})", self._zip.comment)
        if version and int(version[1]) > VERSION:
            self._zip.close()
            raise AssetError(
                f"{path} has format {int(version[1])}, and this Ancon reads up to {VERSION}. Upgrade Ancon."
            )
        self._exact = {_path_of(entry): entry.filename for entry in self._zip.infolist() if not _is_folder(entry)}
        if escaping := next((name for name in self._exact if re.match(r"\.\./|/|[A-Za-z]:/", name)), None):
            self._zip.close()
            raise AssetError(f"{path} holds {escaping!r}, a path that leads out of it. Build the game again.")
        self._folded = {folded(path): self._exact[path] for path in sorted(self._exact, reverse=True)}

    def find(self, path: str) -> str | None:
        """As on disk, `assets/` is searched first: zipping that folder puts its name before every path."""
        for candidate in (posixpath.normpath(f"assets/{path}"), path):
            if entry := self._exact.get(candidate) or self._folded.get(folded(candidate)):
                return entry
        return None

    def paths(self) -> list[str]:
        return [path.removeprefix("assets/") for path in self._exact]

    def size(self, entry: str) -> int:
        return self._zip.getinfo(entry).file_size

    def open(self, entry: str) -> IO[bytes]:
        try:
            return self._zip.open(entry)
        except Exception as error:
            raise self._damaged(error) from error

    def read(self, entry: str) -> bytes:
        try:
            return self._zip.read(entry)
        except Exception as error:
            raise self._damaged(error) from error

    def close(self) -> None:
        self._zip.close()

    def _damaged(self, error: Exception) -> AssetError:
        return AssetError(f"{self._path} is damaged ({error}). Build or install the game again.")


def _is_folder(entry: zipfile.ZipInfo) -> bool:
    return entry.filename.endswith(("/", "\\"))


def _path_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:  # macOS and Info-ZIP write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return posixpath.normpath(name.replace("\\", "/"))
