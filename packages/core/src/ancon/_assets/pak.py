"""Reading `assets.pak`: a zip file whose comment gives the format's version."""

import posixpath
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from ancon._assets.files import folded
from ancon._errors import AssetError

VERSION = 1  # The comment is "ancon-pak 1". A plain zip, with no such comment, is read as version 1.
_FAULTS = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Pak:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._zip = zipfile.ZipFile(path)
        except _FAULTS as error:
            raise self._damaged(error) from error
        version = re.match(rb"ancon-pak (\d{1,9})", self._zip.comment)
        if version and int(version[1]) > VERSION:
            self._zip.close()
            raise AssetError(
                f"{path} has format {int(version[1])}, and this Ancon reads up to {VERSION}. Upgrade Ancon."
            )
        names = (name for name in self._zip.namelist() if not name.endswith("/"))
        self._entries = {folded(posixpath.normpath(name.replace("\\", "/"))): name for name in names}

    def find(self, path: str) -> str | None:
        return self._entries.get(folded(path))

    def size(self, entry: str) -> int:
        return self._zip.getinfo(entry).file_size

    def open(self, entry: str) -> IO[bytes]:
        try:
            return self._zip.open(entry)
        except _FAULTS as error:
            raise self._damaged(error) from error

    def read(self, entry: str) -> bytes:
        try:
            return self._zip.read(entry)
        except _FAULTS as error:
            raise self._damaged(error) from error

    def close(self) -> None:
        self._zip.close()

    def _damaged(self, error: Exception) -> AssetError:
        return AssetError(f"{self._path} is damaged ({error}). Build or install the game again.")
