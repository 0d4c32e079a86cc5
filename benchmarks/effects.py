"""What decals, trails and their like add to a frame: effects.py [gl | wgpu] [NAME...].

A yard has a floor, 200 cubes, a sun with shadows and four lamps, at 640 x 360. Each case adds 200 small things that all
change in every frame; 200 bare entities move in the plain frame too. "horde" has 30 knights, or KNIGHTS.
The time is that of all threads, so on llvmpipe it is the GPU's. GALLIUM_NOOP=1 leaves the engine's, on OpenGL.
"""

import os
import statistics
import sys
import time

import numpy as np

import one
from ancon import App, Phase, euler
from ancon_render import RenderSettings
from ancon_scene import (
    Billboard,
    Camera,
    Decal,
    Display,
    Draw,
    Emitter,
    Light,
    LineRenderer,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    TrailRenderer,
)
from scenes.horde_effects import SHEET, SPOT

COUNT, KNIGHTS = 200, int(os.environ.get("KNIGHTS") or 30)
ROUNDS, FRAMES = (12, 20) if os.environ.get("GALLIUM_NOOP") else (4, 3)
PLACES = np.array([(number % 20 - 9.5, 0.2, number // 20 * 2 - 9) for number in range(COUNT)], np.float32)


def each(make):
    def build(_app, movers, _cubes):
        for mover in movers:
            mover.add(make())

    return build


def particles(**options):
    fall = {"rate": 20, "size": 0.3, "gravity": (0, -9, 0), "texture": SHEET}
    return each(lambda: ParticleSystem(Emitter.cone(60), **fall, **options))


def flashes(app, _movers, cubes):
    def frame(_dt):
        color = (1, 1, 1, app.time.frame % 10 / 10)
        for cube in cubes:
            cube.flash = color

    app.add_system(frame, Phase.UPDATE, name="flash")


def lines(app, movers, _cubes):
    beams, points = [mover.add(LineRenderer()) for mover in movers], np.random.default_rng(1).random((9, 4, 3), "f4")

    def frame(_dt):
        for beam in beams:
            beam.points = points[app.time.frame % 9]

    app.add_system(frame, Phase.UPDATE, name="beams")


def wide_lines(app, _movers, _cubes):
    ends = np.stack((PLACES, PLACES + 1), axis=1)
    app.add_system(lambda _: app[Draw].lines(ends, width=3), Phase.UPDATE, name="lines")


CASES = {  # With the case that each is compared with.
    "plain": (lambda *_: None, "plain"),
    "three_decals": (lambda app, movers, cubes: CASES["decals"][0](app, movers[109:112], cubes), "plain"),
    "decals": (each(lambda: Decal(SPOT, tint="#f00", lifetime=1e3)), "plain"),
    "flashes": (flashes, "plain"),
    "billboards": (each(lambda: Billboard(upright=True)), "plain"),
    "trails": (each(TrailRenderer), "plain"),
    "lines": (lines, "plain"),
    "wide_lines": (wide_lines, "plain"),
    "particles": (particles(), "plain"),
    "flipbook": (particles(flipbook=(4, 4)), "particles"),
    "stretch": (particles(stretch=0.05), "particles"),
    "softness": (particles(softness=0.3), "particles"),
    "lit": (particles(lit=True), "particles"),
    "plane": (particles(plane=0), "particles"),
    "horde": (None, "horde"),
    "horde_effects": (None, "horde"),
}


def yard(backend, build):
    app = App(headless=True, size=(640, 360), plugins=[f"render-{backend}"], settings=[RenderSettings(msaa=0)], seed=1)
    world = app.world
    world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=35))
    for x, z in ((-5, -5), (-5, 5), (5, -5), (5, 5)):
        world.spawn(Light.point(range=8), position=(x, 2, z))
    eye = world.spawn(Camera.perspective(fov=50), position=(0, 12, 15), rotation=euler(pitch=-42)).transform
    world.spawn(MeshRenderer(Mesh.plane()), scale=90)
    cubes = [world.spawn(MeshRenderer(Mesh.cube()), position=at + np.eye(3)[2], scale=0.4) for at in PLACES]
    movers = [world.spawn(position=at) for at in PLACES]
    batch = world.transforms(movers)

    def move(_dt):
        turn = 5 * app.time.elapsed
        batch.positions, eye.position = PLACES + 0.4 * np.array((np.cos(turn), 0, np.sin(turn))), (turn % 0.1, 12, 15)

    app.add_system(move, Phase.UPDATE, name="move")
    build(app, movers, [cube[MeshRenderer] for cube in cubes])
    return app


def main(backend="gl", *names):
    os.environ["ANCON_RENDERER"] = backend
    if os.environ.get("GALLIUM_NOOP"):
        os.environ["GALLIUM_THREAD"] = "0"  # Mesa crashes with both.
    wanted = {*names, *(CASES[name][1] for name in names), "plain"}
    names = [name for name in CASES if not names or name in wanted]
    apps = {name: yard(backend, CASES[name][0]) if CASES[name][0] else one.make_app(name, KNIGHTS) for name in names}
    times = {name: [] for name in names}
    for app in apps.values():
        for frame in range(64):
            app.step(1 / 60, render=frame > 61)
    for name in names * ROUNDS:  # In turn, so that a busy machine slows all alike.
        for _ in range(FRAMES):
            start = time.process_time()
            apps[name].step(1 / 60)
            if not os.environ.get("GALLIUM_NOOP"):
                apps[name][Display].screenshot()  # It waits for the GPU.
            times[name].append(1000 * (time.process_time() - start))
    medians = {name: statistics.median(own) for name, own in times.items()}
    for name, app in apps.items():
        base = CASES[name][1]
        added, whole = medians[name] - medians[base], medians["horde" if base == "horde" else "plain"]
        print(f"{name:14} {medians[name]:7.2f} ms {added:+7.2f} ms on {base:10} {added / whole:+5.0%}")
        app.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
