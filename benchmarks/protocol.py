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


def level_pieces(count):
    """The file, x, z and yaw of each piece of a level made from 100 meshes."""
    files, chance = sorted(DUNGEON.glob("*.glb"))[:100], random.Random(1)
    places = (slot(number, count) for number in range(count))
    return [(files[n % len(files)], x * 3, z * 3, chance.randrange(4) * 90) for n, (x, z) in enumerate(places)]


def level_camera(frame):
    """Where the camera is: it circles the level at 10 metres a second, looking at the middle."""
    turn = frame / 60 * 10 / 90
    return 90 * math.sin(turn), 35, 90 * math.cos(turn)


def measure(frame, warm=10, frames=60):
    """Report the median time of `frame()` and the drawing that it started."""
    finish, times = ctypes.CDLL("libGL.so.1").glFinish, []
    for _ in range(warm + frames):
        start = time.perf_counter()
        frame()
        finish()
        times.append(time.perf_counter() - start)
    report(statistics.median(times[warm:]) * 1000)


def report(milliseconds):
    print(json.dumps({"ms": milliseconds}), flush=True)
