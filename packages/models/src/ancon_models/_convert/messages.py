"""The messages between the game's process and the worker: a kind, a length, and bytes."""

import struct
from typing import IO

WANT, FILE, ABSENT, DONE, REFUSED = (kind.encode() for kind in "WFADR")
_HEADER = struct.Struct("<cQ")
_LONGEST = 2**32  # All that a GLB can hold.


def send(stream: IO[bytes], kind: bytes, body: bytes = b"") -> None:
    stream.write(_HEADER.pack(kind, len(body)))
    stream.write(body)
    stream.flush()


def receive(stream: IO[bytes]) -> tuple[bytes, bytes]:
    """Raises `EOFError` if the other side is gone."""
    header = stream.read(_HEADER.size)
    if len(header) == _HEADER.size:
        kind, length = _HEADER.unpack(header)
        if length <= _LONGEST and len(body := stream.read(length)) == length:
            return kind, body
    raise EOFError
