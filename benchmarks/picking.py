"""Times a pick among few and many cubes, still and with some moving."""

import statistics
import time

import numpy as np

from ancon import App, vec3
from ancon_scene import HitTesters, Mesh, MeshRenderer, Ray


def pick_ms(count, moving):
    with App(headless=True, plugins=["interact"], seed=1) as app:
        side = 3 * count ** (1 / 3)  # The same density at any count.
        cubes = app.world.spawn_many(
            count, MeshRenderer(Mesh.cube()), positions=app.random.uniform(0, side, (count, 3))
        )
        times = []
        for target in app.random.uniform(0, side, (300, 3)):
            for cube in cubes[:moving]:
                cube.transform.translate((0.01, 0, 0))
            origin = np.array((side / 2, side / 2, side * 1.5))
            ray, start = Ray(vec3(*origin), vec3(*target - origin)), time.perf_counter()
            app[HitTesters].cast(ray)
            times.append(time.perf_counter() - start)
        return statistics.median(times) * 1000


for moving in (0, 10):
    few, many = pick_ms(1_000, moving), pick_ms(100_000, moving)
    print(f"{moving} moving: {few:.2f} ms among 1,000, and {many:.2f} ms among 100,000: {many / few:.1f}x")
