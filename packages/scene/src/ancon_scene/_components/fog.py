"""Fog that lies low, and that the sun shines through."""

from ancon import check
from ancon_scene._color import ColorLike, rgb
from ancon_scene._components.listed import Listed


class HeightFog(Listed):
    """Fog that is even below its entity and thins out above, lit by the sky and the sun. The one that was enabled last
    is used.
    """

    __slots__ = ("_ambient", "_anisotropy", "_color", "_density", "_falloff", "_shafts", "_sunlight")

    density = check.Field(check.number, least=0, most=1000)
    """The fraction of light that it absorbs per metre, at its thickest. At 0.03, things fade out by 100 metres."""
    falloff = check.Field(check.number, least=0.001, most=1e5)
    """Metres of height over which the density falls to 37%."""
    color = check.Field(rgb)
    """Multiplies the light that it scatters, in sRGB."""
    ambient = check.Field(check.number, least=0, most=1e6)
    """Multiplies the light that it takes from the sky and `Environment.ambient_color`. Lower it indoors."""
    sunlight = check.Field(check.number, least=0, most=1e6)
    """Multiplies the light that it takes from the sun."""
    anisotropy = check.Field(check.number, least=-0.95, most=0.95)
    """How much sunlight is scattered forwards: 0 looks alike from all sides, and more glows around the sun."""
    shafts = check.Field(check.flag)
    """Whether the sun's shadows fall through it. The sun must have `shadows`."""

    def __init__(
        self,
        density: float = 0.02,
        *,
        falloff: float = 10.0,
        color: ColorLike = (1, 1, 1),
        ambient: float = 1.0,
        sunlight: float = 1.0,
        anisotropy: float = 0.5,
        shafts: bool = False,
    ) -> None:
        self.density, self.falloff, self.color, self.ambient = density, falloff, color, ambient
        self.sunlight, self.anisotropy, self.shafts = sunlight, anisotropy, shafts
