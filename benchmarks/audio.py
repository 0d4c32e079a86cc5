"""What playing sources add to a frame: CPU time, and the Python calls that it makes, as their number grows.

It uses OpenAL's null driver, which mixes in real time on its own thread as a sound card would, and is silent.
Only the game's thread is timed.
"""

import os
import statistics
import sys
import time

import numpy as np

from ancon import App
from ancon_audio import AudioClip, AudioListener, AudioSource

os.environ["ALSOFT_DRIVERS"] = "null"
CLIP = AudioClip(0.1 * np.sin(2 * np.pi * 220 * np.arange(48000) / 48000), 48000)
FRAMES = 600


def calls_in(frame):
    events = []
    sys.setprofile(lambda _, event, __: events.append(event))
    frame()
    sys.setprofile(None)
    return events.count("call") + events.count("c_call")


def measure(count, walking):
    with App(plugins=["audio"]) as app:
        ears = app.world.spawn(AudioListener()).transform
        source = AudioSource(CLIP, spatial=True, loop=True, play_on_start=True)
        app.world.spawn_many(count, source, positions=np.random.default_rng(1).uniform(-30, 30, (count, 3)))

        def frame():
            if walking:
                ears.translate((0.02, 0, 0))
            app.step()

        times = []
        for _ in range(FRAMES):
            start = time.thread_time()
            frame()
            times.append(time.thread_time() - start)
        calls = statistics.median_low(calls_in(frame) for _ in range(9))
        return app.stats["audio.voices"], statistics.median(times) * 1000, calls


print("| Still sources | Listener | Voices | CPU ms a frame | Calls a frame |\n|---|---|---|---|---|")
for walking in (False, True):
    for count in (100, 1_000, 10_000) if walking else (0, 100, 1_000, 10_000):
        voices, milliseconds, calls = measure(count, walking)
        print(f"| {count:,} | {'walking' if walking else 'still'} | {voices} | {milliseconds:.2f} | {calls:,} |")
