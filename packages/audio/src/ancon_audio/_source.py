"""The component that plays."""

from collections.abc import Mapping
from functools import partialmethod
from typing import Any

from ancon import ArgumentError, AssetFile, Component, StateError, Vec2Like, check, engine_hook
from ancon_audio._audio import Audio
from ancon_audio._clips.clip import AudioClip, ClipLike, check_clip
from ancon_audio._mixing.acoustics import ROLLOFFS, Attenuation, Rolloff, check_distances
from ancon_audio._mixing.sound import Sound, check_pan, check_pitch, check_priority, check_seconds, check_volume
from ancon_audio._mixing.table import MAX_PITCH, MAX_VOLUME


def _check_rolloff(value: object, what: str) -> Rolloff:
    return check.choice(value, what, ROLLOFFS)


def _check_cone(value: object, what: str) -> tuple[float, float] | None:
    if value is None:
        return None
    inner, outer = check.array(value, what, (2,), float).tolist()
    if not 0 <= inner <= outer <= 360:
        raise ArgumentError(f"{what} must be (inner, outer) in degrees, with 0 <= inner <= outer <= 360, not {value}.")
    return inner, outer


class AudioSource(Component):
    """Plays a clip from its entity, and stops when it is disabled or the entity is deactivated or destroyed.

    Each argument is also an attribute, and setting one is heard in the same frame. Only `clip`
    waits for the next `play`.
    """

    __slots__ = (
        "_bus",
        "_clip",
        "_cone",
        "_cone_volume",
        "_distances",
        "_doppler",
        "_loop",
        "_pan",
        "_pitch",
        "_play_on_start",
        "_priority",
        "_prune_at",
        "_resume_at",
        "_rolloff",
        "_sound",
        "_sounds",
        "_spatial",
        "_volume",
    )

    plugin = "audio"

    play_on_start = check.Field(check.flag)
    """Whether it plays by itself, in its first frame and each time that it is enabled again."""
    volume = check.Field(check_volume, then="_send_volume")
    """Multiplies the samples: 0 to 16."""
    pitch = check.Field(check_pitch, then="_send_pitch")
    """Its speed, above 0 and up to 8."""
    pan = check.Field(check_pan, then="_send_pan")
    """From -1, left only, to 1, right only. A spatial source ignores it."""
    loop = check.Field(check.flag, then="_send_loop")
    """Whether the clip starts again at its end."""
    priority = check.Field(check_priority, then="_send_route")
    """-1000 to 1000. When voices run short, a sound never loses its voice to one of a lower priority."""
    spatial = check.Field(check.flag, then="_send_route")
    """Whether it is heard from where its entity is. The clip is then mixed down to mono."""
    rolloff = check.Field(_check_rolloff, then="_send_route")
    """How it fades between the two distances: "inverse", as in open air, "linear", or "none"."""
    cone = check.Field(_check_cone, then="_send_route")
    """The full angles in degrees, about the entity's forward, where it begins to fade and where that ends; or None."""
    cone_volume = check.Field(check.number, least=0, most=1, then="_send_route")
    """What is left of the volume outside the cone: 0 to 1."""
    doppler = check.Field(check.number, least=0, then="_send_route")
    """Multiplies speeds for the Doppler effect: 0 for none, and 1 for that of air."""

    def __init__(
        self,
        clip: ClipLike | None = None,
        *,
        volume: float = 1.0,
        pitch: float = 1.0,
        pan: float = 0.0,
        loop: bool = False,
        play_on_start: bool = False,
        bus: str = "effects",
        priority: int = 0,
        spatial: bool = False,
        min_distance: float = 1.0,
        max_distance: float = 100.0,
        rolloff: Rolloff = "inverse",
        cone: Vec2Like | None = None,
        cone_volume: float = 0.0,
        doppler: float = 1.0,
    ) -> None:
        self._sound: Sound | None = None
        self._sounds: list[Sound] = []  # All that it began and that may still be playing.
        self._prune_at = 0  # The list's length at which finished sounds are next removed from it.
        self._resume_at: float | None = None  # Seconds into the clip that it was playing when it was saved.
        self._distances = check_distances(min_distance, max_distance)
        self.clip, self.bus, self.priority = clip, bus, priority
        self.volume, self.pitch, self.pan, self.loop, self.play_on_start = volume, pitch, pan, loop, play_on_start
        self.spatial, self.rolloff, self.doppler = spatial, rolloff, doppler
        self.cone, self.cone_volume = cone, cone_volume

    @property
    def clip(self) -> AudioClip | None:
        """What `play` plays. A path may be assigned, and is loaded as soon as the source is attached."""
        if self._clip is None or isinstance(self._clip, AudioClip):
            return self._clip
        return self.app[Audio].load(self._clip)

    @clip.setter
    def clip(self, value: ClipLike | None) -> None:
        clip = check.optional(check_clip)(value, "AudioSource.clip")
        self._clip: ClipLike | None = self.app[Audio].load(clip) if self.attached and clip is not None else clip

    @property
    def bus(self) -> str:
        """The name of the bus that it plays on."""
        return self._bus

    @bus.setter
    def bus(self, value: str) -> None:
        self._bus = self.app[Audio].bus(value).name if self.attached else check.text(value, "AudioSource.bus")
        self._send_route()

    @property
    def min_distance(self) -> float:
        """Metres within which it is at full volume."""
        return self._distances[0]

    @min_distance.setter
    def min_distance(self, value: float) -> None:
        self._distances = check_distances(value, self.max_distance)
        self._send_route()

    @property
    def max_distance(self) -> float:
        """Metres beyond which it is silent."""
        return self._distances[1]

    @max_distance.setter
    def max_distance(self, value: float) -> None:
        self._distances = check_distances(self.min_distance, value)
        self._send_route()

    @property
    def sound(self) -> Sound | None:
        """What `play` last returned, to pause, seek or fade; or None if it has never played."""
        return self._sound

    @property
    def playing(self) -> bool:
        """Whether what `play` began is neither finished nor paused."""
        return self._sound is not None and self._sound.playing

    def play(self, *, start: float = 0.0, fade: float = 0.0) -> Sound:
        """Play `clip` from `start` seconds in, fading in over `fade` seconds, in place of the last `play`."""
        if self._clip is None:
            raise StateError(f"The AudioSource on {self.entity.name!r} has no clip to play. Set its clip first.")
        last, self._sound = self._sound, self._begin(self._clip, self.volume, self.pitch, self.loop, start, fade)
        self.app[Audio]._mixer.starting.pop(id(self), None)
        if last is not None:
            last.stop(fade=fade)
        return self._sound

    def play_one_shot(self, clip: ClipLike, volume: float = 1.0, *, pitch: float = 1.0) -> Sound:
        """Play a clip once, over whatever else it plays. `volume` and `pitch` multiply the source's own."""
        volume = min(check_volume(volume) * self.volume, MAX_VOLUME)
        return self._begin(clip, volume, min(check_pitch(pitch) * self.pitch, MAX_PITCH), False, 0, 0)

    def stop(self, *, fade: float = 0.0) -> None:
        """End all that it plays, after fading out for `fade` seconds."""
        fade = check_seconds(fade, "fade")
        self.app[Audio]._mixer.starting.pop(id(self), None)
        for sound in self._sounds:
            sound.stop(fade=fade)

    def save_state(self) -> dict[str, Any]:
        playing_at = self._sound.time if self._sound is not None and self.playing else self._resume_at
        clip, self._clip = self._clip, None  # Reading `clip` would decode the file, and needs an app.
        try:
            state = super().save_state()
        finally:
            self._clip = clip
        if isinstance(clip, AssetFile):
            clip = self.app.assets.portable(clip.path) if self.attached else clip.path
        return state | {"clip": clip, "playing_at": playing_at}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """A source that is running is not interrupted. Any other goes on from `playing_at` when it starts."""
        settings = dict(state)
        playing_at = check.optional(check_seconds)(settings.pop("playing_at", None), "playing_at")
        near, far = settings.pop("min_distance", self.min_distance), settings.pop("max_distance", self.max_distance)
        self._distances, self._resume_at = check_distances(near, far), None if self.attached else playing_at
        self.clip = settings.pop("clip", self._clip)
        super().load_state(settings)
        self._send_route()

    @engine_hook
    def on_attach(self) -> None:
        self.bus, self.clip = self._bus, self._clip  # Now they can be looked up.

    @engine_hook
    def on_enable(self) -> None:
        self.app[Audio]._mixer.starting[id(self)] = self._start

    @engine_hook
    def on_disable(self) -> None:
        self.stop()
        self._sounds = []

    def _start(self) -> None:
        start, self._resume_at = self._resume_at, None
        if (self.play_on_start or start is not None) and self._clip is not None:
            self.play(start=start or 0.0)

    def _begin(self, clip: ClipLike, volume: float, pitch: float, loop: bool, start: float, fade: float) -> Sound:
        audio, entity = self.app[Audio], self.entity
        if not (self.attached and self.enabled and entity.alive and entity.active_in_hierarchy):
            raise StateError(
                f"The AudioSource on {entity.name!r} cannot play, as it is disabled or its entity is not active. "
                "For a sound that outlives its entity, use app[Audio].play_at()."
            )
        sound = audio.play(clip, volume, pitch=pitch, pan=self.pan, start=start, loop=loop, fade=fade)
        if len(self._sounds) >= self._prune_at:  # Not at each shot, which would cost more the more are playing.
            self._sounds = [other for other in self._sounds if other._final_record is None]
            self._prune_at = 2 * len(self._sounds)
        self._sounds.append(sound)
        self._route(sound)
        return sound

    def _send(self, name: str) -> None:
        """Send only the property that was set, so that changes made through the `Sound` handle are kept."""
        if self._sound is not None:
            setattr(self._sound, name, getattr(self, name))

    _send_volume = partialmethod(_send, "volume")
    _send_pitch = partialmethod(_send, "pitch")
    _send_pan = partialmethod(_send, "pan")
    _send_loop = partialmethod(_send, "loop")

    def _send_route(self) -> None:
        for sound in self._sounds:
            self._route(sound)

    def _route(self, sound: Sound) -> None:
        """Give a sound its source and its bus."""
        record, curve = sound._record, ROLLOFFS.index(self.rolloff)
        inner, outer = self.cone or (360.0, 360.0)
        if record["reach"]["spatial"] != self.spatial:
            record["moved"], record["tracked"] = True, False
        record["row"] = self.entity.row if self.spatial else 0
        record["bus"], record["priority"] = self.app[Audio].bus(self._bus)._index, self.priority
        sound._set(
            "reach", Attenuation(self.spatial, *self._distances, curve, inner, outer, self.cone_volume, self.doppler)
        )
