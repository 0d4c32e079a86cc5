"""Uploads and compiles ahead of time, a little in each call."""

from collections import deque
from collections.abc import Set
from time import perf_counter

import numpy as np

from ancon_gl._back.geometry import Instances
from ancon_gl._back.gpu import Gpu
from ancon_gl._back.programs import NO_DEFINES, Defines
from ancon_gl._back.states import state_of
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Target
from ancon_gl._passes.shadows import depth_layers
from ancon_scene import LightingFeature, Look, MeshRenderer


class WarmUp:
    """One job, for one set of features. Drivers finish a program at its first draw, so each draws one triangle."""

    def __init__(self, gpu: Gpu, features: Set[LightingFeature], defines: Defines, canvas: Target) -> None:
        self.features = features
        self._gpu, self._waiting, self._known = gpu, deque[Look](), set[Look]()
        self._passes = [(canvas, defines)]
        if features & {"sun_shadows", "lamp_shadows"}:
            self._passes.append((Target(None, depth_layers(gpu, "depth32f", 1, 1), layer=0), NO_DEFINES))
        self._nowhere = Instances(gpu.gl)
        self._nowhere.matrices.write(np.zeros(16, np.float32))
        self._nowhere.extras.write(np.zeros(8, np.float32))

    def run(self, seconds: float | None) -> float:
        """Returns the part that is done. It always gets further."""
        start = perf_counter()
        while self._waiting or self._find_more():
            self._prepare(self._waiting.popleft())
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

    def _prepare(self, look: Look) -> None:
        gpu = self._gpu
        at, material = gpu.geometry.place(look.mesh), gpu.materials.binding(look.material)
        for target, defines in self._passes:
            if state := state_of(look, material, at.arena, shadows=target.color is None):
                program = state.program(gpu.programs, defines)
                program.use()
                if state.binding is not None:
                    state.binding.bind(program)
                at.arena.bind(self._nowhere)
                gpu.raster.aim(target)
                gpu.raster.use(state.style.state)
                count, first = min(at.indices, 3), 4 * at.first_index
                gpu.gl.DrawElementsBaseVertex(at.arena.mode, count, GL.UNSIGNED_INT, first, at.first_vertex)
