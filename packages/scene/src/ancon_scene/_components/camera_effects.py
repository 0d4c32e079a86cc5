"""Blends the volumes' screen effects for one camera, within what the player's quality allows."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any

from ancon import vec3
from ancon_scene._assets.color_lut import ColorLut
from ancon_scene._components.post import PostVolume, in_order
from ancon_scene._components.screen_effects import (
    AmbientOcclusion,
    AutoExposure,
    ColorGrading,
    DepthOfField,
    ScreenSpaceReflections,
    TemporalAa,
    Vignette,
)
from ancon_scene._quality import Quality


class _Kind:
    """One class of effect: its field, the values at which it does nothing, and its other numbers."""

    def __init__(self, field: str, absent: dict[str, Any], *others: str) -> None:
        self.field, self._absent, self._others = field, absent, others
        self._read, self._nothing = attrgetter(*(f"_{name}" for name in absent)), itemgetter(*absent)(absent)

    def does_nothing(self, effect: object) -> bool:
        return bool(self._read(effect) == self._nothing)

    def blended(self, under: Any, over: Any, weight: float) -> Any:
        blended = copy(over)
        for name in (*self._absent, *self._others) if under else self._absent:
            start = getattr(under, name) if under else self._absent[name]
            # Bypasses the field's check, which rounding at a limit could fail.
            setattr(blended, f"_{name}", start + (getattr(over, name) - start) * weight)
        return blended


_NO_GRADING = {"contrast": 1.0, "saturation": 1.0, "temperature": 0.0, "tint": 0.0, "color_filter": vec3(1)}
_NO_EXPOSURE = {"max_brighten": 0.0, "max_darken": 0.0}
_KINDS: dict[type, _Kind] = {
    AmbientOcclusion: _Kind("ambient_occlusion", {"intensity": 0.0}, "radius"),
    ScreenSpaceReflections: _Kind("reflections", {"intensity": 0.0}, "max_roughness", "max_distance", "thickness"),
    AutoExposure: _Kind("auto_exposure", _NO_EXPOSURE, "brighten_seconds", "darken_seconds"),
    DepthOfField: _Kind("depth_of_field", {"blur": 0.0}, "focus_distance", "focus_range"),
    ColorGrading: _Kind("grading", _NO_GRADING),
    Vignette: _Kind("vignette", {"intensity": 0.0}, "start", "color"),
}
_BY_QUALITY = {_KINDS[kind]: kind() for kind in (AmbientOcclusion, ScreenSpaceReflections)}
_DETAIL = Quality()


@dataclass(slots=True, kw_only=True)
class CameraEffects:
    """The volumes' effects at one place, beyond those of `PostStack`. Each is None where it would do nothing.

    They may be the volumes' own objects, so read them and do not change them.
    """

    ambient_occlusion: AmbientOcclusion | None = None
    """From a volume, or from the quality."""
    reflections: ScreenSpaceReflections | None = None
    """From a volume, or from the quality."""
    temporal_aa: bool = False
    """From a volume, or from the quality."""
    auto_exposure: AutoExposure | None = None
    """From a volume alone, as are the rest."""
    depth_of_field: DepthOfField | None = None
    """Unless the quality forbids it."""
    grading: ColorGrading | None = None
    """Its numbers. For its LUT, see `luts`."""
    luts: tuple[tuple[ColorLut, float], ...] = ()
    """The two LUTs with most weight, each with its share."""
    vignette: Vignette | None = None
    """It is applied last."""
    detail: Quality = _DETAIL
    """The quality, or "high" where none is chosen, for each effect's detail."""

    @staticmethod
    def at(point: vec3, volumes: Iterable[PostVolume], quality: Quality | None = None) -> "CameraEffects":
        """Blend `volumes` for a camera at `point`, over the effects that `quality` turns on."""
        found: dict[_Kind, Any] = dict(_BY_QUALITY) if quality else {}
        luts: dict[ColorLut, float] = {}
        temporal_aa = False
        for volume in in_order(volumes):
            weight = volume.weight_at(point)
            for effect in volume.effects if weight else ():
                if kind := _kind_of(effect):
                    found[kind] = effect if weight == 1 else kind.blended(found.get(kind), effect, weight)
                if isinstance(effect, ColorGrading):
                    luts = {lut: share * (1 - weight) for lut, share in luts.items() if weight < 1}
                    if (lut := effect.lut) is not None and effect.lut_weight:
                        luts[lut] = luts.get(lut, 0.0) + weight * effect.lut_weight
                elif isinstance(effect, TemporalAa):
                    temporal_aa |= weight >= 0.5
        effects = CameraEffects(temporal_aa=quality.temporal_aa if quality else temporal_aa, detail=quality or _DETAIL)
        for kind, effect in found.items():
            if getattr(quality, kind.field, True) and not kind.does_nothing(effect):
                setattr(effects, kind.field, effect)
        if luts:
            effects.luts = tuple(sorted(luts.items(), key=itemgetter(1), reverse=True)[:2])
        return effects


def _kind_of(effect: object) -> _Kind | None:
    for base in type(effect).__mro__:
        if base in _KINDS:
            return _KINDS[base]
    return None
