"""A source model as glTF, in metres."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.glb import INDICES, VERTICES, Glb
from ancon_models._convert.materials import MaterialWriter
from ancon_models._convert.polygons import equal_rows, face_areas, unit_vectors
from ancon_models._convert.source import SourceBone, SourceMesh, SourceModel, SourceNode, SourceTake, Warn
from ancon_models._poses import decompose, is_sheared
from ancon_scene import to_linear

_PATHS = {"position": "translation", "rotation": "rotation", "scale": "scale", "weights": "weights"}
_MODES = {1: 0, 2: 1, 3: 4}  # By the corners of a face.
_XYZW = [1, 2, 3, 0]
_MAX_INFLUENCES = 8
_NOTICEABLE_WEIGHT = 0.01


class Exporter:
    """The root's scale, which is the file's unit, goes into every length: a sword on a hand keeps its size."""

    def __init__(self, source: SourceModel, glb: Glb, materials: MaterialWriter, warn: Warn) -> None:
        self._source, self._glb, self._materials, self._warn = source, glb, materials, warn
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
        self._lights: list[dict[str, Any]] = []

    def write(self) -> None:
        nodes = [self._node(node) for node in self._numbers]
        tops = []
        for node, number in self._numbers.items():
            if node.parent in self._numbers:
                nodes[self._numbers[node.parent]].setdefault("children", []).append(number)
            else:
                tops.append(number)
        self._glb.json |= {"nodes": nodes, "scenes": [{"nodes": tops}], "scene": 0}
        if self._lights:
            self._glb.extend(self._glb.json, "KHR_lights_punctual", {"lights": self._lights})
        for take in self._source.takes:
            if take.tracks:
                self._glb.add("animations", self._animation(take))

    def _node(self, node: SourceNode) -> dict[str, Any]:
        if node.pose is None and is_sheared(node.matrix):
            self._warn(f"{node.name!r} is sheared, which a transform cannot hold. Apply its transform before export.")
        position, rotation, scale = node.pose or decompose(node.matrix)
        fields: dict[str, Any] = {"name": node.name, "translation": (position * self._unit).tolist()}
        fields |= {"rotation": rotation[_XYZW].tolist(), "scale": scale.tolist()}
        if node.camera:
            lens = {key: v * (1 if key == "yfov" else self._unit) for key, v in node.camera.items()}
            kind = "perspective" if "yfov" in lens else "orthographic"
            fields["camera"] = self._glb.add("cameras", {"type": kind, kind: lens})
        if node.light:
            self._glb.extend(fields, "KHR_lights_punctual", {"light": len(self._lights)})
            self._lights.append(node.light)
        meshes = [mesh for mesh in node.meshes if len(mesh.faces)]
        if (meshes and not node.visible) or node.light:
            self._glb.extend(fields, "KHR_node_visibility", {"visible": False})
        elif meshes and not all(above.visible for above in node.lineage()):
            fields["extras"] = {"ancon_visible": True}  # glTF has no way to show the child of a hidden node.
        if lod := node.lod:
            fields.setdefault("extras", {})["ancon_lod"] = {
                "levels": [self._numbers[level] for level in lod.levels],
                "sizes": lod.sizes,
                "distances": lod.distances and [distance * self._unit for distance in lod.distances],
                "max_distance": lod.max_distance and lod.max_distance * self._unit,
            }
        return fields | self._mesh(node, meshes) if meshes else fields

    def _mesh(self, node: SourceNode, meshes: list[SourceMesh]) -> dict[str, int]:
        joints: dict[object, SourceBone] = {}
        skinned = any(mesh.bones for mesh in meshes)
        key = (tuple((id(mesh.faces), mesh.material) for mesh in meshes), node if skinned else None)
        if key not in self._meshes:
            shapes = max((mesh.shapes for mesh in meshes), key=len)
            mesh = {
                "name": meshes[0].name,
                "primitives": [self._primitive(m, node if skinned else None, joints) for m in meshes],
            }
            names = {"weights": [shape.weight for shape in shapes], "extras": {"targetNames": [s.name for s in shapes]}}
            self._meshes[key] = self._glb.add("meshes", mesh | (names if shapes else {}))
        fields = {"mesh": self._meshes[key]}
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
        used, faces = np.unique(mesh.faces, return_inverse=True)
        attributes = self._attributes({name: array[used] for name, array in mesh.attributes.items()}, faces)
        points = mesh.points[used]
        if skinned is not None:
            attributes |= self._influences(mesh, points, skinned, joints)
        groups = [attributes]
        for shape in mesh.shapes:
            groups.append({"POSITION": shape.positions[points] * self._unit})
            if shape.normals is not None and "NORMAL" in attributes:
                turned = unit_vectors(attributes["NORMAL"] + shape.normals[points]) - attributes["NORMAL"]
                if np.abs(turned).max() > 1e-5:
                    groups[-1]["NORMAL"] = turned
        kept, renumbered = equal_rows([array for group in groups for array in group.values()])
        stored = [
            {
                name: self._glb.accessor(a[kept], "<u2" if "JOINTS" in name else "<f4", VERTICES)
                for name, a in group.items()
            }
            for group in groups
        ]
        return {
            "attributes": stored[0],
            "indices": self._glb.accessor(renumbered[faces.ravel()], "<u4", INDICES),
            "mode": _MODES[mesh.faces.shape[1]],
            "material": self._materials.material(mesh),
            **({"targets": stored[1:]} if mesh.shapes else {}),
        }

    def _attributes(self, attributes: dict[str, AnyArray], faces: AnyArray) -> dict[str, AnyArray]:
        if "NORMAL" in attributes:
            attributes["NORMAL"] = normals = unit_vectors(attributes["NORMAL"])
            if faces.shape[1] == 3:  # Where a file gives normals for only some faces, the rest are flat.
                bare = faces[~normals[faces].any(axis=(1, 2))]
                normals[bare] = unit_vectors(face_areas(attributes["POSITION"], bare))[:, None]
        if "COLOR_0" in attributes:
            attributes["COLOR_0"] = to_linear(attributes["COLOR_0"].clip(0, 1))
        for name in {"TEXCOORD_0", "TEXCOORD_1"} & attributes.keys():  # glTF's origin is the top left corner.
            attributes[name] = np.where(np.isfinite(attributes[name]), attributes[name], 0) * (1, -1) + (0, 1)
        return attributes | {"POSITION": attributes["POSITION"] * self._unit}

    def _influences(
        self, mesh: SourceMesh, points: AnyArray, node: SourceNode, joints: dict[object, SourceBone]
    ) -> dict[str, AnyArray]:
        """The JOINTS and WEIGHTS attributes of `points`. Bones are added to `joints` as they are met."""
        numbers, pulled, weights = map(np.concatenate, zip(*_bone_weights(mesh, points, node, joints), strict=True))
        order = np.lexsort((-weights, pulled))
        numbers, pulled, weights = numbers[order], pulled[order].astype(np.intp), weights[order]
        ranks = np.arange(len(pulled)) - pulled.searchsorted(pulled)
        kept, width = ranks < _MAX_INFLUENCES, 4 if ranks.max() < 4 else _MAX_INFLUENCES
        if (weights[~kept] > _NOTICEABLE_WEIGHT).any():
            self._warn(f"only the {_MAX_INFLUENCES} strongest bones of a vertex are kept. Limit them before export.")
        bones, shares = np.zeros((2, points.max() + 1, width))
        bones[pulled[kept], ranks[kept]], shares[pulled[kept], ranks[kept]] = numbers[kept], weights[kept]
        columns = {"JOINTS": bones[points], "WEIGHTS": shares[points] / shares[points].sum(axis=1, keepdims=True)}
        return {f"{name}_{n}": each[:, 4 * n : 4 * n + 4] for n in range(width // 4) for name, each in columns.items()}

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


def _bone_weights(
    mesh: SourceMesh, points: AnyArray, node: SourceNode, joints: dict[object, SourceBone]
) -> Iterator[tuple[AnyArray, ...]]:
    """For each bone: its number, repeated, and its points and weights. Points with no bone follow the node."""
    loose = np.setdiff1d(points, np.concatenate([[-1], *(bone.points[bone.weights > 0] for bone in mesh.bones)]))
    own = SourceBone(node.name, np.eye(4), loose, np.ones(len(loose)), node)
    wanted = np.zeros(mesh.points.max() + 2, np.bool_)  # The last stands for every point past the mesh's.
    wanted[points] = True
    for bone in (*mesh.bones, own) if len(loose) else mesh.bones:
        joints.setdefault(key := (bone.node, bone.inverse_bind.tobytes()), bone)
        pulling = (bone.weights > 0) & wanted.take(bone.points, mode="clip")
        yield np.full(pulling.sum(), list(joints).index(key)), bone.points[pulling], bone.weights[pulling]
