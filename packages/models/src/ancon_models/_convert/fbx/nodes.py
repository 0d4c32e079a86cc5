"""The nodes of an FBX file, and their tracks in each take."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ancon import AnyArray
from ancon_models._convert.fbx.document import Item
from ancon_models._convert.fbx.poses import Take, euler
from ancon_models._convert.source import SourceNode, Tracks
from ancon_models._poses import matrices

_SAME_PLACE = 1e-3  # A tolerance, as a fraction of a matrix's size. Exporters round their bind matrices.
_MOVERS = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")
_ALONG_OWN_AXES, _PLAIN, _NOT_AT_ALL = range(3)  # InheritType: how a node takes its parent's scale.


class NodeBuilder:
    """Its lists have an entry per take, of which the first is the rest pose."""

    def __init__(self, takes: list[Take], to_engine: AnyArray) -> None:
        self.takes = takes
        self.nodes = [SourceNode("Root", to_engine, [], None)]
        self.tracks: list[Tracks] = [{} for _ in takes]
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
                # A non-uniform scale can only be cancelled before the node's rotation, which needs an extra node.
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

    def mesh_holder(self, model: Item, node: SourceNode) -> SourceNode:
        """A geometric transform moves a node's mesh and not its children, so it gets a node of its own."""
        turn = euler(model.vector("GeometricRotation")[None])[0]
        pose = model.vector("GeometricTranslation"), turn, model.vector("GeometricScaling", 1)
        if not np.allclose(offset := _matrix(*pose), np.eye(4)):
            self.nodes.append(node := SourceNode(f"{model.name} (geometry)", offset, [], node, pose))
        return node

    def strays(self, node: SourceNode, joints: list[SourceNode], bound_at: AnyArray, repeated: bool) -> bool:
        """Whether a skinned node is ever moved, apart from its skeleton, from where it was bound."""
        skeleton = {above for joint in joints for above in joint.lineage()}
        chain = node.lineage()[:-1]
        own, shared = [each for each in chain if each not in skeleton], [each for each in chain if each in skeleton]
        if self._animated(own):
            return True
        # A parent of both would move the mesh twice. Artists switch that off, and the file does not record it.
        if not repeated and (self._animated(shared) or not _same(_product(shared), np.eye(4))):
            return False
        return not _same(_product(chain), bound_at)

    def copy_under(self, node: SourceNode, joints: list[SourceNode], matrix: AnyArray) -> dict[SourceNode, SourceNode]:
        """Copies of `joints` and all above them, which move as those do, in the space `matrix` of `node`."""
        copies = {self.nodes[0]: SourceNode(f"{node.name} (skeleton)", matrix, [], node)}
        for joint in joints:
            for original in reversed(joint.lineage()):
                if original.parent and original not in copies:
                    name = f"{original.name} ({node.name})"
                    copies[original] = replace(original, name=name, meshes=[], lod=None, parent=copies[original.parent])
        self.nodes += copies.values()
        for tracks in self.tracks:
            tracks |= {
                (copies[each], kind): keys
                for (each, kind), keys in tracks.items()
                if each in copies and kind != "weights"
            }
        return copies

    def _animated(self, nodes: list[SourceNode]) -> bool:
        return any(
            not np.allclose(tracks[node, kind][1], rest, atol=1e-4)
            for node in nodes
            for kind, rest in zip(("position", "rotation", "scale"), node.pose or (), strict=True)
            for tracks in self.tracks
            if (node, kind) in tracks
        )


def _product(chain: list[SourceNode]) -> AnyArray:
    """The matrices of a node and those above it, as one."""
    return reduce(np.matmul, (node.matrix for node in reversed(chain)), np.eye(4))


def _same(first: AnyArray, second: AnyArray) -> bool:
    sizes = np.maximum(np.abs(second).max(axis=0), np.abs(second[:3, :3]).max())
    return bool((np.abs(first - second) <= _SAME_PLACE * sizes).all())


def _inverse(scales: AnyArray) -> AnyArray:
    return 1 / np.where(np.abs(scales) > 1e-9, scales, 1)


def _matrix(position: AnyArray, rotation: AnyArray, scale: AnyArray) -> AnyArray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = matrices(rotation[None])[0] * scale, position
    return matrix
