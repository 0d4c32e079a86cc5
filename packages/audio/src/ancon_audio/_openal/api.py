"""OpenAL's functions, with the extensions that pyopenal lacks. Importing this may raise `NoDeviceError`."""

from ctypes import POINTER, c_char_p, c_float, c_int, c_int64, c_uint, c_uint8, c_void_p
from functools import cache
from typing import Any

from ancon_audio._openal.library import INSTALL, NoDeviceError, load

al, alc, _library = load()

AL_FORMAT_MONO_FLOAT32, AL_FORMAT_STEREO_FLOAT32 = 0x10010, 0x10011
AL_DIRECT_CHANNELS_SOFT, AL_REMIX_UNMATCHED_SOFT = 0x1033, 2
AL_SOURCE_RESAMPLER_SOFT, CUBIC_RESAMPLER = 0x1212, 2
AL_DIRECT_FILTER, AL_AUXILIARY_SEND_FILTER = 0x20005, 0x20006
ALC_CONNECTED = 0x313
ALC_ALL_DEVICES_SPECIFIER = 0x1013
ALC_DEVICE_CLOCK_SOFT = 0x1600
ALC_FORMAT_CHANNELS_SOFT, ALC_STEREO_SOFT = 0x1990, 0x1501
ALC_FORMAT_TYPE_SOFT, ALC_FLOAT_SOFT = 0x1991, 0x1406
ALC_HRTF_SOFT = 0x1992
ALC_OUTPUT_LIMITER_SOFT = 0x199A


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    try:
        function = _library[name]  # Indexing makes a new function object, so pyopenal's own is left as it was.
    except AttributeError:
        raise NoDeviceError(f"This system's OpenAL lacks {name}. {INSTALL}") from None
    function.restype, function.argtypes = result, arguments
    return function


set_thread_context = _declare("alcSetThreadContext", c_uint8, c_void_p)
open_loopback = _declare("alcLoopbackOpenDeviceSOFT", c_void_p, c_char_p)
render_samples = _declare("alcRenderSamplesSOFT", None, c_void_p, c_void_p, c_int)
get_device_int64 = _declare("alcGetInteger64vSOFT", None, c_void_p, c_int, c_int, POINTER(c_int64))
defer_updates = _declare("alDeferUpdatesSOFT", None)
process_updates = _declare("alProcessUpdatesSOFT", None)

gen_filters, gen_effects, gen_slots, delete_filters, delete_effects, delete_slots = (
    _declare(f"al{verb}{kind}", None, c_int, POINTER(c_uint))
    for verb in ("Gen", "Delete")
    for kind in ("Filters", "Effects", "AuxiliaryEffectSlots")
)
filter_int, effect_int, slot_int = (
    _declare(name, None, c_uint, c_int, c_int) for name in ("alFilteri", "alEffecti", "alAuxiliaryEffectSloti")
)
filter_float, effect_float = (_declare(name, None, c_uint, c_int, c_float) for name in ("alFilterf", "alEffectf"))

# pyopenal's wrappers for these raise any earlier unread error, and cut a list of names after the first.
open_device = _declare("alcOpenDevice", c_void_p, c_char_p)
close_device = _declare("alcCloseDevice", c_uint8, c_void_p)
create_context = _declare("alcCreateContext", c_void_p, c_void_p, POINTER(c_int))
destroy_context = _declare("alcDestroyContext", None, c_void_p)
get_device_string = _declare("alcGetString", c_void_p, c_void_p, c_int)


@cache
def _array_of(count: int) -> Any:
    """ctypes holds its array types weakly, and would make each again after every collection."""
    return c_uint * count


def names(ids: list[int]) -> tuple[int, Any]:
    """The count and the C array that OpenAL takes a list of sources or buffers as."""
    return len(ids), _array_of(len(ids))(*ids)


def generate(function: Any, count: int) -> list[int]:
    """`count` new names from a function such as `alGenSources`."""
    ids = _array_of(count)()
    function(count, ids)
    return list(ids)


def source_int(source: int, parameter: int) -> int:
    value = c_int()
    al.alGetSourcei(source, parameter, value)
    return value.value


def stopped(source: int) -> bool:
    return bool(source_int(source, al.AL_SOURCE_STATE) == al.AL_STOPPED)


def device_int(device: int, parameter: int) -> int:
    value = c_int64()
    get_device_int64(device, parameter, 1, value)
    return value.value
