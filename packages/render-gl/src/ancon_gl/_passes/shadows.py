"""What all shadow maps share, and the sun's. Each map is drawn again only when something in it has changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ancon_gl._back.draw_list import DrawList
from ancon_gl._back.gpu import VIEW_TIME, Gpu
from ancon_gl._back.materials import Binding
from ancon_gl._back.plans import Plan
from ancon_gl._back.programs import NO_DEFINES
from ancon_gl._front.cascades import CASCADES, Cascades
from ancon_gl._front.frustum import box_planes
from ancon_gl._front.grouping import Run
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Target
from ancon_gl._gl.raster import SOLID

SUN_UNIT = 19


def depth_layers(gpu: Gpu, format: str, side: int, layers: int) -> Image:
    image = Image(gpu.gl, format, (side, side), kind=GL.TEXTURE_2D_ARRAY, layers=layers)
    image.set(GL.TEXTURE_COMPARE_MODE, GL.COMPARE_REF_TO_TEXTURE)
    image.set(GL.TEXTURE_COMPARE_FUNC, GL.GEQUAL)
    return image


def shaping_materials(plan: Plan, runs: Sequence[Run]) -> list[Binding]:
    """Those that cut holes in their shadows, or move their vertices."""
    return [binding for run in runs if (binding := plan.states[run[0]].binding)]


def appearance(gpu: Gpu, materials: Sequence[Binding], view_values: Sequence[float]) -> object:
    """A value that changes when the shadows of `materials` may have, though no object did."""
    return (
        [(each.revision, each.animated and gpu.app.time.frame) for each in materials],
        any(each.follows_view for each in materials) and (view_values[:VIEW_TIME], view_values[VIEW_TIME + 1 :]),
    )


@contextmanager
def drawing_depth(gpu: Gpu, *, clamped: bool) -> Iterator[None]:
    gl, features = gpu.gl, (GL.POLYGON_OFFSET_FILL, GL.DEPTH_CLAMP)[: 1 + clamped]
    gpu.raster.use(SOLID)
    gl.PolygonOffset(-0.7, -2)
    try:
        for feature in features:
            gl.Enable(feature)
        yield
    finally:
        for feature in features:
            gl.Disable(feature)


class SunShadows:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu, plan = gpu, gpu.planner.plan(shadows=True)
        self._image = depth_layers(gpu, "depth16", gpu.settings.sun_shadow_resolution, CASCADES)
        self._targets = [Target(None, self._image, layer=layer) for layer in range(CASCADES)]
        self._casters = DrawList(gpu, plan)
        self._shown: list[object] = [None] * CASCADES

    def update(self, cascades: Cascades, layers: int, view_values: Sequence[float]) -> None:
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
        if outdated:
            with drawing_depth(gpu, clamped=True):
                for number, shown in outdated.items():
                    self._draw(number, [*clips[number].T.ravel().tolist(), *view_values[16:]])
                    self._shown[number] = shown
        self._image.bind(SUN_UNIT)

    def _draw(self, number: int, view_values: Sequence[float]) -> None:
        gpu, casters = self._gpu, self._casters
        gpu.shadow_maps += 1
        gpu.raster.aim(self._targets[number])
        self._targets[number].clear_depth()
        if number in casters.runs:
            gpu.view.bind(view_values)
            casters.draw(casters.runs[number], NO_DEFINES)
