"""Every sound that is playing, as one record each in an array."""

from typing import TYPE_CHECKING, cast

import numpy as np

from ancon import AnyArray, ColumnStore, column

if TYPE_CHECKING:
    from ancon_audio._mixing.sound import Sound

MAX_VOLUME = 16.0  # 24 dB. Anything more is a mistake, such as a percentage, and would hurt.
MAX_PITCH = 8.0  # Three octaves. OpenAL Soft steps over at most 10 samples at a time.
VOLUME, ENVELOPE = 0, 1  # A sound's two ramps: the user's volume, and the fades of starting and stopping.
_ROUNDING = 1e-9  # Seconds that adding up many small steps may fall short by.

MOTION = [
    ("row", np.intp),  # The row of the entity that it follows, or 0 if it has a fixed position.
    ("position", np.float64, 3),
    ("tracked", np.bool_),  # Whether it has a `last_position` yet.
    ("last_position", np.float64, 3),
    ("last_velocity", np.float64, 3),  # As measured, jumps included.
    ("velocity", np.float64, 3),  # With teleports filtered out.
]
ATTENUATION = [  # The fields of `Attenuation`.
    ("spatial", np.bool_),
    *((name, np.float64) for name in ("min_distance", "max_distance")),
    ("rolloff", np.uint8),
    *((name, np.float64) for name in ("cone_inner", "cone_outer", "cone_volume", "doppler")),
]
RECORD = np.dtype(
    [
        # What the game asked for.
        *((name, np.float64) for name in ("time", "duration", "peak", "pitch", "pan")),
        *((name, np.bool_) for name in ("loop", "paused", "stopping")),
        *((name, np.intp) for name in ("bus", "priority", "serial")),
        *((name, np.float64, 2) for name in ("level", "ramp_from", "ramp_to", "ramp_seconds", "ramp_left")),
        ("reach", np.dtype(ATTENUATION, align=True)),
        *MOTION,
        ("forward", np.float64, 3),
        # The result at the listener.
        ("gain", np.float64),
        ("speed", np.float64),  # Seconds of clip per second: pitch with Doppler, or 0 while it waits.
        ("direction", np.float64, 3),
        # Voice allocation.
        ("favoured", np.bool_),  # It has a voice, or has yet to ask for one.
        ("moved", np.bool_),  # Its voice, if it has one, must be restarted.
    ],
    align=True,
)


class SoundTable(ColumnStore["Sound"]):
    """Dense, so that each pass is over one slice. A sound's slot changes when another ends."""

    # A single column of records, since sounds start and end by the hundred, and each extra column makes that slower.
    _storage: AnyArray = column(RECORD)

    def __init__(self) -> None:
        super().__init__()
        self.stale = False  # Something was set, so `gain`, `speed` and `direction` are out of date.
        self._started = 0
        self._ramping = False

    def on_resize(self) -> None:
        self.records: AnyArray = self._storage[: self.count]
        self.sounds = cast("list[Sound]", self.owners)  # The table has no gaps, so no entry is None.

    def touch(self) -> None:
        self.stale = True

    def add(self, sound: "Sound") -> int:
        """Give `sound` a blank record, and return its slot."""
        slot = self.add_row(sound)
        self.records = self._storage[: self.count]
        self._started += 1
        self.records[slot]["serial"] = self._started
        self.stale = True
        return slot

    def remove(self, sound: "Sound") -> None:
        """End `sound`. It keeps a copy of its record, so its handle can still be read."""
        slot = sound._slot
        # As bytes, since records copy slowly, field by field.
        sound._final_record = np.frombuffer(bytearray(self.records[slot].tobytes()), RECORD)[0]
        if (moved := self.swap_remove(slot)) is not None:
            moved._slot = slot
        self.records = self._storage[: self.count]
        self.stale = True

    def ramp(self, record: np.void, which: int, target: float, seconds: float) -> None:
        """Take one of a record's two levels to `target`."""
        record["ramp_from"][which], record["ramp_to"][which] = record["level"][which], target
        record["ramp_seconds"][which] = record["ramp_left"][which] = seconds
        if seconds:
            self._ramping = True
        else:
            record["level"][which] = target
        self.stale = True

    def advance(self, seconds: float, fade_seconds: float) -> None:
        """Let time pass, and end the sounds that run out or have faded away."""
        records = self.records
        time, duration = records["time"], records["duration"]
        time += records["speed"] * seconds
        over = time >= duration - _ROUNDING
        if over.any():
            np.mod(np.maximum(time, duration), duration, out=time, where=over)
            over &= ~records["loop"]
            time[over] = duration[over]
            self._remove_all(over)
        if self._ramping:
            self._advance_ramps(fade_seconds)

    def _advance_ramps(self, seconds: float) -> None:
        records = self.records
        left = records["ramp_left"]
        running = (records["speed"] > 0) | records["stopping"]
        at = np.nonzero((left > 0) & running[:, None])
        if len(at[0]):
            left[at] = np.where(left[at] > seconds + _ROUNDING, left[at] - seconds, 0)
            # Power follows a squared sine, so a fade in and a fade out of equal length sum to a steady loudness.
            behind = np.sin(np.pi / 2 * left[at] / records["ramp_seconds"][at]) ** 2
            start, target = records["ramp_from"][at], records["ramp_to"][at]
            records["level"][at] = np.sqrt(start**2 * behind + target**2 * (1 - behind))
            self.stale = True
        self._ramping = bool(left.any())
        self._remove_all(records["stopping"] & (left[:, ENVELOPE] == 0))

    def _remove_all(self, chosen: AnyArray) -> None:
        for slot in np.flatnonzero(chosen)[::-1].tolist():
            self.remove(self.sounds[slot])
