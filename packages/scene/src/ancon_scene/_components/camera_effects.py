"""Blends the volumes' screen effects for one camera, within what the player's quality allows."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any

from ancon import vec3
from ancon_scene._assets.color_table import ColorTable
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

_NO_GRADING = {"contrast": 1.0, "saturation": 1.0, "temperature": 0.0, "tint": 0.0, "color_filter": vec3(1)}
# Each kind's field, the values at which it does nothing, and its other numbers.
_KINDS: dict[type, tuple[str, dict[str, Any], tuple[str, ...]]] = {
    AmbientOcclusion: ("ambient_occlusion", {"intensity": 0.0}, ("radius",)),
    ScreenSpaceReflections: ("reflections", {"intensity": 0.0}, ("max_roughness", "distance", "thickness")),
    AutoExposure: ("auto_exposure", {"max_brighten": 0.0, "max_darken": 0.0}, ("brighten_seconds", "darken_seconds")),
    DepthOfField: ("depth_of_field", {"blur": 0.0}, ("focus_distance", "focus_range")),
    ColorGrading: ("grading", _NO_GRADING, ()),
    Vignette: ("vignette", {"intensity": 0.0}, ("start", "color")),
}
_OCCLUSION, _REFLECTIONS = AmbientOcclusion(), ScreenSpaceReflections()
_DETAIL = Quality()


@dataclass(frozen=True, slots=True, kw_only=True)
class CameraEffects:
    """The volumes' effects at one place, beyond those of `PostStack`. Each is None where it would do nothing.

    They may be the volumes' own objects, so read them and do not change them.
    """

    ambient_occlusion: AmbientOcclusion | None = None
    """From a volume, or from the quality."""
    reflections: ScreenSpaceReflections | None = None
    """Likewise."""
    temporal_aa: bool = False
    """Likewise."""
    auto_exposure: AutoExposure | None = None
    """From a volume alone, as are the rest."""
    depth_of_field: DepthOfField | None = None
    """Unless the quality forbids it."""
    grading: ColorGrading | None = None
    """Its numbers. For its table, see `tables`."""
    tables: tuple[tuple[ColorTable, float], ...] = ()
    """The two colour tables with most weight, each with its share."""
    vignette: Vignette | None = None
    """It is applied last."""
    detail: Quality = _DETAIL
    """The quality, or "high" where none is chosen, for each effect's detail."""

    @staticmethod
    def at(point: vec3, volumes: Iterable[PostVolume], quality: Quality | None = None) -> "CameraEffects":
        """Blend `volumes` for a camera at `point`, over the effects that `quality` turns on."""
        found: dict[str, Any] = {"ambient_occlusion": _OCCLUSION, "reflections": _REFLECTIONS} if quality else {}
        tables: dict[ColorTable, float] = {}
        temporal_aa = False
        for volume in in_order(volumes):
            weight = volume.weight_at(point)
            for effect in volume.effects if weight else ():
                temporal_aa |= weight >= 0.5 and isinstance(effect, TemporalAa)
                for kind, (field, absent, others) in _KINDS.items():
                    if isinstance(effect, kind):
                        found[field] = _blended(found.get(field), effect, weight, absent, others)
                if isinstance(effect, ColorGrading):
                    tables = {table: share * (1 - weight) for table, share in tables.items()}
                    if effect.table is not None:
                        tables[effect.table] = tables.get(effect.table, 0.0) + weight * effect.table_weight
        for field, absent, _ in _KINDS.values():
            if field in found and (not getattr(quality, field, True) or _has(found[field], absent)):
                del found[field]
        heaviest = sorted((each for each in tables.items() if each[1]), key=lambda each: -each[1])[:2]
        temporal_aa = quality.temporal_aa if quality else temporal_aa
        return CameraEffects(**found, temporal_aa=temporal_aa, tables=tuple(heaviest), detail=quality or _DETAIL)


def _has(effect: object, values: dict[str, Any]) -> bool:
    return all(getattr(effect, name) == value for name, value in values.items())


def _blended(under: Any, over: Any, weight: float, absent: dict[str, Any], others: tuple[str, ...]) -> Any:
    if weight == 1:
        return over
    blended = copy(over)
    for name in (*absent, *others) if under else absent:
        start = getattr(under, name) if under else absent[name]
        # Past the field's check, which rounding at a limit could fail.
        setattr(blended, f"_{name}", start + (getattr(over, name) - start) * weight)
    return blended
