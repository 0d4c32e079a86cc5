"""An OpenAL device with its context: real speakers, or a loopback into an array."""

import atexit
import ctypes
import logging
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ancon import Floats
from ancon_audio._clips.clip import LONG, AudioClip
from ancon_audio._openal import api
from ancon_audio._openal.api import al, alc
from ancon_audio._openal.buffers import BufferCache
from ancon_audio._openal.effects import EfxEffects
from ancon_audio._openal.library import NoDeviceError
from ancon_audio._openal.stream import StreamVoice
from ancon_audio._openal.voice import StaticVoice, Voice
from ancon_audio._settings import AudioSettings
from ancon_audio._stderr import quiet

_log = logging.getLogger("ancon.audio")
_LINGER = 0.2  # Seconds that a released voice lives on, to fade or ring out. Longer than any device's period.
_FEED_INTERVAL = 0.1  # Seconds.
_POLL_INTERVAL = 1.0  # Seconds between polls of the device list.
_listing = threading.Lock()  # OpenAL keeps one list for the process, and replaces it at each request.


class AudioDevice:
    """Its context is current only within a call, and only on that thread, so apps never disturb each other."""

    _ahead: float  # Seconds that streams keep queued.

    def __init__(self, handle: int | None, settings: AudioSettings, attributes: dict[int, int]) -> None:
        attributes = {
            **attributes,
            api.ALC_HRTF_SOFT: settings.hrtf,
            # Two for each voice, and as many again for released voices that are fading out.
            alc.ALC_MONO_SOURCES: 4 * settings.voices,
        }
        flat = [number for pair in attributes.items() for number in pair]
        with quiet():
            context = handle and api.create_context(handle, (ctypes.c_int * (len(flat) + 1))(*flat))
            if handle and not context:
                api.close_device(handle)
        if not handle or not context:
            raise NoDeviceError("OpenAL found no sound device that it could open. Connect one, or start its driver.")
        self._handle, self._context = handle, context
        self._most_lingering = settings.voices
        self._voices: set[Voice] = set()
        self._streams: tuple[StreamVoice, ...] = ()  # Replaced whole, since another thread may be going through it.
        self._lingering: dict[Voice, float] = {}  # With the time at which each is deleted, soonest first.
        self._cache = BufferCache()
        self._effects: EfxEffects | None = None
        self._time = self._clock()
        atexit.register(self.close)  # Otherwise OpenAL complains, at exit, of an app that was never closed.
        self._finalizer: weakref.finalize[[], object] | None = None
        with self._current():
            al.alDistanceModel(al.AL_NONE)  # Distance, cones and Doppler are in the gain and the pitch already.
        if settings.hrtf and not api.device_int(handle, api.ALC_HRTF_SOFT):
            _log.warning("HRTF is off, because the sound device is not stereo or OpenAL has no HRTF data for it.")

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Create, change and release voices inside this block. The changes take effect on the same sample."""
        with self._current():
            api.defer_updates()
            try:
                yield
            finally:
                api.process_updates()

    def effects(self) -> EfxEffects:
        """The device's effects. Use them only inside a batch."""
        self._effects = self._effects or EfxEffects(api.device_int(self._handle, alc.ALC_FREQUENCY))
        return self._effects

    def voice(self, clip: AudioClip, *, spatial: bool) -> Voice:
        voice: Voice
        if clip.streamed or clip.length_seconds > LONG:
            voice = StreamVoice(clip, spatial, self._ahead)
            self._streams += (voice,)
        else:
            voice = StaticVoice(clip, spatial, self._cache)
        self._voices.add(voice)
        return voice

    def release(self, voice: Voice, *, ring_out: bool) -> None:
        """Release `voice`. Stopping it would click, so it is muted, which OpenAL smooths, and deleted later."""
        if not ring_out:
            voice.mute()
        self._lingering[voice] = self._time + _LINGER
        if len(self._lingering) > self._most_lingering:
            self._discard(next(iter(self._lingering)))

    def tick(self) -> float:
        """Clear away released voices, and return the seconds that the device has played since the last call."""
        last, self._time = self._time, self._clock()
        if self._lingering or self._cache.has_orphans:
            with self._current():
                for voice in [voice for voice, due in self._lingering.items() if due <= self._time]:
                    self._discard(voice)
                self._cache.delete_orphans()
        return max(self._time - last, 0.0)

    def connected(self) -> bool:
        return bool(api.device_int(self._handle, api.ALC_CONNECTED))

    def outdated(self) -> bool:
        """Whether it was unplugged, or opening again would give another device."""
        return not self.connected()

    def render(self, block: Floats) -> None:
        """Fill a contiguous (frames, 2) with what comes next. Only for a loopback."""
        self._feed()
        api.render_samples(self._handle, block.ctypes.data, len(block))
        self.tick()

    def cut(self) -> None:
        """Discard every voice."""
        if self._voices:
            with self._current():
                for voice in list(self._voices):
                    self._discard(voice)

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._finalizer is not None:
            self._finalizer.detach()
        self.cut()
        with self._current():
            self._cache.clear()
            if self._effects is not None:
                self._effects.close()
        api.destroy_context(self._context)
        api.close_device(self._handle)

    def close_with(self, owner: object) -> None:
        """Close when `owner` is collected, if that comes first."""
        self._finalizer = weakref.finalize(owner, self._close_on_a_thread)
        self._finalizer.atexit = False

    def _close_on_a_thread(self) -> None:
        """Close on another thread: the collector may have interrupted the feeder, or a call on another device."""
        with suppress(RuntimeError):  # Python is ending, so `atexit` closes it.
            threading.Thread(target=self.close, name="ancon.audio.close", daemon=False).start()

    @contextmanager
    def _current(self) -> Iterator[None]:
        api.set_thread_context(self._context)
        try:
            yield
        finally:
            api.set_thread_context(None)  # A thread that held on to it would keep the device open.

    def _clock(self) -> float:
        return api.device_int(self._handle, api.ALC_DEVICE_CLOCK_SOFT) / 1e9

    def _feed(self) -> None:
        """Top the streams up, a piece each in turn so that none starves while another fills."""
        if hungry := list(self._streams):
            with self._current():
                while hungry and self._takes_more():
                    hungry = [stream for stream in hungry if stream.feed()]

    def _takes_more(self) -> bool:
        """Whether to queue more. An unplugged device counts each piece as played at once, so a looping stream would
        never fill.
        """
        return self.connected()

    def _discard(self, voice: Voice) -> None:
        self._voices.remove(voice)
        self._lingering.pop(voice, None)
        self._streams = tuple(stream for stream in self._streams if stream is not voice)
        voice.close()


class Loopback(AudioDevice):
    """Plays only when it is asked to `render`, and with no limiter, so that its samples are exact."""

    _ahead = 0.1

    def __init__(self, settings: AudioSettings, rate: int) -> None:
        with quiet():
            handle = api.open_loopback(None)
        attributes = {
            alc.ALC_FREQUENCY: rate,
            api.ALC_FORMAT_CHANNELS_SOFT: api.ALC_STEREO_SOFT,
            api.ALC_FORMAT_TYPE_SOFT: api.ALC_FLOAT_SOFT,
            api.ALC_OUTPUT_LIMITER_SOFT: False,
        }
        super().__init__(handle, settings, attributes)


class Speakers(AudioDevice):
    """Plays in real time. A thread feeds its streams, so they go on through a frame of any length."""

    _ahead = 4.0  # For when native code keeps the GIL, and that thread cannot run.
    # Sound servers on Linux move a game's sound themselves. On Windows it stays on the device that was opened.
    _follows = sys.platform == "win32"

    def __init__(self, settings: AudioSettings) -> None:
        names = device_names() if settings.device or self._follows else []
        wanted = self._wanted = settings.device
        self._chosen, self._superseded = self._choice(names), False
        with quiet():
            named = api.open_device(wanted.encode()) if wanted and wanted in names else None
            handle = named or api.open_device(None)
        super().__init__(handle, settings, {api.ALC_OUTPUT_LIMITER_SOFT: True})
        if settings.device and not named:
            _log.warning("The sound device %r cannot be opened, so the system's default is used.", settings.device)
        self._closing = threading.Event()
        jobs = (self._keep_feeding, self._poll_devices) if self._follows else (self._keep_feeding,)
        self._threads = [threading.Thread(target=job, name="ancon.audio", daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def outdated(self) -> bool:
        return self._superseded or super().outdated()

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()
        super().close()

    def _takes_more(self) -> bool:
        return super()._takes_more() and not self._closing.is_set()

    def _keep_feeding(self) -> None:
        while not self._closing.wait(_FEED_INTERVAL):
            self._feed()

    def _poll_devices(self) -> None:
        """Poll for device changes. OpenAL Soft has no notification before 1.24,
        and listing takes too long for a frame.
        """
        while not (self._superseded or self._closing.wait(_POLL_INTERVAL)):
            self._superseded = self._choice(_list_devices()) != self._chosen

    def _choice(self, names: list[str]) -> str | None:
        """The device that the game asked for or else the default, which is listed first."""
        return self._wanted if self._wanted in names else next(iter(names), None)


def device_names() -> list[str]:
    with quiet():
        return _list_devices()


def _list_devices() -> list[str]:
    names = []
    with _listing:
        address = api.get_device_string(None, api.ALC_ALL_DEVICES_SPECIFIER)
        while address and (name := ctypes.string_at(address)):  # One after another, up to an empty one.
            names.append(name.decode(errors="replace"))
            address += len(name) + 1
    return names
