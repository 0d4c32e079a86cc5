"""glTF animations as clips."""

from collections.abc import Iterator, Mapping

import numpy as np

from ancon import Floats
from ancon_models._animation.clip import Channel, Clip, Interpolation, Track
from ancon_models._gltf.accessors import Accessors
from ancon_models._gltf.parts import Part
from ancon_models._gltf.tree import UniqueNames
from ancon_models._model import ModelNode

_CHANNELS: dict[str, tuple[Channel, int]] = {
    "translation": ("position", 3),
    "rotation": ("rotation", 4),
    "scale": ("scale", 3),
    "weights": ("weights", 1),
}
_INTERPOLATIONS: dict[str, Interpolation] = {"LINEAR": "linear", "STEP": "step", "CUBICSPLINE": "cubic"}
WXYZ = np.array((3, 0, 1, 2))  # glTF stores w last.


def read_clips(root: Part, nodes: Mapping[int, ModelNode], accessors: Accessors) -> list[Clip]:
    names, clips = UniqueNames(), []
    for animation in root.all("animations"):
        name = names.claim(animation.name(f"Animation {animation.index}"))
        with animation.locating_errors():
            tracks = list(_tracks(animation, nodes, accessors))
            if tracks and not np.isfinite(np.concatenate([track._values for track in tracks], axis=None)).all():
                animation.fail("holds keys that are not finite numbers")
            extras = animation.extras  # A converted take keeps its frame rate and its length there.
            rate, length = extras.get("ancon_ticks_per_second", 1000), extras.get("ancon_length_seconds")
            clips.append(Clip(name, tracks, length_seconds=length, ticks_per_second=rate))
    return clips


def _tracks(animation: Part, nodes: Mapping[int, ModelNode], accessors: Accessors) -> Iterator[Track]:
    """A clip's tracks. A character has thousands, so times that tracks share are checked only once."""
    samplers, firsts = animation.children("samplers"), dict[object, Track]()
    for link in animation.children("channels"):
        target = link.child("target")
        path = target.get("path", str)
        if path not in _CHANNELS or "node" not in target:
            if path != "pointer" or "KHR_animation_pointer" not in target.root.get("extensionsUsed", list, []):
                target.warn(f"its animated {path[:100]!r} is left out, as clips move only nodes and blend shapes.")
            continue
        node = nodes.get(target.link("node", "nodes").index)
        if node is None or (path == "weights" and not node.blend_weights):
            continue
        sampler = link.link("sampler", samplers)
        channel, values = _values(sampler, node, path, accessors)
        timeline, interpolation = (
            sampler.link("input", "accessors"),
            sampler.option("interpolation", _INTERPOLATIONS, "LINEAR"),
        )
        if first := firsts.get(key := (timeline, interpolation, len(values))):
            yield first._sibling(node.name, channel, values)
        else:
            firsts[key] = Track(node.name, channel, accessors.floats(timeline, (1,))[:, 0], values, interpolation)
            yield firsts[key]


def _values(sampler: Part, node: ModelNode, path: str, accessors: Accessors) -> tuple[Channel, Floats]:
    """A new array, so that the file's bytes can be freed."""
    channel, width = _CHANNELS[path]
    values = accessors.floats(sampler.link("output", "accessors"), (width,))
    if channel == "weights":
        if len(values) % len(node.blend_weights):
            sampler.fail(f"has {len(values)} weights, for a mesh with {len(node.blend_weights)} blend shapes", "output")
        values = values.reshape(-1, len(node.blend_weights))
    return channel, values.take(WXYZ, 1) if channel == "rotation" else values.copy()
