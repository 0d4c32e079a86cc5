"""A box in which indirect light comes from a grid of baked probes."""

import math

from ancon import LayerMask, LayersLike, StateError, Vec3Like, check
from ancon_scene._assets.light_probes import LightProbes, check_count
from ancon_scene._components.listed import Listed
from ancon_scene._components.sky import ReflectionProbe, box_size
from ancon_scene._display import Display
from ancon_scene._tables.scene import Scene


class LightProbeVolume(Listed):
    """Lights what is in a box by baked probes, in place of the sky and the ambient colour. Moving things too.

    The box is centred on the entity and turns with it. Where boxes overlap, the smaller wins.
    """

    __slots__ = ("_blend_distance", "_intensity", "_probes", "_size")

    size = check.Field(box_size)
    """The full size of the box, in metres. It should hold the surfaces that it lights. Bake again after a change."""
    probes = check.Field(check.optional(check.instance), kind=LightProbes)
    """What was baked or loaded. With None, it does nothing."""
    blend_distance = check.Field(check.number, least=0, most=1e6)
    """Metres outside the box over which it fades out."""
    intensity = check.Field(check.number, least=0, most=1e6)
    """Multiplies its light."""

    def __init__(
        self,
        size: Vec3Like | float = 10.0,
        probes: LightProbes | None = None,
        *,
        blend_distance: float = 0.0,
        intensity: float = 1.0,
    ) -> None:
        self.size, self.probes, self.blend_distance, self.intensity = size, probes, blend_distance, intensity

    def bake(
        self, *, spacing: float = 1.0, bounces: int = 3, resolution: int = 16, culling_mask: LayersLike = LayerMask.ALL
    ) -> LightProbes:
        """Light `probes` from the scene as it stands, and return them. It needs a renderer, and takes seconds.

        Args:
            spacing: The most metres between probes, which stand in the middles of equal cells.
            bounces: How often light from the sun and other lights is reflected. The sky's is reflected once less.
            resolution: The side, in pixels, of each probe's six pictures. More finds smaller bright spots.
            culling_mask: The layers whose objects, lights and sky it sees. Leave out what will move.
        """
        if not any(each is self for each in (self.app[Scene].running(LightProbeVolume) if self.attached else ())):
            raise StateError("This LightProbeVolume is not running. Spawn it and enable it, and then bake it.")
        spacing = check.number(spacing, "spacing", least=1e-6)
        x, y, z = check_count(tuple(max(math.ceil(side / spacing - 1e-4), 1) for side in self.size))
        bounces = check.integer(bounces, "bounces", least=1, most=16)
        resolution = check.integer(resolution, "resolution", least=8, most=128)
        layers = self.world.layers.bits(LayerMask.of(culling_mask, "culling_mask"))
        display, before = self.app[Display], (self.probes, self.intensity)
        try:
            self.intensity = 1
            baked = display.bake_light_probes(self, (x, y, z), bounces, resolution, layers)
        finally:
            self.probes, self.intensity = before
        self.probes = baked
        for probe in self.app[Scene].running(ReflectionProbe):  # Their pictures show the old light.
            probe.recapture()
        return baked
