"""Screen-space reflections. Lit shaders take them in place of their probe's, so they show the last picture."""

from ancon_render._back.gpu import Gpu, Shared
from ancon_render._contract import GpuImage
from ancon_render._passes.history import History
from ancon_render._passes.surfaces import Surfaces
from ancon_scene import CameraEffects

_STEPS = {1: 16, 2: 32, 3: 80}  # Along a ray, by detail.
_GOLDEN = 0.618034
_UNMOVED = [float(cell % 5 == 0) for cell in range(16)]


def trace_reflections(
    gpu: Gpu, effects: CameraEffects, history: History, surfaces: Surfaces, light: GpuImage
) -> GpuImage:
    """`light` is the last picture or, if there was none, this one with no reflections."""
    wanted = effects.reflections
    assert wanted is not None
    values = gpu.parameters(
        "reflections.frag",
        reprojection=history.reprojection if history.last("light") else _UNMOVED,
        intensity=wanted.intensity,
        max_roughness=wanted.max_roughness,
        reach=wanted.max_distance,
        thickness=wanted.thickness,
        steps=_STEPS[effects.detail.reflections],
        phase=history.jittered % 8 * _GOLDEN % 1,
    )
    noisy, smooth = gpu.scratch(("post", 0), history.size), gpu.scratch("reflections", history.size)
    shared: Shared = {"AnconView": gpu.view.buffer, "AnconPass": values, "ancon_picture": light}
    shared["ancon_normals"], shared["ancon_depths"] = surfaces
    gpu.device.render(noisy, [gpu.programs.cover("reflections.frag")], shared)
    values = gpu.parameters("reflections_blur.frag", max_roughness=wanted.max_roughness)
    shared = {"AnconPass": values, "ancon_picture": noisy.picture, "ancon_normals": surfaces.records}
    gpu.device.render(smooth, [gpu.programs.cover("reflections_blur.frag")], shared)
    return smooth.picture
