"""A DAE file as a source model."""

import math
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

import numpy as np

from ancon_models._convert.assimp import Assimp
from ancon_models._convert.assimp_scene import Properties, embedded_images, read_scene
from ancon_models._convert.collada import omissions
from ancon_models._convert.collada.repairs import check_indices, expand_instances, repaired, separate_skins
from ancon_models._convert.source import (
    FULL_TRANSPARENCY,
    Slot,
    SourceMap,
    SourceMaterial,
    SourceModel,
    SourceNode,
    Warn,
    is_tinted,
    roughness_of,
)
from ancon_models._convert.text import xml_text

_MODEL = "model.dae"
# By Assimp's kind of texture.
_SLOTS: dict[int, Slot] = {1: "color", 4: "emissive", 5: "bump", 6: "bump", 8: "opacity"}
_OTHER_MAPS = {2: "specular", 3: "ambient", 7: "shininess", 10: "ambient", 11: "reflection"}
_WRAPS = {1: "clamp", 2: "mirror", 3: "clamp"}
_CONSTANT = 9  # A shading model, in which a surface shows only what it emits.


def read_collada(data: bytes, warn: Warn) -> SourceModel:
    text = repaired(xml_text(data), warn)
    try:
        root = fromstring(text)
    except ParseError as error:  # Assimp is more lenient.
        warn(f"its XML has a fault ({error}), so parts of it may be left out. Export it again.")
        root = Element("COLLADA")
    check_indices(root)
    by_url = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}
    omissions.report(root, by_url, warn)
    if expand_instances(root, by_url) or root.find(".//instance_controller") is not None:
        separate_skins(root, by_url)
        text = tostring(root, "unicode")
    assimp = Assimp()
    scene = assimp.load(_MODEL, {_MODEL: text.encode()})
    images = embedded_images(scene)
    source = read_scene(assimp, scene, lambda properties: _material(properties, images))
    elements = {node.get("id") or node.get("sid"): node for node in root.iter("node")}
    for node in list(source.nodes):
        element = elements.get(node.name, Element("node"))
        shown = element.findtext("extra/technique/visibility", "1").strip().lower() not in ("0", "0.000000", "false")
        node.visible = shown and (node.parent is None or node.parent.visible)
        for use in (*element.iterfind("instance_camera"), *element.iterfind("instance_light")):
            if (described := by_url.get(use.get("url", ""))) is not None:
                source.nodes += _camera_or_light(described, node, warn)
    return source


def _material(values: Properties, images: dict[str, bytes]) -> SourceMaterial:
    def first(key: str, default: float, kind: int = 0) -> float:
        return float((values.get((key, kind)) or [default])[0])

    material = SourceMaterial(
        values.get(("?mat.name", 0), ""),
        color=tuple(values.get(("$clr.diffuse", 0), [0.8] * 3)[:3]),
        opacity=first("$mat.opacity", 1),
        roughness=roughness_of(first("$mat.shininess", 0), 100),
        emissive=tuple(values.get(("$clr.emissive", 0), [0] * 3)[:3]),
        double_sided=bool(first("$mat.twosided", 0)),
    )
    paths = {kind: path for (key, kind), path in values.items() if key == "$tex.file"}
    for kind, path in paths.items():
        if kind in _SLOTS:
            across, up, wide, tall, turn = values.get(("$tex.uvtrafo", kind), (0, 0, 1, 1, 0))
            u, v = (_WRAPS.get(int(first(f"$tex.mapmode{axis}", 0, kind)), "repeat") for axis in "uv")
            use = SourceMap(path, images.get(path), scale=(wide, tall), rotation=turn, offset=(across, up), wrap=(u, v))
            material.maps[_SLOTS[kind]] = replace(use, uv_set=int(first("$tex.uvwsrc", 0, kind)))
        elif path != paths.get(1):
            material.omitted.append(f"its {_OTHER_MAPS.get(kind, 'other')} map")
    # Exporters disagree on whether 0 or 1 is transparent, and few mean a surface to be invisible.
    if material.opacity <= 0:
        material.opacity = 1
        if "opacity" not in material.maps:
            material.omitted.append(FULL_TRANSPARENCY)
    if is_tinted(values.get(("$clr.specular", 0), [0])[:3]):
        material.omitted.append("its specular colour")
    if first("$mat.shadingm", 0) == _CONSTANT and not material.maps.keys() - {"emissive"}:
        material.color = (0, 0, 0) if material.maps or any(material.emissive) else material.color
    return material


def _camera_or_light(described: Element, parent: SourceNode, warn: Warn) -> list[SourceNode]:
    kind = described.find(".//technique_common/*")
    if kind is None or kind.tag == "ambient":
        warn("its ambient light is left out. A Skybox gives that light.")
        return []
    values: dict[str, Any] = {each.tag: _numbers(each) for each in kind}
    number = {name: value[0] for name, value in values.items() if value and value[0] > 0}
    node = SourceNode(f"{parent.name} ({described.tag})", np.eye(4), [], parent)
    aspect, near = number.get("aspect_ratio", 1), number.get("znear", 0.1)
    planes = {"znear": near, "zfar": max(number.get("zfar", 1000), 2 * near)}
    if kind.tag == "perspective":
        across = math.tan(math.radians(min(number.get("xfov", 45), 179)) / 2)
        node.camera = planes | {"yfov": math.radians(number.get("yfov", 0)) or 2 * math.atan(across / aspect)}
    elif kind.tag == "orthographic":
        tall = number.get("ymag", number.get("xmag", 1) / aspect)
        node.camera = planes | {"xmag": tall * aspect, "ymag": tall}
    elif kind.tag in ("directional", "point", "spot"):
        color = np.array((*values.get("color", ()), 1, 1, 1)[:3]).clip(0)
        peak = max(float(color.max()), 1)
        node.light = {"type": kind.tag, "color": (color / peak).tolist(), "intensity": peak}
        if kind.tag == "spot":
            node.light["spot"] = {"outerConeAngle": math.radians(min(number.get("falloff_angle", 180), 180)) / 2}
    return [node]


def _numbers(element: Element) -> list[float]:
    try:
        return [float(value) for value in np.nan_to_num(np.array((element.text or "").split(), np.float32))]
    except ValueError:
        return []
