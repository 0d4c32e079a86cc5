"""Assimp's structs as a source model."""

import ctypes
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ancon import AnyArray, decode_text
from ancon_models._convert.assimp import Assimp
from ancon_models._convert.polygons import primitives
from ancon_models._convert.source import SourceBone, SourceMaterial, SourceMesh, SourceModel, SourceNode, SourceTake

Properties: TypeAlias = dict[tuple[str, int], Any]
"""A material's values, by key and kind of texture."""
_FLOAT, _DOUBLE, _STRING = 1, 2, 3  # The types of a material's properties.


def read_scene(assimp: Assimp, scene: Any, material: Callable[[Properties], SourceMaterial]) -> SourceModel:
    materials = [material(_properties(each)) for each in _each(scene.mMaterials, scene.mNumMaterials)]
    meshes = [_parts(assimp, mesh, materials) for mesh in _each(scene.mMeshes, scene.mNumMeshes)]
    nodes = _nodes(scene.mRootNode.contents, meshes)
    named: dict[str, list[SourceNode]] = {}  # A branch that is instanced repeats its names.
    for node in nodes:
        named.setdefault(node.name, []).append(node)
    for node in nodes:
        node.meshes = [
            replace(mesh, bones=[replace(bone, node=_nearest(node, named.get(bone.name, []))) for bone in mesh.bones])
            for mesh in node.meshes
        ]
    return SourceModel(nodes, [_take(assimp, take, named) for take in _each(scene.mAnimations, scene.mNumAnimations)])


def embedded_images(scene: Any) -> dict[str, bytes]:
    """Image files, by each name that a material may call them."""
    found: dict[str, bytes] = {}
    for number, texture in enumerate(_each(scene.mTextures, scene.mNumTextures)):
        if not texture.mHeight:  # Then it is a whole file of mWidth bytes, as in DAE it always is.
            data = ctypes.string_at(texture.pcData, texture.mWidth)
            found |= {f"*{number}": data, decode_text(texture.mFilename.data): data}
    return found


def _nearest(node: SourceNode, candidates: list[SourceNode]) -> SourceNode | None:
    above = set(node.lineage())
    return max(candidates, key=lambda candidate: len(above.intersection(candidate.lineage())), default=None)


def _parts(assimp: Assimp, mesh: Any, materials: list[SourceMaterial]) -> list[SourceMesh]:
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
    for bone in _each(ctypes.cast(mesh.mBones, ctypes.POINTER(ctypes.POINTER(assimp.bone))), mesh.mNumBones):
        pairs = _records(bone.mWeights, bone.mNumWeights, np.dtype([("vertex", "u4"), ("weight", "f4")]))
        bind = _matrix(bone.mOffsetMatrix)
        bones.append(SourceBone(decode_text(bone.mName.data), bind, pairs["vertex"], pairs["weight"]))
    name, material = decode_text(mesh.mName.data), materials[mesh.mMaterialIndex]
    return [
        SourceMesh(name, material, faces, attributes, np.arange(count), bones=bones)
        for faces, _ in primitives(attributes["POSITION"], *_polygons(mesh))
    ]


def _take(assimp: Assimp, animation: Any, named: dict[str, list[SourceNode]]) -> SourceTake:
    rate = animation.mTicksPerSecond or 25.0
    take = SourceTake(decode_text(animation.mName.data), animation.mDuration / rate, rate, {})
    for channel in _each(animation.mChannels, animation.mNumChannels):
        for name, pointer, count, width, size in (
            ("position", channel.mPositionKeys, channel.mNumPositionKeys, 3, 24),
            ("rotation", channel.mRotationKeys, channel.mNumRotationKeys, 4, assimp.rotation_key_size),
            ("scale", channel.mScalingKeys, channel.mNumScalingKeys, 3, 24),
        ):
            for node in named.get(decode_text(channel.mNodeName.data), []) if count else []:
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


def _polygons(mesh: Any) -> tuple[AnyArray, AnyArray]:
    """The corners of all of them, and how many each has."""
    faces = _records(mesh.mFaces, mesh.mNumFaces, np.dtype([("size", "u4"), ("address", np.uintp)], align=True))
    corners = b"".join([ctypes.string_at(address, 4 * size) for size, address in faces.tolist() if size])
    return np.frombuffer(corners, "u4"), faces["size"].astype(np.intp)


def _nodes(root: Any, all_meshes: list[list[SourceMesh]]) -> list[SourceNode]:
    nodes: list[SourceNode] = []
    stack: list[tuple[Any, SourceNode | None]] = [(root, None)]
    while stack:
        node, parent = stack.pop()
        meshes = [part for index in range(node.mNumMeshes) for part in all_meshes[node.mMeshes[index]]]
        nodes.append(SourceNode(decode_text(node.mName.data), _matrix(node.mTransformation), meshes, parent))
        stack += [(child, nodes[-1]) for child in reversed(_each(node.mChildren, node.mNumChildren))]
    return nodes


def _properties(material: Any) -> Properties:
    """pyassimp drops the kind of a texture, so that its textures overwrite each other."""
    values: Properties = {}
    for entry in _each(material.mProperties, material.mNumProperties):
        data, key = ctypes.string_at(entry.mData, entry.mDataLength), (decode_text(entry.mKey.data), entry.mSemantic)
        kind = {_FLOAT: "f4", _DOUBLE: "f8"}.get(entry.mType, "i4" if len(data) % 4 == 0 else "u1")
        if entry.mType == _STRING:
            values.setdefault(key, decode_text(data[4:].partition(b"\0")[0]))
        else:
            values.setdefault(key, np.nan_to_num(np.frombuffer(data, kind)).tolist())
    return values
