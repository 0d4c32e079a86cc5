"""What surrounds the scene: the sky, and probes that stand in for it indoors."""

from typing import Any, Literal, Self, TypeAlias, get_args

from ancon import ArgumentError, LayerMask, LayersLike, Vec3Like, check, vec3
from ancon_scene._assets.material import Material
from ancon_scene._assets.texture import Cubemap, Texture
from ancon_scene._color import ColorLike, rgb
from ancon_scene._components.listed import Listed

SkySource: TypeAlias = Texture | Cubemap | Material | None
ProbeMode: TypeAlias = Literal["on_start", "realtime", "custom"]


def _source(value: object, what: str) -> SkySource:
    if value is None or isinstance(value, Texture | Cubemap) or (isinstance(value, Material) and value.shader):
        return value
    hint = " Load it: app.assets.load(path, Texture)." if isinstance(value, str) else ""
    raise ArgumentError(
        f"{what} must be a panorama Texture, a Cubemap or a Material with a Shader, not {value!r}.{hint}"
    )


def box_size(value: object, what: str) -> vec3:
    size = check.scale(value, what)
    if min(tuple(size)) <= 0:
        raise ArgumentError(f"{what} must be above 0 along each axis, not {value!r}.")
    return size


class Skybox(Listed):
    """The background, which also lights the scene and shows in reflections. The one that was enabled last is used.

    With no `source` it is procedural, and follows the brightest directional light from noon to
    night. Turning the entity turns a panorama or a cubemap.
    """

    __slots__ = ("_ground_color", "_horizon_color", "_intensity", "_lighting", "_source", "_zenith_color")

    source = check.Field(_source)
    """An equirectangular `Texture`, a `Cubemap`, a `Material` whose shader includes `<ancon/sky.glsl>`, or None."""
    intensity = check.Field(check.number, least=0)
    """Multiplies the sky, as seen and as a light."""
    lighting = check.Field(check.number, least=0)
    """Multiplies only the light that the sky gives."""
    zenith_color = check.Field(rgb)
    """The procedural sky overhead by day, in sRGB."""
    horizon_color = check.Field(rgb)
    """The procedural sky at the horizon by day."""
    ground_color = check.Field(rgb)
    """The procedural sky below the horizon by day."""

    def __init__(
        self,
        source: SkySource = None,
        *,
        intensity: float = 1.0,
        lighting: float = 1.0,
        zenith_color: ColorLike = (0.24, 0.45, 0.78),
        horizon_color: ColorLike = (0.74, 0.82, 0.9),
        ground_color: ColorLike = (0.42, 0.41, 0.4),
    ) -> None:
        self.source, self.intensity, self.lighting = source, intensity, lighting
        self.zenith_color, self.horizon_color, self.ground_color = zenith_color, horizon_color, ground_color


class ReflectionProbe(Listed):
    """A picture of the surroundings of its entity, which takes the sky's place as light and reflection in a box.

    The box is centred on the entity and follows the world's axes. Where boxes overlap, the smaller wins.
    """

    __slots__ = (
        "_blend_distance",
        "_box_projection",
        "_captures",
        "_cubemap",
        "_culling_mask",
        "_intensity",
        "_mode",
        "_resolution",
        "_size",
    )

    mode = check.Field(check.choice, options=get_args(ProbeMode))
    """Whether it captures once, captures every frame, or shows `cubemap`."""
    cubemap = check.Field(check.optional(check.instance), kind=Cubemap, then="recapture")
    """The picture of a "custom" probe."""
    resolution = check.Field(check.integer, least=16, most=2048, then="recapture")
    """The side of each captured face, in pixels."""
    size = check.Field(box_size)
    """The full size of the box, in metres."""
    blend_distance = check.Field(check.number, least=0)
    """Metres outside the box over which it fades out."""
    box_projection = check.Field(check.flag)
    """Whether reflections are taken to lie on the box's walls, as in a room, rather than far away."""
    intensity = check.Field(check.number, least=0)
    """Multiplies its light."""
    culling_mask = check.Field(LayerMask.of, then="recapture")
    """The layers that its pictures show."""

    def __init__(
        self,
        mode: ProbeMode = "on_start",
        *,
        cubemap: Cubemap | None = None,
        resolution: int = 128,
        size: Vec3Like | float = 10.0,
        blend_distance: float = 1.0,
        box_projection: bool = True,
        intensity: float = 1.0,
        culling_mask: LayersLike = LayerMask.ALL,
    ) -> None:
        self._captures, self.culling_mask = 0, culling_mask
        self.mode, self.cubemap, self.resolution, self.size = mode, cubemap, resolution, size
        self.blend_distance, self.box_projection, self.intensity = blend_distance, box_projection, intensity
        if (mode == "custom") != (cubemap is not None):
            raise ArgumentError("A probe has a cubemap exactly when it is custom. Use ReflectionProbe.custom(cubemap).")

    @classmethod
    def on_start(cls, resolution: int = 128, **options: Any) -> Self:
        """A probe that captures in the first frame that it runs, and again after each `recapture`."""
        return cls("on_start", resolution=resolution, **options)

    @classmethod
    def realtime(cls, resolution: int = 128, **options: Any) -> Self:
        """A probe that captures every frame, which draws the scene six more times."""
        return cls("realtime", resolution=resolution, **options)

    @classmethod
    def custom(cls, cubemap: Cubemap, **options: Any) -> Self:
        """A probe that shows `cubemap`."""
        return cls("custom", cubemap=cubemap, **options)

    @property
    def captures(self) -> int:
        """Advances with each request for a new picture."""
        return self._captures

    def recapture(self) -> None:
        """Take a new picture before the next draw."""
        self._captures += 1
