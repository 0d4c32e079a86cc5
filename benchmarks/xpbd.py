"""The solver's step on `pile`, for each solver: xpbd.py [COUNT ...]. Figures are medians and means of CPU time."""

import statistics
import sys
import time
from importlib.util import find_spec

from ancon import App
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody
from ancon_xpbd import XpbdSettings
from scenes import pile


def engine(solver, places, **options):
    """The solver's step as the engine calls it, which includes reading the poses out."""
    app = App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver), XpbdSettings(**options)])
    app.world.spawn(RigidBody.static(Collider.cube(400, 1, 400)), position=(0, -0.5, 0))
    app.world.spawn_many(len(places), RigidBody.dynamic(Collider.cube(), can_sleep=False), positions=places)
    return lambda: app[Physics].solver.step(1 / 60), app.close


def bare_bullet(places):
    """`stepSimulation` alone, tuned: maximal coordinates, 10 iterations and warm starting."""
    import pybullet

    own = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    pybullet.setGravity(0, -9.81, 0, **own)
    pybullet.setPhysicsEngineParameter(fixedTimeStep=1 / 60, numSolverIterations=10, warmStartingFactor=0.85, **own)
    for mass, half, spots in ((0, (200, 0.5, 200), [(0, -0.5, 0)]), (1, (0.5, 0.5, 0.5), places)):
        shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half, **own)
        for spot in spots:
            pybullet.createMultiBody(mass, shape, basePosition=spot, useMaximalCoordinates=True, **own)
    return lambda: pybullet.stepSimulation(**own), lambda: pybullet.disconnect(**own)


def side_by_side(count):
    """Heaps of 1,000, so that each body has as many neighbours at any count."""
    heap = list(pile.places(1000))
    spots = [(30 * (n // 1000 % 5 - 2), 30 * (n // 5000)) for n in range(count)]
    return [(heap[n % 1000][0] + x, heap[n % 1000][1], heap[n % 1000][2] + z) for n, (x, z) in enumerate(spots)]


def measure(title, places):
    runs = {
        "xpbd": engine("xpbd", places),
        "xpbd, float32": engine("xpbd", places, precision="float32"),
        "rapier": engine("rapier", places),
    }
    if find_spec("pybullet"):
        runs |= {"bullet": engine("bullet", places), "bare pybullet": bare_bullet(places)}
    times = {name: [] for name in runs}
    for _ in range(pile.WARM + pile.FRAMES):  # They take turns, so that a change in the machine's speed touches all.
        for name, (step, _) in runs.items():
            start = time.process_time()
            step()
            times[name].append((time.process_time() - start) * 1000)
    print(title)
    for name, (_, close) in runs.items():
        taken = times[name][pile.WARM :]
        print(f"  {name}: median {statistics.median(taken):.2f} ms, mean {statistics.mean(taken):.2f} ms")
        close()


for count in map(int, sys.argv[1:] or (1000, 10_000)):
    measure(f"pile {count:,}", list(pile.places(count)))
    if count > 1000:
        measure(f"{count:,} in piles of 1,000", side_by_side(count))
