"""What `Draw` holds besides meshes: lines in the world, and overlays on the window."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from pyglm import glm

from ancon import mat4
from ancon_gl._back.geometry import Arena, Instances, Placement
from ancon_gl._back.gpu import Gpu
from ancon_gl._back.materials import Binding
from ancon_gl._back.programs import NO_DEFINES
from ancon_gl._back.states import plain_state
from ancon_gl._front.frustum import Frustum
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Size, Target
from ancon_gl._gl.raster import State
from ancon_scene import LineDraw, OverlayDraw, StandardMaterial, View

_FLAT_DEPTH = 1e6  # An overlay's z is ignored, within this.


@lru_cache(maxsize=4)
def _window_view(size: Size) -> Frustum:
    return Frustum(View(mat4(), glm.ortho(0, size[0], size[1], 0, -_FLAT_DEPTH, _FLAT_DEPTH)))


class Immediate:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._instance = Instances(gpu.gl)  # One white one, at the origin.
        self._instance.matrices.write(np.identity(4, np.float32))
        self._instance.extras.write(np.array((1, 1, 1, 1, 0, 0, 0, 0), np.float32))
        self._lines: Arena | None = None
        self._ink = StandardMaterial(unlit=True, alpha_mode="blend")

    def lines(self, segments: Sequence[LineDraw], *, depth_test: bool) -> None:
        chosen = [draw for draw in segments if draw.depth_test == depth_test and len(draw.ends)]
        if not chosen:
            return
        vertices = np.zeros((sum(len(draw.ends) for draw in chosen), 2, 10), np.float32)
        vertices[..., :3] = np.concatenate([draw.ends for draw in chosen])
        vertices[..., 6:] = np.concatenate([draw.colors for draw in chosen])[:, None]
        self._lines = self._lines or Arena(self._gpu.gl, (("positions", "normals", "colors"), "lines"))
        placement = self._lines.fill(vertices.reshape(-1, 10), np.arange(2 * len(vertices), dtype=np.uint32))
        self._gpu.raster.use(State("blend", GL.GEQUAL if depth_test else None))
        self._draw(self._gpu.materials.binding(self._ink), placement, 0, placement.indices)

    def overlays(self, overlays: Sequence[OverlayDraw], target: Target, size: Size) -> None:
        """`size` is the window's, in the units of the overlays."""
        gpu, gl = self._gpu, self._gpu.gl
        gpu.view.bind(gpu.view_values(_window_view(size), target.size, None))
        gpu.raster.aim(target)
        scale = (target.size[0] / size[0], target.size[1] / size[1]) * 2
        for mesh, material, clip, span, _ in overlays:
            binding, placement = gpu.materials.binding(material), gpu.geometry.place(mesh)
            corners = mesh.indices.shape[1]
            first, count = (0, placement.indices) if span is None else (span[0] * corners, span[1] * corners)
            gpu.raster.use(State(binding.style.state.blend, sized_points=binding.style.state.sized_points))
            try:
                if clip is not None:
                    edges = zip(
                        (clip[0], clip[1], clip[0] + clip[2], clip[1] + clip[3]), scale, target.size * 2, strict=True
                    )
                    left, top, right, bottom = (round(min(max(edge * by, 0), most)) for edge, by, most in edges)
                    gl.Enable(GL.SCISSOR_TEST)
                    gl.Scissor(left, top, max(right - left, 0), max(bottom - top, 0))
                self._draw(binding, placement, first, min(count, placement.indices - first))
            finally:
                if clip is not None:
                    gl.Disable(GL.SCISSOR_TEST)

    def _draw(self, binding: Binding, placement: Placement, first: int, count: int) -> None:
        if count > 0:
            gpu, arena = self._gpu, placement.arena
            program = plain_state(binding, arena).program(gpu.programs, NO_DEFINES)
            program.use()
            binding.bind(program)
            arena.bind(self._instance)
            start = 4 * (placement.first_index + first)
            gpu.gl.DrawElementsBaseVertex(arena.mode, count, GL.UNSIGNED_INT, start, placement.first_vertex)
            gpu.draws += 1
