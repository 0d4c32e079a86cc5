"""Prepares all the lighting of a view, and names the shader features that it needs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, TypeVar

import numpy as np

from ancon import AnyArray, Component, Rows
from ancon_render._back.colors import linear_rgb
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import Defines
from ancon_render._contract import Buffer
from ancon_render._front import cascades, clusters, lights
from ancon_render._front.culling import depth_range
from ancon_render._front.frustum import Frustum
from ancon_render._passes.features import Features
from ancon_render._passes.fog import NO_FOG, Fog, FogReader
from ancon_render._passes.light_probes import LightVolumes
from ancon_render._passes.local_shadows import LocalShadows
from ancon_render._passes.probes import Probes
from ancon_render._passes.shadows import SunShadows, shrunk
from ancon_render._passes.sky import Sky
from ancon_scene import HeightFog, LightingFeature, LightProbeVolume, LightTable, Skybox

_C = TypeVar("_C", bound=Component)
_log = logging.getLogger("ancon.render")
_DIM_GREY = (0.06, 0.06, 0.06)  # Linear. Enough to make out a scene that has no light yet.
_BLACK = (0.0, 0.0, 0.0)
_NO_CASCADES = (1e6, 0.0, 0.0, 1.0) * cascades.CASCADES  # No point lies in these.


@dataclass(slots=True)
class SharedLighting:
    """The lighting that views from one place share."""

    layers: int
    suns: list[lights.Sun]
    local: lights.LocalLights | None
    touching: list[AnyArray]  # For each view, whether each local light reaches into it.
    features: Defines = frozenset()
    shadow_codes: tuple[Rows, AnyArray] | None = None  # The local lights that have maps, and where those are.
    skybox: Skybox | None = None
    sky: Sky | None = None
    sun_axes: Sequence[float] = ()
    cascades: Sequence[float] = _NO_CASCADES
    shrink: int = 0  # As `Shot` has it.
    fog: Fog | None = None
    volumes: Sequence[LightProbeVolume] = ()
    shared: Shared = field(default_factory=dict)  # Its maps and tables.
    key: object = None  # Of the caches that its views reuse.
    sun: lights.Sun | None = None  # The brightest.
    sun_numbers: Sequence[float] = ()  # `suns`, as shaders read them.


@dataclass(slots=True)
class _Placed:
    """The lights on some layers, as they stood at one version of the transforms."""

    table: LightTable | None = None
    version: int = 0
    suns: list[lights.Sun] = field(default_factory=list)
    local: lights.LocalLights | None = None
    sun: lights.Sun | None = None
    sun_numbers: Sequence[float] = ()
    features: set[LightingFeature] = field(default_factory=set)  # Those that follow from the lights alone.

    def take(self, suns: list[lights.Sun], local: lights.LocalLights | None) -> None:
        self.suns, self.local, self.sun = suns, local, max(suns, key=lambda sun: sum(sun.color), default=None)
        self.sun_numbers = [number for sun in suns for number in (*sun.toward, *sun.color)]
        needs: dict[LightingFeature, object] = {
            "lamps": local,
            "sun_shadows": suns and suns[0].shadows,
            "more_suns": len(suns) > 1,
        }
        self.features = {feature for feature, needed in needs.items() if needed}


@dataclass(slots=True)
class _LampTables:
    """One view's point and spot lights on the GPU, and what they were made from."""

    lamps: Buffer
    clusters: Buffer
    values: tuple[float, ...] = (0, 0, 0, 0)  # The slicing of depths, and the texels in a mask.
    view: Frustum | None = None
    lights: object = None
    codes: object = None


class Lighting:
    def __init__(self, gpu: Gpu, probes: Probes) -> None:
        self.features = Features(gpu)
        self._gpu, self._probes = gpu, probes
        self._scene, self._environment = gpu.scene, gpu.environment
        self._fog_reader, self._volumes = FogReader(), LightVolumes(gpu)
        self._warned: set[str] = set()
        self._last_single: tuple[object, object] = None, None  # What the last single sun map showed, and its key.

    def prepare(
        self, key: object, views: Sequence[Frustum], seen: Sequence[Rows], layers: int, shrink: int = 0
    ) -> SharedLighting:
        """Draw the shadow maps and the sky's light for `views`, which see the slots `seen`."""
        gpu, placed = self._gpu, self._placed(layers)
        touching = [clusters.touching(view, placed.local.spheres) for view in views] if placed.local else []
        light, used = SharedLighting(layers, placed.suns, placed.local, touching), self._features_of(placed, layers)
        light.key, light.shrink, light.sun, light.sun_numbers = key, shrink, placed.sun, placed.sun_numbers
        self.features.turn_on(used)
        if not any(map(len, seen)):
            used.discard("sun_shadows")
        light.features = self.features.defines
        if unused := self.features.on - used:
            light.shared = self.features.placeholders(unused)
        if "sky" in used:
            light.skybox = self._on(Skybox, layers)[-1]
            light.sky = gpu.pool.get(("sky", id(light.skybox), layers), lambda: Sky(gpu))
            light.shared["ancon_sky"] = light.sky.light(light.skybox, light.sun)
        if "height_fog" in used:
            shafts = key != "probe" and gpu.detail.light_shafts > 0
            light.fog = self._fog_reader.read(self._on(HeightFog, layers)[-1], shafts=shafts)
        if "light_probes" in used:
            self.add_volumes(light, layers)
        elif self._volumes and not self._scene.running(LightProbeVolume):
            self._volumes = LightVolumes(gpu)
        if "sun_shadows" in used:
            self._shadow_sun(key, views, seen, light)
        if "lamp_shadows" in used and light.local is not None:
            self._shadow_local(key, views, light, light.local)
        return light

    def add_volumes(self, light: SharedLighting, layers: int) -> None:
        light.volumes = [volume for volume in self._on(LightProbeVolume, layers) if volume.probes]
        light.shared["ancon_light_probes"] = self._volumes.image(self._scene.running(LightProbeVolume))

    def _on(self, kind: type[_C], layers: int) -> list[_C]:
        running, index = self._scene.running(kind), self._gpu.app.world.layers.index
        return running and [each for each in running if layers >> index(each.entity.layer) & 1]

    def needed_features(self, layers: int) -> set[LightingFeature]:
        """The features that shaders need. They depend on what the scene has and not on what is in view, so turning
        around never compiles a shader.
        """
        return self._features_of(self._placed(layers), layers)

    def _features_of(self, placed: _Placed, layers: int) -> set[LightingFeature]:
        needed, volumes = placed.features.copy(), self._on(LightProbeVolume, layers)
        if placed.local and len(placed.local.shadowed) and self._gpu.settings.shadowed_lamps:
            needed.add("lamp_shadows")
        if self._environment.fog_far is not None:
            needed.add("fog")
        if self._on(Skybox, layers):
            needed.add("sky")
        if self._on(HeightFog, layers):
            needed.add("height_fog")
        if volumes and any(volume.probes for volume in volumes):
            needed.add("light_probes")
        if self._probes:
            needed.add("probes")
        return needed

    def bind(self, light: SharedLighting, view: Frustum, number: int) -> Shared:
        """Fill `AnconLighting` for one of those views, which is the `number`th. Returns what its passes share."""
        environment, skybox = self._environment, light.skybox
        ambient, fog_color = self._linear_colors(view, light)
        fog_from_sky = environment.fog_color is None and skybox is not None and view.view.clear_color is None
        fog_near, fog_far = environment.fog_near, environment.fog_far
        fog_density = 0 if fog_far is None else 1 / max(fog_far - fog_near, 1e-6)
        probes = self._probes.seen_by(view, light.layers) if self._probes else []
        tables = self._write_local(light, view, number) if "ANCON_LAMPS" in light.features else None
        *slicing, lamp_texels = tables.values if tables else (0, 0, 0, 0)
        more: dict[str, Any] = {}  # The values of features that are off are left as they are.
        if "ANCON_HEIGHT_FOG" in light.features:
            more["height_fog"] = light.fog.values_for(view.view) if light.fog else NO_FOG
        if "ANCON_LIGHT_PROBES" in light.features:
            volumes = self._volumes.seen_by(view, light.volumes)
            more |= {"volume_count": len(volumes), "volumes": [number for each in volumes for number in each]}
        self._gpu.lighting.set(
            **more,
            ambient=ambient,
            sky_strength=skybox.lighting if skybox else 0,
            fog_color=fog_color,
            fog_from_sky=fog_from_sky,
            fog=(fog_near, fog_density),
            sun_count=len(light.suns),
            probe_count=len(probes),
            slicing=slicing,
            lamp_texels=lamp_texels,
            sun_axes=light.sun_axes,
            cascades=light.cascades,
            suns=light.sun_numbers,
            probes=[number for probe in probes for number in probe] if probes else (),
        )
        shared = self._gpu.shared | light.shared
        if tables:
            shared["ancon_lamps"], shared["ancon_clusters"] = tables.lamps, tables.clusters
        if self._probes:
            shared["ancon_probes"] = self._probes.image
        return shared

    def _placed(self, layers: int) -> _Placed:
        placed, table = self._gpu.pool.get(("lights", layers), _Placed), self._scene.lights
        poses = self._gpu.app.world.table
        version = poses.sync()
        if table is not placed.table or (
            version != placed.version and np.count_nonzero(poses.changed(table.rows, placed.version))
        ):
            placed.take(self._suns(table, layers), lights.local_lights(table, poses, layers))
            placed.table = table
        placed.version = version
        return placed

    def _suns(self, table: LightTable, layers: int) -> list[lights.Sun]:
        """The one with shadows first."""
        suns = sorted(lights.suns(table, layers), key=lambda sun: not sun.shadows)
        if len(suns) > lights.MAX_SUNS:
            self._warn(f"Only the {lights.MAX_SUNS} brightest directional lights shine. Use the sky for fill light.")
        if len(suns) > 1 and suns[1].shadows:
            self._warn("Only the brightest directional light with shadows casts them. Turn the others' off.")
        return suns[: lights.MAX_SUNS]

    def _shadow_sun(self, key: object, views: Sequence[Frustum], seen: Sequence[Rows], light: SharedLighting) -> None:
        gpu, settings = self._gpu, self._gpu.settings
        side, single = shrunk(settings.sun_shadow_resolution, light.shrink), None
        if light.shrink > 1 and not (light.fog and light.fog.shafts):
            boxes = gpu.objects.boxes.take(seen[0], 1)
            single = cascades.fit_single(views[0], boxes, light.suns[0].toward, settings.shadow_distance, side)
        fitted, side = single or (self._fit_cascades(views, seen, light, side), side)
        cubes, count = fitted.cubes.ravel().tolist(), len(fitted.cubes)
        if single:  # Cameras that follow each other and see the same things share a map.
            if self._last_single[0] != (shown := (cubes, side, light.layers, id(gpu.objects))):
                self._last_single = shown, key
            key = self._last_single[1]
        with gpu.timers.timed("shadows"):
            maps = gpu.pool.get((key, "sun", side, count), lambda: SunShadows(gpu, side, count))
            values = gpu.view_values(views[0], (1, 1), light.sun)
            light.shared["ancon_sun_shadows"] = maps.update(fitted, light.layers, values)
        light.sun_axes, light.cascades = fitted.axes.T.ravel().tolist(), (*cubes, *_NO_CASCADES[4 * count :])

    def _fit_cascades(
        self, views: Sequence[Frustum], seen: Sequence[Rows], light: SharedLighting, side: int
    ) -> cascades.Cascades:
        objects, distance = self._gpu.objects, self._gpu.settings.shadow_distance
        distinct = {id(slots): (slots, view) for view, slots in zip(views, seen, strict=True)}  # Eyes share theirs.
        ranges = [depth_range(objects, slots, view) for slots, view in distinct.values() if len(slots)]
        depths = min(near for near, _ in ranges), max(far for _, far in ranges)
        if light.fog and light.fog.shafts:  # The air before the nearest object has shadows too.
            depths = views[0].near, depths[1]
            light.fog = light.fog._replace(reach=cascades.reach(views[0], depths, distance))
        return cascades.fit(views, depths, light.suns[0].toward, distance, side)

    def _shadow_local(
        self, key: object, views: Sequence[Frustum], light: SharedLighting, local: lights.LocalLights
    ) -> None:
        gpu, most = self._gpu, self._gpu.settings.shadowed_lamps
        chosen = local.shadowed[reduce(or_, light.touching).take(local.shadowed)]
        if len(chosen) > most:
            distances = ((local.lenses[chosen, :3] - tuple(views[0].position)) ** 2).sum(axis=1)
            chosen = chosen[distances.argsort(kind="stable")[:most]]
        with gpu.timers.timed("shadows"):
            side = shrunk(gpu.settings.lamp_shadow_resolution, light.shrink)
            maps = gpu.pool.get(("local shadows", light.layers, side), lambda: LocalShadows(gpu, light.layers, side))
            light.shadow_codes = chosen, maps.update(key, local, chosen, gpu.view_values(views[0], (1, 1), light.sun))
        light.shared |= maps.shared

    def _write_local(self, light: SharedLighting, view: Frustum, number: int) -> _LampTables:
        """Fill the tables of a view's point and spot lights, unless neither it nor they have changed."""
        tables = self._gpu.pool.get(("lamps", light.key, number), self._new_tables)
        codes = light.shadow_codes
        if tables.view is view and tables.lights is light.local and tables.codes is (codes and codes[1]):
            return tables
        tables.view, tables.values = None, (0, 0, 0, 0)
        if light.local is not None and len(seen := light.touching[number].nonzero()[0]):
            found, texels = clusters.cluster(view, light.local.spheres.take(seen, 1)), light.local.texels
            if codes is not None:
                texels = texels.copy()
                texels[codes[0], 1, 3] = codes[1]
            tables.lamps.write(texels.take(seen, 0))
            tables.clusters.write(found.masks)
            tables.values = (*found.slicing, found.masks.shape[1] // 16)
        tables.view, tables.lights, tables.codes = view, light.local, codes and codes[1]
        return tables

    def _new_tables(self) -> _LampTables:
        return _LampTables(self._gpu.device.buffer("table", 16), self._gpu.device.buffer("uint_table", 16))

    def _linear_colors(self, view: Frustum, light: SharedLighting) -> tuple[Sequence[float], Sequence[float]]:
        """The ambient light and the fog's colour."""
        environment = self._environment
        ambient, fog = environment.ambient_color, environment.fog_color
        background = environment.clear_color if view.view.clear_color is None else view.view.clear_color
        unlit = _DIM_GREY if light.skybox is None else _BLACK
        return unlit if ambient is None else linear_rgb(ambient), linear_rgb(background if fog is None else fog)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning(message)
