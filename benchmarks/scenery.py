"""What levels of detail, light probes, height fog and shafts cost: `python benchmarks/scenery.py`.

"Drawing" is the CPU time of all threads for a frame, which on Mesa's software drivers is the GPU's work. "Engine" is
that of the main thread with the driver's drawing switched off. ANCON_RENDERER chooses the back end of the first.
"""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np

import protocol
from ancon import App, euler
from ancon_scene import (
    Camera,
    Display,
    HeightFog,
    Light,
    LightProbes,
    LightProbeVolume,
    Lod,
    Mesh,
    MeshRenderer,
    Quality,
    Skybox,
)
from scenes import horde

PROBES = LightProbes(np.full((16, 4, 16, 9, 9, 4), 0.1))


def milliseconds(app, frames, clock, move=lambda: None):
    """The median of so many frames."""
    times = []
    for _ in range(2 + frames):
        start = clock()
        move()
        app.step()
        if clock is time.process_time:
            app[Display].screenshot()
        times.append(clock() - start)
    return 1000 * np.median(times[2:])


def field(size):
    """2,000 rocks of 9,000 triangles, a metre across, on 90 by 110 metres."""
    app, ball, chance = (
        App(headless=True, size=size, plugins=["render"]),
        Mesh.sphere(segments=96),
        np.random.default_rng(1),
    )
    camera = app.world.spawn(Camera.perspective(), position=(0, 2.5, 4), rotation=euler(pitch=-14))
    app.world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-35, yaw=60))
    app.world.spawn(MeshRenderer(Mesh.plane(), tint="#b8a888"), scale=600)
    bumps = sum(np.sin(ball.positions @ chance.normal(0, pitch, 3) + pitch) / pitch for pitch in range(4, 24))
    rock, rocks = Mesh(ball.positions * (1 + 0.22 * bumps[:, None]), ball.indices, uvs=ball.uvs), app.world.spawn()
    for x, z, scale, yaw in chance.uniform((-45, -110, 0.6, 0), (45, 0, 1.6, 360), (2000, 4)):
        pose = {"position": (x, scale / 4, z), "rotation": euler(yaw=yaw), "scale": scale}
        app.world.spawn(MeshRenderer(rock, tint="#8c8478"), parent=rocks, **pose)
    return app, camera, rocks


def drawing():
    app, _, rocks = field((1920, 1080))
    pictures = []
    for name in ("whole", "Lod"):
        spent = milliseconds(app, 1, time.process_time)
        pictures.append(app[Display].screenshot().astype(int))
        print(f"field, {name}: {app.stats['render.triangles']:,} triangles, drawing {spent:.0f} ms")
        rocks.get(Lod) or rocks.add(Lod())
    change = np.abs(pictures[0] - pictures[1]).max(axis=2)
    print(f"pixels change by {change.mean():.2f} of 255 on average, and {np.mean(change > 32):.2%} by over 32")
    for name, detail in (
        ("plain", 2),
        ("light probes", 2),
        ("height fog", 2),
        *(("fog and shafts", n) for n in (1, 2, 3)),
    ):
        drawing_one(name, detail)


def drawing_one(name, detail):
    """In an app of its own, since shaders keep a feature once it has been used."""
    with App(headless=True, size=(1280, 720), plugins=["render"]) as app:
        app[Display].quality = Quality(temporal_aa=False, ambient_occlusion=0, reflections=0, light_shafts=detail)
        app.world.spawn(Camera.perspective(), position=(0, 4, 12), rotation=euler(pitch=-20))
        app.world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-35, yaw=150))
        app.world.spawn(MeshRenderer(Mesh.plane()), scale=100)
        for x, z in np.ndindex(8, 8):
            app.world.spawn(MeshRenderer(Mesh.cube()), position=(3 * x - 10, 1.5, 5 - 3 * z), scale=(1, 3, 1))
        if name == "light probes":
            app.world.spawn(LightProbeVolume(100, PROBES))
        elif name != "plain":
            app.world.spawn(HeightFog(shafts=name != "height fog"))
        print(f"{name}, detail {detail}: drawing {milliseconds(app, 5, time.process_time):.0f} ms")


def in_turns(what, apps, moves=(lambda: None,) * 2):
    """Without and with, a few frames at a time, so that both meet the same machine."""
    rounds = [
        [milliseconds(app, 8, time.thread_time, move) for app, move in zip(apps, moves, strict=True)] for _ in range(20)
    ]
    print(f"{what}: engine {{:.2f}} ms without, and {{:.2f}} ms with".format(*np.median(rounds, axis=0)))


def engine():
    apps, cameras, rocks = zip(field(protocol.SIZE), field(protocol.SIZE), strict=True)
    rocks[1].add(Lod())
    in_turns("Lod, a still camera", apps)
    for what, moved in (("a flying camera", cameras), ("all rocks moving", rocks)):
        in_turns(f"Lod, {what}", apps, [partial(each.transform.translate, (0, 0, -0.05)) for each in moved])
    apps = [
        App(headless=True, size=protocol.SIZE, plugins=horde.PLUGINS, assets=horde.ASSETS, seed=0) for _ in range(2)
    ]
    for app in apps:
        horde.build(app, 30)
        app.world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50))  # Shafts need a sun.
    apps[1].world.spawn(LightProbeVolume(60, PROBES), HeightFog(shafts=True))
    in_turns("Probes, fog and shafts in horde", apps)


if __name__ == "__main__":
    if os.environ.get("GALLIUM_NOOP"):
        engine()
    else:
        drawing()
        quiet = {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0", "ANCON_RENDERER": "gl"}
        subprocess.run([sys.executable, __file__], env=os.environ | quiet, check=True)
