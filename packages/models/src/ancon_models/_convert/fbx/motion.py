"""Replaces the nodes and takes that Assimp made of an FBX file."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.fbx.deformers import Channel, bones
from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.fbx.poses import Take, euler
from ancon_models._convert.source import Source, SourceNode, SourceTake
from ancon_models._poses import matrices

_HELPER = "_$AssimpFbx$_"  # In the names of the nodes that Assimp adds for pivots.
_MOVERS = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")
_ALONG_OWN_AXES, _PLAIN, _NOT_AT_ALL = range(3)  # InheritType: how a node takes its parent's scale.


def correct(source: Source, data: bytes, warn: Callable[[str], None]) -> None:
    document = Document(data)
    if any(item.kind == "Geometry" and item.role.endswith(("Nurbs", "Surface", "Patch")) for item in document.items):
        warn("its NURBS surfaces are left out. Convert them to polygons before export.")
    stacks = [None, *document.takes]
    builder = _Builder([Take(stack, document.frame_rate, warn) for stack in stacks], document.to_engine)
    pairs = _paired(source.nodes, document)
    made = {document.root: builder.nodes[0]}
    for _, model, parent in pairs:
        made[model] = builder.add(model, made[parent])
    for old, model, _ in pairs:
        if old.meshes:
            builder.dress(old, model, made, warn)
    source.nodes = builder.nodes
    source.takes = [
        SourceTake(stack.name, take.length, document.frame_rate, tracks)
        for stack, take, tracks in zip(document.takes, builder.takes[1:], builder.tracks[1:], strict=True)
        if tracks
    ]


def _paired(nodes: list[SourceNode], document: Document) -> list[tuple[SourceNode, Item, Item]]:
    """Each of Assimp's nodes, with its model and that one's parent. Both go depth first in the file's order."""
    root, names = document.root, {item.name for item in document.items if item.kind == "Model"}
    real = [node for node in nodes[1:] if _HELPER not in node.name or node.name in names]
    found: list[tuple[Item, Item]] = []
    stack = [(child, root) for child in reversed(root.linked("Model"))]
    while stack and len(found) <= len(real):
        found.append(stack.pop())
        stack += [(child, found[-1][0]) for child in reversed(found[-1][0].linked("Model"))]
    if len(found) != len(real):
        raise AssetError("its nodes do not form a tree. Export it again, as glTF if you can.")
    return [(node, model, parent) for node, (model, parent) in zip(real, found, strict=True)]


class _Builder:
    """Its lists have an entry per take, of which the first is the rest pose."""

    def __init__(self, takes: list[Take], to_engine: AnyArray) -> None:
        self.takes = takes
        self.nodes = [SourceNode("Root", to_engine, [], None)]
        self.tracks: list[dict[tuple[SourceNode, str], tuple[AnyArray, AnyArray]]] = [{} for _ in takes]
        ones = [np.ones((len(take.times), 3)) for take in takes]
        self._scales = {self.nodes[0]: (ones, ones)}  # A node's own scale, and the one that it was given here.

    def add(self, model: Item, parent: SourceNode) -> SourceNode:
        positions, rotations, own = map(list, zip(*(take.pose(model) for take in self.takes), strict=True))
        driven = [take.drives(model, *_MOVERS) for take in self.takes]
        scales, kind = own, model.number("InheritType", _PLAIN)
        parents_own, inherited = self._scales[parent]
        if kind in (_ALONG_OWN_AXES, _NOT_AT_ALL):
            if kind == _NOT_AT_ALL:
                scales = [scale * _inverse(theirs) for scale, theirs in zip(own, parents_own, strict=True)]
            if not all(np.allclose(each, each[:, :1], rtol=1e-4) for each in inherited):
                # An uneven scale can only be taken off before the node turns, which needs a node in between.
                unturned = [np.tile((1.0, 0, 0, 0), (len(each), 1)) for each in inherited]
                parent = self._node(
                    f"{model.name} (unscaled)", parent, driven, positions, unturned, [*map(_inverse, inherited)]
                )
                positions = [np.zeros_like(each) for each in positions]
                scales = [scale * theirs for scale, theirs in zip(scales, inherited, strict=True)]
        node = self._node(model.name, parent, driven, positions, rotations, scales)
        self._scales[node] = own, scales
        return node

    def _node(self, name: str, parent: SourceNode, driven: list[bool], *channels: list[AnyArray]) -> SourceNode:
        position, rotation, scale = (channel[0][0] for channel in channels)
        node = SourceNode(name, _matrix(position, rotation, scale), [], parent, (position, rotation, scale))
        self.nodes.append(node)
        for kind, channel in zip(("position", "rotation", "scale"), channels, strict=True):
            for take, tracks, moves, values in zip(self.takes, self.tracks, driven, channel, strict=True):
                if moves or not np.allclose(values, channel[0]):
                    tracks[node, kind] = take.times, values
        return node

    def dress(self, old: SourceNode, model: Item, made: dict[Item, SourceNode], warn: Callable[[str], None]) -> None:
        """A geometric transform moves a node's mesh and not its children, so it gets a node of its own."""
        node = made[model]
        turn = euler(model.vector("GeometricRotation")[None])[0]
        pose = model.vector("GeometricTranslation"), turn, model.vector("GeometricScaling", 1)
        offset = _matrix(*pose)
        if not np.allclose(offset, np.eye(4)):
            self.nodes.append(node := SourceNode(f"{model.name} (geometry)", offset, [], node, pose))
        geometry = model.linked("Geometry")[0]
        channels = Channel.all_of(geometry) if all(mesh.shapes for mesh in old.meshes) else []
        for mesh in old.meshes:
            shapes = [shape for channel in channels for shape in channel.match(mesh, geometry, self.takes[0])]
            node.meshes.append(replace(mesh, bones=bones(mesh, geometry, offset, made, warn), shapes=shapes))
        for take, tracks in zip(self.takes, self.tracks, strict=True):
            if any(take.drives(channel.item, "DeformPercent") for channel in channels):
                tracks[node, "weights"] = take.times, np.hstack([channel.weights(take) for channel in channels])


def _inverse(scales: AnyArray) -> AnyArray:
    return 1 / np.where(np.abs(scales) > 1e-9, scales, 1)


def _matrix(position: AnyArray, rotation: AnyArray, scale: AnyArray) -> AnyArray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = matrices(rotation[None])[0] * scale, position
    return matrix
