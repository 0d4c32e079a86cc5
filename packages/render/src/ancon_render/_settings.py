"""What a game may choose about rendering."""

import os
from dataclasses import dataclass, field, replace

from ancon import check
from ancon_scene import Quality


@dataclass(frozen=True, slots=True, kw_only=True)
class RenderSettings:
    """Give one to `App(settings=[...])`. `Display.quality`, once it is set, takes the place of most of it."""

    msaa: int | None = None
    """Samples a pixel: 0, 2, 4, 8 or 16, lowered to what the driver has. By default 4, or 0 where the CPU draws."""
    shadow_distance: float = 100.0
    """Metres from the camera to which the sun's shadows reach. Less is sharper."""
    sun_shadow_resolution: int = 2048
    """The side, in texels, of each of the sun's four cascades."""
    lamp_shadow_resolution: int = 512
    """The side of a spot light's shadow map, and of each of a point light's six."""
    shadowed_lamps: int = 16
    """How many point and spot lights in view cast shadows. The nearest do."""
    refraction_steps: int = 2
    """How many copies of the picture a view may take for glass to show, from 1 to 16. With 1, glass hides glass."""
    debug: bool = field(default_factory=lambda: os.environ.get("ANCON_GL_DEBUG", "") not in ("", "0"))
    """Whether an error of the graphics driver raises `DisplayError`. By default, whether ANCON_GL_DEBUG is set."""

    def __post_init__(self) -> None:
        check.choice(self.msaa, "RenderSettings.msaa", (None, 0, 2, 4, 8, 16))
        check.number(self.shadow_distance, "RenderSettings.shadow_distance", above=0)
        check.integer(self.sun_shadow_resolution, "RenderSettings.sun_shadow_resolution", least=128, most=8192)
        check.integer(self.lamp_shadow_resolution, "RenderSettings.lamp_shadow_resolution", least=64, most=4096)
        check.integer(self.shadowed_lamps, "RenderSettings.shadowed_lamps", least=0, most=128)
        check.integer(self.refraction_steps, "RenderSettings.refraction_steps", least=1, most=16)
        check.flag(self.debug, "RenderSettings.debug")


def with_quality(settings: RenderSettings, quality: Quality) -> RenderSettings:
    return replace(
        settings,
        msaa=quality.msaa,
        shadow_distance=settings.shadow_distance * quality.shadow_distance_scale,
        sun_shadow_resolution=quality.sun_shadow_resolution,
        lamp_shadow_resolution=quality.lamp_shadow_resolution,
        shadowed_lamps=quality.shadowed_lamps,
        refraction_steps=quality.refraction_steps,
    )
