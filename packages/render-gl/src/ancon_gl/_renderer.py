"""The spine of the renderer: from views to finished pictures."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from pyglm import glm

from ancon import AnyArray, App, Floats, mat4, vec4
from ancon_gl._back.draw_list import DrawList
from ancon_gl._back.gpu import Gpu
from ancon_gl._front.batching import Queue
from ancon_gl._front.culling import MAX_VIEWS
from ancon_gl._front.frustum import Frustum
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Rect, Size, Table, Target
from ancon_gl._gl.raster import SOLID
from ancon_gl._passes.canvas import Canvas
from ancon_gl._passes.features import defines_of
from ancon_gl._passes.immediate import Immediate
from ancon_gl._passes.lighting import Illumination, Lighting
from ancon_gl._passes.post import Post
from ancon_gl._passes.probes import Probes
from ancon_gl._passes.warm_up import WarmUp
from ancon_gl._settings import RenderSettings
from ancon_scene import Draw, Environment, LightingFeature, ReflectionProbe, RenderTexture, Scene, View, to_linear

Viewport = Sequence[float]
_PALETTE_UNIT, _WEIGHTS_UNIT = 16, 17
_DEFAULT_MSAA = 4
_ALL_LAYERS = 2**32 - 1
_ALIKE = 0.9  # The cosine of 26 degrees: some headsets turn each eye outwards by 10.


class Shot(NamedTuple):
    """A view, the size that it is drawn at, and where the picture goes."""

    view: View
    size: Size
    destination: Target
    rect: Rect


class Renderer:
    """Every method needs the context to be current."""

    def __init__(self, app: App, address_of: Callable[[str], int | None], settings: RenderSettings) -> None:
        gl = self.gl = Gl(address_of)
        if settings.debug:
            gl.watch_errors()
        gpu = self._gpu = Gpu(app, gl, settings)
        self.raster, self.textures = gpu.raster, gpu.textures
        self.raster.claim()
        self._app = app
        self._probes = Probes(gpu, self._draw_probe)
        self._lighting = Lighting(gpu, self._probes)
        self._immediate = Immediate(gpu)
        self._post = Post(gpu)
        self._palette, self._weights = Table(gl), Table(gl, GL.R32F)
        self._deformation = -1
        msaa = (0 if gl.info.software else _DEFAULT_MSAA) if settings.msaa is None else settings.msaa
        self._samples = min(msaa, gl.integer(GL.MAX_COLOR_TEXTURE_SAMPLES), gl.integer(GL.MAX_DEPTH_TEXTURE_SAMPLES))
        self._frame = Target(Image(gl, "srgb8", (1, 1)))
        self._frame_number = -1
        self._warm_up: WarmUp | None = None
        self._drawn_objects = self._triangles = 0
        self._backgrounds: dict[tuple[float, ...], list[float]] = {}

    # The window's picture

    def begin_frame(self, size: Size) -> None:
        if size != self._frame.size:
            self._frame = Target(Image(self.gl, "srgb8", size))
        self._frame.clear_color(self._background(self._app[Environment].clear_color))

    def draw_to_frame(self, key: object, view: View, viewport: Viewport, resolution: Size | None) -> None:
        size = _rect(viewport, resolution or self._frame.size)[2:]
        self._draw(key, [Shot(view, size, self._frame, _rect(viewport, self._frame.size))])

    def blit(self, source: RenderTexture, viewport: Viewport) -> None:
        target = self.textures.target(source)
        self._post.copy(target.picture, bottom_up=target.bottom_up)
        self.raster.aim(self._frame, _rect(viewport, self._frame.size))
        self.raster.cover()

    def finish_frame(self, size: Size, *, with_overlays: bool) -> None:
        if self._frame_number != self._app.time.frame:  # No camera drew, and what was dropped must still go.
            self._catch_up()
        if with_overlays and (overlays := self._app[Draw].overlays):
            with self._gpu.timers.timed("overlays"):
                self._immediate.overlays(overlays, self._frame, size)
        self._report()

    def copy_to_window(self) -> None:
        gl, (width, height) = self.gl, self._frame.size
        gl.Disable(GL.FRAMEBUFFER_SRGB)  # The bytes are encoded already, whatever the window says of itself.
        self._frame.blit(0, (0, height, width, 0), GL.COLOR_BUFFER_BIT)
        gl.Enable(GL.FRAMEBUFFER_SRGB)

    def read_frame(self) -> AnyArray:
        return self._frame.read(3)

    # Other pictures

    def draw_to_textures(self, key: object, views: Sequence[tuple[View, RenderTexture]], viewport: Viewport) -> None:
        shots = []
        for view, texture in views:
            rect = _rect(viewport, texture.size)
            shots.append(Shot(view, rect[2:], self.textures.target(texture), rect))
        self._draw(key, shots)
        for shot in shots:
            shot.destination.picture.make_mipmaps()

    def capture(self, key: object, view: View, size: Size, depth: bool) -> tuple[AnyArray, Floats | None]:
        target = self._gpu.pool.sized("capture", size, lambda: Target(Image(self.gl, "srgb8", size)))
        self._canvas(size).holder = None  # It stands alone, whatever depth its camera would keep.
        target.clear_color(self._background(self._app[Environment].clear_color))
        self._draw(key, [Shot(view, size, target, (0, 0, *size))])
        return target.read(3), Frustum(view).metres(self._canvas(size).depth().read(1)[..., 0]) if depth else None

    def warm_up(self, seconds: float | None, features: set[LightingFeature]) -> float:
        gpu, lighting = self._gpu, self._lighting
        features = features | lighting.needed_features(_ALL_LAYERS) | lighting.features.on
        if self._app[Scene].running(ReflectionProbe):  # They are not needed until they have been captured.
            features.add("probes")
        if self._warm_up is None or self._warm_up.features != features:
            canvas = Canvas(self.gl, (1, 1), self._samples).target
            self._warm_up = WarmUp(gpu, features, defines_of(features), canvas)
        frustum = Frustum(View(mat4(), glm.perspective(1, 1, 1, 2)))
        gpu.view.bind(gpu.view_values(frustum, (1, 1), None))
        lighting.bind(Illumination(0, [], None, [], defines_of(features)), frustum, 0)
        for feature in features:
            lighting.features.bind_stand_in(feature)
        done = self._warm_up.run(seconds)
        if done == 1:  # Until now, frames were drawn with the programs that they had.
            lighting.features.turn_on(features)
            self._warm_up = None
        return done

    # One lot of views

    def _draw(self, key: object, shots: Sequence[Shot]) -> None:
        self._catch_up()
        self._probes.refresh()
        self._draw_shots(key, shots)
        self._report()

    def _draw_probe(self, faces: list[tuple[View, Target]]) -> None:
        shots = [Shot(view, face.size, face, (0, 0, *face.size)) for view, face in faces]
        self._draw_shots("probe", shots, as_light=True)

    def _catch_up(self) -> None:
        """Bring the GPU's copy of the scene up to date, and free what has left it."""
        gpu, app, objects = self._gpu, self._app, self._gpu.objects
        if self._frame_number != app.time.frame or app.phase is None:
            gpu.pool.tick()
        if self._frame_number != app.time.frame:
            self._frame_number = app.time.frame
            gpu.draws = gpu.shadow_maps = self._drawn_objects = self._triangles = 0
            gpu.timers.collect()
        objects.refresh()
        gpu.planner.refresh(objects)
        if objects.deformation_version != self._deformation:
            self._deformation = objects.deformation_version
            self._palette.write(objects.palette)
            self._weights.write(objects.blend_weights)
        self._palette.bind(_PALETTE_UNIT)
        self._weights.bind(_WEIGHTS_UNIT)
        self.gl.empty_trash()

    def _draw_shots(self, key: object, shots: Sequence[Shot], *, as_light: bool = False) -> None:
        gpu, frusta = self._gpu, [self._frustum((key, number), shot.view) for number, shot in enumerate(shots)]
        masks = [self._app.world.layers.bits(shot.view.culling_mask) for shot in shots]
        lists = self._cull(key, frusta, masks)
        self._drawn_objects += sum(len(visible.slots) for visible in lists)
        self._triangles += sum(visible.triangles for visible in lists)
        light = self._lighting.prepare(key, frusta, [visible.slots for visible in lists], reduce(or_, masks))
        for number, (shot, frustum, visible) in enumerate(zip(shots, frusta, lists, strict=True)):
            canvas = self._canvas(shot.size)
            with gpu.timers.timed("scene"):
                self._clear(canvas, shot, key)
                self._lighting.bind(light, frustum, number)
                self._draw_scene(frustum, shot.size, visible, light, as_light=as_light)
            with gpu.timers.timed("post"):
                self._post.finish(canvas, frustum, shot.destination, shot.rect)

    def _frustum(self, key: object, view: View) -> Frustum:
        kept = self._gpu.pool.get(("frustum", key), list[Frustum])
        if not kept or (kept[0].view is not view and kept[0].view != view):
            kept[:] = [Frustum(view)]
        return kept[0]

    def _cull(self, key: object, frusta: Sequence[Frustum], masks: Sequence[int]) -> list[DrawList]:
        """A list for each view. Views that look the same way, as two eyes do, share one."""
        gpu, first, plan = self._gpu, frusta[0], self._gpu.planner.plan(shadows=False)
        alike = len(frusta) <= MAX_VIEWS and len(set(masks)) == 1
        alike = alike and all(glm.dot(each.forward, first.forward) > _ALIKE for each in frusta[1:])
        lists = []
        for number, frustum in enumerate(frusta[:1] if alike else frusta):
            planes = np.array([each.planes for each in frusta]) if alike and len(frusta) > 1 else frustum.planes[None]
            lists.append(gpu.pool.get((key, number), lambda: DrawList(gpu, plan)))
            lists[-1].update(gpu.objects, planes, masks[number], frustum.depth_plane)
        return lists * len(frusta) if alike else lists

    def _clear(self, canvas: Canvas, shot: Shot, key: object) -> None:
        view, holder = shot.view, (self._frame_number, shot.destination.name, shot.rect)
        self.raster.aim(canvas.target)
        self.raster.use(SOLID)
        again = isinstance(key, int) and key == canvas.camera  # A camera's own depth shows where things were.
        if view.clear in ("all", "depth") or canvas.holder != holder or again:
            canvas.target.clear_depth()
        canvas.holder, canvas.camera = holder, key
        # A camera that keeps the colour draws on nothing, and its picture is laid over what is there.
        color = self._app[Environment].clear_color if view.clear_color is None else view.clear_color
        canvas.target.clear_color(self._background(color) if view.clear in ("all", "color") else (0, 0, 0, 0))

    def _draw_scene(
        self, frustum: Frustum, size: Size, visible: DrawList, light: Illumination, *, as_light: bool
    ) -> None:
        """A picture that serves `as_light` leaves out the sun's disc, lines, and what is drawn on top."""
        gpu, view, mirrored = self._gpu, frustum.view, frustum.mirrored
        segments = self._app[Draw].segments if not as_light else ()
        gpu.view.bind(gpu.view_values(frustum, size, light.sun))
        features, runs = light.features, visible.runs
        if Queue.OPAQUE in runs:
            visible.draw(runs[Queue.OPAQUE], features, mirrored=mirrored)
        if light.sky and light.skybox and view.clear in ("all", "color") and view.clear_color is None:
            light.sky.draw(light.skybox, as_light=as_light)
        self._immediate.lines(segments, depth_test=True)
        if Queue.BLENDED in runs:
            visible.draw(runs[Queue.BLENDED], features, mirrored=mirrored)
        if Queue.ON_TOP in runs and not as_light:
            visible.draw(runs[Queue.ON_TOP], features, mirrored=mirrored)
        self._immediate.lines(segments, depth_test=False)

    def _canvas(self, size: Size) -> Canvas:
        return self._gpu.pool.sized("canvas", size, lambda: Canvas(self.gl, size, self._samples))

    def _background(self, color: vec4) -> list[float]:
        """Linear and premultiplied."""
        typed = tuple(color)
        if typed not in self._backgrounds:
            *linear, alpha = to_linear(typed).tolist()
            recent = list(self._backgrounds.items())[-7:]
            self._backgrounds = dict([*recent, (typed, [*(part * alpha for part in linear), alpha])])
        return self._backgrounds[typed]

    def _report(self) -> None:
        stats = self._app.stats
        stats["render.draws"], stats["render.shadow_maps"] = self._gpu.draws, self._gpu.shadow_maps
        stats["render.objects"], stats["render.triangles"] = self._drawn_objects, self._triangles
        stats["render.gpu_bytes"] = self.gl.allocated


def _rect(viewport: Viewport, size: Size) -> Rect:
    """In whole pixels. Edges are rounded rather than sizes, so that neighbours meet exactly."""
    x, y, width, height = viewport
    left, top = round(x * size[0]), round(y * size[1])
    return left, top, max(round((x + width) * size[0]) - left, 1), max(round((y + height) * size[1]) - top, 1)
