"""Bodies against the textbook."""

import math

import numpy as np
import pytest
from pyglm import glm

from ancon import euler, vec3
from ancon_physics import Collider, RigidBody
from ancon_physics.conformance._checks.lab import DT, Checks, G, Lab, near, needs
from ancon_scene import Mesh


class MechanicsChecks(Checks):
    @pytest.mark.parametrize("scale", [1, 0.5, 0, -1])
    def test_a_body_falls_half_g_t_squared(self, lab: Lab, scale: float) -> None:
        ball = lab.ball((0, 100, 0), gravity_scale=scale, mass=3)
        lab.run(1)
        assert ball.position.y == near(100 - scale * G / 2, 0.1)
        assert ball.velocity.y == near(-scale * G, 0.01)
        assert ball.transform.position == ball.position

    @pytest.mark.parametrize(("own", "floor"), [(0.5, 0.5), (0.8, 0.2), (0.1, 0.1)])
    def test_a_slab_slides_v_squared_over_two_mu_g(self, lab: Lab, own: float, floor: float) -> None:
        lab.floor(friction=floor)
        slab = lab.dynamic(Collider.cube(1, 0.2, 1, friction=own), (0, 0.1, 0))
        lab.run(0.2)
        slab.velocity = (4, 0, 0)
        lab.run(4.5)
        assert slab.position.x == pytest.approx(16 / (2 * math.sqrt(own * floor) * G), rel=0.05)

    @pytest.mark.parametrize(("own", "floor"), [(0.8, 0), (0, 0.6), (0.5, 0.7), (0, 0)])
    def test_a_ball_bounces_to_e_squared_of_its_height(self, lab: Lab, own: float, floor: float) -> None:
        lab.floor(restitution=floor)
        ball = lab.ball((0, 3.5, 0), restitution=own)
        lab.run(0.85)
        assert max(lab.record(0.8, lambda: ball.position.y)) - 0.5 == near(3 * max(own, floor) ** 2, 0.15)

    @pytest.mark.parametrize("restitution", [0, 1])
    def test_a_collision_keeps_momentum(self, lab: Lab, restitution: float) -> None:
        lab.physics.gravity = (0, 0, 0)
        light = lab.ball((-2, 0, 0), mass=1, velocity=(4, 0, 0), restitution=restitution)
        heavy = lab.ball((0, 0, 0), mass=3)
        lab.run(1)
        assert light.velocity.x + 3 * heavy.velocity.x == near(4, 0.01)
        assert heavy.velocity.x - light.velocity.x == near(4 * restitution, 0.2)

    def test_a_ball_rolls_down_a_slope_at_five_sevenths(self, lab: Lab) -> None:
        lab.floor()
        lab.physics.gravity = (2, -G, 0)
        ball = lab.ball()
        lab.run(2)
        assert ball.velocity.x == pytest.approx(2 * 2 * 5 / 7, rel=0.03)
        assert math.radians(ball.angular_velocity.z) == pytest.approx(-ball.velocity.x / 0.5, rel=0.03)

    def test_a_force_lasts_one_step(self, lab: Lab) -> None:
        crate = lab.crate(mass=2, gravity_scale=0)
        crate.apply_force((120, 0, 0))
        crate.apply_torque((0, 20, 0))
        lab.run(0.5)
        assert tuple(crate.velocity) == near((120 * DT / 2, 0, 0), 1e-3)
        assert crate.angular_velocity.y == near(math.degrees(20 * DT / (2 / 6)), 0.1)

    def test_an_impulse_off_centre_spins_by_the_inertia(self, lab: Lab) -> None:
        bar = lab.dynamic(Collider.cube(2, 0.5, 0.5), (5, 0, 0), density=12, gravity_scale=0)
        bar.apply_impulse((0, 3, 0), at=(6, 0, 0))
        lab.run(0.5)
        spin = 3 / (6 * (2**2 + 0.5**2) / 12)
        assert bar.mass == near(6, 1e-4)
        assert tuple(bar.position) == near((5, 0.25, 0), 0.01)
        assert glm.angle(glm.quat(bar.rotation)) == near(spin * 0.5, 0.02)

    def test_a_lopsided_body_turns_about_its_centre_of_mass(self, lab: Lab) -> None:
        parts = Collider.cube(offset=(2, 1, 0)), Collider.convex(Mesh.cube(), offset=(4, 3, 0))
        body = lab.world.spawn(RigidBody.dynamic(*parts, gravity_scale=0, angular_velocity=(0, 0, 90)))[RigidBody]
        lab.run(1)
        assert tuple(body.center_of_mass) == near((3, 2, 0), 0.01)
        assert tuple(body.position) == near((5, -1, 0), 0.05)

    def test_damping_decays_by_e(self, lab: Lab) -> None:
        ball = lab.ball(gravity_scale=0, linear_damping=1, angular_damping=2)
        ball.velocity, ball.angular_velocity = (10, 0, 0), (0, 720, 0)
        lab.run(1)
        assert ball.velocity.x == pytest.approx(10 / math.e, rel=0.02)
        assert ball.angular_velocity.y == pytest.approx(720 / math.e**2, rel=0.05)

    def test_a_planar_body_stays_in_its_plane(self, lab: Lab) -> None:
        lab.floor()
        lab.block((0, 0, 0), (3, 3, 3), rotation=euler(20, 30, 40))
        crate = lab.crate((0.3, 4, 0.2), planar=True, velocity=(0, 0, 3))
        poses = lab.record(3, lambda: (crate.position.z, crate.rotation.x, crate.rotation.y, crate.rotation.z))
        assert np.abs(np.array(poses)[:, :3] - (0.2, 0, 0)).max() < 1e-3
        assert np.ptp(np.array(poses)[:, 3]) > 0.1

    def test_a_body_with_locked_rotation_stays_upright(self, lab: Lab) -> None:
        lab.floor(friction=1)
        post = lab.dynamic(Collider.capsule(2, 0.5, friction=1), (0, 1, 0), lock_rotation=True, velocity=(4, 0, 0))
        post.apply_impulse((0, 0, 1), at=(0, 2, 0))
        lab.run(2)
        assert tuple(post.rotation) == near((1, 0, 0, 0), 1e-4)
        assert glm.length(post.position - vec3(0, 1, 0)) == near(17 / (2 * G), 0.1)

    def test_a_body_with_locked_translation_hangs_and_spins(self, lab: Lab) -> None:
        wheel = lab.crate((0, 5, 0), lock_translation=True, angular_velocity=(0, 90, 0))
        lab.run(1)
        assert tuple(wheel.position) == near((0, 5, 0), 1e-4)
        assert wheel.angular_velocity.y == near(90, 1)

    @needs("ccd")
    def test_a_swept_bullet_stops_at_a_thin_wall(self, lab: Lab) -> None:
        lab.block((10.3, 0, 0), (0.05, 10, 10))
        bullet = lab.dynamic(Collider.sphere(0.1), (0, 0, 0), ccd=True, velocity=(500, 0, 0), gravity_scale=0)
        lab.run(DT)
        assert bullet.position.x == near(500 * DT, 0.01)
        lab.run(0.2)
        assert bullet.position.x < 10.3

    @needs("compound_ccd")
    def test_a_swept_dumbbell_stops_at_a_thin_wall(self, lab: Lab) -> None:
        lab.block((10.3, 0, 0), (0.05, 10, 10))
        ends = (Collider.sphere(0.1, offset=(0, y, 0)) for y in (-0.2, 0.2))
        dumbbell = lab.world.spawn(RigidBody.dynamic(*ends, ccd=True, velocity=(200, 0, 0), gravity_scale=0))
        lab.run(0.2)
        assert dumbbell.transform.position.x < 10.3

    @needs("mixed_materials")
    def test_each_collider_has_its_own_friction(self, lab: Lab) -> None:
        lab.floor()
        skate, roof = Collider.cube(1, 0.2, 1, friction=0), Collider.cube(1, 0.2, 1, offset=(0, 0.2, 0), friction=1)
        sled = lab.world.spawn(RigidBody.dynamic(skate, roof, velocity=(3, 0, 0)), position=(0, 0.1, 0))
        lab.run(1)
        assert sled[RigidBody].velocity.x == near(3, 0.01)

    def test_a_stack_stands_and_falls_asleep(self, lab: Lab) -> None:
        lab.floor()
        stack = [lab.crate((0, 0.5 + level, 0)) for level in range(5)]
        restless = lab.crate((5, 0.5, 0), can_sleep=False)
        lab.run(5)
        assert tuple(stack[-1].position) == near((0, 4.5, 0), 0.05)
        assert [body.sleeping for body in (*stack, restless)] == [True] * 5 + [False]
        stack[-1].apply_impulse((0, 3, 0))
        lab.run(0.3)
        assert stack[-1].position.y == near(4.5 + 9 / (2 * G), 0.1)

    def test_a_slow_body_does_not_fall_asleep(self, lab: Lab) -> None:
        ball = lab.ball((0, 0, 0), gravity_scale=0, velocity=(0.15, 0, 0))
        lab.run(4)
        assert ball.position.x == near(0.6, 0.01)

    @pytest.mark.parametrize("steps", [0, 1])
    def test_a_body_put_to_sleep_hangs_until_it_is_woken(self, lab: Lab, steps: int) -> None:
        ball = lab.ball((0, 10, 0))
        lab.run(steps * DT)
        ball.sleep()
        lab.run(0.5)
        assert ball.sleeping
        assert ball.position.y == near(10, 0.01)
        ball.wake()
        lab.run(0.5)
        assert ball.position.y == near(10 - G / 8, 0.1)

    def test_the_fixed_step_can_change(self, lab: Lab) -> None:
        lab.app.time.fixed_delta = 1 / 240
        ball = lab.ball((0, 100, 0))
        lab.run(1)
        assert ball.position.y == near(100 - G / 2, 0.03)

    def test_the_same_inputs_give_the_same_bits(self, lab: Lab) -> None:
        twin = Lab(self.solver, self.settings)
        with twin.app:
            assert _poses_after(lab, _tumble(lab), 1.5) == _poses_after(twin, _tumble(twin), 1.5)

    @needs("snapshots")
    def test_a_replay_from_a_snapshot_gives_the_same_bits(self, lab: Lab) -> None:
        bodies = _tumble(lab)
        lab.run(0.7)
        bodies[0].apply_force((50, 0, 0))
        snapshot = lab.physics.snapshot()
        first = _poses_after(lab, bodies, 1)
        for _ in range(2):
            lab.physics.restore(snapshot)
            assert _poses_after(lab, bodies, 1) == first


def _tumble(lab: Lab) -> list[RigidBody]:
    lab.floor()
    places = np.random.default_rng(1).uniform(-0.4, 0.4, (24, 3)) + np.arange(1, 25)[:, None] * (0, 1.1, 0)
    return [(lab.crate, lab.ball)[index % 2](place, velocity=(0, -8, 0)) for index, place in enumerate(places)]


def _poses_after(lab: Lab, bodies: list[RigidBody], seconds: float) -> bytes:
    lab.run(seconds)
    return lab.world.transforms(body.entity for body in bodies).world_matrices.tobytes()
