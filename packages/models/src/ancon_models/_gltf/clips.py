"""glTF animations as clips."""

from collections.abc import Mapping

from ancon import Floats
from ancon_models._animation.clip import Channel, Clip, Interpolation, Track
from ancon_models._gltf.accessors import Accessors
from ancon_models._gltf.parts import Part
from ancon_models._gltf.tree import Names
from ancon_models._model import ModelNode

_CHANNELS: dict[str, tuple[Channel, int]] = {
    "translation": ("position", 3),
    "rotation": ("rotation", 4),
    "scale": ("scale", 3),
    "weights": ("weights", 1),
}
_INTERPOLATIONS: dict[str, Interpolation] = {"LINEAR": "linear", "STEP": "step", "CUBICSPLINE": "cubic"}
WXYZ = [3, 0, 1, 2]  # glTF stores w last.


def read_clips(root: Part, nodes: Mapping[int, ModelNode], accessors: Accessors) -> list[Clip]:
    names, clips = Names(), []
    timelines: dict[int, Floats] = {}  # Most tracks of a clip share one.
    for animation in root.all("animations"):
        samplers, tracks = animation.children("samplers"), []
        for channel in animation.children("channels"):
            target = channel.child("target")
            path = target.get("path", str)
            if path not in _CHANNELS or "node" not in target:
                target.warn("only the poses and blend shapes of nodes are animated. Other channels are left out.")
                continue
            node = nodes.get(target.link("node", "nodes").index)
            if node is not None and (path != "weights" or node.blend_weights):
                tracks.append(_track(channel.link("sampler", samplers), node, path, accessors, timelines))
        name = names.claim(animation.name(f"Animation {animation.index}"))
        with animation.blamed():  # A converted FBX take keeps its frame rate and its length in extras.
            extras = animation.extras
            rate, length = extras.get("ancon_ticks_per_second", 1000), extras.get("ancon_length_seconds")
            clips.append(Clip(name, tracks, length_seconds=length, ticks_per_second=rate))
    return clips


def _track(sampler: Part, node: ModelNode, path: str, accessors: Accessors, timelines: dict[int, Floats]) -> Track:
    channel, width = _CHANNELS[path]
    timeline = sampler.link("input", "accessors")
    if timeline.index not in timelines:
        timelines[timeline.index] = accessors.floats(timeline, (1,))[:, 0]
    values = accessors.floats(sampler.link("output", "accessors"), (width,))
    if channel == "rotation":
        values = values.take(WXYZ, 1)
    elif channel == "weights":
        if len(values) % len(node.blend_weights):
            sampler.fail(f"has {len(values)} weights, for a mesh with {len(node.blend_weights)} blend shapes", "output")
        values = values.reshape(-1, len(node.blend_weights))
    interpolation = sampler.option("interpolation", _INTERPOLATIONS, "LINEAR")
    with sampler.blamed():
        return Track(node.name, channel, timelines[timeline.index], values, interpolation)
