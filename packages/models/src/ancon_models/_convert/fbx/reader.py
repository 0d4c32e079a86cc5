"""An FBX file as a source model."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ancon_models._convert.fbx import omissions
from ancon_models._convert.fbx.attributes import camera_or_light, hidden_models, lod_group
from ancon_models._convert.fbx.deformers import Channel, read_skin
from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.fbx.geometry import Geometry, read_geometry
from ancon_models._convert.fbx.materials import Materials
from ancon_models._convert.fbx.nodes import NodeBuilder
from ancon_models._convert.fbx.poses import Take
from ancon_models._convert.source import SourceBone, SourceMesh, SourceModel, SourceNode, SourceTake, Warn


def read_fbx(data: bytes, warn: Warn) -> SourceModel:
    document = Document(data)
    omissions.report(document, warn)
    builder = NodeBuilder([Take(stack, document, warn) for stack in (None, *document.takes)], document.to_engine)
    parents = _parents(document, warn)
    nodes = {document.root: builder.nodes[0]}
    for model, parent in parents.items():
        nodes[model] = builder.add(model, nodes[parent])
    meshes, hidden = _Meshes(document, builder, nodes, warn), hidden_models(document, parents)
    for model in parents:
        meshes.add(model, visible=model not in hidden)
        nodes[model].lod = lod_group(model, nodes, warn)
        builder.nodes += camera_or_light(model, nodes[model], warn)
    takes = [
        SourceTake(stack.name, take.length, document.frame_rate, tracks)
        for stack, take, tracks in zip(document.takes, builder.takes[1:], builder.tracks[1:], strict=True)
        if tracks
    ]
    return SourceModel(builder.nodes, takes)


def _parents(document: Document, warn: Warn) -> dict[Item, Item]:
    """Each model's parent, depth first in the file's order."""
    parents: dict[Item, Item] = {}
    stack = [(child, document.root) for child in reversed(document.root.linked("Model"))]
    while stack:
        model, parent = stack.pop()
        if model is not document.root and model not in parents:
            parents[model] = parent
            stack += [(child, model) for child in reversed(model.linked("Model"))]
        elif parents.get(model) is not parent:
            warn(f"{model.name!r} has two parents, and is shown under the first alone.")
    for item in document.items:
        if item.kind == "Model" and item not in parents and item.linked("Geometry"):
            warn(f"{item.name!r} is not in the file's scene, and is left out.")
    return parents


class _Meshes:
    def __init__(self, document: Document, builder: NodeBuilder, nodes: dict[Item, SourceNode], warn: Warn) -> None:
        self._builder, self._nodes, self._warn = builder, nodes, warn
        self._maya = "maya" in document.application
        self._materials = Materials(document)
        self._geometries: dict[Item, Geometry] = {}
        self._uses = Counter(item for model in nodes for item in model.linked("Geometry"))

    def add(self, model: Item, *, visible: bool) -> None:
        items = [item for item in model.linked("Geometry") if self._geometry(item, model)]
        if not items:
            return
        builder, materials = self._builder, dict(enumerate(model.linked("Material")))
        node = builder.mesh_holder(model, self._nodes[model])
        node.visible = visible
        channels = Channel.all_of(items[0])
        for item in items:
            geometry, bones = self._geometries[item], self._bones(item, model, node)
            own_channels = channels if item is items[0] else []
            shapes = [each for channel in own_channels for each in channel.read(geometry.point_count, builder.takes[0])]
            for slot, faces in geometry.parts:
                mesh = SourceMesh(
                    item.name or model.name,
                    self._materials.of(materials.get(slot)),
                    faces,
                    geometry.attributes,
                    geometry.points,
                    geometry.uv_names,
                    bones,
                    shapes,
                )
                node.meshes.append(mesh)
        for take, tracks in zip(builder.takes, builder.tracks, strict=True):
            if any(take.drives(channel.item, "DeformPercent") for channel in channels):
                tracks[node, "weights"] = take.times, np.hstack([channel.weights(take) for channel in channels])

    def _geometry(self, item: Item, model: Item) -> bool:
        """Reads it, and says whether it has anything to draw."""
        if item.role in ("Mesh", "Line") and item not in self._geometries:
            self._geometries[item] = read_geometry(item, model.name, self._warn)
        return item in self._geometries and bool(self._geometries[item].parts)

    def _bones(self, item: Item, model: Item, holder: SourceNode) -> list[SourceBone]:
        node = self._nodes[model]
        bones, bound_at = read_skin(item, model.name, self._nodes, self._warn)
        if holder is not node:
            bones = [replace(bone, inverse_bind=bone.inverse_bind @ holder.matrix) for bone in bones]
        joints, repeated = [bone.node for bone in bones if bone.node], self._uses[item] > 1
        if not joints or not (self._maya or repeated) or not self._builder.strays(node, joints, bound_at, repeated):
            return bones
        # Maya skins a mesh where it was bound, and then moves it with its node. In glTF only bones can place a skin.
        copies = self._builder.copy_under(node, joints, np.linalg.pinv(bound_at))
        return [replace(bone, node=copies[joint]) for bone, joint in zip(bones, joints, strict=True)]
