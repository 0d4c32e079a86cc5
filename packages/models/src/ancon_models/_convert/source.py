"""Assimp's structs as plain arrays."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np

from ancon import AnyArray
from ancon_models._convert.assimp import Assimp, text

_FLOAT, _DOUBLE, _STRING = 1, 2, 3  # The types of a material's properties.


@dataclass(eq=False)
class SourceNode:
    name: str
    matrix: AnyArray
    meshes: list["SourceMesh"]
    parent: "SourceNode | None"
    pose: tuple[AnyArray, AnyArray, AnyArray] | None = None  # If known. Tracks need the same signs of scale.


@dataclass
class SourceBone:
    name: str
    inverse_bind: AnyArray
    vertices: AnyArray
    weights: AnyArray
    node: SourceNode | None = None


@dataclass
class SourceShape:
    name: str
    weight: float
    positions: AnyArray
    normals: AnyArray | None


@dataclass
class SourceMesh:
    name: str
    material: int
    faces: AnyArray
    attributes: dict[str, AnyArray]  # By glTF's names.
    bones: list[SourceBone]
    shapes: list[SourceShape]


@dataclass
class SourceTake:
    name: str
    length: float
    ticks_per_second: float
    tracks: dict[tuple[SourceNode, str], tuple[AnyArray, AnyArray]]  # By node and channel: seconds and values.


class Source:
    """A whole scene. Its nodes come parents first."""

    def __init__(self, assimp: Assimp, scene: Any) -> None:
        self._assimp = assimp
        meshes = [self._mesh(mesh) for mesh in _each(scene.mMeshes, scene.mNumMeshes)]
        self.nodes = _nodes(scene.mRootNode.contents, meshes)
        self._named = {node.name: node for node in reversed(self.nodes)}
        for bone in (bone for mesh in meshes for bone in mesh.bones):
            bone.node = self._named.get(bone.name)
        self.materials = [_material(material) for material in _each(scene.mMaterials, scene.mNumMaterials)]
        self.takes = [self._take(take) for take in _each(scene.mAnimations, scene.mNumAnimations)]
        self.embedded: dict[str, bytes] = {}
        """Image files, by each name that a material may call them."""
        for number, texture in enumerate(_each(scene.mTextures, scene.mNumTextures)):
            if not texture.mHeight:  # Then it is a whole file of mWidth bytes, as in FBX and DAE it always is.
                data = ctypes.string_at(texture.pcData, texture.mWidth)
                self.embedded |= {f"*{number}": data, text(texture.mFilename.data): data}

    def _mesh(self, mesh: Any) -> SourceMesh:
        count = mesh.mNumVertices
        attributes = {"POSITION": _floats(mesh.mVertices, count, 3)}
        for name, pointer, width, kept in (
            ("NORMAL", mesh.mNormals, 3, 3),
            ("TEXCOORD_0", mesh.mTextureCoords[0], 3, 2),
            ("TEXCOORD_1", mesh.mTextureCoords[1], 3, 2),
            ("COLOR_0", mesh.mColors[0], 4, 4),
        ):
            if pointer:
                attributes[name] = _floats(pointer, count, width)[:, :kept]
        bones = []
        for bone in _each(ctypes.cast(mesh.mBones, ctypes.POINTER(ctypes.POINTER(self._assimp.bone))), mesh.mNumBones):
            pairs = _records(bone.mWeights, bone.mNumWeights, np.dtype([("vertex", "u4"), ("weight", "f4")]))
            bones.append(
                SourceBone(text(bone.mName.data), _matrix(bone.mOffsetMatrix), pairs["vertex"], pairs["weight"])
            )
        shapes = [
            SourceShape(
                text(shape.mName.data),
                shape.mWeight,
                _floats(shape.mVertices, shape.mNumVertices, 3),
                _floats(shape.mNormals, shape.mNumVertices, 3) if shape.mNormals else None,
            )
            for shape in _each(mesh.mAnimMeshes, mesh.mNumAnimMeshes)
        ]
        return SourceMesh(text(mesh.mName.data), mesh.mMaterialIndex, _faces(mesh), attributes, bones, shapes)

    def _take(self, animation: Any) -> SourceTake:
        rate = animation.mTicksPerSecond or 25.0
        take = SourceTake(text(animation.mName.data), animation.mDuration / rate, rate, {})
        for channel in _each(animation.mChannels, animation.mNumChannels):
            node = self._named.get(text(channel.mNodeName.data))
            for name, pointer, count, width, size in (
                ("position", channel.mPositionKeys, channel.mNumPositionKeys, 3, 24),
                ("rotation", channel.mRotationKeys, channel.mNumRotationKeys, 4, self._assimp.rotation_key_size),
                ("scale", channel.mScalingKeys, channel.mNumScalingKeys, 3, 24),
            ):
                if node and count:
                    ticks, values = _keys(pointer, count, width, size)
                    take.tracks[node, name] = ticks / rate, values
        take.length = max([take.length, *(float(times[-1]) for times, _ in take.tracks.values())])
        return take


def _each(pointers: Any, count: int) -> list[Any]:
    return [pointers[index].contents for index in range(count) if pointers[index]]


def _records(pointer: Any, count: int, dtype: np.dtype[Any]) -> AnyArray:
    return np.frombuffer(ctypes.string_at(pointer, count * dtype.itemsize) if count else b"", dtype)


def _floats(pointer: Any, count: int, width: int) -> AnyArray:
    return _records(pointer, count * width, np.dtype("f4")).reshape(count, width)


def _matrix(struct: Any) -> AnyArray:
    return np.frombuffer(bytes(struct), np.float32).reshape(4, 4).astype(np.float64)


def _keys(pointer: Any, count: int, width: int, size: int) -> tuple[AnyArray, AnyArray]:
    layout = np.dtype({"names": ["time", "value"], "formats": ["f8", f"{width}f4"], "itemsize": size})
    keys = _records(pointer, count, layout)
    order = np.argsort(keys["time"], kind="stable")
    return keys["time"][order], keys["value"][order]


def _faces(mesh: Any) -> AnyArray:
    faces = _records(mesh.mFaces, mesh.mNumFaces, np.dtype([("corners", "u4"), ("address", np.uintp)], align=True))
    corners = int(faces["corners"].max(initial=1))
    addresses = faces["address"][faces["corners"] == corners].tolist()
    return np.frombuffer(b"".join([ctypes.string_at(at, 4 * corners) for at in addresses]), "u4").reshape(-1, corners)


def _nodes(root: Any, all_meshes: list[SourceMesh]) -> list[SourceNode]:
    nodes: list[SourceNode] = []
    stack: list[tuple[Any, SourceNode | None]] = [(root, None)]
    while stack:
        node, parent = stack.pop()
        meshes = [all_meshes[node.mMeshes[index]] for index in range(node.mNumMeshes)]
        nodes.append(SourceNode(text(node.mName.data), _matrix(node.mTransformation), meshes, parent))
        stack += [(child, nodes[-1]) for child in reversed(_each(node.mChildren, node.mNumChildren))]
    return nodes


def _material(material: Any) -> dict[tuple[str, int], Any]:
    """By key and kind of texture. pyassimp drops the kind, so that its textures overwrite each other."""
    values: dict[tuple[str, int], Any] = {}
    for entry in _each(material.mProperties, material.mNumProperties):
        data = ctypes.string_at(entry.mData, entry.mDataLength)
        kind = {_FLOAT: "f4", _DOUBLE: "f8"}.get(entry.mType, "i4" if len(data) % 4 == 0 else "u1")
        if not entry.mIndex:
            value = text(data[4:].partition(b"\0")[0]) if entry.mType == _STRING else np.frombuffer(data, kind).tolist()
            values[text(entry.mKey.data), entry.mSemantic] = value
    return values
