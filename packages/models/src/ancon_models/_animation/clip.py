"""Keyframes."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from ancon import ArgumentError, ArrayLike, Asset, Floats, Saveable, check, freeze
from ancon_models._lists import listed

Channel: TypeAlias = Literal["position", "rotation", "scale", "weights"]
Interpolation: TypeAlias = Literal["linear", "step", "cubic"]
_WIDTHS = {"position": 3, "rotation": 4, "scale": 3, "weights": None}
_CHANNELS, _INTERPOLATIONS = get_args(Channel), get_args(Interpolation)


class Track(Saveable):
    """How one channel of the node named `node` changes with time.

    Args:
        times: (keys,), in seconds, never falling.
        values: A row per key: a vector, a quaternion (w, x, y, z), or a weight per blend shape. A
            "cubic" track has three rows per key: the slope in, the value and the slope out, per second.
    """

    __slots__ = ("_channel", "_interpolation", "_node", "_times", "_values")

    def __init__(
        self, node: str, channel: Channel, times: ArrayLike, values: ArrayLike, interpolation: Interpolation = "linear"
    ) -> None:
        self._node = check.text(node, "A track's node")
        self._channel: Channel = check.choice(channel, "A track's channel", _CHANNELS)
        self._interpolation: Interpolation = check.choice(interpolation, "A track's interpolation", _INTERPOLATIONS)
        what = f"the {channel} track of {node!r}"
        self._times: Floats = check.array(times, f"The times of {what}", (None,))
        if not len(self._times) or (self._times[1:] < self._times[:-1]).any():
            raise ArgumentError(f"The times of {what} must be one or more, and never fall. Sort its keys.")
        rows = len(self._times) * (3 if interpolation == "cubic" else 1)
        self._values: Floats = check.array(values, f"The values of {what}", (rows, _WIDTHS[channel]))

    def __repr__(self) -> str:
        return f"<Track {self._node!r} {self._channel}: {len(self._times)} {self._interpolation} keys>"

    def _sibling(self, node: str, channel: Channel, values: Floats) -> "Track":
        """A track with the same times and interpolation. The caller has checked `values`."""
        track = object.__new__(Track)
        track._node, track._channel, track._values = node, channel, values
        track._times, track._interpolation = self._times, self._interpolation
        return track

    @property
    def node(self) -> str:
        """The name of the node that it moves."""
        return self._node

    @property
    def channel(self) -> Channel:
        """What it changes."""
        return self._channel

    @property
    def interpolation(self) -> Interpolation:
        """How it gets from key to key. Linear rotations take the shortest arc at an even speed."""
        return self._interpolation

    @property
    def times(self) -> Floats:
        """(keys,), in seconds; frozen."""
        return freeze(self._times)

    @property
    def values(self) -> Floats:
        """A row per key, or three if it is cubic; frozen."""
        return freeze(self._values)


class Clip(Asset):
    """Tracks that play together, from 0 seconds to the last key unless `length_seconds` is given."""

    __slots__ = ("_length", "_name", "_ticks_per_second", "_tracks")

    def __init__(
        self,
        name: str,
        tracks: Iterable[Track],
        *,
        length_seconds: float | None = None,
        ticks_per_second: float = 1000.0,
    ) -> None:
        self._name = check.text(name, "A clip's name")
        self._tracks = listed(tracks, f"tracks of {name!r}", Track)
        if length_seconds is None:
            length_seconds = max([0.0, *(track._times.item(-1) for track in self._tracks)])
        self._length = check.number(length_seconds, f"The length of {name!r}", least=0)
        self._ticks_per_second = check.number(ticks_per_second, f"The ticks per second of {name!r}", above=0)

    def __repr__(self) -> str:
        return f"<Clip {self._name!r}: {self._length:.3g} s, {len(self._tracks)} tracks>"

    @property
    def name(self) -> str:
        """What `Animator.play` calls it."""
        return self._name

    @property
    def tracks(self) -> tuple[Track, ...]:
        """What it moves."""
        return self._tracks

    @property
    def length_seconds(self) -> float:
        """How long it takes at speed 1."""
        return self._length

    @property
    def ticks_per_second(self) -> float:
        """The frame rate of an FBX take; 1,000 for glTF, which counts in seconds."""
        return self._ticks_per_second

    @property
    def duration(self) -> float:
        """Its length in ticks."""
        return self._length * self._ticks_per_second
