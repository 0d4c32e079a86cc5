import math

import numpy as np
import pytest
from pyglm import glm

from ancon import ArgumentError, ComponentError, euler
from ancon_physics import Collider, Joint, PhysicsError, RigidBody, Vehicle, Wheel
from ancon_physics.conformance._checks.vehicles import car

pytestmark = pytest.mark.slow


@pytest.fixture
def road(world):
    return world.spawn(RigidBody.static(Collider.cube(2000, 2, 2000)), position=(0, -1, 0))


def test_it_reaches_its_top_speed_either_way_and_its_wheels_roll(app, world, road):
    vehicle = car(world)
    vehicle.top_speed = 4
    for throttle in (1, -1):
        vehicle.throttle = throttle
        app.step(2)
        assert vehicle.speed == pytest.approx(4 * throttle, rel=0.01)
        assert vehicle.wheels[0].spin == pytest.approx(math.degrees(4 * throttle / 0.35), rel=0.02)


def test_ice_limits_its_pull(app, world):
    world.spawn(RigidBody.static(Collider.cube(100, 2, 100, friction=0.005)), position=(0, -1, 0))
    vehicle = car(world)
    vehicle.throttle = 1
    app.step(1)
    assert vehicle.speed == pytest.approx(math.sqrt(0.005 * 2) * 9.81, rel=0.03)


def test_the_handbrake_locks_the_rear_wheels(app, world, road):
    vehicle = car(world)
    vehicle.entity[RigidBody].velocity, vehicle.handbrake = (0, 0, -10), True
    app.step(0.3)
    assert [wheel.spin == 0 and wheel.slip > 5 for wheel in vehicle.wheels] == [False, False, True, True]
    assert 7.5 < vehicle.speed < 9


def test_the_bump_stops_take_a_hard_landing(app, world, road):
    vehicle = car(world, (0, 3, 0))
    vehicle.entity[RigidBody].velocity = (0, -10, 0)
    heights = [(app.step(1 / 60), vehicle.transform.position.y)[1] for _ in range(120)]
    assert 0.35 < min(heights) < 0.6
    assert heights[-1] == pytest.approx(0.75, abs=0.01)


def test_a_wheel_below_a_turned_and_scaled_node_steers_and_rolls_about_the_vehicles_axes(app, world, road):
    vehicle = car(world)
    old = vehicle.wheels[0].entity
    node = world.spawn(parent=vehicle.entity, rotation=euler(pitch=-90), scale=0.01)
    old.remove(Wheel)
    old.set_parent(node, keep_world=True)
    wheel = old.add(Wheel(steer_angle=30))
    vehicle.steering, vehicle.throttle = -1, 0.3
    app.step(0.7)
    assert vehicle.wheels[0] is wheel
    assert wheel.angle > 10
    inner = math.atan(2.6 / (2.6 / math.tan(math.radians(30)) - 0.8))
    axle = glm.conjugate(vehicle.transform.rotation) * old.transform.right
    assert tuple(axle) == pytest.approx((math.cos(inner), 0, -math.sin(inner)), abs=1e-3)
    assert old.transform.world_position.y == pytest.approx(0.35, abs=0.01)


def test_a_platform_carries_it_and_a_raft_bears_its_weight(app, world):
    world.spawn(RigidBody.kinematic(Collider.cube(9, 1, 9), velocity=(1, 0, 0)), position=(0, -0.5, 0))
    raft = RigidBody.dynamic(Collider.cube(9, 1, 9), mass=100)
    weld = world.spawn(raft, Joint.fixed(measure_forces=True), position=(30, -0.5, 0))[Joint]
    rider, _ = car(world), car(world, (30, 0.75, 0))
    app.step(1.5)
    assert rider.entity[RigidBody].velocity.x == pytest.approx(1, abs=0.02)
    assert weld.force.y == pytest.approx(1100 * 9.81, rel=0.02)


def test_it_drives_over_litter_without_shooting_it_off(app, world, road):
    vehicle = car(world)
    boards = [RigidBody.dynamic(Collider.cube(0.6, 0.05, 0.6), mass=mass) for mass in (0.2, 5)]
    for x, board in zip((-0.8, 0.8), boards, strict=True):
        world.spawn(board, position=(x, 0.025, -3))
    vehicle.throttle = 0.6
    speeds = [(app.step(1 / 60), *(glm.length(board.velocity) for board in boards))[1:] for _ in range(130)]
    assert np.max(speeds) < 8
    assert vehicle.transform.position.z < -5


def test_a_planar_vehicle_drives_along_its_plane(app, world, road):
    vehicle = car(world, rotation=euler(yaw=-90))
    vehicle.entity[RigidBody].planar, vehicle.throttle = True, 1
    app.step(1)
    assert tuple(vehicle.entity[RigidBody].velocity) == pytest.approx((4.85, 0, 0), abs=0.1)


def test_a_lost_wheel_carries_nothing(app, world, road):
    vehicle = car(world)
    vehicle.wheels[0].entity.destroy()
    vehicle.wheels[0].enabled = False
    app.step(1)
    assert len(vehicle.wheels) == 2
    assert vehicle.transform.forward.y < -0.1


@pytest.mark.parametrize("seed", range(2))
def test_any_driving_keeps_it_upright_and_replays_exactly(app, world, physics, road, seed):
    vehicle = car(world)
    vehicle.throttle = 1
    app.step(2)
    snapshot, ends = physics.snapshot(), []
    for _ in range(2):
        physics.restore(snapshot)
        for throttle, steering, brake in np.random.default_rng(seed).uniform(-1, 1, (6, 3)):
            vehicle.throttle, vehicle.steering, vehicle.brake = throttle, steering, max(brake, 0)
            app.step(0.3)
            assert vehicle.transform.up.y > 0.9
        ends.append(vehicle.transform.position)
    assert ends[0] == ends[1]


def test_bad_input_names_the_entity(world):
    with pytest.raises(ArgumentError, match=r"'Car'.*throttle"):
        car(world).throttle = 2
    with pytest.raises(ArgumentError, match=r"'Spare'.*diameter"):
        world.spawn("Spare", Wheel(0))
    with pytest.raises(PhysicsError, match="child of the vehicle"):
        world.spawn(RigidBody.dynamic(), Wheel())
    with pytest.raises(ComponentError, match="RigidBody"):
        world.spawn(Vehicle())
