"""What all shadow maps share, and the sun's. Each map is drawn again only when something in it has changed."""

from collections.abc import Sequence

import numpy as np

from ancon_render._back.draw_list import DrawList, Variant
from ancon_render._back.gpu import Gpu, ViewValues
from ancon_render._back.materials import MaterialBinding
from ancon_render._back.plans import Plan
from ancon_render._contract import GpuImage
from ancon_render._descriptors import Sampler
from ancon_render._front.cascades import Cascades
from ancon_render._front.frustum import box_planes
from ancon_render._front.grouping import Run

_SMALLEST = 256  # Texels. With fewer, shadows are a blur at any size.
_CLAMPED = Variant(depth_clamp=True)


def shrunk(side: int, shrink: int) -> int:
    """The side of a shadow map for a small capture."""
    return max(side // max(shrink, 1), min(side, _SMALLEST))


def depth_layers(gpu: Gpu, format: str, side: int, layers: int) -> GpuImage:
    image = gpu.device.image(format, (side, side), kind="array", layers=layers)
    image.set_sampler(Sampler(compare=True))
    return image


def shaping_materials(plan: Plan, runs: Sequence[Run]) -> list[MaterialBinding]:
    """The materials that cut holes in their shadows, or move their vertices."""
    return [binding for run in runs if (binding := plan.states[run[0]].binding)]


def appearance(gpu: Gpu, materials: Sequence[MaterialBinding], view_values: ViewValues) -> object:
    """A value that changes when the shadows of `materials` may have, though no object did."""
    return (
        [(each.revision, each.animated and gpu.app.time.frame) for each in materials],
        gpu.materials.computed_in,
        any(each.follows_view for each in materials) and {**view_values, "time": 0},
    )


class SunShadows:
    def __init__(self, gpu: Gpu, side: int, count: int) -> None:
        self._gpu, plan = gpu, gpu.planner.plan(shadows=True)
        self._image = depth_layers(gpu, "depth16", side, count)
        self._targets = [gpu.device.target(None, self._image, layer=layer) for layer in range(count)]
        self._casters = DrawList(gpu, plan)
        self._shown: list[object] = [None] * count

    def update(self, cascades: Cascades, layers: int, view_values: ViewValues) -> GpuImage:
        gpu, casters, clips = self._gpu, self._casters, cascades.clips()
        # What lies between the sun and a cascade casts too: it has no near plane, and depth is clamped.
        changed = casters.update(gpu.objects, np.ascontiguousarray(box_planes(clips)[:, :5]), layers)
        outdated = {}
        for number, clip in enumerate(clips):
            if changed >> number & 1:
                self._shown[number] = None
            materials = shaping_materials(casters.plan, casters.runs.get(number, ()))
            shown = clip.tobytes(), materials and appearance(gpu, materials, view_values)
            if shown != self._shown[number]:
                outdated[number] = shown
        for number, shown in outdated.items():
            lists = [casters.commands(number, _CLAMPED)[0]] if number in casters.runs else []
            gpu.view.update({**view_values, "clip_from_world": clips[number].T.ravel().tolist()})
            gpu.device.render(self._targets[number], lists, gpu.shared, clear_depth=True)
            gpu.shadow_maps += 1
            self._shown[number] = shown
        return self._image
