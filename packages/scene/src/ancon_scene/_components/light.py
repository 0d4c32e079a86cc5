"""Lights."""

import math
from typing import Literal, Self, TypeAlias, get_args

from ancon import check, engine_hook
from ancon_scene._color import ColorLike, linear, rgb
from ancon_scene._components.listed import Listed
from ancon_scene._tables.scene import Scene

LightKind: TypeAlias = Literal["directional", "point", "spot"]
_KINDS = get_args(LightKind)
_FAINTEST = 0.01  # Lux: about one step of an 8-bit picture over a dim ambient.


class Light(Listed):
    """Shines from its entity, down the -Z axis if it has a direction. Units are glTF's."""

    __slots__ = ("_angle", "_color", "_inner_angle", "_intensity", "_kind", "_numbers", "_range", "_shadows")

    kind = check.Field(check.choice, options=_KINDS, then="_changed")
    """Whether it is a directional, point or spot light."""
    color = check.Field(rgb, then="_changed")
    """sRGB."""
    intensity = check.Field(check.number, least=0, then="_changed")
    """Lux if directional, else candela. At exposure 1, a white surface under π lux is white."""
    range = check.Field(check.optional(check.number), above=0, then="_changed")
    """Metres at which it has faded to nothing. With None, that is where it would be too faint to see."""
    angle = check.Field(check.number, above=0, most=180, then="_changed")
    """The full width of a spot's cone, in degrees."""
    inner_angle = check.Field(check.optional(check.number), least=0, most=180, then="_changed")
    """The full width within which a spot is at full strength. With None, three quarters of `angle`."""
    shadows = check.Field(check.flag, then="_changed")
    """Whether it casts shadows."""

    def __init__(
        self,
        kind: LightKind,
        *,
        color: ColorLike = (1, 1, 1),
        intensity: float = 1.0,
        range: float | None = None,
        angle: float = 45.0,
        inner_angle: float | None = None,
        shadows: bool = False,
    ) -> None:
        self.kind, self.color, self.intensity, self.range = kind, color, intensity, range
        self.angle, self.inner_angle, self.shadows = angle, inner_angle, shadows

    @classmethod
    def directional(cls, *, color: ColorLike = (1, 1, 1), intensity: float = math.pi, shadows: bool = False) -> Self:
        """A sun, of `intensity` lux. The brightest one places the sun in a procedural sky."""
        return cls("directional", color=color, intensity=intensity, shadows=shadows)

    @classmethod
    def point(
        cls, *, color: ColorLike = (1, 1, 1), intensity: float = 10.0, range: float | None = None, shadows: bool = False
    ) -> Self:
        """A bulb, of `intensity` candela."""
        return cls("point", color=color, intensity=intensity, range=range, shadows=shadows)

    @classmethod
    def spot(
        cls,
        *,
        color: ColorLike = (1, 1, 1),
        intensity: float = 50.0,
        range: float | None = None,
        angle: float = 45.0,
        inner_angle: float | None = None,
        shadows: bool = False,
    ) -> Self:
        """A cone `angle` degrees wide, of `intensity` candela."""
        return cls(
            "spot", color=color, intensity=intensity, range=range, angle=angle, inner_angle=inner_angle, shadows=shadows
        )

    @engine_hook
    def on_enable(self) -> None:
        super().on_enable()
        scene = self.app[Scene]
        scene._running_lights[id(self)], scene._lights = self, None

    @engine_hook
    def on_disable(self) -> None:
        super().on_disable()
        scene = self.app[Scene]
        del scene._running_lights[id(self)]
        scene._lights, scene._changed_lights = None, {}

    @engine_hook
    def on_layer_changed(self) -> None:
        self.app[Scene]._lights = None

    def _changed(self) -> None:
        self._numbers: tuple[float, ...] | None = None
        if self.attached:
            self.app[Scene]._light_changed(self)

    def _row(self) -> tuple[float, ...]:
        """Its row of the `LightTable`. It is cached, so that one flickering light does not recompute a thousand."""
        if self._numbers is None:
            inner = min(self.angle * 0.75 if self.inner_angle is None else self.inner_angle, self.angle)
            self._numbers = (
                *(part * self.intensity for part in linear(self.color)),
                self.range or max(math.sqrt(self.intensity / _FAINTEST), 1e-3),
                math.cos(math.radians(self.angle / 2)),
                math.cos(math.radians(inner / 2)),
                _KINDS.index(self.kind),
                self.shadows,
            )
        return self._numbers
