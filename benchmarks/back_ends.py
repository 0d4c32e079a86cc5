"""The engine's own time for a frame on each back end: back_ends.py [SCENE COUNT].

It is the CPU time of the game's thread. OpenGL draws nothing, as in the other benchmarks. lavapipe has no such mode,
but draws on threads of its own, so wgpu's figure holds only its recording of the commands.
"""

import os
import statistics
import subprocess
import sys
import time

import protocol

SCENES = (("level", 2_000), ("horde", 30))
ROUNDS, FRAMES = 3, 60


def measure(scene, count):
    from one import make_app

    with make_app(scene, int(count)) as app:
        times = []
        for _ in range(protocol.warm_frames(scene) + FRAMES):
            start = time.thread_time()
            app.step(1 / 60)
            times.append((time.thread_time() - start) * 1000)
    print(statistics.median(times[-FRAMES:]))


def in_a_process(back_end, scene, count):
    env = {**os.environ, "ANCON_RENDERER": back_end, "GALLIUM_THREAD": "0", "GALLIUM_NOOP": str(int(back_end == "gl"))}
    env |= {"LP_NO_RAST": "1"}  # llvmpipe then stops short of the pixels, and leaves the game's core alone.
    return float(subprocess.check_output([sys.executable, __file__, scene, str(count)], env=env))


if __name__ == "__main__" and sys.argv[1:]:
    measure(*sys.argv[1:])
elif __name__ == "__main__":
    for scene, count in SCENES:
        rounds = [[in_a_process(back_end, scene, count) for back_end in ("gl", "wgpu")] for _ in range(ROUNDS)]
        gl, wgpu = map(min, zip(*rounds, strict=True))
        print(f"{scene} {count}: OpenGL {gl:.2f} ms, wgpu {wgpu:.2f} ms ({wgpu / gl:.2f}x)")
