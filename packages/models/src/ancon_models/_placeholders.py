"""Placeholder textures, for a save that refers to a map which its model no longer has."""

import logging
from collections.abc import Mapping

import numpy as np

from ancon import Asset
from ancon_scene import StandardMaterial, Texture

_log = logging.getLogger("ancon.models")
_COLOR_MAPS = ("color_map", "emissive_map")
_WHITE_MAPS = (
    "specular specular_color glossiness transmission thickness clearcoat clearcoat_roughness sheen_color "
    "sheen_roughness iridescence iridescence_thickness"
)
_NEUTRAL: dict[str, tuple[float, ...]] = {
    **{f"{name}_map": (1, 1, 1) for name in _WHITE_MAPS.split()},
    "anisotropy_map": (1, 0.5, 1),
    "clearcoat_normal_map": (0.5, 0.5, 1),
}


class InnerAssets(dict[str, Asset]):
    """A model's own assets, by key. For a map that a material lacks,
    it returns a neutral texture that has no effect.
    """

    def __init__(self, assets: Mapping[str, Asset], model: str) -> None:
        super().__init__(assets)
        self._model = model

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or self._texel(str(key)) is not None

    def __missing__(self, key: str) -> Texture:
        if (texel := self._texel(key)) is None:
            raise KeyError(key)
        _log.warning("%r no longer has the map %r. A plain texture takes its place.", self._model, key)
        pixels = (np.clip([[texel]], 0, 1) * 255).round().astype(np.uint8)
        return Texture(pixels, srgb=key.endswith(_COLOR_MAPS), name=key)

    def _texel(self, key: str) -> tuple[float, ...] | None:
        part, _, slot = key.rpartition("/")
        material = self.get(f"{part}/material")
        if not isinstance(material, StandardMaterial):
            return None
        if slot in _NEUTRAL:
            return _NEUTRAL[slot]
        return {
            "color_map": tuple(material.color)[:3],
            "emissive_map": tuple(material.emissive)[:3],
            "metallic_roughness_map": (1, material.roughness, material.metallic),
            "normal_map": (0.5, 0.5, 1),
            "occlusion_map": (1, 1, 1),
        }.get(slot)
