"""A piece of sound, in memory or streamed from its file."""

import os
from contextlib import closing
from typing import Self, TypeAlias

import numpy as np

from ancon import App, ArgumentError, ArrayLike, Asset, AssetError, AssetFile, Floats, check, freeze
from ancon_audio._clips.readers import ArrayReader, Encoded, FileReader
from ancon_audio._stderr import quiet

LONG = 10.0  # Seconds. A longer clip is fed to the device piece by piece, and by default is not held in memory.
MAX_RATE = 768_000  # Hertz: the highest that any converter records at.
MAX_ARRAY_CHANNELS = 64  # An array with more is almost surely (channels, frames).
MAX_SAMPLES = 2**28  # A gibibyte of float32, or 46 minutes of stereo. Streams have no limit.
_UNKNOWN_LENGTH = 2**62  # libsndfile gives more than this when it cannot find the end.
_FULL_SCALE = {"int8": 2**7, "uint8": 2**7, "int16": 2**15, "int32": 2**31}


class AudioClip(Asset):
    """Samples that any number of sounds can play at once. `Audio.load` reads one from a file.

    Args:
        samples: (frames,) or (frames, channels), which is copied. Floats run from -1 to 1, and
            int8, uint8, int16 and int32 over their whole range.
        rate: Frames per second.
    """

    __slots__ = ("_channels", "_content", "_frames", "_ogg_order", "_path", "_peak", "_rate")

    def __init__(self, samples: ArrayLike, rate: int) -> None:
        self._rate = check.integer(rate, "A clip's rate", least=1, most=MAX_RATE)
        self._path: str | None = None
        self._ogg_order = False
        self._hold(_as_floats(samples))

    def _hold(self, samples: Floats) -> None:
        self._content: Floats | Encoded = samples
        self._frames: int = samples.shape[0]
        self._channels: int = samples.shape[1]
        self._peak = float(max(samples.max(), -samples.min()))

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *, stream: bool | None = None) -> Self:
        """Read a file whose format is told by its content. Unless `stream` says, it is streamed if over 10 seconds."""
        stream = check.optional(check.flag)(stream, "stream")
        clip = cls.__new__(cls)
        with quiet(), closing(FileReader(encoded := Encoded.of(file))) as reader:
            if reader.frames > _UNKNOWN_LENGTH:
                raise reader.unreadable("its length is not recorded, so it may be cut short")
            if reader.rate > MAX_RATE:
                raise reader.unreadable(f"its rate is {reader.rate:,} Hz, and the limit is {MAX_RATE:,}")
            clip._path, clip._rate, clip._ogg_order = file.path, reader.rate, reader.format == "OGG"
            if reader.frames > LONG * reader.rate if stream is None else stream:
                _check_ends(reader)
                clip._content, clip._frames, clip._channels, clip._peak = encoded, reader.frames, reader.channels, 1.0
            else:
                clip._hold(_read_whole(reader, file.path))
        return clip

    def __repr__(self) -> str:
        name = "" if self._path is None else f" {self._path!r}"
        return f"<AudioClip{name}: {self.length_seconds:.3f} s, {self._rate} Hz, {self._channels} ch>"

    @property
    def path(self) -> str | None:
        """The asset path that it was loaded from, or None if it was made from an array."""
        return self._path

    @property
    def rate(self) -> int:
        """Frames per second."""
        return self._rate

    @property
    def channels(self) -> int:
        """Samples per frame."""
        return self._channels

    @property
    def frames(self) -> int:
        """Its length in frames."""
        return self._frames

    @property
    def length_seconds(self) -> float:
        """Its length in seconds."""
        return self._frames / self._rate

    @property
    def streamed(self) -> bool:
        """Whether it is decoded as it plays."""
        return isinstance(self._content, Encoded)

    @property
    def samples(self) -> Floats:
        """Frozen float32 (frames, channels). A streamed clip decodes its whole file each time."""
        if not isinstance(self._content, Encoded):
            return freeze(self._content)
        with quiet(), closing(FileReader(self._content)) as reader:
            return freeze(_read_whole(reader, self._content.name))

    def _open(self) -> FileReader | ArrayReader:
        return FileReader(self._content) if isinstance(self._content, Encoded) else ArrayReader(self._content)


ClipLike: TypeAlias = AudioClip | AssetFile | str | os.PathLike[str]


def check_clip(value: object, what: str) -> ClipLike:
    """A clip, or what may name one."""
    if isinstance(value, AudioClip | AssetFile | str | os.PathLike):
        return value
    raise ArgumentError(
        f"{what} must be an AudioClip or a file's path, not a {type(value).__name__}. "
        "To play an array, wrap it: AudioClip(samples, rate)."
    )


def _as_floats(given: ArrayLike) -> Floats:
    what = "A clip's samples"
    if isinstance(given, str | os.PathLike):
        raise ArgumentError(f"AudioClip() takes samples, not a path. Use app[Audio].load({str(given)!r}).")
    try:
        source = np.asarray(given)
    except ValueError:
        raise ArgumentError(f"{what} must have the same number of channels in every frame.") from None
    if source.ndim not in (1, 2) or not source.size:
        raise ArgumentError(f"{what} must be (frames,) or (frames, channels) and not empty, but are {source.shape}.")
    source = source.reshape(len(source), -1)
    if source.shape[1] > MAX_ARRAY_CHANNELS:
        raise ArgumentError(
            f"{what} have the shape {source.shape}, and a clip takes at most {MAX_ARRAY_CHANNELS} channels. "
            "If they are (channels, frames), give samples.T."
        )
    if source.dtype.kind != "f" and source.dtype.name not in _FULL_SCALE:
        raise ArgumentError(f"{what} are {source.dtype}. Give floats from -1 to 1, or one of {', '.join(_FULL_SCALE)}.")
    samples: Floats = check.array(source, "A clip", (None, None))
    if source.dtype.kind != "f":
        samples /= _FULL_SCALE[source.dtype.name]
        samples -= source.dtype.kind == "u"
    return samples


def _read_whole(reader: FileReader, name: str) -> Floats:
    if reader.frames * reader.channels > MAX_SAMPLES:
        raise AssetError(
            f"{name!r} has {reader.frames * reader.channels:,} samples, and at most {MAX_SAMPLES:,} are held in "
            "memory. Play it with stream=True, or split it."
        )
    samples = reader.read(reader.frames)
    if not len(samples):
        raise reader.unreadable("it holds no samples")
    return samples


def _check_ends(reader: FileReader) -> None:
    """Decode a little at each end, so that most damage shows at loading and not in the middle of a game."""
    if not len(reader.read(1)):
        raise reader.unreadable("it holds no samples")
    reader.seek(reader.frames - 1)
    reader.read(1)
