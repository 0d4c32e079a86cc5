"""Writes pieces as a binary glTF file, with a skin and clips if they have bones."""

import json
import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ancon import AnyArray, vec3
from art.shapes import Piece

FINISHES: dict[str, dict[str, Any]] = {
    "paint": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.9}},
    "gloss": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.35}},
    "metal": {"pbrMetallicRoughness": {"metallicFactor": 1, "roughnessFactor": 0.2}},
    "cloth": {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 1}},
    "steel": {"pbrMetallicRoughness": {"metallicFactor": 0.55, "roughnessFactor": 0.38}},
    "ghost": {
        "pbrMetallicRoughness": {"baseColorFactor": [0.02, 0.3, 0.25, 1], "metallicFactor": 0},
        "emissiveFactor": [0.05, 1, 0.7],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
    },
    "flame": {
        "pbrMetallicRoughness": {"baseColorFactor": [0.9, 0.6, 0.05, 1], "metallicFactor": 0},
        "emissiveFactor": [1, 0.45, 0.03],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 2.6}},
    },
}


class Bone(NamedTuple):
    parent: str | None
    place: vec3  # In the model's space.


class Motion(NamedTuple):
    """Evenly spaced keys: three numbers for a "translation", or x, y, z and w for a "rotation"."""

    bone: str
    path: str
    seconds: float
    keys: AnyArray


class Document:
    def __init__(self) -> None:
        self.binary = b""
        self.json: dict[str, Any] = {
            "asset": {"version": "2.0"},
            "extensionsUsed": ["KHR_materials_emissive_strength"],
            "scenes": [{"nodes": [0]}],
        }

    def add(self, kind: str, **item: object) -> int:
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def store(self, values: AnyArray, dtype: str = "<f4", **more: object) -> int:
        data = (np.round(values, 4) + 0.0).astype(dtype)  # Rounded, so that another machine's sine gives the same.
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.binary), byteLength=data.nbytes)
        self.binary += data.tobytes() + bytes(-data.nbytes % 4)
        columns = data.reshape(len(data), -1)
        if dtype == "<f4":
            more |= {"min": columns.min(0).tolist(), "max": columns.max(0).tolist()}
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[columns.shape[1]]
        code = {"u1": 5121, "<u2": 5123, "<f4": 5126}[dtype]
        return self.add("accessors", bufferView=view, componentType=code, count=len(data), type=kind, **more)

    def packed(self) -> bytes:
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def glb(
    pieces: Sequence[Piece],
    skeleton: Mapping[str, Bone] | None = None,
    clips: Mapping[str, Sequence[Motion]] | None = None,
) -> bytes:
    document, bones = Document(), list(skeleton or ())
    groups: dict[tuple[str, bool], list[Piece]] = {}
    for piece in pieces:
        groups.setdefault((piece.finish, piece.smooth), []).append(piece)
    mesh = document.add("meshes", primitives=[primitive(document, group, bones) for group in groups.values()])
    document.add("nodes", name="Body", mesh=mesh, **({"skin": 0} if bones else {}))
    if skeleton:
        add_skin(document, skeleton)
    for name, motions in (clips or {}).items():
        add_clip(document, name, motions, bones)
    return document.packed()


def primitive(document: Document, pieces: list[Piece], bones: list[str]) -> dict[str, object]:
    starts = np.cumsum([0, *(len(piece.points) for piece in pieces[:-1])])
    triangles = np.concatenate([piece.triangles + start for piece, start in zip(pieces, starts, strict=True)])
    colors = np.concatenate([np.insert(piece.colors, 3, 1, axis=1) for piece in pieces])
    attributes = {
        "POSITION": document.store(np.concatenate([piece.points for piece in pieces])),
        "COLOR_0": document.store(np.round(colors * 255), "u1", normalized=True),
    }
    if pieces[0].smooth:  # Without normals, it is drawn in facets.
        attributes["NORMAL"] = document.store(np.concatenate([normals(piece) for piece in pieces]))
    if bones:
        joints, weights = zip(*(binding(piece, bones) for piece in pieces), strict=True)
        attributes["JOINTS_0"] = document.store(np.concatenate(joints), "u1")
        attributes["WEIGHTS_0"] = document.store(np.concatenate(weights), "u1", normalized=True)
    material = document.add("materials", name=pieces[0].finish, **FINISHES[pieces[0].finish])
    return {"attributes": attributes, "indices": document.store(triangles.ravel(), "<u2"), "material": material}


def normals(piece: Piece) -> AnyArray:
    _, shared = np.unique(piece.points.round(5) + 0.0, axis=0, return_inverse=True)  # A pole is many vertices.
    shared, (a, b, c) = shared.ravel(), piece.points[piece.triangles.T]
    sums = np.zeros_like(piece.points)
    np.add.at(sums, shared[piece.triangles], np.cross(b - a, c - a)[:, None])
    unit: AnyArray = sums[shared] / np.linalg.norm(sums[shared], axis=1, keepdims=True)
    return unit


def binding(piece: Piece, bones: list[str]) -> tuple[AnyArray, AnyArray]:
    heights = piece.points[:, 1]
    upper = np.round((heights - heights.min()) / np.ptp(heights) * 255) * (len(piece.bones) > 1)
    weights = np.column_stack((255 - upper, upper, 0 * upper, 0 * upper))
    return np.where(weights, (bones.index(piece.bones[0]), bones.index(piece.bones[-1]), 0, 0), 0), weights


def add_skin(document: Document, skeleton: Mapping[str, Bone]) -> None:
    """The bones become nodes 1 and up, with the root first."""
    for name, (parent, place) in skeleton.items():
        offset = place - skeleton[parent].place if parent else place
        node = document.add("nodes", name=name, translation=[round(side, 4) for side in offset])
        if parent:
            document.json["nodes"][1 + list(skeleton).index(parent)].setdefault("children", []).append(node)
    document.json["scenes"][0]["nodes"].append(1)
    unbind = np.tile(np.eye(4), (len(skeleton), 1, 1))
    unbind[:, 3, :3] = -np.array([bone.place for bone in skeleton.values()])
    document.add("skins", joints=list(range(1, len(skeleton) + 1)), inverseBindMatrices=document.store(unbind))


def add_clip(document: Document, name: str, motions: Sequence[Motion], bones: list[str]) -> None:
    times = document.store(np.linspace(0, motions[0].seconds, len(motions[0].keys)))
    samplers = [{"input": times, "output": document.store(motion.keys)} for motion in motions]
    channels = [
        {"sampler": number, "target": {"node": 1 + bones.index(motion.bone), "path": motion.path}}
        for number, motion in enumerate(motions)
    ]
    document.add("animations", name=name, samplers=samplers, channels=channels)
