"""Makes ready all that lights a view, and names the shader features that it takes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ancon import Rows
from ancon_gl._back.gpu import Gpu
from ancon_gl._back.programs import Defines
from ancon_gl._front import cascades, clusters, lights
from ancon_gl._front.culling import depth_range
from ancon_gl._front.frustum import Frustum
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Table, UniformBlock
from ancon_gl._passes.probes import MAX_PROBES, Probes
from ancon_gl._passes.shadows import LampShadows, SunShadows
from ancon_gl._passes.sky import Sky
from ancon_scene import Environment, Scene, Skybox, to_linear

_log = logging.getLogger("ancon.render")
_BINDING, _LAMPS_UNIT, _CLUSTERS_UNIT = 1, 20, 21
_DIM_GREY = (0.06, 0.06, 0.06)  # Linear. Enough to make out a scene that has no light yet.
_CASCADE_FLOATS, _SUN_FLOATS, _PROBE_FLOATS = 12 + 4 * cascades.CASCADES, 8, 12


@dataclass(slots=True)
class Light:
    """What views from one place share."""

    layers: int
    suns: list[lights.Sun]
    lamps: lights.Lamps | None
    features: set[str] = field(default_factory=set)
    skybox: Skybox | None = None
    sky: Sky | None = None
    cascades: list[float] = field(default_factory=lambda: [0.0] * _CASCADE_FLOATS)

    @property
    def sun(self) -> lights.Sun | None:
        return max(self.suns, key=lambda sun: sum(sun.color), default=None)


class Lighting:
    """Features follow what the scene has and not what is in view, so turning around never compiles a shader."""

    def __init__(self, gpu: Gpu, probes: Probes) -> None:
        self._gpu, self._probes = gpu, probes
        self._scene, self._environment = gpu.app[Scene], gpu.app[Environment]
        self._block = UniformBlock(gpu.gl, _BINDING)
        self._lamps, self._clusters = Table(gpu.gl), Table(gpu.gl, GL.RGBA32UI)
        self._colors: tuple[object, list[list[float]]] = (None, [])
        self._warned: set[str] = set()

    def prepare(self, key: object, views: Sequence[Frustum], seen: Sequence[Rows], layers: int) -> Light:
        """Draw the shadow maps and the sky's light for `views`, which see the slots `seen`."""
        gpu, table, world = self._gpu, self._scene.lights, self._gpu.app.world
        light = Light(layers, self._suns(layers), lights.lamps(table, world.table, layers))
        for skybox in self._scene.running(Skybox):
            if layers >> world.layers.index(skybox.entity.layer) & 1:
                light.skybox = skybox
        if light.skybox is not None:
            light.sky = gpu.pool.get(("sky", id(light.skybox), layers), lambda: Sky(gpu))
            light.sky.light(light.skybox, light.sun)
            light.features.add("ANCON_SKY")
        if len(light.suns) > 1:
            light.features.add("ANCON_MORE_SUNS")
        if light.suns and light.suns[0].shadows and any(map(len, seen)):
            self._shadow_sun(key, views, seen, light)
        if light.lamps is not None:
            light.features.add("ANCON_LAMPS")
            if gpu.settings.shadowed_lamps and table.shadows[light.lamps.numbers].any():
                self._shadow_lamps(key, views, light, light.lamps)
        if self._environment.fog_far is not None:
            light.features.add("ANCON_FOG")
        if self._probes:
            light.features.add("ANCON_PROBES")
        return light

    def bind(self, light: Light, view: Frustum) -> Defines:
        """Fill the shaders' `AnconLighting` for one of those views."""
        environment, skybox = self._environment, light.skybox
        ambient, fog_color = self._linear_colors(view, light)
        fog_from_sky = environment.fog_color is None and skybox is not None and view.view.clear_color is None
        fog_length = max((environment.fog_far or 0) - environment.fog_near, 1e-6)
        probes = self._probes.bind(view, light.layers) if self._probes else []
        self._block.bind([
            *(*ambient, skybox.lighting if skybox else 0, *fog_color, fog_from_sky),
            *(environment.fog_near, 1 / fog_length, len(light.suns), len(probes)),
            *(self._bind_lamps(light.lamps, view) if light.lamps else (0, 0, 0, 0)),
            *light.cascades,
            *(number for sun in light.suns for number in (*sun.toward, 0, *sun.color, 0)),
            *[0.0] * (_SUN_FLOATS * (lights.MAX_SUNS - len(light.suns))),
            *(number for probe in probes for number in probe),
            *[0.0] * (_PROBE_FLOATS * (MAX_PROBES - len(probes))),
        ])  # fmt: skip
        return frozenset(light.features)

    def _suns(self, layers: int) -> list[lights.Sun]:
        """The one with shadows first."""
        suns = sorted(lights.suns(self._scene.lights, layers), key=lambda sun: not sun.shadows)
        if len(suns) > lights.MAX_SUNS:
            self._warn(f"Only the {lights.MAX_SUNS} brightest directional lights shine. Use the sky for fill light.")
        if len(suns) > 1 and suns[1].shadows:
            self._warn("Only the brightest directional light with shadows casts them. Turn the others' off.")
        return suns[: lights.MAX_SUNS]

    def _shadow_sun(self, key: object, views: Sequence[Frustum], seen: Sequence[Rows], light: Light) -> None:
        gpu, settings = self._gpu, self._gpu.settings
        distinct = {id(slots): (slots, view) for view, slots in zip(views, seen, strict=True)}  # Eyes share theirs.
        ranges = [depth_range(gpu.objects, slots, view.depth_plane) for slots, view in distinct.values() if len(slots)]
        depths = min(near for near, _ in ranges), max(far for _, far in ranges)
        fitted = cascades.fit(
            views, depths, light.suns[0].toward, settings.shadow_distance, settings.sun_shadow_resolution
        )
        with gpu.timers.timed("shadows"):
            maps = gpu.pool.get((key, "sun"), lambda: SunShadows(gpu))
            maps.update(fitted, light.layers, gpu.view_values(views[0], (1, 1), light.sun))
        by_column = [number for column in fitted.axes.T.tolist() for number in (*column, 0)]
        light.cascades = [*by_column, *fitted.cubes.ravel().tolist()]
        light.features.add("ANCON_SUN_SHADOWS")

    def _shadow_lamps(self, key: object, views: Sequence[Frustum], light: Light, lamps: lights.Lamps) -> None:
        gpu, table = self._gpu, self._scene.lights
        in_view = np.any([clusters.touching(view, lamps.centers, lamps.radii) for view in views], axis=0)
        chosen = (in_view & table.shadows[lamps.numbers]).nonzero()[0]
        distances = ((lamps.texels[chosen, 0, :3] - tuple(views[0].position)) ** 2).sum(axis=1)
        chosen = chosen[distances.argsort(kind="stable")[: gpu.settings.shadowed_lamps]]
        with gpu.timers.timed("shadows"):
            maps = gpu.pool.get((key, "lamps"), lambda: LampShadows(gpu))
            maps.update(table, lamps, chosen, light.layers, gpu.view_values(views[0], (1, 1), light.sun))
        light.features.add("ANCON_LAMP_SHADOWS")

    def _bind_lamps(self, lamps: lights.Lamps, view: Frustum) -> tuple[float, ...]:
        seen = clusters.touching(view, lamps.centers, lamps.radii).nonzero()[0]
        values: tuple[float, ...] = (0, 0, 0, 0)
        if len(seen):
            found = clusters.cluster(view, lamps.centers[seen], lamps.radii[seen])
            self._lamps.write(lamps.texels[seen])
            self._clusters.write(found.masks)
            values = (*found.slicing, found.masks.shape[1] // 16)
        self._lamps.bind(_LAMPS_UNIT)
        self._clusters.bind(_CLUSTERS_UNIT)
        return values

    def _linear_colors(self, view: Frustum, light: Light) -> tuple[Sequence[float], Sequence[float]]:
        """The ambient light and the fog's colour."""
        environment = self._environment
        ambient, fog = environment.ambient_color, environment.fog_color
        background = environment.clear_color if view.view.clear_color is None else view.view.clear_color
        typed = [
            (0, 0, 0) if ambient is None else tuple(ambient),
            tuple(background if fog is None else fog)[:3],
        ]
        if typed != self._colors[0]:
            self._colors = (typed, to_linear(typed).tolist())
        linear_ambient, linear_fog = self._colors[1]
        return _DIM_GREY if ambient is None and light.skybox is None else linear_ambient, linear_fog

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning(message)
