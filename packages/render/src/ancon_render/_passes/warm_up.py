"""Uploads and compiles ahead of time, a little in each call."""

from collections import deque
from collections.abc import Set
from time import perf_counter

import numpy as np

from ancon_render._back.draw_list import SCREEN
from ancon_render._back.geometry import Instances
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.materials import MaterialBinding
from ancon_render._back.programs import NO_DEFINES, Defines
from ancon_render._back.states import DrawState, state_of
from ancon_render._contract import Target
from ancon_render._front.batching import Queue
from ancon_render._passes.shadows import depth_layers
from ancon_render._passes.surfaces import NORMALS_PASS, surfaces_target
from ancon_scene import LightingFeature, Look, MeshRenderer


class WarmUp:
    """One job, for one set of features. Drivers finish a program at its first draw, so each draws one triangle."""

    def __init__(self, gpu: Gpu, features: Set[LightingFeature], defines: Defines, canvas: Target) -> None:
        self.features = features
        self._gpu, self._waiting, self._known = gpu, deque[Look](), set[Look]()
        self._passes = [(canvas, defines, False)]
        for feature, format in (("sun_shadows", "depth16"), ("lamp_shadows", "depth32f")):
            if feature in features:
                target = gpu.device.target(None, depth_layers(gpu, format, 1, 1))
                self._passes.append((target, NO_DEFINES, feature == "sun_shadows"))
        if features & {"occlusion", "reflections"}:
            self._passes.append((surfaces_target(gpu, (1, 1)), NORMALS_PASS, False))
        self._nowhere, self._command = Instances(gpu.device), gpu.device.buffer("commands")
        self._nowhere.matrices.write(np.zeros(16, np.float32))
        self._nowhere.extras.write(np.zeros(8, np.float32))

    def run(self, seconds: float | None, shared: Shared) -> float:
        """Do some of the work, and return the fraction that is done. Each call makes progress."""
        start = perf_counter()
        while self._waiting or self._find_more():
            self.prepare(self._waiting.popleft(), shared)
            if seconds is not None and perf_counter() - start >= seconds and (self._waiting or self._find_more()):
                return 1 - len(self._waiting) / len(self._known)
        return 1.0

    def _find_more(self) -> bool:
        """The world may have grown since the job began."""
        objects = self._gpu.objects
        looks = (*objects.looks.values(), *map(objects.look_of, self._gpu.app.world.components(MeshRenderer)))
        self._waiting += [look for look in dict.fromkeys(looks) if look not in self._known]
        self._known.update(self._waiting)
        return bool(self._waiting)

    def variants(self, look: Look) -> list[tuple[DrawState, Defines]]:
        """What `prepare` will need programs for."""
        material = self._gpu.materials.binding(look.material)
        arena = self._gpu.geometry.place(look.mesh, material.style.needs_tangents).arena
        found = [
            (state_of(look, material, arena, shadows=at.color is None), defines)
            for at, defines, _ in self._passes_of(material)
        ]
        return [(drawn, defines) for drawn, defines in found if drawn]

    def _passes_of(self, material: MaterialBinding) -> list[tuple[Target, Defines, bool]]:
        return [each for each in self._passes if each[1] != NORMALS_PASS or material.style.queue == Queue.OPAQUE]

    def prepare(self, look: Look, shared: Shared) -> None:
        gpu = self._gpu
        shared = shared | dict.fromkeys(SCREEN, gpu.textures.blank(cube=False)) | {"ancon_previous": gpu.palette}
        material = gpu.materials.binding(look.material)
        at = gpu.geometry.place(look.mesh, material.style.needs_tangents)
        self._command.write(np.array((min(at.indices, 3), 1, at.first_index, at.first_vertex, 0), np.uint32))
        for target, defines, clamped in self._passes_of(material):
            if drawn := state_of(look, material, at.arena, shadows=target.color is None):
                setup = drawn.setup(
                    gpu.programs, defines, self._nowhere, drawn.style.state._replace(depth_clamp=clamped)
                )
                gpu.device.render(target, [gpu.device.record([(setup, 0, 1)], self._command)], shared)
