"""Files of baked data: a line of JSON that names the format and its version, and then a zlib stream."""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from ancon._errors import ArgumentError, AssetError
from ancon._files.atomic import atomic_write

if TYPE_CHECKING:
    from ancon._assets.files import AssetFile

_MAX_HEADER = 1000  # Bytes.


@dataclass(frozen=True)
class BakedFormat:
    """For plugins: writes and reads the files of an asset that the game bakes, such as a navigation mesh."""

    name: str
    """The `format` in its header."""
    version: int
    """The `version` in its header. Earlier ones, from 1, are read too, so a reader must tell them apart."""
    holds: str
    """What errors call its content, such as "a navigation mesh"."""

    def write(self, path: str | os.PathLike[str], header: Mapping[str, Any], data: bytes) -> None:
        """Write a few JSON values and the data. A failure leaves the old file."""
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f"The path must be a string or a Path, not {path!r}.")
        if taken := sorted(header.keys() & {"format", "version"}):
            raise ArgumentError(f"A header has its own {taken[0]!r}. Give that value another name.")
        line = json.dumps({"format": self.name, "version": self.version, **header}).encode()
        if len(line) > _MAX_HEADER:
            raise ArgumentError(f"A header may take {_MAX_HEADER:,} bytes, not {len(line):,}. Put more in the data.")
        try:
            atomic_write(path, line + b"\n" + zlib.compress(data))
        except OSError as error:
            raise AssetError(f"{os.fspath(path)!r} cannot be written: {error.strerror}. Check its folder.") from error

    @contextmanager
    def reading(self, file: "AssetFile") -> Iterator[tuple[dict[str, Any], Callable[[int], bytes]]]:
        """Gives the header, and `unpack(max_bytes)`, which returns the data.

        A `ValueError` in the block is reported as damage to the file.
        """
        line, _, body = file.read().partition(b"\n")
        try:
            header = json.loads(line[:_MAX_HEADER])
        except (ValueError, RecursionError):
            header = None
        if not isinstance(header, dict) or header.get("format") != self.name:
            raise AssetError(f"{file.path!r} does not hold {self.holds}. Bake that, and write it with its save().")
        if header.get("version") not in range(1, self.version + 1):
            raise AssetError(
                f"{file.path!r} has the version {header.get('version')!r}, and this game reads {self.name} "
                f"up to {self.version}. Upgrade the game, or bake it again."
            )
        try:
            yield header, partial(_unpack, body)
        except (ValueError, zlib.error) as error:
            raise AssetError(f"{file.path!r} is damaged. {str(error).rstrip('.')}. Bake it again.") from error


def _unpack(body: bytes, max_bytes: int) -> bytes:
    stream = zlib.decompressobj()
    data = stream.decompress(body, max_bytes + 1)
    if not stream.eof or len(data) > max_bytes:
        raise ArgumentError(f"It is cut short, or holds more than {max_bytes:,} bytes.")
    return data
