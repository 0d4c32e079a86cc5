"""The six joints."""

import itertools
import math

import numpy as np
import pytest
from pyglm import glm

from ancon import BACK, RIGHT, UP, euler, vec3
from ancon_physics import Collider, Joint, RigidBody
from ancon_physics.conformance._checks.lab import Checks, G, Lab, near, needs, period
from ancon_physics.solver._specs import JointKind

_TURNING: tuple[JointKind, ...] = ("revolute", "spherical")


class JointChecks(Checks):
    @pytest.mark.parametrize("kind", ["revolute", "spherical", "rope"])
    def test_a_pendulum_has_the_period_of_its_length(self, lab: Lab, kind: str) -> None:
        start = vec3(2 * math.sin(0.15), -2 * math.cos(0.15), 0)
        bob = lab.dynamic(Collider.sphere(0.2), start, can_sleep=False)
        joints = {
            "revolute": Joint.revolute(anchor=-start, axis=BACK),
            "spherical": Joint.spherical(anchor=-start),
            "rope": Joint.rope(),
        }
        bob.entity.add(joints[kind])
        assert period(lab.record(8, lambda: bob.position.x)) == pytest.approx(math.tau * math.sqrt(2 / G), rel=0.02)
        assert glm.length(bob.position) == near(2, 0.02)

    def test_a_spring_has_the_frequency_of_its_stiffness(self, lab: Lab) -> None:
        weight = lab.ball((0, -2, 0), mass=2, can_sleep=False)
        weight.entity.add(Joint.spring(stiffness=50, length=2))
        assert period(lab.record(5, lambda: weight.position.y)) == pytest.approx(math.tau * math.sqrt(2 / 50), rel=0.02)

    @pytest.mark.parametrize("stiffness", [100, 100_000])
    def test_a_damped_spring_settles_at_m_g_over_k(self, lab: Lab, stiffness: float) -> None:
        hook = lab.world.spawn(RigidBody.static(), position=(3, 0, 0))
        weight = lab.ball((3, -1, 0), mass=2)
        spring = weight.entity.add(Joint.spring(hook, stiffness=stiffness, damping=20))
        lab.run(3)
        assert spring.position == near(1 + 2 * G / stiffness, 0.01)

    def test_a_rope_is_slack_until_it_is_taut(self, lab: Lab) -> None:
        weight = lab.ball((0, -0.5, 0))
        rope = weight.entity.add(Joint.rope(length=3))
        lab.run(0.5)
        assert rope.position == near(0.5 + G / 8, 0.1)
        lab.run(1.5)
        assert rope.position == near(3, 0.02)
        rope.length = 4
        lab.run(1.5)
        assert rope.position == near(4, 0.02)

    def test_a_weld_keeps_two_bodies_as_they_stood(self, lab: Lab) -> None:
        lab.physics.gravity = (0, 0, 0)
        first, second = lab.crate((0, 0, 0)), lab.crate((1.5, 0, 0))
        second.rotation = euler(10, 20, 30)
        second.entity.add(Joint.fixed(first.entity))
        first.apply_impulse((0, 0, 2))
        lab.run(2)
        assert tuple(first.transform.inverse_transform_point(second.position)) == near((1.5, 0, 0), 0.02)
        assert tuple(glm.conjugate(glm.quat(first.rotation)) * glm.quat(second.rotation)) == near(
            tuple(euler(10, 20, 30)), 0.02
        )
        assert tuple(first.velocity + second.velocity) == near((0, 0, 2), 0.01)

    def test_a_joint_bears_tonnes(self, lab: Lab) -> None:
        weight = lab.crate((0, -1, 0), mass=20_000)
        weight.entity.add(Joint.spherical(anchor=(0, 1, 0)))
        lab.run(1)
        assert weight.position.y == near(-1, 0.01)

    def test_a_door_turns_about_its_hinge_alone(self, lab: Lab) -> None:
        frame = lab.block((-1, 1, 0), (1, 2, 0.2))
        door = lab.dynamic(Collider.cube(1, 2, 0.1), (0, 1, 0))
        hinge = door.entity.add(Joint.revolute(frame, axis=UP, anchor=(-0.5, 0, 0), other_anchor=(0.5, 0, 0)))
        door.velocity, door.angular_velocity = (0, 0, -0.5 * math.pi / 2), (0, 90, 0)
        lab.run(1)
        assert hinge.position == near(90, 4)
        assert tuple(door.position) == near((-0.5, 1, -0.5), 0.04)
        assert tuple(door.transform.up) == near((0, 1, 0), 0.02)

    def test_a_kinematic_crane_drags_its_load(self, lab: Lab) -> None:
        crane = lab.world.spawn(RigidBody.kinematic())
        load = lab.ball((0, -1, 0))
        load.entity.add(Joint.fixed(crane))
        lab.run(3)
        crane[RigidBody].velocity = (1, 0, 0)
        lab.run(2)
        assert tuple(load.position) == near((2, -1, 0), 0.05)

    @pytest.mark.parametrize("contacts", [True, False])
    def test_joined_bodies_collide_only_if_asked(self, lab: Lab, contacts: bool) -> None:
        floor, ball = lab.floor(), lab.ball((0, 0.6, 0))
        rope = ball.entity.add(Joint.rope(floor, length=5, contacts_enabled=contacts))
        lab.run(2)
        assert ball.position.y == near(0.5 if contacts else -6, 0.05)
        ball.entity.remove(rope)
        ball.position, ball.velocity = (0, 0.6, 0), (0, 0, 0)
        lab.run(1)
        assert ball.position.y == near(0.5, 0.05)

    @pytest.mark.parametrize("end", [0, 1])
    def test_destroying_either_end_lets_go(self, lab: Lab, end: int) -> None:
        lab.physics.gravity = (0, 0, 0)
        bodies = [lab.ball((0, 0, 0)), lab.ball((2, 0, 0))]
        joint = bodies[0].entity.add(Joint.revolute(bodies[1].entity))
        lab.run(0.2)
        bodies.pop(end).entity.destroy()
        bodies[0].velocity = (0, 0, 1)
        lab.run(1)
        assert not joint.connected
        assert tuple(bodies[0].position) == near((2 - 2 * end, 0, 1), 0.01)

    def test_a_joint_outlasts_changes_to_its_bodies(self, lab: Lab) -> None:
        hook, weight = lab.block((0, 0, 0), (1, 1, 1)), lab.ball((0, -2, 0))
        joint = weight.entity.add(Joint.spherical(hook, anchor=(0, 2, 0)))
        hook.active = False
        assert not joint.connected
        hook.active = True
        weight.mass, weight.colliders = 5, [Collider.cube()]
        hook[RigidBody].kind = "kinematic"
        lab.run(1)
        assert tuple(weight.position) == near((0, -2, 0), 0.02)

    @needs("prismatic")
    def test_a_slider_falls_along_its_axis(self, lab: Lab) -> None:
        crate = lab.crate((0, 0, 0))
        slider = crate.entity.add(Joint.prismatic(axis=(1, -1, 0)))
        lab.run(1)
        assert slider.position == near(G * math.sqrt(0.5) / 2, 0.1)
        assert crate.position.x == near(-crate.position.y, 0.01)

    @needs("limits")
    def test_a_hinge_stops_at_its_limits(self, lab: Lab) -> None:
        flap = lab.crate((1, 0, 0))
        hinge = flap.entity.add(Joint.revolute(axis=BACK, anchor=(-1, 0, 0), limits=(-30, 10)))
        lab.run(2)
        assert hinge.position == near(-30, 1)
        assert flap.position.y == near(-0.5, 0.02)
        hinge.limits = (-60, 10)
        lab.run(2)
        assert hinge.position == near(-60, 1)

    @needs("limits")
    def test_limits_hold_over_their_whole_range_and_at_speed(self, lab: Lab) -> None:
        ranges, speeds = ((-30, 30), (-10, 175), (0, 180), (-170, 170), (-179, 179)), (300, -1000, 3000)
        cases = []
        for row, (kind, limits, speed) in enumerate(itertools.product(_TURNING, ranges, speeds)):
            wheel = lab.crate((3 * row, 0, 0), gravity_scale=0, angular_velocity=(0, speed, 0))
            cases.append((wheel.entity.add(Joint(kind, limits=limits)), limits))
        angles = np.unwrap(
            [[0] * len(cases), *lab.record(1, lambda: [one.position for one, _ in cases])], period=360, axis=0
        )
        for (_, (least, most)), seen in zip(cases, angles.T, strict=True):
            assert least - 3 < seen.min() <= seen.max() < most + 3
            assert min(seen.min() - least, most - seen.max()) < 3

    @needs("limits")
    def test_a_slider_stops_at_its_limit_at_speed(self, lab: Lab) -> None:
        bolt = lab.crate((0, 0, 0), gravity_scale=0, velocity=(50, 0, 0))
        slider = bolt.entity.add(Joint.prismatic(axis=RIGHT, limits=(0, 0.1)))
        assert max(lab.record(0.5, lambda: slider.position)) == near(0.1, 0.02)

    @needs("limits")
    def test_a_ball_joint_stops_at_its_swing(self, lab: Lab) -> None:
        arm = lab.crate((1, 0, 0))
        arm.entity.add(Joint.spherical(axis=RIGHT, anchor=(-1, 0, 0), swing=30, limits=(-5, 5)))
        lab.run(2)
        assert arm.position.y == near(-0.5, 0.03)

    @needs("motors")
    def test_a_motor_keeps_its_speed_and_has_its_force(self, lab: Lab) -> None:
        wheel = lab.crate((0, 0, 0), mass=6)  # Its moment of inertia is 1.
        motor = wheel.entity.add(Joint.revolute(motor_speed=90))
        lab.run(1)
        assert (wheel.angular_velocity.y, motor.position) == near((90, 90), 2)
        motor.motor_speed, motor.motor_force = 3600, 2
        lab.run(1)
        assert wheel.angular_velocity.y == near(90 + math.degrees(2), 3)

    @needs("limits")
    def test_a_motor_stops_at_a_limit_and_can_leave_it(self, lab: Lab) -> None:
        hinges = itertools.product([Joint.revolute], ((-10, 10), (-5, 179), (-170, 170)), (200, -1500, 5000))
        cases = [*hinges, (Joint.prismatic, (-0.1, 0.5), 1), (Joint.prismatic, (-0.1, 0.5), -30)]
        joints = [
            lab.crate((3 * row, 0, 0), gravity_scale=0).entity.add(make(limits=limits, motor_speed=speed))
            for row, (make, limits, speed) in enumerate(cases)
        ]
        for sign in (1, -1):
            for joint, (_, _, speed) in zip(joints, cases, strict=True):
                joint.motor_speed = sign * speed
            runs = np.array(lab.record(2, lambda: [joint.position for joint in joints]))
            for (make, (least, most), speed), seen in zip(cases, runs.T, strict=True):
                slack = 2 if make == Joint.revolute else 0.02
                assert least - slack < seen.min() <= seen.max() < most + slack
                assert seen[-1] == near(most if sign * speed > 0 else least, slack)

    @needs("motors")
    def test_a_servo_holds_its_target_under_load(self, lab: Lab) -> None:
        arm = lab.crate((1, 0, 0), mass=5)
        servo = arm.entity.add(Joint.revolute(axis=BACK, anchor=(-1, 0, 0), motor_target=45, motor_speed=45))
        lab.run(0.5)
        assert servo.position == near(22.5, 2)
        lab.run(3)
        assert servo.position == near(45, 0.5)
        servo.motor_target = 0
        lab.run(2)
        assert servo.position == near(0, 0.5)
