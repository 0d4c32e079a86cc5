"""From a canvas to its destination: the lens's effects, custom ones, bloom, tone mapping and FXAA."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ancon import ZERO
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import FLAT
from ancon_render._contract import CommandList, GpuImage, Target
from ancon_render._descriptors import PipelineState, Size
from ancon_render._passes.frame import NO_EFFECTS, CameraFrame
from ancon_render._passes.grading import Grading
from ancon_render._passes.lens import blend_frames, defocus, meter
from ancon_scene import Bloom, PostEffect, PostStack, PostVolume, Tonemap

# Given the picture so far and how to blend, the commands of one step and what they read.
Step = Callable[[GpuImage, PipelineState], tuple[CommandList, Shared]]
_OVER, _MIXED = PipelineState("premultiplied"), PipelineState("blend")


@cache
def _defines(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Post:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._no_volumes = PostStack.at(ZERO, ())
        self._clipping = self._no_volumes._replace(tonemap=Tonemap.none())  # As a target of bytes does.
        self._grading = Grading(gpu)
        self._metering: GpuImage | None = None  # Auto exposure's, for the view that is being finished.
        self._metered: dict[object, GpuImage] = {}  # For the last few pictures, by where and when each was drawn.

    def finish(self, frame: CameraFrame) -> None:
        gpu, canvas, shot = self._gpu, frame.canvas, frame.shot
        stack = self._stack(frame) if shot.view.post else None
        state = FLAT if shot.view.clear in ("all", "color") else _OVER
        if stack is self._no_volumes and frame.effects is NO_EFFECTS and shot.size == shot.rect[2:]:
            self._metering = None
            commands, shared = self._tonemap(frame, stack, canvas.target.picture, state)
        else:
            commands, shared = self._all_but_last(frame, stack, state)
        gpu.device.render(shot.destination, [commands], shared, viewport=shot.rect)
        if shot.depth is not None:
            lists = [gpu.programs.cover("copy_depth.frag")]
            gpu.device.render(shot.depth, lists, {"ancon_depths": canvas.depth()}, viewport=shot.rect)

    def _all_but_last(
        self, frame: CameraFrame, stack: PostStack | None, state: PipelineState
    ) -> tuple[CommandList, Shared]:
        """Run every step but the one that draws to the destination, and return that."""
        gpu, canvas, shot = self._gpu, frame.canvas, frame.shot
        self._meter(frame)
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
        return last(picture, state)

    def _run(self, step: Step, picture: GpuImage, target: Target, state: PipelineState = FLAT) -> GpuImage:
        commands, shared = step(picture, state)
        self._gpu.device.render(target, [commands], shared)
        return target.picture

    def _stack(self, frame: CameraFrame) -> PostStack:
        volumes, quality = self._gpu.scene.running(PostVolume), self._gpu.quality
        stack = PostStack.at(frame.frustum.position, volumes) if volumes else self._no_volumes
        # A capture, or a view's first picture, has no earlier frames to be smoothed by.
        alone = frame.effects.temporal_aa and not frame.canvas.samples and frame.history and not frame.history.jittered
        return stack._replace(fxaa=True) if alone or (quality and quality.fxaa and not frame.shot.nearest) else stack

    def _meter(self, frame: CameraFrame) -> None:
        """A second eye, and a camera that draws over another's picture, keep the exposure that is there."""
        wanted, canvas = frame.effects.auto_exposure, frame.canvas
        if wanted is None or frame.history is None:
            self._metering = None
        elif frame.first and frame.shot.view.clear in ("all", "color"):
            with self._gpu.timers.timed("auto_exposure"):
                self._metering = meter(self._gpu, wanted, frame.history, canvas.target.picture)
            self._metered = dict([*list(self._metered.items())[-7:], (canvas.holder, self._metering)])
        elif frame.first:
            self._metering = self._metered.get(canvas.holder)

    def _lens(self, frame: CameraFrame, picture: GpuImage, exposure: float, *, custom: bool) -> GpuImage:
        """A camera that draws over another's picture, as for a weapon in hand, stays sharp."""
        gpu, effects, samples = self._gpu, frame.effects, frame.canvas.samples
        focus = effects.depth_of_field if frame.shot.view.clear in ("all", "color") else None
        history = frame.history if effects.temporal_aa and frame.history and not frame.history.alone else None
        if samples and (custom or focus or history):
            resolve = partial(self._exposed, "resolve.frag", exposure=exposure, samples=samples)
            picture = self._run(resolve, picture, gpu.scratch("resolved", picture.size))
        if history is not None:
            with gpu.timers.timed("temporal_aa"):
                picture = blend_frames(gpu, history, frame.surfaces(), picture, exposure, self._metering)
        if focus is not None:
            with gpu.timers.timed("depth_of_field"):
                picture = defocus(gpu, focus, effects.detail.depth_of_field, picture, frame.depths())
        return picture

    def _steps(self, frame: CameraFrame, stack: PostStack, size: Size) -> tuple[GpuImage, list[Step]]:
        """With the picture that the first reads. `size` is what the last is drawn at."""
        late = [partial(self._custom, frame, *each) for each in stack.custom if each[0].after_tonemap]
        early = [partial(self._custom, frame, *each) for each in stack.custom if not each[0].after_tonemap]
        picture = self._lens(frame, frame.canvas.target.picture, stack.tonemap.exposure, custom=bool(early))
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
        self,
        file: str,
        picture: GpuImage,
        state: PipelineState,
        *,
        define: str = "",
        own: Shared | None = None,
        **parameters: Any,
    ) -> tuple[CommandList, Shared]:
        shared: Shared = {"ancon_picture": picture}
        if parameters:
            shared["AnconPass"] = self._gpu.parameters(file, **parameters)
        return self._gpu.cover(file, _defines(define), state, own), shared

    def _exposed(
        self,
        file: str,
        picture: GpuImage,
        state: PipelineState,
        *,
        define: str = "",
        own: Shared | None = None,
        **parameters: Any,
    ) -> tuple[CommandList, Shared]:
        """For a shader that includes `metered.glsl`."""
        if self._metering is not None:
            define, own = f"{define} METERED", {**(own or {}), "metering": self._metering}
        return self._simple(file, picture, state, define=define, own=own, **parameters)

    def _custom(
        self, frame: CameraFrame, effect: PostEffect, weight: float, picture: GpuImage, state: PipelineState
    ) -> tuple[CommandList, Shared]:
        return frame.effect(effect.material, state, weight, picture)

    def _tonemap(
        self, frame: CameraFrame, stack: PostStack, picture: GpuImage, state: PipelineState
    ) -> tuple[CommandList, Shared]:
        bloom, tonemap = stack.bloom, stack.tonemap
        define = f"{tonemap.curve.upper()} {'BLOOM' if bloom else ''} {'SAMPLES' if picture.samples else ''}"
        values: dict[str, Any] = {
            "exposure": tonemap.exposure,
            "glow": bloom.intensity if bloom else 0,
            "samples": picture.samples,
        }
        graded, more, own = self._grading.inputs(frame.effects)
        commands, shared = self._exposed(
            "tonemap.frag", picture, state, define=define + graded, own=own, **values, **more
        )
        if bloom is not None:
            shared["ancon_input"] = self._bloom_pass(bloom, frame.canvas.color() if picture.samples else picture)
        return commands, shared

    def _bloom_pass(self, bloom: Bloom, picture: GpuImage) -> GpuImage:
        gpu, (width, height) = self._gpu, picture.size
        sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in range(1, bloom.levels + 1)]
        levels = [gpu.scratch(("bloom", number), size) for number, size in enumerate(sizes)]
        values: dict[str, Any] = {
            "threshold": bloom.threshold,
            "knee": bloom.threshold * bloom.soft_knee,
            "ceiling": bloom.clamp,
        }
        down = partial(self._simple, "bloom_down.frag")
        first = partial(self._exposed, "bloom_down.frag", define="FIRST", **values)
        for level in levels:
            picture = self._run(first if level is levels[0] else down, picture, level)
        up = partial(self._simple, "bloom_up.frag", scatter=bloom.scatter)
        for level in reversed(levels[:-1]):
            picture = self._run(up, picture, level, _MIXED)
        return picture
