"""What `Draw` holds besides meshes: lines in the world, and overlays on the window."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from pyglm import glm

from ancon import Floats, mat4
from ancon_render._back import glsl
from ancon_render._back.blocks import UniformBlock
from ancon_render._back.geometry import Arena, Instances
from ancon_render._back.gpu import Gpu
from ancon_render._back.materials import MaterialBinding, Style
from ancon_render._back.programs import NO_DEFINES
from ancon_render._back.states import plain_state
from ancon_render._contract import CommandList, Setup, Target
from ancon_render._descriptors import PipelineState, Rect, Size
from ancon_render._front.frustum import Frustum
from ancon_scene import LineDraw, Material, OverlayDraw, Shader, StandardMaterial, View

_FLAT_DEPTH = 1e6  # An overlay's z is ignored, within this.
_Key = tuple[MaterialBinding, Style, Arena, Rect | None]


@lru_cache(maxsize=4)
def _window_view(size: Size) -> Frustum:
    return Frustum(View(mat4(), glm.ortho(0, size[0], size[1], 0, -_FLAT_DEPTH, _FLAT_DEPTH)))


class _Singles:
    """Draws of one white instance at the origin. The list is kept while only their indices change."""

    def __init__(self, gpu: Gpu, *, depth_test: bool = False) -> None:
        self._gpu, self._depth_test = gpu, depth_test
        self._instance = Instances(gpu.device)
        self._instance.matrices.write(np.identity(4, np.float32))
        self._instance.extras.write(np.array((1, 1, 1, 1, 0, 0, 0, 0), np.float32))
        self._buffer = gpu.device.buffer("commands")
        self._keys: list[_Key] = []
        self._setups: dict[_Key, Setup] = {}
        self._commands: list[int] = []
        self._list, self._revision = gpu.device.record([]), (-1, -1)

    def record(self, keys: list[_Key], commands: list[int]) -> CommandList:
        gpu = self._gpu
        if (revision := (gpu.materials.rebinds, gpu.geometry.version)) != self._revision or keys != self._keys:
            known = self._setups if revision == self._revision else {}
            self._setups = {key: known.get(key) or self._setup(*key) for key in keys}
            self._list = gpu.device.record([(self._setups[key], at, 1) for at, key in enumerate(keys)], self._buffer)
            self._keys, self._revision = keys, revision
        if commands and commands != self._commands:
            self._buffer.write(np.array(commands, np.uint32))
            self._commands = commands
        gpu.draws += len(keys)
        return self._list

    def _setup(self, binding: MaterialBinding, style: Style, arena: Arena, scissor: Rect | None) -> Setup:
        state = PipelineState(style.state.blend, self._depth_test)
        setup = plain_state(binding, arena).setup(self._gpu.programs, NO_DEFINES, self._instance, state)
        return setup._replace(scissor=scissor)


class LinePass:
    def __init__(self, gpu: Gpu, *, depth_test: bool) -> None:
        self._gpu, self._depth_test = gpu, depth_test
        self._arena = Arena(gpu.device, (("positions", "normals", "colors"), "lines"))
        self._draws = _Singles(gpu, depth_test=depth_test)
        self._ink = StandardMaterial(unlit=True, alpha_mode="blend")

    def commands(self, segments: Sequence[LineDraw]) -> list[CommandList]:
        chosen = [draw for draw in segments if draw.depth_test == self._depth_test and len(draw.ends)]
        if not chosen:
            return []
        vertices = np.zeros((sum(len(draw.ends) for draw in chosen), 2, 10), np.float32)
        vertices[..., :3] = np.concatenate([draw.ends for draw in chosen])
        vertices[..., 6:] = np.concatenate([draw.colors for draw in chosen])[:, None]
        self._arena.fill(vertices.reshape(-1, 10), np.arange(2 * len(vertices), dtype=np.uint32))
        ink = self._gpu.materials.binding(self._ink)
        return [self._draws.record([(ink, ink.style, self._arena, None)], [2 * len(vertices), 1, 0, 0, 0])]


@cache
def _wide_shader() -> Shader:
    fragment, vertex = (
        "\n".join(line.text for line in glsl.built_in(f"wide_line.{kind}")) for kind in ("frag", "vert")
    )
    return Shader(fragment, vertex, name="Wide lines")


class WideLines:
    """A quad each, since only OpenGL has wide lines, and not on every driver."""

    def __init__(self, gpu: Gpu, *, depth_test: bool) -> None:
        self._gpu, self._depth_test = gpu, depth_test
        self._arena = Arena(gpu.device, (("positions", "normals", "uvs", "colors"), "triangles"))
        self._draws = _Singles(gpu, depth_test=depth_test)
        self._ink = Material(_wide_shader(), alpha_mode="blend")

    def commands(self, segments: Floats) -> list[CommandList]:
        """For `Draw.wide_segments`."""
        chosen = segments[segments[:, 11] == self._depth_test, None]
        if not len(chosen):
            return []
        vertices = np.empty((len(chosen), 4, 12), np.float32)  # Laid out as in wide_line.vert.
        vertices[..., :6], vertices[..., 8:] = chosen[..., :6], chosen[..., 6:10]
        vertices[..., 6], vertices[..., 7] = (0, 0, 1, 1), chosen[..., 10] * (-0.5, 0.5, -0.5, 0.5)
        indices = (np.arange(0, 4 * len(chosen), 4)[:, None, None] + ((0, 1, 2), (2, 1, 3))).astype(np.uint32)
        self._arena.fill(*self._gpu.device.arrange("triangles", vertices.reshape(-1, 12), indices.reshape(-1, 3)))
        ink = self._gpu.materials.binding(self._ink)
        return [self._draws.record([(ink, ink.style, self._arena, None)], [indices.size, 1, 0, 0, 0])]


def draw_overlays(gpu: Gpu, overlays: Sequence[OverlayDraw], target: Target, size: Size) -> None:
    """`size` is the window's, in the units of the overlays."""
    keys, placed = [], []
    for mesh, material, clip, span, _ in overlays:
        binding = gpu.materials.binding(material)
        placement = gpu.geometry.place(mesh, binding.style.needs_tangents)
        corners = placement.indices // max(len(mesh.indices), 1)
        first, count = (0, placement.indices) if span is None else (span[0] * corners, span[1] * corners)
        scissor = None if clip is None else _scissor(clip, size, target.size)
        if (count := min(count, placement.indices - first)) > 0 and (scissor is None or min(scissor[2:]) > 0):
            keys.append((binding, binding.style, placement.arena, scissor))
            placed.append((placement, first, count))
    # Only now are their places final, since a new mesh may move the others.
    commands = [
        number for at, first, count in placed for number in (count, 1, at.first_index + first, at.first_vertex, 0)
    ]
    draws, view = gpu.pool.get("overlays", lambda: (_Singles(gpu), UniformBlock(gpu.device, "ancon/view.glsl")))
    lists = [draws.record(keys, commands)]
    view.update(gpu.view_values(_window_view(size), target.size, None))  # In its own block, only the time changes.
    gpu.device.render(target, lists, gpu.shared | {"AnconView": view.buffer})


def _scissor(clip: Sequence[float], size: Size, pixels: Size) -> Rect:
    edges = clip[0], clip[1], clip[0] + clip[2], clip[1] + clip[3]
    scaled = zip(edges, size * 2, pixels * 2, strict=True)
    left, top, right, bottom = (round(min(max(edge * (most / side), 0), most)) for edge, side, most in scaled)
    return left, top, right - left, bottom - top
