"""Reflection probes: when to capture them, and which ones a view uses."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ancon import ArgumentError
from ancon_render._back.gpu import Gpu
from ancon_render._contract import GpuImage, Target
from ancon_render._front.frustum import Frustum, cube_views
from ancon_render._passes.cubes import DrawnCube, Radiance
from ancon_scene import ReflectionProbe, Scene, View

MAX_PROBES = 8  # In one view, where the nearest win. Every pixel tests each.
_NEAR = 0.02


@dataclass(slots=True)
class _Capture:
    probe: ReflectionProbe
    drawn: DrawnCube | None = None
    source: GpuImage | None = None
    taken: object = None
    blurred_into: int | None = None


class Probes:
    def __init__(self, gpu: Gpu, draw: Callable[[list[tuple[View, Target]]], None]) -> None:
        self._gpu, self._draw = gpu, draw
        self._captures: list[_Capture] = []
        self._radiance: Radiance | None = None

    def __bool__(self) -> bool:
        return self._radiance is not None

    def refresh(self) -> None:
        """Capture those that are due. They see the scene lit by the sky, and not by each other."""
        probes = self._gpu.scene.running(ReflectionProbe)
        if not (probes or self._captures):
            return
        known = {id(capture.probe): capture for capture in self._captures}
        self._captures = [known.get(id(probe)) or _Capture(probe) for probe in probes]
        radiance, self._radiance = self._radiance, None
        if not probes:
            return
        for capture in self._captures:
            self._take(capture)
        side = Radiance.side_for(max(probe.resolution for probe in probes))
        if radiance is None or radiance.side != side or radiance.cubes < len(probes):
            radiance = Radiance(self._gpu, side, len(probes))
            for capture in self._captures:
                capture.blurred_into = None
        for cube, capture in enumerate(self._captures):
            if capture.blurred_into != cube and capture.source is not None:
                radiance.blur(capture.source, cube, drawn=capture.drawn is not None)
                capture.blurred_into = cube
        self._radiance = radiance

    @property
    def image(self) -> GpuImage:
        assert self._radiance is not None
        return self._radiance.image

    def seen_by(self, frustum: Frustum, layers: int) -> list[list[float]]:
        """The shaders' `AnconProbe` for each that the view uses, smallest first."""
        index, seen = self._gpu.app.world.layers.index, []
        running = set(map(id, self._gpu.app[Scene].running(ReflectionProbe)))
        for cube, capture in enumerate(self._captures):
            probe = capture.probe
            if id(probe) not in running:  # A warm-up or a bake comes with no `refresh`.
                continue
            center, half = tuple(probe.transform.world_position), tuple(probe.size / 2)
            box = np.array((*center, 1, *(side + probe.blend_distance for side in half)))
            if layers >> index(probe.entity.layer) & 1 and (frustum.planes @ box).min() >= 0:
                gap = np.abs(box[:3] - tuple(frustum.position)) - box[4:]
                values = [*center, cube, *half, probe.blend_distance, probe.intensity, probe.box_projection]
                seen.append((gap.max(), half[0] * half[1] * half[2], values))
        return [values for _, _, values in sorted(sorted(seen)[:MAX_PROBES], key=lambda each: each[1])]

    def _take(self, capture: _Capture) -> None:
        gpu, probe = self._gpu, capture.probe
        due = (probe.mode, probe.captures, probe.mode == "realtime" and gpu.app.time.frame)
        if due == capture.taken:
            return
        if probe.mode != "custom":
            if capture.drawn is None or capture.drawn.image.size[0] != probe.resolution:
                capture.drawn = DrawnCube(gpu, probe.resolution)
            views = cube_views(probe.transform.world_position, _NEAR)
            masked = (replace(view, culling_mask=probe.culling_mask) for view in views)
            self._draw(list(zip(masked, capture.drawn.faces, strict=True)))
            capture.source = capture.drawn.image
            capture.source.make_mipmaps()
        elif probe.cubemap is not None:
            capture.drawn, capture.source = None, gpu.textures.image(probe.cubemap)
        else:
            raise ArgumentError(f"The probe on {probe.entity.name!r} is custom, and has no cubemap. Give it one.")
        capture.taken, capture.blurred_into = due, None
