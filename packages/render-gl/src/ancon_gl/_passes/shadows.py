"""Shadow maps, each drawn again only when something in it has changed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyglm import glm

from ancon import AnyArray, Rows
from ancon_gl._back.draw_list import DrawList
from ancon_gl._back.gpu import VIEW_TIME, Gpu
from ancon_gl._back.programs import NO_DEFINES
from ancon_gl._front.cascades import CASCADES, Cascades
from ancon_gl._front.frustum import CUBE_FACES, REVERSE, box_planes
from ancon_gl._front.lights import Lamps
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Table, Target
from ancon_gl._gl.raster import SOLID
from ancon_scene import LightTable

_SUN_UNIT, _LAMP_UNIT, _LAMP_ROWS_UNIT = 19, 22, 23
_WIDEST_SPOT = 120.0  # Degrees. A wider cone would stretch one map too far, so it gets a cube.
_MARGIN = 6  # Texels around a lamp's map, for the filter and the lift.


def _depth_layers(gpu: Gpu, format: str, side: int, layers: int) -> Image:
    image = Image(gpu.gl, format, (side, side), kind=GL.TEXTURE_2D_ARRAY, layers=layers)
    image.set(GL.TEXTURE_COMPARE_MODE, GL.COMPARE_REF_TO_TEXTURE)
    image.set(GL.TEXTURE_COMPARE_FUNC, GL.GEQUAL)
    return image


class _Map:
    def __init__(self, gpu: Gpu, image: Image, layer: int, *, sun: bool) -> None:
        self._gpu, self._sun = gpu, sun
        self._target = Target(None, image, layer=layer)
        self._casters = DrawList(gpu)
        self._clip = b""
        self._planes = box_planes(np.identity(4))
        self._shown: object = None

    def update(self, clip: AnyArray, layers: int, view_values: Sequence[float]) -> None:
        gpu, plan = self._gpu, self._gpu.planner.plan(shadows=True)
        if clip.tobytes() != self._clip:
            # What lies between the sun and a cascade casts too: it has no near plane, and depth is clamped.
            self._clip, self._planes = clip.tobytes(), box_planes(clip)[: 5 if self._sun else 6]
        if self._casters.update(gpu.objects, plan, self._planes, layers, None):
            self._shown = None
        bindings = [binding for run in self._casters.runs if (binding := plan.steps[run.step].binding)]
        shown = (
            self._clip,
            [(each.revision, each.animated and gpu.app.time.frame) for each in bindings],
            any(each.follows_view for each in bindings) and (view_values[:VIEW_TIME], view_values[VIEW_TIME + 1 :]),
        )
        if shown != self._shown:
            self._draw([*clip.T.ravel().tolist(), *view_values[16:]])
            self._shown = shown

    def _draw(self, view_values: Sequence[float]) -> None:
        gpu, gl = self._gpu, self._gpu.gl
        gpu.shadow_maps += 1
        gpu.raster.aim(self._target)
        gpu.raster.use(SOLID)
        self._target.clear_depth()
        if self._casters.runs:
            gpu.view.bind(view_values)
            features = (GL.POLYGON_OFFSET_FILL, GL.DEPTH_CLAMP) if self._sun else (GL.POLYGON_OFFSET_FILL,)
            gl.PolygonOffset(-0.7, -2)
            try:
                for feature in features:
                    gl.Enable(feature)
                self._casters.draw(NO_DEFINES)
            finally:
                for feature in features:
                    gl.Disable(feature)


class SunShadows:
    def __init__(self, gpu: Gpu) -> None:
        self._image = _depth_layers(gpu, "depth16", gpu.settings.sun_shadow_resolution, CASCADES)
        self._maps = [_Map(gpu, self._image, layer, sun=True) for layer in range(CASCADES)]

    def update(self, cascades: Cascades, layers: int, view_values: Sequence[float]) -> None:
        for number, each in enumerate(self._maps):
            each.update(cascades.clip(number), layers, view_values)
        self._image.bind(_SUN_UNIT)


class LampShadows:
    """A layer for each spot and six for each point light, which keeps them while it stays in view."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._rows = Table(gpu.gl)
        self._layers: dict[tuple[int, int], int] = {}  # From a light's id and its number of faces, to its first.
        self._lenses: dict[tuple[bytes, float], list[AnyArray]] = {}
        self._grow(1)

    def update(self, lights: LightTable, lamps: Lamps, chosen: Rows, layers: int, view_values: Sequence[float]) -> None:
        """Draw the maps of the `chosen` lamps, and write their layers into `lamps.texels`."""
        lenses, wanted = {}, {}
        for index in chosen.tolist():
            light, texels = lights.lights[lamps.numbers[index]], lamps.texels[index]
            key = (texels[::2].tobytes(), light.angle if light.kind == "spot" else 360.0)
            lenses[key] = self._lenses.get(key) or _clips(texels, key[1], self._gpu.settings.lamp_shadow_resolution)
            wanted[id(light), len(lenses[key])] = (index, lenses[key])
        self._lenses = lenses
        self._allot(list(wanted))
        rows = np.zeros((len(self._maps), 4, 4), np.float32)
        for lamp, (index, clips) in wanted.items():
            first = self._layers[lamp]
            lamps.texels[index, 1, 3] = first + 1 if len(clips) == 1 else -first - 1
            for layer, clip in enumerate(clips, first):
                rows[layer] = clip
                self._maps[layer].update(clip, layers, view_values)
        self._rows.write(rows)
        self._rows.bind(_LAMP_ROWS_UNIT)
        self._image.bind(_LAMP_UNIT)

    def _allot(self, lamps: list[tuple[int, int]]) -> None:
        self._layers = {lamp: self._layers[lamp] for lamp in lamps if lamp in self._layers}
        for lamp in lamps:
            if lamp not in self._layers:
                first = 0
                for (_, faces), start in sorted(self._layers.items(), key=lambda item: item[1]):
                    if start - first >= lamp[1]:
                        break
                    first = start + faces
                self._layers[lamp] = first
        needed = max((first + faces for (_, faces), first in self._layers.items()), default=0)
        if needed > len(self._maps):
            self._grow(max(needed, len(self._maps) * 3 // 2))

    def _grow(self, layers: int) -> None:
        self._image = _depth_layers(self._gpu, "depth32f", self._gpu.settings.lamp_shadow_resolution, layers)
        self._maps = [_Map(self._gpu, self._image, layer, sun=False) for layer in range(layers)]


def _clips(texels: AnyArray, angle: float, side: int) -> list[AnyArray]:
    *position, reach = texels[0].tolist()
    faces: Any = CUBE_FACES
    spread = 1.0
    if angle <= _WIDEST_SPOT and texels[2, :3].any():
        axis = glm.normalize(glm.vec3(*texels[2, :3].tolist()))
        faces, spread = [(axis, (0, 1, 0) if abs(axis.y) < 0.9 else (0, 0, 1))], math.tan(math.radians(angle / 2))
    near = min(reach / 100, 0.05)
    edge = near * spread * side / (side - 2 * _MARGIN)
    lens = REVERSE * glm.dmat4(glm.frustum(-edge, edge, -edge, edge, near, reach))
    return [
        np.array(lens * glm.translate(glm.lookAt(glm.dvec3(), glm.dvec3(way), glm.dvec3(up)), -glm.dvec3(*position)))
        for way, up in faces
    ]
