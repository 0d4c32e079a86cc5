"""What a terrain is painted with, and where."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self, TypeAlias, get_args

from ancon import ArgumentError, Saveable, check
from ancon_scene import ColorLike, Texture, rgba

MAX_LAYERS = 8
MAX_TEXTURES = 6  # A shader may read 16. The terrain needs two more, and the engine's lighting the rest.
Channel: TypeAlias = Literal["r", "g", "b", "a"]
CHANNELS: tuple[Channel, ...] = get_args(Channel)
Limits: TypeAlias = tuple[float | None, float | None]
_UNBOUNDED = 1e9


def check_range(value: object, what: str) -> Limits:
    if not (isinstance(value, Sequence) and len(value) == 2):
        raise ArgumentError(f"{what} must be (least, most), with None for no limit, not {value!r}.")
    least, most = (check.optional(check.number)(end, f"Each end of {what}") for end in value)
    if least is not None and most is not None and least > most:
        raise ArgumentError(f"{what} must be (least, most), not {value!r}. Swap them.")
    return least, most


def limits_of(span: Limits, *, natural: Limits = (None, None)) -> tuple[float, float]:
    """A range as two numbers.

    An end that nothing can pass, such as a slope of 0, is no limit, and so has no soft edge.
    """
    (least, most), (lowest, highest) = span, natural
    return (
        -_UNBOUNDED if least is None or (lowest is not None and least <= lowest) else least,
        _UNBOUNDED if most is None or (highest is not None and most >= highest) else most,
    )


@dataclass(frozen=True, slots=True)
class TerrainLayer(Saveable):
    """One kind of ground. The first layer covers everything, and each later one is painted over those before it.

    It shows where its `height_range`, its `slope_range` and its `channel` all allow.
    Make a variant with `dataclasses.replace`.
    """

    texture: Texture | None = None
    """Its colours, tiled. On steep ground it is also projected from the side, so that it does not stretch."""
    _: KW_ONLY
    color: ColorLike = (1.0, 1.0, 1.0)
    """sRGB. It multiplies `texture`."""
    normal_map: Texture | None = None
    """In tangent space, with green pointing up the image."""
    tile_size: float = 4.0
    """Metres after which its textures repeat."""
    roughness: float = 0.9
    """0 is a mirror, and 1 is chalk."""
    height_range: Limits = (None, None)
    """The (least, most) metres at which it shows. None is no limit."""
    slope_range: Limits = (None, None)
    """The (least, most) degrees from level at which it shows."""
    channel: Channel | None = None
    """The channel of the terrain's `blend_map` that gives its share: "r", "g", "b" or "a"."""
    softness: float = 4.0
    """The metres of height, or degrees of slope, over which it fades out at a limit."""
    variation: float = 0.5
    """From 0 to 1: how much noise varies its colour and roughens its borders, which also hides its texture's tiling."""

    def __post_init__(self) -> None:
        for name in ("texture", "normal_map"):
            check.optional(check.instance)(getattr(self, name), f"A terrain layer's {name}", kind=Texture)
        checked = {
            "color": tuple(rgba(self.color, "A terrain layer's color")),
            "tile_size": check.number(self.tile_size, "A terrain layer's tile_size", least=1e-3),
            "roughness": check.number(self.roughness, "A terrain layer's roughness", least=0, most=1),
            "height_range": check_range(self.height_range, "A terrain layer's height_range"),
            "slope_range": check_range(self.slope_range, "A terrain layer's slope_range"),
            "channel": check.choice(self.channel, "A terrain layer's channel", (None, *CHANNELS)),
            "softness": check.number(self.softness, "A terrain layer's softness", least=0),
            "variation": check.number(self.variation, "A terrain layer's variation", least=0, most=1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __deepcopy__(self, memo: object) -> Self:
        return self


GRASS_AND_ROCK = (TerrainLayer(color="#5f7d3a"), TerrainLayer(color="#77706a", slope_range=(35, None)))


def check_layers(value: object, what: str) -> tuple[TerrainLayer, ...]:
    if not (isinstance(value, Sequence) and 1 <= len(value) <= MAX_LAYERS):
        given = len(value) if isinstance(value, Sequence) else repr(value)
        raise ArgumentError(f"{what} must be a list of 1 to {MAX_LAYERS} TerrainLayers, not {given}.")
    layers = tuple(check.instance(layer, f"Each of {what}", TerrainLayer) for layer in value)
    if len(textures := textures_of(layers)) > MAX_TEXTURES:
        raise ArgumentError(
            f"{what} have {len(textures)} textures and normal maps, and the limit is {MAX_TEXTURES}. "
            "Let layers share one, each with its own color."
        )
    return layers


def textures_of(layers: Sequence[TerrainLayer]) -> list[tuple[Texture, bool]]:
    """The layers' distinct textures, each with whether it is a normal map."""
    uses = (use for layer in layers for use in ((layer.texture, False), (layer.normal_map, True)))
    return list(dict.fromkeys((texture, is_normal) for texture, is_normal in uses if texture is not None))
