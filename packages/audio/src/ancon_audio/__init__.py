"""2D and spatial sound for Ancon."""

from ancon_audio._audio import Audio
from ancon_audio._clips.clip import AudioClip
from ancon_audio._listener import AudioListener
from ancon_audio._mixing.buses import Bus
from ancon_audio._mixing.sound import Sound
from ancon_audio._reverb import Reverb
from ancon_audio._settings import AudioSettings
from ancon_audio._source import AudioSource
from ancon_audio._zone import ReverbZone

__all__ = [
    "Audio",
    "AudioClip",
    "AudioListener",
    "AudioSettings",
    "AudioSource",
    "Bus",
    "Reverb",
    "ReverbZone",
    "Sound",
]
