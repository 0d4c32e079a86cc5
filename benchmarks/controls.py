"""CPU time of the ready parts, vehicles and measured joints, with no renderer: python benchmarks/controls.py"""

import time

import numpy as np

from ancon import BACK, App
from ancon_controls import FollowCamera, Mover, Spline, SplineFollower
from ancon_physics import Collider, Joint, PhysicsSettings, RigidBody, Vehicle, Wheel

FRAMES = 120


def movers(world, count):
    for at in range(count):
        world.spawn(Mover(), position=(3 * at, 0.91, 0))[Mover].direction = (0, 0, -1)


def cameras(world, count):
    for at in range(count):
        world.spawn(FollowCamera(world.spawn(position=(3 * at, 1, 0))))


def followers(world, count):
    path = Spline(np.random.default_rng(0).uniform(-50, 50, (20, 3)), closed=True)
    for at in range(count):
        world.spawn(SplineFollower(path, distance=at))


def cars(world, count):
    for at in range(count):
        body = RigidBody.dynamic(Collider.cube(1.8, 0.6, 4), mass=1000, local_center_of_mass=(0, -0.3, 0))
        car = world.spawn(body, Vehicle(), position=(20 * at, 0.75, 0))
        car[Vehicle].throttle, car[Vehicle].steering = 0.5, 0.3
        for x, z in ((-0.8, -1.3), (0.8, -1.3), (-0.8, 1.3), (0.8, 1.3)):
            world.spawn(Wheel(steer_angle=30 * (z < 0)), parent=car, position=(x, -0.4, z))


def hinges(world, count, *, chain=False, **options):
    last = None
    for at in range(count):
        plank = RigidBody.dynamic(Collider.cube(0.9, 0.1, 1), can_sleep=False)
        hinge = Joint.revolute(last if chain else None, anchor=(-0.5, 0, 0), axis=BACK, **options)
        last = world.spawn(plank, hinge, position=(at, 40, 0 if chain else 2 * at))


def microseconds_each(fill, count, solver="rapier", **options):
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver)]) as app:
        app.world.spawn(RigidBody.static(Collider.cube(2000, 2, 2000)), position=(0, -1, 0))
        fill(app.world, count, **options)
        app.step(0.5)
        start = time.process_time()
        for _ in range(FRAMES):
            app.step()
        return (time.process_time() - start) / FRAMES / count * 1e6


def main():
    for fill, count in ((movers, 30), (cameras, 30), (followers, 500), (cars, 20)):
        print(f"{count} {fill.__name__}: {microseconds_each(fill, count):.1f} µs each")
    for solver in ("rapier", "xpbd", "bullet"):
        for chain in (False, True):
            plain, measured = (
                microseconds_each(hinges, 20, solver, chain=chain, measure_forces=on) for on in (False, True)
            )
            how = "chained" if chain else "apart"
            print(f"20 hinges on {solver}, {how}: {plain:.0f} µs each, {measured:.0f} measured")


if __name__ == "__main__":
    main()
