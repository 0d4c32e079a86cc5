"""Detects truncated Ogg and MP3 files, of which libsndfile would silently play a part."""

import io
import os
import re
from typing import IO

_LONGEST_PAGE = 27 + 255 + 255 * 255  # Bytes: an Ogg page's header, its segment table, and its segments.
# A frame whose Xing or Info tag has the flags for both counts: of frames, and then of bytes.
_MP3_TAG = re.compile(rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_MP3_SLACK = 0.99  # Taggers and editors leave the count a little stale.
_MP3_SPREAD = 20  # The ratio of the highest bit rate to the lowest, in any one version of MP3.


def is_truncated(stream: IO[bytes], kind: str) -> bool:
    """Whether a file ends before its own headers say. `kind` is libsndfile's name for its format."""
    size = stream.seek(0, os.SEEK_END)
    if kind == "OGG":
        stream.seek(max(size - _LONGEST_PAGE, 0))
        _, found, page = stream.read().rpartition(b"OggS\0")
        # The end-of-stream flag is no guide: recordings of broadcasts lack it.
        return bool(found) and (len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]))
    return kind == "MP3" and size < (mp3_size(stream) or 0) * _MP3_SLACK


def mp3_size(stream: IO[bytes]) -> int | None:
    """The bytes of sound that an MP3 says it has, or None if it does not record its length."""
    stream.seek(0)
    head = stream.read(10)
    stream.seek(10 + sum(byte << 7 * at for at, byte in enumerate(head[:5:-1])) if head.startswith(b"ID3") else 0)
    tag = _MP3_TAG.match(stream.read(64))
    return None if tag is None else int.from_bytes(tag[1])


class SizePaddedFile(io.BytesIO):
    """Wraps an MP3 file so that it reports a greater size than it has.

    With no recorded length, libsndfile guesses one from the size and the first frame's bit rate, and
    reads no further. Through this, the guess is never too short.
    """

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        at = super().seek(offset, whence)
        return super().seek(at * _MP3_SPREAD) if (offset, whence) == (0, os.SEEK_END) else at
