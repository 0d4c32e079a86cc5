"""Prints what an entity with a renderer adds to the process, the renderer's own copies included."""

import gc
from pathlib import Path

from ancon import App
from scenes import static

COUNT = 100_000


def resident_bytes(count):
    with App(headless=True, size=(32, 32), plugins=static.PLUGINS) as app:
        static.build(app, count)
        app.step()
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


few = resident_bytes(1)
print(f"{(resident_bytes(COUNT) - few) / COUNT:.0f} bytes an entity, over {COUNT:,}")
