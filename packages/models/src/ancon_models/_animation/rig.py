"""The channels that a model's clips drive, and those clips baked into one table.

A pose is one row of floats. Each clip becomes rows of straight pieces on a single timeline, so
one search and two gathers sample every character, whichever clips they play.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_models._animation.clip import Channel, Clip, Track
from ancon_models._animation.curves import Curves
from ancon_models._model import ModelNode

Target: TypeAlias = tuple[str, Channel]
_MOST_CELLS = 2**23  # Per clip: 64 MiB of table. A clip that needs more is sampled at fewer times.
_LARGEST = 1e30  # Sums of such values stay finite.
_SLACK = 1e-6  # Seconds. Keys are float32, so one "at" 0.1 lies just after it.


def targets_of(clips: Iterable[Clip], nodes: Mapping[str, ModelNode]) -> set[Target]:
    """The channels of `nodes` that the clips drive."""
    return {(track.node, track.channel) for clip in clips for track in clip.tracks if fits(track, nodes)}


def fits(track: Track, nodes: Mapping[str, ModelNode]) -> bool:
    node = nodes.get(track.node)
    return node is not None and (track.channel != "weights" or 0 < len(node.blend_weights) == track._values.shape[1])


class Rig:
    """Shared by the instances of one model."""

    def __init__(self, nodes: Mapping[str, ModelNode], targets: Collection[Target]) -> None:
        self.nodes, self.targets = nodes, frozenset(targets)
        self.driven: dict[Channel, list[str]] = {}
        """The nodes of each channel, in the order of their columns."""
        self.spans: dict[Channel, slice] = {}
        self.columns: dict[Target, Rows] = {}
        rest: list[float] = []
        for channel in ("rotation", "position", "scale", "weights"):
            self._lay_out(channel, rest)
        self.rest: Floats = np.array(rest, np.float32)
        self.masks: Floats = np.zeros((0, len(rest)), np.float32)
        self._mask_numbers: dict[tuple[Clip, frozenset[str] | None], int] = {}
        self._numbers: dict[Clip, int] = {}
        self._order = self._times = self._rates = np.zeros(0)
        self._starts = self._rises = np.zeros((0, len(rest)), np.float32)

    def _lay_out(self, channel: Channel, rest: list[float]) -> None:
        names = self.driven[channel] = [name for name in self.nodes if (name, channel) in self.targets]
        start, values = (
            len(rest),
            [getattr(self.nodes[name], "blend_weights" if channel == "weights" else channel) for name in names],
        )
        if channel == "rotation":  # All the w, then all the x, and so on, which keeps dot products contiguous.
            rest += [value[part] for part in range(4) for value in values]
            self.columns |= {(name, channel): start + i + len(names) * np.arange(4) for i, name in enumerate(names)}
        else:
            for name, value in zip(names, values, strict=True):
                self.columns[name, channel] = len(rest) + np.arange(len(value))
                rest += list(value)
        self.spans[channel] = slice(start, len(rest))

    def rotations(self, poses: Floats) -> Floats:
        """A (poses, 4, nodes) view."""
        return poses[:, self.spans["rotation"]].reshape(len(poses), 4, len(self.driven["rotation"]))

    def number(self, clip: Clip) -> int:
        """What `sample` knows a clip by. It is baked on first use."""
        if clip not in self._numbers:
            number, (times, starts, rises) = len(self._numbers), self._bake(clip)
            self._order = np.concatenate((self._order, 2 * number + times / (clip.length_seconds or 1)))
            self._times = np.concatenate((self._times, times))
            self._rates = np.concatenate((self._rates, 1 / np.diff(times), [0]))
            self._starts, self._rises = np.vstack((self._starts, starts)), np.vstack((self._rises, rises))
            self._numbers[clip] = number
        return self._numbers[clip]

    def mask(self, clip: Clip, nodes: frozenset[str] | None) -> int:
        """The row of `masks` that is 1 where `clip` drives one of `nodes`, or any node."""
        if (clip, nodes) not in self._mask_numbers:
            row = np.zeros_like(self.rest)
            for track in self._tracks(clip):
                row[self.columns[track.node, track.channel]] = nodes is None or track.node in nodes
            self._mask_numbers[clip, nodes] = len(self.masks)
            self.masks = np.vstack((self.masks, row))
        return self._mask_numbers[clip, nodes]

    def sample(self, numbers: Rows, seconds: AnyArray, lengths: AnyArray) -> Floats:
        """A pose for each clip and time. Its rotations are a little short of unit length."""
        phases = np.minimum((seconds + _SLACK) / np.maximum(lengths, _SLACK), 1)
        pieces = self._order.searchsorted(2 * numbers + phases, "right") - 1
        along = np.maximum((seconds - self._times[pieces]) * self._rates[pieces], 0)
        poses = self._rises.take(pieces, 0)
        poses *= along.astype(np.float32)[:, None]
        poses += self._starts.take(pieces, 0)
        return poses

    def _tracks(self, clip: Clip) -> list[Track]:
        """One per channel that it drives. Of two, the later wins."""
        fitting = {(track.node, track.channel): track for track in clip.tracks if fits(track, self.nodes)}
        return [track for target, track in fitting.items() if target in self.targets]

    def _bake(self, clip: Clip) -> tuple[AnyArray, Floats, Floats]:
        """The time at which each piece starts, the pose there, and how much it changes by the next."""
        groups, length = Curves.of(self._tracks(clip)), clip.length_seconds
        most = max(_MOST_CELLS // max(len(self.rest), 1), 2)
        times = np.unique(np.concatenate([(0, length), *(group.knots(most) for group in groups)]).clip(0, length))
        if len(times) > most:
            times = times[np.linspace(0, len(times) - 1, most).astype(np.intp)]
        starts, ends = np.tile(self.rest, (2, len(times), 1))
        for group in groups:
            columns = np.stack([self.columns[track.node, track.channel] for track in group.tracks])
            starts[:, columns] = group.at(times).clip(-_LARGEST, _LARGEST)
            ends[:-1, columns] = group.at(times[1:], "left").clip(-_LARGEST, _LARGEST)
        ends[-1] = starts[-1]
        self.align(ends, starts)
        return times, starts, ends - starts

    def align(self, poses: Floats, references: Floats) -> None:
        """Negate the rotations of `poses` that lie the long way round from their references."""
        turns = self.rotations(poses)
        turns *= np.copysign(np.float32(1), np.einsum("pcn,pcn->pn", turns, self.rotations(references)))[:, None]
