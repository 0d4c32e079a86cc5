"""What surfaces read besides their materials and the light: decals, and renderers' flashes."""

import logging

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_render._back.atlas import TextureAtlas
from ancon_render._back.gpu import Gpu
from ancon_render._contract import Buffer
from ancon_render._front import clusters
from ancon_render._front.frustum import Frustum
from ancon_render._passes.features import Features
from ancon_render._stages import CameraPass, RenderStages
from ancon_scene import DecalList, Decals, LightingFeature

MAX_DECALS = 4096  # In one view. Every pixel reads three texels of masks for each 128.
_TINT, _REGIONS = 4, slice(5, 7)  # Rows of `DecalList.values`.
_STAGE = "decals.gather"
_log = logging.getLogger("ancon.render")


class SurfaceEffects:
    """Shaders gain each feature when the scene first has it."""

    def __init__(self, gpu: Gpu, features: Features) -> None:
        self._gpu, self._features, self._decals = gpu, features, gpu.app[Decals]
        self._flashes_version = 0
        self._stage: DecalStage | None = None
        if _STAGE in (stages := gpu.app[RenderStages]).names:  # It belongs to the renderer that this one replaces.
            stages.remove(_STAGE)

    @property
    def needed(self) -> set[LightingFeature]:
        needs: dict[LightingFeature, int] = {"decals": self._decals.count, "flashes": len(self._gpu.objects.flashes)}
        return {feature for feature, needed in needs.items() if needed}

    def catch_up(self) -> None:
        objects = self._gpu.objects
        if objects.flashes_version != self._flashes_version:
            self._features.turn_on({"flashes"})
            table = self._features.placeholders(["flashes"])["ancon_flashes"]
            assert isinstance(table, Buffer)
            table.write(objects.flashes)
            self._flashes_version = objects.flashes_version
        if self._stage is None and self._decals.count:
            self._features.turn_on({"decals"})
            self._stage = DecalStage(self._gpu, self._decals)
            self._gpu.app[RenderStages].add(self._stage, name=_STAGE, before="opaque")


class DecalStage:
    """Lists the decals that a camera sees, by cluster, for the stages after it. It draws nothing itself."""

    def __init__(self, gpu: Gpu, decals: Decals) -> None:
        self._gpu, self._decals = gpu, decals
        self._atlas, self._table = TextureAtlas(gpu), gpu.device.buffer("uint_table", 16)
        self._warned = False

    def __call__(self, camera: CameraPass) -> None:
        frame = camera._frame
        assert frame is not None
        if not self._decals.count:
            return
        listed, frustum = self._decals.listed(), frame.frustum
        seen, opacities = self._seen(listed, frustum, self._gpu.app.world.layers.bits(camera.view.culling_mask))
        if len(seen):
            image = self._atlas.refresh(self._decals.textures)
            self._table.write(self._texels(listed, seen, opacities, frustum))
            frame.shared = frame.shared | {"ancon_decals": self._table, "ancon_decal_atlas": image}

    def _seen(self, listed: DecalList, frustum: Frustum, layers: int) -> tuple[Rows, Floats]:
        offsets = listed.spheres[:3] - np.array(frustum.position)[:, None]
        distances = np.sqrt(np.einsum("in,in->n", offsets, offsets))
        opacities = listed.opacities * np.minimum(5 - 5 * distances / listed.distances, 1)
        shown = clusters.touching(frustum, listed.spheres) & (opacities > 0) & (listed.layers & np.uint32(layers) != 0)
        seen = shown.nonzero()[0]
        if len(seen) > MAX_DECALS:
            seen = np.sort(seen.take(distances.take(seen).argpartition(MAX_DECALS)[:MAX_DECALS]))
            if not self._warned:
                self._warned = True
                _log.warning(f"Only the {MAX_DECALS:,} nearest decals in view are drawn. Give them a max_distance.")
        return seen, opacities.take(seen)

    def _texels(self, listed: DecalList, seen: Rows, opacities: Floats, frustum: Frustum) -> AnyArray:
        """As `decals.glsl` reads them."""
        found, values = clusters.cluster(frustum, listed.spheres.take(seen, 1)), listed.values.take(seen, 0)
        places = self._atlas.numbers.searchsorted(listed.pictures.take(seen, 0))
        values[:, _REGIONS] = self._atlas.regions.take(places, 0)
        values[:, _TINT, 3] *= opacities
        header = np.array((*found.slicing, found.masks.shape[1] // 16), np.float32)
        return np.concatenate([part.ravel().view(np.uint32) for part in (header, found.masks, values)])
