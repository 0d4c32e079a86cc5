"""The effects of a `PostVolume` that work on a camera's light, lens and film."""

from ancon import Saveable, check
from ancon_scene._assets.color_lut import ColorLut
from ancon_scene._color import ColorLike, rgb


class AmbientOcclusion(Saveable):
    """Darkens the light of the sky, probes and ambient colour where nearby surfaces block it. Lights are untouched."""

    __slots__ = ("_intensity", "_radius")

    radius = check.Field(check.number, least=0.001, most=1000)
    """Metres within which one surface shades another."""
    intensity = check.Field(check.number, least=0, most=8)
    """1 is true to the geometry, more is darker, and 0 turns it off."""

    def __init__(self, *, radius: float = 1.0, intensity: float = 1.0) -> None:
        self.radius, self.intensity = radius, intensity


class ScreenSpaceReflections(Saveable):
    """Smooth surfaces mirror what is in the picture. For what is not, they keep their probe or the sky."""

    __slots__ = ("_intensity", "_max_distance", "_max_roughness", "_thickness")

    intensity = check.Field(check.number, least=0, most=1)
    """How far it takes the place of probes and the sky. 0 turns it off."""
    max_roughness = check.Field(check.number, least=0.01, most=1)
    """It fades out towards this roughness."""
    max_distance = check.Field(check.number, least=0.01, most=10_000)
    """Metres that a reflected ray is followed."""
    thickness = check.Field(check.number, least=0.001, most=1000)
    """Metres that each surface is taken to reach back, since a picture shows only its front."""

    def __init__(
        self, *, intensity: float = 1.0, max_roughness: float = 0.5, max_distance: float = 30.0, thickness: float = 0.3
    ) -> None:
        self.intensity, self.max_roughness = intensity, max_roughness
        self.max_distance, self.thickness = max_distance, thickness


class TemporalAa(Saveable):
    """Temporal anti-aliasing (TAA): smooths edges, highlights and cut-outs by blending each frame with the last few."""

    __slots__ = ()


class AutoExposure(Saveable):
    """Brings the picture's mean brightness to middle grey over time, as an eye does. `Tonemap.exposure` adds to it."""

    __slots__ = ("_brighten_seconds", "_darken_seconds", "_max_brighten", "_max_darken")

    max_brighten = check.Field(check.number, least=0, most=16)
    """The most stops that it adds in the dark. A stop doubles the light."""
    max_darken = check.Field(check.number, least=0, most=16)
    """The most stops that it takes away in bright light."""
    brighten_seconds = check.Field(check.number, least=0)
    """The real time, in seconds, in which it adapts 63% of the way to a darker scene."""
    darken_seconds = check.Field(check.number, least=0)
    """The same for adapting to a brighter scene."""

    def __init__(
        self,
        *,
        max_brighten: float = 3.0,
        max_darken: float = 6.0,
        brighten_seconds: float = 1.5,
        darken_seconds: float = 0.5,
    ) -> None:
        self.max_brighten, self.max_darken = max_brighten, max_darken
        self.brighten_seconds, self.darken_seconds = brighten_seconds, darken_seconds


class DepthOfField(Saveable):
    """Blurs what is nearer or farther than `focus_distance`, as a lens does."""

    __slots__ = ("_blur", "_focus_distance", "_focus_range")

    focus_distance = check.Field(check.number, above=0, most=1e6)
    """Metres along the camera's forward axis."""
    focus_range = check.Field(check.number, least=0, most=1e6)
    """The depth, in metres, of the band around that which stays quite sharp."""
    blur = check.Field(check.number, least=0, most=0.1)
    """The width of the disc that a very distant point becomes, as a fraction of the picture's height."""

    def __init__(self, focus_distance: float = 10.0, *, focus_range: float = 0.0, blur: float = 0.02) -> None:
        self.focus_distance, self.focus_range, self.blur = focus_distance, focus_range, blur


class ColorGrading(Saveable):
    """Changes colours: by its numbers in linear light before tone mapping, and by its `lut` after."""

    __slots__ = ("_color_filter", "_contrast", "_lut", "_lut_weight", "_saturation", "_temperature", "_tint")

    lut = check.Field(check.optional(check.instance), kind=ColorLut)
    """A look-up table from a grading program, or None."""
    lut_weight = check.Field(check.number, least=0, most=1)
    """How far the table applies."""
    contrast = check.Field(check.number, least=0.1, most=4)
    """Contrast about middle grey. 1 leaves it unchanged."""
    saturation = check.Field(check.number, least=0, most=4)
    """0 is grey, and 1 leaves it unchanged."""
    temperature = check.Field(check.number, least=-1, most=1)
    """From blue at -1 to orange at 1."""
    tint = check.Field(check.number, least=-1, most=1)
    """From green at -1 to magenta at 1."""
    color_filter = check.Field(rgb)
    """Multiplies the light."""

    def __init__(
        self,
        lut: ColorLut | None = None,
        *,
        lut_weight: float = 1.0,
        contrast: float = 1.0,
        saturation: float = 1.0,
        temperature: float = 0.0,
        tint: float = 0.0,
        color_filter: ColorLike = (1, 1, 1),
    ) -> None:
        self.lut, self.lut_weight, self.contrast, self.saturation = lut, lut_weight, contrast, saturation
        self.temperature, self.tint, self.color_filter = temperature, tint, color_filter


class Vignette(Saveable):
    """Fades the picture's corners to a colour."""

    __slots__ = ("_color", "_intensity", "_start")

    intensity = check.Field(check.number, least=0, most=1)
    """The opacity of `color` in the very corners."""
    start = check.Field(check.number, least=0, most=0.99)
    """Where it begins, from the middle at 0 to the corners at 1."""
    color = check.Field(rgb)
    """What the corners fade to."""

    def __init__(self, intensity: float = 0.6, *, start: float = 0.4, color: ColorLike = (0, 0, 0)) -> None:
        self.intensity, self.start, self.color = intensity, start, color
