"""How surfaces look."""

import re
from collections.abc import Mapping
from copy import copy
from functools import cache
from types import MappingProxyType
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from ancon import AnconError, AnyArray, ArgumentError, Asset, check, freeze, suggest
from ancon_scene._assets.extensions import BLACK, DEFAULTS, WHITE, Extensions, texture_map
from ancon_scene._assets.shader import Shader, Uniform
from ancon_scene._assets.texture import Cubemap, DepthTexture, RenderTexture, Texture, TextureMap
from ancon_scene._assets.watching import notify_watchers
from ancon_scene._color import ColorLike, rgb, rgba
from ancon_scene._errors import ShaderError

AlphaMode: TypeAlias = Literal["opaque", "mask", "blend", "additive"]
MapLike: TypeAlias = Texture | RenderTexture | TextureMap | None
_NUMERIC = re.compile(r"(float|int|uint|bool)|([iub]?)vec([234])|mat([234])")

_SCALARS = frozenset(map(np.dtype, (np.float32, np.int32, np.uint32)))


class StorageBuffer(Asset):
    """An array for a shader's `buffer` block: `material["Items"] = StorageBuffer(array)`.

    Its bytes go to the GPU as they are, so lay them out as std430 does: a vec3 takes 16 bytes, and
    a matrix is stored by column.
    """

    __slots__ = ("_data", "_version")

    def __init__(self, data: AnyArray) -> None:
        self._version = 0
        self.update(data)

    @property
    def data(self) -> AnyArray:
        """The array; frozen."""
        return self._data

    @property
    def version(self) -> int:
        """Advances with each `update`."""
        return self._version

    def update(self, data: AnyArray) -> None:
        """Replace the array. Its size may change."""
        if type(data) is not np.ndarray or data.dtype not in _SCALARS:
            _check_scalars(check.instance(data, "A storage buffer's data", np.ndarray).dtype)
        self._data = freeze(np.array(data, order="C"))
        self._version += 1
        notify_watchers(self)


def _check_scalars(dtype: np.dtype[Any]) -> None:
    if dtype.names is None and dtype not in _SCALARS:
        raise ArgumentError(f"A shader would misread {dtype}. Use astype() to give float32, int32 or uint32.")
    for name in dtype.names or ():
        if dtype[name].kind != "V" or dtype[name].base.names or dtype[name].shape:  # Plain "V" bytes are padding.
            _check_scalars(dtype[name].base)


class Material(Asset):
    """A custom `Shader` and values for its uniforms: `material["speed"] = 2.0`.

    Numbers reach the shader as they are: pass a typed colour through `to_linear`.
    """

    __slots__ = ("_alpha_mode", "_depth_test", "_double_sided", "_order", "_shader", "_values", "_version", "name")
    name: str
    """What errors call it."""

    alpha_mode = check.Field(check.choice, options=get_args(AlphaMode), then="_touch")
    """Whether alpha is ignored, cuts holes, blends with what is behind, or adds light to it."""
    double_sided = check.Field(check.flag, then="_touch")
    """Whether the backs of triangles are drawn too."""
    depth_test = check.Field(check.flag, then="_touch")
    """Whether nearer things hide it. If not, it is drawn after the rest, as gizmos are."""
    order = check.Field(check.integer, least=-(2**15), most=2**15, then="_touch")
    """Lower is drawn first, among the opaque and among the blended; ties among the blended go far to near."""

    def __init__(
        self,
        shader: Shader,
        uniforms: Mapping[str, object] | None = None,
        *,
        alpha_mode: AlphaMode = "opaque",
        double_sided: bool = False,
        depth_test: bool = True,
        order: int = 0,
        name: str = "Material",
    ) -> None:
        self._begin(
            check.instance(shader, "A material's shader", Shader), name, alpha_mode, double_sided, depth_test, order
        )
        for key, value in (uniforms or {}).items():
            self[key] = value

    def _begin(
        self, shader: Shader | None, name: str, alpha_mode: str, double_sided: bool, depth_test: bool, order: int
    ) -> None:
        self.name = check.text(name, "A material's name")
        self._shader = shader
        self._values: dict[str, Any] = {}
        self._version = 0
        self.alpha_mode, self.double_sided, self.depth_test, self.order = alpha_mode, double_sided, depth_test, order

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    @property
    def shader(self) -> Shader | None:
        """Its shader, or None for a `StandardMaterial`."""
        return self._shader

    @property
    def uniforms(self) -> Mapping[str, Any]:
        """The values that were set, numbers as frozen arrays. The rest keep the shader's own defaults."""
        # The shader was reloaded, so some values may no longer fit it.
        if self._shader is not None and self._shader.version:
            return MappingProxyType({name: value for name, value in self._values.items() if self._fits(name, value)})
        return MappingProxyType(self._values)

    @property
    def version(self) -> int:
        """Advances with each change."""
        return self._version

    def __getitem__(self, name: str) -> Any:
        """The value of a uniform, or None if it was never set."""
        self._declared(name)
        value = self._values.get(name)
        return value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value

    def __setitem__(self, name: str, value: object) -> None:
        self._values[name] = _uniform_value(value, self._declared(name), f"The uniform {name!r} of {self.name!r}")
        self._touch()

    def save_state(self) -> dict[str, Any]:
        state = {name: value for name, value in super().save_state().items() if name not in ("shader", "uniforms")}
        return state if self._shader is None else state | {"shader": self._shader, "uniforms": dict(self.uniforms)}

    def copy(self) -> Self:
        """A material of its own with the same settings, sharing the shader and textures."""
        twin = copy(self)
        twin._values = dict(self._values)
        return twin

    def _fits(self, name: str, value: object) -> bool:
        try:
            _uniform_value(value, self._declared(name), name)
        except AnconError:
            return False
        return True

    def _declared(self, name: str) -> Uniform:
        if self._shader is None:
            raise ShaderError(
                f"A StandardMaterial has no uniform {name!r}. Set its attributes, such as material.color."
            )
        known = self._shader.uniforms
        if name not in known:
            has = ", ".join(known) or "none"
            raise ShaderError(f"{self._shader.name!r} has no uniform {name!r}; it has {has}.{suggest(name, known)}")
        return known[name]

    def _touch(self) -> None:
        self._version += 1
        notify_watchers(self)


@cache
def _numbers_of(kind: str) -> tuple[tuple[int, ...], type] | None:
    """The shape and the type of the numbers of a GLSL type, if it is made of numbers."""
    numeric = _NUMERIC.fullmatch(kind)
    if numeric is None:
        return None
    scalar, prefix, length, side = numeric.groups()
    shape = () if scalar else (int(length),) if length else (int(side), int(side))
    return shape, {"i": np.int32, "b": np.int32, "u": np.uint32}.get((scalar or prefix or "f")[0], np.float32)


def _uniform_value(value: object, uniform: Uniform, what: str) -> Any:
    if numbers := _numbers_of(uniform.type):
        shape, dtype = numbers
        if type(value) is float and uniform.type == "float" and not uniform.is_array:
            return freeze(np.array(check.number(value, f"{what}, a float,"), np.float32))
        array = check.array(value, f"{what}, a {uniform.type},", (None, *shape) if uniform.is_array else shape, dtype)
        if uniform.length is not None and len(array) > uniform.length:
            raise ShaderError(f"{what} holds {uniform.length}, and was given {len(array)}. Lengthen it in the shader.")
        return freeze(array)
    if uniform.is_array or uniform.type not in ("sampler2D", "samplerCube", "buffer"):
        kind = uniform.type + "[]" * uniform.is_array
        raise ShaderError(f"{what} is a {kind}, which a material cannot set. Use a StorageBuffer, or an atlas.")
    if uniform.type == "sampler2D" and isinstance(value, RenderTexture | DepthTexture):
        return value
    kinds: dict[str, type] = {"sampler2D": Texture, "samplerCube": Cubemap, "buffer": StorageBuffer}
    return check.instance(value, what, kinds[uniform.type])


class StandardMaterial(Material, Extensions):
    """The metallic-roughness material of glTF, with its extensions. Each map multiplies the value of the same name."""

    __slots__ = (
        "_alpha_cutoff",
        "_color",
        "_color_map",
        "_emissive",
        "_emissive_intensity",
        "_emissive_map",
        "_extensions",
        "_metallic",
        "_metallic_roughness_map",
        "_normal_map",
        "_normal_scale",
        "_occlusion_map",
        "_occlusion_strength",
        "_roughness",
        "_unlit",
    )

    color = check.Field(rgba, then="_touch")
    """sRGB and alpha. Alpha counts only if `alpha_mode` is not "opaque"."""
    metallic = check.Field(check.number, least=0, most=1, then="_touch")
    """0 for paint, wood and stone; 1 for bare metal."""
    roughness = check.Field(check.number, least=0, most=1, then="_touch")
    """0 is a mirror, and 1 is chalk."""
    emissive = check.Field(rgb, then="_touch")
    """The sRGB colour that it glows with. It lights nothing else."""
    emissive_intensity = check.Field(check.number, least=0, then="_touch")
    """Multiplies `emissive` in linear light. Above 1, it blooms."""
    unlit = check.Field(check.flag, then="_touch")
    """Whether it shows its colour as it is, whatever the lights."""
    alpha_cutoff = check.Field(check.number, least=0, then="_touch")
    """In the "mask" mode, the alpha below which there is a hole."""
    color_map = check.Field(texture_map, then="_touch")
    """sRGB and alpha. Like each map, it takes a texture or a `TextureMap`, and reads back as the latter."""
    metallic_roughness_map = check.Field(texture_map, then="_touch")
    """Roughness in green, and metallic in blue."""
    normal_map = check.Field(texture_map, then="_touch")
    """In tangent space, with green pointing up the image."""
    normal_scale = check.Field(check.number, then="_touch")
    """Deepens or flattens `normal_map`."""
    occlusion_map = check.Field(texture_map, then="_touch")
    """In red: how much ambient and sky light reaches each place."""
    occlusion_strength = check.Field(check.number, least=0, most=1, then="_touch")
    """How far `occlusion_map` applies."""
    emissive_map = check.Field(texture_map, then="_touch")
    """An sRGB map that multiplies `emissive`."""

    def __init__(
        self,
        *,
        color: ColorLike = (1, 1, 1),
        metallic: float = 0.0,
        roughness: float = 0.6,
        emissive: ColorLike | None = None,
        emissive_intensity: float = 1.0,
        unlit: bool = False,
        alpha_mode: AlphaMode | None = None,
        alpha_cutoff: float = 0.5,
        double_sided: bool = False,
        depth_test: bool = True,
        order: int = 0,
        color_map: MapLike = None,
        metallic_roughness_map: MapLike = None,
        normal_map: MapLike = None,
        normal_scale: float = 1.0,
        occlusion_map: MapLike = None,
        occlusion_strength: float = 1.0,
        emissive_map: MapLike = None,
        ior: float = 1.5,
        specular: float = 1.0,
        specular_map: MapLike = None,
        specular_color: ColorLike = WHITE,
        specular_color_intensity: float = 1.0,
        specular_color_map: MapLike = None,
        glossiness_map: MapLike = None,
        transmission: float = 0.0,
        transmission_map: MapLike = None,
        thickness: float = 0.0,
        thickness_map: MapLike = None,
        attenuation_color: ColorLike = WHITE,
        attenuation_distance: float = 1.0,
        dispersion: float = 0.0,
        clearcoat: float = 0.0,
        clearcoat_map: MapLike = None,
        clearcoat_roughness: float = 0.0,
        clearcoat_roughness_map: MapLike = None,
        clearcoat_normal_map: MapLike = None,
        clearcoat_normal_scale: float = 1.0,
        sheen_color: ColorLike = BLACK,
        sheen_color_map: MapLike = None,
        sheen_roughness: float = 0.5,
        sheen_roughness_map: MapLike = None,
        anisotropy: float = 0.0,
        anisotropy_rotation: float = 0.0,
        anisotropy_map: MapLike = None,
        iridescence: float = 0.0,
        iridescence_map: MapLike = None,
        iridescence_ior: float = 1.3,
        iridescence_thickness: float = 400.0,
        iridescence_thickness_min: float = 100.0,
        iridescence_thickness_map: MapLike = None,
        name: str = "StandardMaterial",
    ) -> None:
        """`alpha_mode` defaults to "blend" if `color` has an alpha below 1, and `emissive` to white if it has a map."""
        given = locals()
        if alpha_mode is None:
            alpha_mode = "blend" if rgba(color, "StandardMaterial.color").w < 1 else "opaque"
        self._begin(None, name, alpha_mode, double_sided, depth_test, order)
        self.color, self.metallic, self.roughness, self.unlit = color, metallic, roughness, unlit
        self.emissive = (float(emissive_map is not None),) * 3 if emissive is None else emissive
        self.emissive_intensity, self.emissive_map = emissive_intensity, emissive_map
        self.alpha_cutoff, self.color_map, self.metallic_roughness_map = alpha_cutoff, color_map, metallic_roughness_map
        self.normal_map, self.normal_scale = normal_map, normal_scale
        self.occlusion_map, self.occlusion_strength = occlusion_map, occlusion_strength
        self._extensions = {}
        for key, default in _UNGIVEN:
            if given[key] is not default:
                setattr(self, key, given[key])

    def save_state(self) -> dict[str, Any]:
        state = {name: value for name, value in super().save_state().items() if name not in DEFAULTS}
        return state | {"extensions": dict(self._extensions)}

    def load_state(self, state: Mapping[str, Any]) -> None:
        state = dict(state)
        if (extensions := state.pop("extensions", None)) is not None:
            state |= {name: DEFAULTS[name] for name in self._extensions} | extensions
        super().load_state(state)


# The default objects themselves, so that an omitted argument is recognised by identity and needs no check.
_UNGIVEN = [(key, value) for key, value in (StandardMaterial.__init__.__kwdefaults__ or {}).items() if key in DEFAULTS]
