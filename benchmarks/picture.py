"""What each effect adds to `horde` with 30 knights, or KNIGHTS: picture.py engine|gpu [CASE...].

"engine" is the engine's own CPU time, with Mesa drawing nothing. "gpu" is the time of all threads with llvmpipe
drawing 640 x 360. Each case has an app of its own. They play the same frames in turn, and each frame is compared with
the same frame of the case's base. Shafts need a sun with shadows, which `horde` lacks, so their base has one.
With ANCON_RENDERER=wgpu nothing can turn the drawing off, so "engine" is the main thread's time at 32 x 18.
"""

import os
import statistics
import sys
import time

import numpy as np

import one
import protocol
from ancon import Phase, euler
from ancon_scene import (
    AmbientOcclusion,
    AutoExposure,
    ColorGrading,
    ColorLut,
    DepthOfField,
    Display,
    HeightFog,
    Light,
    LightProbes,
    LightProbeVolume,
    Mesh,
    MeshRenderer,
    PostVolume,
    ScreenSpaceReflections,
    StandardMaterial,
    TemporalAa,
    Vignette,
)

KNIGHTS = int(os.environ.get("KNIGHTS") or 30)
TABLE = ColorLut(np.indices((33, 33, 33)).transpose(1, 2, 3, 0) ** 0.9 / 32**0.9)


def post(*effects):
    return lambda app: app.world.spawn(PostVolume(*effects))


def preset(name):
    return lambda app: setattr(app[Display], "quality", name)


def fog(*, shafts):
    return lambda app: app.world.spawn(HeightFog(0.02, shafts=shafts))


def sun(app):
    app.world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-40, yaw=30))


def depth_of_field(app):
    """The focus moves in every frame."""
    lens = DepthOfField()
    post(lens)(app)
    app.add_system(lambda _: setattr(lens, "focus_distance", 8 + app.time.elapsed % 1), Phase.UPDATE, name="focus")


def light_probes(app):
    """What they hold makes no difference to the time."""
    probes = LightProbes(np.full((20, 3, 20, LightProbes.SIDE, LightProbes.SIDE, 4), 0.2))
    app.world.spawn(LightProbeVolume((40, 6, 40), probes), position=(0, 2.5, 0))


def finishes(app):
    """Sixteen glass orbs, each on a lacquered stand."""
    glass, lacquer = StandardMaterial(transmission=1, thickness=1, roughness=0.1), StandardMaterial(clearcoat=1)
    for x, z in np.mgrid[-16:16:8, -12:13:8].reshape(2, -1).T:
        app.world.spawn(MeshRenderer(Mesh.sphere(), glass), position=(x, 1.5, z))
        app.world.spawn(MeshRenderer(Mesh.cube(), lacquer), position=(x, 0.5, z))


LENS = post(AutoExposure(), ColorGrading(TABLE, contrast=1.1), Vignette())
ALL = [sun, LENS, depth_of_field, light_probes, fog(shafts=True), finishes]
CASES = {  # The scene, the case that it is compared with, and what is added.
    "plain": ("horde", "plain", []),
    "ambient_occlusion": ("horde", "plain", [post(AmbientOcclusion())]),
    "temporal_aa": ("horde", "plain", [post(TemporalAa())]),
    "reflections": ("horde", "plain", [post(ScreenSpaceReflections(max_roughness=0.6))]),  # The floor too.
    "auto_exposure": ("horde", "plain", [post(AutoExposure())]),
    "depth_of_field": ("horde", "plain", [depth_of_field]),
    "grading": ("horde", "plain", [post(ColorGrading(TABLE, contrast=1.1))]),
    "vignette": ("horde", "plain", [post(Vignette())]),
    "light_probes": ("horde", "plain", [light_probes]),
    "height_fog": ("horde", "plain", [fog(shafts=False)]),
    "sun": ("horde", "plain", [sun]),
    "shafts": ("horde", "sun", [sun, fog(shafts=True)]),
    "finishes": ("horde", "plain", [finishes]),
    "decals_and_trails": ("horde_effects", "plain", []),
    **{name: ("horde", "plain", [preset(name)]) for name in ("low", "medium", "high", "ultra")},
    "picture": ("horde", "sun", [*ALL, preset("high")]),
    "all": ("horde_effects", "sun", [*ALL, preset("high")]),
}


def main(what="engine", *names):
    drawn, on_wgpu = what == "gpu", os.environ.get("ANCON_RENDERER") == "wgpu"
    os.environ.pop("DISPLAY", None)
    os.environ.update({} if drawn or on_wgpu else {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"})
    protocol.SIZE = (640, 360) if drawn else (32, 18) if on_wgpu else protocol.SIZE
    clock = time.thread_time if on_wgpu and not drawn else time.process_time
    rounds, frames = (3, 2) if drawn else (4, 8) if on_wgpu else (15, 20)
    wanted = {*names, *(CASES[name][1] for name in names), "plain"}
    apps = {name: one.make_app(CASES[name][0], KNIGHTS) for name in CASES if not names or name in wanted}
    times = {name: [] for name in apps}
    for name, app in apps.items():
        for add in CASES[name][2]:
            add(app)
        for frame in range(40):
            app.step(1 / 60, render=frame > 36)
        app[Display].screenshot()
    for name in [*apps] * rounds:
        for _ in range(frames):
            start = clock()
            apps[name].step(1 / 60)
            if drawn:
                apps[name][Display].screenshot()  # It waits for the GPU.
            times[name].append(1000 * (clock() - start))
        apps[name][Display].screenshot()
    plain = statistics.median(times["plain"])
    print(f"The plain frame takes {plain:.2f} ms.")
    for name, app in apps.items():
        base = CASES[name][1]
        added = statistics.median(np.subtract(times[name], times[base]))
        print(f"{name:18} {added:+8.2f} ms on {base:6} {added / plain:+6.0%} of plain")
        app.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
