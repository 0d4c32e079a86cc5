"""How an app's sound is set up."""

from dataclasses import dataclass

from ancon import check

MAX_VOICES = 256  # Each costs mixing time, and Python time in any frame in which it moves.


@dataclass(frozen=True, slots=True, kw_only=True)
class AudioSettings:
    """Give one to `App(settings=[...])`."""

    voices: int = 64
    """How many sounds are heard at once, 1 to 256. The rest keep time in silence."""
    hrtf: bool = False
    """The first value of `Audio.hrtf`."""
    device: str | None = None
    """The first value of `Audio.device`."""

    def __post_init__(self) -> None:
        check.integer(self.voices, "AudioSettings.voices", least=1, most=MAX_VOICES)
        check.flag(self.hrtf, "AudioSettings.hrtf")
        check.optional(check.text)(self.device, "AudioSettings.device")
