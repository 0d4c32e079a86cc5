"""The channels that a model's clips drive, and those clips baked into one table.

A pose is one row of floats. Each clip becomes rows of linear pieces on a single timeline, so one search and one gather
sample every character, whichever clips they play.

Exporters key the scale of every bone, and few clips change any. So scales come last in a pose, as
offsets from the rest pose, and poses leave them out until a clip that changes one is baked.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_models._animation.clip import Channel, Clip, Track
from ancon_models._animation.curves import Curves
from ancon_models._animation.sampling import add_pieces, align, sample_pieces
from ancon_models._animation.timing import locate_pieces
from ancon_models._model import ModelNode

Target: TypeAlias = tuple[str, Channel]
POSE: tuple[Channel, ...] = ("position", "rotation", "scale")
_SCALE_NOISE = 1e-5  # As a fraction of the rest scale. Exporters leave this much noise in the keys of an unscaled bone.
_MAX_CELLS = 2**23  # Per clip: 64 MiB of table. A clip that needs more is sampled at fewer times.
_LARGEST = 1e30  # Sums of such values stay finite.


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
        for channel in ("rotation", "position", "weights", "scale"):
            self._lay_out(channel, rest)
        self._rest_values: Floats = np.array(rest, np.float32)
        self.width = self.spans["scale"].start
        """How many floats a pose has."""
        self.rest_scales = self._rest_values[self.width :]
        self.rest = np.concatenate((self._rest_values[: self.width], np.zeros_like(self.rest_scales)))
        self.written: list[str] = []
        """The nodes whose transforms are written, group after group."""
        self.write_groups = self._group_writes()
        """The channels that have the same nodes, and the place of those in `written`."""
        first = self.spans["weights"].start
        shapes = {node: self.columns[node, "weights"] - first for node in self.driven["weights"]}
        self.shape_spans = {node: slice(int(at[0]), int(at[-1]) + 1) for node, at in shapes.items()}
        """The place of each node's weights among the blend weights of a pose."""
        self._full_masks: Floats = np.zeros((0, len(rest)), np.float32)
        self.masks = self._full_masks[:, : self.width]
        self._mask_numbers: dict[tuple[Clip, frozenset[str] | None], int] = {}
        self._numbers: dict[Clip, int] = {}
        self._keys = self._times = self._rates = np.zeros(0)
        self._pieces = np.zeros((0, 2, self.width), np.float32)  # The pose at the start of each, and its change.

    def _group_writes(self) -> list[tuple[list[Channel], slice]]:
        alike: dict[tuple[str, ...], list[Channel]] = {}
        for channel in POSE:
            if self.driven[channel]:
                alike.setdefault(tuple(self.driven[channel]), []).append(channel)
        groups = []
        for names, channels in alike.items():
            groups.append((channels, slice(len(self.written), len(self.written) + len(names))))
            self.written += names
        return groups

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

    @staticmethod
    def norms(rotations: Floats) -> Floats:
        """(poses, 1, nodes): the lengths of what `rotations` gave."""
        norms: Floats = np.sqrt(np.einsum("pcn,pcn->pn", rotations, rotations))[:, None]
        return norms

    def number(self, clip: Clip) -> int:
        """The number that identifies a clip to `locate`. The clip is baked on first use."""
        if clip not in self._numbers:
            number, (times, pieces) = len(self._numbers), self._bake(clip)
            if pieces[:, :, self.width :].any():
                self._pieces = np.pad(self._pieces, ((0, 0), (0, 0), (0, len(self.rest) - self.width)))
                self.width, self.masks = len(self.rest), self._full_masks
            self._keys = np.concatenate((self._keys, 2 * number + times / (clip.length_seconds or 1)))
            self._times = np.concatenate((self._times, times))
            self._rates = np.concatenate((self._rates, 1 / np.diff(times), [0]))
            self._pieces = np.concatenate((self._pieces, pieces[:, :, : self.width]))
            self._numbers[clip] = number
        return self._numbers[clip]

    def mask(self, clip: Clip, nodes: frozenset[str] | None) -> int:
        """The row of `masks` that is 1 where `clip` drives one of `nodes`, or any node."""
        if (clip, nodes) not in self._mask_numbers:
            row = np.zeros_like(self.rest)
            for track in self._tracks(clip):
                row[self.columns[track.node, track.channel]] = nodes is None or track.node in nodes
            self._mask_numbers[clip, nodes] = len(self.masks)
            self._full_masks = np.vstack((self._full_masks, row))
            self.masks = np.ascontiguousarray(self._full_masks[:, : self.width])
        return self._mask_numbers[clip, nodes]

    def locate(self, rows: Rows, *columns: AnyArray) -> tuple[Rows, Floats]:
        """`locate_pieces`, on this rig's timeline."""
        clips, times, lengths, weights = columns
        return locate_pieces(rows, clips, times, lengths, weights, self._keys, self._times, self._rates)

    def sample(self, pieces: Rows, factors: Floats) -> Floats:
        """A pose for each, times its weight. Rotations are a little short of that length."""
        return sample_pieces(self._pieces, pieces, factors)

    def add(
        self, poses: Floats, among: Rows | slice, pieces: Rows, factors: Floats, masks: Floats | None = None
    ) -> None:
        """Add what `sample` gives, times `masks`, to all or some of `poses`."""
        characters = None if isinstance(among, slice) else among
        add_pieces(poses, characters, self._pieces, pieces, factors, masks, len(self.driven["rotation"]))

    def _tracks(self, clip: Clip) -> list[Track]:
        """A clip's tracks, one per channel. If two drive the same channel, the later wins."""
        fitting = {(track.node, track.channel): track for track in clip.tracks if fits(track, self.nodes)}
        return [track for target, track in fitting.items() if target in self.targets]

    def _bake(self, clip: Clip) -> tuple[AnyArray, Floats]:
        """The time at which each piece starts; and the pose there, with how much it changes by the next."""
        groups, length = Curves.of(self._tracks(clip)), clip.length_seconds
        most = max(_MAX_CELLS // max(len(self.rest), 1), 2)
        times = np.unique(np.concatenate([(0, length), *(group.knots(most) for group in groups)]).clip(0, length))
        if len(times) > most:
            times = times[np.linspace(0, len(times) - 1, most).astype(np.intp)]
        starts, ends = np.tile(self._rest_values, (2, len(times), 1))
        for group in groups:
            columns = np.stack([self.columns[track.node, track.channel] for track in group.tracks])
            starts[:, columns] = group.at(times).clip(-_LARGEST, _LARGEST)
            ends[:-1, columns] = group.at(times[1:], "left").clip(-_LARGEST, _LARGEST)
        ends[-1] = starts[-1]
        align(ends, starts, len(self.driven["rotation"]))
        pieces = np.stack((starts, ends - starts), axis=1)
        scales = pieces[:, :, self.spans["scale"]]
        scales[:, 0] -= self.rest_scales
        if (np.abs(scales) <= _SCALE_NOISE * np.abs(self.rest_scales)).all():
            scales[:] = 0
        return times, pieces
