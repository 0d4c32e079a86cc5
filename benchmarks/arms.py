"""KUKA arms that follow moving targets, with no renderer, beside pybullet and MuJoCo. Needs both.

Each engine takes one step of 1/60 s with one substep, is given every target, and gives every position and velocity.
"""

import logging
import re
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ancon import App
from ancon_physics import PhysicsSettings
from ancon_robots import Robot, RobotBatch, Worlds

WARM, STEPS, TURN, APART = 30, 200, 10, 4


def ancon(stack, path, count, iterations):
    settings = PhysicsSettings(iterations=iterations, ccd=iterations is None)  # The others sweep nothing either.
    app = stack.enter_context(App(headless=True, plugins=["robots"], settings=[settings]))
    worlds = Worlds(
        app, count, lambda root: app.world.spawn("Arm", Robot(path, fixed=True, visuals=False), parent=root)
    )
    arms = RobotBatch(entity[Robot] for entity in worlds.find("Arm"))

    def step(targets):
        arms.targets = np.degrees(targets)
        app.step(render=False)
        return np.radians(arms.positions), arms.velocities

    return step


def bullet(stack, path, count, clients):
    """Tuned: 10 iterations in place of 50, and a gain that follows as closely as Ancon's."""
    import pybullet as pb  # It prints as it loads.

    worlds, joints, forces, gains = [], list(range(7)), [300] * 7, [0.34] * 7
    for _ in range(clients):
        client = pb.connect(pb.DIRECT)
        stack.callback(pb.disconnect, client)
        pb.setGravity(0, 0, -9.81, client)
        pb.setPhysicsEngineParameter(fixedTimeStep=1 / 60, numSolverIterations=10, physicsClientId=client)
        options = {"useFixedBase": True, "flags": pb.URDF_IGNORE_VISUAL_SHAPES, "physicsClientId": client}
        worlds.append((client, [pb.loadURDF(str(path), (APART * x, 0, 0), **options) for x in range(count // clients)]))
    drive, read, mode = pb.setJointMotorControlArray, pb.getJointStates, pb.POSITION_CONTROL

    def step(targets):
        states, rows = [], iter(targets.tolist())
        for client, arms in worlds:
            for arm in arms:
                drive(arm, joints, mode, next(rows), forces=forces, positionGains=gains, physicsClientId=client)
            pb.stepSimulation(client)
            states += [state[:2] for arm in arms for state in read(arm, joints, client)]
        return np.moveaxis(np.reshape(states, (count, 7, 2)), 2, 0)

    return step


def mujoco(path, count):
    """One model with an `MjData` for each arm, and position actuators."""
    import mujoco as mj

    text = re.sub(r"<visual>.*?</visual>", "", path.read_text(), flags=re.DOTALL)
    spec = mj.MjSpec.from_string(text)
    spec.meshdir, spec.strippath = str(path.parent), False
    spec.option.timestep, spec.option.integrator = 1 / 60, mj.mjtIntegrator.mjINT_IMPLICITFAST
    for geom in spec.geoms:
        geom.conaffinity = 0  # As in the others, links pass through each other.
    for joint in spec.joints:
        actuator = spec.add_actuator(target=joint.name, trntype=mj.mjtTrn.mjTRN_JOINT)
        actuator.set_to_position(kp=2500, kv=100)
    model = spec.compile()
    datas = [mj.MjData(model) for _ in range(count)]
    views = [(data, data.ctrl) for data in datas]
    positions, velocities = [data.qpos for data in datas], [data.qvel for data in datas]

    def step(targets):
        for (data, controls), row in zip(views, targets, strict=True):
            controls[:] = row
            mj.mj_step(model, data)
        return np.array(positions), np.array(velocities)

    return step


def compare(path, count):
    """The engines take turns of a few steps, so that a change in the machine's speed touches all alike."""
    with ExitStack() as stack:
        engines = {
            "Ancon": ancon(stack, path, count, 1),
            "Ancon, with its default four substeps and sweeps": ancon(stack, path, count, None),
            "pybullet, in one client": bullet(stack, path, count, 1),
            "pybullet, a client each": bullet(stack, path, count, count),
            "MuJoCo": mujoco(path, count),
        }
        phases, rows = np.random.default_rng(1).uniform(0, 2 * np.pi, (count, 7)), []
        for start in range(0, WARM + STEPS, TURN):
            turn = [np.sin(phases + number / 30) * min(number / WARM, 1) for number in range(start, start + TURN)]
            rows += zip(*([timed(step, targets) for targets in turn] for step in engines.values()), strict=True)
    print(f"{count} arms, in steps per second of CPU time, with the degrees by which they trail their targets")
    for name, (seconds, lag) in zip(engines, np.median(rows[WARM:], axis=0), strict=True):
        print(f"  {name}: {count / seconds:,.0f} ({seconds / count * 1e6:.0f} µs), {lag:.1f}")


def timed(step, targets):
    start = time.process_time()
    positions, _ = step(targets)
    return time.process_time() - start, np.degrees(np.abs(positions - targets).mean())


if __name__ == "__main__":
    import pybullet_data

    logging.disable(logging.WARNING)
    for arms in (64, 1):
        compare(Path(pybullet_data.getDataPath(), "kuka_iiwa", "model.urdf"), arms)
