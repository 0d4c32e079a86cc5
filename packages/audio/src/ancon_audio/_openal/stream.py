"""Playing a long clip a piece at a time."""

import logging
import math
import threading
from collections import deque

import numpy as np

from ancon import AssetError, Floats
from ancon_audio._clips.clip import AudioClip
from ancon_audio._clips.readers import ArrayReader, FileReader
from ancon_audio._openal import api, buffers
from ancon_audio._openal.api import al
from ancon_audio._openal.voice import Voice

_log = logging.getLogger("ancon.audio")
_PIECE = 0.5  # Seconds of clip in a buffer. The first is decoded in the frame that starts the sound.
_ATTACK = 0.005  # Seconds of fade where a stream starts in the middle of a wave, which would click.


class StreamVoice(Voice):
    """Keeps `ahead` seconds queued. `feed` may be called from another thread."""

    def __init__(self, clip: AudioClip, spatial: bool, ahead: float) -> None:
        super().__init__(clip, spatial)
        self._ahead = ahead
        self._reader: FileReader | ArrayReader | None = None  # Only while there is more to read.
        self._queue: deque[list[int]] = deque()
        self._longest_queue = 1
        self._lock = threading.Lock()

    def start(self, seconds: float, loop: bool) -> None:
        with self._lock:
            self._loop, frame = loop, self._frame_at(seconds)
            try:
                self._reader = self._clip._open()
                if frame:
                    self._reader.seek(frame)
                samples = self._read(self._reader)
            except AssetError as error:
                self._give_up(error)
                return
            if frame:
                samples *= np.minimum(np.arange(len(samples)) / (_ATTACK * self._clip.rate), 1)[:, None]
            self._enqueue(samples)
            self._play()

    def set_loop(self, seconds: float, loop: bool) -> bool:
        if loop == self._loop:
            return True
        with self._lock:
            if self._clip.length_seconds - seconds <= (self._longest_queue + 1) * _PIECE:
                return False  # What follows the end may be in the queue already.
            self._loop = loop
            return True

    def feed(self) -> bool:
        """Queue one more piece, if there is room. Returns whether there was."""
        with self._lock:
            if self._reader is None:
                return False
            # The first source is the first to be given each piece, so the last is the first to run dry.
            starved = api.stopped(self._sources[-1])
            if starved:
                al.alSourceStopv(*api.names(self._sources))
            self._drop_played()
            if len(self._queue) > math.ceil(self._ahead * self._speed / _PIECE):
                return False
            try:
                self._enqueue(self._read(self._reader))
            except AssetError as error:
                self._give_up(error)
            if starved:
                self._play()
            return True

    def close(self) -> None:
        with self._lock:
            self._stop_reading()
            super().close()
            while self._queue:
                buffers.delete(self._queue.pop())

    def _read(self, reader: FileReader | ArrayReader) -> Floats:
        """The next piece, as a new array. A loop's end and start are joined inside it, sample to sample."""
        missing = math.ceil(_PIECE * self._clip.rate)
        parts = [reader.read(missing)]
        while missing := missing - len(parts[-1]):
            if self._loop:
                reader.seek(0)
                parts.append(reader.read(missing))
            if not self._loop or not len(parts[-1]):
                self._stop_reading()
                break
        return np.concatenate(parts)

    def _enqueue(self, samples: Floats) -> None:
        if len(samples):
            self._queue.append(buffers.upload(samples, self._clip, self._spatial))
            self._longest_queue = max(self._longest_queue, len(self._queue))
            for source, buffer in zip(self._sources, self._queue[-1], strict=True):
                al.alSourceQueueBuffers(source, *api.names([buffer]))

    def _drop_played(self) -> None:
        if played := min(api.source_int(source, al.AL_BUFFERS_PROCESSED) for source in self._sources):
            for source in self._sources:
                al.alSourceUnqueueBuffers(source, *api.names([0] * played))
            buffers.delete([buffer for _ in range(played) for buffer in self._queue.popleft()])

    def _give_up(self, error: AssetError) -> None:
        _log.warning("A streamed sound falls silent. %s", error)
        self._stop_reading()

    def _stop_reading(self) -> None:
        if self._reader is not None:
            self._reader.close()
            self._reader = None
