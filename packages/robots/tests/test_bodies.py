"""Links as bodies, and robots as they come and go."""

import gc

import numpy as np
import pytest

from ancon import ArgumentError, Behaviour, ComponentError, euler
from ancon_physics import Collider, Physics, PhysicsError, PhysicsSettings, RigidBody, UnsupportedError
from ancon_robots import Robot


def floor(app):
    return app.world.spawn("Floor", RigidBody.static(Collider.cube(20, 1, 20)), position=(0, -0.5, 0))


def test_a_free_robots_entity_falls_with_its_base_and_can_be_thrown(app, urdf):
    entity = app.world.spawn(Robot(urdf.arm()), position=(0, 100, 0))
    entity[RigidBody].velocity = 3, 0, 0
    app.step(1)
    for one in (entity, entity[Robot].link("base")):
        assert tuple(one.transform.world_position) == pytest.approx((3, 100 - 9.81 / 2, 0), abs=0.03)
        assert tuple(one[RigidBody].velocity) == pytest.approx((3, -9.81, 0), abs=1e-2)
    entity.transform.position, entity.transform.rotation = (0, 7, 0), euler(roll=90)
    app.step()
    assert tuple(entity[Robot].link("hand").transform.world_position) == pytest.approx((-1.15, 6.83, 0), abs=0.02)


def test_a_fixed_robot_goes_where_its_entity_is_put(app, arm):
    arm.targets = 0
    arm.transform.position = 4, 0, 0
    app.step(0.1)
    assert tuple(arm.link("hand").transform.world_position) == pytest.approx((4, 1.2, 0), abs=1e-4)


def test_a_link_takes_an_impulse_and_hears_collisions_but_has_no_velocity_of_its_own(app, urdf):
    class Ear(Behaviour):
        heard = ()

        def on_collision_enter(self, hit):
            self.heard += (hit.other.name,)

    robot = urdf.lever()
    body, ear = robot.link("tip")[RigidBody], robot.link("tip").add(Ear())
    app.world.spawn("Post", RigidBody.static(Collider.sphere(0.2)), position=(0, 0, -0.5))
    body.apply_impulse((0, 0, -2))
    app.step()
    assert np.radians(robot.velocities) == pytest.approx(2 * 0.5 / 0.51, rel=1e-2)
    assert body.velocity.z == pytest.approx(-0.5 / 0.51, rel=1e-2)
    app.step(1)
    assert ear.heard == ("Post",)
    with pytest.raises(PhysicsError, match="joints decide"):
        body.velocity = 1, 0, 0
    with pytest.raises(PhysicsError, match="kind cannot change"):
        body.kind = "static"


def test_a_new_mass_counts_for_the_motion_and_the_torques(app, urdf):
    robot = urdf.lever("0 1 0")
    robot.link("tip")[RigidBody].mass = 4
    robot.torques = robot.inverse_dynamics()
    app.step(0.3)
    assert (robot.torques[0], robot.positions[0]) == pytest.approx((-4 * 9.81 / 2, 0), abs=0.01)


@pytest.mark.parametrize(("self_collision", "angle"), [(False, 140), (True, 128)])
def test_links_meet_only_if_asked_and_neighbours_never(app, urdf, self_collision, angle):
    box = '<box size="0.1 0.1 1"/>'
    parts = [urdf.link("a", shape='<box size="4 4 0.1"/>'), urdf.link("b", shape="")]
    parts += [urdf.link(name, at="0 0 0.5", shape=box) for name in "cd"]
    parts += [urdf.joint("ab", "a", "b"), urdf.joint("bc", "b", "c", axis="1 0 0")]
    robot = urdf.spawn(
        *parts, urdf.joint("cd", "c", "d", at="0 0 0.7", axis="0 1 0"), fixed=True, self_collision=self_collision
    )
    robot.max_torques, robot.max_velocities, robot.targets = 50, 180, (0, 0, 140)
    app.step(1.5)
    assert robot.positions == pytest.approx((0, 0, angle), abs=1)


@pytest.mark.parametrize("what", ["robot", "link"])
def test_it_goes_on_from_where_it_was_switched_off(app, arm, what):
    arm.targets = 30, 60, 45
    app.step(0.1)
    entity, state = arm.entity if what == "robot" else arm.link("upper"), (arm.positions, arm.velocities)
    entity.active = False
    app.step(0.1)
    entity.active = True
    assert np.array((arm.positions, arm.velocities)) == pytest.approx(np.array(state))
    app.step(1)
    assert arm.positions == pytest.approx((30, 60, 45), abs=0.01)


def test_removing_it_leaves_nothing_and_spares_the_others(app, urdf, arm):
    other = app.world.spawn(Robot(urdf.arm()), position=(5, 0, 0))
    arm.targets = 20
    app.step()
    other.remove(Robot)
    app.step(1)
    assert (other.children, other.has(RigidBody)) == ((), False)
    assert len(app[Physics].raw.multibody_joints) == 4
    assert arm.positions == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("fixed", [True, False])
def test_a_physics_snapshot_replays_it_bit_for_bit(app, urdf, fixed):
    floor(app)
    robot = app.world.spawn(Robot(urdf.arm(), fixed=fixed), position=(0, 0.1, 0))[Robot]
    snapshot, runs = app[Physics].snapshot(), []
    for _ in range(2):
        for targets in np.random.default_rng(0).uniform(-120, 120, (4, 3)):
            robot.targets = targets
            app.step(0.25)
        runs.append((*robot.positions, *robot.link("hand").transform.world_position))
        app[Physics].restore(snapshot)
        assert not robot.positions.any()
    assert runs[0] == runs[1]


@pytest.mark.parametrize("fixed", [True, False])
@pytest.mark.parametrize("force", [1e7, 1e9, 1e12])
def test_a_robot_that_blows_up_is_reported_and_whole_again(app, urdf, fixed, force):
    arm, errors = app.world.spawn(Robot(urdf.arm(), fixed=fixed))[Robot], []
    arm.positions, app.on_error = 20, errors.append
    for _ in range(9):
        if not errors:
            arm.link("fore")[RigidBody].apply_force((force, force / 3, force / 2))
        app.step()
    assert errors
    assert all(isinstance(error, PhysicsError) and "blew up" in str(error) for error in errors)
    arm.targets, app.on_error, arm.transform.position = 10, None, (0, 0, 0)
    app.step(0.5)
    assert arm.positions == pytest.approx(10, abs=0.01)


def test_interpolation_keeps_a_teleport(app, arm):
    app[Physics].interpolate, arm.targets = True, 0
    arm.positions = 5
    app.step(0.025)
    arm.positions = arm.targets = 90, 0, 0
    arm.velocities = 0
    for _ in range(3):
        assert tuple(arm.link("hand").transform.world_position) == pytest.approx((0.5, 0.7, 0), abs=1e-3)
        app.step(0.01)


def test_what_cannot_be_built_leaves_the_world_empty(app, urdf):
    with pytest.raises(ArgumentError, match="cannot be scaled"):
        app.world.spawn(Robot(urdf.arm()), scale=2)
    with pytest.raises(ComponentError, match="brings its own"):
        app.world.spawn(RigidBody.dynamic(), Robot(urdf.arm()))
    app.step()
    assert app.stats["entities"] == 0


def test_another_solver_is_refused(make_app, urdf):
    pytest.importorskip("pybullet")
    with pytest.raises(UnsupportedError, match="rapier"):
        make_app(plugins=["robots"], settings=[PhysicsSettings(solver="bullet")]).world.spawn(Robot(urdf.arm()))


@pytest.mark.parametrize("fixed", [True, False])
def test_a_destroyed_robot_is_freed_without_the_collector(app, urdf, fixed):
    def count():
        return sum(isinstance(each, Robot | RigidBody) for each in gc.get_objects())

    path = urdf.arm()
    gc.collect()
    gc.disable()
    try:
        before = count()
        app.world.spawn("Arm", Robot(path, fixed=fixed))
        app.step()
        app.world.find("Arm").destroy()
        app.step()
        assert count() == before
    finally:
        gc.enable()
