"""From a canvas to its destination: custom effects, bloom, tone mapping and FXAA."""

from collections.abc import Callable
from functools import partial

from ancon import ZERO
from ancon_gl._back.gpu import Gpu
from ancon_gl._front.frustum import Frustum
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Image, Rect, Size, Target
from ancon_gl._gl.raster import FLAT, State
from ancon_gl._passes.canvas import Canvas
from ancon_scene import Bloom, PostEffect, PostStack, PostVolume, Scene, Tonemap

Stage = Callable[[Image], None]  # Makes a program current, with that picture as its input.
_PICTURE_UNIT, _DEPTH_UNIT = 26, 27
_OVER, _MIXED = State("premultiplied"), State("blend")
_DEPTH_ONLY = State(depth_test=GL.ALWAYS, depth_write=True)


class Post:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._no_volumes = PostStack.at(ZERO, ())
        self._clipping = self._no_volumes._replace(tonemap=Tonemap.none())  # As a target of bytes does.

    def finish(self, canvas: Canvas, frustum: Frustum, destination: Target, rect: Rect) -> None:
        gpu = self._gpu
        stack = self._stack(frustum) if frustum.view.post else None
        if stack is None and canvas.samples and destination.picture.format in ("srgb8", "rgba8"):
            stack = self._clipping
        stages: list[Stage]
        if stack is None:
            picture, stages = canvas.color(), [self.copy]
        else:
            picture, stages = self._stages(canvas, stack, rect[2:])
        *earlier, last = stages
        for number, stage in enumerate(earlier):
            target = gpu.scratch(("post", number % 2), picture.size)
            stage(picture)
            gpu.raster.aim(target)
            gpu.raster.cover()
            picture = target.picture
        last(picture)
        gpu.raster.aim(destination, rect)
        gpu.raster.cover(FLAT if frustum.view.clear in ("all", "color") else _OVER)
        if destination.depth is not None:
            canvas.depth().bind(0)
            gpu.programs.built_in("copy_depth.frag").use()
            gpu.gl.ColorMask(False, False, False, False)
            gpu.raster.cover(_DEPTH_ONLY)
            gpu.gl.ColorMask(True, True, True, True)

    def copy(self, picture: Image, *, bottom_up: bool = False) -> None:
        self._gpu.programs.built_in("copy.frag", frozenset(["BOTTOM_UP"] * bottom_up)).use()
        picture.bind(0)

    def _stack(self, frustum: Frustum) -> PostStack:
        volumes = self._gpu.app[Scene].running(PostVolume)
        return PostStack.at(frustum.position, volumes) if volumes else self._no_volumes

    def _resolved(self, canvas: Canvas, exposure: float) -> Image:
        gpu = self._gpu
        target = gpu.scratch("resolved", canvas.target.size)
        gpu.programs.built_in("resolve.frag").use()
        gpu.parameters.bind([exposure, canvas.samples])
        canvas.target.picture.bind(0)
        gpu.raster.aim(target)
        gpu.raster.cover()
        return target.picture

    def _stages(self, canvas: Canvas, stack: PostStack, size: Size) -> tuple[Image, list[Stage]]:
        """With the picture that the first reads. `size` is what the last is drawn at."""
        if stack.custom:
            canvas.depth().bind(_DEPTH_UNIT)
        late = [partial(self._custom, effect, weight) for effect, weight in stack.custom if effect.after_tonemap]
        early = [partial(self._custom, effect, weight) for effect, weight in stack.custom if not effect.after_tonemap]
        sampled = canvas if canvas.samples and not early else None
        picture = self._resolved(canvas, stack.tonemap.exposure) if canvas.samples and early else canvas.target.picture
        stretched = sampled and picture.size != size  # Samples cannot be filtered.
        return picture, [
            *early,
            partial(self._tonemap, stack, sampled),
            *late,
            # A custom effect is never last: the destination has other pixel coordinates, and may be what it reads.
            *([self._fxaa] if stack.fxaa else [self.copy] if late or stretched else []),
        ]

    def _custom(self, effect: PostEffect, weight: float, picture: Image) -> None:
        gpu, shader = self._gpu, effect.material.shader
        assert shader is not None
        program = gpu.programs.custom(shader, "post")
        gpu.materials.binding(effect.material).bind(program)
        program.use()
        gpu.parameters.bind([weight])
        picture.bind(_PICTURE_UNIT)

    def _tonemap(self, stack: PostStack, sampled: Canvas | None, picture: Image) -> None:
        """`sampled` is given if `picture` is its samples."""
        gpu, defines = self._gpu, {stack.tonemap.curve.upper()}
        if stack.bloom is not None:
            self._glow(stack.bloom, sampled.color() if sampled else picture).bind(1)
            defines.add("BLOOM")
        if sampled:
            defines.add("SAMPLES")
        gpu.programs.built_in("tonemap.frag", frozenset(defines)).use()
        intensity, samples = stack.bloom.intensity if stack.bloom else 0, sampled.samples if sampled else 0
        gpu.parameters.bind([stack.tonemap.exposure, intensity, samples])
        picture.bind(0)

    def _glow(self, bloom: Bloom, picture: Image) -> Image:
        gpu, (width, height) = self._gpu, picture.size
        sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in range(1, bloom.levels + 1)]
        levels = [gpu.scratch(("bloom", number), size) for number, size in enumerate(sizes)]
        gpu.parameters.bind([bloom.threshold, bloom.threshold * bloom.soft_knee, bloom.clamp])
        for level in levels:
            gpu.programs.built_in("bloom_down.frag", frozenset(["FIRST"] * (level is levels[0]))).use()
            picture.bind(0)
            gpu.raster.aim(level)
            gpu.raster.cover()
            picture = level.picture
        gpu.programs.built_in("bloom_up.frag").use()
        gpu.parameters.bind([bloom.scatter])
        for level in reversed(levels[:-1]):
            picture.bind(0)
            gpu.raster.aim(level)
            gpu.raster.cover(_MIXED)
            picture = level.picture
        return picture

    def _fxaa(self, picture: Image) -> None:
        self._gpu.programs.built_in("fxaa.frag").use()
        picture.bind(0)
