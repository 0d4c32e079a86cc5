"""Height fog. Surfaces apply it themselves; here are its values, the fog before the sky, and shafts of sunlight."""

from typing import NamedTuple

from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import Defines
from ancon_render._contract import CommandList, Target
from ancon_render._descriptors import PipelineState
from ancon_scene import HeightFog, View, to_linear

NO_FOG = (0.0, 1.0)  # No density, and a falloff that can be divided by.
_BEHIND_ALL, _ADDED = PipelineState("blend", depth_test=True), PipelineState("additive")
_FEATURES = frozenset(("ANCON_HEIGHT_FOG", "ANCON_SKY"))
_SHAFTS = frozenset(("ANCON_HEIGHT_FOG", "ANCON_SUN_SHADOWS"))


class Fog(NamedTuple):
    """A `HeightFog`, as views from one place have it."""

    values: tuple[float, ...]  # The shaders' `AnconHeightFog`, up to its part on shafts.
    shafts: bool
    reach: float = 0.0  # The depth to which the sun's shadows are known.

    def has_shafts(self, view: View) -> bool:
        """A camera that draws over another would add them a second time."""
        return self.shafts and self.reach > 0 and view.clear in ("all", "color")

    def values_for(self, view: View) -> tuple[float, ...]:
        return *self.values, self.has_shafts(view), self.reach


class FogReader:
    def __init__(self) -> None:
        self._color: object = None
        self._linear: list[float] = []

    def read(self, fog: HeightFog, *, shafts: bool) -> Fog:
        if fog.color is not self._color:
            self._color, self._linear = fog.color, to_linear(tuple(fog.color)).tolist()
        shape = fog.density, fog.falloff, fog.transform.world_position.y, fog.anisotropy
        lights = (part * strength for strength in (fog.ambient, fog.sunlight) for part in self._linear)
        return Fog((*shape, *lights), shafts and fog.shafts and fog.density * fog.sunlight > 0)


def background(gpu: Gpu, features: Defines) -> CommandList:
    return gpu.programs.cover("fog_background.frag", features & _FEATURES, _BEHIND_ALL)


def draw_shafts(gpu: Gpu, canvas: Target, shared: Shared) -> None:
    """Add the sunlight that opaque surfaces and the background have left out. `shared` has the depths."""
    detail, cover, render = gpu.detail.light_shafts, gpu.programs.cover, gpu.device.render
    width, height = (-(-side // (4 if detail == 1 else 2)) for side in canvas.size)
    rough, smooth = (gpu.scratch(("shafts", number), (width, height)) for number in range(2))
    with gpu.timers.timed("shafts"):
        render(rough, [cover("shafts.frag", _SHAFTS | {"MARCH", f"DETAIL_{detail}"})], shared)
        render(smooth, [cover("shafts.frag", _SHAFTS | {"BLUR"})], shared | {"ancon_input": rough.picture})
        render(canvas, [cover("shafts.frag", _SHAFTS | {"ADD"}, _ADDED)], shared | {"ancon_input": smooth.picture})
