"""Low-pass filters and reverbs, through OpenAL's EFX extension."""

import math

from ancon_audio._mixing.buses import Route
from ancon_audio._openal import api
from ancon_audio._reverb import Reverb

_FILTER_TYPE = _EFFECT_TYPE = 0x8001
_LOWPASS, _LOWPASS_GAINHF = 1, 2
_REVERB, _SLOT_EFFECT = 1, 1
_GAIN, _GAINHF, _DECAY_TIME, _DECAY_HFRATIO, _REFLECTIONS_GAIN, _REFLECTIONS_DELAY = 3, 4, 5, 6, 7, 8
_SHELF_HERTZ = 5000  # Fixed in OpenAL Soft.
_REFLECTIONS = 0.3


class EfxEffects:
    """Its device's context must be current for every call. OpenAL copies a filter or an effect where it is used."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        (self._filter,), (self._effect,) = api.generate(api.gen_filters, 1), api.generate(api.gen_effects, 1)
        api.filter_int(self._filter, _FILTER_TYPE, _LOWPASS)
        api.effect_int(self._effect, _EFFECT_TYPE, _REVERB)
        self._slots: dict[int, int] = {}  # By bus. One that is no longer fed rings out.
        self._loaded: dict[int, Reverb] = {}

    def load(self, reverbs: dict[int, Reverb]) -> None:
        for bus, reverb in reverbs.items():
            if bus not in self._slots:
                (self._slots[bus],) = api.generate(api.gen_slots, 1)
            if reverb != self._loaded.get(bus):
                self._loaded[bus] = reverb
                for parameter, value in (
                    (_GAIN, reverb.level),
                    (_GAINHF, 1 - reverb.damping / 2),
                    (_DECAY_TIME, reverb.decay),
                    (_DECAY_HFRATIO, max(1 - reverb.damping, 0.1)),
                    (_REFLECTIONS_GAIN, _REFLECTIONS),
                    (_REFLECTIONS_DELAY, reverb.pre_delay),
                ):
                    api.effect_float(self._effect, parameter, value)
                api.slot_int(self._slots[bus], _SLOT_EFFECT, self._effect)

    def connect(self, sources: list[int], route: Route) -> None:
        low_pass = 0
        if route.cutoff is not None:
            low_pass = self._filter
            api.filter_float(low_pass, _LOWPASS_GAINHF, _shelf_gain(route.cutoff, self._rate))
        slot = 0 if route.reverb_bus is None else self._slots[route.reverb_bus]
        for source in sources:
            api.al.alSourcei(source, api.AL_DIRECT_FILTER, low_pass)
            api.al.alSource3i(source, api.AL_AUXILIARY_SEND_FILTER, slot, 0, low_pass)

    def close(self) -> None:
        """Delete the effects. Call it after the sources are deleted."""
        api.delete_slots(*api.names(list(self._slots.values())))
        api.delete_effects(*api.names([self._effect]))
        api.delete_filters(*api.names([self._filter]))


def _shelf_gain(cutoff: float, rate: int) -> float:
    """OpenAL's low-pass is a second-order shelf at a fixed frequency, which has no cutoff to set.

    With a gain g there, it passes the power g²(g²w⁴ + 1) / (w⁴ + g²) at w times that frequency. This g makes it half.
    """
    shelf, wanted = (math.tan(math.pi * min(hertz / rate, 0.49)) for hertz in (_SHELF_HERTZ, cutoff))
    fourth = (wanted / shelf) ** 4
    return math.sqrt(2 * fourth / (math.sqrt(1 + 8 * fourth**2) + 1))
