"""Effects on the finished picture, and the volumes that turn them on."""

from collections.abc import Iterable
from copy import copy
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

from pyglm import glm

from ancon import ArgumentError, Saveable, Vec3Like, check, vec3
from ancon_scene._assets.material import Material
from ancon_scene._components.listed import Listed
from ancon_scene._components.screen_effects import (
    AmbientOcclusion,
    AutoExposure,
    ColorGrading,
    DepthOfField,
    ScreenSpaceReflections,
    TemporalAa,
    Vignette,
)
from ancon_scene._components.sky import box_size

Curve: TypeAlias = Literal["neutral", "aces", "none"]


class Bloom(Saveable):
    """A glow around what is brighter than `threshold`."""

    __slots__ = ("_clamp", "_intensity", "_levels", "_scatter", "_soft_knee", "_threshold")

    threshold = check.Field(check.number, least=0)
    """The linear brightness at which the glow begins: 1 is white."""
    soft_knee = check.Field(check.number, least=0, most=1)
    """How far below `threshold` it eases in, as a fraction of that. 0 is a hard edge."""
    intensity = check.Field(check.number, least=0)
    """The fraction of the excess light that is added as glow."""
    levels = check.Field(check.integer, least=2, most=8)
    """How many halvings of the picture are blurred: more reaches farther."""
    scatter = check.Field(check.number, least=0, most=1)
    """From a tight glow at 0 to a wide haze at 1."""
    clamp = check.Field(check.number, above=0)
    """The most that one pixel may give, which stops highlights from flashing."""

    def __init__(
        self,
        *,
        threshold: float = 1.0,
        soft_knee: float = 0.2,
        intensity: float = 0.5,
        levels: int = 6,
        scatter: float = 0.7,
        clamp: float = 64.0,
    ) -> None:
        self.threshold, self.soft_knee, self.intensity = threshold, soft_knee, intensity
        self.levels, self.scatter, self.clamp = levels, scatter, clamp


class Tonemap(Saveable):
    """Fits linear light to the screen. Without one, cameras use `Tonemap.neutral()`."""

    __slots__ = ("_curve", "_exposure")

    curve = check.Field(check.choice, options=get_args(Curve))
    """The shape of the fit."""
    exposure = check.Field(check.number, least=0)
    """Multiplies the light first: 2 is one stop brighter."""

    def __init__(self, curve: Curve = "neutral", *, exposure: float = 1.0) -> None:
        self.curve, self.exposure = curve, exposure

    @classmethod
    def neutral(cls, *, exposure: float = 1.0) -> Self:
        """Leaves colours as they are up to 0.8 of white, and rolls brighter ones off towards white."""
        return cls("neutral", exposure=exposure)

    @classmethod
    def aces(cls, *, exposure: float = 1.0) -> Self:
        """The contrast of film."""
        return cls("aces", exposure=exposure)

    @classmethod
    def none(cls, *, exposure: float = 1.0) -> Self:
        """Clips at white."""
        return cls("none", exposure=exposure)


class Fxaa(Saveable):
    """Smooths edges in the finished picture: cheaper than MSAA, and softer."""

    __slots__ = ()


def _custom_material(value: object, what: str) -> Material:
    material = check.instance(value, what, Material)
    if material.shader is None:
        raise ArgumentError(f"{what} must be a Material with a Shader, not a StandardMaterial.")
    return material


class PostEffect(Saveable):
    """An effect of your own: a material whose shader includes `<ancon/post.glsl>`.

    It sees linear light before bloom and tone mapping or, with `after_tonemap`, values from 0 to 1.
    """

    __slots__ = ("_after_tonemap", "_material")

    material = check.Field(_custom_material)
    """The shader and its uniforms."""
    after_tonemap = check.Field(check.flag)
    """Whether it runs after tone mapping."""

    def __init__(self, material: Material, *, after_tonemap: bool = False) -> None:
        self.material, self.after_tonemap = material, after_tonemap


Effect: TypeAlias = (
    Bloom
    | Tonemap
    | Fxaa
    | PostEffect
    | AmbientOcclusion
    | AutoExposure
    | ColorGrading
    | DepthOfField
    | ScreenSpaceReflections
    | TemporalAa
    | Vignette
)


def _effects(value: object, what: str) -> tuple[Effect, ...]:
    effects = tuple(value) if isinstance(value, Iterable) else (value,)
    for effect in effects:
        if not isinstance(effect, Effect):
            kinds = ", ".join(kind.__name__ for kind in get_args(Effect))
            raise ArgumentError(f"{what} must be instances of one of {kinds}, not {effect!r}.")
    return effects


class PostVolume(Listed):
    """Applies effects to cameras: everywhere, or with a `size`, inside a box that follows its entity.

    Volumes apply in rising priority. Each blends its effects over those of the same kind before it.
    """

    __slots__ = ("_blend_distance", "_effects", "_priority", "_size", "_weight")

    effects = check.Field(_effects)
    """What it applies. Custom effects run in this order."""
    size = check.Field(check.optional(box_size))
    """The full size of its box before the entity's scale, or None for everywhere."""
    blend_distance = check.Field(check.number, least=0)
    """Metres outside the box over which it fades out."""
    priority = check.Field(check.integer)
    """Higher wins. On a tie, a box wins over everywhere."""
    weight = check.Field(check.number, least=0, most=1)
    """How far it applies: animate this to fade it."""

    def __init__(
        self,
        *effects: Effect,
        size: Vec3Like | float | None = None,
        blend_distance: float = 0.0,
        priority: int = 0,
        weight: float = 1.0,
    ) -> None:
        self.effects, self.size, self.blend_distance = effects, size, blend_distance
        self.priority, self.weight = priority, weight

    def weight_at(self, point: Vec3Like) -> float:
        """How far it applies to a camera at `point`, from 0 to 1."""
        if self.size is None:
            return self.weight
        pose = self.transform
        local = glm.conjugate(pose.world_rotation) * (check.vec3(point, "The point") - pose.world_position)
        outside = glm.length(glm.max(glm.abs(local) - glm.abs(self.size * pose.world_scale) / 2, 0))
        if outside >= self.blend_distance:
            return self.weight if outside == 0 else 0.0
        return self.weight * (1 - outside / self.blend_distance)


def in_order(volumes: Iterable[PostVolume]) -> list[PostVolume]:
    return sorted(volumes, key=lambda volume: (volume.priority, volume.size is not None))


class PostStack(NamedTuple):
    """The volumes' effects at one place, blended. `CameraEffects` has the other kinds."""

    bloom: Bloom | None
    """None for no glow."""
    tonemap: Tonemap
    """Neutral, if no volume has one."""
    fxaa: bool
    """Whether edges are smoothed."""
    custom: list[tuple[PostEffect, float]]
    """Each with its weight."""

    @staticmethod
    def at(point: vec3, volumes: Iterable[PostVolume]) -> "PostStack":
        """Blend `volumes` for a camera at `point`. What cannot blend switches at a weight of one half."""
        bloom, tonemap, fxaa = None, Tonemap(), False
        custom: dict[PostEffect, float] = {}
        for volume in in_order(volumes):
            weight = volume.weight_at(point)
            for effect in volume.effects if weight else ():
                if isinstance(effect, Bloom):
                    bloom = _blended_bloom(bloom, effect, weight)
                elif isinstance(effect, Tonemap):
                    tonemap.exposure += (effect.exposure - tonemap.exposure) * weight
                    tonemap.curve = effect.curve if weight >= 0.5 else tonemap.curve
                elif isinstance(effect, Fxaa):
                    fxaa = fxaa or weight >= 0.5
                elif isinstance(effect, PostEffect):
                    custom[effect] = max(weight, custom.get(effect, 0.0))
        return PostStack(bloom if bloom and bloom.intensity else None, tonemap, fxaa, list(custom.items()))


def _blended_bloom(under: Bloom | None, over: Bloom, weight: float) -> Bloom:
    blended = copy(over)
    if under is None:
        blended.intensity *= weight
        return blended
    for knob in ("threshold", "soft_knee", "intensity", "scatter", "clamp"):
        ends = getattr(under, knob), getattr(over, knob)
        setattr(blended, knob, min(ends[0] * (1 - weight) + ends[1] * weight, max(ends)))
    blended.levels = round(under.levels + (over.levels - under.levels) * weight)
    return blended
