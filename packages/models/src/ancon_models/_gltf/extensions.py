"""The KHR_materials extensions, as options for a `StandardMaterial`. Defaults are glTF's."""

import math
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from ancon_models._gltf.parts import Part
from ancon_scene import TextureMap, to_srgb

Options: TypeAlias = dict[str, Any]


class MapReader(Protocol):
    def __call__(self, owner: Part, key: str, *, srgb: bool) -> TextureMap | None: ...


def _share(part: Part, key: str, default: float = 0.0) -> float:
    return part.number(key, default, least=0, most=1)


def _color(part: Part, key: str, default: tuple[float, ...]) -> Any:
    return to_srgb(part.numbers(key, default).clip(0, 1))


def metallic_roughness(part: Part, read: MapReader) -> Options:
    return {
        "color": _color(part, "baseColorFactor", (1, 1, 1, 1)),
        "color_map": read(part, "baseColorTexture", srgb=True),
        "metallic": _share(part, "metallicFactor", 1.0),
        "roughness": _share(part, "roughnessFactor", 1.0),
        "metallic_roughness_map": read(part, "metallicRoughnessTexture", srgb=False),
    }


def _specular_glossiness(part: Part, read: MapReader) -> Options:
    """A non-metal of infinite index reflects its specular colour and scatters the rest, so this is exact."""
    both = read(part, "specularGlossinessTexture", srgb=True)
    return {
        "color": _color(part, "diffuseFactor", (1, 1, 1, 1)),
        "color_map": read(part, "diffuseTexture", srgb=True),
        "ior": 0,
        "specular_color": _color(part, "specularFactor", (1, 1, 1)),
        "specular_color_map": both,
        "roughness": 1 - _share(part, "glossinessFactor", 1.0),
        "glossiness_map": both,
    }


def _ior(part: Part, read: MapReader) -> Options:
    ior = part.number("ior", 1.5, least=0)
    return {"ior": ior and max(ior, 1.0)}


def _specular(part: Part, read: MapReader) -> Options:
    color = part.numbers("specularColorFactor", (1, 1, 1)).clip(0)
    peak = max(float(color.max()), 1.0)
    return {
        "specular": _share(part, "specularFactor", 1.0),
        "specular_map": read(part, "specularTexture", srgb=False),
        "specular_color": (1, 1, 1) if (color == peak).all() else to_srgb(color / peak),
        "specular_color_intensity": peak,
        "specular_color_map": read(part, "specularColorTexture", srgb=True),
    }


def _transmission(part: Part, read: MapReader) -> Options:
    return {
        "transmission": _share(part, "transmissionFactor"),
        "transmission_map": read(part, "transmissionTexture", srgb=False),
    }


def _volume(part: Part, read: MapReader) -> Options:
    options = {
        "thickness": part.number("thicknessFactor", 0.0, least=0),
        "thickness_map": read(part, "thicknessTexture", srgb=False),
    }
    # The default is infinite, for which exporters write 0, Infinity or the largest float.
    given = part.fields.get("attenuationDistance")
    if not (isinstance(given, float) and given > 1e30) and (distance := part.number("attenuationDistance", 0.0)) > 0:
        return options | {
            "attenuation_color": _color(part, "attenuationColor", (1, 1, 1)),
            "attenuation_distance": distance,
        }
    return options


def _dispersion(part: Part, read: MapReader) -> Options:
    return {"dispersion": part.number("dispersion", 0.0, least=0)}


def _clearcoat(part: Part, read: MapReader) -> Options:
    return {
        "clearcoat": _share(part, "clearcoatFactor"),
        "clearcoat_map": read(part, "clearcoatTexture", srgb=False),
        "clearcoat_roughness": _share(part, "clearcoatRoughnessFactor"),
        "clearcoat_roughness_map": read(part, "clearcoatRoughnessTexture", srgb=False),
        "clearcoat_normal_map": read(part, "clearcoatNormalTexture", srgb=False),
        "clearcoat_normal_scale": part.child("clearcoatNormalTexture").number("scale", 1.0),
    }


def _sheen(part: Part, read: MapReader) -> Options:
    return {
        "sheen_color": _color(part, "sheenColorFactor", (0, 0, 0)),
        "sheen_color_map": read(part, "sheenColorTexture", srgb=True),
        "sheen_roughness": _share(part, "sheenRoughnessFactor"),
        "sheen_roughness_map": read(part, "sheenRoughnessTexture", srgb=False),
    }


def _anisotropy(part: Part, read: MapReader) -> Options:
    return {
        "anisotropy": _share(part, "anisotropyStrength"),
        "anisotropy_rotation": math.degrees(part.number("anisotropyRotation", 0.0)),
        "anisotropy_map": read(part, "anisotropyTexture", srgb=False),
    }


def _iridescence(part: Part, read: MapReader) -> Options:
    return {
        "iridescence": _share(part, "iridescenceFactor"),
        "iridescence_map": read(part, "iridescenceTexture", srgb=False),
        "iridescence_ior": part.number("iridescenceIor", 1.3, least=1),
        "iridescence_thickness": part.number("iridescenceThicknessMaximum", 400.0, least=0),
        "iridescence_thickness_min": part.number("iridescenceThicknessMinimum", 100.0, least=0),
        "iridescence_thickness_map": read(part, "iridescenceThicknessTexture", srgb=False),
    }


GLOSSY = "KHR_materials_pbrSpecularGlossiness"
READERS: dict[str, Callable[[Part, MapReader], Options]] = {
    "KHR_materials_anisotropy": _anisotropy,
    "KHR_materials_clearcoat": _clearcoat,
    "KHR_materials_dispersion": _dispersion,
    "KHR_materials_ior": _ior,
    "KHR_materials_iridescence": _iridescence,
    "KHR_materials_sheen": _sheen,
    "KHR_materials_specular": _specular,
    "KHR_materials_transmission": _transmission,
    "KHR_materials_volume": _volume,
    GLOSSY: _specular_glossiness,  # Last, since it overrules the index and the specular colour.
}


def surface_of(material: Part, read: MapReader) -> Options:
    options = {} if material.extension(GLOSSY) else metallic_roughness(material.child("pbrMetallicRoughness"), read)
    for name, reader in READERS.items() if "extensions" in material else ():
        if part := material.extension(name):
            options |= reader(part, read)
    return options
