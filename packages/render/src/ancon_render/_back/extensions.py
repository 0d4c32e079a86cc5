"""The GPU's side of `StandardMaterial`'s extensions: glass, coats, cloth, brushed metal and thin films."""

import logging
import math
from collections.abc import Callable

from ancon_render._back.blocks import UniformBlock
from ancon_render._contract import Buffer, Device, GpuImage
from ancon_scene import RenderTexture, StandardMaterial, Texture, TextureMap, to_linear

# The samplers reserved for lighting, of those that a shader may read. Glass reads the picture, but two fewer of these.
_LEFT_FOR_LIGHTING = 8
_MAPS = {  # In the order of the shader's mappings, with the feature that reads each. The last are dropped first.
    "transmission_map": "ANCON_TRANSMISSION",
    "glossiness_map": "ANCON_EXTENDED",
    "specular_color_map": "ANCON_EXTENDED",
    "anisotropy_map": "ANCON_ANISOTROPY",
    "thickness_map": "ANCON_VOLUME",
    "iridescence_map": "ANCON_IRIDESCENCE",
    "iridescence_thickness_map": "ANCON_IRIDESCENCE",
    "clearcoat_map": "ANCON_CLEARCOAT",
    "sheen_color_map": "ANCON_SHEEN",
    "specular_map": "ANCON_EXTENDED",
    "clearcoat_normal_map": "ANCON_CLEARCOAT",
    "clearcoat_roughness_map": "ANCON_CLEARCOAT",
    "sheen_roughness_map": "ANCON_SHEEN",
}
_COLORS = ("specular_color_map", "sheen_color_map")
_ALPHAS = ("glossiness_map", "specular_map", "sheen_roughness_map")  # Alpha is the same in a copy that holds colours.
_SWITCHES = {
    "transmission": "ANCON_TRANSMISSION",
    "clearcoat": "ANCON_CLEARCOAT",
    "sheen_color": "ANCON_SHEEN",
    "anisotropy": "ANCON_ANISOTROPY",
    "iridescence": "ANCON_IRIDESCENCE",
}
_SPECULAR = frozenset(
    (
        "ior",
        "specular",
        "specular_map",
        "specular_color",
        "specular_color_intensity",
        "specular_color_map",
        "glossiness_map",
    )
)
_HIGHEST_IOR = 1e4  # Stands for glTF's 0, which means infinite.
_log = logging.getLogger("ancon.render")


class ExtensionBlock:
    """One material's block of `extensions.glsl`."""

    def __init__(self, device: Device) -> None:
        self._block = UniformBlock(device, "ancon/extensions.glsl")
        self._left_out: list[str] = []
        self._room = device.max_textures - _LEFT_FOR_LIGHTING

    @staticmethod
    def setup(material: StandardMaterial) -> tuple[set[str], dict[str, TextureMap]] | None:
        """The features that it needs, and the maps that they read. None if the plain shader serves."""
        given = material.extensions
        features = {feature for name, feature in _SWITCHES.items() if name in given}
        if material.unlit or (not features and _SPECULAR.isdisjoint(given)):
            return None
        features.add("ANCON_EXTENDED")
        if "transmission" in given:
            if "thickness" in given:
                features |= {"ANCON_VOLUME", "DISPERSION"} if "dispersion" in given else {"ANCON_VOLUME"}
            varies = "transmission_map" in given or material.metallic_roughness_map is not None
            if material.transmission * (1 - material.metallic) >= 0.5 and not varies:
                features.add("CLEAR")  # No part of it casts a shadow.
        return features, {name: given[name] for name, needs in _MAPS.items() if name in given and needs in features}

    def read(
        self,
        material: StandardMaterial,
        resources: dict[str, Buffer | GpuImage],
        sampled: Callable[[Texture | RenderTexture, bool], GpuImage],
    ) -> set[str]:
        """Add to `resources`, and return the defines. Maps that are packed in one texture share a sampler."""
        setup = self.setup(material)
        assert setup is not None
        (defines, maps), left_out = setup, []
        samplers = {image: name for name, image in resources.items() if isinstance(image, GpuImage)}
        count = len(resources) - 1  # All but the block.
        colors = {each.texture for name, each in maps.items() if name in _COLORS}
        for name, each in maps.items():
            image = sampled(each.texture, name in _COLORS or (name in _ALPHAS and each.texture in colors))
            if image not in samplers:
                if count >= self._room:
                    left_out.append(name)
                    continue
                samplers[image], resources[name], count = name, image, count + 1
            defines.add(f"{name.upper()} {samplers[image]}")
        bent = (each for each in (material.normal_map, material.anisotropy_map) if each)
        if "ANCON_ANISOTROPY" in defines and not any(one.uv_set or one.rotation or min(one.scale) < 0 for one in bent):
            defines.add("SMOOTH_TANGENTS")  # They would not match a map whose UVs differ from the mesh's.
        if left_out and left_out != self._left_out:
            _log.warning(
                "The material %r may have %d textures on this GPU, so it is drawn without its %s. Pack maps together.",
                material.name,
                self._room,
                ", ".join(left_out),
            )
        self._left_out, resources["Extensions"] = left_out, self._block.buffer
        self._block.set(mappings=[number for name in _MAPS for number in mapping_of(maps.get(name))])
        return defines

    def fill(self, material: StandardMaterial) -> None:
        turn, intensity = math.radians(material.anisotropy_rotation), material.specular_color_intensity
        reach = max(material.attenuation_distance, 1e-20)
        self._block.set(
            specular_color=[part * intensity for part in to_linear(material.specular_color).tolist()],
            specular=material.specular,
            absorption=[-math.log(max(part, 1e-12)) / reach for part in to_linear(material.attenuation_color).tolist()],
            transmission=material.transmission,
            sheen_color=to_linear(material.sheen_color).tolist(),
            sheen_roughness=material.sheen_roughness,
            anisotropy_turn=(math.cos(turn), math.sin(turn)),
            anisotropy=material.anisotropy,
            ior=min(material.ior or _HIGHEST_IOR, _HIGHEST_IOR),
            thickness=material.thickness,
            dispersion=material.dispersion,
            clearcoat=material.clearcoat,
            clearcoat_roughness=material.clearcoat_roughness,
            clearcoat_normal_scale=material.clearcoat_normal_scale,
            iridescence=material.iridescence,
            iridescence_ior=material.iridescence_ior,
            iridescence_thickness=(material.iridescence_thickness_min, material.iridescence_thickness),
        )


def mapping_of(each: TextureMap | None) -> tuple[float, ...]:
    """A `Mapping` of `standard.frag`."""
    if each is None:
        return 1, 0, 0, 0, 0, 1, 0, 0
    cosine, sine = math.cos(math.radians(each.rotation)), math.sin(math.radians(each.rotation))
    across, down = each.scale[0], each.scale[1]
    return cosine * across, sine * down, each.offset[0], each.uv_set, -sine * across, cosine * down, each.offset[1], 0
