"""Tracks every sound's playback time, and keeps the device in step with it.

The table is authoritative, and the device only follows it. So a sound with no voice, an app with no device and a server
that never mixes all behave as if they were audible, and a device can be replaced at any moment.
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ancon import App, Floats, StateError, check
from ancon_audio._clips.clip import AudioClip
from ancon_audio._mixing.acoustics import Attenuation
from ancon_audio._mixing.buses import Buses
from ancon_audio._mixing.sound import Sound, check_pan, check_pitch, check_priority, check_seconds, check_volume
from ancon_audio._mixing.space import Spatializer
from ancon_audio._mixing.table import ENVELOPE, MAX_PITCH, MAX_VOLUME, VOLUME, SoundTable
from ancon_audio._mixing.voices import Voices
from ancon_audio._mixing.zones import Zones
from ancon_audio._openal.library import NoDeviceError
from ancon_audio._settings import AudioSettings

_log = logging.getLogger("ancon.audio")
MIX_RATE = 48000
_BLOCK = 240  # Frames that `mix` renders between steps of a fade: 5 ms.
# Seconds. A longer frame advances fades only this much, since catching up would be heard as a jump.
_LONGEST_FADE_STEP = 0.1
_RETRY = 2.0  # Seconds between attempts to open an output device that failed.
_SHORTEST_RUN = 0.05  # Seconds. A device that is lost before it has played this long counts as a failure.
_MAX_FAILURES = 5  # After this many such failures in a row, the device is treated as one that will not open.


class Mixer:
    def __init__(self, app: App) -> None:
        self.app = app
        self.settings = app.settings(AudioSettings)
        self.table = SoundTable()
        self.buses = Buses(self.table.touch)
        self.space = Spatializer(app.world.table, self.table)
        self.zones = Zones(app.world.table, self.buses)
        self.starting: dict[int, Callable[[], object]] = {}  # What to call at the frame's end, by its owner's id.
        self._voices: Voices | None = None
        self._next_try = 0.0  # When a device may next be asked for, by `time.monotonic`.
        self._warned = False  # Whether the current lack of a device has been logged.
        self._played = 0.0  # Seconds played on the current device.
        self._failures = 0
        self._closed = False
        self._unsent = False  # The table has been resolved since the voices were last updated.
        self._mixed = 0.0  # Seconds that `mix` has rendered since the last frame.

    def start(
        self,
        clip: AudioClip,
        *,
        volume: float,
        pitch: float,
        pan: float,
        loop: bool,
        start: float,
        fade: float,
        bus: str,
        priority: int,
        reach: Attenuation,
    ) -> Sound:
        """Check the arguments, and then add a sound."""
        self._require_open()
        volume, start, fade = check_volume(volume), check_seconds(start, "start"), check_seconds(fade, "fade")
        fields: dict[str, Any] = {
            "pitch": check_pitch(pitch),
            "pan": check_pan(pan),
            "loop": check.flag(loop, "loop"),
            "bus": self.buses.find(bus)._index,
            "priority": check_priority(priority),
            "reach": reach,
            "duration": clip.length_seconds,
            "peak": clip._peak,
            "favoured": True,
        }
        sound = Sound(self, clip)
        record = sound._record
        for name, value in fields.items():
            record[name] = value
        record["level"] = volume, not fade
        if fade:
            self.table.ramp(record, ENVELOPE, 1, fade)
        if start:
            sound.seek(start)
        return sound

    # The frame

    def begin_frame(self, _dt: float) -> None:
        """With no device to keep time, advance the sounds by the part of the frame that `mix` has not rendered."""
        owed, self._mixed = self.app.time.unscaled_delta - self._mixed, 0.0
        if self._speakers() is not None or owed <= 0:
            return
        if self._voices is not None:
            if owed < 1 / MIX_RATE:  # The remainder is only `mix` rounding to whole frames.
                return
            self._voices.cut()
            self._unsent = True
        if self.table.sounds:
            if self.table.stale:
                self.space.locate()
                self._resolve()
            self.table.advance(owed, owed)

    def end_frame(self, _dt: float) -> None:
        """Read the frame's final poses, and send what changed to the speakers."""
        speakers = self._speakers()
        if speakers is not None and speakers.device.outdated():
            self._lose_speakers()
        self._start_pending()
        if self.table.sounds:
            self.prepare()
        if (speakers := self._speakers()) is not None:
            seconds = speakers.device.tick()
            self._played += seconds
            self.table.advance(seconds, min(seconds, _LONGEST_FADE_STEP))
        self.space.locate()
        self.space.measure(self.app.time.unscaled_delta)
        self._resolve()
        if speakers is not None:
            self._send(speakers)
        self.app.stats["audio.sounds"] = len(self.table.sounds)
        self.app.stats["audio.voices"] = 0 if self._voices is None else len(self._voices)

    def mix(self, frames: int) -> Floats:
        """Render the next `frames` through the loopback device, or silence if there is none."""
        self._require_open()
        self._connect()
        self._start_pending()
        self.space.locate()
        samples = np.zeros((frames, 2), np.float32)
        for at in range(0, frames, _BLOCK):
            block = samples[at : at + _BLOCK]
            self._resolve()
            if self._voices is not None:
                self._send(self._voices)
                self._voices.device.render(block)
            self.table.advance(len(block) / MIX_RATE, len(block) / MIX_RATE)
        self._mixed += frames / MIX_RATE
        return samples

    def _start_pending(self) -> None:
        for key in list(self.starting):  # One that raises leaves the rest for the next frame.
            self.starting.pop(key)()
        self.space.warn_of_extra_listeners()
        self.zones.update(self.space.listener)

    def _resolve(self) -> None:
        """Compute each sound's gain, speed and direction at the listener, if anything has changed."""
        if self.table.stale:
            records = self.table.records
            bus, level, gain, speed = records["bus"], records["level"], records["gain"], records["speed"]
            gain[:] = level[:, VOLUME] * level[:, ENVELOPE] * self.buses.gains[bus]
            speed[:] = records["pitch"] * ~(records["paused"] | self.buses.paused[bus])
            self.space.apply()
            np.minimum(gain, MAX_VOLUME, out=gain)
            np.minimum(speed, MAX_PITCH, out=speed)
            self.table.stale, self._unsent = False, True

    def _send(self, voices: Voices) -> None:
        if self._unsent:
            self._unsent = False
            self.space.warn_of_no_listener()
            voices.update()

    # The device

    def prepare(self) -> None:
        """Open the speakers, unless that has just failed. A headless app opens nothing until it mixes."""
        if not self.app.headless and not self._closed and self._voices is None:
            with suppress(StateError):  # A thread that loads clips leaves the device to the frame.
                self.app.refuse_if_other_thread()
                self._connect()

    def configure(self, settings: AudioSettings) -> None:
        """Change the settings. The next frame or `mix` opens a device that has them."""
        self.app.refuse_if_other_thread()
        if settings != self.settings or self._voices is None:
            self.settings, self._warned = settings, False
            self._disconnect()

    def close(self) -> None:
        self._closed = True
        for sound in self.table.sounds[::-1]:
            sound.stop()
        self._disconnect()

    def _speakers(self) -> Voices | None:
        """The voices, if they are on a real device, which then keeps the time."""
        return None if self.app.headless else self._voices

    def _connect(self) -> None:
        if self._voices is not None or time.monotonic() < self._next_try:
            return
        self._next_try = math.inf  # Retrying cannot supply a missing library or loopback extension.
        try:
            from ancon_audio._openal.device import Loopback, Speakers

            if self.app.headless:
                device: Loopback | Speakers = Loopback(self.settings, MIX_RATE)
            else:
                try:
                    device = Speakers(self.settings)
                finally:
                    self._next_try = time.monotonic() + _RETRY
        except NoDeviceError as error:
            if not self._warned:
                self._warned = True
                _log.warning("The game runs without sound. %s", error)
        else:
            device.close_with(self)
            self._voices = Voices(device, self.table, self.buses, self.settings.voices)
            self._unsent, self._warned = True, False

    def _lose_speakers(self) -> None:
        """Handle a lost device. Reopening it every frame would slow the game, and its stopped clock would freeze every
        sound.
        """
        self._failures = self._failures + 1 if self._played < _SHORTEST_RUN else 0
        self._disconnect()
        if self._failures >= _MAX_FAILURES:
            self._next_try = time.monotonic() + _RETRY
        if self._failures == _MAX_FAILURES:
            _log.warning("The game runs without sound. The device fails each time that it opens. Connect another.")

    def _disconnect(self) -> None:
        voices, self._voices, self._next_try, self._played = self._voices, None, 0.0, 0.0
        if voices is not None:
            voices.device.close()

    def _require_open(self) -> None:
        self.app.refuse_if_other_thread()
        if self._closed:
            raise StateError("This app is closed, so it can make no sound. Make a new App.")
