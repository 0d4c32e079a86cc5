"""glTF primitives as meshes."""

from typing import Any, Literal

import numpy as np

from ancon import AnyArray, Floats
from ancon_models._gltf.accessors import Accessors
from ancon_models._gltf.compression import decode_draco
from ancon_models._gltf.omissions import report_primitive
from ancon_models._gltf.parts import Part
from ancon_scene import BlendShape, Mesh, to_srgb

_ATTRIBUTES = {
    "POSITION": ("positions", (3,)),
    "NORMAL": ("normals", (3,)),
    "TANGENT": ("tangents", (4,)),
    "TEXCOORD_0": ("uvs", (2,)),
    "TEXCOORD_1": ("uvs2", (2,)),
    "COLOR_0": ("colors", (3, 4)),
}
_MODES = dict(enumerate(("points", "lines", "line loop", "line strip", "triangles", "strip", "fan")))
_TOPOLOGIES: dict[int, Literal["points", "lines", "triangles"]] = {1: "points", 2: "lines", 3: "triangles"}
_MESH_COST = 16384  # Charged per mesh and blend shape, for the time that even an empty one takes.


def read_primitive(primitive: Part, mesh: Part, accessors: Accessors) -> Mesh | None:
    """None if it has no positions, which glTF says to skip."""
    if "POSITION" not in primitive.child("attributes"):
        return None
    report_primitive(primitive)
    faces, decoded = None, dict[str, AnyArray]()
    if draco := primitive.extension("KHR_draco_mesh_compression"):
        data = accessors.view(draco.link("bufferView", "bufferViews"))[0]
        accessors.charge(len(data) * 64, draco)
        faces, decoded = decode_draco(draco, data)
    arrays = _attributes(primitive.child("attributes"), accessors, decoded)
    count = len(arrays["positions"])
    indices = _indices(primitive, accessors, count) if faces is None else faces.reshape(-1, 3)
    if indices.size and indices.max() >= count:
        primitive.fail(f"holds the index {indices.max()}, and there are {count} vertices", "indices")
    shapes = _blend_shapes(primitive, mesh, accessors, count)
    if "normals" in arrays:
        arrays["normals"] = _unit(arrays["normals"])
    elif indices.shape[1] == 3:
        arrays.pop("tangents", None)
        row = sum(array.shape[1] for array in arrays.values()) + 6 * len(shapes) + 12
        accessors.charge(indices.size * row * 4, primitive)
        arrays, indices, shapes = _flat_shaded(arrays, indices, shapes)
    accessors.charge(_MESH_COST * (1 + len(shapes)), primitive)
    with primitive.locating_errors():
        options: dict[str, Any] = {"topology": _TOPOLOGIES[indices.shape[1]], **arrays}
        return Mesh(indices=indices, blend_shapes=shapes, name=mesh.name(f"Mesh {mesh.index}"), **options)


def _attributes(attributes: Part, accessors: Accessors, decoded: dict[str, AnyArray]) -> dict[str, AnyArray]:
    arrays: dict[str, AnyArray] = {}

    def read(key: str, widths: tuple[int, ...]) -> AnyArray:
        accessor = attributes.link(key, "accessors")
        if key.startswith("JOINTS"):
            array = accessors.integers(accessor, 4, decoded.get(key))
        else:
            array = accessors.floats(accessor, widths, decoded.get(key))
        if arrays and len(array) != len(arrays["positions"]):
            attributes.fail(f"has {len(array)} items, and POSITION has {len(arrays['positions'])}", key)
        return array

    for key, (name, widths) in _ATTRIBUTES.items():
        if key in attributes:
            arrays[name] = read(key, widths)
    if "colors" in arrays:
        arrays["colors"] = to_srgb(arrays["colors"].clip(0, 1))
    for name in ("uvs", "uvs2", "tangents"):  # Exporters leave NaN at degenerate triangles.
        if name in arrays:
            arrays[name] = np.where(np.isfinite(arrays[name]), arrays[name], 0)
    sets = 0
    while f"JOINTS_{sets}" in attributes:
        sets += 1
    if sets:
        arrays["joints"] = np.hstack([read(f"JOINTS_{n}", (4,)) for n in range(sets)])
        arrays["weights"] = np.hstack([read(f"WEIGHTS_{n}", (4,)) for n in range(sets)]).clip(0)
    return arrays


def _indices(primitive: Part, accessors: Accessors, count: int) -> AnyArray:
    """A row per point, line or triangle."""
    mode = primitive.option("mode", _MODES, 4)
    if "indices" in primitive:
        order = accessors.integers(primitive.link("indices", "accessors"), 1)[:, 0]
    else:
        order = np.arange(count, dtype=np.uint32)
    if corners := {"points": 1, "lines": 2, "triangles": 3}.get(mode):
        return order[: len(order) - len(order) % corners].reshape(-1, corners)
    if mode == "line loop":
        return np.stack((order, np.roll(order, -1)), axis=1)
    if mode == "line strip":
        return np.stack((order[:-1], order[1:]), axis=1)
    first, second, third = order[:-2], order[1:-1], order[2:]
    if mode == "fan":
        return np.stack((second, third, order[:1].repeat(len(third))), axis=1)
    triangles = np.stack((first, second, third), axis=1)
    triangles[1::2] = triangles[1::2, [0, 2, 1]]  # Every other one winds the other way.
    return triangles


def _blend_shapes(primitive: Part, mesh: Part, accessors: Accessors, count: int) -> list[BlendShape]:
    names = mesh.extras.get("targetNames") or primitive.extras.get("targetNames")
    shapes = []
    for target in primitive.children("targets"):
        accessors.charge(count * 12, target)
        offsets = {"POSITION": np.zeros((count, 3), np.float32)}
        for key in ("POSITION", "NORMAL"):
            if key in target:
                offsets[key] = accessors.floats(target.link(key, "accessors"), (3,))
                if len(offsets[key]) != count:
                    target.fail(f"has {len(offsets[key])} items, and the mesh has {count} vertices", key)
        name = names[target.index] if isinstance(names, list) and target.index < len(names) else None
        name = name if name and isinstance(name, str) else str(target.index)
        shapes.append(BlendShape(name, offsets["POSITION"], offsets.get("NORMAL")))
    return shapes


def _flat_shaded(
    arrays: dict[str, AnyArray], indices: AnyArray, shapes: list[BlendShape]
) -> tuple[dict[str, AnyArray], AnyArray, list[BlendShape]]:
    """Give each triangle its own normal, as glTF asks. Vertices stay shared if that changes nothing."""
    positions, corners = arrays["positions"], indices.ravel()
    by_corner = [_face_normals(positions + offsets, indices) for offsets in (0, *(s.positions for s in shapes))]
    by_vertex = [np.zeros_like(positions) for _ in by_corner]
    for shared, own in zip(by_vertex, by_corner, strict=True):
        shared[corners] = own
    if not all(np.allclose(shared[corners], own, atol=1e-4) for shared, own in zip(by_vertex, by_corner, strict=True)):
        arrays = {name: array[corners] for name, array in arrays.items()}
        shapes = [shape._replace(positions=shape.positions[corners]) for shape in shapes]
        indices, by_vertex = np.arange(len(corners), dtype=np.uint32).reshape(-1, 3), by_corner
    normals, *morphed = by_vertex
    shapes = [shape._replace(normals=each - normals) for shape, each in zip(shapes, morphed, strict=True)]
    return {**arrays, "normals": normals}, indices, shapes


def _face_normals(positions: Floats, indices: AnyArray) -> Floats:
    a, b, c = positions[indices.T]
    return _unit(np.cross((b - a).astype(np.float64), c - a)).repeat(3, axis=0)


def _unit(vectors: AnyArray) -> Floats:
    """Normalise vectors. Those with no direction become zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.where(np.isfinite(lengths) & (lengths > 0), vectors / lengths, 0).astype(np.float32)
