"""Reading `assets.pak`: a zip file whose comment gives the format's version."""

import errno
import io
import posixpath
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ancon._assets.files import folded
from ancon._errors import AssetError

VERSION = 1  # The comment is "ancon-pak 1". A plain zip, with no such comment, is read as version 1.
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_PIECE = 2**20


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
        info = self._zip.getinfo(entry)
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise AssetError(f"{_path_of(info)!r} in {self._path} needs a password. Zip it again without one.")
        try:
            return io.BufferedReader(_Entry(self._zip.open(info), info.file_size, self._damaged))
        except NotImplementedError as error:  # Windows' own zipper turns to Deflate64 for large archives.
            raise AssetError(
                f"{_path_of(info)!r} in {self._path} cannot be unpacked ({error}). Zip it again with plain Deflate."
            ) from error
        except Exception as error:
            raise self._damaged(error) from error

    def read(self, entry: str) -> bytes:
        with self.open(entry) as stream:
            return stream.read()

    def close(self) -> None:
        self._zip.close()

    def _damaged(self, error: Exception) -> AssetError:
        return AssetError(f"{self._path} is damaged ({error}). Build or install the game again.")


class _Entry(io.RawIOBase):
    """An entry as a file. It reads a bounded piece at a time, so that a false size costs neither time nor memory."""

    def __init__(self, stream: IO[bytes], size: int, damaged: Callable[[Exception], AssetError]) -> None:
        self._stream, self._size, self._damaged = stream, size, damaged
        self._position = 0  # The stream seeks only on a read, so seeking to the end to measure the size is free.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "That position lies before the start of the file.")
        if position > sys.maxsize:
            raise self._damaged(OverflowError("an entry is too large"))
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        piece = self._next(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._next(_PIECE), b""))

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _next(self, count: int) -> bytes:
        if self._position >= self._size > 0:
            return b""
        try:
            if self._stream.tell() > self._position:
                self._stream.seek(0)
            if not self._size:
                return self._stream.read(1)  # Returns no bytes, but makes zipfile verify the checksum.
            while (gap := self._position - self._stream.tell()) > 0:
                self._piece(gap)
            piece = self._piece(count)
        except Exception as error:
            raise self._damaged(error) from error
        self._position += len(piece)
        return piece

    def _piece(self, count: int) -> bytes:
        if piece := self._stream.read(min(count, _PIECE)):
            return piece
        raise EOFError("an entry is shorter than it says")


def _is_folder(entry: zipfile.ZipInfo) -> bool:
    return entry.filename.endswith(("/", "\\"))


def _path_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:  # macOS and Info-ZIP write UTF-8 without saying so.
        with suppress(UnicodeError):
            legacy = entry.orig_filename.encode("cp437")
            # Windows' tools write a code page, and the true name in a field that Python reads only from 3.12.
            field = re.search(rb"up(..)\x01" + re.escape(zlib.crc32(legacy).to_bytes(4, "little")), entry.extra, re.S)
            name = (entry.extra[field.end() :][: int.from_bytes(field[1], "little") - 5] if field else legacy).decode()
    return posixpath.normpath(name.replace("\\", "/"))
