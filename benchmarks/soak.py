"""A long, seeded game with every plugin: does anything grow, and does any frame stall?

    GALLIUM_NOOP=1 GALLIUM_THREAD=0 python benchmarks/soak.py [--frames N]   # Frame times, and all counts but one.
    LP_NO_RAST=1 python benchmarks/soak.py [--solver xpbd]                   # Resident memory too.

Mesa's no-op driver never frees a buffer that was drawn from, so under it resident memory is shown and not judged.
LP_NO_RAST=1 runs the real llvmpipe without its pixels, and so adds the cost of vertices to each frame.

It exits with 1 if a count grew. Times are reported and not judged, since they depend on what else the machine does.
"""

import argparse
import ctypes
import gc
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from ancon import App, FrameSource, Phase
from ancon_audio import Audio
from ancon_physics import PhysicsSettings
from ancon_save import SaveSettings
from ancon_scene import Display
from protocol import SIZE
from soak_game import PLUGINS, ROUND, Director, write_assets

STEP = 1 / 60
SAMPLES = 20
# By how much a count's peak in the last third of the run may pass its peak before that, as a share and as a number.
SLACK = {
    "resident MB": (0.03, 4),
    "Python blocks": (0.01, 2000),
    "GL objects": (0, 8),
    "GPU MB": (0.05, 0.25),
    "OpenAL objects": (0, 12),
    "entities": (0.01, 10),
    "client's entities": (0, 2),
}


class Names:
    """Counts a library's live objects by asking it about each name, so that the engine's own books play no part."""

    def __init__(self, library, *questions):
        self._highest = dict.fromkeys(questions, 0)
        self._library = ctypes.CDLL(library)

    def count(self):
        total = 0
        for question in self._highest:
            exists, name = getattr(self._library, question), 0
            exists.restype = ctypes.c_bool
            while (name := name + 1) < self._highest[question] + 4096:
                if exists(name):
                    total, self._highest[question] = total + 1, max(self._highest[question], name)
        return total


class Watch(FrameSource):
    """Stands between the frames of `run()`, so that a frame's time includes the collection that follows it."""

    def __init__(self, app, director, frames, sample_every):
        self.app, self.director, self.sample_every = app, director, sample_every
        self.ms = np.full((frames, 2), np.nan)  # Wall and CPU. Filled now, so that it adds no memory later.
        self.asked = np.full(frames, "", "U8")
        self.samples, self.full_collections = {}, []
        self._frame, self._began = -1, (0.0, 0.0)
        kinds = ("Buffer", "Texture", "Framebuffer", "VertexArray", "Program", "Shader", "Query", "Sampler")
        self._gl = Names("libGL.so.1", *(f"glIs{kind}" for kind in kinds))
        self._al = Names("libopenal.so.1", "alIsSource", "alIsBuffer")

    def wait(self):
        wall, cpu = time.perf_counter(), time.thread_time()
        if self._frame >= 0:
            self.ms[self._frame] = (wall - self._began[0]) * 1000, (cpu - self._began[1]) * 1000
            self.asked[self._frame] = self.director.asked
        self._frame += 1
        self.app[Audio].mix(STEP)  # What OpenAL's own thread does in a real game, so it is left out of the time.
        self.director.client.step(STEP)  # Another machine's work.
        if self._frame and self._frame % self.sample_every == 0:
            self.samples[self._frame] = self.census()
        self._began = time.perf_counter(), time.thread_time()
        return STEP

    def collected(self, phase, facts):
        if phase == "stop" and facts["generation"] == 2:
            self.full_collections.append(self._frame)

    def census(self):
        with self.app[Display].context():
            gl = self._gl.count()
        with self.app[Audio]._mixer._voices.device._current():
            al = self._al.count()
        return {
            "resident MB": psutil.Process().memory_info().rss / 1e6,
            "Python blocks": sys.getallocatedblocks(),
            "GL objects": gl,
            "GPU MB": self.app.stats["render.gpu_bytes"] / 1e6,
            "OpenAL objects": al,
            "entities": self.app.world.entity_count,
            "client's entities": self.director.client.world.entity_count,
        }


def soak(frames, *, entities=10_000, solver="rapier", seed=1, cycle=2400, size=SIZE):
    """Play `frames` frames, with a save, a load, a snapshot and a rollback in each `cycle` of them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_assets(folder)
        settings = [PhysicsSettings(solver=solver, interpolate=True), SaveSettings(folder=folder / "saves")]
        with (
            App("Soak", headless=True, size=size, plugins=PLUGINS, settings=settings, assets=folder, seed=seed) as app,
            App("Soak", headless=True, plugins=["net"]) as client,
        ):
            director = Director(app, entities, cycle, seed, client)
            app.add_system(director.play, Phase.UPDATE, name="soak", before="behaviours.update")
            # At one point of the cycle, so that like is compared with like.
            watch = app.frame_source = Watch(app, director, frames, max(frames // SAMPLES // cycle, 1) * cycle)
            gc.callbacks.append(watch.collected)
            try:
                app.run(frames)
                watch.wait()
            finally:
                gc.callbacks.remove(watch.collected)
    return watch


def growth(samples):
    """The counts that were higher in the last third of the run than ever before it, with both peaks."""
    rows, third = list(samples.values()), len(samples) // 3
    peaks = {
        name: (max(row[name] for row in rows[: len(rows) - third]), max(row[name] for row in rows[-third:]))
        for name in SLACK
    }
    return {name: (a, b) for name, (a, b) in peaks.items() if b > a * (1 + SLACK[name][0]) + SLACK[name][1]}


def report(watch):
    print(f"{'frame':>8}", *(f"{name:>15}" for name in SLACK))
    for frame, counts in watch.samples.items():
        print(f"{frame:8}", *(f"{value:15,.{isinstance(value, float):d}f}" for value in counts.values()))
    plain = np.flatnonzero(watch.asked == "")
    first, plain = plain[plain < ROUND], plain[plain >= ROUND]
    print(f"\n{len(plain):,} ordinary frames, in ms:")
    for clock, ms in zip(("wall", "thread CPU"), watch.ms[plain].T, strict=True):
        median, worst = np.median(ms), np.argsort(ms)[::-1][:5]
        print(
            f"  {clock:10}  median {median:.2f}, 99.9% {np.percentile(ms, 99.9):.2f}, worst {ms.max():.2f}"
            f" ({ms.max() / median:.1f}x); {(ms > 3 * median).sum()} over 3x; the worst are {plain[worst].tolist()}"
        )
    print(f"  Full collections came after frames {watch.full_collections}.")
    print("Left out of those, as wall / thread CPU:")
    apart = {f"The first {ROUND} frames, which compile shaders": first}
    for what in ("save", "load", "snapshot", "rollback"):
        apart[f"Frames that ask for a whole-world {what}"] = np.flatnonzero(watch.asked == what)
    for what, frames in apart.items():
        if len(frames):
            median, worst = np.median(watch.ms[frames], axis=0), watch.ms[frames].max(axis=0)
            print(f"  {what}: median {median[0]:.1f} / {median[1]:.1f}, worst {worst[0]:.0f} / {worst[1]:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--entities", type=int, default=10_000)
    parser.add_argument("--solver", choices=("rapier", "xpbd", "bullet"), default="rapier")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cycle", type=int, default=2400, help="frames from one whole-world save to the next")
    options = parser.parse_args()
    if options.cycle < ROUND or options.cycle % ROUND or options.frames <= ROUND:
        parser.error(f"--cycle must be a multiple of {ROUND}, and --frames above that")
    watch = soak(**vars(options))
    report(watch)
    if len(watch.samples) < 3:
        print("The run was too short to judge growth: that takes three cycles.")
        return 0
    grown = growth(watch.samples)
    if os.environ.get("GALLIUM_NOOP") == "1":
        grown.pop("resident MB", None)
        print("Resident memory is not judged, since the no-op driver leaks. Run with LP_NO_RAST=1 for that.")
    print("\n".join(f"GREW: {name}, from {a:,.1f} to {b:,.1f}" for name, (a, b) in grown.items()) or "Nothing grew.")
    return int(bool(grown))


if __name__ == "__main__":
    sys.exit(main())
