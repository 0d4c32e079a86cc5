"""Physics with no renderer, beside bare Rapier: physics.py [SOLVER ...]. Figures are medians of CPU time."""

import statistics
import sys
import time

import numpy as np
import rapier3d as rapier

from ancon import DOWN, App
from ancon_physics import CharacterController, Collider, Physics, PhysicsSettings, RigidBody
from scenes import pile, sleeping


def milliseconds(action):
    start = time.process_time()
    action()
    return (time.process_time() - start) * 1000


def medians(actions, warm, repeats):
    """The actions take turns, so that a change in the machine's speed touches all alike."""
    times = [[milliseconds(action) for action in actions] for _ in range(warm + repeats)]
    return [statistics.median(column) for column in zip(*times[warm:], strict=True)]


def make_app(solver, interpolate=False):
    return App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver, interpolate=interpolate)])


def bare_rapier(places, can_sleep):
    world = rapier.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)
    world.add_body(rapier.RigidBody.fixed(translation=(0, -0.5, 0)), [rapier.Collider.cuboid(200, 0.5, 200)])
    for place in places:
        body = rapier.RigidBody.dynamic(translation=place, can_sleep=can_sleep)
        world.add_body(body, [rapier.Collider.cuboid(0.5, 0.5, 0.5)])
    return world


def frames(solver, scene, count):
    bare = bare_rapier(scene.places(count), can_sleep=scene is sleeping)
    with make_app(solver) as plain, make_app(solver, interpolate=True) as smooth:
        building = milliseconds(lambda: scene.build(plain, count))
        scene.build(smooth, count)
        floor, frame, blended = medians([bare.step, plain.step, smooth.step], scene.WARM, scene.FRAMES)
        print(
            f"  {scene.__name__.split('.')[1]} {count:,}: frame {frame:.3f} ms, interpolated {blended:.3f} ms, "
            f"bare Rapier step {floor:.3f} ms ({frame / floor:.2f}x); spawning {building / count * 1000:.0f} µs a body"
        )


def queries(solver):
    with make_app(solver) as app:
        boxes, physics = pile.build(app, 1000), app[Physics]
        batch = physics.bodies(boxes)
        player = app.world.spawn(CharacterController(), position=(20, 0.91, 0))[CharacterController]
        app.step(2)
        origins = np.random.default_rng(1).uniform((-8, 20, -8), (8, 20, 8), (10_000, 3))
        actions = {
            "10,000 rays at once": lambda: physics.raycast_many(origins, DOWN),
            "one ray": lambda: physics.raycast((0, 20, 0), DOWN),
            "a character's move": lambda: player.move((0.05, -0.05, 0)),
            "reading 1,000 velocities": lambda: batch.velocities,
        }
        for name, action in actions.items():
            print(f"  {name}: {medians([action], 2, 15)[0]:.3f} ms")


def pyramid(solver, rows=20):
    places = np.array([(x + (row - rows) / 2, row + 0.5, 0) for row in range(rows) for x in range(rows - row)])
    with make_app(solver) as app:
        app.world.spawn(RigidBody.static(Collider.cube(100, 1, 100)), position=(0, -0.5, 0))
        boxes = app.world.spawn_many(len(places), RigidBody.dynamic(Collider.cube(), can_sleep=False), positions=places)
        app.step(60)
        drift = np.linalg.norm(app[Physics].bodies(boxes).positions - places, axis=1).max()
        print(f"  a pyramid of {rows} rows, kept awake for a minute: drifts {drift:.3f} m")


for name in sys.argv[1:] or ["rapier"]:
    print(name)
    frames(name, pile, 1_000)
    frames(name, sleeping, 10_000)
    queries(name)
    pyramid(name)
