"""The service that games play sounds through."""

from dataclasses import replace
from typing import ClassVar

from ancon import App, Floats, StateError, Vec3Like, check
from ancon_audio._clips.clip import AudioClip, ClipLike, check_clip
from ancon_audio._mixing.acoustics import ROLLOFFS, Attenuation, Rolloff, check_distances
from ancon_audio._mixing.buses import Bus
from ancon_audio._mixing.mixer import MIX_RATE, Mixer
from ancon_audio._mixing.sound import Sound, check_seconds
from ancon_audio._openal.library import NoDeviceError

MAX_MIX = 3600.0  # Seconds in one call, which is 1.4 GB of samples.
MUSIC_PRIORITY = 100


class Audio:
    """`app[Audio]`: plays sounds, and holds the buses and the output device."""

    __slots__ = ("_mixer", "_music")

    plugin: ClassVar[str] = "audio"
    mix_rate: ClassVar[int] = MIX_RATE
    """Frames per second in what `mix` returns."""

    def __init__(self, app: App) -> None:
        self._mixer = Mixer(app)
        self._music: Sound | None = None

    # Playing

    def load(self, clip: ClipLike, *, stream: bool | None = None) -> AudioClip:
        """Read a file once, and open the sound device, so that playing it later has neither to wait for.

        A file of over 10 seconds is streamed, unless `stream` says otherwise.
        """
        clip = check_clip(clip, "The clip")
        if not isinstance(clip, AudioClip):
            options = {} if stream is None else {"stream": check.flag(stream, "stream")}
            clip = self._mixer.app.assets.load(clip, AudioClip, **options)
        self._mixer.prepare()
        return clip

    def play(
        self,
        clip: ClipLike,
        volume: float = 1.0,
        *,
        pitch: float = 1.0,
        pan: float = 0.0,
        start: float = 0.0,
        loop: bool = False,
        fade: float = 0.0,
        bus: str = "effects",
        priority: int = 0,
    ) -> Sound:
        """Play a clip, or the file at a path, in 2D.

        Args:
            clip: What to play.
            volume: Multiplies the samples: 0 to 16.
            pitch: Its speed, above 0 and up to 8.
            pan: From -1, left only, to 1, right only.
            start: Seconds into the clip to begin at.
            loop: Whether it starts again at its end.
            fade: Seconds to fade in over.
            bus: The name of the bus that it plays on.
            priority: -1000 to 1000. When voices run short, a sound never loses its voice to one of a lower priority.
        """
        return self._mixer.start(
            self.load(clip),
            volume=volume,
            pitch=pitch,
            pan=pan,
            loop=loop,
            start=start,
            fade=fade,
            bus=bus,
            priority=priority,
            reach=Attenuation(),
        )

    def play_at(
        self,
        clip: ClipLike,
        position: Vec3Like,
        volume: float = 1.0,
        *,
        pitch: float = 1.0,
        min_distance: float = 1.0,
        max_distance: float = 100.0,
        rolloff: Rolloff = "inverse",
        bus: str = "effects",
        priority: int = 0,
    ) -> Sound:
        """Play a clip once at a point in the world, with no entity: for what was just destroyed, say.

        The options are those of `AudioSource`.
        """
        position = check.vec3(position, "position")
        curve = ROLLOFFS.index(check.choice(rolloff, "rolloff", ROLLOFFS))
        reach = Attenuation(True, *check_distances(min_distance, max_distance), curve)
        sound = self.play(clip, volume, pitch=pitch, bus=bus, priority=priority)
        sound._set("reach", reach)
        sound._set("position", tuple(position))
        return sound

    def play_music(
        self, clip: ClipLike, volume: float = 1.0, *, fade: float = 0.0, start: float = 0.0, loop: bool = True
    ) -> Sound:
        """Make a clip the music, cross-fading from the last over `fade` seconds.

        If it is the music already, it goes on from where it is, and fades to `volume`.
        """
        clip, last = self.load(clip), self.music
        if last is not None and last.clip is clip:
            loop = check.flag(loop, "loop")
            last.fade(volume, fade)
            last.loop = loop
            last.paused = False
            return last
        self._music = self.play(clip, volume, start=start, loop=loop, fade=fade, bus="music", priority=MUSIC_PRIORITY)
        if last is not None:
            last.stop(fade=fade)
        return self._music

    @property
    def music(self) -> Sound | None:
        """What `play_music` last began, until it finishes or is told to stop."""
        music = self._music
        return None if music is None or music._final_record is not None or music._record["stopping"] else music

    def stop(self, bus: str = "master", *, fade: float = 0.0) -> None:
        """Stop every sound on a bus and the buses under it, after fading out for `fade` seconds."""
        buses, table = self._mixer.buses, self._mixer.table
        top, fade = buses.find(bus), check_seconds(fade, "fade")
        under = [other._feeds(top) for other in buses.by_name.values()]
        for sound in [sound for sound, index in zip(table.sounds, table.records["bus"], strict=True) if under[index]]:
            sound.stop(fade=fade)

    # Buses

    def bus(self, name: str) -> Bus:
        """The bus named `name`: "master", "music", "effects", or one from `add_bus`."""
        return self._mixer.buses.find(name)

    def add_bus(self, name: str, *, parent: str = "master") -> Bus:
        """Make a bus that feeds the one named `parent`."""
        return self._mixer.buses.add(name, self.bus(parent))

    @property
    def buses(self) -> tuple[Bus, ...]:
        """Every bus, oldest first."""
        return tuple(self._mixer.buses.by_name.values())

    # Output

    @property
    def hrtf(self) -> bool:
        """Whether spatial sounds are filtered for headphones, so that behind and above can be told apart."""
        return self._mixer.settings.hrtf

    @hrtf.setter
    def hrtf(self, value: bool) -> None:
        self._mixer.configure(replace(self._mixer.settings, hrtf=check.flag(value, "hrtf")))

    @property
    def device(self) -> str | None:
        """One of `devices()`, or None for the system's default. Sounds carry on when it is set."""
        return self._mixer.settings.device

    @device.setter
    def device(self, value: str | None) -> None:
        self._mixer.configure(replace(self._mixer.settings, device=check.optional(check.text)(value, "device")))

    def devices(self) -> list[str]:
        """The names of the system's sound devices. A headless app has none."""
        if self._mixer.app.headless:
            return []
        try:
            from ancon_audio._openal.device import device_names
        except NoDeviceError:
            return []
        return device_names()

    def mix(self, seconds: float) -> Floats:
        """In a headless app, the next `seconds` of output: float32 (frames, 2) at `mix_rate`, not clipped.

        That time counts towards the next frame, so calling `mix(dt)` and `app.step(dt)` in turn
        records without a gap. Any part of a frame that was not mixed passes unheard.
        """
        if not self._mixer.app.headless:
            raise StateError("mix() needs App(headless=True). This app's sound goes to the speakers.")
        return self._mixer.mix(round(check.number(seconds, "The time to mix", least=0, most=MAX_MIX) * MIX_RATE))
