"""The normals pass: the opaque objects, drawn once more for their depth, normal, roughness and motion."""

from typing import NamedTuple

from ancon_render._back.draw_list import SCREEN, DrawList, Variant
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import Defines
from ancon_render._contract import GpuImage, Target
from ancon_render._descriptors import Size
from ancon_render._front.batching import Queue
from ancon_render._passes.history import History

NORMALS_PASS: Defines = frozenset(["ANCON_NORMALS_PASS"])
_NOTHING = (0.0, 0.0, 0.0, 0.0)


class Surfaces(NamedTuple):
    records: GpuImage  # See `records.glsl`.
    depths: GpuImage  # As colours, like `HdrTarget.depth`.


def surfaces_target(gpu: Gpu, size: Size) -> Target:
    depth = gpu.pool.sized("surfaces' depth", size, lambda: gpu.device.image("depth32f", size))
    return gpu.device.target(gpu.device.image("rgba32f", size), depth)


def draw_surfaces(
    gpu: Gpu, size: Size, visible: DrawList, shared: Shared, *, mirrored: bool, history: History | None
) -> Surfaces:
    """Only with a `history` is there any motion."""
    shared = shared | dict.fromkeys(SCREEN, gpu.textures.blank(cube=False))
    if history is None:
        target, instances = gpu.pool.sized("surfaces", size, lambda: surfaces_target(gpu, size)), None
        shared["ancon_previous"] = gpu.palette  # It is never read.
    else:
        target = history.target("surfaces", lambda: surfaces_target(gpu, size))
        instances, shared["ancon_previous"] = history.motion.update(visible, history.last_clip), history.motion.table
    variant = Variant(NORMALS_PASS, mirrored, instances=instances)
    lists = [visible.commands(Queue.OPAQUE, variant)[0]] if Queue.OPAQUE in visible.runs else []
    gpu.device.render(target, lists, shared, clear_color=_NOTHING, clear_depth=True)
    assert target.depth is not None
    depths = gpu.scratch("surfaces' depths", size, "r32f")
    gpu.device.render(depths, [gpu.programs.cover("depth_of.frag")], {"ancon_depths": target.depth})
    return Surfaces(target.picture, depths.picture)
