"""Where a scene's frame goes: breakdown.py SCENE COUNT. Figures are mean CPU time, for each system and script.

A Python profiler sees only the thread that waits for Rapier, and not the worker that steps it. This counts both.
"""

import os
import sys
import time
from collections import defaultdict

import one
import protocol
from ancon import Tracer

LEAST_SHARE = 0.005


class CpuTracer(Tracer):
    def __init__(self):
        self.open = []
        self.totals = defaultdict(lambda: [0.0, 0.0])  # By the path to a scope: in all threads, and in this one.

    def begin(self, name):
        path = (*self.open[-1][0], name) if self.open else (name,)
        self.open.append((path, self.totals[path], time.process_time(), time.thread_time()))

    def end(self):
        _, total, everywhere, here = self.open.pop()
        total[0] += time.process_time() - everywhere
        total[1] += time.thread_time() - here

    def rows(self, parent=()):
        for path, total in self.totals.items():
            if path[:-1] == parent:
                yield path, *total
                yield from self.rows(path)


def main(scene, count):
    os.environ.update({"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"})
    with one.make_app(scene, int(count)) as app:
        for _ in range(protocol.warm_frames(scene)):
            app.step()
        tracer = app.tracer = CpuTracer()
        for _ in range(protocol.FRAMES):
            app.step()
        app.tracer = None
    frame, to_ms = tracer.totals["frame",][0], 1000 / protocol.FRAMES
    print("     ms  share  in other threads, ms")
    for path, total, here in tracer.rows():
        if total >= frame * LEAST_SHARE:
            name = "  " * len(path) + path[-1]
            print(f"{total * to_ms:7.2f} {total / frame:6.0%} {max(total - here, 0) * to_ms:7.2f}{name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
