"""A file that was found, on disk or in a pak."""

import os
import posixpath
import unicodedata
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ancon._errors import AssetError
from ancon._files.text import decode_text

if TYPE_CHECKING:
    from ancon._assets.assets import Assets
    from ancon._assets.pak import Pak

MAX_FILE_BYTES = 2**31  # What is read whole must fit in memory twice over. Streams have no limit.
# The files that the running `from_file` has opened. Each thread that loads has its own.
OPENED: "ContextVar[set[AssetFile] | None]" = ContextVar("ancon_opened", default=None)


def folded(path: str) -> str:
    """A path normalised for comparison, so that letter case and Unicode form do not matter."""
    return unicodedata.normalize("NFC", path).casefold()


def find_on_disk(folder: Path, relative: str) -> Path | None:
    """The file `relative` to `folder`, matched as Windows and macOS would match it."""
    try:
        if (folder / relative).is_file():
            return folder / relative
        for part in relative.split("/"):
            if not (folder / part).exists():
                part = min((name for name in os.listdir(folder) if folded(name) == folded(part)), default=part)  # noqa: PLW2901, PTH208
            folder /= part
        return folder if folder.is_file() else None
    except (OSError, ValueError):  # Not a folder, too long a name, or a NUL in it.
        return None


@dataclass(frozen=True, slots=True)
class AssetFile:
    """What `app.assets.find` gives. Two are equal when they are the same file."""

    path: str = field(compare=False)
    """The path that finds it again, with forward slashes: use it in messages and saves."""
    disk_path: Path | None
    """Where it lies on disk, or None when it is in a pak."""
    _entry: str | None = field(repr=False)
    _pak: "Pak | None" = field(repr=False)
    _assets: "Assets" = field(compare=False, repr=False)

    def __deepcopy__(self, memo: object) -> "AssetFile":
        return self

    def open(self) -> IO[bytes]:
        """A seekable binary stream, for the caller to close."""
        if (opened := OPENED.get()) is not None:
            opened.add(self)
        if self._pak is not None and self._entry is not None:
            return self._pak.open(self._entry)
        try:
            return Path(self.disk_path or self.path).open("rb")
        except OSError as error:
            raise AssetError(f"{self.path!r} cannot be opened: {error.strerror}.") from error

    def read(self) -> bytes:
        """The whole file, of at most 2 GiB."""
        if self._pak is not None and self._entry is not None:
            self._check_size(self._pak.size(self._entry))
            return self._pak.read(self._entry)
        with self.open() as stream:
            self._check_size(os.fstat(stream.fileno()).st_size)
            return stream.read()

    def read_text(self) -> str:
        """The whole file as text with plain newlines: UTF-8, or UTF-16 with a byte order mark, or else Windows-1252."""
        return decode_text(self.read()).replace("\r\n", "\n").replace("\r", "\n")

    def sibling(self, relative: str) -> "AssetFile":
        """The file that this one refers to as `relative`, such as `../textures/wood.png`."""
        relative = relative.replace("\\", "/")
        if self.disk_path is not None and (found := find_on_disk(self.disk_path.parent, relative)):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), relative))
            return AssetFile(path, found.resolve(), None, None, self._assets)
        return self._assets.find(posixpath.join(posixpath.dirname(self.path), relative))

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise AssetError(f"{self.path!r} holds {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Split it.")
