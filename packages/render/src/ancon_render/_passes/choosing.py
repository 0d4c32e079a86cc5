"""Decides each view's screen effects, and finds its history from the last picture."""

from collections.abc import Sequence
from dataclasses import replace

from ancon import ZERO
from ancon_render._back.gpu import Gpu
from ancon_render._front.frustum import Frustum
from ancon_render._passes.features import Features
from ancon_render._passes.frame import NO_EFFECTS, ChosenEffects, Shot
from ancon_render._passes.history import History
from ancon_render._passes.occlusion import OcclusionStage
from ancon_render._stages import RenderStages
from ancon_scene import CameraEffects, LightingFeature, PostVolume, Scene

OCCLUSION_STAGE = "ambient_occlusion"
# The most draws of one camera in one frame that each get a history. Outside the loop, a frame never ends.
_MAX_REPEATS = 8


class EffectChooser:
    def __init__(self, gpu: Gpu, features: Features) -> None:
        self._gpu, self._features = gpu, features
        self._scene, self._stages = gpu.app[Scene], gpu.app[RenderStages]
        self._plain = ChosenEffects(NO_EFFECTS, None, features)
        self._frame = -1
        self._repeats: dict[object, int] = {}  # In that frame.

    def choose(self, key: object, shots: Sequence[Shot], frusta: Sequence[Frustum]) -> list[ChosenEffects]:
        """Call it before the lighting is prepared, since it may turn on a feature of lit shaders."""
        quality, volumes = self._gpu.quality, self._scene.running(PostVolume)
        if not (quality or volumes):
            return [self._plain] * len(shots)
        chosen = []
        for number, (shot, frustum) in enumerate(zip(shots, frusta, strict=True)):
            effects = CameraEffects.at(frustum.position, volumes, quality) if shot.view.post else self._plain.effects
            if shot.nearest and quality:  # A preset must not soften pixel art.
                effects = replace(effects, temporal_aa=False)
            if effects.ambient_occlusion and OCCLUSION_STAGE not in self._stages._added:
                self._stages.add(OcclusionStage(), name=OCCLUSION_STAGE, before="opaque")
            self._features.turn_on(_features_of(effects))
            remembers = effects.temporal_aa or effects.reflections or effects.auto_exposure
            history = self._history((key, number), shot) if remembers else None
            chosen.append(ChosenEffects(effects, history, self._features, first=not number))
        return chosen

    def needed_features(self) -> set[LightingFeature]:
        """For warming up: those of any volume, wherever the camera is now."""
        volumes, quality = self._scene.running(PostVolume), self._gpu.quality
        places = [volume.transform.world_position for volume in volumes] or [ZERO]
        return set().union(*(_features_of(CameraEffects.at(place, volumes, quality)) for place in places))

    def _history(self, key: object, shot: Shot) -> History:
        gpu, size = self._gpu, shot.size
        if self._frame != gpu.app.time.frame:
            self._frame = gpu.app.time.frame
            self._repeats.clear()
        repeat = self._repeats[key] = self._repeats.get(key, 0) + (not shot.shrink)
        if shot.shrink or repeat > _MAX_REPEATS:
            return gpu.pool.sized("no history", size, lambda: History(gpu, size, alone=True))
        kept = gpu.pool.get(("history", key, repeat), list[History])
        if not kept or kept[0].size != size:
            kept[:] = [History(gpu, size)]
        return kept[0]


def _features_of(effects: CameraEffects) -> set[LightingFeature]:
    wanted: dict[LightingFeature, object] = {"occlusion": effects.ambient_occlusion, "reflections": effects.reflections}
    return {feature for feature, effect in wanted.items() if effect}
