"""How much a picture may cost: the choice that a settings menu gives the player."""

from dataclasses import dataclass
from typing import ClassVar

from ancon import ArgumentError, check, suggest

_DETAILS = ("ambient_occlusion", "reflections", "depth_of_field", "light_shafts")


@dataclass(frozen=True, slots=True, kw_only=True)
class Quality:
    """For `Display.quality`. Vary one of `Quality.preset(name)` with `dataclasses.replace`. The defaults are "high".

    An effect's detail runs from 1 to 3, and 0 turns it off even where a volume asks for it.
    """

    PRESETS: ClassVar[tuple[str, ...]] = ("low", "medium", "high", "ultra")
    """The presets' names, cheapest first."""

    msaa: int = 0
    """In place of `RenderSettings.msaa`."""
    fxaa: bool = False
    """Whether every camera has `Fxaa`."""
    temporal_aa: bool = True
    """Whether every camera has `TemporalAa`. If false, none has, whatever the volumes say."""
    shadow_distance_scale: float = 1.0
    """Multiplies `RenderSettings.shadow_distance`, which depends on the size of a game's world."""
    sun_shadow_resolution: int = 2048
    """In place of that of `RenderSettings`, as are the next three."""
    lamp_shadow_resolution: int = 512
    """The side of a point or spot light's shadow maps."""
    shadowed_lamps: int = 16
    """How many point and spot lights in view cast shadows."""
    refraction_steps: int = 4
    """How many layers of glass show through each other."""
    lod_bias: float = 1.0
    """Multiplies every `Lod.bias`."""
    ambient_occlusion: int = 2
    """The detail of `AmbientOcclusion`, which every camera then has."""
    reflections: int = 2
    """The detail of `ScreenSpaceReflections`, which every camera then has."""
    depth_of_field: int = 2
    """The detail of `DepthOfField`, where a volume has it."""
    light_shafts: int = 2
    """The detail of shafts of sunlight, where the fog has them."""

    def __post_init__(self) -> None:
        check.choice(self.msaa, "Quality.msaa", (0, 2, 4, 8, 16))
        check.flag(self.fxaa, "Quality.fxaa")
        check.flag(self.temporal_aa, "Quality.temporal_aa")
        check.number(self.shadow_distance_scale, "Quality.shadow_distance_scale", least=0.01, most=100)
        check.integer(self.sun_shadow_resolution, "Quality.sun_shadow_resolution", least=128, most=8192)
        check.integer(self.lamp_shadow_resolution, "Quality.lamp_shadow_resolution", least=64, most=4096)
        check.integer(self.shadowed_lamps, "Quality.shadowed_lamps", least=0, most=128)
        check.integer(self.refraction_steps, "Quality.refraction_steps", least=1, most=16)
        check.number(self.lod_bias, "Quality.lod_bias", least=0.01, most=100)
        for name in _DETAILS:
            check.integer(getattr(self, name), f"Quality.{name}", least=0, most=3)

    @staticmethod
    def preset(name: str) -> "Quality":
        """The values of "low", "medium", "high" or "ultra"."""
        return _PRESETS[check.choice(name, "The preset", Quality.PRESETS)]


_PRESETS = {
    "low": Quality(
        fxaa=True,
        temporal_aa=False,
        shadow_distance_scale=0.5,
        sun_shadow_resolution=1024,
        lamp_shadow_resolution=256,
        shadowed_lamps=2,
        refraction_steps=1,
        lod_bias=0.5,
        ambient_occlusion=0,
        reflections=0,
        depth_of_field=0,
        light_shafts=0,
    ),
    "medium": Quality(
        fxaa=True,  # With 4x MSAA, it cost twice as much as "high" on llvmpipe.
        temporal_aa=False,
        shadowed_lamps=8,
        refraction_steps=2,
        ambient_occlusion=1,
        reflections=0,
        depth_of_field=1,
        light_shafts=1,
    ),
    "high": Quality(),
    "ultra": Quality(
        msaa=4,
        sun_shadow_resolution=4096,
        lamp_shadow_resolution=1024,
        refraction_steps=8,
        lod_bias=2.0,
        ambient_occlusion=3,
        reflections=3,
        depth_of_field=3,
        light_shafts=3,
    ),
}


def quality_or_name(value: object, what: str) -> Quality | str:
    names = (*Quality.PRESETS, "auto")
    if isinstance(value, Quality) or (isinstance(value, str) and value in names):
        return value
    hint = suggest(value, names) if isinstance(value, str) else ""
    raise ArgumentError(f"{what} must be {', '.join(map(repr, names))}, a Quality or None, not {value!r}.{hint}")
