"""The renderer's top level: from views to finished pictures."""

from collections.abc import Sequence, Set
from functools import lru_cache, partial

import numpy as np
from pyglm import glm

from ancon import AnyArray, App, ArgumentError, StateError, mat4
from ancon_render._back.colors import premultiplied
from ancon_render._back.draw_list import DrawList
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.pool import IDLE_TICKS
from ancon_render._contract import Device, Target
from ancon_render._descriptors import SHARED, Rect, Size
from ancon_render._front.culling import MAX_VIEWS
from ancon_render._front.frustum import Frustum
from ancon_render._front.levels import LodSelector
from ancon_render._passes.baking import bake
from ancon_render._passes.canvas import HdrTarget
from ancon_render._passes.captures import LABELS, Capture, LabelledList
from ancon_render._passes.choosing import EffectChooser
from ancon_render._passes.effects import SurfaceEffects
from ancon_render._passes.features import defines_of
from ancon_render._passes.frame import CameraFrame, Shot
from ancon_render._passes.immediate import draw_overlays
from ancon_render._passes.lighting import Lighting, SharedLighting
from ancon_render._passes.post import Post
from ancon_render._passes.probes import Probes
from ancon_render._passes.warm_up import WarmUp
from ancon_render._settings import RenderSettings, with_quality
from ancon_render._stages import CameraPass, RenderStages
from ancon_scene import (
    Camera,
    Captures,
    Display,
    LightingFeature,
    LightProbes,
    LightProbeVolume,
    Material,
    PostVolume,
    Quality,
    ReflectionProbe,
    Renderables,
    RenderTexture,
    Scene,
    ShaderError,
    View,
)

Viewport = tuple[float, ...]
_DEFAULT_MSAA = 4
_LARGEST_VIEWPORT = 16_384  # Pixels. OpenGL cuts a larger one down, and wgpu refuses it.
_ALL_LAYERS = 2**32 - 1
_ALIKE = 0.9  # The cosine of 26 degrees: some headsets turn each eye outwards by 10.


class Renderer:
    """Every method needs the device to have been entered. A camera is given where a picture has one."""

    def __init__(self, app: App, device: Device, settings: RenderSettings) -> None:
        gpu = self._gpu = Gpu(app, device, settings)
        self._app, self._device, self.textures = app, device, gpu.textures
        self._stages, self._objects = app[RenderStages], app[Renderables]
        self._probes = Probes(gpu, self._draw_probe)
        self._lighting = Lighting(gpu, self._probes)
        self._levels = LodSelector(gpu.objects, IDLE_TICKS)
        self._effects = SurfaceEffects(gpu, self._lighting.features)
        self._post, self._chooser = Post(gpu), EffectChooser(gpu, self._lighting.features)
        self.gpu, self.features = gpu, self._lighting.features
        self._deformation = -1
        self._display, self._settings = app[Display], settings
        self._take_quality()
        self.frame = device.target(device.image("srgb8", (1, 1)))
        self._in_a_stage = False
        self._frame_number = -1
        self._warm_ups: dict[str, WarmUp] = {}
        self._drawn_objects = self._triangles = 0
        self._frame_color: Sequence[float] | None = None  # What the frame is still to be cleared to.

    def follow_quality(self) -> None:
        """Apply `Display.quality`. Call it before any drawing: targets and shadow maps are recreated when the quality
        changes.
        """
        if self._display.quality != self._chosen_quality and not self._in_a_stage:
            self._take_quality()
            self._gpu.pool.clear()
            self._warm_ups.clear()

    def _take_quality(self) -> None:
        gpu, device, chosen = self._gpu, self._device, self._display.quality
        self._chosen_quality = chosen
        if isinstance(chosen, str):
            chosen = Quality.preset(self._display.recommended_quality if chosen == "auto" else chosen)
        gpu.quality, gpu.detail = chosen, chosen or Quality()
        gpu.settings = settings = with_quality(self._settings, chosen) if chosen else self._settings
        msaa = (0 if device.info.software else _DEFAULT_MSAA) if settings.msaa is None else settings.msaa
        self._samples = msaa and device.samples_for(msaa)

    # The window's picture

    def begin_frame(self, size: Size) -> None:
        if size != self.frame.size:
            self.frame = self._device.target(self._device.image("srgb8", size))
        self._frame_color = premultiplied(self._gpu.environment.clear_color)

    def _clear_frame(self) -> None:
        """This waits, since most frames begin with a camera that covers them."""
        if self._frame_color is not None:
            self._device.render(self.frame, [], {}, clear_color=self._frame_color)
            self._frame_color = None

    def draw_to_frame(
        self, camera: Camera | None, view: View, viewport: Viewport, resolution: Size | None, *, nearest: bool
    ) -> None:
        rect = _rect(viewport, self.frame.size)
        size = (rect if resolution is None else _rect(viewport, resolution))[2:]
        if rect != (0, 0, *self.frame.size) or view.clear not in ("all", "color"):
            self._clear_frame()
        self._draw(camera, [Shot(view, size, self.frame, rect, nearest=nearest)])
        self._frame_color = None

    def blit(self, source: RenderTexture, viewport: Viewport) -> None:
        target, rect = self.textures.target(source), _rect(viewport, self.frame.size)
        if max(map(abs, rect)) > _LARGEST_VIEWPORT:
            raise ArgumentError(f"That viewport is {rect} in pixels, and none may be over {_LARGEST_VIEWPORT:,}.")
        self._clear_frame()
        lists = [self._gpu.programs.cover("copy.frag", frozenset(["BOTTOM_UP"] * target.bottom_up))]
        self._device.render(self.frame, lists, {"ancon_picture": target.picture}, viewport=rect)

    def finish_frame(self, size: Size, *, with_overlays: bool) -> None:
        if self._frame_number != self._app.time.frame:  # No camera drew, but dropped resources must still be freed.
            self._catch_up()
        self._clear_frame()
        if with_overlays and (overlays := self._gpu.draw.overlays):
            with self._gpu.timers.timed("overlays"):
                draw_overlays(self._gpu, overlays, self.frame, size)
        self._report()

    def read_frame(self) -> AnyArray:
        self._clear_frame()  # If its first camera failed.
        return self.frame.picture.read(3)

    # Other pictures

    def draw_to_textures(
        self, camera: Camera | None, views: Sequence[tuple[View, RenderTexture]], viewport: Viewport
    ) -> None:
        shots = []
        for view, texture in views:
            rect, depth = _rect(viewport, texture.size), self.textures.depth(texture) if texture.depth_format else None
            shots.append(Shot(view, rect[2:], self.textures.target(texture), rect, depth))
        self._draw(camera, shots)
        for shot in shots:
            shot.destination.picture.make_mipmaps()

    def capture(self, cameras: Sequence[tuple[Camera | None, View]], size: Size, wanted: Set[str]) -> Captures:
        self._prepare()
        plain = not (self._samples or self._stages._added or self._gpu.quality or self._app[Scene].running(PostVolume))
        captures = Capture(self._gpu, size, wanted, self._cull_labelled, self._draw_alone, plain=plain).run(cameras)
        self._report()
        return captures

    def _cull_labelled(self, key: object, view: View) -> tuple[Frustum, DrawList]:
        frustum, mask = self._frustum((key, 0), view), self._app.world.layers.bits(view.culling_mask)
        return frustum, self._cull((key, "labels"), [frustum], [mask], LabelledList, alone=True)[0]

    def _draw_alone(self, key: object, shot: Shot, camera: Camera | None, labelled: DrawList | None) -> CameraFrame:
        self._canvas(shot.size).holder = None  # Whatever depth its camera would keep.
        return self._draw_shots(key, [shot], camera, labelled)

    def compute(self, material: Material, groups: tuple[int, int, int]) -> None:
        gpu = self._gpu
        assert material.shader is not None
        group = gpu.materials.binding(material).group(gpu.programs.custom(material.shader, "compute"))
        if absent := group.program.reads.keys() & SHARED.keys() - gpu.shared.keys():
            raise ShaderError(
                f"The compute shader {material.shader.name!r} reads {', '.join(sorted(absent))}, which only a camera's "
                "passes have. Copy what it needs to a RenderTexture in a render stage, and give it that."
            )
        gpu.view.set(time=self._app.time.elapsed)
        with gpu.timers.timed("compute"):
            self._device.dispatch(group, groups, gpu.shared)
        gpu.materials.computed_in = self._app.time.frame

    def bake(
        self, volume: LightProbeVolume, counts: tuple[int, int, int], bounces: int, resolution: int, layers: int
    ) -> LightProbes:
        if self._in_a_stage:
            raise StateError("A render stage cannot bake light probes. Bake them before the cameras draw.")
        self._catch_up()
        return bake(self._gpu, self._lighting, self._cull, volume, counts, bounces, resolution, layers)

    def warm_up(self, seconds: float | None, features: set[LightingFeature]) -> float:
        if (objects := self._app[Renderables]).lods:  # Their levels are made here.
            objects.refresh(draws=False)
        job, shared = self.warm_up_job(features, "warm_up")
        done = job.run(seconds, shared)
        if done == 1:  # Until now, frames were drawn with the programs that they had.
            self._lighting.features.turn_on(job.features)
            del self._warm_ups["warm_up"]
        return done

    def warm_up_job(self, features: set[LightingFeature], purpose: str) -> tuple[WarmUp, Shared]:
        """One for those features and the scene's own, and what it draws with."""
        gpu, lighting = self._gpu, self._lighting
        features = features | lighting.needed_features(_ALL_LAYERS) | lighting.features.on | self._effects.needed
        features |= self._chooser.needed_features()
        if self._app[Scene].running(ReflectionProbe):  # They are not needed until they have been captured.
            features.add("probes")
        job = self._warm_ups.get(purpose)
        if job is None or job.features != features:
            canvas = HdrTarget(gpu, (1, 1), self._samples, stencil=self._has_stencil).target
            job = self._warm_ups[purpose] = WarmUp(gpu, features, defines_of(features), canvas)
        frustum = Frustum(View(mat4(), glm.perspective(1, 1, 1, 2)))
        gpu.view.update(gpu.view_values(frustum, (1, 1), None))
        light = SharedLighting(0, [], None, [], defines_of(features), shared=lighting.features.placeholders(features))
        return job, lighting.bind(light, frustum, 0)

    # One group of views

    def _prepare(self) -> None:
        if self._in_a_stage:
            raise StateError("A render stage cannot draw another camera. Draw that first, to a RenderTexture.")
        self._catch_up()
        self._probes.refresh()

    def _draw(self, camera: Camera | None, shots: Sequence[Shot]) -> None:
        self._prepare()
        # The key names the caches that a drawing reuses, where a clash only costs time.
        self._draw_shots(id(camera) if camera else f"{len(shots)} views", shots, camera)
        self._report()

    def _draw_probe(self, faces: list[tuple[View, Target]]) -> None:
        shots = [Shot(view, face.size, face, (0, 0, *face.size)) for view, face in faces]
        self._draw_shots("probe", shots, None)

    def _catch_up(self) -> None:
        """Bring the GPU's copy of the scene up to date, and free what has left it."""
        gpu, app = self._gpu, self._app
        objects, frame = self._objects, app.time.frame
        gpu.objects = gpu.finest_objects = objects
        if self._frame_number != frame or app.phase is None:
            gpu.pool.tick()
        if self._frame_number != frame:
            self._frame_number = frame
            gpu.draws = gpu.shadow_maps = self._drawn_objects = self._triangles = 0
            gpu.timers.collect()
        objects.refresh()
        gpu.planner.refresh(objects)
        self._effects.catch_up()
        if objects.deformation_version != self._deformation:
            self._deformation = objects.deformation_version
            gpu.palette.write(objects.weighted_palette)
            if weights := objects.blend_weights.tobytes():
                gpu.blend_weights.write(weights + bytes(-len(weights) % 16))

    def _draw_shots(
        self, key: object, shots: Sequence[Shot], camera: Camera | None, labelled: DrawList | None = None
    ) -> CameraFrame:
        """Returns the last one's. A `labelled` list has been culled for the only shot, and leaves labels in alpha."""
        gpu, bits, frusta, masks, layers, seen = self._gpu, self._app.world.layers.bits, [], [], 0, []
        for number, shot in enumerate(shots):
            frusta.append(self._frustum((key, number), shot.view))
            masks.append(bits(shot.view.culling_mask))
            layers |= masks[-1]
        lists = self._cull(key, frusta, masks, alone=shots[0].shrink > 0) if labelled is None else [labelled]
        for visible in lists:
            seen.append(visible.slots)
            self._drawn_objects += len(visible.slots)
            self._triangles += visible.triangles
        effects = self._chooser.choose(key, shots, frusta)
        light = self._lighting.prepare(key, frusta, seen, layers, shots[0].shrink)
        if labelled is not None:
            light.features |= LABELS
        for number, (shot, frustum, visible, chosen) in enumerate(zip(shots, frusta, lists, effects, strict=True)):
            canvas, shared = self._canvas(shot.size), self._lighting.bind(light, frustum, number)
            values = gpu.view_values(frustum, shot.size, light.sun)
            if chosen.history is not None:
                jitter = chosen.effects.temporal_aa * (0.5 if canvas.samples else 1)  # Samples are spread already.
                values = {**values, **chosen.history.begin(frustum, jitter=jitter)}
            gpu.view.update(values)
            frame = CameraFrame(
                gpu, key, shot, frustum, canvas, visible, light, shared, self._clearing(canvas, shot, key), chosen
            )
            with gpu.timers.timed("scene"):
                self._run_stages(frame, camera)
            with gpu.timers.timed("post"):
                self._post.finish(frame)
        return frame

    def _run_stages(self, frame: CameraFrame, camera: Camera | None) -> None:
        """All but "post". Probes' pictures have only the engine's."""
        for stage in self._stages._ordered[:-1]:
            if stage.function is None:
                getattr(frame, stage.name)()
            elif not frame.as_light:
                frame.flush()
                given, self._in_a_stage = CameraPass(frame, camera, has_stencil=stage.stencil), True
                try:
                    with self._gpu.timers.timed(stage.name):
                        stage.function(given)
                except Exception as error:
                    error.add_note(f"Raised in the render stage {stage.name!r}.")
                    raise
                finally:
                    given._frame, self._in_a_stage = None, False
        frame.flush()

    def _frustum(self, key: object, view: View) -> Frustum:
        kept = self._gpu.pool.get(("frustum", key), list[Frustum])
        if not kept or (kept[0].view is not view and kept[0].view != view):
            kept[:] = [Frustum(view)]
        return kept[0]

    def _cull(
        self,
        key: object,
        frusta: Sequence[Frustum],
        masks: Sequence[int],
        kind: type[DrawList] = DrawList,
        *,
        alone: bool = False,
    ) -> list[DrawList]:
        """A list for each view. Views that look the same way, as two eyes do, share one."""
        gpu, make = self._gpu, partial(kind, self._gpu, self._gpu.planner.plan(shadows=False))
        gpu.objects, gpu.finest_objects = self._levels.choose(
            key, frusta, gpu.detail.lod_bias, gpu.pool.now, alone=alone
        )
        if 1 < len(frusta) <= MAX_VIEWS and len(set(masks)) == 1 and _face_alike(frusta):
            shared = gpu.pool.get((key, 0), make)
            shared.update(gpu.objects, np.array([each.planes for each in frusta]), masks[0], frusta[0].depth_plane)
            return [shared] * len(frusta)
        lists = []
        for number, frustum in enumerate(frusta):
            lists.append(gpu.pool.get((key, number), make))
            lists[-1].update(gpu.objects, frustum.planes[None], masks[number], frustum.depth_plane)
        return lists

    def _clearing(self, canvas: HdrTarget, shot: Shot, key: object) -> tuple[Sequence[float], bool]:
        """The colour that the canvas starts with, and whether its depth is cleared."""
        view, holder = shot.view, (self._frame_number, shot.destination.serial, shot.rect)
        again = isinstance(key, int) and key == canvas.camera  # A camera's own depth shows where things were.
        depth = view.clear in ("all", "depth") or canvas.holder != holder or again
        canvas.holder, canvas.camera = holder, key
        # A camera that keeps the colour draws on a transparent background, and its picture is composited over what is
        # there.
        color = self._gpu.environment.clear_color if view.clear_color is None else view.clear_color
        return premultiplied(color) if view.clear in ("all", "color") else (0, 0, 0, 0), depth

    @property
    def _has_stencil(self) -> bool:
        added = self._stages._added
        return bool(added) and any(stage.stencil for stage in added.values())

    def _canvas(self, size: Size) -> HdrTarget:
        gpu, stencil = self._gpu, self._has_stencil
        return gpu.pool.sized(("canvas", stencil), size, lambda: HdrTarget(gpu, size, self._samples, stencil=stencil))

    def _report(self) -> None:
        stats = self._app.stats
        stats["render.draws"], stats["render.shadow_maps"] = self._gpu.draws, self._gpu.shadow_maps
        stats["render.objects"], stats["render.triangles"] = self._drawn_objects, self._triangles
        stats["render.gpu_bytes"] = self._device.allocated


def _face_alike(frusta: Sequence[Frustum]) -> bool:
    return all(glm.dot(each.forward, frusta[0].forward) > _ALIKE for each in frusta[1:])


@lru_cache(maxsize=16)
def _rect(viewport: Viewport, size: Size) -> Rect:
    """In whole pixels. Edges are rounded rather than sizes, so that neighbours meet exactly."""
    x, y, width, height = viewport
    left, top = round(x * size[0]), round(y * size[1])
    return left, top, max(round((x + width) * size[0]) - left, 1), max(round((y + height) * size[1]) - top, 1)
