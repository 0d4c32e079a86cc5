"""What the profiler adds to `spin`, and what its panel costs among 100,000 entities. Set GALLIUM_NOOP=1."""

import statistics
import tempfile
import time
from pathlib import Path

import protocol
from ancon import App
from ancon_profiler import Profiler
from scenes import spin


def frame_ms(app):
    start = time.perf_counter()
    app.step()
    return (time.perf_counter() - start) * 1000


app = App(headless=True, size=protocol.SIZE, plugins=["render", "profiler"])
with app, tempfile.TemporaryDirectory() as folder:
    spin.build(app, 10_000)
    profiler, times = app[Profiler], {"off": [], "on": [], "writing a trace": []}
    for _ in range(40):  # In turn, so that the machine's moods fall on all alike.
        for name, found in times.items():
            profiler.enabled = name == "on"
            if name == "writing a trace":
                profiler.start_trace(Path(folder, "trace.json"))
            found += [frame_ms(app) for _ in range(8)]
            if profiler.tracing:
                profiler.stop_trace()
    for name, found in times.items():
        ms, without = statistics.median(found), statistics.median(times["off"])
        print(f"spin, {name}: {ms:.2f} ms, {ms / without - 1:+.1%}")

for plugins in ([], ["profiler"]):
    with App(headless=True, plugins=plugins) as app:
        print(f"An empty frame with {plugins}: {statistics.median(frame_ms(app) for _ in range(5000)) * 1000:.1f} µs")

for count in (100, 100_000):
    with App(headless=True, plugins=["ui", "interact", "profiler"]) as app:
        app.world.spawn_many(count)
        app[Profiler].panel_open = True
        print(f"The panel among {count:,} entities: {statistics.median(frame_ms(app) for _ in range(100)):.2f} ms")
