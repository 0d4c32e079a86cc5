"""Bakes light probes: each takes six small pictures, once for each bounce, lit by the bounce before."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pyglm import glm

from ancon import AnyArray, Floats, mat4, vec3
from ancon_render._back.draw_list import SCREEN, DrawList, Variant
from ancon_render._back.gpu import Gpu
from ancon_render._front import clusters
from ancon_render._front.batching import Queue
from ancon_render._front.frustum import CUBE_FACES, Frustum, cube_views
from ancon_render._passes.light_probes import first_probe
from ancon_render._passes.lighting import Lighting
from ancon_scene import LightProbes, LightProbeVolume, View

Cull = Callable[[object, Sequence[Frustum], Sequence[int]], list[DrawList]]
_BATCH = 32  # Probes whose pictures are read back together.
_MARGIN = 1.5  # Shadows are computed for this many times the box.
# Reflection probes are left out, since they show the old light.
_LEFT_OUT = frozenset(("ANCON_FOG", "ANCON_HEIGHT_FOG", "ANCON_PROBES"))
_ALL_LAYERS = 2**32 - 1


def bake(
    gpu: Gpu,
    lighting: Lighting,
    cull: Cull,
    volume: LightProbeVolume,
    counts: tuple[int, int, int],
    bounces: int,
    side: int,
    layers: int,
) -> LightProbes:
    """It changes the volume's `probes` as it goes."""
    shape, cell = (*counts, LightProbes.SIDE, LightProbes.SIDE, 4), volume.size / vec3(*counts)
    volume.probes = probes = LightProbes(np.zeros(shape, np.float32))
    places = [first_probe(volume.size, counts) + cell * vec3(*index) for index in np.ndindex(counts)]
    near = min(cell) / 500
    camera, (light_weights, depth_weights) = _Camera(gpu, lighting, cull, volume, side, layers, near), _weights(side)
    for _ in range(bounces):
        lighting.add_volumes(camera.light, _ALL_LAYERS)
        maps = []
        for start in range(0, len(places), _BATCH):
            pixels = camera.pictures(places[start : start + _BATCH])
            maps.append(np.dstack((light_weights @ pixels[..., :3], depth_weights @ pixels[..., 3:] / near)))
        volume.probes = probes = LightProbes(np.concatenate(maps).reshape(shape))
    return probes


class _Camera:
    """Shadows are drawn once, for the whole volume."""

    def __init__(
        self, gpu: Gpu, lighting: Lighting, cull: Cull, volume: LightProbeVolume, side: int, layers: int, near: float
    ) -> None:
        self._gpu, self._lighting, self._side, self._layers = gpu, lighting, side, layers
        pose: Any = volume.transform
        self._to_box: Any = glm.translate(glm.mat4_cast(glm.conjugate(pose.world_rotation)), -pose.world_position)
        self._faces = cube_views(vec3(), near)
        x, y, z = volume.size * _MARGIN / 2
        whole = Frustum(View(mat4(self._to_box), mat4(glm.ortho(-x, x, -y, y, -z, z))))
        lighting.features.turn_on({"light_probes"})
        self.light = lighting.prepare("bake", [whole], [cull("bake", [whole], [layers])[0].slots], layers, 1)
        self._lists = [DrawList(gpu, gpu.planner.plan(shadows=False)) for _ in CUBE_FACES]
        device = gpu.device
        self._face = device.target(device.image("rgba16f", (side, side)), device.image("depth32f", (side, side)))
        self._sheet = device.target(device.image("rgba32f", (len(CUBE_FACES) * side, _BATCH * side)))

    def pictures(self, places: Sequence[vec3]) -> Floats:
        """(places, pixels, 4): light and depth. A probe's six faces lie side by side."""
        for row, place in enumerate(places):
            for column, view in enumerate(self._faces):
                matrix = glm.translate(view.matrix, -place) * self._to_box
                self._draw(Frustum(View(matrix, view.projection)), row, column)
        return self._sheet.picture.read(4).reshape(_BATCH, -1, 4)[: len(places)]

    def _draw(self, frustum: Frustum, row: int, column: int) -> None:
        gpu, light, side, visible = self._gpu, self.light, self._side, self._lists[column]
        visible.update(gpu.objects, frustum.planes[None], self._layers, frustum.depth_plane)
        if light.local is not None:
            light = replace(light, touching=[clusters.touching(frustum, light.local.spheres)])
        shared = self._lighting.bind(light, frustum, 0) | dict.fromkeys(SCREEN, gpu.textures.blank(cube=False))
        gpu.view.update(gpu.view_values(frustum, (side, side), light.sun))
        # The backs of surfaces are black, so that a probe in a wall or behind one does not see through it.
        backs, fronts = (
            Variant(light.features - _LEFT_OUT, mirrored=True, color=False),
            Variant(light.features - _LEFT_OUT),
        )
        lists = [visible.commands(Queue.OPAQUE, each)[0] for each in (backs, fronts) if Queue.OPAQUE in visible.runs]
        gpu.device.render(self._face, lists, shared, clear_color=(0, 0, 0, 0), clear_depth=True)
        assert self._face.depth is not None
        shared |= {"ancon_picture": self._face.picture, "ancon_depths": self._face.depth}
        if light.sky is not None:
            shared["ancon_input"] = light.sky.cube
        lists = [gpu.programs.cover("probe_face.frag", frozenset(["SKY"] if light.sky else []))]
        gpu.device.render(self._sheet, lists, shared, viewport=(column * side, row * side, side, side))


def _weights(side: int) -> tuple[AnyArray, AnyArray]:
    """Two matrices from a probe's pixels to its map: for the light, and for the inverse of the depth."""
    forwards, ups = np.array(CUBE_FACES, float).transpose(1, 0, 2)
    rights, steps = np.cross(forwards, ups), (np.arange(side) + 0.5) / side * 2 - 1
    rays = forwards[:, None] - ups[:, None] * steps[:, None, None, None] + rights[:, None] * steps[:, None]
    ways = LightProbes.directions().reshape(-1, 3).astype(float)
    # A pixel's cosine has 1 over its ray's length, and its solid angle the cube of that.
    light = (ways @ rays.reshape(-1, 3).T).clip(0) / (rays * rays).sum(axis=3).ravel() ** 2
    depth, faces = np.zeros((len(ways), side, len(forwards), side)), (ways @ forwards.T).argmax(axis=1)
    for texel, (way, face) in enumerate(zip(ways, faces, strict=True)):
        ahead = way @ forwards[face]
        down, across = (_between(way @ axis / ahead, side) for axis in (-ups[face], rights[face]))
        depth[texel, :, face] = np.outer(down, across) * ahead
    return (light / light.sum(axis=1, keepdims=True)).astype(np.float32), depth.reshape(len(ways), -1)


def _between(at: float, side: int) -> AnyArray:
    """Linear weights over a row of pixels for a place from -1 to 1, extrapolated past the outermost centres."""
    place, weights = (at + 1) / 2 * side - 0.5, np.zeros(side)
    first = min(max(int(place), 0), side - 2)
    weights[first : first + 2] = first + 1 - place, place - first
    return weights
