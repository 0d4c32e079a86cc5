"""What an FBX node may be besides a pose: hidden, a level of detail, a camera or a light."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.source import SourceNode, Warn

_HIDE_LEVEL = 2
_LIGHTS = {0: "point", 1: "directional", 2: "spot"}
# glTF's cameras and lights face -Z. FBX's cameras face +X, and its lights -Y.
_CAMERA_AXES = np.array([(0, 0, -1, 0), (0, 1, 0, 0), (1, 0, 0, 0), (0, 0, 0, 1)], np.float64)
_LIGHT_AXES = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)], np.float64)
_MILLIMETRES_PER_INCH = 25.4
_ORTHO_HEIGHT = 30  # Units, at a zoom of 1.


def hidden_models(document: Document, parents: Mapping[Item, Item], warn: Warn) -> set[Item]:
    """Those whose meshes are not drawn. `parents` has parents first."""
    layers = [item for item in document.items if item.kind == "CollectionExclusive" and not item.number("Show", 1)]
    off = {model for layer in layers for model in layer.linked("Model")}
    off |= {model for model in parents if model.number("Visibility", 1) <= 0}
    spare = {level for model in parents for level in _spare_levels(model, warn)}
    inherited = "blender" not in document.application  # Blender hides one object at a time.
    for model, parent in parents.items():
        if parent in spare:
            spare.add(model)
        if parent in off and inherited and model.number("Visibility Inheritance", 1):
            off.add(model)
    return off | spare | {model for model in parents if not model.number("Show", 1)}


def _spare_levels(model: Item, warn: Warn) -> list[Item]:
    groups, levels = model.linked("NodeAttribute", "LodGroup"), model.linked("Model")
    if not groups or len(levels) < 2:
        return []
    warn("each LOD group shows its most detailed level at every distance. The other levels' renderers are disabled.")
    usable = (
        level
        for number, level in enumerate(levels)
        if groups[0].number(f"DisplayLevels|Level{number}", 0) != _HIDE_LEVEL and level.number("Visibility", 1) > 0
    )
    shown = next(usable, None)
    return [level for level in levels if level is not shown]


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
