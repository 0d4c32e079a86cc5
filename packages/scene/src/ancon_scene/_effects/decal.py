"""The decal as a component."""

import reprlib

from ancon import ArgumentError, Component, LayerMask, LayersLike, check, engine_hook, vec4
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._effects.decals import Decals, DecalTable
from ancon_scene._tables.renderables import WHITE

_SHARE = check.optional(check.number)


def picture(value: object, what: str) -> Texture | None:
    """Check a texture that may be left out."""
    if value is not None and not isinstance(value, Texture):
        hint = " Load it: app.assets.load(path, Texture)." if isinstance(value, str) else ""
        raise ArgumentError(f"{what} must be a Texture or None, not {reprlib.repr(value)}.{hint}")
    return value


class Decal(Component):
    """Paints a picture on the surfaces within a unit box around its entity, which are then lit as usual.

    It projects down its -Y, with the picture's top towards -Z. The entity's scale is the box's size.
    """

    __slots__ = (
        *("_age", "_depth_fade", "_emission", "_fade_seconds", "_layers", "_lifetime", "_max_angle", "_max_distance"),
        *("_metallic", "_normal_map", "_opacity", "_order", "_roughness", "_row", "_table", "_texture", "_tint"),
    )
    _age: float
    _depth_fade: float
    _emission: float
    _fade_seconds: float
    _layers: LayerMask
    _lifetime: float | None
    _max_angle: float
    _max_distance: float | None
    _metallic: float | None
    _normal_map: Texture | None
    _opacity: float
    _order: int
    _roughness: float | None
    _texture: Texture | None
    _tint: vec4

    texture = check.Field(picture, then="_changed")
    """sRGB and alpha. With None, a white rectangle."""
    tint = check.Field(rgba, then="_changed")
    """An sRGB colour and alpha that multiply the picture's."""
    opacity = check.Field(check.number, least=0, most=1, then="_set_opacity")
    """Multiplies its alpha. This is the cheapest value to change in every frame."""
    layers = check.Field(LayerMask.of, then="_changed")
    """The layers whose surfaces it lies on."""
    lifetime = check.Field(check.optional(check.number), least=0, then="_changed")
    """The `age` at which it destroys its entity, or None to stay."""
    fade_seconds = check.Field(check.number, least=0, then="_changed")
    """Seconds at the end of `lifetime` over which it fades out."""
    max_angle = check.Field(check.number, above=0, most=180, then="_changed")
    """Degrees from its +Y beyond which a surface gets none. It fades over the last fifth; 180 reaches every side."""
    depth_fade = check.Field(check.number, least=0, most=1, then="_changed")
    """The fraction of the box's depth over which it fades towards the top and the bottom."""
    max_distance = check.Field(check.optional(check.number), least=0.001, then="_changed")
    """Metres from a camera beyond which it is not drawn, or None. It fades over the last fifth."""
    normal_map = check.Field(picture, then="_changed")
    """Bends the surface where the picture covers it. Green points up the image."""
    roughness = check.Field(_SHARE, least=0, most=1, then="_changed")
    """From 0 to 1, or None to keep the surface's."""
    metallic = check.Field(_SHARE, least=0, most=1, then="_changed")
    """From 0 to 1, or None to keep the surface's."""
    emission = check.Field(check.number, least=0, most=6e4, then="_changed")
    """It glows with its own colour times this. Above 1, it blooms."""
    order = check.Field(check.integer, least=-(2**15), most=2**15, then="_changed")
    """Higher lies on top. Of those that tie, the one on the newer entity does."""

    def __init__(
        self,
        texture: Texture | None = None,
        *,
        tint: ColorLike = WHITE,
        opacity: float = 1.0,
        layers: LayersLike = LayerMask.ALL,
        lifetime: float | None = None,
        fade_seconds: float = 1.0,
        max_angle: float = 85.0,
        depth_fade: float = 0.2,
        max_distance: float | None = None,
        normal_map: Texture | None = None,
        roughness: float | None = None,
        metallic: float | None = None,
        emission: float = 0.0,
        order: int = 0,
        age: float = 0.0,
    ) -> None:
        self._table: DecalTable | None = None  # While it runs.
        self._row = -1
        self.texture, self.opacity, self.layers, self.normal_map = texture, opacity, layers, normal_map
        self.lifetime, self.fade_seconds, self.age = lifetime, fade_seconds, age
        self.max_angle, self.depth_fade, self.max_distance = max_angle, depth_fade, max_distance
        self.roughness, self.metallic, self.emission, self.order = roughness, metallic, emission, order
        self._tint = WHITE
        if tint is not WHITE:
            self.tint = tint

    @property
    def age(self) -> float:
        """Seconds for which it has run with a `lifetime`."""
        if self._table is not None and (now := self._table.ages.item(self._row)) != self._age:
            self._age = now  # A snapshot skips a value that is still the same object.
        return self._age

    @age.setter
    def age(self, value: float) -> None:
        self._age = check.number(value, "Decal.age", least=0)
        if self._table is not None:
            self._table.ages[self._row] = self._age

    @engine_hook
    def on_enable(self) -> None:
        self._table = self.app[Decals]._table
        self._row = self._table.enter(self)

    @engine_hook
    def on_disable(self) -> None:
        if self._table is not None:
            self._age = self.age
            self._table.leave(self._row)
            self._table = None

    @engine_hook
    def on_layer_changed(self) -> None:
        self._changed()

    def _changed(self) -> None:
        if self._table is not None:
            self._table.touch(self._row, self._lifetime)

    def _set_opacity(self) -> None:
        if self._table is not None:
            self._table.opacities[self._row] = self._opacity
