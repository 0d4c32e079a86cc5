"""Bodies and their transforms: interpolation, teleports, parents and scale."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import pytest

from ancon import DOWN, LEFT, UP, AnconError, App, Behaviour, FrozenError, euler, vec3
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody

DT = 1 / 60


def drifter(world, velocity=(6, 0, 0), **options):
    return world.spawn("Drifter", RigidBody.dynamic(Collider.cube(), gravity_scale=0, velocity=velocity), **options)


@dataclass
class Watch(Behaviour):
    fixed: list = field(default_factory=list)
    late: list = field(default_factory=list)

    def fixed_update(self, dt):
        self.fixed.append((self.transform.world_position.x, self.entity[RigidBody].position.x))

    def late_update(self, dt):
        self.late.append((self.app.time.elapsed, self.transform.world_position.x))


class Conveyor(Behaviour):
    def fixed_update(self, dt):
        self.transform.translate((dt, 0, 0))


def test_interpolation_is_on_unless_headless():
    for headless, setting, expected in ((True, None, False), (False, None, True), (True, True, True)):
        with App(headless=headless, plugins=["physics"], settings=[PhysicsSettings(interpolate=setting)]) as app:
            assert app[Physics].interpolate is expected


@pytest.mark.parametrize("kind", ["dynamic", "kinematic"])
@pytest.mark.parametrize("rate", [24, 50, 60, 144, "uneven"])
def test_a_follower_in_late_update_sees_even_motion_at_any_frame_rate(app, world, physics, rate, kind):
    physics.interpolate = True
    entity = drifter(world)
    entity[RigidBody].kind = kind
    entity[RigidBody].velocity = (6, 0, 0)
    watch = entity.add(Watch())
    for dt in np.random.default_rng(0).uniform(0.001, 0.05, 100) if rate == "uneven" else [1 / rate] * 100:
        app.step(dt)
    times, places = np.array(watch.late[3:]).T
    assert places == pytest.approx(6 * (times - DT), abs=1e-3)
    shown, true = np.array(watch.fixed).T
    assert np.array_equal(shown, true)


def test_rotation_is_interpolated_too(app, world, physics):
    physics.interpolate = True
    entity = world.spawn(RigidBody.kinematic(angular_velocity=(0, 600, 0)))
    app.step(2.5 * DT)
    assert tuple(entity.transform.rotation) == pytest.approx(tuple(euler(yaw=15)), abs=1e-4)
    assert tuple(entity[RigidBody].rotation) == pytest.approx(tuple(euler(yaw=20)), abs=1e-4)


def test_interpolation_never_feeds_back_into_the_simulation():
    ends = []
    for interpolate, dt, frames in ((False, DT, 120), (True, 1 / 180, 360)):
        with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(interpolate=interpolate)]) as app:
            app.world.spawn(RigidBody.static(Collider.cube(20, 1, 20)))
            group = app.world.spawn(position=(1, 2, 0), rotation=euler(10, 20, 30), scale=0.7)
            crates = app.world.spawn_many(4, RigidBody.dynamic(Collider.cube()), parent=group, positions=np.eye(4, 3))
            for _ in range(frames):
                app.step(dt)
            ends.append(app[Physics].bodies(crates).positions.tobytes())
    assert ends[0] == ends[1]


def test_turning_an_interpolated_body_in_update_does_not_hold_it_back(app, world, physics):
    class Turn(Behaviour):
        def update(self, dt):
            self.transform.rotate(UP, 90 * dt)

    physics.interpolate = True
    entity = drifter(world)
    entity.add(Turn())
    for _ in range(144):
        app.step(1 / 144)
    assert entity[RigidBody].position.x == pytest.approx(6, abs=1e-3)
    assert tuple(entity[RigidBody].rotation) == pytest.approx(tuple(euler(yaw=90)), abs=1e-3)


@pytest.mark.parametrize("interpolate", [False, True])
def test_writing_a_transform_or_an_ancestors_teleports_at_once(app, world, physics, interpolate):
    physics.interpolate = interpolate
    parent = world.spawn()
    entity = drifter(world, parent=parent)
    app.step(1.5 * DT)
    entity.transform.position = (0, 5, 0)
    assert entity[RigidBody].position == (0, 5, 0)
    parent.transform.position = (0, 0, 7)
    assert physics.raycast((0, 10, 7), DOWN).entity is entity
    app.step(0.25 * DT)
    assert tuple(entity.transform.world_position) == (0, 5, 7)
    app.step(1)
    assert tuple(entity[RigidBody].position) == pytest.approx((6, 5, 7), abs=1e-3)


@pytest.mark.parametrize("nested", [False, True])
def test_in_fixed_update_a_write_is_a_kinematic_target(app, world, physics, nested):
    physics.interpolate = True
    top = world.spawn(Conveyor())
    deck = world.spawn(parent=top) if nested else top
    deck.add(RigidBody.kinematic(Collider.cube(4, 1, 4)))
    rider = world.spawn(RigidBody.dynamic(Collider.cube()), position=(0, 1, 0))
    for _ in range(200):
        app.step(0.01)
    assert tuple(deck[RigidBody].velocity) == pytest.approx((1, 0, 0), abs=1e-3)
    assert deck[RigidBody].position.x == pytest.approx(2, abs=1e-4)
    assert rider[RigidBody].position.x == pytest.approx(1.9, abs=0.05)


@pytest.mark.parametrize("interpolate", [False, True])
def test_a_moving_body_takes_along_kinematic_children_and_leaves_dynamic_ones(app, world, physics, floor, interpolate):
    physics.interpolate = interpolate
    parent = drifter(world, position=(0, 5, 0))
    parent[RigidBody].angular_velocity = (0, 90, 0)
    sensor = world.spawn(RigidBody.kinematic(Collider.sphere(sensor=True)), parent=parent, position=(0, 0, 2))
    cargo = world.spawn(RigidBody.dynamic(Collider.cube()), parent=parent, position=(0, -4.5, 0))
    for _ in range(500):
        app.step(0.01)
        assert tuple(cargo.transform.world_position) == pytest.approx((0, 0.5, 0), abs=0.01)
    assert cargo[RigidBody].sleeping
    assert sensor.transform.position == (0, 0, 2)
    assert tuple(sensor[RigidBody].position) == pytest.approx((32, 5, 0), abs=0.01)


@pytest.mark.parametrize("count", [3, 26])
def test_few_or_many_bodies_nested_in_each_other_each_go_their_own_way(app, world, physics, count):
    physics.interpolate = True
    chain = [world.spawn(rotation=euler(10, 20, 30), scale=0.5)]
    chain += [drifter(world, (n % 3, 0, 0), position=(0, 0, 3 * n), rotation=euler(yaw=n)) for n in range(count)]
    for parent, child in reversed(list(itertools.pairwise(chain))):
        child.set_parent(parent, keep_world=True)
    for _ in range(3):
        app.step(1.5 * DT)
    expected = [(number % 3 * 3.5 * DT, 0, 3 * number) for number in range(count)]
    assert world.transforms(chain[1:]).world_positions == pytest.approx(np.array(expected), abs=2e-3)


def test_an_ancestor_that_creeps_still_moves_the_body(app, world):
    parent = world.spawn(position=(1000, 0, 0))
    body = world.spawn(RigidBody.static(Collider.cube()), parent=parent)[RigidBody]
    for _ in range(50):
        parent.transform.translate((0, 0.002, 0))
        app.step(DT)
    assert body.position.y == pytest.approx(0.1, abs=0.0025)


def test_reparenting_takes_effect_at_once(app, world, physics):
    physics.interpolate = True
    entity, parent = drifter(world), world.spawn(position=(0, 9, 0), rotation=euler(yaw=30))
    app.step(10.5 * DT)
    entity.set_parent(parent, keep_world=True)
    app.step(0.5 * DT)
    assert tuple(entity[RigidBody].position) == pytest.approx((1.1, 0, 0), abs=1e-4)
    entity.transform.position = (3, 0, 0)
    entity.set_parent(None)
    assert entity[RigidBody].position == (3, 0, 0)


def test_a_deactivated_body_is_gone_at_once_and_resumes_where_it_truly_was(app, world, physics):
    physics.interpolate = True
    entity = drifter(world)
    app.step(10.5 * DT)
    entity.active = False
    assert physics.overlap_sphere((1, 0, 0), diameter=5) == []
    app.step(1)
    assert entity.transform.position.x == pytest.approx(1, abs=1e-4)
    entity.active = True
    app.step(1)
    assert entity[RigidBody].position.x == pytest.approx(7, abs=1e-3)


def test_an_ancestors_scale_reaches_shape_offset_and_mass(world, physics):
    parent = world.spawn(scale=(2, 3, 1))
    body = RigidBody.dynamic(Collider.cube(offset=(1, 1, 0)), density=10)
    world.spawn(body, parent=world.spawn(parent=parent))
    assert (physics.raycast((2, 10, 0), DOWN).point.y, physics.raycast((10, 3, 0), LEFT).point.x) == (4.5, 3)
    assert body.mass == pytest.approx(60)
    parent.transform.scale = (-1, 1, 1)
    assert physics.raycast((10, 1, 0), LEFT).point.x == -0.5
    assert body.mass == pytest.approx(10)


@pytest.mark.parametrize(
    ("collider", "scale", "half"),
    [
        (Collider.sphere(), (4, 2, 1), (2, 1, 0.5)),
        (Collider.cylinder(), (4, 2, 1), (2, 1, 0.5)),
        (Collider.cylinder(rotation=euler(roll=90)), (4, 1, 1), (2, 0.5, 0.5)),
        (Collider.capsule(2, 1), (1, 3, 1), (0.5, 3, 0.5)),
        (Collider.capsule(2, 1), (2, 1, 1), (1, 1, 0.5)),
        (Collider.capsule(1, 1), 2, (1, 1, 1)),
    ],
)
def test_round_shapes_follow_an_uneven_scale(world, physics, collider, scale, half):
    world.spawn(RigidBody.static(collider), scale=scale)
    assert 10 - physics.raycast_many(np.eye(3) * 10 + 1e-3, -np.eye(3)).distances == pytest.approx(half, abs=0.01)


def test_a_scale_of_zero_is_refused_once_and_the_world_goes_on(app, world):
    parent = world.spawn()
    drifter(world, parent=parent)
    other = drifter(world, position=(0, 5, 0))
    parent.transform.scale = 0
    with pytest.raises(AnconError, match=r"'Drifter'.* 0 m across"):
        app.step(DT)
    app.step(1)
    assert other.transform.position.x == pytest.approx(6, abs=1e-3)


def test_what_a_body_hands_out_is_frozen(world):
    body = drifter(world)[RigidBody]
    for value in (body.position, body.velocity, body.angular_velocity, body.center_of_mass):
        with pytest.raises(FrozenError):
            value.x = 1
    body.velocity += vec3(0, 1, 0)
    assert body.velocity == (6, 1, 0)


@pytest.mark.parametrize("callback", ["update", "fixed_update"])
@pytest.mark.parametrize("rate", [20, 240])
def test_a_steady_force_gives_the_same_speed_from_any_callback_at_any_rate(app, world, callback, rate):
    entity = drifter(world, (0, 0, 0))
    entity.add(type("Thrust", (Behaviour,), {callback: lambda self, dt: entity[RigidBody].apply_force((3, 0, 0))})())
    for _ in range(2 * rate):
        app.step(1 / rate)
    assert entity[RigidBody].velocity.x == pytest.approx(6, abs=0.16)


def test_a_falling_body_is_shown_where_it_is_whatever_becomes_of_its_ancestors(app, world):
    top = world.spawn(position=(5, 0, 0))
    ball = world.spawn(RigidBody.dynamic(Collider.sphere()), parent=world.spawn(parent=top, position=(0, 0, 3)))
    for change in (
        lambda: None,
        lambda: top.transform.translate((1, 2, 3)),
        lambda: top.transform.rotate((0, 1, 0), 40),
        lambda: setattr(top.transform, "rotation", (1, 0, 0, 0)),
        lambda: top.add(RigidBody.dynamic(Collider.sphere(), velocity=(9, 0, 0))),
        lambda: top.remove(top[RigidBody]),
        lambda: setattr(ball, "parent", world.spawn(position=(0, 7, 0))),
    ):
        change()
        app.step(2 / 60)
        assert tuple(ball.transform.world_position) == pytest.approx(tuple(ball[RigidBody].position), abs=1e-5)


@pytest.mark.parametrize("ccd", [True, False])
def test_a_fast_ball_passes_a_thin_wall_only_if_the_settings_sweep_nothing(ccd):
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(ccd=ccd)]) as app:
        app.world.spawn(RigidBody.static(Collider.cube(0.01, 9, 9)), position=(2.5, 0, 0))
        ball = app.world.spawn(RigidBody.dynamic(Collider.sphere(diameter=0.1), velocity=(100, 0, 0)))
        app.step(0.1)
        assert (ball.transform.position.x < 2.5) == ccd
