"""The parts of lighting that shaders are compiled with.

A feature stays on once it is used, since each new combination would link every material again. While
the scene does not need it, it is given values and blank textures that leave the picture as it is.
"""

from collections.abc import Iterable, Set

from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import NO_DEFINES, Defines
from ancon_render._passes.shadows import depth_layers
from ancon_scene import LightingFeature


def defines_of(features: Iterable[LightingFeature]) -> Defines:
    return frozenset(f"ANCON_{feature.upper()}" for feature in features)


class Features:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self.on: set[LightingFeature] = set()
        self.defines = NO_DEFINES
        self._stand_ins: dict[LightingFeature, Shared] = {}

    def turn_on(self, features: Set[LightingFeature]) -> None:
        if not features <= self.on:
            self.on |= features
            self.defines = defines_of(self.on)

    def placeholders(self, features: Iterable[LightingFeature]) -> Shared:
        shared: Shared = {}
        for feature in features:
            if feature not in self._stand_ins:
                self._stand_ins[feature] = self._make_placeholders(feature)
            shared |= self._stand_ins[feature]
        return shared

    def _make_placeholders(self, feature: LightingFeature) -> Shared:
        gpu, device = self._gpu, self._gpu.device
        if feature == "sun_shadows":
            return {"ancon_sun_shadows": depth_layers(gpu, "depth16", 1, 1)}
        if feature == "lamp_shadows":
            rows = device.buffer("table", 64)
            return {"ancon_lamp_shadows": depth_layers(gpu, "depth32f", 1, 1), "ancon_lamp_shadow_rows": rows}
        if feature == "light_probes":
            return {"ancon_light_probes": gpu.textures.blank(cube=False)}
        if feature in ("sky", "probes"):
            black = device.image("rgba16f", (1, 1), kind="cube_array", layers=6)
            for face in range(6):
                device.render(device.target(black, layer=face), [], {}, clear_color=(0, 0, 0, 0))
            return {f"ancon_{feature}": black}
        if feature == "decals":  # A table that lists none.
            (table := device.buffer("uint_table")).write(bytes(16))
            return {"ancon_decals": table, "ancon_decal_atlas": gpu.textures.blank(cube=False)}
        if feature == "flashes":  # `SurfaceEffects` fills this very one.
            return {"ancon_flashes": device.buffer("table", 32)}
        if feature in ("occlusion", "reflections"):
            even = device.target(device.image("rgba16f", (1, 1)))
            device.render(even, [], {}, clear_color=(feature == "occlusion", 0, 0, 0))
            return {f"ancon_{feature}": even.picture}
        return {}
