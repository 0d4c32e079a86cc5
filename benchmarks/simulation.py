"""With no renderer: small worlds beside bare pybullet and MuJoCo, and `spin` beside PyBevy. Needs those two, and uv.

simulation.py [worlds] [spin]
"""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import rapier3d as rapier

from ancon import UP, App, Phase
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody
from ancon_robots import Worlds
from engines import HERE, python_of
from scenes.grid import slot
from scenes.spin import Spinner

WORLDS, CUBES = 100, 10_000
WARM, STEPS, ROUNDS = 30, 300, 5
# A world is a floor, a ball that is pushed about, and three crates in its way. Each weighs 1 kg, and none sleeps.
FLOOR = (20, 1, 20)
BALL, CRATES = (0, 0.5, 0), [(1.5, 0.5, 0), (-1, 0.5, 1.2), (-1, 0.5, -1.2)]
APART = 30  # Metres between floors that share a solver.


def arena(world, root=None):
    """Returns the entities that move, the ball first."""
    world.spawn(RigidBody.static(Collider.cube(*FLOOR)), position=(0, -0.5, 0), parent=root)
    shapes = [(Collider.sphere(), BALL), *((Collider.cube(), place) for place in CRATES)]
    return [world.spawn(RigidBody.dynamic(shape, can_sleep=False), position=at, parent=root) for shape, at in shapes]


def ancon_apart(stack):
    """An app for each world. Like the others, it returns a function from forces to each body's pose and velocities."""
    worlds = []
    for _ in range(WORLDS):
        app = stack.enter_context(App(headless=True, plugins=["physics"]))
        movers = arena(app.world)
        worlds.append((app, movers[0][RigidBody], app[Physics].bodies(movers)))

    def step(forces):
        states = []
        for (app, ball, bodies), force in zip(worlds, forces, strict=True):
            ball.apply_force(force)
            app.step(render=False)
            states.append((bodies.positions, bodies.rotations, bodies.velocities, bodies.angular_velocities))
        return states

    return step


def ancon_together(stack, iterations):
    settings = PhysicsSettings(iterations=iterations, ccd=iterations is None)
    app = stack.enter_context(App(headless=True, plugins=["physics"], settings=[settings]))
    movers = []
    Worlds(app, WORLDS, lambda root: movers.extend(arena(app.world, root)), size=FLOOR[0])
    balls, bodies = app[Physics].bodies(movers[::4]), app[Physics].bodies(movers)

    def step(forces):
        balls.apply_forces(forces)
        app.step(render=False)
        return bodies.positions, bodies.rotations, bodies.velocities, bodies.angular_velocities

    return step


def bullet(stack, clients):
    """Tuned: plain rigid bodies in place of multibodies, 10 iterations in place of 50, and no wrapper round a call."""
    import pybullet as pb  # It prints as it loads.

    worlds = []
    for _ in range(clients):
        client = pb.connect(pb.DIRECT)
        stack.callback(pb.disconnect, client)
        pb.setGravity(0, -9.81, 0, client)
        tuning = {"numSolverIterations": 10, "warmStartingFactor": 0.85, "deterministicOverlappingPairs": 0}
        pb.setPhysicsEngineParameter(fixedTimeStep=1 / 60, **tuning, physicsClientId=client)
        floor = pb.createCollisionShape(pb.GEOM_BOX, halfExtents=np.divide(FLOOR, 2), physicsClientId=client)
        ball = pb.createCollisionShape(pb.GEOM_SPHERE, radius=0.5, physicsClientId=client)
        crate = pb.createCollisionShape(pb.GEOM_BOX, halfExtents=(0.5, 0.5, 0.5), physicsClientId=client)
        movers = []
        for number in range(WORLDS // clients):
            for mass, shape, (x, y, z) in [(0, floor, (0, -0.5, 0)), (1, ball, BALL), *((1, crate, c) for c in CRATES)]:
                place = x + number * APART, y, z
                body = pb.createMultiBody(mass, shape, -1, place, useMaximalCoordinates=True, physicsClientId=client)
                grip = 0.5**0.5  # Bullet multiplies the two sides' friction, and this gives Ancon's 0.5.
                pb.changeDynamics(
                    body, -1, lateralFriction=grip, linearDamping=0, angularDamping=0, physicsClientId=client
                )
                movers += [body] * mass
        worlds.append((client, movers, movers[::4]))
    push, advance = pb.applyExternalForce, pb.stepSimulation
    pose, velocities = pb.getBasePositionAndOrientation, pb.getBaseVelocity
    centres = {(client, ball): pose(ball, client)[0] for client, _, balls in worlds for ball in balls}

    def step(forces):
        states, forces = [], iter(forces)
        for client, movers, balls in worlds:
            for ball in balls:
                push(ball, -1, next(forces), centres[client, ball], pb.WORLD_FRAME, client)
            advance(client)
            state = [(pose(body, client), velocities(body, client)) for body in movers]
            for ball, ((centre, _), _) in zip(balls, state[::4], strict=True):
                centres[client, ball] = centre
            states.append(state)
        return states

    return step


def rapier_arena(world, x=0):
    """`arena`, on Rapier's own bindings."""
    world.add_body(rapier.RigidBody.fixed(translation=(x, -0.5, 0)), [rapier.Collider.cuboid(*np.divide(FLOOR, 2))])
    shapes = [(rapier.Collider.ball(0.5), BALL), *((rapier.Collider.cuboid(0.5, 0.5, 0.5), c) for c in CRATES)]
    handles = [
        world.add_body(rapier.RigidBody.dynamic(translation=np.add(place, (x, 0, 0)), can_sleep=False), [shape.mass(1)])
        for shape, place in shapes
    ]
    return [world.rigid_bodies[handle] for handle in handles]


def rapier_together():
    """The limit of `ancon_together` with one substep: the pushes, the step, and the bodies as undecoded bytes."""
    world = rapier.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)
    world.integration_parameters.num_solver_iterations, world.integration_parameters.max_ccd_substeps = 1, 0
    balls = [rapier_arena(world, number * APART)[0] for number in range(WORLDS)]

    def step(forces):
        for ball, force in zip(balls, forces, strict=True):
            ball.reset_forces(False)
            ball.add_force(force)
        world.step()
        return world.rigid_bodies.to_bytes()

    return step


def rapier_apart():
    """The limit of `ancon_apart`: its solver and those bindings, with no engine."""
    worlds = [(world := rapier.PhysicsWorld(gravity=(0, -9.81, 0)), rapier_arena(world)) for _ in range(WORLDS)]

    def step(forces):
        states = []
        for (world, bodies), force in zip(worlds, forces, strict=True):
            bodies[0].add_force(force)
            world.step()
            bodies[0].reset_forces(False)
            states.append([(body.position, body.linvel, body.angvel) for body in bodies])
        return states

    return step


def mujoco():
    """One model with an `MjData` for each world. Its Z is up."""
    import mujoco as mj

    shapes = [('type="sphere" size=".5"', BALL), *(('type="box" size=".5 .5 .5"', place) for place in CRATES)]
    bodies = "".join(
        f'<body pos="{x} {-z} {y}"><freejoint/><geom {shape} mass="1"/></body>' for shape, (x, y, z) in shapes
    )
    model = mj.MjModel.from_xml_string(
        f'<mujoco><option timestep="{1 / 60}"/><default><geom friction=".5" solref=".04 1"/></default>'
        f'<worldbody><geom type="plane" size="10 10 1"/>{bodies}</worldbody></mujoco>'
    )
    datas = [mj.MjData(model) for _ in range(WORLDS)]
    views = [(data, data.qfrc_applied[:2], data.qpos, data.qvel) for data in datas]

    def step(forces):
        states = []
        for (data, applied, positions, velocities), (x, _, z) in zip(views, forces, strict=True):
            applied[:] = x, -z
            mj.mj_step(model, data)
            states.append((positions.copy(), velocities.copy()))
        return states

    return step


def forces():
    """For each step and world: a push that goes round, so that the ball stays on its floor and meets the crates."""
    angles = np.arange(WARM + STEPS)[:, None] / 20 + np.random.default_rng(1).uniform(0, 2 * np.pi, WORLDS)
    pushes = np.stack((np.cos(angles), 0 * angles, np.sin(angles)), axis=-1) * 6
    return [list(map(tuple, step)) for step in pushes.tolist()]


def worlds():
    """The engines take turns at each step, so that a change in the machine's speed touches all alike."""
    with ExitStack() as stack:
        engines = {
            "pybullet, a client each": bullet(stack, WORLDS),
            "pybullet, side by side in one": bullet(stack, 1),
            "Ancon, an app each": ancon_apart(stack),
            "Ancon, side by side in one": ancon_together(stack, None),
            "Ancon, side by side, with one substep and no sweeps, as the others": ancon_together(stack, 1),
            "Rapier with no engine, a world each": rapier_apart(),
            "Rapier with no engine, side by side, with one substep and no sweeps": rapier_together(),
            "MuJoCo": mujoco(),
        }
        times = [[seconds(step, pushes, clock=time.process_time) for step in engines.values()] for pushes in forces()]
    rates = WORLDS / np.median(times[WARM:], axis=0)
    print(f"{WORLDS} worlds of five bodies, in steps per second of CPU time, and against pybullet's better figure")
    for name, rate in zip(engines, rates, strict=True):
        print(f"  {name}: {rate:,.0f} ({rate / rates[:2].max():.2f}x)")


def seconds(action, *arguments, clock):
    start = clock()
    action(*arguments)
    return clock() - start


def ancon_spin(way):
    with App(headless=True, plugins=[]) as app:
        places = [slot(number, CUBES) for number in range(CUBES)]
        if way == "query":
            app.world.spawn_many(CUBES, Spinner(), positions=places)
        else:
            batch = app.world.transforms(app.world.spawn_many(CUBES, positions=places))
            app.add_system(lambda dt: batch.rotate(UP, 90 * dt), Phase.UPDATE, name="spin.turn")
        # With nobody to read them, Ancon would skip the world matrices that Bevy works out in every frame.
        first = app.world.table.rows()[:1]  # Reading one works out all that are stale.
        app.add_system(lambda _: app.world.table.world_matrices(first), Phase.LATE_UPDATE, name="spin.matrices")
        return statistics.median([seconds(app.step, clock=time.perf_counter) for _ in range(70)][10:]) * 1000


def pybevy_spin(way):
    words = [python_of("pybevy"), HERE / "peers" / "pybevy_headless.py", way, str(CUBES)]
    output = subprocess.check_output(words, env={**os.environ, "PYTHONPATH": str(HERE)}, text=True, timeout=600)
    return json.loads(output.splitlines()[-1])["ms"]


def spin():
    """Wall time, since Bevy uses threads. The engines take turns, and each one's best round counts."""
    print(f"spin {CUBES:,}, in ms a frame")
    for name, way in (("a script each, against its Query", "query"), ("in bulk, against its View", "view")):
        ours, theirs = np.min([(ancon_spin(way), pybevy_spin(way)) for _ in range(ROUNDS)], axis=0)
        print(f"  {name}: Ancon {ours:.2f}, PyBevy {theirs:.2f} (Ancon takes {ours / theirs:.2f}x)")


if __name__ == "__main__":
    parts = {"worlds": worlds, "spin": spin}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
