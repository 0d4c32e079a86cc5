"""What Ancon's scenes and the peers' share: where things stand, and how a frame is timed."""

import ctypes
import json
import math
import os
import random
import statistics
import time
from functools import cache
from pathlib import Path

SIZE = (320, 180)
CHURN = 200  # Objects replaced each frame.
DATA = Path(os.environ.get("ANCON_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data").resolve()
FOX = DATA / "gltf/Fox/glTF-Binary/Fox.glb"
DUNGEON = DATA / "art/kaykit-dungeon"

# peers/stopwatch.gd repeats these for Godot.
FRAMES = int(os.environ.get("BENCHMARK_FRAMES") or 300)  # Three of them lie beyond the 99th percentile.
PICTURE = os.environ.get("BENCHMARK_PICTURE")  # Where to save the last frame.
FEW_FRAMES, SLOW_MS = 20, 30  # A steady scene that is slower than this stops early, with no percentile.
WARM = {
    "barrow": 120,
    "horde": 30,
    "horde_minimap": 30,
    "crowd_fades": 60,
    "pile": 60,
    "particles": 70,
    "sleeping": 180,
}
# These change as they go, so every engine plays every frame.
UNFOLDING = ("barrow", "horde", "horde_minimap", "pile", "level", "terrain")


@cache
def side(count):
    return math.ceil(math.sqrt(count))


def slot(number, count):
    """The x and y of an object in a square grid that faces the camera."""
    across = side(count)
    row, column = divmod(number % count, across)
    middle = (across - 1) / 2
    return (column - middle) * 1.5, (row - middle) * 1.5


def distance(count):
    """From where a camera that sees 60 degrees has the whole grid in view."""
    return side(count) * 1.5 + 2


def nod(frame):
    """The pitch and roll of `flyby`'s camera, in degrees. It goes to and fro, and most of the grid stays in view."""
    seconds = (70 - abs(frame % 140 - 70)) / 60
    return 4 + 8 * seconds, 5 * math.sin(seconds)


def level_pieces(count):
    """The file, x, z and yaw of each piece of a level made from 100 meshes."""
    files, chance = sorted(DUNGEON.glob("*.glb"))[:100], random.Random(1)
    places = (slot(number, count) for number in range(count))
    return [(files[n % len(files)], x * 3, z * 3, chance.randrange(4) * 90) for n, (x, z) in enumerate(places)]


def level_camera(frame):
    """Where the camera is: it circles the level at 10 metres a second, looking at the middle."""
    turn = frame / 60 * 10 / 90
    return 90 * math.sin(turn), 35, 90 * math.cos(turn)


def warm_frames(scene):
    """How many frames at the start are left out."""
    return WARM.get(scene, 10)


class Stopwatch:
    """Times from one frame's end to the next, so that all that a loop does counts, its garbage collector included."""

    def __init__(self, scene):
        self.warm, self.steady = warm_frames(scene), scene not in UNFOLDING
        self.last, self.times = None, []

    def tick(self):
        """Call it between frames. After the last, it reports and returns True."""
        now = time.perf_counter()
        if self.last is not None and self.warm:
            self.warm -= 1
        elif self.last is not None:
            self.times.append((now - self.last) * 1000)
        self.last, times = now, self.times
        if len(times) == FRAMES or (self.steady and len(times) == FEW_FRAMES and statistics.median(times) > SLOW_MS):
            report(statistics.median(times), percentile_99(times))
            return True
        return False


def percentile_99(times):
    """By nearest rank. With under 200 frames it would be one stray frame's, so it is None."""
    return sorted(times)[len(times) - 1 - len(times) // 100] if len(times) >= 200 else None


@cache
def gl_finish():
    return ctypes.CDLL("libGL.so.1").glFinish


def measure(scene, frame):
    """Time `frame()` and the drawing that it started."""
    stopwatch = Stopwatch(scene)
    while not stopwatch.tick():
        frame()
        gl_finish()()


def report(median, percentile=None):
    print(json.dumps({"ms": median, "p99": percentile}), flush=True)
