"""The fields of `StandardMaterial` that come from glTF's material extensions."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from ancon import ArgumentError, check, freeze
from ancon_scene._assets.texture import TextureMap
from ancon_scene._color import rgb

_T = TypeVar("_T")
WHITE, BLACK = (1, 1, 1), (0, 0, 0)
DEFAULTS: dict[str, object] = {}
"""By field, as the constructor has them."""


def texture_map(value: Any, what: str) -> TextureMap | None:
    return value if value is None or isinstance(value, TextureMap) else TextureMap(value)


def _ior(value: object, what: str) -> float:
    ior = check.number(value, what, least=0)
    if 0 < ior < 1:
        raise ArgumentError(f"{what} must be at least 1, not {value!r}. Water has 1.33, glass 1.5 and diamond 2.42.")
    return ior


class SparseField(check.Field[_T]):
    """A field that is stored only while it differs from its default, so that a plain material is quick to make, copy
    and save.
    """

    def __init__(self, convert: Callable[..., _T], default: object, **limits: Any) -> None:
        super().__init__(convert, **limits)
        self._given = default

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self._name, self._what = name, f"StandardMaterial.{name}"
        self._default, DEFAULTS[name] = self._checked(self._given), self._given

    def __get__(self, holder: Any, owner: type) -> Any:
        return self if holder is None else holder._extensions.get(self._name, self._default)

    def __set__(self, holder: Any, value: object) -> None:
        value = self._checked(value)
        others = {name: kept for name, kept in holder._extensions.items() if name != self._name}  # Copies share it.
        holder._extensions = others if value == self._default else {**others, self._name: value}
        holder._touch()

    def _checked(self, value: object) -> Any:
        value = self._convert(value, self._what, **self._limits)
        return freeze(value) if self._convert is rgb else value


class Extensions:
    """A part of `StandardMaterial`."""

    __slots__ = ()
    _extensions: dict[str, Any]

    ior = SparseField(_ior, 1.5)
    """The index of refraction, from 1: how much a non-metal reflects and bends light. With 0, as in glTF, it reflects
    `specular_color` itself."""
    specular = SparseField(check.number, 1.0, least=0, most=1)
    """Multiplies all that a non-metal reflects. At 0 it has no highlight."""
    specular_map = SparseField(texture_map, None)
    """Multiplies `specular` by its alpha channel."""
    specular_color = SparseField(rgb, WHITE)
    """sRGB. It tints what a non-metal reflects head on; edges stay white."""
    specular_color_intensity = SparseField(check.number, 1.0, least=0)
    """Multiplies `specular_color` in linear light."""
    specular_color_map = SparseField(texture_map, None)
    """An sRGB map that multiplies `specular_color`."""
    glossiness_map = SparseField(texture_map, None)
    """Its alpha channel multiplies 1 minus `roughness`."""

    transmission = SparseField(check.number, 0.0, least=0, most=1)
    """The fraction of light that passes through a non-metal, tinted by `color` and blurred by `roughness`. Glass has 1.
    """
    transmission_map = SparseField(texture_map, None)
    """Multiplies `transmission` by its red channel."""
    thickness = SparseField(check.number, 0.0, least=0)
    """How deep it is behind its surface, before the entity's scale. At 0 it is a thin wall, which bends no light."""
    thickness_map = SparseField(texture_map, None)
    """Multiplies `thickness` by its green channel."""
    attenuation_color = SparseField(rgb, WHITE)
    """sRGB: what is left of white light after `attenuation_distance` inside it."""
    attenuation_distance = SparseField(check.number, 1.0, above=0)
    """In metres."""
    dispersion = SparseField(check.number, 0.0, least=0)
    """How far it separates colours: 20 over the Abbe number. Diamond has 0.36."""

    clearcoat = SparseField(check.number, 0.0, least=0, most=1)
    """The strength of a clear layer over the rest, as on a car's paint."""
    clearcoat_map = SparseField(texture_map, None)
    """Multiplies `clearcoat` by its red channel."""
    clearcoat_roughness = SparseField(check.number, 0.0, least=0, most=1)
    """The roughness of the clear layer."""
    clearcoat_roughness_map = SparseField(texture_map, None)
    """Multiplies `clearcoat_roughness` by its green channel."""
    clearcoat_normal_map = SparseField(texture_map, None)
    """Without one the layer is smooth, whatever `normal_map` does below it."""
    clearcoat_normal_scale = SparseField(check.number, 1.0)
    """Deepens or flattens `clearcoat_normal_map`."""

    sheen_color = SparseField(rgb, BLACK)
    """sRGB: the glow of cloth's fibres at its edges. Black is none."""
    sheen_color_map = SparseField(texture_map, None)
    """An sRGB map that multiplies `sheen_color`."""
    sheen_roughness = SparseField(check.number, 0.5, least=0, most=1)
    """How far the sheen spreads in from the edges."""
    sheen_roughness_map = SparseField(texture_map, None)
    """Multiplies `sheen_roughness` by its alpha channel."""

    anisotropy = SparseField(check.number, 0.0, least=0, most=1)
    """How far highlights stretch along the mesh's U, as on metal that is brushed along V."""
    anisotropy_rotation = SparseField(check.number, 0.0)
    """Turns that direction, in degrees anticlockwise."""
    anisotropy_map = SparseField(texture_map, None)
    """The direction in red and green, as a normal map has them, and the strength in blue."""

    iridescence = SparseField(check.number, 0.0, least=0, most=1)
    """The strength of a thin film's colours, as on soap or oil."""
    iridescence_map = SparseField(texture_map, None)
    """Multiplies `iridescence` by its red channel."""
    iridescence_ior = SparseField(check.number, 1.3, least=1)
    """The film's index of refraction."""
    iridescence_thickness = SparseField(check.number, 400.0, least=0)
    """The film's thickness, in nanometres. Colours are strongest from 200 to 600."""
    iridescence_thickness_min = SparseField(check.number, 100.0, least=0)
    """Its thickness where `iridescence_thickness_map` is 0."""
    iridescence_thickness_map = SparseField(texture_map, None)
    """Its green channel blends from `iridescence_thickness_min` to `iridescence_thickness`."""

    @property
    def extensions(self) -> Mapping[str, Any]:
        """The extension fields (`ior` and those after it) that differ from their defaults. With none, it has the plain
        shader.
        """
        return MappingProxyType(self._extensions)
