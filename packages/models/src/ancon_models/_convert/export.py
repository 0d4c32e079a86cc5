"""A scene from Assimp as glTF, in metres."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.glb import INDICES, VERTICES, Glb
from ancon_models._convert.materials import Looks
from ancon_models._convert.source import Source, SourceBone, SourceMesh, SourceNode, SourceTake
from ancon_models._poses import decompose, is_sheared
from ancon_scene import to_linear

_PATHS = {"position": "translation", "rotation": "rotation", "scale": "scale", "weights": "weights"}
_MODES = {1: 0, 2: 1, 3: 4}  # By the corners of a face.
_XYZW = [1, 2, 3, 0]
_MOST_INFLUENCES = 8


class Exporter:
    """The root's scale, which is the file's unit, goes into every length: a sword on a hand keeps its size."""

    def __init__(self, source: Source, glb: Glb, looks: Looks, warn: Callable[[str], None]) -> None:
        self._source, self._glb, self._looks, self._warn = source, glb, looks, warn
        root = source.nodes[0]
        position, rotation, scale = decompose(root.matrix)
        self._unit = float(np.abs(scale).max()) or 1.0
        root.pose = position / self._unit, rotation, scale / self._unit
        plain = np.allclose(root.matrix[:3], np.eye(4)[:3] * self._unit, rtol=0, atol=1e-6 * self._unit)
        used = [bone.node for node in source.nodes for mesh in node.meshes for bone in mesh.bones]
        moved = [node for take in source.takes for node, _ in take.tracks]
        needed = root.meshes or not plain or root in used or root in moved or len(source.nodes) == 1
        self._numbers = {node: number for number, node in enumerate(source.nodes[not needed :])}
        self._meshes: dict[object, int] = {}

    def write(self) -> None:
        nodes = [self._node(node) for node in self._numbers]
        tops = []
        for node, number in self._numbers.items():
            if node.parent in self._numbers:
                nodes[self._numbers[node.parent]].setdefault("children", []).append(number)
            else:
                tops.append(number)
        self._glb.json |= {"nodes": nodes, "scenes": [{"nodes": tops}], "scene": 0}
        for take in self._source.takes:
            if take.tracks:
                self._glb.add("animations", self._animation(take))

    def _node(self, node: SourceNode) -> dict[str, Any]:
        if node.pose is None and is_sheared(node.matrix):
            self._warn(f"{node.name!r} is sheared, which a transform cannot hold. Apply its transform before export.")
        position, rotation, scale = node.pose or decompose(node.matrix)
        fields: dict[str, Any] = {"name": node.name, "translation": (position * self._unit).tolist()}
        fields |= {"rotation": rotation[_XYZW].tolist(), "scale": scale.tolist()}
        meshes = [mesh for mesh in node.meshes if len(mesh.faces)]
        if not meshes:
            return fields
        joints: dict[object, SourceBone] = {}
        skinned = any(mesh.bones for mesh in meshes)
        key = (tuple(id(mesh.faces) for mesh in meshes), node if skinned else None)
        if key not in self._meshes:
            shapes = max((mesh.shapes for mesh in meshes), key=len)
            mesh = {
                "name": meshes[0].name,
                "primitives": [self._primitive(m, node if skinned else None, joints) for m in meshes],
            }
            names = {"weights": [shape.weight for shape in shapes], "extras": {"targetNames": [s.name for s in shapes]}}
            self._meshes[key] = self._glb.add("meshes", mesh | (names if shapes else {}))
        fields["mesh"] = self._meshes[key]
        if skinned:
            if lost := next((bone.name for bone in joints.values() if bone.node is None), None):
                raise AssetError(f"the bone {lost!r} of {node.name!r} is missing. Export it with its skeleton.")
            binds = np.array([bone.inverse_bind for bone in joints.values()])
            binds[:, :3, 3] *= self._unit
            numbers = [self._numbers[bone.node or node] for bone in joints.values()]
            skin = {"joints": numbers, "inverseBindMatrices": self._glb.accessor(binds.transpose(0, 2, 1))}
            fields["skin"] = self._glb.add("skins", skin)
        return fields

    def _primitive(
        self, mesh: SourceMesh, skinned: SourceNode | None, joints: dict[object, SourceBone]
    ) -> dict[str, Any]:
        attributes = {**mesh.attributes, "POSITION": mesh.attributes["POSITION"] * self._unit}
        if "NORMAL" in attributes:
            attributes["NORMAL"] = _unit_vectors(attributes["NORMAL"])
        if "COLOR_0" in attributes:
            attributes["COLOR_0"] = to_linear(attributes["COLOR_0"].clip(0, 1))
        if skinned is not None:
            attributes |= _influences(mesh, skinned, joints)
        groups = [attributes]
        for shape in mesh.shapes:
            groups.append({"POSITION": (shape.positions - mesh.attributes["POSITION"]) * self._unit})
            if shape.normals is not None and "NORMAL" in attributes:
                turned = _unit_vectors(shape.normals) - attributes["NORMAL"]
                if np.abs(turned).max() > 1e-5:
                    groups[-1]["NORMAL"] = turned
        kept, renumbered = _weld([array for group in groups for array in group.values()])
        stored = [
            {
                name: self._glb.accessor(a[kept], "<u2" if "JOINTS" in name else "<f4", VERTICES)
                for name, a in group.items()
            }
            for group in groups
        ]
        return {
            "attributes": stored[0],
            "indices": self._glb.accessor(renumbered[mesh.faces.ravel()], "<u4", INDICES),
            "mode": _MODES[mesh.faces.shape[1]],
            "material": self._looks.material(mesh.material, has_uvs="TEXCOORD_0" in attributes),
            **({"targets": stored[1:]} if mesh.shapes else {}),
        }

    def _animation(self, take: SourceTake) -> dict[str, Any]:
        samplers, channels = list[object](), list[object]()
        for (node, channel), (times, values) in take.tracks.items():
            keys = np.flatnonzero(np.diff(times.astype(np.float32), prepend=-np.inf) > 0)
            keys = keys[:1] if (values == values[0]).all() else keys
            stored = values[keys] * (self._unit if channel == "position" else 1)
            stored = stored[:, _XYZW] if channel == "rotation" else stored.ravel() if channel == "weights" else stored
            channels.append(
                {"sampler": len(samplers), "target": {"node": self._numbers[node], "path": _PATHS[channel]}}
            )
            samplers.append({"input": self._glb.accessor(times[keys]), "output": self._glb.accessor(stored)})
        extras = {"ancon_ticks_per_second": take.ticks_per_second, "ancon_length_seconds": take.length}
        return {"name": take.name, "samplers": samplers, "channels": channels, "extras": extras}


def _unit_vectors(vectors: AnyArray) -> AnyArray:
    finite = np.where(np.isfinite(vectors), vectors, 0)
    result: AnyArray = finite / np.maximum(np.linalg.norm(finite, axis=1, keepdims=True), 1e-30)
    return result


def _weld(arrays: list[AnyArray]) -> tuple[AnyArray, AnyArray]:
    """The vertices to keep, in order, and each old one's new number. Assimp's own step ignores weights and shapes."""
    rows = np.ascontiguousarray(np.hstack(arrays, dtype=np.float32))
    _, firsts, groups = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[groups]


def _influences(mesh: SourceMesh, node: SourceNode, joints: dict[object, SourceBone]) -> dict[str, AnyArray]:
    """The JOINTS and WEIGHTS attributes. Bones are added to `joints` as they are met."""
    count = len(mesh.attributes["POSITION"])
    numbers, vertices, weights = (np.concatenate(column) for column in zip(*_pulls(mesh, node, joints), strict=True))
    order = np.lexsort((-weights, vertices))
    numbers, vertices, weights = numbers[order], vertices[order], weights[order]
    ranks = np.arange(len(vertices)) - vertices.searchsorted(vertices)
    kept, width = ranks < _MOST_INFLUENCES, 4 if ranks.max() < 4 else _MOST_INFLUENCES
    bones, shares = np.zeros((2, count, width))
    bones[vertices[kept], ranks[kept]], shares[vertices[kept], ranks[kept]] = numbers[kept], weights[kept]
    shares /= shares.sum(axis=1, keepdims=True)
    columns = {"JOINTS": bones, "WEIGHTS": shares}
    return {f"{name}_{n}": array[:, 4 * n : 4 * n + 4] for n in range(width // 4) for name, array in columns.items()}


def _pulls(mesh: SourceMesh, node: SourceNode, joints: dict[object, SourceBone]) -> Iterator[tuple[AnyArray, ...]]:
    """For each bone: its number, repeated, and its vertices and weights. Vertices on no bone follow the node."""
    loose = np.ones(len(mesh.attributes["POSITION"]), np.bool_)
    for bone in mesh.bones:
        loose[bone.vertices[bone.weights > 0]] = False
    own = SourceBone(node.name, np.eye(4), np.flatnonzero(loose), np.ones(loose.sum()), node)
    for bone in (*mesh.bones, own) if loose.any() else mesh.bones:
        joints.setdefault(key := (bone.node, bone.inverse_bind.tobytes()), bone)
        pulling = bone.weights > 0
        yield np.full(pulling.sum(), list(joints).index(key)), bone.vertices[pulling], bone.weights[pulling]
