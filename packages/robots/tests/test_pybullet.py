"""Against pybullet, on the files that come with it."""

from pathlib import Path

import numpy as np
import pytest
from pyglm import glm

from ancon import euler
from ancon_physics import Collider, RigidBody
from ancon_robots import Robot

pb = pytest.importorskip("pybullet")
DATA = Path(pytest.importorskip("pybullet_data").getDataPath())
KUKA = "kuka_iiwa/model.urdf"
Y_UP = np.array(((1, 0, 0), (0, 0, 1), (0, -1, 0)))


@pytest.fixture
def both(app):
    pb.connect(pb.DIRECT)
    pb.setGravity(0, 0, -9.81)

    def load(name):
        robot = app.world.spawn(Robot(DATA / name, fixed=True, visuals=False))[Robot]
        body = pb.loadURDF(str(DATA / name), useFixedBase=True, flags=pb.URDF_USE_INERTIA_FROM_FILE)
        infos = [pb.getJointInfo(body, number) for number in range(pb.getNumJoints(body))]
        joints = {info[1].decode(): info for info in infos if info[2] != pb.JOINT_FIXED}
        assert sorted(joints) == sorted(robot.joint_names)
        return robot, body, infos, [joints[name][0] for name in robot.joint_names]

    yield load
    pb.disconnect()


def pose_both(robot, body, infos, joints, radians):
    robot.positions = [
        one if infos[at][2] == pb.JOINT_PRISMATIC else np.degrees(one) for at, one in zip(joints, radians, strict=True)
    ]
    for joint, value in zip(joints, radians, strict=True):
        pb.resetJointState(body, joint, value)


@pytest.mark.parametrize("name", [KUKA, "r2d2.urdf", "cartpole.urdf", "a1/a1.urdf", "TwoJointRobot_w_fixedJoints.urdf"])
def test_links_lie_within_a_tenth_of_a_millimetre_at_random_angles(both, name):
    robot, body, infos, joints = both(name)
    for radians in np.random.default_rng(0).uniform(-2, 2, (5, len(joints))):
        pose_both(robot, body, infos, joints, radians)
        for info in infos:
            position, rotation = pb.getLinkState(body, info[0], computeForwardKinematics=True)[4:]
            ours = np.array(robot.link(info[12].decode()).transform.world_matrix)
            assert ours[:3, 3] == pytest.approx(Y_UP @ position, abs=1e-5)
            assert ours[:3, :3] == pytest.approx(
                Y_UP @ np.reshape(pb.getMatrixFromQuaternion(rotation), (3, 3)), abs=1e-5
            )


@pytest.mark.parametrize(("name", "start"), [("cartpole.urdf", (0, 2.6)), ("pendulum5.urdf", (-1.2, 0, 0, 0, 0))])
def test_a_passive_pendulum_swings_alike_within_a_hundredth(app, both, name, start):
    robot, body, infos, joints = both(name)
    pose_both(robot, body, infos, joints, start)
    pb.setJointMotorControlArray(body, joints, pb.VELOCITY_CONTROL, forces=[0] * len(joints))
    pb.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
    swinging, ours, theirs = np.argmax(np.abs(start)), [], []
    for _ in range(180):
        app.step()
        for _ in range(4):
            pb.stepSimulation()
        ours.append(np.radians(robot.positions[swinging]))
        theirs.append(pb.getJointState(body, joints[swinging])[0])
    assert np.ptp(theirs) > 0.3
    assert np.abs(np.subtract(ours, theirs)).max() < 0.01 * np.ptp(theirs) / 2


def test_the_kuka_holds_a_target_within_a_twentieth_of_a_degree_with_the_same_torques(app, both):
    robot, body, *_ = both(KUKA)
    for target in np.random.default_rng(1).uniform(-90, 90, (3, 7)):
        robot.targets = target
        app.step(1.5)
        assert robot.positions == pytest.approx(target, abs=0.05)
        holding = pb.calculateInverseDynamics(body, np.radians(target).tolist(), [0] * 7, [0] * 7)
        assert robot.torques == pytest.approx(holding, abs=0.05)


def test_jacobians_and_inverse_dynamics_are_the_same(both):
    robot, body, infos, joints = both(KUKA)
    pb.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
    for positions, velocities, accelerations in np.random.default_rng(2).uniform(-2, 2, (3, 3, 7)).tolist():
        pose_both(robot, body, infos, joints, positions)
        robot.velocities = np.degrees(velocities)
        linear, angular = pb.calculateJacobian(body, 6, (0.1, 0, 0.2), positions, [0] * 7, [0] * 7)
        ours = robot.jacobian("lbr_iiwa_link_7", (0.1, 0, 0.2))
        assert ours == pytest.approx(np.vstack((Y_UP @ linear, Y_UP @ angular)), abs=1e-5)
        damped = np.add(
            pb.calculateInverseDynamics(body, positions, velocities, accelerations), np.multiply(velocities, 0.5)
        )
        assert robot.inverse_dynamics(np.degrees(accelerations)) == pytest.approx(damped, abs=1e-3)


def test_ik_finds_any_pose_that_the_kuka_can_take_wherever_it_stands(both):
    robot, *_ = both(KUKA)
    robot.transform.position, robot.transform.rotation = (3, 1, -2), euler(yaw=40, pitch=10)
    tip, (lower, upper) = robot.link("lbr_iiwa_link_7").transform, robot.limits.T
    for positions in np.random.default_rng(3).uniform(lower, upper, (10, 7)):
        robot.positions = positions
        point, rotation, robot.positions = tip.world_position, tip.world_rotation, 0
        robot.positions = found = robot.solve_ik("lbr_iiwa_link_7", point, rotation)
        assert glm.distance(tip.world_position, point) < 1e-4
        assert abs(glm.dot(glm.quat(tip.world_rotation), glm.quat(rotation))) > 1 - 1e-6
        assert ((lower <= found) & (found <= upper)).all()


def test_the_panda_keeps_its_posture_while_it_picks_up_a_cube_and_carries_it(app):
    app.world.spawn(RigidBody.static(Collider.cube(4, 1, 4)), position=(0, -0.5, 0))
    cube = app.world.spawn(RigidBody.dynamic(Collider.cube(0.05, 0.05, 0.05), mass=0.02), position=(0.5, 0.025, 0))
    robot = app.world.spawn(Robot(DATA / "franka_panda/panda.urdf", fixed=True, visuals=False))[Robot]
    robot.positions = 0, -20, 0, -130, 0, 110, 45, 0.04, 0.04
    down = robot.link("panda_grasptarget").transform.world_rotation
    descent = [(0.5, height, 0, 0.04, 0.1) for height in np.linspace(0.15, 0.025, 6)]
    for *point, gap, seconds in ((0.5, 0.15, 0, 0.04, 0.7), *descent, (0.5, 0.025, 0, 0, 0.5), (0.4, 0.3, 0.2, 0, 1)):
        robot.targets = targets = *robot.solve_ik("panda_grasptarget", point, down)[:7], gap, gap
        assert np.abs(targets - robot.positions).max() < 60
        app.step(seconds)
    assert glm.distance(cube.transform.position, (0.4, 0.3, 0.2)) < 0.01
    assert robot.positions[7:] == pytest.approx((0.025, 0.025), abs=0.004)
    assert glm.length(robot.contact_force("panda_leftfinger")) == pytest.approx(20, rel=0.2)  # The file's effort.
