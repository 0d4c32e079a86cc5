"""Sharing a few voices among any number of sounds."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Rows
from ancon_audio._mixing.buses import Buses
from ancon_audio._mixing.sound import Sound
from ancon_audio._mixing.table import SoundTable

if TYPE_CHECKING:
    from ancon_audio._openal.device import AudioDevice
    from ancon_audio._openal.voice import Voice

_INAUDIBLE = 1e-5  # -100 dB.
# Hysteresis: a waiting sound must be 2 dB louder to take a voice, so that similar sounds do not swap every frame.
_HYSTERESIS = 1.25
_COLUMNS = ("time", "loop", "bus", "gain", "pan", "speed", "direction")


class Voices:
    """Keeps the most audible sounds on a device. Python runs here per voice, and never per sound."""

    def __init__(self, device: "AudioDevice", table: SoundTable, buses: Buses, limit: int) -> None:
        self.device = device
        self._table, self._buses = table, buses
        self._limit = limit
        self._held: dict[Sound, Voice] = {}

    def __len__(self) -> int:
        return len(self._held)

    def update(self) -> None:
        """Assign and reclaim voices, and send each its sound's current parameters."""
        records, device = self._table.records, self.device
        slots = most_audible(records, self._limit)
        sounds = [self._table.sounds[slot] for slot in slots.tolist()]
        columns = (records[name][slots].tolist() for name in _COLUMNS)
        chosen = dict(zip(sounds, zip(*columns, strict=True), strict=True))
        moved = {sound for sound, flag in zip(sounds, records["moved"][slots].tolist(), strict=True) if flag}
        records["moved"] = records["favoured"] = False
        records["favoured"][slots] = True

        routes = self._buses.routes
        with device.batch():
            if self._buses.reverbs:
                device.effects().load(self._buses.reverbs)
            for sound, voice in list(self._held.items()):
                wanted = chosen.get(sound)
                if wanted is None or sound in moved or not voice.set_loop(*wanted[:2]):
                    device.release(self._held.pop(sound), ring_out=_ran_out(sound))
            for sound, (time, loop, bus, *mix) in chosen.items():
                held = self._held.get(sound)
                voice = held or device.voice(sound.clip, spatial=bool(sound._record["reach"]["spatial"]))
                voice.set(*mix)
                if voice.route != routes[bus]:
                    voice.connect(device.effects(), routes[bus])
                if held is None:
                    self._held[sound] = voice
                    voice.start(time, loop)

    def cut(self) -> None:
        """Drop every voice at once. The next `update` starts them again from their sounds' current times."""
        self._held.clear()
        self.device.cut()


def most_audible(records: AnyArray, limit: int) -> Rows:
    """The slots of at most `limit` sounds: by priority, then by loudness, and then the newest."""
    loudness = records["gain"] * records["peak"]
    slots = np.flatnonzero((loudness > _INAUDIBLE) & (records["speed"] > 0))
    if len(slots) <= limit:
        return slots
    loudness[records["favoured"]] *= _HYSTERESIS
    return slots[np.lexsort((records["serial"][slots], loudness[slots], records["priority"][slots]))[-limit:]]


def _ran_out(sound: Sound) -> bool:
    """Whether it finished by reaching its end, of which the device may have a little left to play."""
    last = sound._final_record
    return last is not None and bool(last["time"] >= last["duration"] and not last["moved"])
