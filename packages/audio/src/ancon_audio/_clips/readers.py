"""Reading samples a piece at a time, from a file or from an array."""

import io
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self

import numpy as np

from ancon import AssetError, AssetFile, Floats
from ancon_audio._clips.endings import SizePaddedFile, is_truncated, mp3_size
from ancon_audio._stderr import quiet

_FORMATS = "Export it again as WAV, FLAC, Ogg Vorbis, Opus or MP3."


@dataclass(frozen=True, slots=True)
class Encoded:
    """A sound file that can be opened any number of times, on any thread."""

    name: str
    content: Path | bytes = field(repr=False)
    frames: int | None = None  # Counted by decoding, for an MP3 that does not record its length.

    @classmethod
    def of(cls, file: AssetFile) -> Self:
        # A pak's entry is held in memory, still encoded: every seek in a deflated one would inflate it from its start.
        encoded = cls(file.path, file.disk_path or file.read())
        with closing(FileReader(encoded)) as reader, encoded.open() as raw:
            if is_truncated(raw, reader.format):
                raise reader.unreadable("it is cut short")
            if reader.format != "MP3" or mp3_size(raw) is not None:
                return encoded
        encoded = cls(file.path, file.read() if file.disk_path else encoded.content, 0)
        with closing(FileReader(encoded)) as reader:
            return replace(encoded, frames=sum(iter(lambda: len(reader.read(reader.rate)), 0)))

    def open(self) -> IO[bytes]:
        """A stream with no name."""
        if isinstance(self.content, bytes):
            return (io.BytesIO if self.frames is None else SizePaddedFile)(self.content)
        return os.fdopen(os.open(self.content, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")


class FileReader:
    """Decodes a file. Every fault is an `AssetError` that names it."""

    def __init__(self, encoded: Encoded) -> None:
        import soundfile  # type: ignore[import-untyped]  # A game with no sound files does not pay for it.

        self._name = encoded.name
        with ExitStack() as opened:
            try:
                # Never pass a path, whose suffix libsndfile would trust: it plays any bytes that are named .au. With a
                # file descriptor it reads without the GIL, but on Windows it uses a different C runtime, which cannot
                # share descriptors.
                if isinstance(encoded.content, bytes) or os.name == "nt":
                    source: IO[bytes] | int = opened.enter_context(encoded.open())
                else:
                    source = os.open(encoded.content, os.O_RDONLY)  # libsndfile closes it, even when it fails.
                with quiet():
                    self._file = opened.enter_context(soundfile.SoundFile(source))
            except OSError as error:
                raise self.unreadable(f"it cannot be opened ({error.strerror})") from error
            except RuntimeError as error:
                raise self.unreadable(_reason(error)) from error
            self.close = opened.pop_all().close
        # Otherwise soundfile seeks after every read, which makes the MP3 decoder drop its bit reservoir.
        self._file.seekable = lambda: False
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.frames: int = self._file.frames if encoded.frames is None else encoded.frames
        self.format: str = self._file.format

    def seek(self, frame: int) -> None:
        """Go to `frame`. In Vorbis, libsndfile is exact only when this comes before any read, or goes to 0."""
        try:
            self._file.seek(frame)
        except RuntimeError as error:
            raise self.unreadable(_reason(error)) from error

    def read(self, frames: int) -> Floats:
        """The next (frames, channels), or fewer at the end."""
        try:
            samples: Floats = self._file.read(frames, "float32", always_2d=True)
        except RuntimeError as error:
            raise self.unreadable(_reason(error)) from error
        if not np.isfinite(samples).all():
            raise self.unreadable("it holds samples that are not finite")
        return samples

    def unreadable(self, reason: str) -> AssetError:
        return AssetError(f"{self._name!r} cannot be read as a sound: {reason}. {_FORMATS}")


class ArrayReader:
    """Reads samples that are in memory as `FileReader` reads a file."""

    def __init__(self, samples: Floats) -> None:
        self._samples = samples
        self._at = 0

    def seek(self, frame: int) -> None:
        self._at = frame

    def read(self, frames: int) -> Floats:
        samples = self._samples[self._at : self._at + frames]
        self._at += len(samples)
        return samples

    def close(self) -> None:
        pass


def _reason(error: Exception) -> str:
    """Why libsndfile failed. Its own message is often misleading, so it is kept only as the error's cause."""
    return "its format is not known" if getattr(error, "code", 1) == 1 else "it is damaged, or cut short"
