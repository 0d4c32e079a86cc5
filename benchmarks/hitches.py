"""How much frames grow while a knight and a level of 10,000 entities load, and the level unloads.

Run it with GALLIUM_NOOP=1 GALLIUM_THREAD=0. A frame's figure is the CPU time of all threads, which counts what the
loading thread does beside the frame, and leaves out what other programs do.
"""

import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import protocol
from ancon import App, Behaviour, FrameSource, euler
from ancon_models import Animator, Model, ModelInstance
from ancon_physics import Collider, RigidBody
from ancon_save import Saves, Unsaved
from ancon_scene import Camera, Light, Mesh, MeshRenderer, StandardMaterial

KNIGHT = protocol.DATA / "art/kaykit-adventurers/Knight.glb"
COUNT = 10_000


@dataclass
class Crate(Behaviour):
    worth: int = 0


def make_app(*plugins):
    return App(headless=True, size=protocol.SIZE, plugins=["save", "physics", "models", *plugins])


def write_level(path):
    """Each entity is drawn. A tenth have a script, and another tenth a static body."""
    meshes, materials = (Mesh.cube(), Mesh.sphere()), [StandardMaterial(color=(n / 9, 0.5, 0.5)) for n in range(10)]
    with make_app() as app:
        for n in range(COUNT):
            more = {0: [Crate(n)], 1: [RigidBody.static(Collider.cube())]}.get(n % 10, [])
            x, z = protocol.slot(n, COUNT)
            app.world.spawn(MeshRenderer(meshes[n % 2], materials[n % 10]), *more, position=(x, 0, z))
        app[Saves].save(path)


class Frames(FrameSource):
    def __init__(self):
        self.part, self.times, self.last = None, {}, time.process_time()

    def wait(self):
        now = time.process_time()
        self.times.setdefault(self.part, []).append((now - self.last) * 1000)
        self.last = now
        return 1 / 60


@dataclass
class Player(Behaviour):
    level: Path
    frames: Frames

    def start(self):
        saves = self.app[Saves]
        yield from self.timed(None, lambda: 0.3)
        yield from self.timed("before", lambda: 1)
        knight = yield from self.timed("knight", lambda: self.app.assets.load_async(KNIGHT, Model))
        yield from self.timed("its first spawn", lambda: self.spawn(knight))
        tops = yield from self.timed("level", lambda: saves.load_async(self.level, add=True))
        yield from self.timed("with the level", lambda: 1)
        tops = yield from self.timed("level in its place", lambda: saves.load_async(self.level))
        yield from self.timed("unloading", lambda: saves.unload_async(tops))
        self.app.quit()

    def spawn(self, knight):
        self.world.spawn(ModelInstance(knight))[Animator].play("Walking_A")
        return 0.1

    def timed(self, part, begin):
        self.frames.part = part
        result = yield begin()
        yield
        return result


def main():
    if not KNIGHT.is_file():
        sys.exit(f"The public data is not at {protocol.DATA}. Set ANCON_TEST_DATA to its folder.")
    with tempfile.TemporaryDirectory() as folder:
        write_level(level := Path(folder) / "level.json")
        app = make_app("render")
        frames = app.frame_source = Frames()
        world = app.world
        world.spawn(Light.directional(shadows=True), Unsaved(), rotation=euler(pitch=-50))
        world.spawn(MeshRenderer(Mesh.cube()), Unsaved())
        world.spawn(Camera.perspective(), Player(level, frames), Unsaved(), position=(0, 3, 20))
        app.run()
    for part, times in frames.times.items():
        if part:
            median, (*_, second, worst) = statistics.median(times), sorted(times)
            print(
                f"{part:>20}: {len(times):4} frames, median {median:5.1f} ms, the worst two {second:5.1f} {worst:5.1f}"
            )


if __name__ == "__main__":
    main()
