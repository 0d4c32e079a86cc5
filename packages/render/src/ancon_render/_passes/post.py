"""From a canvas to its destination: custom effects, bloom, tone mapping and FXAA."""

from collections.abc import Callable
from functools import partial

from ancon import ZERO
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import FLAT
from ancon_render._contract import CommandList, Image, Target
from ancon_render._descriptors import Size, State
from ancon_render._passes.frame import CameraFrame
from ancon_scene import Bloom, PostEffect, PostStack, PostVolume, Scene, Tonemap

# Given the picture so far and how to blend, the commands of one step and what they read.
Step = Callable[[Image, State], tuple[CommandList, Shared]]
_OVER, _MIXED = State("premultiplied"), State("blend")


class Post:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._no_volumes = PostStack.at(ZERO, ())
        self._clipping = self._no_volumes._replace(tonemap=Tonemap.none())  # As a target of bytes does.

    def finish(self, frame: CameraFrame) -> None:
        gpu, canvas, shot = self._gpu, frame.canvas, frame.shot
        stack = self._stack(frame) if shot.view.post else None
        if stack and gpu.quality and gpu.quality.fxaa and not shot.nearest:
            stack = stack._replace(fxaa=True)
        if stack is None and canvas.samples and shot.destination.picture.format in ("srgb8", "rgba8"):
            stack = self._clipping
        steps: list[Step]
        if stack is None:
            picture, steps = canvas.color(), [partial(self._simple, "copy.frag")]
        else:
            picture, steps = self._steps(frame, stack, shot.size if shot.nearest else shot.rect[2:])
        if shot.nearest and picture.size != shot.rect[2:]:  # Every effect then works on the large pixels.
            steps = [*(() if stack is None else steps), partial(self._simple, "copy.frag", define="NEAREST")]
        *earlier, last = steps
        for number, step in enumerate(earlier):
            picture = self._run(step, picture, gpu.scratch(("post", number % 2), picture.size))
        commands, shared = last(picture, FLAT if shot.view.clear in ("all", "color") else _OVER)
        gpu.device.render(shot.destination, [commands], shared, viewport=shot.rect)
        if shot.depth is not None:
            lists = [gpu.programs.cover("copy_depth.frag")]
            gpu.device.render(shot.depth, lists, {"ancon_depths": canvas.depth()}, viewport=shot.rect)

    def _run(self, step: Step, picture: Image, target: Target, state: State = FLAT) -> Image:
        commands, shared = step(picture, state)
        self._gpu.device.render(target, [commands], shared)
        return target.picture

    def _stack(self, frame: CameraFrame) -> PostStack:
        volumes = self._gpu.app[Scene].running(PostVolume)
        return PostStack.at(frame.frustum.position, volumes) if volumes else self._no_volumes

    def _steps(self, frame: CameraFrame, stack: PostStack, size: Size) -> tuple[Image, list[Step]]:
        """With the picture that the first reads. `size` is what the last is drawn at."""
        canvas, picture = frame.canvas, frame.canvas.target.picture
        late = [partial(self._custom, frame, *each) for each in stack.custom if each[0].after_tonemap]
        early = [partial(self._custom, frame, *each) for each in stack.custom if not each[0].after_tonemap]
        if canvas.samples and early:
            resolve = partial(self._simple, "resolve.frag", exposure=stack.tonemap.exposure, samples=canvas.samples)
            picture = self._run(resolve, picture, self._gpu.scratch("resolved", canvas.size))
        stretched = picture.samples and picture.size != size  # Samples cannot be filtered.
        # A custom effect is never last: the destination has other pixel coordinates, and may be what it reads.
        final = ["fxaa.frag"] if stack.fxaa else ["copy.frag"] if late or stretched else []
        return picture, [
            *early,
            partial(self._tonemap, frame, stack),
            *late,
            *(partial(self._simple, f) for f in final),
        ]

    def _simple(
        self, file: str, picture: Image, state: State, *, define: str = "", **parameters: float
    ) -> tuple[CommandList, Shared]:
        shared: Shared = {"ancon_picture": picture}
        if parameters:
            shared["AnconPass"] = self._gpu.parameters(file, **parameters)
        return self._gpu.programs.cover(file, frozenset(define.split()), state), shared

    def _custom(
        self, frame: CameraFrame, effect: PostEffect, weight: float, picture: Image, state: State
    ) -> tuple[CommandList, Shared]:
        return frame.effect(effect.material, state, weight, picture)

    def _tonemap(
        self, frame: CameraFrame, stack: PostStack, picture: Image, state: State
    ) -> tuple[CommandList, Shared]:
        bloom, tonemap = stack.bloom, stack.tonemap
        define = f"{tonemap.curve.upper()} {'BLOOM' if bloom else ''} {'SAMPLES' if picture.samples else ''}"
        values = {"exposure": tonemap.exposure, "glow": bloom.intensity if bloom else 0, "samples": picture.samples}
        commands, shared = self._simple("tonemap.frag", picture, state, define=define, **values)
        if bloom is not None:
            shared["ancon_input"] = self._glow(bloom, frame.canvas.color() if picture.samples else picture)
        return commands, shared

    def _glow(self, bloom: Bloom, picture: Image) -> Image:
        gpu, (width, height) = self._gpu, picture.size
        sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in range(1, bloom.levels + 1)]
        levels = [gpu.scratch(("bloom", number), size) for number, size in enumerate(sizes)]
        values = {"threshold": bloom.threshold, "knee": bloom.threshold * bloom.soft_knee, "ceiling": bloom.clamp}
        down = partial(self._simple, "bloom_down.frag")
        for level in levels:
            picture = self._run(partial(down, define="FIRST", **values) if level is levels[0] else down, picture, level)
        up = partial(self._simple, "bloom_up.frag", scatter=bloom.scatter)
        for level in reversed(levels[:-1]):
            picture = self._run(up, picture, level, _MIXED)
        return picture
