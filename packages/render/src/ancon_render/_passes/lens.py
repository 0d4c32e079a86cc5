"""The effects on a finished picture's linear light: auto exposure, temporal anti-aliasing and depth of field."""

import math

from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import FLAT, NO_DEFINES
from ancon_render._contract import GpuImage
from ancon_render._passes.history import History
from ancon_render._passes.surfaces import Surfaces
from ancon_scene import AutoExposure, DepthOfField

METERED = frozenset(["METERED"])
_FIRST, _FIRST_OF_SAMPLES = frozenset(["FIRST"]), frozenset(["FIRST", "SAMPLES"])
_HALVE, _GATHER, _SMOOTH = frozenset(["HALVE"]), frozenset(["GATHER"]), frozenset(["SMOOTH"])
# The least weight of a new frame in a still picture. Less would flicker less, but lag behind a moving shadow.
_MIN_BLEND = 0.1
_TAPS = {1: 24, 2: 48, 3: 96}  # In a disc, by detail.


def meter(gpu: Gpu, wanted: AutoExposure, history: History, picture: GpuImage) -> GpuImage:
    """Measure the exposure: one texel, with the stops to add. A view's first picture is exposed correctly at once."""
    last, times = history.last("exposure"), (wanted.darken_seconds, wanted.brighten_seconds)
    rates = [-math.expm1(-history.seconds / time) if last and time else 1.0 for time in times]
    values = gpu.parameters("meter.frag", limits=(-wanted.max_darken, wanted.max_brighten), rates=rates)
    sums = gpu.pool.get("meter", lambda: history.image("rgba16f", (16, 16)))
    first = gpu.programs.cover("meter.frag", _FIRST_OF_SAMPLES if picture.samples else _FIRST)
    gpu.device.render(sums, [first], {"AnconPass": values, "ancon_picture": picture})
    target = history.target("exposure", lambda: history.image("r32f", (1, 1)))
    shared: Shared = {"AnconPass": values, "ancon_picture": sums.picture, "ancon_input": last or sums.picture}
    gpu.device.render(target, [gpu.programs.cover("meter.frag")], shared)
    return target.picture


def blend_frames(
    gpu: Gpu, history: History, surfaces: Surfaces, picture: GpuImage, exposure: float, metering: GpuImage | None
) -> GpuImage:
    last, last_records = history.last("blended"), history.last("surfaces")
    target = history.target("blended", lambda: history.image("rgba16f"))
    if last is None or last_records is None:
        gpu.device.render(target, [gpu.programs.cover("copy.frag")], {"ancon_picture": picture})
        return target.picture
    share = max(1 / (history.jittered + 1), _MIN_BLEND)  # The first few are a plain mean.
    values = gpu.parameters("temporal.frag", reprojection=history.reprojection, exposure=exposure, share=share)
    own: Shared = {"last_normals": last_records, **({"metering": metering} if metering else {})}
    commands = gpu.cover("temporal.frag", METERED if metering else NO_DEFINES, FLAT, own, history.commands)
    shared: Shared = {"AnconPass": values, "ancon_picture": picture, "ancon_input": last}
    shared["ancon_normals"], shared["ancon_depths"] = surfaces
    gpu.device.render(target, [commands], shared)
    return target.picture


def defocus(gpu: Gpu, wanted: DepthOfField, detail: int, picture: GpuImage, depths: GpuImage) -> GpuImage:
    (width, height), focus, margin = picture.size, wanted.focus_distance, wanted.focus_range / 2
    radius, half = max(wanted.blur * height / 2, 1e-3), ((width + 1) // 2, (height + 1) // 2)
    values = gpu.parameters(
        "depth_of_field.frag", sharp=(focus - margin, focus + margin), radius=radius, taps=_TAPS[detail]
    )
    small, grainy, blurred = (gpu.scratch(("defocus", number), half) for number in range(3))
    target = gpu.scratch("lens", picture.size)
    for defines, read, beside, written in (
        (_HALVE, picture, picture, small),
        (_GATHER, small.picture, picture, grainy),
        (_SMOOTH, grainy.picture, small.picture, blurred),
        (NO_DEFINES, picture, blurred.picture, target),
    ):
        shared: Shared = {"AnconView": gpu.view.buffer, "AnconPass": values, "ancon_depths": depths}
        shared["ancon_picture"], shared["ancon_input"] = read, beside
        gpu.device.render(written, [gpu.programs.cover("depth_of_field.frag", defines)], shared)
    return target.picture
