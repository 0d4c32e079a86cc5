"""One view's picture while it is being drawn: the engine's own stages, and what plugins' stages may ask for."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ancon import ArgumentError
from ancon_render._back.draw_list import SCREEN, DrawList, Variant
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.materials import MaterialBinding
from ancon_render._contract import CommandList, GpuImage, Target
from ancon_render._descriptors import PipelineState, Rect, Size, Stencil
from ancon_render._front.batching import Queue
from ancon_render._front.frustum import Frustum
from ancon_render._passes import fog
from ancon_render._passes.canvas import HdrTarget
from ancon_render._passes.features import Features
from ancon_render._passes.history import History
from ancon_render._passes.immediate import LinePass, WideLines
from ancon_render._passes.lighting import SharedLighting
from ancon_render._passes.reflections import trace_reflections
from ancon_render._passes.surfaces import Surfaces, draw_surfaces
from ancon_scene import CameraEffects, Material, RenderTexture, View

NO_EFFECTS = CameraEffects()
_CLEAR = (0.0, 0.0, 0.0, 0.0)
_OPAQUE, _BLENDED, _ON_TOP = Queue  # An enum's attributes are slow to look up.


class Shot(NamedTuple):
    """A view, the size that it is drawn at, and where the picture goes."""

    view: View
    size: Size
    destination: Target
    rect: Rect
    depth: Target | None = None  # Where its depth goes, if that is kept.
    nearest: bool = False  # Whether it is stretched with no smoothing.
    shrink: int = 0  # Above 0 for a capture, which has no history: the divisor of the shadow maps' sides.


class ChosenEffects(NamedTuple):
    """The effects of one view."""

    effects: CameraEffects
    history: History | None  # Where they need one.
    features: Features  # Of lit shaders, which a stage may add to.
    first: bool = True  # False for the second of two eyes, which takes the exposure of the first.


class CameraFrame:
    """One view's frame. Command lists are deferred until something needs the target, so that consecutive stages share a
    pass.
    """

    def __init__(
        self,
        gpu: Gpu,
        key: object,
        shot: Shot,
        frustum: Frustum,
        canvas: HdrTarget,
        visible: DrawList,
        light: SharedLighting,
        shared: Shared,
        clear: tuple[Sequence[float] | None, bool],
        chosen: ChosenEffects,
    ) -> None:
        self.gpu, self.key, self.shot, self.frustum, self.canvas = gpu, key, shot, frustum, canvas
        self.visible, self.light, self.shared = visible, light, shared
        # A picture that is used as lighting leaves out the sun's disc, lines, and what is drawn on top.
        self.as_light = key == "probe"
        self._clear = clear
        self._waiting: list[CommandList] = []
        self._depths: GpuImage | None = None
        self.effects, self.history, self._features, self.first = chosen
        self._surfaces: Surfaces | None = None
        self._has_opaque = False
        self._extra_draws = 0

    # The engine's stages

    def opaque(self) -> None:
        if self.effects.reflections:
            self._reflect()
        self._has_opaque = True
        self._queue(_OPAQUE)

    def sky(self) -> None:
        light, view = self.light, self.shot.view
        if light.sky and light.skybox and view.clear in ("all", "color") and view.clear_color is None:
            self._waiting.append(light.sky.commands(light.skybox, self.shared, as_light=self.as_light))
        if light.fog and view.clear in ("all", "color"):
            self._waiting.append(fog.background(self.gpu, light.features))
            if light.fog.has_shafts(view):
                fog.draw_shafts(self.gpu, self.canvas.target, self.shared | self._screen(frozenset(["ancon_depths"])))

    def transparent(self) -> None:
        if self.effects.reflections:  # They were found for the opaque surfaces, and show only those.
            self._keep_light()
            self.shared |= self._features.placeholders(["reflections"])
        self._lines(depth_test=True)
        self._queue(_BLENDED)

    def on_top(self) -> None:
        if not self.as_light:
            self._queue(_ON_TOP)
            self._lines(depth_test=False)

    def flush(self) -> None:
        """Draw the deferred lists."""
        (color, depth), self._clear = self._clear, (None, False)
        if self._waiting or color or depth:
            lists, self._waiting, self._depths = self._waiting, [], None
            self.gpu.device.render(self.canvas.target, lists, self.shared, clear_color=color, clear_depth=depth)

    def _queue(self, queue: Queue) -> None:
        if queue in self.visible.runs:
            variant = Variant(self.light.features, self.frustum.mirrored)
            if queue != _OPAQUE and self.gpu.materials.any_refracts:
                self._refracting(queue, variant)
            else:
                self._add(*self.visible.commands(queue, variant))

    def _refracting(self, queue: Queue, variant: Variant) -> None:
        """Glass shows a copy of the picture so far, which is taken before the farthest and before the nearest few."""
        visible, runs = self.visible, self.visible.runs[queue]
        glass = [at for at, run in enumerate(runs) if visible.plan.states[run[0]].style.refracts]
        cuts = glass[:1] + glass[max(len(glass) + 1 - self.gpu.settings.refraction_steps, 1) :]
        for number, (start, end) in enumerate(pairwise((0, *cuts, len(runs)))):
            if start < end:
                commands, reads = visible.commands(queue, variant, (number, slice(start, end)))
                if number:
                    self.flush()
                    self.shared["ancon_picture"], reads = self.canvas.blurred(), reads - {"ancon_picture"}
                self._add(commands, reads)

    def _add(self, commands: CommandList, reads: frozenset[str]) -> None:
        if reads:
            self.shared |= self._screen(reads)
        self._waiting.append(commands)

    def _lines(self, *, depth_test: bool) -> None:
        gpu = self.gpu
        if self.as_light or not (draw := gpu.draw).any_lines:
            return
        if segments := draw.segments:
            lines = gpu.pool.get(("lines", depth_test), lambda: LinePass(gpu, depth_test=depth_test))
            self._waiting += lines.commands(segments)
        if (wide := draw.wide_segments) is not None:
            quads = gpu.pool.get(("wide lines", depth_test), lambda: WideLines(gpu, depth_test=depth_test))
            self._waiting += quads.commands(wide)

    def _reflect(self) -> None:
        assert self.history is not None
        if (light := self.history.last("light")) is None:  # With no last picture to show, this one is drawn twice.
            self._queue(_OPAQUE)
            self.flush()
            light = self.canvas.color(copy=True)
        with self.gpu.timers.timed("reflections"):
            self.shared["ancon_reflections"] = trace_reflections(
                self.gpu, self.effects, self.history, self.surfaces(), light
            )

    def _keep_light(self) -> None:
        history = self.history
        assert history is not None
        self.flush()
        self.canvas.copy_to(history.target("light", lambda: history.image("rgba16f"), keep_last=False))

    # What shaders read of the picture so far. Each is made only if one does.

    def _screen(self, reads: frozenset[str], picture: GpuImage | None = None) -> Shared:
        self.flush()
        shared: Shared = {}
        if "ancon_picture" in reads:
            shared["ancon_picture"] = picture or self.canvas.color(copy=True)
        if "ancon_depths" in reads:
            shared["ancon_depths"] = self.depths() if self._has_opaque else self.surfaces().depths
        if "ancon_normals" in reads:
            shared["ancon_normals"] = self.surfaces().records
        return shared

    def depths(self) -> GpuImage:
        """Of what has been flushed."""
        self._depths = self._depths or self.canvas.depth()
        return self._depths

    def surfaces(self) -> Surfaces:
        if self._surfaces is None:
            gpu, size, mirrored = self.gpu, self.shot.size, self.frustum.mirrored
            history = self.history if self.effects.temporal_aa or self.effects.reflections else None
            with gpu.timers.timed("normals"):
                self._surfaces = draw_surfaces(gpu, size, self.visible, self.shared, mirrored=mirrored, history=history)
        return self._surfaces

    # For plugins' stages

    def occlude(self, texture: RenderTexture) -> None:
        if "ANCON_OCCLUSION" not in self.light.features:
            self._features.turn_on({"occlusion"})
            self.light.features |= self._features.defines
            self.light.shared |= self._features.placeholders(["occlusion"])
        self.shared["ancon_occlusion"] = self.gpu.textures.image(texture)

    def effect(
        self, material: Material, state: PipelineState, weight: float = 1.0, picture: GpuImage | None = None
    ) -> tuple[CommandList, Shared]:
        """The commands of a shader that includes `post.glsl`, and what they read."""
        gpu = self.gpu
        assert material.shader is not None
        program = gpu.programs.custom(material.shader, "post")
        commands = gpu.materials.binding(material).cover(program, state)
        shared = self.shared | self._screen(SCREEN.intersection(program.reads), picture)
        return commands, shared | {"AnconPass": gpu.parameters("ancon/post.glsl", ancon_weight=weight)}

    def cover(self, material: Material, stencil: Stencil | None, texture: RenderTexture | None) -> None:
        gpu = self.gpu
        _refuse_feedback([gpu.materials.binding(material)], texture)
        commands, shared = self.effect(
            material, PipelineState(gpu.materials.binding(material).style.state.blend, stencil=stencil)
        )
        target = self.canvas.target if texture is None else gpu.textures.target(texture)
        gpu.device.render(target, [commands], shared)
        target.picture.make_mipmaps()
        gpu.draws += 1

    def draw(
        self,
        layers: int,
        material: Material | None,
        stencil: Stencil | None,
        color: bool,
        texture: RenderTexture | None,
    ) -> None:
        gpu, frustum = self.gpu, self.frustum
        self._extra_draws += 1
        chosen = gpu.pool.get((self.key, "stage", self._extra_draws), lambda: DrawList(gpu, self.visible.plan))
        chosen.update(gpu.objects, frustum.planes[None], layers, frustum.depth_plane)
        variant = Variant(self.light.features, frustum.mirrored, stencil=stencil, color=color)
        if material is not None:
            binding = gpu.materials.binding(material)
            variant = variant._replace(binding=binding, style=binding.style)
        states = (chosen.plan.states[run[0]] for runs in chosen.runs.values() for run in runs)
        _refuse_feedback([variant.binding] if variant.binding else (state.binding for state in states), texture)
        parts = [chosen.commands(queue, variant) for queue in sorted(chosen.runs)]
        shared = self.shared | self._screen(frozenset().union(*(reads for _, reads in parts)))
        lists, self._depths = [commands for commands, _ in parts], None
        if texture is None:
            gpu.device.render(self.canvas.target, lists, shared)
        else:
            target = gpu.textures.target_with_depth(texture)
            gpu.device.render(target, lists, shared, clear_color=_CLEAR, clear_depth=True)
            target.picture.make_mipmaps()


def _refuse_feedback(bindings: Iterable[MaterialBinding | None], target: RenderTexture | None) -> None:
    if target is not None and any(asset is target for each in bindings if each for asset, _ in each.inputs):
        raise ArgumentError(f"{target!r} cannot be drawn to by a material that reads it. Use two textures, and swap.")
