"""A model's nodes in the model's own space, at rest or through a clip."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, NotFoundError, check, suggest
from ancon_models._animation.clip import Channel, Clip
from ancon_models._animation.curves import Curves
from ancon_models._animation.quaternions import multiply, rotate
from ancon_models._model import Model, ModelNode


class Placement(NamedTuple):
    """A node at n times, components first. Scales multiply axis by axis, which is exact while they are uniform."""

    position: AnyArray
    rotation: AnyArray
    scale: AnyArray

    def then(self, local: "Placement") -> "Placement":
        position = self.position + rotate(self.rotation, self.scale * local.position)
        return Placement(position, multiply(self.rotation, local.rotation), self.scale * local.scale)


ORIGIN = Placement(np.zeros((3, 1)), np.eye(4)[:, :1], np.ones((3, 1)))


def local_rest(node: ModelNode) -> Placement:
    return Placement(*(np.array(tuple(part), float)[:, None] for part in (node.position, node.rotation, node.scale)))


class Skeleton:
    """Computes each node when it is first asked for. With no clip, the pose is the rest pose."""

    def __init__(self, nodes: Mapping[str, ModelNode], clip: Clip | None = None, times: AnyArray | None = None) -> None:
        self._nodes, self._times = nodes, times
        self._tracks = {(track.node, track.channel): track for track in clip.tracks} if clip else {}
        self._placed: dict[str | None, Placement] = {None: ORIGIN}

    def __getitem__(self, name: str | None) -> Placement:
        if name is not None and name not in self._placed:
            for each in reversed(lineage(self._nodes, name)):
                if each not in self._placed:
                    self._placed[each] = self._placed[self._nodes[each].parent].then(self._local(each))
        return self._placed[name]

    def _local(self, name: str) -> Placement:
        channels: tuple[Channel, ...] = ("position", "rotation", "scale")
        parts = list(local_rest(self._nodes[name]))
        for place, channel in enumerate(channels):
            if self._times is not None and (track := self._tracks.get((name, channel))):
                parts[place] = Curves([track]).at(self._times)[:, 0].T
        return Placement(*parts)


def lineage(nodes: Mapping[str, ModelNode], name: str) -> list[str]:
    """The node, its parent, and so on to the top."""
    line = [name]
    while (parent := nodes[line[-1]].parent) is not None:
        line.append(parent)
    return line


def common_ancestor(nodes: Mapping[str, ModelNode], names: Iterable[str]) -> str | None:
    """The lowest node that is, or is above, each of them."""
    first, *others = (lineage(nodes, name) for name in names)
    return next((name for name in first if all(name in line for line in others)), None)


def require_bone(model: Model, name: str, user: str) -> str:
    """`user` says what needs it, such as "LookAt"."""
    if check.text(name, f"The name of a bone for {user}") not in model.nodes:
        raise NotFoundError(
            f"{model.name!r} has no bone {name!r}, which {user} needs.{suggest(name, model.nodes)} "
            "The names are in model.nodes."
        )
    return name
