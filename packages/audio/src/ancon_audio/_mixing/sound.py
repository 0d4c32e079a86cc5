"""The handle of one playing sound."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ancon import check
from ancon_audio._clips.clip import AudioClip
from ancon_audio._mixing.table import ENVELOPE, MAX_PITCH, MAX_VOLUME, VOLUME

if TYPE_CHECKING:
    from ancon_audio._mixing.mixer import Mixer


def check_volume(value: object, what: str = "volume") -> float:
    return check.number(value, what, least=0, most=MAX_VOLUME)


def check_pitch(value: object, what: str = "pitch") -> float:
    return check.number(value, what, above=0, most=MAX_PITCH)


def check_pan(value: object, what: str = "pan") -> float:
    return check.number(value, what, least=-1, most=1)


def check_priority(value: object, what: str = "priority") -> int:
    return check.integer(value, what, least=-1000, most=1000)


def check_seconds(value: object, what: str) -> float:
    return check.number(value, f"{what}, in seconds,", least=0)


class Sound:
    """One playing of a clip, as `Audio.play` and `AudioSource.play` return it.

    It plays on whether or not the handle is kept. Once it has finished, the handle can still be
    read, and nothing done to it is heard.
    """

    __slots__ = ("_clip", "_final_record", "_mixer", "_slot")

    def __init__(self, mixer: "Mixer", clip: AudioClip) -> None:
        self._mixer, self._clip = mixer, clip
        self._final_record: np.void | None = None  # Its last record, once it has left the table.
        self._slot = mixer.table.add(self)

    def __repr__(self) -> str:
        state = "finished" if self._final_record is not None else "paused" if self.paused else "playing"
        return f"<Sound of {self._clip!r}, {state}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def _record(self) -> np.void:
        return self._mixer.table.records[self._slot] if self._final_record is None else self._final_record

    def _set(self, field: str, value: Any) -> None:
        self._record[field] = value
        self._mixer.table.touch()

    @property
    def clip(self) -> AudioClip:
        """What it plays."""
        return self._clip

    @property
    def finished(self) -> bool:
        """Whether it has reached its end, or was stopped and has faded out."""
        self._mixer.app.refuse_if_deterministic("how far a sound has played")
        return self._final_record is not None

    @property
    def playing(self) -> bool:
        """Whether it is neither finished nor paused. It need not be audible."""
        return not (self.finished or self.paused)

    @property
    def paused(self) -> bool:
        """Whether it is paused itself. Its bus can be paused separately."""
        return bool(self._record["paused"])

    @paused.setter
    def paused(self, value: bool) -> None:
        self._set("paused", check.flag(value, "paused"))

    @property
    def time(self) -> float:
        """Seconds into the clip."""
        self._mixer.app.refuse_if_deterministic("how far a sound has played")
        return float(self._record["time"])

    @property
    def volume(self) -> float:
        """Multiplies the samples: 0 to 16. Setting it ends a `fade`."""
        return float(self._record["level"][VOLUME])

    @volume.setter
    def volume(self, value: float) -> None:
        self.fade(value, 0)

    @property
    def pitch(self) -> float:
        """Its speed, above 0 and up to 8. At 2 it is an octave up, and half as long."""
        return float(self._record["pitch"])

    @pitch.setter
    def pitch(self, value: float) -> None:
        self._set("pitch", check_pitch(value))

    @property
    def pan(self) -> float:
        """From -1, left only, to 1, right only. A spatial sound ignores it."""
        return float(self._record["pan"])

    @pan.setter
    def pan(self, value: float) -> None:
        self._set("pan", check_pan(value))

    @property
    def loop(self) -> bool:
        """Whether it starts again at its end. Turn it off to let the present pass be the last."""
        return bool(self._record["loop"])

    @loop.setter
    def loop(self, value: bool) -> None:
        self._set("loop", check.flag(value, "loop"))

    def seek(self, seconds: float) -> None:
        """Jump to `seconds` into the clip. Past the end, a loop wraps round and any other sound finishes."""
        seconds, duration = check_seconds(seconds, "The time to seek"), self._clip.length_seconds
        if self._final_record is None:
            record = self._record
            record["time"] = seconds % duration if record["loop"] else min(seconds, duration)
            record["speed"] = 0  # Its clock waits until its voice has jumped too.
            self._set("moved", True)
            if seconds >= duration and not record["loop"]:
                self.stop()

    def fade(self, volume: float, seconds: float) -> None:
        """Fade to `volume` over `seconds`. To end the sound as well, use `stop(fade=seconds)`."""
        self._mixer.table.ramp(self._record, VOLUME, check_volume(volume), check_seconds(seconds, "A fade's length"))

    def stop(self, *, fade: float = 0.0) -> None:
        """End it, after fading out for `fade` seconds. A fade out that would end sooner is left to do so."""
        fade = check_seconds(fade, "fade")
        if self._final_record is not None:
            return
        self._mixer.app.refuse_if_other_thread()
        record, table = self._record, self._mixer.table
        if not fade:
            table.remove(self)
        elif not record["stopping"] or fade < record["ramp_left"][ENVELOPE]:
            record["stopping"] = True
            table.ramp(record, ENVELOPE, 0, fade)
