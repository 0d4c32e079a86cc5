"""The OpenAL sources that play one sound."""

import math
from abc import ABC, abstractmethod

from ancon_audio._clips.clip import AudioClip
from ancon_audio._mixing.buses import DRY, Route
from ancon_audio._mixing.table import MAX_VOLUME
from ancon_audio._openal import api
from ancon_audio._openal.api import al
from ancon_audio._openal.buffers import BufferCache
from ancon_audio._openal.effects import EfxEffects


class Voice(ABC):
    """Its device's context must be current for every call."""

    def __init__(self, clip: AudioClip, spatial: bool) -> None:
        self._clip = clip
        self._spatial = spatial
        self._sources = api.generate(al.alGenSources, 1 if spatial else 2)
        self._loop = False
        self.route = DRY
        self._volume = (1.0, 0.0)
        self._speed = 1.0
        self._direction = [0.0, 0.0, 0.0]
        remixes = al.alIsExtensionPresent(b"AL_SOFT_direct_channels_remix")  # For a device with one speaker.
        for source in self._sources:
            al.alSourcef(source, al.AL_MAX_GAIN, MAX_VOLUME)
            al.alSourcei(source, api.AL_SOURCE_RESAMPLER_SOFT, api.CUBIC_RESAMPLER)
            if not spatial:
                al.alSourcei(source, api.AL_DIRECT_CHANNELS_SOFT, api.AL_REMIX_UNMATCHED_SOFT if remixes else 1)

    def set(self, gain: float, pan: float, speed: float, direction: list[float]) -> None:
        """Send whatever differs from the last time."""
        if (gain, pan) != self._volume:
            self._volume = (gain, pan)
            if self._spatial:
                al.alSourcef(self._sources[0], al.AL_GAIN, gain)
            else:  # The near side stays as it is, and the far side fades.
                for source, away in zip(self._sources, (max(pan, 0), max(-pan, 0)), strict=True):
                    al.alSourcef(source, al.AL_GAIN, gain * math.cos(away * math.pi / 2))
        if speed != self._speed:
            self._speed = speed
            for source in self._sources:
                al.alSourcef(source, al.AL_PITCH, speed)
        if self._spatial and direction != self._direction:
            self._direction = direction
            al.alSource3f(self._sources[0], al.AL_POSITION, *direction)

    def connect(self, effects: EfxEffects, route: Route) -> None:
        self.route = route
        effects.connect(self._sources, route)

    def mute(self) -> None:
        self.set(0, 0, self._speed, self._direction)

    @abstractmethod
    def start(self, seconds: float, loop: bool) -> None:
        """Begin to play, `seconds` into the clip."""

    @abstractmethod
    def set_loop(self, seconds: float, loop: bool) -> bool:
        """Loop or not, from `seconds` into the clip on. Returns False if that takes a new voice."""

    def close(self) -> None:
        al.alDeleteSources(*api.names(self._sources))

    def _play(self) -> None:
        al.alSourcePlayv(*api.names(self._sources))  # In one call, so that the two sides start on the same sample.

    def _frame_at(self, seconds: float) -> int:
        return min(round(seconds * self._clip.rate), self._clip.frames - 1)


class StaticVoice(Voice):
    """Plays a clip that is wholly in an OpenAL buffer."""

    def __init__(self, clip: AudioClip, spatial: bool, cache: BufferCache) -> None:
        super().__init__(clip, spatial)
        self._cache = cache
        for source, buffer in zip(self._sources, cache.take(clip, spatial), strict=True):
            al.alSourcei(source, al.AL_BUFFER, buffer)

    def start(self, seconds: float, loop: bool) -> None:
        self.set_loop(seconds, loop)
        if frame := self._frame_at(seconds):
            for source in self._sources:
                al.alSourcei(source, al.AL_SAMPLE_OFFSET, frame)
        self._play()

    def set_loop(self, seconds: float, loop: bool) -> bool:
        if loop != self._loop:
            self._loop = loop
            for source in self._sources:
                al.alSourcei(source, al.AL_LOOPING, loop)
            return not api.stopped(self._sources[0])
        return True

    def close(self) -> None:
        super().close()
        self._cache.give_back(self._clip, self._spatial)
