"""A glTF file as a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ancon import App, AssetFile
from ancon_models._gltf import omissions
from ancon_models._gltf.accessors import Accessors
from ancon_models._gltf.clips import WXYZ, read_clips
from ancon_models._gltf.components import Components
from ancon_models._gltf.container import SideFiles, open_gltf
from ancon_models._gltf.materials import Materials
from ancon_models._gltf.meshes import read_primitive
from ancon_models._gltf.parts import Part
from ancon_models._gltf.tree import NodeTree
from ancon_models._model import Model, ModelNode
from ancon_models._poses import decompose, is_sheared
from ancon_scene import Material, Mesh, Skin

_ENTITY_COST = 2048  # Bytes charged per entity and per renderer that an instance will have.
_BONE_COST = 64
_IDENTITY = tuple(np.eye(4).ravel())


def read_gltf(data: bytes, file: AssetFile, app: App) -> Model:
    """Errors name `file`, and side files are found from it."""
    root, binary = open_gltf(data, file.path)
    omissions.report(root)
    accessors = Accessors(binary, SideFiles(file), len(data))
    with np.errstate(all="ignore"), root.locating_errors():  # What is not finite is refused where it is used.
        reader = _Nodes(root, accessors, app)
        nodes = {part.index: list(reader.read(part)) for part in reader.tree.nodes}
        clips = read_clips(root, {index: made[0] for index, made in nodes.items()}, accessors)
        return Model([*(node for made in nodes.values() for node in made), *reader.loose()], clips, name=file.path)


class _Nodes:
    def __init__(self, root: Part, accessors: Accessors, app: App) -> None:
        self.tree = NodeTree(root)
        self._root = root
        self._accessors = accessors
        self._materials = Materials(accessors, app, root)
        self._components = Components(root, self.tree.names)
        self._meshes: dict[int, dict[str, Any]] = {}
        self._hidden: set[int] = set()
        self._skins: dict[int, tuple[Skin, list[str]]] = {}

    def read(self, node: Part) -> Iterator[ModelNode]:
        """The node, and then any copies of its mesh that it asks for."""
        tree = self.tree
        name, shown = tree.names[node.index], node.index in tree.shown
        parent = tree.names[tree.parents[node.index]] if node.index in tree.parents else None
        fields = self._mesh_fields(node) if shown and "mesh" in node else {}
        copies = node.extension("EXT_mesh_gpu_instancing") if fields else None
        cost = _ENTITY_COST * (1 + len(fields.get("parts", ()))) + _BONE_COST * len(fields.get("bones", ()))
        cost += _BONE_COST * len(fields.get("variants", ())) * len(fields.get("parts", ()))
        self._accessors.charge(cost, node)
        visible = self._is_visible(node)
        with node.locating_errors():
            components = self._components.of(node, visible) if shown else ()
            yield ModelNode(
                name, parent=parent, components=components, visible=visible, **_pose(node), **({} if copies else fields)
            )
            for pose in self._copies(copies.child("attributes"), cost) if copies else ():
                yield ModelNode(tree.unique.claim(name), parent=name, visible=visible, **pose, **fields)

    def loose(self) -> Iterator[ModelNode]:
        """A file with no nodes at all is a library of meshes, and each gets one."""
        for mesh in () if self._root.all("nodes") else self._root.all("meshes"):
            yield ModelNode(self.tree.unique.claim(mesh.name(f"Mesh {mesh.index}")), **self._parts(mesh))

    def _is_visible(self, node: Part) -> bool:
        """A hidden node hides all below it. Call it for parents first."""
        own = node.extension("KHR_node_visibility")
        inherited = self.tree.parents.get(node.index) in self._hidden and not node.extras.get("ancon_visible")
        if inherited or (own and not own.get("visible", bool, True)):
            self._hidden.add(node.index)
        return node.index not in self._hidden

    def _mesh_fields(self, node: Part) -> dict[str, Any]:
        mesh = node.link("mesh", "meshes")
        fields = dict(self._parts(mesh))
        parts: list[tuple[Mesh, Material]] = fields["parts"]
        shapes = max((len(geometry.blend_shapes) for geometry, _ in parts), default=0)
        self._accessors.charge(shapes * _BONE_COST, node)
        weights = (node if "weights" in node else mesh).numbers("weights", (0,) * shapes) if shapes else ()
        fields["blend_weights"] = weights
        if "skin" in node:
            fields["skin"], fields["bones"] = self._skin(node.link("skin", "skins"))
        return fields

    def _parts(self, mesh: Part) -> dict[str, Any]:
        """A node's `parts`, and its `variants` if it has any."""
        if mesh.index not in self._meshes:
            parts, choices = [], []
            for primitive in mesh.children("primitives"):
                if (geometry := read_primitive(primitive, mesh, self._accessors)) is not None:
                    parts.append((geometry, self._materials.of(primitive)))
                    choices.append(self._materials.variants_of(primitive))
            names = self._materials.variant_names if any(choices) else []
            self._accessors.charge(_BONE_COST * len(names) * len(parts), mesh)
            variants = {
                name: [chosen.get(index, usual) for chosen, (_, usual) in zip(choices, parts, strict=True)]
                for index, name in enumerate(names)
            }
            self._meshes[mesh.index] = {"parts": parts, "variants": variants}
        return self._meshes[mesh.index]

    def _skin(self, skin: Part) -> tuple[Skin, list[str]]:
        if skin.index not in self._skins:
            bones = [self.tree.names[bone.index] for bone in skin.links("joints", "nodes")]
            if "inverseBindMatrices" in skin:
                matrices = self._accessors.floats(skin.link("inverseBindMatrices", "accessors"), (16,))
                if len(matrices) < len(bones):
                    skin.fail(f"has {len(bones)} joints, and only {len(matrices)} inverse bind matrices")
            else:
                matrices = np.tile(np.array(_IDENTITY, np.float32), (len(bones), 1))
            with skin.locating_errors():
                self._skins[skin.index] = Skin(matrices[: len(bones)].reshape(-1, 4, 4).transpose(0, 2, 1)), bones
        return self._skins[skin.index]

    def _copies(self, attributes: Part, cost: int) -> Iterator[dict[str, Any]]:
        columns = {
            name: self._accessors.floats(attributes.link(key, "accessors"), (width,))
            for key, name, width in (("TRANSLATION", "position", 3), ("ROTATION", "rotation", 4), ("SCALE", "scale", 3))
            if key in attributes
        }
        counts = {len(column) for column in columns.values()} or {1}
        if len(counts) > 1:
            attributes.fail(f"has accessors of different lengths: {sorted(counts)}")
        self._accessors.charge(max(counts) * cost, attributes)
        if "rotation" in columns:
            columns["rotation"] = columns["rotation"][:, WXYZ]
        for row in range(max(counts)):
            yield {name: column[row].tolist() for name, column in columns.items()}


def _pose(node: Part) -> dict[str, Any]:
    if "matrix" in node and not np.array_equal(cells := node.numbers("matrix", _IDENTITY), _IDENTITY):
        matrix = cells.reshape(4, 4).T
        if is_sheared(matrix):
            node.warn(f"{node.place} is sheared, which a transform cannot hold. Apply its transform before export.")
        return dict(zip(("position", "rotation", "scale"), decompose(matrix), strict=True))
    rotation = node.numbers("rotation", (0, 0, 0, 1))[WXYZ]
    return {
        "position": node.numbers("translation", (0, 0, 0)),
        "rotation": rotation if rotation.any() else (1, 0, 0, 0),
        "scale": node.numbers("scale", (1, 1, 1)),
    }
