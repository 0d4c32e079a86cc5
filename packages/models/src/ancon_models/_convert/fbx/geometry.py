"""The faces of an FBX mesh or line, and the values at their corners."""

from dataclasses import dataclass

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.fbx.document import Item
from ancon_models._convert.fbx.records import Record
from ancon_models._convert.polygons import primitives
from ancon_models._convert.source import Warn

# The kind of layer element, its values, its indices, their width, and glTF's names for those that are kept.
_ATTRIBUTES = (
    ("LayerElementNormal", "Normals", "NormalsIndex", 3, ("NORMAL",)),
    ("LayerElementUV", "UV", "UVIndex", 2, ("TEXCOORD_0", "TEXCOORD_1")),
    ("LayerElementColor", "Colors", "ColorIndex", 4, ("COLOR_0",)),
)
# The rest are recomputed, or matter only while modelling.
_LAYERS = ("Normal", "UV", "Color", "Material", "Tangent", "Binormal", "Smoothing", "Texture", "Visibility")
_MODELLING_LAYERS = ("EdgeCrease", "VertexCrease", "PolygonGroup", "UserData")


@dataclass
class Geometry:
    point_count: int
    points: AnyArray  # The point of each corner.
    attributes: dict[str, AnyArray]
    uv_names: tuple[str, ...]
    parts: list[tuple[int, AnyArray]]  # The number of a node's material, and the faces that have it.


def read_geometry(item: Item, name: str, warn: Warn) -> Geometry:
    record, is_line = item.record, item.role == "Line"
    positions = record.array("Points" if is_line else "Vertices").astype(np.float32).reshape(-1, 3)
    marked = record.array("PointsIndex" if is_line else "PolygonVertexIndex").astype(np.intp)
    if not len(marked):  # A point cloud.
        marked = ~np.arange(len(positions))
    points, last = np.where(marked < 0, ~marked, marked), marked < 0  # A face's last index is complemented.
    last[-1:] = True
    if points.max(initial=-1) >= len(positions):
        raise AssetError(f"{name!r} uses the vertex {points.max()}, and has {len(positions)}. Export it again.")
    attributes = {"POSITION": positions[points]}
    if is_line:
        starts = np.flatnonzero(~last)
        return Geometry(len(positions), points, attributes, (), [(0, np.stack((starts, starts + 1), axis=1))])
    sizes = np.diff(np.flatnonzero(last), prepend=-1)
    rows = {"ByPolygonVertex": np.arange(len(points)), "ByPolygon": np.arange(len(sizes)).repeat(sizes)}
    rows |= {"ByVertice": points, "ByVertex": points, "ByControlPoint": points, "AllSame": np.zeros_like(points)}
    for kind, values, indices, width, names in _ATTRIBUTES:
        for element, attribute in zip(_elements(record, kind, values), names, strict=False):
            if (found := _by_corner(element, values, indices, width, rows)) is None:
                warn(f"the {values} of {name!r} do not fit its faces, and are left out. Export it again.")
            else:
                attributes[attribute] = found
    _report(record, "NORMAL" in attributes, warn)
    slots = _material_slots(record.child("LayerElementMaterial"), len(sizes))
    kinds = primitives(attributes["POSITION"], np.arange(len(points)), sizes)
    parts = [(slot, faces[slots[owners] == slot]) for slot in dict.fromkeys(slots.tolist()) for faces, owners in kinds]
    uv_names = tuple(each.text("Name") for each in _elements(record, "LayerElementUV", "UV"))
    return Geometry(len(positions), points, attributes, uv_names, [part for part in parts if len(part[1])])


def _elements(record: Record, kind: str, values: str) -> list[Record]:
    found = [child for child in record.children if child.kind == kind and len(child.array(values))]
    return sorted(found, key=lambda element: element.values[:1])


def _by_corner(element: Record, values: str, indices: str, width: int, rows: dict[str, AnyArray]) -> AnyArray | None:
    table, at = element.array(values).astype(np.float32), rows.get(element.text("MappingInformationType"))
    if at is None or len(table) % width:
        return None
    if element.text("ReferenceInformationType") != "Direct" and len(order := element.array(indices).astype(np.intp)):
        if at.max(initial=0) >= len(order):
            return None
        at = order[at]
    if at.max(initial=0) >= len(table) // width:
        return None
    unset = np.full(width, values == "Colors", np.float32)  # For the index -1, which a corner with no value has.
    result: AnyArray = np.vstack((table.reshape(-1, width), unset))[at.clip(-1)]
    return result


def _material_slots(element: Record, faces: int) -> AnyArray:
    """The number of each face's material."""
    slots = element.array("Materials").astype(np.intp)[
        : 1 if element.text("MappingInformationType") == "AllSame" else faces
    ]
    return np.pad(slots, (0, max(faces - len(slots), 0)), "edge")[:faces] if len(slots) else np.zeros(faces, np.intp)


def _report(record: Record, has_normals: bool, warn: Warn) -> None:
    for child in record.children:
        layer = child.kind.removeprefix("LayerElement")
        if layer != child.kind and layer not in (*_LAYERS, *_MODELLING_LAYERS):
            warn(f"the {layer[:60]} layer of a mesh is left out.")
    if len(_elements(record, "LayerElementColor", "Colors")) > 1:
        warn("only the first set of vertex colours is kept.")
    if record.array("Smoothness").any():
        warn("its subdivision surfaces are drawn as their cages. Apply the smoothing before export.")
    if not has_normals and record.child("LayerElementSmoothing").array("Smoothing").any():
        warn("its smoothing groups are left out, so a mesh with no normals is flat-shaded. Export it with normals.")
