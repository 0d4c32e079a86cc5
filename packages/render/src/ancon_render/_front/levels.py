"""Chooses each camera's levels of detail, as the first step of culling."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_render._front.frustum import Frustum
from ancon_scene import LodTable, Renderables

# Hysteresis: an object that was too far returns at this fraction of its distance, so that it does not flicker.
_RETURN = 0.98


class _Choice:
    """A level for each subject, and the columns that follow from those."""

    def __init__(self) -> None:
        self.levels: Rows = np.zeros(0, np.intp)
        self.limits: Floats = np.zeros((3, 0), np.float32)  # It holds between two sizes, and up to a distance.
        self.asked: object = None
        self.tick = 0
        self.version = self.layout_version = -1
        self.looks = self.layers = self.levels

    def applied(self, objects: Renderables) -> Renderables:
        """A view of the objects that has each one's batch key at its level, and has those that are not drawn on no
        layer.
        """
        if self.layout_version != objects.layout_version:
            lods, self.layout_version = objects.lods, objects.layout_version
            looks = lods.looks.take(np.arange(0, lods.looks.size, lods.looks.shape[1]) + self.levels[lods.subjects])
            self.looks, self.layers = objects.look_numbers.copy(), objects.layers.copy()
            self.looks[lods.slots] = looks.clip(0)
            self.layers[lods.slots[looks < 0]] = 0
        seen = copy(objects)
        seen.look_numbers, seen.layers = self.looks, self.layers
        return seen


class LodSelector:
    """Each camera has its own, for its picture and for the sun's shadows."""

    def __init__(self, objects: Renderables, idle_ticks: int) -> None:
        self._objects, self._idle_ticks = objects, idle_ticks
        self._choices: dict[object, _Choice] = {}
        self._finest = _Choice()

    def choose(
        self, key: object, views: Sequence[Frustum], bias: float, tick: int, *, alone: bool
    ) -> tuple[Renderables, Renderables]:
        """The objects as `views` draw them, and at the finest level that any camera has, for maps that all share.

        A picture that stands `alone` has no hysteresis, so that it does not depend on earlier ones.
        """
        objects, lods = self._objects, self._objects.lods
        if not len(lods.slots):
            self._choices.clear()
            return objects, objects
        choice = self._choices.get((key, alone)) or self._choices.setdefault((key, alone), _Choice())
        choice.tick, changed = tick, np.zeros(len(lods.stamps), np.bool_)
        if (objects.version, bias, views) != choice.asked:
            changed[_update(choice, lods, views, bias, alone=alone)] = True
        if twin := self._choices.get((key, not alone)):  # A camera and its captures share their draw lists.
            shared = twin.levels[: len(changed)]
            changed[: len(shared)] |= choice.levels[: len(shared)] != shared
        finest, before = self._finest_with(choice, lods, tick), self._finest.levels[: len(changed)]
        changed[: len(before)] |= finest[: len(before)] != before
        if np.count_nonzero(changed):
            objects.restamp(lods.slots[changed.take(lods.subjects)])
        self._finest.levels, choice.asked = finest, (objects.version, bias, views)
        seen = choice.applied(objects)
        return seen, seen if len(self._choices) == 1 else self._finest.applied(objects)

    def _finest_with(self, choice: _Choice, lods: LodTable, tick: int) -> Rows:
        """Every camera is checked once a tick. After that, each can only make the levels finer."""
        if len(self._choices) > 1 and (self._finest.tick, self._finest.version) == (tick, lods.version):
            return np.minimum(self._finest.levels, choice.levels)
        self._choices = {key: each for key, each in self._choices.items() if tick - each.tick <= self._idle_ticks}
        self._finest.tick, self._finest.version, finest = tick, lods.version, choice.levels.copy()
        for other in self._choices.values():
            if other is not choice:  # Subjects that were added since that camera last drew are ignored for it.
                known = (lods.stamps[: len(other.levels)] <= other.version).nonzero()[0]
                finest[known] = np.minimum(finest[known], other.levels[known])
        return finest


def _update(choice: _Choice, lods: LodTable, views: Sequence[Frustum], bias: float, *, alone: bool) -> Rows:
    """Returns the subjects whose levels have changed. All are measured; the rest is for those that cross a limit."""
    sizes, distances = _measure(lods.places, views[0], bias)
    for view in views[1:]:
        size, distance = _measure(lods.places, view, bias)
        sizes, distances = np.maximum(sizes, size), np.minimum(distances, distance)
    count, too_far = len(sizes), lods.looks.shape[1] - 1
    if choice.version != lods.version:
        room = max(count - len(choice.levels), 0)
        choice.levels = np.pad(choice.levels[:count], (0, room))
        choice.limits = np.pad(choice.limits[:, :count], ((0, 0), (0, room)))
        choice.levels[lods.stamps > choice.version], choice.limits[0, lods.stamps > choice.version] = -1, np.inf
        choice.version = lods.version
    least, most, reach = choice.limits
    outside = (sizes < least) | (sizes > most) | ((distances > reach) != (choice.levels == too_far))
    crossed: Rows = outside.nonzero()[0]
    if not len(crossed):
        return crossed
    thresholds, slack, reach = lods.sizes.take(crossed, 0), lods.hysteresis.take(crossed), lods.reaches.take(crossed)
    slack *= not alone
    levels = np.count_nonzero(sizes.take(crossed)[:, None] < thresholds, axis=1)
    ladder = np.empty((len(crossed), too_far + 1), np.float32)
    ladder[:, 0], ladder[:, 1:-1], ladder[:, -1] = np.inf, thresholds, 0
    rungs, gone = np.arange(0, ladder.size, too_far + 1) + levels, distances.take(crossed) > reach
    limits = np.array((ladder.take(rungs + 1) * (1 - slack), ladder.take(rungs) * (1 + slack), reach))
    if np.count_nonzero(gone):
        levels[gone], limits[0, gone], limits[1, gone] = too_far, 0, np.inf
        limits[2, gone] *= 1 if alone else _RETURN
    choice.levels[crossed], choice.limits[:, crossed] = levels, limits
    return crossed


@np.errstate(over="ignore", invalid="ignore")  # Things of astronomical size.
def _measure(places: Floats, view: Frustum, bias: float) -> tuple[AnyArray, AnyArray]:
    """Each one's diameter as a fraction of the picture's height, and its distance. Turning the view changes neither."""
    offsets = places[:3] - np.array(view.position, np.float32)[:, None]
    distances = np.sqrt(np.einsum("in,in->n", offsets, offsets))
    if view.orthographic:
        return places[3] * (bias * float(np.linalg.norm(view.clip[1, :3])) / 2), distances
    return places[3] * (bias * abs(view.view.projection[1, 1]) / 2) / (distances + 1e-12), distances
