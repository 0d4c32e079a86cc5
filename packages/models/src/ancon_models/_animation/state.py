"""One clip, playing on one layer of one animator."""

import math
from typing import TYPE_CHECKING

from ancon import Entity
from ancon_models._animation.clip import Clip
from ancon_models._animation.events import SLACK

if TYPE_CHECKING:
    from ancon_models._animation.layer import AnimationLayer


class ClipState:
    """A handle to a row of the `StateTable`. It starts with no weight, and must be given a time by `seek`."""

    __slots__ = (
        *("_layer", "_table", "cells", "clip", "ended", "factor", "length", "name", "pace", "root_path", "row"),
        "speed",
    )

    def __init__(self, layer: "AnimationLayer", name: str, clip: Clip, factor: float = 1.0) -> None:
        """`factor` multiplies the speed that the animator has for the clip."""
        self._layer, self.name, self.clip, self.factor = layer, name, clip, factor
        self.length, self.ended = clip.length_seconds, False
        numbers = self._numbers()  # Baking may fail, so it comes before the row is taken.
        table = self._table = layer._animator._system.states
        cells, row = self.cells, self.row = table.cells, table.add_row(self)
        table.version += 1
        cells.order[row], cells.layer[row] = table.version, 2 * layer._index + layer._additive
        cells.layer_weight[row], cells.layer_speed[row] = layer._weight, layer._speed
        cells.animator[row], cells.clip[row], cells.mask[row] = numbers
        cells.length[row], cells.rate[row], cells.progress[row], cells.fade_rate[row] = self.length, 1.0, 1.0, 0.0
        self.read_speed()

    def read_speed(self) -> None:
        self.speed = self.cells.speed[self.row] = self.factor * self._layer._animator._clip_speeds.get(self.name, 1.0)
        self.pace = abs(self.speed)

    @property
    def start(self) -> float:
        """Where it starts: at its end, if it is to run backwards."""
        return self.length * (self._layer._animator._speed * self._layer._speed * self.speed < 0)

    def release(self) -> None:
        self._table.remove_row(self.row)

    def rebind(self) -> None:
        """Follow a change of the animator's rig or root motion, or of the layer's mask."""
        cells, row = self.cells, self.row
        cells.animator[row], cells.clip[row], cells.mask[row] = self._numbers()
        self._table.version += 1

    def _numbers(self) -> tuple[int, int, int]:
        layer, animator = self._layer, self._layer._animator
        self.root_path = None if animator._root_motion is None else animator._path(self.clip)
        rig = animator._bound().rig
        played = self.clip if self.root_path is None else self.root_path.in_place
        if layer._additive:
            reference = None if layer._reference is None else animator._clip(layer._reference)
            played = animator._system.difference(animator._model, played, reference)
        return animator._row, rig.number(played), rig.mask(played, layer._nodes) if layer._index else 0

    @property
    def weight(self) -> float:
        cells, row = self.cells, self.row
        progress = cells.progress[row]
        weight: float = cells.source[row] * (1 - progress) + cells.target[row] * progress
        return weight

    @property
    def target(self) -> float:
        target: float = self.cells.target[self.row]
        return target

    @property
    def loop(self) -> bool:
        loop: bool = self.cells.loop[self.row]
        return loop

    @property
    def seconds(self) -> float:
        """Its place within the clip."""
        time: float = self.cells.time[self.row]
        return time % self.length if self.length and time != self.length else self.length

    def seek(self, seconds: float, *, loop: bool, fresh: bool = True) -> None:
        """Jump without sending events. If `fresh`, an event at exactly that time is still to be sent."""
        cells, row = self.cells, self.row
        cells.time[row] = cells.before[row] = seconds if loop and self.length else max(0.0, min(seconds, self.length))
        cells.loop[row], cells.fresh[row], self.ended = loop, fresh, False
        self.watch()

    def sync_with(self, other: "ClipState") -> None:
        """Loop from the same phase as `other`, without repeating an event that it has just sent."""
        at = other.seconds / (other.length or 1) * self.length
        at = self.length - at if self.speed * other.speed < 0 else at
        self.seek(at, loop=True, fresh=other.cells.fresh[other.row])

    def watch(self) -> None:
        """Tell the table at which times to call `arrive`."""
        cells, row, length = self.cells, self.row, self.length
        time, loop = cells.time[row], cells.loop[row]
        events = self._layer._animator._events.get(self.name)
        behind, ahead = events.event_free_interval(time, length * loop) if events else (-math.inf, math.inf)
        if self.ended:  # The only possible change is that it leaves that end.
            behind, ahead = math.inf if time else -math.inf, math.inf if time or not length else -math.inf
        elif not loop:
            behind, ahead = max(behind, SLACK), min(ahead, length - SLACK)
        cells.behind[row], cells.ahead[row] = behind, ahead

    def arrive(self, messages: list[tuple[Entity, str, str]], *, forward: bool) -> None:
        """Add the messages for the events and the end that this frame reached. Only a layer's current clip has any."""
        cells, row, length, animator = self.cells, self.row, self.length, self._layer._animator
        time, loop = cells.time[row], cells.loop[row]
        self.ended = not loop and (time >= length - SLACK if forward else time <= SLACK)
        if self.ended:
            time = cells.time[row] = length if forward else 0.0
        if self is self._layer._current:
            if events := animator._events.get(self.name):
                names = events.passed(cells.before[row], time, length * loop, forward=forward, fresh=cells.fresh[row])
                messages += [(animator.entity, "on_animation_event", name) for name in names]
            if self.ended:
                messages.append((animator.entity, "on_animation_finished", self.name))
        self.watch()
