"""One clip, playing on one layer of one animator."""

import math
from typing import TYPE_CHECKING, Any

from ancon import Entity
from ancon_models._animation.clip import Clip

if TYPE_CHECKING:
    from ancon_models._animation.layer import AnimationLayer

_MOST_LAPS = 64  # One frame reports the events of no more laps than this.
_SLACK = 1e-7  # Seconds. Thirty frames of 1/60 reach an event at 0.5, though their sum falls just short.


class Voice:
    """A handle to a row of `Cast.voices`, whose fields it reads and writes by name.

    `time` counts on past the end of a loop, and `before` is what it was a frame ago; `rate`
    multiplies the animator's speed. `weight` goes from `source` to `target` as `progress` goes
    to 1, at `haste` a second, and `gain` is the layer's weight. `ahead` and `behind` are the times
    of the nearest marks, which are events and ends: Python hears nothing until one is reached.
    """

    __slots__ = ("_layer", "_records", "_row", "clip", "ended", "name")

    def __init__(self, layer: "AnimationLayer", name: str, clip: Clip, *, loop: bool) -> None:
        self._layer, self.name, self.clip = layer, name, clip
        self.ended = False
        self._enrol({"length": clip.length_seconds, "loop": loop, "rate": 1, "progress": 1})

    def __getitem__(self, field: str) -> Any:
        return self._records[field].item(self._row)

    def set(self, **fields: object) -> None:
        self._records.write(self._row, **fields)

    def release(self) -> None:
        self._records.give_back(self._row)

    def rebind(self) -> None:
        """Follow a change of the animator's cast or root motion, or of the layer's mask or weight."""
        fields = self._records.read(self._row)
        self.release()
        self._enrol(fields)

    def _enrol(self, fields: dict[str, Any]) -> None:
        layer, animator = self._layer, self._layer._animator
        cast = animator._joined()
        played = self.clip if animator.root_motion is None else animator._path(self.clip).in_place
        fields |= {"member": animator._member, "layer": layer._index, "gain": layer.weight}
        fields |= {"clip": cast.rig.number(played), "mask": cast.rig.mask(played, layer._nodes) if layer._index else 0}
        self._records = cast.voices
        self._row = cast.voices.take(self)
        self.set(**fields)

    @property
    def seconds(self) -> float:
        """Its place within the clip."""
        time: float = self["time"]
        length = self.clip.length_seconds
        return time % length if length and time != length else length

    @property
    def unmoved(self) -> bool:
        """Whether it has yet to leave the place that it jumped to."""
        return self["time"] == self["before"] and not self.ended

    def end_with_this_lap(self) -> None:
        unmoved, seconds = self.unmoved, self.seconds
        self.set(loop=False, time=seconds, before=seconds)
        self.find_marks(inclusive=unmoved)

    def seek(self, seconds: float) -> None:
        """Jump, passing no marks. One that lies exactly there is still to come."""
        length = self.clip.length_seconds
        seconds = seconds if self["loop"] and length else max(0.0, min(seconds, length))
        self.ended = False
        self.set(time=seconds, before=seconds)
        self.find_marks(inclusive=True)

    def find_marks(self, *, inclusive: bool) -> None:
        time, length = self["time"], self.clip.length_seconds
        margin = 2 * _SLACK if inclusive else -2 * _SLACK
        marks = [mark for mark, _ in self._events(time - length, time + length)]
        ahead = min((mark for mark in marks if mark > time - margin), default=math.inf)
        behind = max((mark for mark in marks if mark < time + margin), default=-math.inf)
        if self.ended and length:  # The next thing to hear of is its leaving that end.
            ahead, behind = (math.inf, length - 3 * _SLACK) if time else (3 * _SLACK, -math.inf)
        elif not (self.ended or self["loop"]):
            ahead, behind = min(ahead, length), max(behind, 0)
        self.set(ahead=ahead - _SLACK, behind=behind + _SLACK)

    def pass_marks(self) -> list[tuple[Entity, str, str]]:
        """The messages for the marks that this frame reached. Only a layer's leading clip sends any."""
        time, length, animator = self["time"], self.clip.length_seconds, self._layer._animator
        forward = animator.speed > 0
        low, high = (self["ahead"], time + _SLACK) if forward else (time - _SLACK, self["behind"])
        passed = sorted(self._events(low, high), key=lambda event: event[0], reverse=not forward)
        messages = [(animator.entity, "on_animation_event", name) for _, name in passed]
        self.ended = not self["loop"] and (time >= length - _SLACK if forward else time <= _SLACK)
        if self.ended:
            self.set(time=length if forward else 0)
            messages.append((animator.entity, "on_animation_finished", self.name))
        self.find_marks(inclusive=False)
        return messages if self is self._layer._lead else []

    def _events(self, low: float, high: float) -> list[tuple[float, str]]:
        """Those from `low` to `high`, on the scale of `time`."""
        events, length = self._layer._animator._events.get(self.name), self.clip.length_seconds
        if not events:
            return []
        laps = range(1)
        if self["loop"] and length:
            last = math.floor(high / length)
            laps = range(max(math.floor(low / length) - 1, last - _MOST_LAPS), last + 1)
        marks = ((lap * length + seconds, name) for lap in laps for seconds, name in events)
        return [(mark, name) for mark, name in marks if low <= mark <= high]
