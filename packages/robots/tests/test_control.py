import numpy as np
import pytest

from ancon import DOWN, ArgumentError, NotFoundError, StateError
from ancon_physics import Collider, Physics, PhysicsError, RigidBody
from ancon_robots import Robot, RobotBatch


def test_joints_are_in_the_files_order_and_z_is_up(arm):
    assert arm.joint_names == ("elbow", "turn", "shoulder")
    assert arm.link_names == ("base", "waist", "upper", "fore", "hand")
    assert tuple(arm.link("hand").transform.world_position) == pytest.approx((0, 1.2, 0), abs=1e-6)
    arm.positions = 90, 90, 0  # The forearm points along the file's Y.
    assert tuple(arm.link("hand").transform.world_position) == pytest.approx((0, 0.7, -0.5), abs=1e-6)
    assert arm.app[Physics].raycast((0, 5, -0.25), DOWN).entity is arm.link("fore")
    assert arm.limits == pytest.approx(np.degrees([(-2.5, 2.5)] * 3))


def test_a_pendulum_has_the_period_of_its_inertia_and_keeps_its_height(app, urdf):
    robot, angles = urdf.lever("0 1 0"), []
    robot.positions = 95
    for _ in range(600):
        app.step()
        angles.append(robot.positions[0] - 90)
    crossings = np.flatnonzero(np.diff(np.sign(angles)))
    assert 2 * np.diff(crossings).mean() / 60 == pytest.approx(2 * np.pi * np.sqrt(0.51 / 9.81), rel=0.005)
    assert max(angles[-90:]) == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize(("asked", "given"), [(1.0, 1.0), (-50, -3.0)])
def test_a_torque_accelerates_a_joint_within_its_effort(app, urdf, asked, given):
    robot = urdf.lever(more='<limit effort="3"/>')
    robot.torques = asked
    app.step(0.5)
    assert np.radians(robot.velocities) == pytest.approx(given / 0.51 * 0.5, rel=1e-3)
    assert robot.torques == [given]


def test_motors_keep_to_the_limits_of_speed_and_position(app, urdf):
    robot = urdf.lever(kind="revolute", more='<limit lower="-1" upper="1" velocity="0.5" effort="50"/>')
    robot.targets = 170
    app.step(1)
    assert np.radians(robot.velocities) == pytest.approx(0.5, rel=1e-3)
    app.step(2)
    assert np.radians(robot.positions) == pytest.approx(1, abs=1e-3)
    robot.max_velocities, robot.target_velocities = np.inf, -60
    app.step(0.5)
    assert robot.velocities == pytest.approx(-60, rel=1e-3)


def test_a_wheel_counts_its_turns_and_a_slider_its_metres(app, urdf):
    wheel, slider = urdf.lever(), urdf.lever(kind="prismatic", position=(5, 0, 0))
    wheel.targets, slider.targets = 800, 0.3
    wheel.max_velocities = 720
    app.step(2)
    assert wheel.positions == pytest.approx(800, abs=0.01)
    assert slider.link("tip").transform.world_position.y == pytest.approx(0.3, abs=1e-4)
    assert slider.torques == pytest.approx(2 * 9.81, rel=1e-3)


def test_a_weak_or_disabled_motor_lets_its_load_fall(app, urdf):
    weak, off, strong = robots = [urdf.lever("0 1 0", position=(3 * x, 0, 0)) for x in range(3)]
    RobotBatch(robots).targets = 0
    weak.max_torques, off.enabled, strong.max_torques = 9, False, 10  # The load is 9.81.
    app.step(0.5)
    assert off.positions > weak.positions > 5
    assert strong.positions == pytest.approx(0, abs=0.01)


def test_each_joint_has_its_own_mode(app, arm):
    arm.targets, arm.target_velocities = {"shoulder": 20}, {"turn": 30}
    app.step(1)
    assert (arm.positions[2], arm.velocities[1]) == pytest.approx((20, 30), abs=0.1)
    assert abs(arm.positions[0]) > 20
    assert arm.targets == pytest.approx([*arm.positions[:2], 20])
    assert arm.target_velocities == pytest.approx([0, 30, 0])


def test_inverse_dynamics_holds_an_arm_up(app, arm):
    arm.positions = 40, 10, 50
    arm.torques = arm.inverse_dynamics()
    app.step(0.25)
    assert arm.positions == pytest.approx((40, 10, 50), abs=0.1)


def test_a_mimic_joint_follows_its_leader(app, urdf):
    links = [urdf.link(name, shape="") for name in "abcd"]
    robot = urdf.spawn(
        *links,
        urdf.joint("third", "a", "d", "prismatic", more='<mimic joint="second" multiplier="0.1"/>'),
        urdf.joint("first", "a", "b"),
        urdf.joint("second", "a", "c", more='<mimic joint="first" multiplier="-2" offset="0.5"/>'),
        fixed=True,
    )
    robot.positions = 0, np.degrees(1), 0
    assert robot.positions == pytest.approx((-0.15, np.degrees(1), np.degrees(-1.5)), abs=1e-4)
    robot.targets = 0
    app.step(1)
    assert robot.positions == pytest.approx((0.05, 0, np.degrees(0.5)), abs=1e-2)
    assert robot.jacobian("d")[1] == pytest.approx((0, -0.2, 0), abs=1e-6)


def test_a_link_feels_what_it_rests_on_and_its_motor_is_relieved(app, urdf):
    robot = urdf.lever("0 1 0")
    app.world.spawn(RigidBody.static(Collider.cube(friction=0)), position=(0.7, -0.55, 0))
    app.step(1)
    assert tuple(robot.contact_force("tip")) == pytest.approx((0, 2 * 9.81, 0), abs=0.1)
    robot.max_torques, robot.target_velocities = 5, 10
    app.step(1)
    assert robot.contact_force("tip").y == pytest.approx(2 * 9.81 + 5 / 0.5, rel=0.01)
    assert robot.torques == pytest.approx(5, rel=0.03)
    assert tuple(robot.contact_force("base")) == (0, 0, 0)


def test_ik_reaches_what_it_can_and_leans_towards_the_rest(arm):
    hand = arm.link("hand").transform
    for point in np.random.default_rng(0).uniform((-0.5, 0.5, -0.5), (0.5, 0.9, 0.5), (10, 3)):
        arm.positions = arm.solve_ik("hand", point)
        assert tuple(hand.world_position) == pytest.approx(point, abs=1e-4)
    arm.positions = arm.solve_ik("hand", (5, 0.2, 0))
    assert tuple(hand.world_position) == pytest.approx((1, 0.2, 0), abs=0.01)


def test_a_batch_is_its_robots_row_by_row(app, urdf):
    path = urdf.arm()
    robots = [app.world.spawn(Robot(path, fixed=x < 2), position=(3 * x, 0, 0))[Robot] for x in range(3)]
    batch, values = RobotBatch(robots), np.arange(9.0).reshape(3, 3)
    batch.positions, batch.velocities, batch.targets = values, -values, {"turn": [10, 20, 30]}
    assert np.array([robot.positions for robot in robots]) == pytest.approx(values, abs=1e-4)
    assert np.array([robot.velocities for robot in robots]) == pytest.approx(-values, abs=1e-4)
    app.step(0.5)
    assert batch.positions[:, 1] == pytest.approx([10, 20, 30], abs=0.5)
    assert batch.torques[1] == pytest.approx(robots[1].torques)
    with pytest.raises(ArgumentError, match="other joints"):
        RobotBatch([robots[0], urdf.lever()])
    robots[0].entity.destroy()
    app.step()
    with pytest.raises(StateError, match="Make a new batch"):
        _ = batch.positions


@pytest.mark.parametrize("name", ["positions", "velocities", "targets", "target_velocities", "torques", "max_torques"])
def test_bad_values_are_refused_and_change_nothing(arm, name):
    before = arm.save_state()
    for values in ([1, 2], [1, 2, np.nan], "123", None, [[1], [2, 3]], -1e30, {"turn": 1, "elbo": 2}, {"turn": [1, 2]}):
        with pytest.raises(ArgumentError, match=name):
            setattr(arm, name, values)
    assert arm.save_state() == before


def test_a_wrong_link_or_an_unspawned_robot_says_so(arm):
    with pytest.raises(NotFoundError, match="'hand'"):
        arm.link("hnad")
    with pytest.raises(StateError, match="spawn"):
        _ = Robot("arm.urdf").positions


def test_joints_that_are_put_far_past_their_limits_are_brought_back_gently(app, arm):
    arm.positions = 500, -400, 10
    assert arm.positions == pytest.approx((500, -400, 10), abs=1e-3)
    app.step()
    assert arm.positions == pytest.approx((143.2, -143.2, 10), abs=0.5)


def test_a_batch_of_bodies_reads_and_pushes_links_as_each_would(app, urdf, arm):
    arm.velocities = 0, 0, 90
    hand, free = arm.link("hand"), app.world.spawn(Robot(urdf.arm()), position=(5, 0, 0))
    assert app[Physics].bodies([hand]).velocities[0] == pytest.approx((np.pi / 2, 0, 0), abs=1e-4)
    roots = app[Physics].bodies([free])
    roots.velocities = 0, 0, 2
    app.step()
    assert roots.velocities[0, 2] == pytest.approx(2, abs=1e-3)
    with pytest.raises(PhysicsError, match="is a link"):
        app[Physics].bodies([hand]).velocities = 0, 0, 2
