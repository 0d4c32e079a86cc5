import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import BACK, RIGHT, UP, App, euler, vec3
from ancon_physics import Collider, Joint, Physics, PhysicsSettings, RigidBody
from ancon_xpbd import rotate


def chain(app, lean, length, load):
    """Twenty links of 1 kg from the origin, and a load."""
    turn, links = euler(roll=lean), [None]
    for number in range(21):
        collider, mass = (Collider.capsule(length, 0.4 * length), 1) if number < 20 else (Collider.sphere(length), load)
        body, joint = (
            RigidBody.dynamic(collider, mass=mass, can_sleep=False),
            Joint.spherical(links[-1], anchor=(0, length / 2, 0)),
        )
        place = rotate(tuple(turn), (0, -(number + 0.5) * length, 0))
        links.append(app.world.spawn(body, joint, position=place, rotation=turn))
    return links[1:]


@pytest.mark.parametrize(("lean", "length", "load"), [(0, 0.5, 100), (90, 0.5, 100), (90, 0.1, 100), (90, 0.5, 1000)])
def test_a_chain_under_a_heavy_load_hardly_stretches_and_keeps_its_swing(app, lean, length, load):
    batch, worst, across = app[Physics].bodies(chain(app, lean, length, load)), 0, []
    for _ in range(240):
        app.step(1 / 60)
        half = rotate(batch.rotations, (0, length / 2, 0))
        gaps = batch.positions + half - np.vstack(((0, 0, 0), (batch.positions - half)[:-1]))
        worst = max(worst, np.linalg.norm(gaps, axis=1).sum())
        across.append(batch.positions[-1, 0])
    assert worst < 0.002 * 20 * length
    assert min(across) / (20.5 * length) == pytest.approx(-math.sin(math.radians(lean)), abs=0.03)


@pytest.mark.parametrize("pull", [1, 1.2])
def test_a_bridge_that_is_pulled_straight_or_too_far_stays_calm(app, pull):
    links = chain(app, 90, 0.5, 1)
    post = app.world.spawn(RigidBody.kinematic(), position=(10.25, 0, 0))
    links[-1].add(Joint.spherical(post))
    post.transform.position = (10.25 * pull, 0, 0)
    app.step(2)
    assert np.abs(app[Physics].bodies(links).positions[:, 1]).max() < 0.2
    assert np.abs(app[Physics].bodies(links).velocities).max() < 0.5


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(0, 3))
def test_any_web_of_joints_holds_together_and_keeps_its_momentum(seed, loops):
    chance, count = np.random.default_rng(seed), 12
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver="xpbd", gravity=(0, 0, 0))]) as app:
        masses, places = 10 ** chance.uniform(0, 2, count), chance.uniform(-1, 1, (count, 3))
        app.world.layers.set_collision("Web", "Web", False)
        web = [
            app.world.spawn(RigidBody.dynamic(Collider.cube(), mass=mass), position=place, layer="Web")
            for mass, place in zip(masses, places, strict=True)
        ]
        pairs = [(child, chance.integers(child)) for child in range(1, count)]
        pairs += [chance.choice(count, 2, replace=False) for _ in range(loops)]
        for number in chance.permutation(len(pairs)):
            own, other = (web[index] for index in pairs[number])
            own.add((Joint.spherical(other), Joint.revolute(other, axis=BACK), Joint.fixed(other))[number % 3])
        batch = app[Physics].bodies(web)
        batch.velocities = start = chance.normal(0, 2, (count, 3))
        app.step(0.5)
        assert masses @ batch.velocities == pytest.approx(masses @ start, abs=0.01)
        assert masses @ np.square(batch.velocities).sum(axis=1) < masses @ np.square(start).sum(axis=1)
        own, other = np.transpose(pairs)
        held = batch.positions[other] + rotate(batch.rotations[other], places[own] - places[other])
        assert np.abs(held - batch.positions[own]).max() < (0.02 if loops else 1e-4)


def test_a_rope_that_is_shortened_at_once_does_not_fling_its_load(app):
    weight = app.world.spawn(RigidBody.dynamic(Collider.sphere()), position=(0, -5, 0))
    rope = weight.add(Joint.rope())
    rope.length = 2
    for _ in range(180):
        app.step(1 / 60)
        assert weight[RigidBody].velocity.y < 3.01
    assert rope.position == pytest.approx(2, abs=1e-3)


def car(app, mass, **motor):
    """On four wheels of 15 kg, 0.35 m above the floor."""
    chassis = app.world.spawn(RigidBody.dynamic(Collider.cube(2, 0.5, 4), mass=mass), position=(0, 1.2, 0))
    wheel = Collider.cylinder(0.3, 0.9, rotation=euler(roll=90), friction=1)
    spots = [(x, 0.8, z) for x in (-1.2, 1.2) for z in (-1.4, 1.4)]
    app.world.spawn_many(
        4, RigidBody.dynamic(wheel, mass=15), Joint.revolute(chassis, axis=RIGHT, **motor), positions=spots
    )
    return chassis[RigidBody]


@pytest.mark.parametrize("mass", [100, 1000, 15_000])
def test_a_heavy_car_lands_on_light_wheels_and_settles(app, floor, mass):
    chassis = car(app, mass)
    app.step(0.3)
    for _ in range(60):
        app.step(1 / 60)
        assert chassis.position.y < 0.95
    assert tuple(chassis.position) == pytest.approx((0, 0.85, 0), abs=0.02)
    assert abs(chassis.velocity.y) < 0.01


def test_a_car_gathers_speed_as_its_motors_allow(app, floor):
    chassis = car(app, 1000, motor_speed=3000, motor_force=300)
    app.step(1)
    before = chassis.velocity.z
    app.step(1)
    assert chassis.velocity.z - before == pytest.approx(4 * 300 / 0.45 / (1000 + 4 * 15 * 1.5), rel=0.02)


@pytest.mark.parametrize("kind", [Joint.revolute, Joint.spherical])
@pytest.mark.parametrize("limit", [170, 179, 180])
@pytest.mark.parametrize("speed", [200, -3000, 10_000])
def test_a_limit_near_half_a_turn_stops_a_fast_spin(make_app, kind, limit, speed):
    app = make_app(gravity=(0, 0, 0))
    door = app.world.spawn(RigidBody.dynamic(Collider.cube()), kind(axis=UP, limits=(-limit, limit)))
    door[RigidBody].angular_velocity = (0, speed, 0)
    app.step(1.5)
    assert abs(door[RigidBody].angular_velocity.y) < 5
    assert abs(door[Joint].position) == pytest.approx(limit, abs=5)


@pytest.mark.parametrize("swing", [90, 170, 178])
@pytest.mark.parametrize("speed", [1000, 10_000])
def test_a_swing_limit_stops_a_fast_spin(make_app, swing, speed):
    app = make_app(gravity=(0, 0, 0))
    body = RigidBody.dynamic(Collider.cube(), angular_velocity=(0, 0, speed))
    flail = app.world.spawn(body, Joint.spherical(axis=UP, swing=swing))
    app.step(0.5)
    assert math.degrees(math.atan2(-flail.transform.up.x, flail.transform.up.y)) == pytest.approx(swing, abs=5)


def test_a_body_that_is_put_at_the_other_end_of_its_range_stays_there(make_app):
    app = make_app(gravity=(0, 0, 0))
    door = app.world.spawn(RigidBody.dynamic(Collider.cube()), Joint.revolute(axis=UP, limits=(-170, 170)))
    for yaw in (160, -160):
        door.transform.rotation = euler(yaw=yaw)
        app.step(0.25)
        assert door[Joint].position == pytest.approx(yaw, abs=0.01)


def ragdoll(app, place, turn, limb):
    """Eleven parts, 68 kg, with a person's limits."""

    def part(collider, mass, x, y, joint=None, parent=None, above=0, **limits):
        joints = [joint(parent, anchor=(0, above, 0), **limits)] if joint else []
        body = RigidBody.dynamic(collider, mass=mass, angular_damping=2, can_sleep=False)
        parts.append(app.world.spawn(body, *joints, position=vec3(place) + turn * vec3(x, y, 0), rotation=turn))
        return parts[-1]

    parts, ball, hinge = [], partial(Joint.spherical, axis=UP), partial(Joint.revolute, axis=RIGHT)
    hips = part(Collider.cube(0.32, 0.2, 0.2), 12, 0, 1)
    chest = part(limb(0.42, 0.3), 22, 0, 1.33, ball, hips, -0.22, swing=25, limits=(-20, 20))
    part(Collider.sphere(0.22), 5, 0, 1.69, ball, chest, -0.13, swing=40, limits=(-50, 50))
    for side in (-1, 1):
        arm = part(limb(0.3, 0.09), 2, side * 0.25, 1.35, ball, chest, 0.15, swing=100, limits=(-45, 45))
        part(limb(0.32, 0.08), 1.5, side * 0.25, 1.03, hinge, arm, 0.17, limits=(0, 140))
        thigh = part(limb(0.44, 0.14), 7, side * 0.1, 0.68, ball, hips, 0.22, swing=60, limits=(-25, 25))
        part(limb(0.44, 0.11), 4, side * 0.1, 0.23, hinge, thigh, 0.225, limits=(-140, 0))
    return parts


@pytest.mark.parametrize("limb", [Collider.capsule, Collider.cylinder])
def test_ragdolls_that_have_come_to_rest_stay_put_even_if_kept_awake(app, floor, limb):
    turns = np.random.default_rng(0).uniform(-90, 90, (6, 3))
    parts = [part for at, turn in enumerate(turns) for part in ragdoll(app, (5 * at, 2, 0), euler(*turn), limb)]
    batch = app[Physics].bodies(parts)
    app.step(10)
    before = np.array(batch.positions)
    app.step(3)
    assert np.linalg.norm(batch.positions - before, axis=1).max() < 0.003
