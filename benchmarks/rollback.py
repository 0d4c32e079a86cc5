"""What a snapshot and a restore of 100 awake bodies cost, beside a step, for the whole world and for physics alone.

Each is the median CPU time.
"""

import statistics
import time

from ancon import App
from ancon_physics import Collider, Physics, RigidBody
from ancon_save import Saves

BODIES, ROUNDS = 100, 300


def main():
    with App(headless=True, plugins=["physics", "save"]) as app:
        app.world.spawn(RigidBody.static(Collider.cube()), position=(0, -0.5, 0), scale=(100, 1, 100))
        for at in range(BODIES):  # 25 stacks of four.
            place = at % 5 * 1.2, 0.5 + at // 25 * 1.01, at // 5 % 5 * 1.2
            app.world.spawn(RigidBody.dynamic(Collider.cube(), can_sleep=False), position=place)
        app.step(1)
        saves, times = app[Saves], {}

        def timed(name, function, *arguments):
            start = time.process_time()
            result = function(*arguments)
            times.setdefault(name, []).append(time.process_time() - start)
            return result

        for _ in range(ROUNDS):
            snapshot = timed("Saves.snapshot", saves.snapshot)
            timed("step", app.step)
            timed("Saves.restore", saves.restore, snapshot)
            app.step()
            for name, part in (("Physics", app[Physics]), ("solver", app[Physics].solver)):
                timed(f"{name}.restore", part.restore, timed(f"{name}.snapshot", part.snapshot))
            app.step()
    step = statistics.median(times["step"])
    for name, samples in times.items():
        print(f"{name:28}{statistics.median(samples) * 1000:6.2f} ms{statistics.median(samples) / step:6.1f} steps")


if __name__ == "__main__":
    main()
