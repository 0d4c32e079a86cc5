"""The parts of lighting that shaders are compiled with.

A feature stays on once it is used, since each new combination would link every material again. While
the scene does not need it, it is given values and blank textures that leave the picture as it is.
"""

from collections.abc import Iterable, Set

import numpy as np

from ancon_gl._back.gpu import Gpu
from ancon_gl._back.programs import NO_DEFINES, Defines
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Table
from ancon_gl._passes.local_shadows import LOCAL_CLIPS_UNIT, LOCAL_UNIT
from ancon_gl._passes.probes import PROBES_UNIT
from ancon_gl._passes.shadows import SUN_UNIT, depth_layers
from ancon_gl._passes.sky import SKY_UNIT
from ancon_scene import LightingFeature


def defines_of(features: Iterable[LightingFeature]) -> Defines:
    return frozenset(f"ANCON_{feature.upper()}" for feature in features)


class Features:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self.on: set[LightingFeature] = set()
        self._defines = NO_DEFINES
        self._stand_ins: dict[LightingFeature, dict[int, Image | Table]] = {}  # By texture unit.

    def turn_on(self, features: Set[LightingFeature]) -> None:
        if not features <= self.on:
            self.on |= features
            self._defines = defines_of(self.on)

    def bind_stand_ins(self, used: Set[LightingFeature]) -> Defines:
        """Turn on those that are `used`, and stand in for the rest. Returns the shaders' defines."""
        self.turn_on(used)
        for feature in self.on - used:
            self.bind_stand_in(feature)
        return self._defines

    def bind_stand_in(self, feature: LightingFeature) -> None:
        if feature not in self._stand_ins:
            self._stand_ins[feature] = self._make_stand_ins(feature)
        for unit, texture in self._stand_ins[feature].items():
            texture.bind(unit)

    def _make_stand_ins(self, feature: LightingFeature) -> dict[int, Image | Table]:
        gpu = self._gpu
        if feature == "sun_shadows":
            return {SUN_UNIT: depth_layers(gpu, "depth16", 1, 1)}
        if feature == "lamp_shadows":
            clips = Table(gpu.gl)
            clips.write(np.zeros((4, 4), np.float32))
            return {LOCAL_UNIT: depth_layers(gpu, "depth32f", 1, 1), LOCAL_CLIPS_UNIT: clips}
        if feature in ("sky", "probes"):
            black = Image(gpu.gl, "rgba16f", (1, 1), kind=GL.TEXTURE_CUBE_MAP_ARRAY, layers=6)
            black.zero()
            return {SKY_UNIT if feature == "sky" else PROBES_UNIT: black}
        return {}
