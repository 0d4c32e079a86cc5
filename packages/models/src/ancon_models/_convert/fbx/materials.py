"""FBX materials: the format's own Lambert and Phong, and the physical ones of Maya and 3ds Max."""

import base64
import math
from dataclasses import replace
from typing import Any

import numpy as np

from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.source import FULL_TRANSPARENCY, Slot, SourceMap, SourceMaterial, is_tinted, roughness_of

# Properties are known by the last part of their names, in lower case and without underscores, which the tools share.
# What a texture can be connected to, best first:
_MAPS: dict[Slot, str] = {
    "color": "basecolor basecolormap texcolormap diffusecolor diffuse texmapdiffuse",
    "opacity": (
        "opacity opacitymap geometryopacity geometryopacitymap cutoutmap alphamap transparentcolor transparencyfactor"
    ),
    "normal": "normalmap normmap texnormalmap",
    "bump": "normalcamera geometrynormal normal bumpmap bump texmapbump",
    "emissive": "emissioncolor emissioncolormap emitcolormap emissionmap texemissivemap emissivecolor emissivefactor",
    "occlusion": "aomap texaomap ambientocclusionmap",
    "roughness": (
        "specularroughness specularroughnessmap roughnessmap texroughnessmap glossinessmap shininessexponent shininess"
    ),
    "metallic": "metalness metalnessmap basemetalness basemetalnessmap texmetallicmap",
}
_PREVIEW_MAPS = ("texglobaldiffusecube", "texglobalspecularcube", "texbrdflut")  # Maya's viewport lighting.
_EFFECTS = {
    "clear coat": "coat coatweight coating enableclearcoat",
    "sheen": "sheen fuzzweight enablesheen",
    "subsurface scattering": "subsurface subsurfaceweight scattering",
    "thin film": "thinfilm thinfilmweight",
    "anisotropy": "specularanisotropy specularroughnessanisotropy",
}
_NITS = 1000  # The luminance at which an emitter shows its colour as it is.
_MIN_GLASS_OPACITY = 0.2  # The opacity that stands in for clear glass.


def _key(name: str) -> str:
    return name.rpartition("|")[2].removesuffix(".shader").replace("_", "").lower()


class _Values:
    def __init__(self, properties: dict[str, list[Any]]) -> None:
        numeric = (item for item in properties.items() if all(isinstance(each, int | float) for each in item[1]))
        self._values = {_key(name): values for name, values in numeric}

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def color(self, keys: str, default: float) -> tuple[float, ...]:
        """The first of `keys` that it has."""
        values = next((self._values[key] for key in keys.split() if key in self._values), [default])
        return tuple(map(float, (values * 3)[:3]))

    def number(self, keys: str, default: float) -> float:
        return sum(self.color(keys, default)) / 3


class Materials:
    def __init__(self, document: Document) -> None:
        self._blender = "blender" in document.application
        self._made: dict[Item | None, SourceMaterial] = {None: SourceMaterial("DefaultMaterial", (0.8, 0.8, 0.8))}
        # An image that is used twice is embedded once.
        videos = [item for item in document.items if item.kind == "Video"]
        self._embedded = {_path(video): content for video in videos if (content := _content(video))}

    def of(self, item: Item | None) -> SourceMaterial:
        if item is not None and item not in self._made:
            self._made[item] = self._read(item)
        return self._made[item]

    def _read(self, item: Item) -> SourceMaterial:
        material = SourceMaterial(item.label.removeprefix("Material::"))  # Some exporters leave that out.
        physical = _Values({name: values for name, values in item.own.items() if "|" in name})
        if "basecolor" in physical:
            values, (tint, glow) = physical, _physical(material, physical)
        else:
            values = _Values({name: values for name, values in item.properties.items() if "|" not in name})
            tint, glow = self._classic(material, values, item)
        self._connect(material, item, values)
        for slot, factor in (("color", tint), ("emissive", glow)):
            if slot in material.maps:  # A texture takes the place of a colour, and keeps that colour's factor.
                material.maps[slot] = replace(material.maps[slot], factor=(factor,) * 3)
        if "color" in material.maps and not any(material.color):
            material.color = (0.8 * tint,) * 3  # Shown if the image is missing.
        if "opacity" in material.maps and material.opacity <= 0:
            material.opacity = 1
        return material

    def _classic(self, material: SourceMaterial, values: _Values, item: Item) -> tuple[float, float]:
        """Read a Lambert or Phong material. Returns the factors of its colour and its emission."""
        tint, glow = values.number("diffusefactor", 1), values.number("emissivefactor", 1)
        material.color = tuple(tint * each for each in values.color("diffusecolor diffuse", 0.8))
        material.emissive = tuple(glow * each for each in values.color("emissivecolor emissive", 0))
        clear = values.number("transparentcolor", 0) * values.number("transparencyfactor", 0)
        material.opacity = values.number("opacity", 1) if "Opacity" in item.own else (1 - clear) or 1
        if clear == 1 and "Opacity" not in item.own and not any("Transparen" in to for _, to in item.inputs):
            material.omitted.append(FULL_TRANSPARENCY)
        if material.opacity <= 0 and not values.number("transparencyfactor", 0):  # The two disagree.
            material.opacity = 1
        model = item.record.text("ShadingModel").lower()
        if model != "lambert":
            material.roughness = roughness_of(values.number("shininessexponent shininess", 0), 100)
            # Blender repeats the base colour there.
            if not self._blender and values.number("specularfactor", 1) and is_tinted(values.color("specularcolor", 0)):
                material.omitted.append("its specular colour")
        if self._blender:
            material.metallic = values.number("reflectionfactor", 0)
        material.normal_scale = values.number("bumpfactor", 1) or 1
        if model not in ("", "lambert", "phong", "blinn") and any("|" in name for name in item.own):
            material.omitted.append("its custom shader, of which only the plain colours and maps are read")
        return tint, glow

    def _connect(self, material: SourceMaterial, item: Item, values: _Values) -> None:
        textures = {_key(to): (each, to) for each, to in item.inputs if each.kind.endswith("Texture") and to}
        for key in list(textures):
            if not values.number(f"{key}on use{key.removeprefix('tex')}", 1) or key in _PREVIEW_MAPS:
                del textures[key]
        if self._blender and "reflectionfactor" in textures:
            textures["metalness"] = textures.pop("reflectionfactor")
        for slot, keys in _MAPS.items():
            found = [(key, textures.pop(key)[0]) for key in keys.split() if key in textures]
            if found and (use := self._map(found[0][1], material)):
                glossy = not self._blender if found[0][0].startswith("shininess") else _is_glossy(values)
                use = replace(use, remap=(1, -1)) if slot == "roughness" and glossy else use
                if "uvscale" in values:  # Maya's Stingray material tiles all of its maps at once.
                    scale, offset = values.color("uvscale", 1), values.color("uvoffset", 0)
                    use = replace(use, scale=(scale[0], scale[1]), offset=(offset[0], offset[1]))
                material.maps[slot] = use
        color = material.maps["color"].path if "color" in material.maps else None
        for key, (texture, to) in textures.items():
            if key != "ambientcolor" or _path(texture) != color:
                material.omitted.append(f"its {to.rpartition('|')[2].removesuffix('_map')[:60]} map")

    def _map(self, texture: Item, material: SourceMaterial) -> SourceMap | None:
        """From a network of textures, such as layers or 3ds Max's Normal Bump, the first that is a file."""
        network = [texture]
        for each in network:
            network += [below for below, _ in each.inputs if below.kind.endswith("Texture") and below not in network]
        files = [each for each in network if _path(each) or each.linked("Video")]
        if len(files) != 1:
            material.omitted.append("all but the first layer of a layered texture" if files else "procedural textures")
        if not files:
            return None
        texture, video = files[0], next(iter(files[0].linked("Video")), files[0])
        record, path = texture.record, _path(texture) or _path(video)
        scale = texture.own.get("Scaling") or record.child("ModelUVScaling").values or (1, 1)
        offset = texture.own.get("Translation") or record.child("ModelUVTranslation").values or (0, 0)
        turns, (u, v) = texture.vector("Rotation"), (texture.number(f"WrapMode{axis}", 0) for axis in "UV")
        for asked, what in (
            (texture.number("UVSwap", 0), "the swap of U and V"),
            (texture.number("CurrentMappingType", 0) not in (0, 6), "the projection"),
            (record.array("Cropping").any(), "the cropping"),
            (turns[:2].any(), "the tilt"),
            (texture.number("Texture alpha", 1) != 1, "the partial strength"),
            (video.number("ImageSequence", 0), "the later frames"),
        ):
            material.omitted += [f"{what} of a texture"] if asked else []
        return SourceMap(
            path or texture.name,
            _content(video) or self._embedded.get(_path(video)) or self._embedded.get(path),
            scale=(float(scale[0]), float(scale[1])),
            rotation=math.radians(turns[2]),
            offset=(float(offset[0]), float(offset[1])),
            wrap=("clamp" if u else "repeat", "clamp" if v else "repeat"),
            uv_set=str(texture.properties.get("UVSet", [""])[0]),
        )


def _physical(material: SourceMaterial, values: _Values) -> tuple[float, float]:
    """Standard Surface, OpenPBR, Stingray, and 3ds Max's own. Returns the factors of its colour and its emission."""
    tint = values.number("base baseweight", 1)
    glow = (
        values.number("emission emissionweight emissiveintensity", 1)
        * values.number("emissionluminance", _NITS)
        / _NITS
    )
    material.color = tuple(tint * each for each in values.color("basecolor", 0.8))
    material.emissive = tuple(glow * each for each in values.color("emissioncolor emitcolor emissive", 0))
    material.metallic = values.number("metalness basemetalness metallic", 0)
    roughness = values.number("specularroughness roughness glossiness", 0.5)
    material.roughness = 1 - roughness if _is_glossy(values) else roughness
    material.opacity = values.number("opacity geometryopacity", 1)
    material.normal_scale = values.number("bumpmapamt normalcamerafactor", 1) or 1
    material.double_sided, material.unlit = bool(values.number("doublesided", 0)), bool(values.number("unlit", 0))
    if glass := values.number("transmission transmissionweight transparency", 0) * values.number(
        "enabletransmission", 1
    ):
        material.opacity *= 1 - glass * (1 - material.metallic) * (1 - _MIN_GLASS_OPACITY)
        material.omitted.append("its transmission, which is drawn as plain transparency")
    material.omitted += [f"its {effect}" for effect, keys in _EFFECTS.items() if values.number(keys, 0) > 0]
    if "glossiness" in values and np.ptp(values.color("specular", 0)):
        material.omitted.append("its specular colour")
    if values.number("normalflipred", 0) or values.number("normalflipgreen", 0):
        material.omitted.append("the flipped channel of its normal map")
    return tint, glow


def _is_glossy(values: _Values) -> bool:
    return bool(values.number("roughnessinv", 0)) or values.number("useglossiness", 0) == 1


def _path(item: Item) -> str:
    return item.record.text("RelativeFilename") or item.record.text("FileName") or item.record.text("Filename")


def _content(video: Item) -> bytes:
    """A text file holds it as pieces of base64."""
    pieces = video.record.child("Content").values
    try:
        return b"".join(each if isinstance(each, bytes) else base64.b64decode(f"{each}==") for each in pieces)
    except ValueError:
        return b""
