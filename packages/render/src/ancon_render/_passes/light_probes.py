"""Volumes of light probes: their maps, which share one image, and which volumes a view uses."""

import math
from collections.abc import Sequence

import numpy as np
from pyglm import glm

from ancon import Floats, quat, vec3
from ancon_render._back.gpu import Gpu
from ancon_render._contract import GpuImage
from ancon_render._front.frustum import Frustum
from ancon_scene import DisplayError, LightProbes, LightProbeVolume

MAX_VOLUMES = 4  # In one view, where the nearest win. Every pixel tests each.
MAX_RUNNING = 65536  # Probes. Their image is then 4,608 texels tall, and takes 42 MB.
_ROW = 128  # Maps. `light_probes.glsl` has the same number.
# An offset, in fractions of a cell. Levels are built on round numbers, and a probe exactly in a wall would see both
# sides of it.
_ASKEW = vec3(0.011, 0.013, 0.017)


def first_probe(size: vec3, counts: Sequence[int]) -> vec3:
    """Where the least corner of the grid is, from the box's centre."""
    return size * ((0.5 + _ASKEW) / vec3(*counts) - 0.5)


class LightVolumes:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._image: GpuImage | None = None
        self._held: list[Floats] = []
        self._firsts: dict[int, int] = {}  # By the id of a volume's texels: the number of its first map.

    def __bool__(self) -> bool:
        return self._image is not None

    def image(self, volumes: Sequence[LightProbeVolume]) -> GpuImage:
        """With the maps of all those, which have probes."""
        wanted = {id(each.probes.texels): each.probes.texels for each in volumes if each.probes}
        if self._image is None or wanted.keys() != self._firsts.keys():
            side, counts = LightProbes.SIDE, [math.prod(texels.shape[:3]) for texels in wanted.values()]
            if sum(counts) > MAX_RUNNING:
                raise DisplayError(
                    f"The running volumes have {sum(counts):,} light probes, and the most is {MAX_RUNNING:,}. "
                    "Disable those that are far away."
                )
            maps = [texels.reshape(-1, side, side, 4) for texels in wanted.values()]
            maps.append(np.zeros((-sum(counts) % _ROW, side, side, 4), np.float32))
            rows = np.concatenate(maps).reshape(-1, _ROW, side, side, 4).transpose(0, 2, 1, 3, 4)
            image = self._gpu.device.image("rgba16f", (_ROW * side, len(rows) * side))
            image.write(np.ascontiguousarray(rows).reshape(-1, _ROW * side, 4))
            self._image, self._held = image, list(wanted.values())
            self._firsts = dict(zip(wanted, np.cumsum([0, *counts]).tolist(), strict=False))
        return self._image

    def seen_by(self, frustum: Frustum, volumes: Sequence[LightProbeVolume]) -> list[list[float]]:
        """The shaders' `AnconVolume` for each that the view uses, smallest first."""
        seen = []
        for volume in volumes:
            assert volume.probes is not None
            pose, size, counts = volume.transform, volume.size, volume.probes.counts
            center, turn = pose.world_position, glm.conjugate(quat(pose.world_rotation))
            values = [
                *(number for column in glm.mat3_cast(turn).to_list() for number in column),
                *(*center, volume.blend_distance, *(size / 2), volume.intensity),
                *(*counts, self._firsts[id(volume.probes.texels)], *first_probe(size, counts)),
            ]
            gap = 0.0
            if len(volumes) > MAX_VOLUMES:
                sphere = np.array((*center, 1, glm.length(size) / 2 + volume.blend_distance))
                gap = max(glm.abs(turn * (frustum.position - center)) - size / 2)
                if (frustum.sphere_planes @ sphere).min() < 0:
                    continue
            seen.append((gap, size.x * size.y * size.z, values))
        return [values for _, _, values in sorted(sorted(seen)[:MAX_VOLUMES], key=lambda each: each[1])]
