"""Options whose defaults the other tests leave alone."""

import numpy as np
import pytest
import rapier3d

from ancon import App, Behaviour, euler, vec3
from ancon_physics import CharacterController, Collider, Joint, PhysicsSettings, RigidBody


def walk(app, player, seconds):
    for _ in range(round(seconds * 60)):
        player[CharacterController].move(vec3(2, -2, 0) / 60)
        app.step(1 / 60)


@pytest.mark.parametrize(("limit", "climbs"), [(30, False), (40, True)])
def test_slope_limit_decides_which_ramps_are_climbed(app, world, floor, limit, climbs):
    ramp = Collider.cube(20, 1, 4, offset=(10, -0.5, 0))
    world.spawn(RigidBody.static(ramp), position=(1, 0, 0), rotation=euler(roll=35))
    player = world.spawn(CharacterController(slope_limit=limit), position=(0, 0.91, 0))
    walk(app, player, 2)
    assert (player.transform.position.y > 1.8) == climbs


@pytest.mark.parametrize(("force", "moves"), [(200, False), (1000, True)])
def test_push_force_must_beat_a_crates_friction(app, world, floor, force, moves):
    crate = world.spawn(RigidBody.dynamic(Collider.cube(), mass=100), position=(1, 0.5, 0))  # It holds 490 N.
    walk(app, world.spawn(CharacterController(push_force=force), position=(0, 0.91, 0)), 1.5)
    assert (crate.transform.position.x > 1.1) == moves


def test_a_character_moved_in_update_is_shown_where_it_is(app, world, physics):
    class Stroll(Behaviour):
        def update(self, dt):
            self.entity[CharacterController].move((3 * dt, 0, 0))

    physics.interpolate = True
    player = world.spawn(CharacterController(), Stroll())
    for _ in range(20):
        app.step(1 / 144)
        assert player.transform.position.x == pytest.approx(3 * app.time.elapsed, abs=1e-5)


def test_a_force_off_centre_turns_as_its_torque_does(app, world):
    cubes = [RigidBody.dynamic(Collider.cube(), mass=6, gravity_scale=0) for _ in range(2)]  # An inertia of 1.
    for y, cube in zip((0, 5), cubes, strict=True):
        world.spawn(cube, position=(0, y, 0))
    cubes[0].apply_force((0, 0, -60), at=(0.5, 0, 0))
    cubes[1].apply_torque((0, 30, 0))
    app.step(1 / 60)
    assert tuple(cubes[0].velocity) == pytest.approx((0, 0, -1 / 6), abs=1e-4)
    for cube in cubes:
        assert tuple(cube.angular_velocity) == pytest.approx((0, np.degrees(0.5), 0), abs=0.05)


def test_more_iterations_make_a_loaded_chain_stiffer():
    def stretch(iterations):
        with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(iterations=iterations)]) as app:
            link = None
            for number in range(1, 9):
                body = RigidBody.dynamic(Collider.sphere(0.2), mass=200 if number == 8 else 1)
                link = app.world.spawn(body, Joint.spherical(link, anchor=(0, 1, 0)), position=(0, -number, 0))
            app.step(1)
            return abs(link.transform.position.y + 8)

    assert stretch(16) < stretch(1) / 2


def test_raw_is_the_solvers_own_world(app, world, physics):
    ball = world.spawn(RigidBody.dynamic(Collider.sphere()))
    assert isinstance(physics.raw, rapier3d.PhysicsWorld)
    physics.raw.gravity = (2, 0, 0)
    app.step(0.5)
    assert tuple(ball[RigidBody].velocity) == pytest.approx((1, 0, 0), abs=1e-3)


def test_a_change_of_the_collision_matrix_reaches_bodies_that_are_asleep(app, world, floor):
    crate = world.spawn(RigidBody.dynamic(Collider.cube()), position=(0, 0.5, 0), layer="Cargo")[RigidBody]
    app.step(4)
    assert crate.sleeping
    world.layers.set_collision("Cargo", "Default", False)
    app.step(0.5)
    assert crate.position.y == pytest.approx(0.5 - 9.81 / 8, abs=0.1)
