"""What an FBX node may be besides a pose: hidden, a level of detail, a camera or a light."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.source import SourceLod, SourceNode, Warn

_SHOW_LEVEL, _HIDE_LEVEL = 1, 2
_LIGHTS = {0: "point", 1: "directional", 2: "spot"}
# glTF's cameras and lights face -Z. FBX's cameras face +X, and its lights -Y.
_CAMERA_AXES = np.array([(0, 0, -1, 0), (0, 1, 0, 0), (1, 0, 0, 0), (0, 0, 0, 1)], np.float64)
_LIGHT_AXES = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)], np.float64)
_MILLIMETRES_PER_INCH = 25.4
_ORTHO_HEIGHT = 30  # Units, at a zoom of 1.


def hidden_models(document: Document, parents: Mapping[Item, Item]) -> set[Item]:
    """Those whose meshes are not drawn. `parents` has parents first."""
    layers = [item for item in document.items if item.kind == "CollectionExclusive" and not item.number("Show", 1)]
    off = {model for layer in layers for model in layer.linked("Model")}
    off |= {model for model in parents if model.number("Visibility", 1) <= 0}
    spare = {level for model in parents for level in _hidden_levels(model)}
    inherited = "blender" not in document.application  # Blender hides one object at a time.
    for model, parent in parents.items():
        if parent in spare:
            spare.add(model)
        if parent in off and inherited and model.number("Visibility Inheritance", 1):
            off.add(model)
    return off | spare | {model for model in parents if not model.number("Show", 1)}


def _hidden_levels(model: Item) -> list[Item]:
    return [level for level, display, _ in _levels(model) if display == _HIDE_LEVEL]


def _levels(model: Item) -> list[tuple[Item, float, float]]:
    """The children of a LOD group, each with how it is displayed and the threshold at which it ends."""
    return [
        (level, group.number(f"DisplayLevels|Level{number}", 0), group.number(f"Thresholds|Level{number}", 0))
        for group in model.linked("NodeAttribute", "LodGroup")[:1]
        for number, level in enumerate(model.linked("Model"))
    ]


def lod_group(model: Item, nodes: Mapping[Item, SourceNode], warn: Warn) -> SourceLod | None:
    """Read a LOD group. A level that is always or never shown is left out, and the next one takes its range."""
    levels = [(level, end) for level, display, end in _levels(model) if display not in (_SHOW_LEVEL, _HIDE_LEVEL)]
    if not levels:
        return None
    group, ends = model.linked("NodeAttribute", "LodGroup")[0], [end for _, end in levels[:-1]]
    lod = SourceLod([nodes[level] for level, _ in levels])
    if not all(0 < end < 1e30 for end in ends):
        warn(f"the LOD group {model.name!r} has no thresholds, and changes level at the default sizes.")
    elif group.number("ThresholdsUsedAsPercentage", 0):
        lod.sizes = sorted((end / 100 for end in ends), reverse=True)
    else:
        lod.distances = sorted(ends)
    if group.number("MinMaxDistance", 0):
        lod.max_distance = _positive(group, "MaxDistance", 100)
        if group.number("MinDistance", 0) > 0:
            warn(f"the LOD group {model.name!r} is drawn however near it is.")
    return lod


def camera_or_light(model: Item, parent: SourceNode, warn: Warn) -> list[SourceNode]:
    """Each on a node of its own, which turns it the right way."""
    found = [
        SourceNode(f"{model.name} (camera)", _CAMERA_AXES, [], parent, camera=_camera(item))
        for item in model.linked("NodeAttribute", "Camera")
    ]
    for item in model.linked("NodeAttribute", "Light"):
        if kind := _LIGHTS.get(int(item.number("LightType", 0))):
            found.append(SourceNode(f"{model.name} (light)", _LIGHT_AXES, [], parent, light=_light(item, kind)))
        else:
            warn("its area and volume lights are left out.")
    if found and any(to in ("LookAtProperty", "UpVectorProperty") for _, to in model.inputs):
        warn("its cameras and lights do not turn toward their targets.")
    return found


def _camera(item: Item) -> dict[str, Any]:
    near = _positive(item, "NearPlane", 10)
    planes = {"znear": near, "zfar": max(_positive(item, "FarPlane", 4000), 2 * near)}
    if item.number("CameraProjectionType", 0):
        half = _ORTHO_HEIGHT * _positive(item, "OrthoZoom", 1) / 2
        return planes | {"xmag": half, "ymag": half}
    film = _positive(item, "FilmHeight", 0.612) * _MILLIMETRES_PER_INCH
    return planes | {"yfov": 2 * math.atan(film / 2 / _positive(item, "FocalLength", 34.89))}


def _light(item: Item, kind: str) -> dict[str, Any]:
    color = np.nan_to_num(item.vector("Color", 1)).clip(0, 1).tolist()
    light = {"type": kind, "color": color, "intensity": _positive(item, "Intensity", 100) / 100}
    outer = math.radians(min(_positive(item, "OuterAngle", 45), 180)) / 2
    inner = min(math.radians(_positive(item, "InnerAngle", 0)) / 2, outer)
    return light | ({"spot": {"innerConeAngle": inner, "outerConeAngle": outer}} if kind == "spot" else {})


def _positive(item: Item, name: str, default: float) -> float:
    value = item.number(name, default)
    return value if 0 < value < 1e30 else default
